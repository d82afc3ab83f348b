package main

import (
	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/rabbitmq/amqp091-go"
)

// A namespace has one exchange, on which a Watermill topic is a routing key.

func (n *node) queue(input port) string {
	name := n.Namespace + "." + input.Channel
	switch {
	case input.PerReplica:
		return name + "." + n.instance
	case input.Kind == "event":
		return name + "." + n.Group
	}
	return name
}

// poisonQueue names both the queue and the topic that leads to it.
func (n *node) poisonQueue(input port) string { return n.queue(input) + ".poison" }

func (n *node) addresses() object {
	inputs := object{}
	for _, input := range n.Inputs {
		inputs[input.Channel] = object{"queue": object{
			"source":       object{"name": n.queue(input)},
			"dead_letters": object{"name": n.poisonQueue(input)},
			"exchange":     n.Namespace,
		}}
	}
	return object{"inputs": inputs, "exchanges": []string{n.Namespace}}
}

func (n *node) config(queue string) amqp.Config {
	config := amqp.NewDurableTopicConfig(n.Broker, n.Namespace, queue)
	config.Exchange.Durable = true
	config.Publish.ConfirmDelivery = true
	config.Connection.AmqpConfig = &amqp091.Config{
		Locale: "en_US",
		Dial:   amqp091.DefaultDial(n.Settings.StartTimeout.duration()),
		// Beats are sent twice in each interval, so there is one in each readiness timeout.
		Heartbeat: 2 * n.Settings.ReadinessTimeout.duration(),
	}
	pause := n.Settings.RecoveryInterval.duration()
	config.Connection.Reconnect = &amqp.ReconnectConfig{
		BackoffInitialInterval: pause, BackoffMaxInterval: pause, BackoffMultiplier: 1,
	}
	return config
}

func (n *node) inputConfig(input port) amqp.Config {
	config := n.config(n.queue(input))
	config.Queue.AutoDelete = input.PerReplica
	// Each handler is a consumer of its own, whose prefetched messages the others could not take.
	if n.Settings.Concurrency == 1 {
		config.Consume.Qos.PrefetchCount = n.Settings.Prefetch
	}
	return config
}

func (n *node) replyConfig() amqp.Config {
	config := n.config("")
	config.Queue.GenerateName = amqp.GenerateQueueNameTopicName
	// Not AutoDelete: a reply that meets its queue's deletion is refused, and its request runs again.
	config.Queue.Arguments = amqp091.Table{"x-expires": int32(60_000)}
	return config
}

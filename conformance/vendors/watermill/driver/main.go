// The driver puts Watermill and its AMQP Pub/Sub under busproof. One process is one node.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"os"
)

// The default of RabbitMQ's max_message_size, which is the only limit on what Watermill sends.
const brokersLimit = 16 << 20

var description = object{
	"name":     "watermill",
	"version":  "1.5.1 (watermill-amqp 3.0.2, amqp091-go 1.17.0)",
	"broker":   "rabbitmq",
	"profiles": []string{"readiness", "draining", "dead-lettering", "delivery", "request-reply"},
	"capabilities": []string{
		"events", "commands", "requests", "peers", "queues", "broker", "signals", "logs",
		"deferred-sends", "replica-copies", "threads", "cooperative-cancellation",
	},
	"settings": map[string]string{
		"amqp.Config":               "NewDurableTopicConfig, with Exchange.Durable and Publish.ConfirmDelivery",
		"poison queue":              "NewDurableQueueConfig, with Publish.ConfirmDelivery",
		"Consume.Qos.PrefetchCount": "prefetch; 1 where concurrency is above 1",
		"handlers for each queue":   "concurrency",
		"Connection.Reconnect":      "constant, at recovery_interval",
		"AmqpConfig.Dial":           "DefaultDial(start_timeout)",
		"AmqpConfig.Heartbeat":      "2 x readiness_timeout",
		"RouterConfig.CloseTimeout": "drain_timeout + cancel_timeout",
		"middleware":                "PoisonQueueWithFilter (all but context.Canceled), Retry, Recoverer; for requests only Recoverer",
		"Retry":                     "MaxRetries = attempts - 1, InitialInterval = backoff, MaxInterval = max_backoff, Multiplier = 2",
		"stop":                      "Router.Close, once handlers that were already told to end are settled, or after 1 s",
		"plugins":                   "SignalsHandler, on hosted nodes",
		"requestreply":              "PubSubBackend with AckCommandErrors, and for each call a queue with x-expires of 60 s",
		"message context":           "ends at send_timeout, or for a call at request_timeout",
		"readiness":                 "Router.IsRunning and every IsConnected; Watermill has no health check",
	},
}

func main() {
	if err := serve(); err != nil && !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func serve() error {
	connection, err := net.Dial("tcp", os.Getenv("BUSPROOF_DRIVER_ADDRESS"))
	if err != nil {
		return err
	}
	suite, lines := &suite{out: connection}, json.NewDecoder(connection)
	suite.say(object{"protocol": 1, "description": description})

	var plan plan
	if err := lines.Decode(&plan); err != nil {
		return err
	}
	if limit := plan.Settings.MaxBodyBytes; limit != nil && *limit < brokersLimit {
		suite.say(object{"refused": object{"unsupported": "a size limit of the sender's own"}})
		_, err := io.Copy(io.Discard, connection)
		return err
	}
	node := newNode(plan, suite)
	suite.say(object{"launched": object{"addresses": node.addresses()}})
	for {
		var next command
		if err := lines.Decode(&next); err != nil {
			return err
		}
		node.begin(next)
	}
}

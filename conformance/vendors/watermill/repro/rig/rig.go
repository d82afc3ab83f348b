// Package rig holds what the stand-alone programs share. It uses neither the suite nor the driver.
package rig

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/rabbitmq/amqp091-go"
)

// Patience bounds every wait for something that should happen.
const Patience = 10 * time.Second

// Quiet discards the log. A nil logger would make a publisher or subscriber panic when it closes.
var Quiet = watermill.NopLogger{}

// Rig is one exchange with two queues, each bound by its own name as the topic.
type Rig struct {
	URI          string // What Watermill connects to.
	Work, Poison string
	Raw          *amqp091.Channel // A plain client, which never goes through a relay.
	Exchange     string
}

// Run exits with 0 only if observe says that it saw the behaviour, and cleans up either way.
func Run(observe func(*Rig) bool) {
	if !run(observe) {
		fmt.Println("NOT observed")
		os.Exit(1)
	}
	fmt.Println("observed")
}

func run(observe func(*Rig) bool) bool {
	uri, name := os.Getenv("ANYPROTOCOL_RABBITMQ_URI"), "repro-"+watermill.NewShortUUID()
	if uri == "" {
		fmt.Println("ANYPROTOCOL_RABBITMQ_URI is not set")
		return false
	}
	connection := Must(amqp091.Dial(uri))
	defer connection.Close()
	r := &Rig{URI: uri, Exchange: name, Work: name + ".work", Poison: name + ".poison", Raw: Must(connection.Channel())}
	defer func() {
		channel := Must(connection.Channel())
		Must(channel.QueueDelete(r.Work, false, false, false))
		Must(channel.QueueDelete(r.Poison, false, false, false))
		Check(channel.ExchangeDelete(name, false, false))
	}()
	subscriber := r.Subscriber()
	Check(subscriber.SubscribeInitialize(r.Work))
	Check(subscriber.SubscribeInitialize(r.Poison))
	Check(subscriber.Close())
	return observe(r)
}

// Config is durable, confirms what it publishes, and reconnects quickly.
func (r *Rig) Config() amqp.Config {
	config := amqp.NewDurableTopicConfig(r.URI, r.Exchange, "")
	config.Queue.GenerateName = amqp.GenerateQueueNameTopicName
	config.Exchange.Durable = true
	config.Publish.ConfirmDelivery = true
	config.Consume.Qos.PrefetchCount = 16
	config.Connection.Reconnect = &amqp.ReconnectConfig{
		BackoffInitialInterval: 50 * time.Millisecond, BackoffMaxInterval: 50 * time.Millisecond, BackoffMultiplier: 1,
	}
	return config
}

func (r *Rig) Publisher() *amqp.Publisher { return Must(amqp.NewPublisher(r.Config(), Quiet)) }

func (r *Rig) Subscriber() *amqp.Subscriber { return Must(amqp.NewSubscriber(r.Config(), Quiet)) }

// Send puts a message into the work queue, as another program would.
func (r *Rig) Send(body string, headers amqp091.Table) {
	Check(r.Raw.Publish("", r.Work, false, false, amqp091.Publishing{Body: []byte(body), Headers: headers}))
}

// Queue says how many consumers a queue has, and how many messages that none of them holds.
func (r *Rig) Queue(name string) amqp091.Queue {
	return Must(r.Raw.QueueDeclarePassive(name, true, false, false, false, nil))
}

// Consume runs a router with one handler on the work queue, and returns once it consumes.
func (r *Rig) Consume(subscriber *amqp.Subscriber, handler message.NoPublishHandlerFunc, chain ...message.HandlerMiddleware) *message.Router {
	router := message.NewDefaultRouter(nil)
	router.AddMiddleware(chain...)
	router.AddConsumerHandler("handler", r.Work, subscriber, handler)
	r.Start(router)
	return router
}

// Start runs a router, and returns once the work queue has a consumer.
func (r *Rig) Start(router *message.Router) {
	go func() { Check(router.Run(context.Background())) }()
	Await(router.Running())
	Require("a consumer", func() bool { return r.Queue(r.Work).Consumers > 0 })
}

// Within polls a condition, for state of which nobody gives notice.
func Within(limit time.Duration, holds func() bool) bool {
	ticks, deadline := time.Tick(10*time.Millisecond), time.Now().Add(limit)
	for !holds() {
		if (<-ticks).After(deadline) {
			return false
		}
	}
	return true
}

// Require waits for a condition without which the program would prove nothing.
func Require(what string, holds func() bool) {
	if !Within(Patience, holds) {
		panic("gave up waiting for " + what)
	}
}

// Arrives says whether a channel yields, or is closed, within a limit.
func Arrives[T any](limit time.Duration, events <-chan T) bool {
	select {
	case <-events:
		return true
	case <-time.After(limit):
		return false
	}
}

func Await[T any](events <-chan T) T {
	select {
	case event := <-events:
		return event
	case <-time.After(Patience):
		panic("gave up waiting for an event")
	}
}

func Must[T any](value T, err error) T {
	Check(err)
	return value
}

func Check(err error) {
	if err != nil {
		panic(err)
	}
}

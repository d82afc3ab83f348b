// DefaultMarshaler rejects a message with a header that is not a string. It is requeued without a
// pause, and reaches neither the handler nor the poison queue.
package main

import (
	"fmt"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/rabbitmq/amqp091-go"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	marshaler, config := &counting{}, r.Config()
	config.Marshaler = marshaler
	var handled atomic.Int64
	r.Consume(rig.Must(amqp.NewSubscriber(config, rig.Quiet)), func(*message.Message) error {
		handled.Add(1)
		return nil
	}, rig.Must(middleware.PoisonQueue(r.Publisher(), r.Poison)))
	r.Send("m1", amqp091.Table{"x-count": int32(1)})
	loops := rig.Within(rig.Patience, func() bool { return marshaler.deliveries.Load() >= 100 })
	parked := r.Queue(r.Poison).Messages
	fmt.Printf("delivered %d times, handled %d, parked %d\n", marshaler.deliveries.Load(), handled.Load(), parked)
	return loops && handled.Load() == 0 && parked == 0
}

type counting struct {
	amqp.DefaultMarshaler
	deliveries atomic.Int64
}

func (c *counting) Unmarshal(delivery amqp091.Delivery) (*message.Message, error) {
	c.deliveries.Add(1)
	return c.DefaultMarshaler.Unmarshal(delivery)
}

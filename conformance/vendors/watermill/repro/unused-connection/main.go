// amqp091-go clears its read deadline after the handshake, racing with the goroutine that sets it.
// If the broker falls silent before the next frame, IsConnected can stay true despite heartbeats.
package main

import (
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/rabbitmq/amqp091-go"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	relay := r.Relay()
	config := r.Config()
	config.Connection.AmqpConfig = &amqp091.Config{Locale: "en_US", Heartbeat: 2 * time.Second}
	used, unused := rig.Must(amqp.NewPublisher(config, rig.Quiet)), []*amqp.Publisher{}
	for range 30 {
		unused = append(unused, rig.Must(amqp.NewPublisher(config, rig.Quiet)))
	}
	rig.Check(used.Publish(r.Work, message.NewMessage("m1", nil)))
	relay.Silent.Store(true)
	connected := func() (count int) {
		for _, publisher := range unused {
			if publisher.IsConnected() {
				count++
			}
		}
		return count
	}
	allNoticed := rig.Within(8*time.Second, func() bool { return connected() == 0 })
	fmt.Printf("after 8s of silence, with a heartbeat of 2s: a used publisher is connected %t, and %d of %d unused ones\n",
		used.IsConnected(), connected(), len(unused))
	return !used.IsConnected() && !allNoticed
}

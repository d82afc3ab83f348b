// Publish succeeds for a message that no queue takes, even with Mandatory and ConfirmDelivery.
// So when the poison queue is gone, a failed message is acknowledged and lost.
package main

import (
	"errors"
	"fmt"

	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	config := r.Config()
	config.Publish.Mandatory = true
	publisher := rig.Must(amqp.NewPublisher(config, rig.Quiet))
	rig.Must(r.Raw.QueueDelete(r.Poison, false, false, false))
	err := publisher.Publish(r.Poison, message.NewMessage("direct", nil))
	fmt.Println("a mandatory Publish that no queue takes returned:", err)

	entered := make(chan string, 8)
	router := r.Consume(r.Subscriber(), func(msg *message.Message) error {
		entered <- string(msg.Payload)
		return errors.New("failed")
	}, rig.Must(middleware.PoisonQueue(publisher, r.Poison)))
	r.Send("bad", nil)
	r.Send("next", nil)
	first, second := rig.Await(entered), rig.Await(entered)
	rig.Check(router.Close())
	kept := false
	for {
		delivery, found, err := r.Raw.Get(r.Work, true)
		rig.Check(err)
		if !found {
			break
		}
		kept = kept || string(delivery.Body) == "bad"
	}
	fmt.Printf("the handler failed %q and then got %q; the former is still queued: %t\n", first, second, kept)
	return err == nil && first == "bad" && second == "next" && !kept
}

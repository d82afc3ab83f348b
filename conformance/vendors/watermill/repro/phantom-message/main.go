// When the broker ends a consumer, the subscriber reads a zero value from the closed Go channel and
// hands it to the handler as a message. If the handler fails it, it is parked.
package main

import (
	"errors"
	"fmt"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	entered := make(chan *message.Message, 8)
	r.Consume(r.Subscriber(), func(msg *message.Message) error {
		entered <- msg.Copy()
		return errors.New("unreadable")
	}, rig.Must(middleware.PoisonQueue(r.Publisher(), r.Poison)))
	rig.Must(r.Raw.QueueDelete(r.Work, false, false, false))
	msg := rig.Await(entered)
	parked := rig.Within(rig.Patience, func() bool { return r.Queue(r.Poison).Messages > 0 })
	fmt.Printf("nothing was sent; the handler got UUID %q and payload %q, parked %t\n", msg.UUID, msg.Payload, parked)
	return msg.UUID == "" && len(msg.Payload) == 0 && parked
}

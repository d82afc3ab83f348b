// IsRunning and IsConnected stay true while a subscription can get nothing: when its binding is
// deleted, which is not restored, and when its queue cannot be consumed.
package main

import (
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	subscriber, entered := r.Subscriber(), make(chan struct{}, 8)
	router := r.Consume(subscriber, func(*message.Message) error {
		entered <- struct{}{}
		return nil
	})
	up := func() bool { return router.IsRunning() && subscriber.IsConnected() }
	rig.Check(r.Raw.QueueUnbind(r.Work, r.Work, r.Exchange, nil))
	publisher := r.Publisher()
	restored := rig.Within(2*time.Second, func() bool {
		rig.Check(publisher.Publish(r.Work, message.NewMessage("m1", nil)))
		return len(entered) > 0
	})
	upWhileUnbound := up()
	fmt.Printf("binding deleted: restored within 2s %t, running and connected %t\n", restored, upWhileUnbound)

	// An exclusive queue is locked against every other connection.
	rig.Must(r.Raw.QueueDelete(r.Work, false, false, false))
	rig.Must(r.Raw.QueueDeclare(r.Work, false, false, true, false, nil))
	noticed := rig.Within(2*time.Second, func() bool { return !up() })
	consumers := r.Queue(r.Work).Consumers
	fmt.Printf("queue locked: %d consumers, noticed within 2s %t\n", consumers, noticed)
	return !restored && upWhileUnbound && consumers == 0 && !noticed
}

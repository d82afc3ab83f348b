// A handler is not told that its delivery was lost. Its subscription resumes only when it returns,
// and if it fails, the message is parked although the broker has requeued it.
package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	relay := r.Relay()
	subscriber, publisher := r.Subscriber(), r.Publisher()
	entered, release := make(chan context.Context, 8), make(chan struct{})
	var runs atomic.Int64
	r.Consume(subscriber, func(msg *message.Message) error {
		if runs.Add(1) > 1 {
			return nil
		}
		entered <- msg.Context()
		<-release
		return errors.New("failed")
	}, rig.Must(middleware.PoisonQueue(publisher, r.Poison)))
	r.Send("m1", nil)
	ctx := rig.Await(entered)
	relay.Cut()
	rig.Require("the requeue", func() bool { return r.Queue(r.Work).Messages == 1 })
	resumed := rig.Within(2*time.Second, func() bool { return r.Queue(r.Work).Consumers > 0 })
	rig.Require("new connections", func() bool { return subscriber.IsConnected() && publisher.IsConnected() })
	told := ctx.Err() != nil
	close(release)
	parked := rig.Within(rig.Patience, func() bool { return r.Queue(r.Poison).Messages == 1 })
	fmt.Printf("after a cut: handler cancelled %t, consuming again %t, requeued message also parked %t\n", told, resumed, parked)
	return !told && !resumed && parked
}

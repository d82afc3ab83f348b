// Router.Close cancels a running handler's context and requeues its message at once, long before
// CloseTimeout. The handler's later success is not acknowledged.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	entered, release := make(chan context.Context, 1), make(chan struct{})
	router := r.Consume(r.Subscriber(), func(msg *message.Message) error {
		entered <- msg.Context()
		<-release
		return nil
	})
	r.Send("m1", nil)
	ctx := rig.Await(entered)
	closed := make(chan error)
	go func() { closed <- router.Close() }()
	cancelled := rig.Arrives(2*time.Second, ctx.Done())
	requeued := rig.Within(2*time.Second, func() bool { return r.Queue(r.Work).Messages == 1 })
	close(release)
	err := rig.Await(closed)
	left := r.Queue(r.Work).Messages
	fmt.Printf("while the handler ran, with a CloseTimeout of 30s: cancelled %t, requeued %t\n", cancelled, requeued)
	fmt.Printf("after it succeeded: Close returned %v, and %d message is queued\n", err, left)
	return cancelled && requeued && err == nil && left == 1
}

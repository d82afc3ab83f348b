// Router.Close cancels a running handler's context and requeues its message at once, long before
// CloseTimeout. The handler's later success is not acknowledged, and what it returns is not published.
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
	router, publisher := message.NewDefaultRouter(nil), r.Publisher()
	// The rig's second queue takes the results.
	router.AddHandler("handler", r.Work, r.Subscriber(), r.Poison, publisher, func(msg *message.Message) ([]*message.Message, error) {
		entered <- msg.Context()
		<-release
		return []*message.Message{message.NewMessage("result", nil)}, nil
	})
	r.Start(router)
	r.Send("m1", nil)
	ctx := rig.Await(entered)
	closed := make(chan error)
	go func() { closed <- router.Close() }()
	cancelled := rig.Arrives(2*time.Second, ctx.Done())
	requeued := rig.Within(2*time.Second, func() bool { return r.Queue(r.Work).Messages == 1 })
	rig.Within(2*time.Second, publisher.Closed)
	close(release)
	err := rig.Await(closed)
	left, results := r.Queue(r.Work).Messages, r.Queue(r.Poison).Messages
	fmt.Printf("while the handler ran, with a CloseTimeout of 30s: cancelled %t, requeued %t\n", cancelled, requeued)
	fmt.Printf("after it succeeded: Close returned %v, still queued %d, results published %d\n", err, left, results)
	return cancelled && requeued && err == nil && left == 1 && results == 0
}

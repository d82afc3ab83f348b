// A message that has used up its retries and is not parked is requeued, and runs again at once.
// Nothing in the router's or the subscriber's state shows it.
package main

import (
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
	subscriber := r.Subscriber()
	var runs atomic.Int64
	router := r.Consume(subscriber, func(*message.Message) error {
		runs.Add(1)
		return errors.New("failed")
	}, middleware.Retry{MaxRetries: 0, InitialInterval: time.Minute, MaxInterval: time.Minute}.Middleware)
	began := time.Now()
	r.Send("m1", nil)
	spins := rig.Within(5*time.Second, func() bool { return runs.Load() >= 100 })
	fmt.Printf("ran %d times in %v; IsRunning %t, IsConnected %t\n",
		runs.Load(), time.Since(began), router.IsRunning(), subscriber.IsConnected())
	return spins && router.IsRunning() && subscriber.IsConnected()
}

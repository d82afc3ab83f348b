// PoisonQueue copies the whole error text into a header. If that does not fit a frame, the message
// cannot be parked and runs again.
package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	var runs atomic.Int64
	r.Consume(r.Subscriber(), func(*message.Message) error {
		runs.Add(1)
		return errors.New(strings.Repeat("x", 200_000))
	}, rig.Must(middleware.PoisonQueue(r.Publisher(), r.Poison)))
	r.Send("m1", nil)
	repeats := rig.Within(rig.Patience, func() bool { return runs.Load() >= 5 })
	parked := r.Queue(r.Poison).Messages
	fmt.Printf("ran %d times, parked %d\n", runs.Load(), parked)
	return repeats && parked == 0
}

// While the broker is silent, Publish outlasts its message's deadline, and Close waits for it.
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
	relay := r.Relay()
	publisher := r.Publisher()
	relay.Silent.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	published, closed := make(chan error, 1), make(chan error, 1)
	go func() { published <- publisher.Publish(r.Work, message.NewMessageWithContext(ctx, "m1", nil)) }()
	publishEnded := rig.Arrives(3*time.Second, published)
	go func() { closed <- publisher.Close() }()
	closeEnded := rig.Arrives(3*time.Second, closed)
	fmt.Printf("within 3s: Publish with a deadline of 500ms returned %t, Close returned %t\n", publishEnded, closeEnded)
	return !publishEnded && !closeEnded
}

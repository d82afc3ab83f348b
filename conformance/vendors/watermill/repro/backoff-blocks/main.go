// Retry waits inside the handler, so a message in its backoff holds up those behind it.
package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	entered := make(chan string, 8)
	r.Consume(r.Subscriber(), func(msg *message.Message) error {
		entered <- string(msg.Payload)
		return errors.New("failed")
	}, middleware.Retry{MaxRetries: 1, InitialInterval: time.Minute, MaxInterval: time.Minute, Multiplier: 2}.Middleware)
	r.Send("bad", nil)
	r.Send("next", nil)
	first := rig.Await(entered)
	overtaken := rig.Arrives(2*time.Second, entered)
	fmt.Printf("%q failed; the next message began within 2s: %t\n", first, overtaken)
	return first == "bad" && !overtaken
}

// The first connection is tried once: Connection.Reconnect applies only after it has succeeded.
package main

import (
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	r.Relay().Refusing.Store(true)
	began := time.Now()
	_, err := amqp.NewSubscriber(r.Config(), rig.Quiet)
	took := time.Since(began)
	fmt.Printf("NewSubscriber returned after %v: %v\n", took, err)
	return err != nil && took < time.Second
}

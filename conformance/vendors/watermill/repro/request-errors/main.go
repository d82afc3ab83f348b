// The request-reply component sends a handler's error text to the caller and, with
// AckCommandErrors, does not log it. A handler that panics sends no reply,
// even behind Recoverer, and its request runs again.
package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/ThreeDotsLabs/watermill/components/requestreply"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"busproof/vendors/watermill/repro/rig"
)

func main() { rig.Run(observe) }

func observe(r *rig.Rig) bool {
	// The rig's second queue serves for the replies.
	log := watermill.NewCaptureLogger()
	publisher, replies := r.Publisher(), r.Subscriber()
	backend := rig.Must(requestreply.NewPubSubBackend(requestreply.PubSubBackendConfig{
		Publisher:              publisher,
		SubscriberConstructor:  func(requestreply.PubSubBackendSubscribeParams) (message.Subscriber, error) { return replies, nil },
		GenerateSubscribeTopic: func(requestreply.PubSubBackendSubscribeParams) (string, error) { return r.Poison, nil },
		GeneratePublishTopic:   func(requestreply.PubSubBackendPublishParams) (string, error) { return r.Poison, nil },
		Logger:                 log,
		AckCommandErrors:       true,
	}, requestreply.BackendPubsubJSONMarshaler[requestreply.NoResult]{}))
	router := message.NewDefaultRouter(log)
	router.AddMiddleware(middleware.Recoverer)
	processor := rig.Must(cqrs.NewCommandProcessorWithConfig(router, cqrs.CommandProcessorConfig{
		GenerateSubscribeTopic: func(cqrs.CommandProcessorGenerateSubscribeTopicParams) (string, error) { return r.Work, nil },
		SubscriberConstructor: func(cqrs.CommandProcessorSubscriberConstructorParams) (message.Subscriber, error) {
			return r.Subscriber(), nil
		},
		Marshaler: cqrs.JSONMarshaler{},
		Logger:    log,
	}))
	type request struct{ Panic bool }
	var panics atomic.Int64
	rig.Must(processor.AddHandler(requestreply.NewCommandHandler("handler", backend, func(_ context.Context, q *request) error {
		if q.Panic {
			panics.Add(1)
			panic("internal detail")
		}
		return errors.New("internal detail")
	})))
	r.Start(router)
	bus := rig.Must(cqrs.NewCommandBusWithConfig(publisher, cqrs.CommandBusConfig{
		GeneratePublishTopic: func(cqrs.CommandBusGeneratePublishTopicParams) (string, error) { return r.Work, nil },
		Marshaler:            cqrs.JSONMarshaler{},
	}))
	call := func(q request) (requestreply.Reply[requestreply.NoResult], error) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		return requestreply.SendWithReply[requestreply.NoResult](ctx, bus, backend, q)
	}
	failed := rig.Must(call(request{}))
	logged := rig.Within(time.Second, func() bool { return strings.Contains(fmt.Sprint(log.Captured()), "internal detail") })
	fmt.Printf("after an error: the caller sees %q, logged %t\n", failed.Error, logged)
	panicked, _ := call(request{Panic: true})
	answered := panicked.NotificationMessage != nil
	fmt.Printf("after a panic: answered within 3s %t, ran %d times\n", answered, panics.Load())
	return fmt.Sprint(failed.Error) == "internal detail" && !logged && !answered && panics.Load() > 1
}

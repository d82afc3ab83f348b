package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/ThreeDotsLabs/watermill/components/requestreply"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/ThreeDotsLabs/watermill/message/router/plugin"
)

// service is what an application would assemble from Watermill's parts.
type service struct {
	logger      watermill.LoggerAdapter
	router      *message.Router
	publisher   *amqp.Publisher // The application's own: the router closes those that it is given.
	replies     *amqp.Subscriber
	backend     *requestreply.PubSubBackend[payload]
	connections []*amqp.ConnectionWrapper
}

func newService(n *node) (s *service, err error) {
	s = &service{logger: watermill.NewStdLoggerWithOut(n.suite, false, false)}
	// Watermill has one timeout for both parts of a drain.
	timeout := (n.Settings.DrainTimeout + n.Settings.CancelTimeout).duration()
	if s.router, err = message.NewRouter(message.RouterConfig{CloseTimeout: timeout}, s.logger); err != nil {
		return nil, err
	}
	if n.Hosted {
		s.router.AddPlugin(plugin.SignalsHandler)
	}
	if s.publisher, err = amqp.NewPublisher(n.config(""), s.logger); err != nil {
		return nil, err
	}
	s.connections = append(s.connections, s.publisher.ConnectionWrapper)
	if slices.ContainsFunc(n.Outputs, isRequest) {
		if s.replies, err = amqp.NewSubscriber(n.replyConfig(), s.logger); err != nil {
			return nil, err
		}
		s.connections = append(s.connections, s.replies.ConnectionWrapper)
	}
	if s.backend, err = s.newBackend(n.Namespace + ".reply."); err != nil {
		return nil, err
	}
	for _, input := range n.Inputs {
		subscriber, err := amqp.NewSubscriber(n.inputConfig(input), s.logger)
		if err != nil {
			return nil, err
		}
		s.connections = append(s.connections, subscriber.ConnectionWrapper)
		add := s.addConsumers
		if isRequest(input) {
			add = s.addResponders
		}
		if err := add(n, input, subscriber); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func isRequest(p port) bool { return p.Kind == "request" }

func (s *service) newBackend(prefix string) (*requestreply.PubSubBackend[payload], error) {
	return requestreply.NewPubSubBackend(requestreply.PubSubBackendConfig{
		Publisher: s.publisher,
		SubscriberConstructor: func(requestreply.PubSubBackendSubscribeParams) (message.Subscriber, error) {
			return s.replies, nil
		},
		GenerateSubscribeTopic: func(call requestreply.PubSubBackendSubscribeParams) (string, error) {
			return prefix + string(call.OperationID), nil
		},
		GeneratePublishTopic: func(call requestreply.PubSubBackendPublishParams) (string, error) {
			return prefix + string(call.OperationID), nil
		},
		AckCommandErrors: true,
		Logger:           s.logger,
	}, requestreply.BackendPubsubJSONMarshaler[payload]{})
}

func (s *service) addConsumers(n *node, input port, subscriber *amqp.Subscriber) error {
	chain := []message.HandlerMiddleware{
		middleware.Retry{
			MaxRetries:      n.Settings.Attempts - 1,
			InitialInterval: n.Settings.Backoff.duration(),
			MaxInterval:     n.Settings.MaxBackoff.duration(),
			Multiplier:      2,
			Logger:          s.logger,
		}.Middleware,
		middleware.Recoverer,
	}
	if enabled := n.Settings.DeadLetters; enabled == nil || *enabled {
		poison, err := s.newPoisonQueue(n.Broker, n.poisonQueue(input))
		if err != nil {
			return err
		}
		chain = slices.Insert(chain, 0, poison)
	}
	results, err := amqp.NewPublisher(n.config(""), s.logger)
	if err != nil {
		return err
	}
	s.connections = append(s.connections, results.ConnectionWrapper)
	for i := range n.Settings.Concurrency {
		name := fmt.Sprint(input.Channel, "-", i)
		s.router.AddHandler(name, input.Channel, subscriber, n.resultTopic(), results, n.consume(input)).
			AddMiddleware(chain...)
	}
	return nil
}

func (s *service) newPoisonQueue(uri, topic string) (message.HandlerMiddleware, error) {
	config := amqp.NewDurableQueueConfig(uri)
	config.Publish.ConfirmDelivery = true
	publisher, err := amqp.NewPublisherWithConnection(config, s.logger, s.publisher.ConnectionWrapper)
	if err != nil {
		return nil, err
	}
	declarer, err := amqp.NewSubscriberWithConnection(config, s.logger, s.publisher.ConnectionWrapper)
	if err != nil {
		return nil, err
	}
	if err := declarer.SubscribeInitialize(topic); err != nil {
		return nil, err
	}
	return middleware.PoisonQueueWithFilter(publisher, topic, func(err error) bool {
		return !errors.Is(err, context.Canceled)
	})
}

func (s *service) addResponders(n *node, input port, subscriber *amqp.Subscriber) error {
	processor, err := cqrs.NewCommandProcessorWithConfig(s.router, cqrs.CommandProcessorConfig{
		GenerateSubscribeTopic: func(cqrs.CommandProcessorGenerateSubscribeTopicParams) (string, error) {
			return input.Channel, nil
		},
		SubscriberConstructor: func(cqrs.CommandProcessorSubscriberConstructorParams) (message.Subscriber, error) {
			return subscriber, nil
		},
		Marshaler: cqrs.JSONMarshaler{},
		Logger:    s.logger,
	})
	if err != nil {
		return err
	}
	for i := range n.Settings.Concurrency {
		name := fmt.Sprint(input.Channel, "-", i)
		handler, err := processor.AddHandler(requestreply.NewCommandHandlerWithResult(name, s.backend, n.respond(input)))
		if err != nil {
			return err
		}
		handler.AddMiddleware(middleware.Recoverer)
	}
	return nil
}

// ready leaves out Router.IsClosed, which blocks for as long as a Close is under way.
func (s *service) ready() bool {
	lost := func(c *amqp.ConnectionWrapper) bool { return !c.IsConnected() }
	return s.router.IsRunning() && !slices.ContainsFunc(s.connections, lost)
}

func (s *service) close() error {
	err := errors.Join(s.router.Close(), s.publisher.Close())
	if s.replies != nil {
		err = errors.Join(err, s.replies.Close())
	}
	return err
}

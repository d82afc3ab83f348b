package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/ThreeDotsLabs/watermill/components/requestreply"
	"github.com/ThreeDotsLabs/watermill/message"
)

func (o outgoing) payload() payload { return payload{o.Token, strings.Repeat("x", o.Padding)} }

func (o outgoing) message() *message.Message {
	body, _ := json.Marshal(o.payload()) // Two strings always encode.
	msg := message.NewMessage(watermill.NewUUID(), body)
	maps.Copy(msg.Metadata, o.Headers)
	return msg
}

func (n *node) isCall(o outgoing) bool {
	return slices.ContainsFunc(n.Outputs, func(p port) bool { return p.Channel == o.Channel && isRequest(p) })
}

// send blocks until the outcome is reported. It calls begun just before it enters Watermill.
func (n *node) send(o outgoing, begun func()) {
	timeout := n.Settings.SendTimeout
	if n.isCall(o) {
		timeout = cmp.Or(o.Timeout, n.Settings.RequestTimeout)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout.duration())
	defer cancel()
	n.cancels.Store(o.Token, cancel)
	defer n.cancels.Delete(o.Token)

	switch service := n.service.Load(); {
	case service == nil:
		begun()
		n.reportSent(o, nil, errors.New("the service has not started"))
	case n.isCall(o):
		begun()
		reply, err := service.call(ctx, o)
		n.reportSent(o, object{"replied": reply.Token}, err)
	default:
		msg := o.message()
		msg.SetContext(ctx)
		begun()
		n.reportSent(o, "confirmed", service.publisher.Publish(o.Channel, msg))
	}
}

func (s *service) call(ctx context.Context, o outgoing) (payload, error) {
	bus, err := cqrs.NewCommandBusWithConfig(s.publisher, cqrs.CommandBusConfig{
		GeneratePublishTopic: func(cqrs.CommandBusGeneratePublishTopicParams) (string, error) {
			return o.Channel, nil
		},
		OnSend: func(sending cqrs.CommandBusOnSendParams) error {
			maps.Copy(sending.Message.Metadata, o.Headers)
			return nil
		},
		Marshaler: cqrs.JSONMarshaler{},
	})
	if err != nil {
		return payload{}, err
	}
	reply, err := requestreply.SendWithReply[payload](ctx, bus, s.backend, o.payload())
	return reply.HandlerResult, cmp.Or(err, reply.Error)
}

func (n *node) reportSent(o outgoing, outcome any, err error) {
	if err != nil {
		kind := "error"
		switch {
		case errors.Is(err, context.DeadlineExceeded), errors.As(err, &requestreply.ReplyTimeoutError{}):
			kind = "timeout"
		case errors.Is(err, context.Canceled):
			kind = "cancelled"
		}
		outcome = object{"failed": object{"kind": kind, "text": err.Error()}}
	}
	n.suite.say(object{"report": "sent", "token": o.Token, "outcome": outcome})
}

package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/ThreeDotsLabs/watermill/message"
)

// More than a scenario has steps, so that instructing a busy handler never blocks.
const mostInstructions = 2048

type puppet struct {
	msg          *message.Message
	instructions chan command
}

func (n *node) consume(input port) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		var body payload
		if err := json.Unmarshal(msg.Payload, &body); err != nil {
			return nil, err
		}
		return n.perform(input, msg, body)
	}
}

func (n *node) respond(input port) func(context.Context, *payload) (payload, error) {
	return func(ctx context.Context, request *payload) (payload, error) {
		_, err := n.perform(input, cqrs.OriginalMessageFromCtx(ctx), *request)
		return payload{Token: request.Token}, err
	}
}

// resultTopic is where the router publishes what a handler returns. A handler has one such topic.
func (n *node) resultTopic() string {
	for _, output := range slices.Backward(n.Outputs) {
		if !isRequest(output) {
			return output.Channel
		}
	}
	return ""
}

// perform is a handler that does only as the suite says.
func (n *node) perform(input port, msg *message.Message, body payload) (results []*message.Message, _ error) {
	invocation, instructions := n.numbered.Add(1), make(chan command, mostInstructions)
	n.held.Store(invocation, puppet{msg, instructions})
	defer n.held.Delete(invocation)
	headers := map[string]string{}
	for name, value := range msg.Metadata {
		headers[strings.ToLower(name)] = value
	}
	n.suite.say(object{
		"report": "entered", "invocation": invocation, "channel": input.Channel,
		"token": body.Token, "padding": len(body.Padding), "headers": headers,
	})
	defer n.suite.say(object{"report": "left", "invocation": invocation})
	stopWatching := context.AfterFunc(msg.Context(), func() {
		n.suite.say(object{"report": "cancelled", "invocation": invocation})
	})
	defer stopWatching()

	for {
		switch c := <-instructions; {
		case c.Command == "handler_end":
			if err := end(c); err != nil {
				return nil, err
			}
			return results, nil
		case c.Immediate || n.isCall(c.Message):
			n.send(c.Message, func() {})
		case !isRequest(input) && c.Message.Channel == n.resultTopic():
			results = append(results, c.Message.message())
			n.reportSent(c.Message, "confirmed", nil)
		default:
			n.reportSent(c.Message, nil, errors.New("the driver cannot defer a send to this topic"))
		}
	}
}

func end(c command) error {
	text := c.Text + strings.Repeat("x", c.Padding)
	switch c.Then {
	case "succeed":
		return nil
	case "panic":
		panic(text)
	case "give-up":
		return context.Canceled
	case "block":
		select {}
	}
	return errors.New(text)
}

package main

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
)

// node turns the suite's commands into calls on a service.
type node struct {
	plan
	suite    *suite
	instance string
	service  atomic.Pointer[service] // Nil until a start has connected.
	cancels  sync.Map                // From a token to the context.CancelFunc of its send.
	held     sync.Map                // From an invocation to its puppet.
	numbered atomic.Uint64
	ended    []*message.Message // Those whose handlers were told to end. Only begin touches it.
}

func newNode(plan plan, suite *suite) *node {
	return &node{plan: plan, suite: suite, instance: watermill.NewShortUUID()}
}

// begin returns at once, since a later command may be what ends this one.
func (n *node) begin(c command) {
	switch c.Command {
	case "start":
		go n.run()
	case "stop":
		ended := n.ended
		go func() {
			awaitVerdicts(ended)
			n.stop()
		}()
	case "probe":
		service := n.service.Load()
		n.suite.say(object{"report": "probed", "live": true, "ready": service != nil && service.ready()})
	case "send":
		begun := make(chan struct{})
		go n.send(c.outgoing, func() { close(begun) })
		<-begun
	case "cancel":
		if cancel, ok := n.cancels.Load(c.Token); ok {
			cancel.(context.CancelFunc)()
		}
	case "handler_send", "handler_end":
		if held, ok := n.held.Load(c.Invocation); ok {
			held.(puppet).instructions <- c
			if c.Command == "handler_end" {
				n.ended = append(n.ended, held.(puppet).msg)
			}
		}
	}
}

// awaitVerdicts keeps a stop from overtaking the endings that were commanded before it. Close
// requeues whatever is unsettled, so such scenarios would pass or fail by chance. Handlers that
// are still held get no such grace.
func awaitVerdicts(ended []*message.Message) {
	limit := time.After(time.Second)
	for _, msg := range ended {
		select {
		case <-msg.Acked():
		case <-msg.Nacked():
		case <-limit:
			return
		}
	}
}

// run builds a new service each time, because a router runs only once.
func (n *node) run() {
	service, err := newService(n)
	if err == nil {
		n.service.Store(service)
		go func() {
			<-service.router.Running()
			n.suite.say(object{"report": "started"})
		}()
		err = service.router.Run(context.Background())
	}
	if err != nil {
		n.suite.say(object{"report": "started", "error": err.Error()})
	}
	if n.Hosted {
		if err != nil {
			os.Exit(1)
		}
		n.stop()
		os.Exit(0)
	}
}

func (n *node) stop() {
	problems := []string{}
	if service := n.service.Load(); service != nil {
		if err := service.close(); err != nil {
			problems = append(problems, err.Error())
		}
	}
	n.suite.say(object{"report": "stopped", "clean": len(problems) == 0, "problems": problems})
}

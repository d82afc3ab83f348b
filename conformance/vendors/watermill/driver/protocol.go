package main

import (
	"encoding/json"
	"io"
	"sync"
	"time"
)

// These types hold the members of the driver protocol that this driver reads.

type plan struct {
	Namespace, Group, Broker string
	Inputs, Outputs          []port
	Hosted                   bool
	Settings                 settings
}

type port struct {
	Channel, Kind string
	PerReplica    bool `json:"per_replica"`
}

type settings struct {
	StartTimeout     millis `json:"start_timeout"`
	DrainTimeout     millis `json:"drain_timeout"`
	CancelTimeout    millis `json:"cancel_timeout"`
	RequestTimeout   millis `json:"request_timeout"`
	SendTimeout      millis `json:"send_timeout"`
	ReadinessTimeout millis `json:"readiness_timeout"`
	RecoveryInterval millis `json:"recovery_interval"`
	Backoff          millis `json:"backoff"`
	MaxBackoff       millis `json:"max_backoff"`
	DeadLetters      *bool  `json:"dead_letters"`
	MaxBodyBytes     *int   `json:"max_body_bytes"`
	Attempts         int    `json:"attempts"`
	Concurrency      int    `json:"concurrency"`
	Prefetch         int    `json:"prefetch"`
}

type command struct {
	Command    string
	outgoing            // `send` has a message's members beside its own; other commands share Token and Padding.
	Message    outgoing // That of `handler_send`.
	Invocation uint64
	Immediate  bool
	Then, Text string
}

type outgoing struct {
	Channel, Token string
	Padding        int
	Headers        map[string]string
	Timeout        millis `json:"timeout_ms"`
}

// payload is the body of every message and reply.
type payload struct{ Token, Padding string }

type millis int64

func (m millis) duration() time.Duration { return time.Duration(m) * time.Millisecond }

type object = map[string]any

// suite writes lines to the suite, from any goroutine.
type suite struct {
	lock sync.Mutex
	out  io.Writer
}

func (s *suite) say(line object) {
	s.lock.Lock()
	defer s.lock.Unlock()
	// If the connection has closed, the loop that reads it ends the process.
	_ = json.NewEncoder(s.out).Encode(line)
}

// Write takes one entry of Watermill's log.
func (s *suite) Write(entry []byte) (int, error) {
	s.say(object{"report": "log", "text": string(entry)})
	return len(entry), nil
}

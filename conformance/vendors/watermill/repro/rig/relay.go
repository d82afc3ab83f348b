package rig

import (
	"net"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/rabbitmq/amqp091-go"
)

// Relay stands between Watermill and the broker.
type Relay struct {
	Silent   atomic.Bool // While set, nothing passes in either direction, not even a close.
	Refusing atomic.Bool // While set, new connections are closed at once.
	links    sync.Map
}

// Relay routes the publishers and subscribers that are made from now on through a relay.
func (r *Rig) Relay() *Relay {
	broker, address := Must(amqp091.ParseURI(r.URI)), Must(url.Parse(r.URI))
	upstream := net.JoinHostPort(broker.Host, strconv.Itoa(broker.Port))
	listener, relay := Must(net.Listen("tcp", "127.0.0.1:0")), &Relay{}
	address.Host = listener.Addr().String()
	r.URI = address.String()
	go func() {
		for {
			client := Must(listener.Accept())
			if relay.Refusing.Load() {
				client.Close()
				continue
			}
			server := Must(net.Dial("tcp", upstream))
			relay.links.Store(client, nil)
			go relay.copy(client, server)
			go relay.copy(server, client)
		}
	}()
	return relay
}

// Cut closes every connection.
func (r *Relay) Cut() {
	r.links.Range(func(link, _ any) bool {
		link.(net.Conn).Close()
		return true
	})
}

func (r *Relay) copy(from, to net.Conn) {
	defer func() {
		if !r.Silent.Load() {
			to.Close()
		}
	}()
	buffer := make([]byte, 32<<10)
	for {
		count, err := from.Read(buffer)
		if err == nil && !r.Silent.Load() {
			_, err = to.Write(buffer[:count])
		}
		if err != nil {
			return
		}
	}
}

name: with creation off, a deleted topic fails sends and readiness until an operator brings it back
requirements: [KAFKA-20]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false, with: { create_topics: false } }
  peer: { sends: [orders], start: false, with: { create_topics: false } }
steps:
  - create_topic: { name: orders }
  - create_topic: { name: orders.dead-letter }
  - start: { node: worker }
  - start: { node: peer }
  - send: { from: peer, channel: orders, id: m1 }
  - handle: { id: m1 }
  - delete_topic: { name: orders }
  - send: { from: peer, channel: orders, id: lost, wait: false }
  - outcome: { id: lost, is: error }
  - health: { node: worker, ready: false }
    within: 5s
  - topics: { are: [orders.dead-letter] }
  - create_topic: { name: orders }
  - send: { from: peer, channel: orders, id: m2..3 }
  # A member may read on at its old offset until it notices that the topic is another.
  - handle_all: { ids: [m2..3] }
  - health: { node: worker, ready: true }
    within: 15s

name: a service reads its own stream's items in order, and then the stream completes
requirements: [STREAM-1]
core: true
examples:
  none: { count: 0, padding: 0 }
  one: { count: 1, padding: 0 }
  many-windows: { count: 1000, padding: 10 }
channels: { feed: stream }
partitions: 3
nodes:
  service: { handles: [feed], sends: [feed] }
steps:
  - send: { from: service, channel: feed, id: s1 }
  - yield: { id: s1, count: $count, padding: $padding }
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
  - received: { id: s1, count: $count }
  - attempts: { id: s1, count: 1 }

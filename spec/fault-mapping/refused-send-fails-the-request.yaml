name: a request does not succeed when the command that its handler sent has no recipient
requirements: [FAULT-16]
# Only a queue or an answer can tell a sender that nobody takes its command.
examples:
  by-a-queue: { needs: [deferred-sends, queues] }
  by-a-server: { needs: [deferred-sends, direct] }
needs: $needs
channels: { quotes: request, unheard: command }
nodes:
  service: { handles: [quotes], sends: [quotes, unheard] }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - send: { from: service, by: q1, channel: unheard, id: c1 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: fault, code: handler_failed }

name: a server whose routes were never mounted starts, and is not ready
requirements: [READY-10]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], via: { quotes: http }, mount: false }
steps:
  - health: { node: server, state: started, live: true, ready: false, transports: { http: not-ready } }

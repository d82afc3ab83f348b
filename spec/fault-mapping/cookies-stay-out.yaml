name: a handler sees the application's headers, and no cookie
requirements: [FAULT-26]
needs: [http]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, headers: { X-Tenant: north, cookie: session=1 } }
  - entered: { id: q1, headers: { x-tenant: north }, without_headers: [cookie, host, content-length] }

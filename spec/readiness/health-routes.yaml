name: the health routes carry each answer in their status and explain it in their body
requirements: [READY-5]
nodes:
  worker: { stubs: { side: {} }, start: false }
steps:
  - raw: { to: worker, id: early, path: /health/ready }
  - answer: { id: early, status: 503, json: { ready: false, state: created } }
  - start: { node: worker }
  - raw: { to: worker, id: well, path: /health/ready }
  - answer:
      id: well
      status: 200
      headers: { content-type: application/json, cache-control: no-store }
      json: { ready: true, state: started, transports: { side: ready } }
  - stub: { node: worker, transport: side, becomes: { fails: [probe] } }
  - raw: { to: worker, id: unwell, path: /health/ready }
  - answer:
      id: unwell
      status: 503
      json: { ready: false, state: started, transports: { side: not-ready } }
      without: [fails to probe]
  - raw: { to: worker, id: alive, path: /health/live }
  - answer: { id: alive, status: 200, json: { live: true } }
  - dispose: { node: worker }
  - raw: { to: worker, id: gone, path: /health/live }
  - answer: { id: gone, status: 503, json: { live: false, state: disposed } }

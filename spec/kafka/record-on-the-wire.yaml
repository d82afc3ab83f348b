name: a record has its key, its headers, and the partition that CRC32 gives
requirements: [KAFKA-1]
needs: [kafka]
# MurmurHash2 and FNV-1a put each of these keys somewhere else.
examples:
  first-key: { key: dave, partition: "2" }
  second-key: { key: order-5, partition: "1" }
  any-text: { key: Köln, partition: "2" }
channels: { jobs: command }
partitions: 3
nodes:
  worker: { handles: [jobs] }
  peer: { sends: [jobs] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: jobs, id: m1, key: $key, headers: { x-tenant: north } }
  - waiting:
      node: worker
      channel: jobs
      ids: [m1]
      headers:
        ":key": $key
        ":partition": $partition
        cl-partition-key: $key
        cl-channel: jobs
        cl-contract: Busproof.jobs
        cl-method: HandleAsync
        cl-message-type: Event
        content-type: application/x-anyprotocol
        x-tenant: north

name: with creation off, a start names every missing topic, and creates none
requirements: [KAFKA-17]
needs: [kafka]
channels: { orders: event, invoices: event, receipts: event, quotes: request }
nodes:
  shop: { handles: [orders, invoices], sends: [receipts, quotes], start: false, with: { create_topics: false } }
steps:
  - create_topic: { name: invoices }
  - create_topic: { name: invoices.dead-letter }
  - start: { node: shop, wait: false }
  - start_failed:
      node: shop
      mentions: [.orders, .orders.dead-letter, .receipts, .quotes, ._anyprotocol.reply.shop]
      without: [invoices]
    within: 8s
  - topics: { are: [invoices, invoices.dead-letter] }

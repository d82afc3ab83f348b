//! The RabbitMQ transport of the busproof bus.
//!
//! It declares its exchanges and queues at every start and every reconnect, waits for a
//! confirmation of every message that it sends, and parks failed messages in a dead-letter queue
//! beside each source queue. `docs/rabbitmq.md` lists the topology, the guarantees and the limits.
//!
//! ```
//! use busproof::transport::{Transport, Usage};
//! use busproof_rabbitmq::{RabbitMq, RabbitMqOptions};
//!
//! let options = RabbitMqOptions {
//!     exchange: "shop".to_owned(),
//!     ..RabbitMqOptions::new("amqps://orders:secret@rabbit.example/production")
//! };
//! assert_eq!(options.queue_name("placed", "billing"), "shop.placed.billing");
//!
//! // Hand it to the bus's builder, which reports these mistakes together with its own.
//! let transport = RabbitMq::new(options);
//! assert!(transport.check(&Usage::new("orders")).is_empty());
//! ```

mod address;
mod connection;
mod dead_letter;
mod failure;
mod layout;
mod names;
mod options;
mod pace;
mod properties;
mod publisher;
mod subscription;
mod topology;
mod transport;
mod validation;

pub use address::{Address, Server};
pub use options::{ExchangeType, RabbitMqOptions};
pub use transport::RabbitMq;

/// Runs the sample in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rabbitmq.md")]
struct Manual;

/// Runs the samples on the page about .NET.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/dotnet.md")]
struct BesideDotnet;

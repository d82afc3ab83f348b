//! The RabbitMQ transport of the busproof bus.

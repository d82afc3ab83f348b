use std::time::Duration;

use busproof_conformance::harness::{BrokerKind, Description, InputAddress, LaunchError, Plan};
use busproof_conformance::spec::capability::{BROKER, PEERS, QUEUES};
use busproof_kit::QueueRig;
use busproof_rabbitmq::{RabbitMq, RabbitMqOptions};

/// The RabbitMQ transport, with an exchange for each scenario and its defaults otherwise.
pub struct RabbitMqRig;

fn options(plan: &Plan) -> RabbitMqOptions {
    let mut options = RabbitMqOptions::new(plan.broker.clone().unwrap_or_default());
    let planned = &plan.settings;
    options.exchange = plan.namespace.clone();
    for (timer, millis) in [
        (&mut options.confirm_timeout, planned.send_timeout),
        (&mut options.readiness_timeout, planned.readiness_timeout),
        (&mut options.recovery_interval, planned.recovery_interval),
        (&mut options.shutdown_timeout, planned.close_timeout),
    ] {
        *timer = millis.map_or(*timer, Duration::from_millis);
    }
    if let Some(bytes) = planned.max_body_bytes {
        options.max_body_bytes = bytes as usize;
    }
    options
}

impl QueueRig for RabbitMqRig {
    type Transport = RabbitMq;

    fn describe(&self) -> Description {
        Description {
            broker: Some(BrokerKind::RabbitMq),
            ..super::description("rabbitmq", &[BROKER, PEERS, QUEUES])
        }
    }

    fn transport(&self, plan: &Plan) -> Result<RabbitMq, LaunchError> {
        Ok(RabbitMq::new(options(plan)))
    }

    fn address(&self, plan: &Plan, channel: &str, group: &str) -> InputAddress {
        let options = options(plan);
        let dead_letters = match plan.settings.dotnet {
            Some(true) => options.dead_letter_exchange_name(),
            _ => options.dead_letter_queue_name(channel, group),
        };
        InputAddress::Queue {
            source: options.queue_name(channel, group).into(),
            dead_letters: dead_letters.into(),
            exchange: Some(options.exchange),
        }
    }

    fn exchanges(&self, plan: &Plan) -> Vec<String> {
        options(plan).exchange_names()
    }
}

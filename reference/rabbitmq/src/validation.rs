//! Everything that can be found wrong without asking the broker.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use busproof::Settings;
use busproof::transport::{Audience, SubscriptionSpec, Usage};
use busproof::wire::{naming, new_id};
use lapin::uri::AMQPScheme;

use crate::layout::Layout;
use crate::{ExchangeType, RabbitMqOptions, names};

/// RabbitMQ refuses a longer time to live.
const LONGEST_TTL: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);

/// Every mistake in `options`, and in using them as `usage` says, each once.
pub(crate) fn problems(options: &RabbitMqOptions, usage: &Usage) -> Vec<String> {
    let mut check = Check::new(options, Layout::of(usage));
    check.require(!is_blank(&usage.application), "the application has no name");
    check.connection();
    check.numbers();
    check.exchanges();
    if usage.dotnet {
        check.beside_dotnet();
    }
    for channel in &usage.sends {
        check.channel(channel);
    }
    for spec in &usage.subscriptions {
        check.subscription(spec);
    }
    if usage.awaits_replies {
        // Any id does, since all have one length.
        let channel = format!("{}{}", naming::REPLY_PREFIX, new_id());
        check.subscription(&SubscriptionSpec::new(channel, Audience::Replies, 1));
    }
    check.clashes(&usage.subscriptions);
    check.finish()
}

/// The mistakes in one subscription.
pub(crate) fn subscription_problems(
    options: &RabbitMqOptions,
    layout: Layout,
    spec: &SubscriptionSpec,
) -> Vec<String> {
    let mut check = Check::new(options, layout);
    check.subscription(spec);
    check.finish()
}

struct Check<'o> {
    options: &'o RabbitMqOptions,
    layout: Layout,
    problems: Vec<String>,
}

impl<'o> Check<'o> {
    fn new(options: &'o RabbitMqOptions, layout: Layout) -> Self {
        let problems = Vec::new();
        Self {
            options,
            layout,
            problems,
        }
    }

    fn finish(mut self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.problems.retain(|problem| seen.insert(problem.clone()));
        self.problems
    }

    fn require(&mut self, holds: bool, problem: impl ToString) {
        if !holds {
            self.problems.push(problem.to_string());
        }
    }

    fn connection(&mut self) {
        let options = self.options;
        self.problems
            .extend(options.address.resolve().err().into_iter().flatten());
        for (name, value) in [
            ("tls_roots", &options.tls_roots),
            ("tls_server_name", &options.tls_server_name),
            ("routing_key_prefix", &options.routing_key_prefix),
        ] {
            let blank = value.as_deref().is_some_and(is_blank);
            self.require(!blank, format_args!("`{name}` is set, but blank"));
        }
        let plain = options
            .address
            .resolve()
            .is_ok_and(|uri| uri.scheme == AMQPScheme::AMQP);
        let for_tls = options.tls_roots.is_some() || options.tls_server_name.is_some();
        self.require(
            !(plain && for_tls),
            "TLS settings are given, but `address` does not use TLS",
        );
    }

    fn numbers(&mut self) {
        let options = self.options;
        for (name, timer) in [
            ("confirm_timeout", options.confirm_timeout),
            ("readiness_timeout", options.readiness_timeout),
            ("recovery_interval", options.recovery_interval),
            ("shutdown_timeout", options.shutdown_timeout),
            ("operation_timeout", options.operation_timeout),
        ] {
            let sound = !timer.is_zero() && timer <= Settings::LONGEST;
            self.require(
                sound,
                format_args!("`{name}` must be above zero, and at most a year"),
            );
        }
        self.require(
            (1..=u16::MAX.into()).contains(&options.heartbeat.as_secs()),
            "`heartbeat` must be from 1 to 65535 seconds",
        );
        let lifetimes = Duration::from_millis(1)..=LONGEST_TTL;
        self.require(
            options
                .dead_letter_ttl
                .is_none_or(|ttl| lifetimes.contains(&ttl)),
            "`dead_letter_ttl` must be from a millisecond to ten years",
        );
        for (name, zero) in [
            ("publish_channels", options.publish_channels == 0),
            ("max_body_bytes", options.max_body_bytes == 0),
            (
                "dead_letter_max_length",
                options.dead_letter_max_length == Some(0),
            ),
        ] {
            self.require(!zero, format_args!("`{name}` must be at least 1"));
        }
    }

    fn exchanges(&mut self) {
        let (exchange, parking) = (
            &self.options.exchange,
            self.options.dead_letter_exchange_name(),
        );
        self.declarable("`exchange`", exchange);
        self.declarable("the dead-letter exchange", &parking);
        self.require(
            parking != *exchange,
            "the dead-letter exchange must not be `exchange` itself",
        );
    }

    /// With any of these, our declarations would not be AnyProtocol's.
    fn beside_dotnet(&mut self) {
        let options = self.options;
        for (name, is_set) in [
            (
                "exchange_type",
                options.exchange_type != ExchangeType::Topic,
            ),
            (
                "dead_letter_exchange",
                options.dead_letter_exchange.is_some(),
            ),
            (
                "dead_letter_queue_names",
                !options.dead_letter_queue_names.is_empty(),
            ),
            ("dead_letter_ttl", options.dead_letter_ttl.is_some()),
            (
                "dead_letter_max_length",
                options.dead_letter_max_length.is_some(),
            ),
        ] {
            self.require(
                !is_set,
                format_args!("`{name}` must keep its default with `dotnet`, since AnyProtocol has no such setting"),
            );
        }
    }

    fn channel(&mut self, channel: &str) {
        self.key("a routing key", &self.options.routing_key(channel));
    }

    fn subscription(&mut self, spec: &SubscriptionSpec) {
        let (options, channel) = (self.options, &*spec.channel);
        self.channel(channel);
        // AMQP reads a prefetch of zero as no limit.
        self.require(
            (1..=u16::MAX.into()).contains(&spec.prefetch),
            format_args!("the prefetch on `{channel}` must be from 1 to 65535"),
        );
        let queue = match &spec.audience {
            Audience::Group(group) => options.queue_name(channel, group),
            exclusive => options.exclusive_queue_name(exclusive),
        };
        self.declarable("a queue name", &queue);
        if let Some(group) = spec.audience.group().filter(|_| spec.dead_letters) {
            let parking = self.layout.dead_letter_queue(options, channel, group);
            self.declarable("a dead-letter queue name", &parking);
            // Its name is also the key by which it is bound.
            self.key("a dead-letter queue name", &parking);
        }
    }

    /// Dots may stand in channels and in groups, so two subscriptions can arrive at one name.
    fn clashes(&mut self, specs: &[SubscriptionSpec]) {
        let mut sources = BTreeMap::new();
        for spec in specs {
            if let Audience::Group(group) = &spec.audience {
                let (queue, owner) = (
                    self.options.queue_name(&spec.channel, group),
                    (&spec.channel, group),
                );
                let shared = sources
                    .insert(queue.clone(), owner)
                    .is_some_and(|other| other != owner);
                self.require(
                    !shared,
                    format_args!("two different subscriptions have the queue `{queue}`"),
                );
            }
        }
        for spec in specs.iter().filter(|spec| spec.dead_letters) {
            if let Some(group) = spec.audience.group() {
                let queue = self
                    .layout
                    .dead_letter_queue(self.options, &spec.channel, group);
                let consumed = sources.contains_key(&queue);
                self.require(
                    !consumed,
                    format_args!("the dead-letter queue `{queue}` is also a source queue"),
                );
            }
        }
    }

    fn declarable(&mut self, what: &str, name: &str) {
        self.name(what, name);
        self.require(
            !name.starts_with("amq."),
            format_args!("{what} starts with `amq.`, which RabbitMQ reserves: `{name}`"),
        );
    }

    fn key(&mut self, what: &str, key: &str) {
        self.name(what, key);
        self.require(
            !key.split('.').any(|word| matches!(word, "*" | "#")),
            format_args!(
                "{what} has the word `*` or `#`, which RabbitMQ takes for a wildcard: `{key}`"
            ),
        );
    }

    fn name(&mut self, what: &str, name: &str) {
        self.require(!is_blank(name), format_args!("{what} is blank"));
        // The broker strips these when it declares, and not when it routes.
        self.require(
            !name.contains(['\r', '\n']),
            format_args!("{what} has a line break: {name:?}"),
        );
        if let Err(error) = names::short(name) {
            self.problems
                .push(format!("{what} is unusable: {}", error.message()));
        }
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Address, Server};

    fn group(channel: &str, group: &str) -> SubscriptionSpec {
        SubscriptionSpec::new(channel, Audience::Group(group.into()), 32)
    }

    /// Each of `expected` is in exactly one problem, and there are no others.
    #[track_caller]
    fn check(change: impl FnOnce(&mut RabbitMqOptions, &mut Usage), expected: &[&str]) {
        let (mut options, mut usage) = (RabbitMqOptions::new("amqp://u:p@h"), Usage::new("app"));
        change(&mut options, &mut usage);
        let problems = problems(&options, &usage);
        for text in expected {
            let found = problems.iter().filter(|problem| problem.contains(text));
            assert_eq!(found.count(), 1, "{text:?} in {problems:#?}");
        }
        assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    }

    #[test]
    fn a_line_break_in_a_name_and_no_heartbeat_in_the_uri_are_refused() {
        let spoil = |options: &mut RabbitMqOptions, usage: &mut Usage| {
            options.address = Address::Uri("amqp://u:p@h?heartbeat=0".to_owned());
            usage.sends = vec!["orders\n".into()];
        };
        check(spoil, &["line break", "`heartbeat` in `address`"]);
    }

    #[test]
    fn the_defaults_and_a_repeated_subscription_are_sound() {
        let repeat = |_: &mut _, usage: &mut Usage| {
            usage.subscriptions = vec![group("a*", "g"), group("a*", "g")];
            usage.awaits_replies = true;
        };
        check(repeat, &[]);
    }

    #[test]
    fn all_mistakes_come_in_one_go() {
        let spoil = |options: &mut RabbitMqOptions, usage: &mut Usage| {
            let (host, virtual_host) = (" ".to_owned(), String::new());
            options.address = Address::Server(Server {
                host,
                virtual_host,
                port: 0,
                ..Server::default()
            });
            options.confirm_timeout = Duration::ZERO;
            options.readiness_timeout = Duration::ZERO;
            options.recovery_interval = Duration::ZERO;
            options.shutdown_timeout = Duration::MAX;
            options.operation_timeout = Duration::ZERO;
            options.heartbeat = Duration::from_millis(999);
            options.dead_letter_ttl = Some(Duration::from_micros(999));
            options.dead_letter_max_length = Some(0);
            options.dead_letter_exchange = Some(options.exchange.clone());
            (options.publish_channels, options.max_body_bytes) = (0, 0);
            usage.application = "".into();
            usage.sends = vec!["a.*".into(), "#".into()];
            usage.subscriptions = vec![group("none", "g"), group("many", "g")];
            (
                usage.subscriptions[0].prefetch,
                usage.subscriptions[1].prefetch,
            ) = (0, 65_536);
        };
        #[rustfmt::skip]
        check(spoil, &[
            "no name", "no host", "no virtual host", "no user", "no password", "port",
            "confirm_timeout", "readiness_timeout", "recovery_interval", "shutdown_timeout",
            "operation_timeout", "heartbeat", "dead_letter_ttl", "dead_letter_max_length",
            "`exchange` itself", "publish_channels", "max_body_bytes", ": `a.*`", ": `#`",
            "prefetch on `none`", "prefetch on `many`",
        ]);
    }

    #[test]
    fn derived_names_are_measured_in_bytes() {
        let with_group = |name: String| {
            move |_: &mut _, usage: &mut Usage| usage.subscriptions = vec![group("c", &name)]
        };
        // `anyprotocol.c.` is 14 bytes, and `.dead-letter` 12.
        check(with_group("g".repeat(229)), &[]);
        check(
            with_group("é".repeat(115)),
            &["a dead-letter queue name is unusable"],
        );
        check(
            with_group("é".repeat(121)),
            &["a queue name is unusable", "a dead-letter queue name"],
        );
        let long_exchange = |options: &mut RabbitMqOptions, usage: &mut Usage| {
            (options.exchange, usage.awaits_replies) = ("x".repeat(230), true);
        };
        check(long_exchange, &["a queue name is unusable"]);
    }

    #[test]
    fn names_must_not_clash() {
        let both = |specs: [SubscriptionSpec; 2]| {
            move |_: &mut _, usage: &mut Usage| usage.subscriptions = specs.into()
        };
        check(
            both([group("a.b", "c"), group("a", "b.c")]),
            &["two different"],
        );
        check(
            both([group("a", "g"), group("a", "g.dead-letter")]),
            &["also a source"],
        );
        let no_suffix = |options: &mut RabbitMqOptions, usage: &mut Usage| {
            options.dead_letter_suffix.clear();
            usage.subscriptions = vec![group("a", "g")];
        };
        check(no_suffix, &["`exchange` itself", "also a source"]);
    }

    #[test]
    fn dotnet_refuses_what_would_change_a_shared_declaration() {
        let depart = |dotnet| {
            move |options: &mut RabbitMqOptions, usage: &mut Usage| {
                usage.dotnet = dotnet;
                options.exchange_type = ExchangeType::Direct;
                options.dead_letter_exchange = Some("failed".into());
                options.dead_letter_queue_names = [(("a".into(), "g".into()), "q".into())].into();
                options.dead_letter_ttl = Some(Duration::from_secs(1));
                options.dead_letter_max_length = Some(1);
            }
        };
        check(depart(false), &[]);
        check(
            depart(true),
            &[
                "exchange_type",
                "_exchange`",
                "_names`",
                "_ttl`",
                "_length`",
            ],
        );
        let read_dead_letters = |options: &mut RabbitMqOptions, usage: &mut Usage| {
            (usage.dotnet, usage.subscriptions) = (true, vec![group("a", "g")]);
            options.queue_names =
                [(("a".into(), "g".into()), "anyprotocol.dead-letter".into())].into();
        };
        check(read_dead_letters, &["also a source"]);
    }

    #[test]
    fn settings_that_cannot_take_effect_are_refused() {
        check(
            |options, _| options.exchange.clear(),
            &["`exchange` is blank"],
        );
        check(
            |options, _| options.dead_letter_exchange = Some("amq.topic".into()),
            &["reserves"],
        );
        check(
            |options, _| options.tls_server_name = Some("h".into()),
            &["does not use TLS"],
        );
    }
}

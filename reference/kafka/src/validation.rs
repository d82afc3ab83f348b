//! What is wrong with the options, and with the use that a bus will make of them.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use busproof::transport::{Audience, SubscriptionSpec, Usage};
use busproof::wire::naming;
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;

use crate::config::LARGEST_RECORD;
use crate::{KafkaOptions, names, raw, security, topics};

const NEEDS_FEATURE: &str = "needs the feature `tls` of the crate `busproof-kafka`";

/// Everything that is wrong, a sentence each. None holds a secret.
pub fn problems(options: &KafkaOptions, usage: &Usage) -> Vec<String> {
    let topics = topics::used(options, usage);
    let topics: BTreeSet<_> = topics.iter().map(|topic| &*topic.name).collect();
    let groups = usage.subscriptions.iter();
    let mut problems = basics(options);
    problems.extend(timers(options));
    problems.extend(typed_security(options));
    problems.extend(raw_settings(options));
    problems.extend(topics.iter().filter_map(|name| topic_problem(name)));
    problems.extend(clashes(&topics));
    problems.extend(groups.filter_map(|spec| group_problem(options, spec)));
    problems
}

/// What is wrong with a subscription that may not have been announced.
pub fn subscription_problems(options: &KafkaOptions, spec: &SubscriptionSpec) -> Vec<String> {
    let topics = topics::of_subscription(options, spec);
    let topics = topics.filter_map(|topic| topic_problem(&topic.name));
    topics.chain(group_problem(options, spec)).collect()
}

fn basics(options: &KafkaOptions) -> Vec<String> {
    let servers = &options.bootstrap_servers;
    let is_size = |bytes| (1..=LARGEST_RECORD).contains(&bytes);
    let has_nul = |(name, value): (&String, &String)| name.contains('\0') || value.contains('\0');
    let rules = [
        (
            servers.split(',').any(|server| !server.trim().is_empty())
                && !servers.contains(['@', '\0']),
            "`bootstrap_servers` must list `host:port`, with no credentials",
        ),
        (
            (1..=100_000).contains(&options.partitions),
            "`partitions` must be from 1 to 100,000",
        ),
        (
            (options.replication_factor).is_none_or(|copies| (1..=10_000).contains(&copies)),
            "`replication_factor` must be from 1 to 10,000",
        ),
        (
            is_size(options.max_body_bytes),
            "`max_body_bytes` must be from 1 to 1,000,000,000",
        ),
        (
            is_size(options.max_dead_letter_bytes),
            "`max_dead_letter_bytes` must be from 1 to 1,000,000,000",
        ),
        (
            !options.dead_letter_suffix.is_empty(),
            "`dead_letter_suffix` is empty, so a subscription would park in its own source",
        ),
        (
            naming::is_reply_channel(&options.reply_channel("any")),
            "`reply_name` must be 1 to 128 of the letters, digits, `.`, `_` and `-` of ASCII",
        ),
        (
            options.reply_retention >= Duration::from_secs(1),
            "`reply_retention` must be at least a second",
        ),
        (
            options.heartbeat_interval < options.session_timeout,
            "`heartbeat_interval` must be below `session_timeout`",
        ),
        (
            !options.topic_settings.iter().any(has_nul),
            "`topic_settings` must hold no NUL",
        ),
        (
            options.sasl.as_ref().is_none_or(|sasl| sasl.is_complete()),
            "`sasl` needs a user and a password",
        ),
    ];
    let broken = rules.into_iter().filter(|(holds, _)| !holds);
    broken.map(|(_, rule)| rule.to_owned()).collect()
}

fn timers(options: &KafkaOptions) -> impl Iterator<Item = String> {
    // librdkafka keeps some of them in microseconds, in 32 bits.
    const ALLOWED: std::ops::RangeInclusive<Duration> =
        Duration::from_millis(1)..=Duration::from_secs(30 * 60);
    let timers = [
        ("confirm_timeout", options.confirm_timeout),
        ("readiness_timeout", options.readiness_timeout),
        ("recovery_interval", options.recovery_interval),
        ("shutdown_timeout", options.shutdown_timeout),
        ("operation_timeout", options.operation_timeout),
        ("session_timeout", options.session_timeout),
        ("heartbeat_interval", options.heartbeat_interval),
        ("revocation_timeout", options.revocation_timeout),
        ("commit_interval", options.commit_interval),
    ];
    let wrong = timers.into_iter().filter(|(_, t)| !ALLOWED.contains(t));
    wrong.map(|(name, _)| format!("`{name}` must be from 1 ms to 30 min"))
}

fn lacks_feature(name: &str, value: &str) -> bool {
    !cfg!(feature = "tls") && security::needs_openssl(name, value)
}

fn typed_security(options: &KafkaOptions) -> BTreeSet<String> {
    let problem = |(name, value): (&str, &str)| {
        let is_login = name.starts_with("sasl.");
        match lacks_feature(name, value) {
            true if is_login => Some(format!("SCRAM in `sasl` {NEEDS_FEATURE}")),
            true => Some(format!("`tls` {NEEDS_FEATURE}")),
            false => library_objection(name, value).map(|why| format!("`{name}`: {why}")),
        }
    };
    let settings = security::settings(options).into_iter();
    settings.filter_map(problem).collect()
}

fn raw_settings(options: &KafkaOptions) -> Vec<String> {
    let typed = security::settings(options);
    let objection = |name: &str, value: &str| {
        let canonical = raw::canonical(name);
        if let Some(why) = raw::objection(options, canonical, value) {
            Some(format!("cannot be changed: {why}"))
        } else if typed.iter().any(|(taken, _)| *taken == canonical) {
            Some("cannot be changed: it follows `sasl` and `tls`".to_owned())
        } else if lacks_feature(canonical, value) {
            Some(NEEDS_FEATURE.to_owned())
        } else {
            library_objection(name, value).map(|why| format!("is refused by librdkafka: {why}"))
        }
    };
    let mut problems = Vec::new();
    for (option, settings) in [
        ("client_settings", &options.client_settings),
        ("producer_settings", &options.producer_settings),
        ("consumer_settings", &options.consumer_settings),
    ] {
        problems.extend(settings.iter().filter_map(|(name, value)| {
            objection(name, value).map(|why| format!("`{name}` in `{option}` {why}"))
        }));
    }
    problems
}

fn library_objection(name: &str, value: &str) -> Option<String> {
    let mut config = ClientConfig::new();
    match config.set(name, value).create_native_config().err()? {
        // The error's own text ends with the value, which may be a password under a wrong name.
        KafkaError::ClientConfig(_, reason, _, _) => Some(reason),
        _ => Some("it holds a NUL".to_owned()),
    }
}

pub fn topic_problem(name: &str) -> Option<String> {
    (!names::is_topic_name(name)).then(|| {
        format!(
            "the topic name {name:?} must be 1 to 249 of the letters, digits, `.`, `_` and `-` of ASCII"
        )
    })
}

fn clashes(topics: &BTreeSet<&str>) -> Vec<String> {
    let mut seen = HashMap::new();
    let clash = |name: &&str| {
        let other = seen.insert(name.replace('.', "_"), name.to_string())?;
        Some(format!(
            "the topics `{other}` and `{name}` cannot both exist: Kafka takes `.` and `_` for the same"
        ))
    };
    topics.iter().filter_map(clash).collect()
}

fn group_problem(options: &KafkaOptions, spec: &SubscriptionSpec) -> Option<String> {
    let (Audience::Group(group) | Audience::Replica(group)) = &spec.audience else {
        return None;
    };
    let id = options.group_id(group);
    let is_legal = !id.trim().is_empty() && id.len() <= i16::MAX as usize && !id.contains('\0');
    (!is_legal).then(|| {
        let channel = &spec.channel;
        format!("the group id for `{channel}` must be 1 to 32,767 bytes, not blank and with no NUL")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Identity, RawSettings, Sasl, Tls, config};

    const SECRET: &str = "marker-7f3a";

    fn defaults() -> KafkaOptions {
        KafkaOptions::new("broker:9092")
    }

    fn handling(channels: &[&str]) -> Usage {
        let spec = |name: &&str| SubscriptionSpec::new(*name, Audience::Group("g".into()), 1);
        let mut usage = Usage::new("test");
        usage.subscriptions = channels.iter().map(spec).collect();
        usage
    }

    /// Each problem must hold its words, in order, and none the secret.
    #[track_caller]
    fn check(options: &KafkaOptions, usage: &Usage, expected: &[&str]) {
        let found = problems(options, usage);
        assert_eq!(found.len(), expected.len(), "{found:#?}");
        for (problem, words) in found.iter().zip(expected) {
            assert!(problem.contains(words), "{problem}");
        }
        assert!(!format!("{found:?} {options:?}").contains(SECRET));
    }

    #[test]
    fn the_defaults_are_sound_and_librdkafka_takes_them() {
        let options = defaults();
        check(&options, &handling(&["orders"]), &[]);
        for config in [
            config::producer(&options, "test"),
            config::consumer(&options, "test", "g"),
        ] {
            config.create_native_config().unwrap();
        }
    }

    #[test]
    fn all_mistakes_are_reported_together() {
        let options = KafkaOptions {
            partitions: 0,
            max_body_bytes: 0,
            dead_letter_suffix: String::new(),
            reply_name: Some("a b".to_owned()),
            confirm_timeout: Duration::ZERO,
            revocation_timeout: Duration::MAX,
            sasl: Some(Sasl::plain("", SECRET)),
            ..KafkaOptions::new(" ")
        };
        let expected = [
            "`bootstrap_servers`",
            "`partitions`",
            "`max_body_bytes`",
            "`dead_letter_suffix`",
            "`reply_name`",
            "`sasl`",
            "`confirm_timeout`",
            "`revocation_timeout`",
        ];
        check(&options, &Usage::new("test"), &expected);
    }

    #[test]
    fn derived_names_are_checked_too() {
        let fits_without_suffix = "x".repeat(245);
        let usage = handling(&["a/b", &fits_without_suffix]);
        let expected = ["\"a/b\"", "\"a/b.dead-letter\"", "xx.dead-letter\""];
        check(&defaults(), &usage, &expected);
    }

    #[test]
    fn a_dot_clashes_with_an_underscore() {
        let mut usage = handling(&["a.b"]);
        usage.sends = vec!["a_b".into(), "a.b".into()];
        check(&defaults(), &usage, &["`a.b` and `a_b`"]);
    }

    #[test]
    fn raw_settings_cannot_break_a_guarantee_under_any_name() {
        for (name, value) in [
            ("acks", "1"),
            ("request.required.acks", "0"),
            ("topic.request.required.acks", "1"),
            ("topic.auto.offset.reset", "latest"),
            ("topic.auto.commit.enable", "true"),
            ("delivery.timeout.ms", "1"),
            ("message.send.max.retries", "0"),
            ("topic.blacklist", ".*"),
            ("topic.partitioner", "random"),
            ("check.crcs", "false"),
            ("max.poll.interval.ms", "10000"),
            ("security.protocol", "plaintext"),
        ] {
            let options = KafkaOptions {
                sasl: Some(Sasl::plain("user", SECRET)),
                producer_settings: RawSettings::from([(name, value)]),
                ..defaults()
            };
            let expected = format!("`{name}` in `producer_settings` cannot be changed");
            check(&options, &Usage::new("test"), &[&expected]);
        }
    }

    #[test]
    fn librdkafka_gives_its_reasons_and_no_secret() {
        let options = KafkaOptions {
            client_settings: RawSettings::from([("sasl.pasword", SECRET), ("linger.ms", "soon")]),
            consumer_settings: RawSettings::from([("sasl.password", format!("{SECRET}\0"))]),
            ..defaults()
        };
        let expected = ["Invalid value", "No such configuration property", "NUL"];
        check(&options, &Usage::new("test"), &expected);
    }

    #[test]
    fn a_raw_setting_replaces_ours_under_any_name() {
        let options = KafkaOptions {
            client_settings: RawSettings::from([("linger.ms", "3")]),
            producer_settings: RawSettings::from([("queue.buffering.max.ms", "7")]),
            ..defaults()
        };
        let config = config::producer(&options, "test");
        assert_eq!(config.get("linger.ms"), Some("7"));
        assert_eq!(config.get("queue.buffering.max.ms"), None);
    }

    #[test]
    fn tls_and_scram_need_their_feature() {
        let identity = Identity {
            certificate: "chain".to_owned(),
            key: SECRET.to_owned(),
        };
        let typed = KafkaOptions {
            sasl: Some(Sasl::scram_sha_512("user", SECRET)),
            tls: Some(Tls {
                roots: None,
                identity: Some(identity),
            }),
            ..defaults()
        };
        let raw = KafkaOptions {
            client_settings: RawSettings::from([
                ("sasl.mechanism", "SCRAM-SHA-256"),
                ("security.protocol", "SASL_SSL"),
            ]),
            ..defaults()
        };
        let count = if cfg!(feature = "tls") { 0 } else { 2 };
        for options in [typed, raw] {
            check(&options, &Usage::new("test"), &vec![NEEDS_FEATURE; count]);
        }
    }
}

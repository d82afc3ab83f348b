//! The transport against a real broker, in what the conformance scenarios do not reach.

mod connecting;
mod consuming;
mod publishing;
mod rebalancing;
mod resources;
mod rig;

use std::sync::Arc;
use std::time::Duration;

use busproof_fixtures::{BrokerKind, Brokers, Settings, async_broker_trial, outcome_within};
use libtest_mimic::{Arguments, Trial};

use crate::rig::Rig;

macro_rules! trials {
    ($brokers:expr; $($module:ident: $($test:ident),+;)+) => {
        vec![$($(trial(
            concat!(stringify!($module), "::", stringify!($test)),
            $brokers,
            $module::$test,
        )),+),+]
    };
}

fn main() {
    let settings = Settings::from_env().unwrap_or_else(|error| panic!("{error}"));
    let brokers = Arc::new(Brokers::new(settings, |news| eprintln!("{news}")));
    let mut trials = trials! { &brokers;
        connecting:
            a_listener_without_sasl_denies_a_login_and_no_log_holds_the_password,
            created_topics_have_their_settings_and_others_keep_theirs,
            a_session_timeout_that_the_broker_refuses_is_named;
        publishing:
            sends_keep_their_order_when_the_local_queue_is_full,
            the_first_sends_to_a_new_topic_are_stored_in_order,
            a_topic_made_again_between_checks_takes_the_next_send,
            a_command_follows_its_topic_as_it_comes_and_goes;
        consuming:
            added_partitions_are_read_by_groups_and_replicas,
            a_topic_made_again_between_checks_is_read_from_its_start,
            a_stale_commit_does_not_skip_a_new_topic,
            a_deleted_topic_costs_no_session_timeout,
            a_fenced_consumer_is_replaced,
            a_handler_can_tell_where_its_record_was,
            a_commit_that_fails_at_the_close_is_reported;
        rebalancing:
            a_cooperative_storm_loses_and_repeats_nothing,
            an_eager_storm_loses_and_repeats_nothing;
    };
    if cfg!(feature = "tls") {
        trials.extend(trials! { &brokers;
            connecting:
                every_mechanism_works_for_every_client,
                an_unknown_authority_is_denied;
        });
    }
    if cfg!(target_os = "linux") {
        trials.extend(trials! { &brokers;
            resources:
                a_close_leaves_no_thread,
                probes_do_not_pile_up_on_a_silent_network,
                a_dropped_runtime_ends_without_its_broker,
                a_backlog_stays_on_the_broker;
        });
    }
    // One at a time, since some measure the process.
    let arguments = Arguments {
        test_threads: Some(1),
        ..Arguments::from_args()
    };
    let conclusion = libtest_mimic::run(&arguments, trials);
    brokers.shut_down();
    conclusion.exit();
}

/// Gives a test its rig, and cleans up however it ends.
fn trial(
    name: &str,
    brokers: &Arc<Brokers>,
    test: impl AsyncFnOnce(&Rig) + Send + 'static,
) -> Trial {
    const PATIENCE: Duration = Duration::from_secs(120);
    async_broker_trial(name, brokers, BrokerKind::Kafka, async |broker| {
        let rig = Rig::new(broker);
        let outcome = outcome_within(PATIENCE, test(&rig)).await;
        if outcome.is_err() {
            eprintln!("{}", rig.log());
        }
        rig.clean_up().await;
        outcome
    })
}

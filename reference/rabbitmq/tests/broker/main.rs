//! The transport against a real broker, in what the conformance scenarios do not reach.

mod connecting;
mod consuming;
mod dotnet;
mod leaks;
mod parking;
mod publishing;
mod rig;
mod tap;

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
            refusals_are_denied_and_no_log_holds_the_password,
            tls_is_verified,
            a_blocked_connection_is_not_ready_and_sends_nothing,
            a_reconnect_declares_everything_again,
            closing_goes_from_consumers_to_publishers_to_connections;
        publishing:
            a_raw_client_sees_the_agreed_properties,
            pipelined_returns_reach_their_own_sends,
            each_channel_keeps_its_order_across_the_pool,
            a_closed_channel_is_replaced_alone,
            oversize_messages_close_nothing,
            a_full_queue_rejects,
            sends_do_not_pile_up_on_a_silent_network;
        consuming:
            prefetch_bounds_what_is_fetched,
            a_repeated_subscription_shares_one_queue,
            replicas_each_get_a_copy_and_leave_no_queue,
            released_messages_keep_their_place_for_ever,
            close_waits_for_every_acknowledgement,
            work_behind_a_slow_message_is_acknowledged,
            a_lost_channel_revokes_its_deliveries,
            a_deleted_exchange_is_bound_again,
            unparsable_headers_stop_nothing,
            an_unparsable_routing_key_stops_nothing,
            a_dropped_subscription_settles_and_gives_back;
        dotnet:
            a_group_shares_its_queue_with_a_dotnet_service,
            a_dotnet_service_can_declare_after_us,
            dead_letters_go_to_the_shared_queue_even_once_it_is_deleted,
            no_number_of_releases_loses_a_message,
            a_dotnet_queue_fails_a_start_without_the_setting,
            a_quorum_queue_fails_a_start_with_the_setting,
            a_dead_letter_queue_with_other_bounds_names_the_option;
        parking:
            a_dead_letter_outlasts_requeues_and_can_be_replayed,
            headers_that_fill_a_frame_can_be_parked,
            a_catch_all_queue_does_not_stand_in_for_a_missing_one,
            a_full_dead_letter_queue_refuses,
            dead_letters_expire_when_asked_to;
    };
    if cfg!(target_os = "linux") {
        trials.extend(trials! { &brokers;
            leaks:
                a_dropped_transport_ends_on_a_silent_network,
                a_dropped_start_ends_on_a_silent_network,
                a_dropped_runtime_ends_on_a_silent_network;
        });
    }
    // One at a time, since some count the threads of the process.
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
    const PATIENCE: Duration = Duration::from_secs(60);
    async_broker_trial(name, brokers, BrokerKind::RabbitMq, async |broker| {
        let rig = Rig::new(broker).await;
        let outcome = outcome_within(PATIENCE, test(&rig)).await;
        rig.clean_up().await;
        outcome
    })
}

//! The life cycle on a paused clock, where the long defaults cost nothing to wait out.

mod common;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use busproof::memory::MemoryBroker;
use busproof::transport::{Transport, TransportError, TransportErrorKind, Usage, async_trait};
use busproof::{Bus, StartError, State};
use common::{publish, queue, settle, ticking};
use parking_lot::Mutex;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

#[tokio::test(start_paused = true)]
async fn by_default_work_is_cancelled_after_30_s_and_dropped_5_s_later() {
    let broker = MemoryBroker::new();
    let (cancelled, mut cancellations) = mpsc::unbounded_channel();
    let stubborn = ticking(&broker, move |context, _| {
        let cancelled = cancelled.clone();
        async move {
            context.cancellation().cancelled().await;
            cancelled.send(Instant::now())?;
            std::future::pending().await
        }
    });
    let bus = stubborn.build().unwrap();
    bus.start().await.unwrap();
    publish(&bus, 1).await.unwrap();
    settle().await;

    let began = Instant::now();
    let report = bus.stop().await;
    assert_eq!(
        cancellations.recv().await.unwrap() - began,
        Duration::from_secs(30)
    );
    assert_eq!(began.elapsed(), Duration::from_secs(35));
    assert_eq!(
        (report.cancelled, report.abandoned, report.undelivered),
        (1, 1, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn by_default_five_attempts_are_spread_by_a_doubling_pause() {
    let broker = MemoryBroker::new();
    let times = Arc::new(Mutex::new(Vec::new()));
    let record = times.clone();
    let failing = ticking(&broker, move |context, _| {
        record.lock().push((context.attempt(), Instant::now()));
        async { Err("no".into()) }
    });
    let bus = failing.build().unwrap();
    bus.start().await.unwrap();
    publish(&bus, 1).await.unwrap();
    sleep(Duration::from_secs(600)).await;

    let times = times.lock();
    assert_eq!(
        Vec::from_iter(times.iter().map(|(attempt, _)| *attempt)),
        [1, 2, 3, 4, 5]
    );
    for (pair, expected) in times.windows(2).zip([100.0, 200.0, 400.0, 800.0]) {
        let pause = (pair[1].1 - pair[0].1).as_secs_f64() * 1000.0;
        assert!(
            (expected * 0.8..=expected * 1.2 + 1.0).contains(&pause),
            "{pause} ms"
        );
    }
    assert_eq!(queue(&broker).take_dead_letters().len(), 1);
}

struct Broken(fn() -> TransportError);

#[async_trait]
impl Transport for Broken {
    async fn open(&self, _: &Usage) -> Result<(), TransportError> {
        Err(self.0())
    }
}

#[tokio::test(start_paused = true)]
async fn a_start_waits_60_s_for_a_broker_unless_another_failure_makes_that_pointless() {
    let away = || Broken(|| TransportError::new(TransportErrorKind::Unreachable, "away"));
    let began = Instant::now();
    let error = Bus::builder("app")
        .transport("a", away())
        .build()
        .unwrap()
        .start()
        .await
        .unwrap_err();
    assert_eq!(began.elapsed(), Duration::from_secs(60));
    assert_eq!(
        error.to_string(),
        "the bus could not start:\n  - transport `a` could not open: away (unreachable)"
    );

    let panics = Broken(|| std::panic::resume_unwind(Box::new("oops")));
    let bus = Bus::builder("app")
        .transport("a", away())
        .transport("b", panics)
        .build()
        .unwrap();
    let began = Instant::now();
    let Err(StartError::Failed(failures)) = bus.start().await else {
        panic!("it fails")
    };
    assert_eq!(
        (began.elapsed(), failures.len(), bus.state()),
        (Duration::ZERO, 2, State::Stopped)
    );
    assert!(failures[1].to_string().contains("panicked: oops"));
}

struct Silent;

#[async_trait]
impl Transport for Silent {
    async fn open(&self, _: &Usage) -> Result<(), TransportError> {
        std::future::pending().await
    }
}

#[tokio::test(start_paused = true)]
async fn refused_credentials_do_not_wait_for_another_transport_that_hangs() {
    let denied = Broken(|| TransportError::new(TransportErrorKind::Denied, "no"));
    let bus = Bus::builder("app")
        .transport("a", Silent)
        .transport("b", denied)
        .build()
        .unwrap();
    let began = Instant::now();
    assert!(matches!(bus.start().await, Err(StartError::Failed(_))));
    assert_eq!(began.elapsed(), Duration::from_secs(1));
}

#[tokio::test(start_paused = true)]
async fn the_host_of_a_bus_learns_how_somebody_elses_stop_went() {
    let bus = ticking(&MemoryBroker::new(), work_for).build().unwrap();
    let elsewhere = async {
        settle().await;
        publish(&bus, 100).await.unwrap();
        settle().await;
        bus.stop().await
    };
    let (hosted, stopped) = tokio::join!(bus.run_until(std::future::pending::<()>()), elsewhere);
    assert_eq!((hosted.unwrap().abandoned, stopped.abandoned), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_drain_goes_on_when_its_caller_stops_waiting() {
    let broker = MemoryBroker::new();
    let bus = ticking(&broker, work_for).build().unwrap();
    bus.start().await.unwrap();
    publish(&bus, 10).await.unwrap();
    settle().await;
    assert!(
        tokio::time::timeout(Duration::from_secs(1), bus.stop())
            .await
            .is_err()
    );
    assert_eq!(bus.state(), State::Draining);
    sleep(Duration::from_secs(10)).await;
    assert_eq!((bus.state(), queue(&broker).waiting()), (State::Stopped, 0));
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_during_the_start_is_no_error() {
    let away = Broken(|| TransportError::new(TransportErrorKind::Unreachable, "away"));
    let bus = Bus::builder("app").transport("a", away).build().unwrap();
    let began = Instant::now();
    assert!(
        bus.run_until(sleep(Duration::from_secs(3)))
            .await
            .unwrap()
            .is_clean()
    );
    assert_eq!(
        (began.elapsed(), bus.state()),
        (Duration::from_secs(3), State::Stopped)
    );
}

#[test]
fn a_bus_that_was_never_stopped_ends_with_its_runtime() {
    let captured = Arc::new(());
    let held = captured.clone();
    let builder = ticking(&MemoryBroker::new(), move |_, _| {
        let _held = &held;
        async { Ok(()) }
    });
    let bus = builder.build().unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(bus.start()).unwrap();
    drop(runtime);
    assert_eq!(bus.state(), State::Stopped);
    drop(bus);
    assert_eq!(Arc::strong_count(&captured), 1);
}

async fn work_for(_: busproof::Context, seconds: u32) -> Result<(), busproof::HandlerError> {
    sleep(Duration::from_secs(seconds.into())).await;
    Ok(())
}

#[derive(Clone, Debug)]
enum Move {
    Start,
    Stop,
    Dispose,
    /// A message whose handler takes this many seconds, and ignores cancellation.
    Publish(u32),
    Wait(u64),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        6 => Just(Move::Start),
        5 => Just(Move::Stop),
        1 => Just(Move::Dispose),
        10 => (0..50u32).prop_map(Move::Publish),
        8 => (0..40u64).prop_map(Move::Wait),
    ];
    prop::collection::vec(one, 0..40)
}

async fn play(moves: Vec<Move>) {
    let broker = MemoryBroker::new();
    let handled = Arc::new(Mutex::new(Vec::new()));
    let record = handled.clone();
    let builder = ticking(&broker, move |context, number| {
        let record = record.clone();
        async move {
            work_for(context, number % 100).await?;
            record.lock().push(number);
            Ok(())
        }
    });
    let bus = builder.build().unwrap();
    let (mut confirmed, mut transitions) = (BTreeSet::new(), tokio::task::JoinSet::new());
    for (index, step) in (0..).zip(moves) {
        let bus = bus.clone();
        match step {
            Move::Start => drop(transitions.spawn(async move { drop(bus.start().await) })),
            Move::Stop => drop(transitions.spawn(async move { drop(bus.stop().await) })),
            Move::Dispose => drop(transitions.spawn(async move { drop(bus.dispose().await) })),
            Move::Wait(seconds) => sleep(Duration::from_secs(seconds)).await,
            Move::Publish(seconds) => {
                let (number, state) = (index * 100 + seconds, bus.state());
                let sent = publish(&bus, number).await.is_ok();
                assert!(
                    sent == (state == State::Started) || state == State::Draining,
                    "{state}"
                );
                confirmed.extend(sent.then_some(number));
            }
        }
        tokio::task::yield_now().await;
    }
    transitions.join_all().await;
    let began = Instant::now();
    bus.dispose().await;
    assert!(began.elapsed() <= Duration::from_secs(5));
    assert_eq!(bus.state(), State::Disposed);

    let mut found = handled.lock().clone();
    if !confirmed.is_empty() {
        let left = queue(&broker).take_waiting();
        found.extend(
            left.iter()
                .map(|envelope| serde_json::from_slice::<u32>(&envelope.body).unwrap()),
        );
        assert_eq!(queue(&broker).take_dead_letters(), []);
    }
    assert_eq!(BTreeSet::from_iter(found), confirmed);
    settle().await;
    assert_eq!(
        tokio::runtime::Handle::current()
            .metrics()
            .num_alive_tasks(),
        0
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_order_of_transitions_loses_a_message_or_leaves_a_task(moves in moves()) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build().unwrap().block_on(play(moves));
    }
}

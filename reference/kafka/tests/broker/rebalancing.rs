//! Whole buses join and leave a group while it is under load.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::{Bus, CancellationToken, Context, Event, Intake};
use busproof_kafka::{Kafka, KafkaOptions, KafkaRecord, RawSettings};
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::rig::*;

const ROUNDS: usize = 12;

#[derive(Serialize, Deserialize, Event)]
struct Placed {}

/// For each partition, the offsets and who handled them, in the order in which that ended.
type Handled = Arc<Mutex<BTreeMap<i32, Vec<(i64, usize)>>>>;

pub async fn a_cooperative_storm_loses_and_repeats_nothing(rig: &Rig<'_>) {
    storm(rig, RawSettings::default()).await;
}

pub async fn an_eager_storm_loses_and_repeats_nothing(rig: &Rig<'_>) {
    let eager = RawSettings::from([("partition.assignment.strategy", "range")]);
    storm(rig, eager).await;
}

async fn storm(rig: &Rig<'_>, consumer_settings: RawSettings) {
    let options = KafkaOptions {
        partitions: 6,
        // Often enough to race with every step of a rebalance.
        commit_interval: Duration::from_millis(2),
        consumer_settings,
        ..rig.options.clone()
    };
    let (handled, is_over) = (Handled::default(), CancellationToken::new());
    let churn = async {
        let mut workers = VecDeque::new();
        for round in 0..ROUNDS {
            let joining = worker(round, &options, &handled);
            let leaving = (workers.len() == 3).then(|| workers.pop_front());
            tokio::join!(async { joining.start().await.unwrap() }, async {
                if let Some(leaving) = leaving.flatten() {
                    stop(leaving).await;
                }
            });
            workers.push_back(joining);
            let before = count(&handled);
            eventually("work goes on", async || count(&handled) > before + 100).await;
        }
        is_over.cancel();
        workers
    };
    let (sent, workers) = tokio::join!(load(&options, &is_over), churn);
    // If this runs out, the checks below say what is missing.
    let began = Instant::now();
    while count(&handled) < sent && began.elapsed() < PATIENCE {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    for worker in workers {
        stop(worker).await;
    }
    for (partition, offsets) in &*handled.lock() {
        let wrong = (0..)
            .zip(offsets)
            .find(|(place, (offset, _))| place != offset);
        assert_eq!(wrong, None, "place and offset in partition {partition}");
        let owners = offsets.chunk_by(|a, b| a.1 == b.1).count();
        assert!(owners > 2, "partition {partition} hardly changed hands");
    }
    assert_eq!(count(&handled), sent);
}

fn count(handled: &Handled) -> usize {
    handled.lock().values().map(Vec::len).sum()
}

/// Returns how many it has sent.
async fn load(options: &KafkaOptions, is_over: &CancellationToken) -> usize {
    let bus = Bus::builder("sender").transport("kafka", Kafka::new(options.clone()));
    let bus = bus.publishes::<Placed>().build().unwrap();
    bus.start().await.unwrap();
    let mut sent = 0;
    while !is_over.is_cancelled() {
        let burst = (0..10).map(|_| bus.publish(&Placed {}));
        sent += try_join_all(burst).await.unwrap().len();
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    stop(bus).await;
    sent
}

fn worker(number: usize, options: &KafkaOptions, handled: &Handled) -> Bus {
    let handled = handled.clone();
    let handler = move |context: Context, _: Placed| {
        let handled = handled.clone();
        async move {
            tokio::time::sleep(Duration::from_millis(1)).await;
            let record: &KafkaRecord = context.extension().unwrap();
            let mut handled = handled.lock();
            (handled.entry(record.partition).or_default()).push((record.offset, number));
            Ok(())
        }
    };
    let bus = Bus::builder("worker").transport("kafka", Kafka::new(options.clone()));
    let bus = bus.subscribe_with(Intake::default().concurrency(6), handler);
    bus.build().unwrap()
}

async fn stop(bus: Bus) {
    let report = bus.stop().await;
    assert!(report.is_clean(), "{report:?}");
}

//! Threads, sockets and memory. These read `/proc`.

use std::time::{Duration, Instant};

use busproof::transport::{Intent, Probe, Sender, Transport};
use futures_util::future::join_all;
use tokio::runtime::Builder;

use crate::rig::*;

/// The transport's threads, and librdkafka's.
const NAMES: [&str; 6] = [
    "kafka-producer",
    "kafka-reports",
    "kafka-session",
    "kafka-watch",
    "kafka-pulse",
    "rdk:",
];

fn threads() -> usize {
    threads_named(&NAMES)
}

fn threads_named(starts: &[&str]) -> usize {
    let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let names = threads.filter_map(|t| std::fs::read_to_string(t.path().join("comm")).ok());
    let is_ours = |name: &String| starts.iter().any(|start| name.starts_with(start));
    names.filter(is_ours).count()
}

async fn no_threads_remain() {
    eventually("no thread is left", async || threads() == 0).await;
}

fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kilobytes = line.unwrap().split_whitespace().next().unwrap();
    kilobytes.parse::<usize>().unwrap() << 10
}

pub async fn a_close_leaves_no_thread(rig: &Rig<'_>) {
    no_threads_remain().await;
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport).await;
    publish(&transport, 0..1).await;
    let held = receive(&mut subscription).await;
    assert!(threads() > 4);
    subscription.close().await.unwrap();
    transport.close().await.unwrap();
    assert!(held.revoked.is_cancelled());
    // A thread reports its end just before it ends.
    let ended = tokio::time::timeout(Duration::from_millis(500), no_threads_remain());
    ended.await.unwrap();
}

pub async fn probes_do_not_pile_up_on_a_silent_network(rig: &Rig<'_>) {
    no_threads_remain().await;
    let (proxy, mut options) = rig.proxy().await;
    options.readiness_timeout = Duration::from_millis(300);
    let transport = rig.open_with(options).await;
    let subscription = subscribe(&transport).await;
    let before = threads();
    proxy.black_hole().await;
    for _ in 0..4 {
        let began = Instant::now();
        let probes = join_all((0..500).map(|_| Probe::check(&*transport))).await;
        assert!(probes.iter().all(Result::is_err));
        assert!(began.elapsed() < Duration::from_secs(2));
        assert!(threads() <= before);
    }
    proxy.restore().await.unwrap();
    becomes_ready(&transport).await;
    subscription.close().await.unwrap();
}

pub async fn a_dropped_runtime_ends_without_its_broker(rig: &Rig<'_>) {
    for is_silent in [false, true] {
        let (proxy, mut options) = rig.proxy().await;
        options.group_prefix = Some(options.group_id(&is_silent.to_string()));
        options.shutdown_timeout = Duration::from_millis(300);
        let runtime = Builder::new_multi_thread().enable_all().build().unwrap();
        let started = runtime.spawn(async {
            let transport = open(options).await.unwrap();
            let mut subscription = subscribe(&transport).await;
            publish(&transport, 0..1).await;
            (receive(&mut subscription).await, subscription, transport)
        });
        let (mut held, subscription, transport) = started.await.unwrap();
        match is_silent {
            true => proxy.black_hole().await,
            false => {
                proxy.refuse().await;
                held.revoked.cancelled().await;
            }
        }
        // So that there is something to commit.
        held.ack().await.unwrap();
        runtime.shutdown_background();
        let began = Instant::now();
        drop((held, subscription, transport));
        assert!(began.elapsed() < Duration::from_millis(200));
        if is_silent {
            // librdkafka cannot give up a commit that it has taken on, so its consumer must wait.
            let others = async || threads_named(&NAMES[..3]) == 0;
            eventually("only the consumer's own threads are left", others).await;
        } else {
            no_threads_remain().await;
        }
        proxy.restore().await.unwrap();
        no_threads_remain().await;
        eventually("the sockets are closed", async || proxy.open() == 0).await;
    }
}

pub async fn a_backlog_stays_on_the_broker(rig: &Rig<'_>) {
    const COUNT: usize = 400;
    const SIZE: usize = 500_000;
    let transport = rig.open().await;
    for number in 0..COUNT {
        let body = number.to_string() + &" ".repeat(SIZE);
        transport.send(&order(Intent::Event, body)).await.unwrap();
    }
    let before = resident_bytes();
    let mut subscription = subscribe(&transport).await;
    let mut held = receive(&mut subscription).await;
    // Time enough to fetch all of it.
    tokio::time::sleep(Duration::from_secs(2)).await;
    let grown = resident_bytes().saturating_sub(before);
    assert!(grown < COUNT * SIZE / 8, "{grown} bytes");
    held.ack().await.unwrap();
    let handled = handle(&mut subscription, COUNT - 1).await;
    assert_eq!(handled, Vec::from_iter(1..COUNT));
}

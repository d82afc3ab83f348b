//! Nothing may outlive its owner, although the broker never answers again. These read `/proc`.

use std::time::Duration;

use busproof::transport::Sender;
use busproof_fixtures::FaultProxy;
use busproof_rabbitmq::RabbitMqOptions;
use futures_util::FutureExt;
use tokio::runtime::{Builder, Handle};

use crate::rig::*;

/// Waits until lapin has `count` threads besides that of the rig's own client.
async fn threads_become(count: usize) {
    eventually(&format!("lapin has {count} threads"), async || {
        let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let names =
            threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
        names.filter(|name| name.starts_with("lapin")).count() == count + 1
    })
    .await;
}

async fn nothing_is_left(proxy: &FaultProxy) {
    threads_become(0).await;
    proxy.restore().await.unwrap();
    eventually("the sockets are closed", async || proxy.open() == 0).await;
}

pub async fn a_dropped_transport_ends_on_a_silent_network(rig: &Rig<'_>) {
    let proxy = rig.proxy().await;
    // After an exchange, the rig's own client has started all its tasks.
    let _channel = rig.channel().await;
    let tasks = || Handle::current().metrics().num_alive_tasks();
    let tasks_before = tasks();
    let shutdown_timeout = Duration::from_millis(100);
    let transport = open(RabbitMqOptions {
        shutdown_timeout,
        ..rig.via(proxy.address())
    })
    .await
    .unwrap();
    let mut subscription = subscribe(&transport, 1).await;
    send_orders(&transport, 1).await;
    let held = receive_one(&mut subscription).await;
    threads_become(2).await;
    proxy.black_hole().await;
    // More than the sockets hold, so that a write is waiting too.
    let large = command("nowhere", "x".repeat(16 << 20));
    assert!(transport.send(&large).now_or_never().is_none());
    drop(transport);
    nothing_is_left(&proxy).await;
    assert!(held.revoked.is_cancelled());
    drop((held, subscription));
    eventually("the tasks have ended", async || tasks() <= tasks_before).await;
}

pub async fn a_dropped_start_ends_on_a_silent_network(rig: &Rig<'_>) {
    let proxy = rig.proxy().await;
    threads_become(0).await;
    proxy.black_hole().await;
    tokio::select! {
        opened = open(rig.via(proxy.address())) => panic!("{opened:?}"),
        () = threads_become(1) => {}
    }
    nothing_is_left(&proxy).await;
}

pub async fn a_dropped_runtime_ends_on_a_silent_network(rig: &Rig<'_>) {
    let proxy = rig.proxy().await;
    let runtime = Builder::new_multi_thread().enable_all().build().unwrap();
    let options = rig.via(proxy.address());
    let started = runtime.spawn(async {
        let transport = open(options).await.unwrap();
        (subscribe(&transport, 1).await, transport)
    });
    let survivors = started.await.unwrap();
    threads_become(2).await;
    proxy.black_hole().await;
    runtime.shutdown_background();
    nothing_is_left(&proxy).await;
    drop(survivors);
}

//! Mounting, the gate and the drain.

use std::time::Duration;

use busproof::{Bus, CallOptions, Error, Fault, Settings, State};
use busproof_grpc::{GrpcServer, health_service};
use futures_util::future::join_all;
use tokio::net::TcpStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use crate::rig::*;

const TURNED_AWAY: (&str, &str) = ("14", "retryable_unavailable");

async fn begin_stop(bus: &Bus) -> tokio::task::JoinHandle<busproof::StopReport> {
    let (bus, mut states) = (bus.clone(), bus.watch_state());
    let stopping = tokio::spawn(async move { bus.stop().await });
    states
        .wait_for(|state| *state != State::Started)
        .await
        .unwrap();
    stopping
}

#[tokio::test]
async fn a_server_is_ready_once_mounted_and_belongs_to_one_bus() {
    let service = Service::new(GrpcServer::new(), Settings::default());
    service.bus.start().await.unwrap();
    assert!(!service.bus.health().await.ready);
    let _routes = service.server.router();
    assert!(service.bus.health().await.ready);
    let second = Bus::builder("other")
        .transport("grpc", service.server)
        .build();
    assert!(second.unwrap_err().to_string().contains("already belongs"));
}

#[tokio::test]
async fn a_drain_turns_newcomers_away_unread_and_finishes_the_call_beside_them() {
    let (mut service, url) = Service::started().await;
    let caller = caller(&url).await;
    let (held, entry) = (hold(&caller), service.entry().await);
    let stopping = begin_stop(&service.bus).await;
    assert_eq!(
        raw(&url, "Unary", &[], stalling(Vec::new())).await.status(),
        TURNED_AWAY
    );
    assert_eq!(fault(list(&caller, &[1]).await.1), Fault::unavailable());
    let payload = "x".repeat(2000);
    for _ in 0..6 {
        for sent in join_all((0..500).map(|_| caller.send(COMMAND, &payload))).await {
            assert_eq!(fault(sent), Fault::unavailable());
        }
    }
    entry.release.send(()).unwrap();
    assert_eq!(held.await.unwrap().unwrap(), "released");
    assert!(stopping.await.unwrap().is_clean());
}

#[tokio::test]
async fn a_stream_that_outlasts_the_drain_ends_in_a_fault() {
    let settings = Settings {
        drain_timeout: Duration::from_millis(1),
        ..Settings::default()
    };
    let (service, url) = Service::started_with(GrpcServer::new(), settings).await;
    let caller = caller(&url).await;
    let mut items = caller
        .stream::<_, (u64, String)>(ENDLESS, &1000)
        .await
        .unwrap();
    items.next().await.unwrap().unwrap();
    let stopping = begin_stop(&service.bus).await;
    let ended = loop {
        if let Err(error) = items.next().await.unwrap() {
            break Err::<(), _>(error);
        }
    };
    assert_eq!(fault(ended), Fault::cancelled());
    assert_eq!(stopping.await.unwrap().abandoned, 0);
}

#[tokio::test]
async fn tonics_own_server_serves_it_and_closes_its_port_when_it_shuts_down() {
    let mut service = Service::new(GrpcServer::new(), Settings::default());
    let (listener, url) = listen().await;
    let address = listener.local_addr().unwrap();
    let (shut_down, signal) = tokio::sync::oneshot::channel::<()>();
    let server = Server::builder()
        .add_service(service.server.service())
        .add_service(health_service(&service.bus))
        .serve_with_incoming_shutdown(TcpIncoming::from(listener), async {
            let _ = signal.await;
        });
    let server = tokio::spawn(server);
    let caller = caller(&url).await;
    assert_eq!(fault(echo(&caller).await), Fault::unavailable());
    service.bus.start().await.unwrap();
    assert_eq!(list(&caller, &[1, 2]).await.0, [1, 2]);
    assert_eq!(
        raw(&url, "Other", &[], Vec::new()).await.status(),
        ("12", "")
    );

    let (held, entry) = (hold(&caller), service.entry().await);
    let hasty = caller.with(CallOptions::new().timeout(Duration::from_millis(20)));
    assert!(matches!(hold(&hasty).await.unwrap(), Err(Error::Timeout)));
    let _watch = crate::health::watch(&url, "").await;
    drop(shut_down);
    while TcpStream::connect(address).await.is_ok() {}
    entry.release.send(()).unwrap();
    assert_eq!(held.await.unwrap().unwrap(), "released");
    service.bus.stop().await;
    server.await.unwrap().unwrap();
}

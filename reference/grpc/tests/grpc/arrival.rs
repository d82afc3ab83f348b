//! Calls whose messages are still on their way.

use std::convert::Infallible;

use axum::body::Body;
use busproof::Settings;
use busproof::wire::Bytes;
use busproof_grpc::GrpcServer;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use http::{HeaderMap, Request};
use tokio::sync::oneshot;
use tower::ServiceExt;

use crate::rig::*;

async fn started() -> (Service, String) {
    let settings = Settings {
        direct_concurrency: 1,
        ..Settings::default()
    };
    Service::started_with(GrpcServer::new(), settings).await
}

/// The head of the answer to a call, whose body ends once the sender is dropped.
fn begin(service: &Service, start: &[u8]) -> (BoxFuture<'static, HeaderMap>, oneshot::Sender<()>) {
    let (finish, finished) = oneshot::channel();
    let (one, other) = start.split_at(3);
    let chunks = stream::iter([one, other].map(Bytes::copy_from_slice));
    let chunks = chunks.chain(finished.map(|_| Bytes::new()).into_stream());
    let request = Request::post("/anyprotocol.Transport/Unary")
        .header("content-type", "application/grpc")
        .body(Body::from_stream(chunks.map(Ok::<_, Infallible>)));
    let answer = service.server.service().oneshot(request.unwrap());
    let head = answer.map(|answer| answer.unwrap().headers().clone());
    (head.boxed(), finish)
}

#[track_caller]
fn assert_turned_away(head: &HeaderMap) {
    assert_eq!(head["grpc-status"], "14");
    assert_eq!(head["cl-fault-code"], "retryable_unavailable");
}

#[tokio::test]
async fn unfinished_calls_take_no_place_and_hold_no_drain_whatever_they_announce() {
    let (service, url) = started().await;
    let whole = message(&envelope(&[("cl-channel", "echo")], "1"));
    let (mut slow, finish) = begin(&service, &whole);
    assert_eq!((&mut slow).now_or_never(), None);
    let four_mib = [0, 0, 0x40, 0, 0];
    let mut idle: Vec<_> = (0..100).map(|_| begin(&service, &four_mib)).collect();
    for (call, _) in &mut idle {
        assert_eq!(call.now_or_never(), None);
    }
    let caller = caller(&url).await;
    let large = "x".repeat(1 << 20);
    let echoed: serde_json::Value = caller.request(ECHO, &large).await.unwrap();
    assert_eq!(echoed[0], large);
    assert!(service.bus.stop().await.is_clean());
    drop(finish);
    assert_turned_away(&slow.await);
}

#[tokio::test]
async fn unfinished_messages_share_a_budget_that_small_calls_do_without() {
    let (service, url) = started().await;
    let (large, mut hogs) = (prefixed(&vec![0; 4 << 20]), Vec::new());
    let refusal = loop {
        let (mut hog, finish) = begin(&service, &large);
        match (&mut hog).now_or_never() {
            Some(head) => break head,
            None => hogs.push((hog, finish)),
        }
        assert!(hogs.len() <= 32);
    };
    assert_turned_away(&refusal);
    assert_eq!(hogs.len(), 32);
    echo(&caller(&url).await).await.unwrap();
}

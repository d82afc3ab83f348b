//! Requests whose bodies are still on their way.

use std::convert::Infallible;

use axum::Router;
use axum::body::{Body, Bytes};
use busproof::{Bus, Endpoint, Intake, Operation, Settings};
use busproof_rest::RestServer;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use http::Request;
use tokio::sync::oneshot;
use tower::ServiceExt;

async fn started() -> (Bus, Router) {
    let rest = RestServer::new();
    let operation = Operation::request("Shop", "Double").on("double");
    let double = Endpoint::new(operation, async |_, number: u32| Ok(2 * number));
    let settings = Settings {
        direct_concurrency: 1,
        ..Settings::default()
    };
    let builder = Bus::builder("shop").settings(settings);
    let builder = builder.transport("rest", rest.clone());
    let bus = builder.endpoint(Intake::default(), double).build().unwrap();
    bus.start().await.unwrap();
    (bus, rest.router())
}

fn post(routes: &Router, path: &str, body: impl Into<Body>) -> BoxFuture<'static, u16> {
    let request = Request::post(path).body(body.into()).unwrap();
    let response = routes.clone().oneshot(request);
    response.map(|sent| sent.unwrap().status().as_u16()).boxed()
}

/// A number in `bytes` bytes.
fn padded(bytes: usize) -> Bytes {
    ("7".to_owned() + &" ".repeat(bytes - 1)).into()
}

/// A body that ends once the sender is dropped.
fn unfinished(start: Bytes) -> (Body, oneshot::Sender<()>) {
    let (finish, finished) = oneshot::channel();
    let chunks = stream::iter([start]).chain(finished.map(|_| Bytes::new()).into_stream());
    (Body::from_stream(chunks.map(Ok::<_, Infallible>)), finish)
}

#[tokio::test]
async fn an_unfinished_request_takes_no_place_and_holds_no_drain() {
    let (bus, routes) = started().await;
    let (body, finish) = unfinished(padded(1));
    let mut slow = post(&routes, "/double", body);
    assert_eq!((&mut slow).now_or_never(), None);
    assert_eq!(post(&routes, "/double", "7").await, 200);
    assert!(bus.stop().await.is_clean());
    drop(finish);
    assert_eq!(slow.await, 503);
}

#[tokio::test]
async fn the_gate_and_then_the_route_refuse_without_waiting_for_the_body() {
    let (bus, routes) = started().await;
    let lost = || {
        let (body, _finish) = unfinished(padded(1));
        post(&routes, "/other", body).now_or_never()
    };
    assert_eq!(lost(), Some(404));
    let place = bus.admit().unwrap();
    assert_eq!(lost(), Some(503));
    drop(place);
    bus.stop().await;
    assert_eq!(lost(), Some(503));
}

#[tokio::test]
async fn unfinished_bodies_share_a_budget_that_small_requests_do_without() {
    let (_bus, routes) = started().await;
    let (large, mut hogs) = (padded(8 << 20), Vec::new());
    let refusal = loop {
        let (body, finish) = unfinished(large.clone());
        let mut hog = post(&routes, "/double", body);
        match (&mut hog).now_or_never() {
            Some(status) => break status,
            None => hogs.push((hog, finish)),
        }
        assert!(hogs.len() <= 16);
    };
    assert_eq!((refusal, hogs.len()), (503, 16));
    assert_eq!(post(&routes, "/double", padded(1 << 20)).await, 503);
    assert_eq!(post(&routes, "/double", padded(32 << 10)).await, 200);
    hogs.pop();
    assert_eq!(post(&routes, "/double", padded(1 << 20)).await, 200);
}

#[tokio::test(start_paused = true)]
async fn a_body_that_never_ends_is_given_up() {
    let (_bus, routes) = started().await;
    let (body, _finish) = unfinished(padded(1));
    let patience = std::time::Duration::from_secs(61);
    let status = tokio::time::timeout(patience, post(&routes, "/double", body)).await;
    assert_eq!(status, Ok(400));
}

//! What a caller sees of limits, and of foreign servers.

use std::convert::Infallible;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use busproof::Fate::{Refused, Unknown};
use busproof::transport::TransportErrorKind::*;
use busproof::wire::codec::Codec;
use busproof::wire::{Bytes, Envelope};
use busproof::{CallOptions, Caller, Error, Fault, Settings};
use busproof_grpc::{GrpcClient, GrpcServer};
use futures_util::stream;
use http::{HeaderMap, StatusCode};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpSocket;

use crate::rig::*;

type Pairs = &'static [(&'static str, &'static str)];
const OK: Pairs = &[("grpc-status", "0")];
const GRPC: [(&str, &str); 1] = [("content-type", "application/grpc")];

fn map(pairs: &[(&str, &str)]) -> HeaderMap {
    let pair = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    pairs.iter().map(pair).collect()
}

async fn calling(answer: impl Fn() -> Response + Clone + Send + Sync + 'static) -> Caller {
    let routes = Router::new().fallback(async move |_: Bytes| answer());
    caller(&serve(routes).await).await
}

async fn answered_with(data: Vec<u8>, trailers: Pairs) -> Caller {
    calling(move || {
        let frames = [
            Frame::data(Bytes::from(data.clone())),
            Frame::trailers(map(trailers)),
        ];
        let body = StreamBody::new(stream::iter(frames.map(Ok::<_, Infallible>)));
        (GRPC, Body::new(body)).into_response()
    })
    .await
}

async fn refused_with(status: &'static str, more: Pairs) -> Caller {
    calling(move || (GRPC, [("grpc-status", status)], map(more)).into_response()).await
}

#[tokio::test]
async fn a_status_is_a_refusal_only_if_nothing_can_have_run() {
    let rows: [(_, Pairs, _); _] = [
        ("14", &[], (Interrupted, Unknown)),
        ("14", &[("cl-fault-code", "other")], (Interrupted, Unknown)),
        (
            "13",
            &[("cl-fault-code", "retryable_unavailable")],
            (Protocol, Unknown),
        ),
        ("1", &[], (Interrupted, Unknown)),
        ("7", &[], (Denied, Refused)),
        ("16", &[], (Denied, Refused)),
        ("12", &[], (Unroutable, Refused)),
        ("8", &[], (TooLarge, Unknown)),
        ("3", &[], (Invalid, Unknown)),
        (
            "3",
            &[("cl-fault-code", "validation_failed")],
            (Invalid, Refused),
        ),
        (
            "2",
            &[("grpc-status-details-bin", "?!")],
            (Protocol, Unknown),
        ),
        ("many", &[], (Protocol, Unknown)),
        ("0", &[], (Protocol, Unknown)),
    ];
    for (status, more, expected) in rows {
        let caller = refused_with(status, more).await;
        assert_eq!(failure(echo(&caller).await), expected, "{status}");
        assert_eq!(failure(list(&caller, &[]).await.1), expected, "{status}");
    }
}

#[tokio::test]
async fn a_status_after_an_item_is_no_refusal() {
    let item = message(&Envelope::stream_item(None, 0, r#""x""#.into()));
    let rows: [(Pairs, _); _] = [
        (
            &[
                ("grpc-status", "14"),
                ("cl-fault-code", "retryable_unavailable"),
            ],
            Interrupted,
        ),
        (
            &[("grpc-status", "7"), ("grpc-status-details-bin", "?!")],
            Denied,
        ),
        (OK, Interrupted),
    ];
    for (trailers, kind) in rows {
        let (came, ended) = list(&answered_with(item.clone(), trailers).await, &[]).await;
        assert_eq!((came, failure(ended)), (vec![1], (kind, Unknown)));
    }
}

#[tokio::test]
async fn the_peers_timeout_is_the_callers() {
    let tonics: Pairs = &[("grpc-message", "Timeout%20expired")];
    for (status, more) in [("4", &[][..]), ("1", tonics)] {
        let caller = refused_with(status, more).await;
        assert!(matches!(echo(&caller).await, Err(Error::Timeout)));
        assert!(matches!(list(&caller, &[]).await.1, Err(Error::Timeout)));
    }
}

#[tokio::test]
async fn the_deadline_is_sent_as_a_timeout_too() {
    let routes = Router::new().fallback(async |head: HeaderMap| {
        let timeout = format!("{:?}", head["grpc-timeout"]);
        tonic::Status::internal(timeout).into_http::<Body>()
    });
    let caller = caller(&serve(routes).await).await;
    let caller = caller.with(CallOptions::new().timeout(Duration::from_secs(7000)));
    let said = echo(&caller).await.unwrap_err().to_string();
    let millis = said
        .split("\\\"")
        .nth(1)
        .unwrap()
        .strip_suffix('m')
        .unwrap();
    assert!(
        (6_000_000..=7_000_000).contains(&millis.parse().unwrap()),
        "{said}"
    );
}

#[tokio::test]
async fn an_answer_that_is_no_reply_never_confirms_a_send() {
    let reply = message(&Envelope::reply(None, Ok(Bytes::new())));
    answered_with(reply.clone(), OK)
        .await
        .send(EVENT, &1)
        .await
        .unwrap();
    for (data, trailers) in [
        (Vec::new(), OK),
        (prefixed(b""), OK),
        (prefixed(b"junk"), OK),
        (reply[..9].to_vec(), OK),
        (reply.repeat(2), OK),
        (message(&envelope(&[("cl-message-type", "Event")], "")), OK),
        (reply, &[("x-other", "1")]),
    ] {
        let sent = answered_with(data.clone(), trailers)
            .await
            .send(EVENT, &1)
            .await;
        assert_eq!(failure(sent), (Protocol, Unknown), "{data:?}");
    }
}

#[tokio::test]
async fn a_gateways_page_is_an_error_that_does_not_repeat_it() {
    for (status, expected) in [
        (200, (Protocol, Unknown)),
        (302, (Protocol, Unknown)),
        (401, (Denied, Refused)),
        (503, (Interrupted, Unknown)),
    ] {
        let status = StatusCode::from_u16(status).unwrap();
        let caller = calling(move || (status, "<h1>Log in</h1>").into_response()).await;
        let error = caller.send(EVENT, &1).await.unwrap_err();
        let said = error.to_string();
        assert!(
            said.contains(status.as_str()) && !said.contains("Log in"),
            "{said}"
        );
        assert_eq!(failure::<()>(Err(error)), expected);
    }
}

#[tokio::test]
async fn a_server_of_http_1_is_a_protocol_error() {
    let (listener, url) = listen().await;
    tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        // Past the preface and the settings, so that the call is under way.
        stream.read_exact(&mut [0; 150]).await.unwrap();
        stream
            .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            .await
            .unwrap();
        let _ = stream.read_to_end(&mut Vec::new()).await;
    });
    assert_eq!(
        failure(echo(&caller(&url).await).await),
        (Protocol, Unknown)
    );
}

#[tokio::test]
async fn https_never_falls_back_to_plain_text() {
    let (_service, url) = Service::started().await;
    let caller = caller(&url.replace("http", "https")).await;
    assert_eq!(failure(echo(&caller).await), (Unreachable, Refused));
}

#[tokio::test]
async fn the_next_call_after_a_failure_connects_anew() {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let caller = caller(&format!("http://{}", socket.local_addr().unwrap())).await;
    assert_eq!(failure(echo(&caller).await), (Unreachable, Refused));

    let listener = socket.listen(16).unwrap();
    let (mut service, url) = Service::started().await;
    let (cut, mut cuts) = tokio::sync::mpsc::channel(1);
    tokio::spawn(async move {
        loop {
            let (mut near, _) = listener.accept().await.unwrap();
            let far = tokio::net::TcpStream::connect(&url["http://".len()..]).await;
            let mut far = far.unwrap();
            tokio::select! {
                _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                Some(()) = cuts.recv() => {}
            }
        }
    });
    for _ in 0..20 {
        let (held, entry) = (hold(&caller), service.entry().await);
        cut.send(()).await.unwrap();
        assert_eq!(failure(held.await.unwrap()), (Interrupted, Unknown));
        entry.context.cancellation().cancelled().await;
        echo(&caller).await.unwrap();
    }
}

#[tokio::test]
async fn either_sides_limit_is_an_error_and_the_next_call_works() {
    let over = 4 << 20;
    let roomy = Codec::default();
    for server_is_roomy in [false, true] {
        let server = match server_is_roomy {
            true => GrpcServer::with_codec(roomy),
            false => GrpcServer::new(),
        };
        let (_service, url) = Service::started_with(server, Settings::default()).await;
        let roomy_caller = caller_with(GrpcClient::new(&url).with_codec(roomy)).await;
        let caller = match server_is_roomy {
            true => {
                let reply: String = roomy_caller.request(FILL, &over).await.unwrap();
                assert_eq!(reply.len(), over);
                caller(&url).await
            }
            false => roomy_caller,
        };
        let sent = caller.send(COMMAND, &"x".repeat(over)).await;
        assert_eq!(failure(sent), (TooLarge, Refused));
        let reply = caller.request::<_, String>(FILL, &over).await;
        assert_eq!(fault(reply), Fault::reply_too_large());
        let (came, ended) = list(&caller, &[1, over as i64, 2]).await;
        assert_eq!((came, fault(ended)), (vec![1], Fault::reply_too_large()));
        echo(&caller).await.unwrap();
    }
}

#[test]
fn it_is_built_without_a_runtime_and_a_bad_url_fails_that_without_showing_a_password() {
    caller_bus(GrpcClient::new("http://orders:8081/")).unwrap();
    caller_bus(GrpcClient::new("https://orders")).unwrap();
    for (url, cause) in [
        ("orders:8081", "must start with `http://`"),
        ("grpc://orders", "must start with `http://`"),
        ("http://bob:hunter2@orders", "no credentials"),
        ("http://orders?x=1", "query"),
        ("http://orders:99999", "port"),
        ("http://bob:hunter2 @orders", "cannot be read"),
    ] {
        let said = caller_bus(GrpcClient::new(url)).unwrap_err().to_string();
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}

//! The host: its listeners, its protocols and its exit.

use std::convert::Infallible;
use std::future::pending;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::routing::get;
use busproof::{Bus, Endpoint, Intake, Items, Operation};
use busproof_rest::{RestServer, host_all_until};
use futures_util::{StreamExt, stream};
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

/// HTTP/2's 24 bytes of greeting, and empty settings.
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

/// Hosts each of `routes` on a listener of its own, until the bus is stopped.
async fn hosted<const N: usize>(
    routes: impl FnOnce(Router) -> [Router; N],
) -> (Bus, Vec<SocketAddr>, JoinHandle<()>) {
    let rest = RestServer::new();
    let operation = Operation::request("Shop", "Double").on("double");
    let double = Endpoint::new(operation, async |_, number: u32| Ok(2 * number));
    let builder = Bus::builder("shop").transport("rest", rest.clone());
    let bus = builder.endpoint(Intake::default(), double).build().unwrap();
    let (mut listeners, mut addresses) = (Vec::new(), Vec::new());
    for routes in routes(rest.router()) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        addresses.push(listener.local_addr().unwrap());
        listeners.push((listener, routes));
    }
    bus.start().await.unwrap();
    let hosted = bus.clone();
    let host = tokio::spawn(async move {
        host_all_until(&hosted, listeners, pending::<()>())
            .await
            .unwrap();
    });
    (bus, addresses, host)
}

async fn send(address: SocketAddr, http2: bool, method: &str, path: &str) -> Response<Incoming> {
    let client = Client::builder(TokioExecutor::new())
        .http2_only(http2)
        .build_http();
    let request = Request::builder()
        .method(method)
        .uri(format!("http://{address}{path}"));
    let body = Body::from(if method == "POST" { "21" } else { "" });
    client.request(request.body(body).unwrap()).await.unwrap()
}

#[tokio::test]
async fn each_listener_has_its_own_routes_and_the_health_routes_in_both_protocols() {
    let own = |path| Router::new().route(path, get("own"));
    let (bus, addresses, host) = hosted(|rest| {
        [
            Router::new().nest("/api", rest).merge(own("/first")),
            own("/second"),
        ]
    })
    .await;
    for http2 in [false, true] {
        for (path, expected) in [
            ("/first", [200, 404]),
            ("/second", [404, 200]),
            ("/health/ready", [200, 200]),
        ] {
            for (address, expected) in addresses.iter().zip(expected) {
                assert_eq!(
                    send(*address, http2, "GET", path).await.status(),
                    expected,
                    "{path}"
                );
            }
        }
        let doubled = send(addresses[0], http2, "POST", "/api/double").await;
        assert_eq!(doubled.collect().await.unwrap().to_bytes(), "42");
    }
    bus.stop().await;
    host.await.unwrap();
    for address in addresses {
        TcpStream::connect(address).await.unwrap_err();
    }
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_falls_silent_is_closed() {
    let (_bus, addresses, _) = hosted(|rest| [rest]).await;
    for sent in [
        &b""[..],
        b"GET / HT",
        &PREFACE[..18],
        &PREFACE[..24],
        PREFACE,
    ] {
        let mut stream = TcpStream::connect(addresses[0]).await.unwrap();
        stream.write_all(sent).await.unwrap();
        // The paused clock leaps to the next timer, so near ones keep it in step with the socket.
        let (mut answer, mut seconds) = (Vec::new(), 0);
        let second = Duration::from_secs(1);
        while tokio::time::timeout(second, stream.read_to_end(&mut answer))
            .await
            .is_err()
        {
            seconds += 1;
            assert!(seconds < 60, "{sent:?}");
        }
    }
}

#[tokio::test]
async fn an_endless_response_is_broken_off_before_the_linger_is_over() {
    for http2 in [false, true] {
        let endless = async || {
            Body::from_stream(stream::iter([Ok::<_, Infallible>("tick")]).chain(stream::pending()))
        };
        // An answer that has not begun is waited for, so it arrives only if the host still lingers.
        let (entered, mut entries) = tokio::sync::mpsc::unbounded_channel();
        let slow = async move || {
            let (release, released) = tokio::sync::oneshot::channel::<()>();
            entered.send(release).unwrap();
            released.await.unwrap();
            "done"
        };
        let routes = Router::new()
            .route("/events", get(endless))
            .route("/slow", get(slow));
        let (bus, addresses, host) = hosted(|_| [routes]).await;
        let events = send(addresses[0], http2, "GET", "/events").await;
        let slow = tokio::spawn(send(addresses[0], http2, "GET", "/slow"));
        let release = entries.recv().await.unwrap();
        bus.stop().await;
        events.collect().await.unwrap_err();
        release.send(()).unwrap();
        assert_eq!(
            slow.await.unwrap().collect().await.unwrap().to_bytes(),
            "done"
        );
        host.await.unwrap();
    }
}

#[tokio::test]
async fn a_burst_of_cancelled_requests_does_not_cost_the_connection() {
    let (_bus, addresses, _) = hosted(|rest| [rest]).await;
    let frame = |kind: u8, flags: u8, stream: u32, payload: &[u8]| {
        let head = [0, 0, payload.len() as u8, kind, flags];
        [&head[..], &stream.to_be_bytes(), payload].concat()
    };
    // HEADERS of a whole `GET /`, in HPACK.
    let request = |stream| frame(1, 5, stream, b"\x82\x86\x84\x01\x01x");
    let mut burst = PREFACE.to_vec();
    for stream in (1..200).step_by(2) {
        burst.extend(request(stream));
        burst.extend(frame(3, 0, stream, &[0, 0, 0, 8]));
    }
    burst.extend(request(201));
    let mut stream = TcpStream::connect(addresses[0]).await.unwrap();
    stream.write_all(&burst).await.unwrap();
    let mut head = [0; 9];
    while head[5..] != 201u32.to_be_bytes() {
        stream.read_exact(&mut head).await.unwrap();
        assert_ne!(head[3], 7, "it said GOAWAY");
        stream
            .read_exact(&mut vec![0; head[2].into()])
            .await
            .unwrap();
    }
}

#[test]
fn each_stream_fails_the_build() {
    let mut builder = Bus::builder("shop").transport("rest", RestServer::new());
    for method in ["Watch", "List"] {
        let handler = async |_, (): (), _: Items<u32>| Ok(());
        let endpoint = Endpoint::streaming(Operation::stream("Shop", method), handler);
        builder = builder.endpoint(Intake::default(), endpoint);
    }
    let problems = builder.build().unwrap_err().problems;
    assert_eq!(problems.len(), 2, "{problems:?}");
    for (problem, method) in problems.iter().zip(["Watch", "List"]) {
        assert!(
            problem.contains(method) && problem.contains("REST cannot carry"),
            "{problem}"
        );
    }
}

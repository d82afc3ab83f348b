//! The REST transport on real listeners, beyond what the specification asks.

use axum::Router;
use busproof::memory::MemoryBroker;
use busproof::transport::TransportErrorKind;
use busproof::{Bus, CallOptions, Context, Endpoint, Error, Intake, Operation, State};
use busproof::{HandlerError, Reader, Serializer};
use busproof_rest::{RestClient, RestServer, gated, host_until};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tower::ServiceExt;

fn echo() -> Operation {
    Operation::request("Shop.IEcho", "Echo").on("größe/50% a+b")
}

/// Hosts `echo` under `/api`, and returns its address.
async fn server() -> String {
    let rest = RestServer::new();
    let handler = async |context: Context, payload: Value| {
        Ok(json!({ "payload": payload, "tag": context.headers().get("x-tag") }))
    };
    let builder = Bus::builder("echo").transport("rest", rest.clone());
    let bus = builder
        .endpoint(Intake::default(), Endpoint::new(echo(), handler))
        .build()
        .unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    bus.start().await.unwrap();
    let routes = Router::new().nest("/api", rest.router());
    tokio::spawn(
        async move { host_until(&bus, listener, routes, std::future::pending::<()>()).await },
    );
    address
}

async fn call(client: RestClient, options: CallOptions) -> Result<Value, Error> {
    let builder = Bus::builder("caller").transport("rest", client);
    let bus = builder
        .calls_named("echo", vec![echo()], None)
        .build()
        .unwrap();
    bus.start().await.unwrap();
    bus.caller("echo")?.with(options).request(0, &"hello").await
}

fn kind(answer: Result<Value, Error>) -> TransportErrorKind {
    match answer {
        Err(Error::Transport(error)) => error.kind(),
        other => panic!("{other:?} is no transport error"),
    }
}

async fn exchange(address: &str, request: &[u8]) -> String {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(request).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    answer
}

#[tokio::test]
async fn channels_and_header_values_stay_text() {
    let client = RestClient::new(&format!("http://{}/api/", server().await));
    let options = CallOptions::new()
        .header("X-Tag", "Köln, \"ä\"")
        .header("content-length", "1");
    assert_eq!(
        call(client, options).await.unwrap(),
        json!({ "payload": "hello", "tag": "Köln, \"ä\"" })
    );
}

#[tokio::test]
async fn a_header_that_would_split_the_request_is_refused() {
    let client = RestClient::new(&format!("http://{}/api", server().await));
    let answer = call(
        client,
        CallOptions::new().header("x-tag", "a\r\nx-admin: 1"),
    )
    .await;
    assert_eq!(kind(answer), TransportErrorKind::Invalid);
}

#[tokio::test]
async fn a_reply_over_the_limit_is_not_read() {
    let client = RestClient::new(&format!("http://{}/api", server().await)).with_reply_limit(8);
    assert_eq!(
        kind(call(client, CallOptions::new()).await),
        TransportErrorKind::Protocol
    );
}

#[tokio::test]
async fn https_never_falls_back_to_plain_text() {
    let client = RestClient::new(&format!("https://{}/api", server().await));
    assert_eq!(
        kind(call(client, CallOptions::new()).await),
        TransportErrorKind::Unreachable
    );
}

#[tokio::test]
async fn a_plain_client_gets_json_even_for_a_body_with_a_byte_order_mark() {
    let head = "POST /api/gr%C3%B6%C3%9Fe/50%25%20a+b HTTP/1.1\r\nhost: x\r\nconnection: close\r\n";
    let request = format!("{head}x-tag: a\r\nx-tag: b\r\ncontent-length: 4\r\n\r\n\u{feff}7");
    let address = server().await;
    let answer = exchange(&address, request.as_bytes()).await;
    assert!(
        answer.contains("content-type: application/json"),
        "{answer}"
    );
    assert!(answer.ends_with(r#"{"payload":7,"tag":"a,b"}"#), "{answer}");

    let get = format!("{}\r\n", head.replace("POST", "GET"));
    assert!(
        exchange(&address, get.as_bytes())
            .await
            .starts_with("HTTP/1.1 404")
    );
}

#[tokio::test]
async fn a_reply_in_another_format_is_not_labelled_json() {
    struct Foreign;
    impl Serializer for Foreign {
        fn write(&self, _: &dyn erased_serde::Serialize) -> Result<Vec<u8>, HandlerError> {
            Ok(vec![0xff])
        }

        fn read(&self, _: &[u8], reader: Reader) -> Result<(), HandlerError> {
            let mut seven = <dyn erased_serde::Deserializer>::erase(json!(7));
            Ok(reader(&mut seven)?)
        }
    }
    let rest = RestServer::new();
    let endpoint = Endpoint::new(echo().on("echo"), async |_, number: u8| Ok(number));
    let builder = Bus::builder("echo").transport("rest", rest.clone());
    let builder = builder.serializer("rest", Foreign);
    let bus = builder
        .endpoint(Intake::default(), endpoint)
        .build()
        .unwrap();
    bus.start().await.unwrap();
    let request = http::Request::post("/echo").body("?".to_owned()).unwrap();
    let response = rest.router().oneshot(request).await.unwrap();
    assert_eq!(
        response.headers()["content-type"],
        "application/octet-stream"
    );
}

#[tokio::test]
async fn a_gated_route_of_ones_own_holds_the_drain_and_may_still_publish() {
    let builder = Bus::builder("shop").transport("memory", MemoryBroker::new());
    let bus = builder
        .calls_named("placed", vec![Operation::event("Placed")], None)
        .build()
        .unwrap();
    let (entered, mut entries) = mpsc::unbounded_channel();
    let placed = bus.caller("placed").unwrap();
    let order = async move || {
        let (release, released) = oneshot::channel::<()>();
        entered.send(release).unwrap();
        released.await.unwrap();
        format!("{:?}", placed.send(0, &1).await)
    };
    let routes = gated(
        &bus,
        Router::new().route("/order", axum::routing::get(order)),
    );
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let get = || {
        exchange(
            &address,
            b"GET /order HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\r\n",
        )
    };
    let (terminate, terminated) = oneshot::channel();
    let operator = async {
        let release = entries.recv().await.unwrap();
        terminate.send(()).unwrap();
        bus.watch_state()
            .wait_for(|state| *state != State::Started)
            .await
            .unwrap();
        assert!(get().await.starts_with("HTTP/1.1 503"));
        release.send(()).unwrap();
    };
    bus.start().await.unwrap();
    let (report, answer, ()) = tokio::join!(
        host_until(&bus, listener, routes, terminated),
        get(),
        operator
    );
    assert!(answer.ends_with("Ok(())"), "{answer}");
    assert!(report.unwrap().is_clean());
}

#[test]
fn urls_and_channels_that_cannot_work_fail_the_build_without_showing_a_password() {
    for (url, cause) in [
        ("orders:8080", "must start with `http://`"),
        ("ftp://orders", "must start with `http://`"),
        ("http://bob:hunter2@orders/api", "no credentials"),
        ("http://orders/api?x=1", "no credentials, query"),
        ("http://orders:99999", "port"),
        ("http://bob:hunter2 @orders", "cannot be read"),
    ] {
        let builder = Bus::builder("caller").transport("rest", RestClient::new(url));
        let error = builder
            .calls_named("echo", vec![echo().on("a/../b")], None)
            .build()
            .unwrap_err();
        let text = error.to_string();
        assert!(
            text.contains(cause) && text.contains("`a/../b` is no path"),
            "{url}: {text}"
        );
        assert!(!text.contains("hunter2"), "{text}");
    }
}

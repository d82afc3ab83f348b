//! A service, a caller of it, and a client that knows only HTTP/2.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::body::Body;
use busproof::transport::TransportErrorKind;
use busproof::wire::codec::Codec;
use busproof::wire::{Bytes, Envelope, Headers, Text};
use busproof::{
    Bus, Caller, Context, Endpoint, Error, Fate, Fault, Intake, Items, Operation, Settings,
};
use busproof_grpc::{GrpcClient, GrpcServer, health_routes};
use futures_util::{StreamExt, stream};
use http::{HeaderMap, Request};
use http_body_util::BodyExt;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

pub const ECHO: usize = 0;
/// Replies with as many bytes as it is asked for.
pub const FILL: usize = 1;
/// Waits until it is released or cancelled.
pub const HOLD: usize = 2;
/// Yields an item of each size that it is given, and fails at a negative one.
pub const LIST: usize = 3;
pub const ENDLESS: usize = 4;
/// Fails unless its payload is true.
pub const COMMAND: usize = 5;
pub const EVENT: usize = 6;

fn operations() -> Vec<Operation> {
    vec![
        Operation::request("Shop", "Echo").on("echo"),
        Operation::request("Shop", "Fill").on("shared"),
        Operation::request("Shop", "Hold").on("shared"),
        Operation::stream("Shop", "List").on("list"),
        Operation::stream("Shop", "Endless").on("endless"),
        Operation::command("Shop", "Command").on("command"),
        Operation::event("Placed").on("placed"),
    ]
}

/// A handler that has begun. Dropping `release` lets it go on.
pub struct Entry {
    pub context: Context,
    pub release: oneshot::Sender<()>,
}

pub struct Service {
    pub bus: Bus,
    pub server: GrpcServer,
    pub entries: mpsc::UnboundedReceiver<Entry>,
    /// The bytes that endless streams have yielded.
    pub yielded: Arc<AtomicU64>,
}

impl Service {
    pub fn new(server: GrpcServer, settings: Settings) -> Self {
        let (entered, entries) = mpsc::unbounded_channel();
        let enter = move |context: &Context| {
            let ((release, released), context) = (oneshot::channel(), context.clone());
            let _ = entered.send(Entry { context, release });
            released
        };
        let yielded = Arc::new(AtomicU64::new(0));
        let echo = async |context: Context, payload: Value| {
            let header = |name| context.headers().get(name);
            Ok(json!([payload, header("x-tag"), header("cl-channel")]))
        };
        let fill = async |_, size: usize| Ok("x".repeat(size));
        let hold = {
            let enter = enter.clone();
            move |context: Context, (): ()| {
                let released = enter(&context);
                async move {
                    let held = context.cancellation().run_until_cancelled(released).await;
                    Ok(held.map(|_| "released").ok_or(Error::Cancelled)?)
                }
            }
        };
        let list = async |_, sizes: Vec<i64>, items: Items<String>| {
            for size in sizes {
                let size = usize::try_from(size).map_err(|_| Fault::new("negative", "No."))?;
                items.send(&"x".repeat(size)).await?;
            }
            Ok(())
        };
        let total = yielded.clone();
        let endless = move |context: Context, size: usize, items: Items<(u64, String)>| {
            drop(enter(&context));
            let total = total.clone();
            async move {
                let mut number = 0;
                while items.send(&(number, "x".repeat(size))).await.is_ok() {
                    total.fetch_add(size as u64, Ordering::Relaxed);
                    number += 1;
                }
                context.cancellation().cancelled().await;
                Err(Error::Cancelled.into())
            }
        };
        let one_way =
            async |_, well: bool| Ok(well.then_some(()).ok_or(Fault::new("unwell", "No."))?);
        let operation = |index: usize| operations().remove(index);
        let endpoints = [
            Endpoint::new(operation(ECHO), echo),
            Endpoint::new(operation(FILL), fill),
            Endpoint::new(operation(HOLD), hold),
            Endpoint::streaming(operation(LIST), list),
            Endpoint::streaming(operation(ENDLESS), endless),
            Endpoint::new(operation(COMMAND), one_way),
            Endpoint::new(operation(EVENT), one_way),
        ];
        let mut builder = Bus::builder("shop").settings(settings);
        for endpoint in endpoints {
            builder = builder.endpoint(Intake::default(), endpoint);
        }
        let bus = builder.transport("grpc", server.clone()).build().unwrap();
        Self {
            bus,
            server,
            entries,
            yielded,
        }
    }

    /// A started service with the defaults, and its URL.
    pub async fn started() -> (Self, String) {
        Self::started_with(GrpcServer::new(), Settings::default()).await
    }

    pub async fn started_with(server: GrpcServer, settings: Settings) -> (Self, String) {
        let service = Self::new(server, settings);
        let (listener, url) = listen().await;
        service.host(listener).await;
        (service, url)
    }

    /// The host ends when the bus is stopped.
    pub async fn host(&self, listener: TcpListener) -> JoinHandle<()> {
        let bus = self.bus.clone();
        let routes = self.server.router().merge(health_routes(&bus));
        bus.start().await.unwrap();
        tokio::spawn(async move {
            let hosted = busproof_rest::host_until(&bus, listener, routes, pending::<()>());
            hosted.await.unwrap();
        })
    }

    pub async fn entry(&mut self) -> Entry {
        self.entries.recv().await.unwrap()
    }
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Serves `routes` whatever any bus does.
pub async fn serve(routes: Router) -> String {
    let (listener, url) = listen().await;
    tokio::spawn(async { axum::serve(listener, routes).await });
    url
}

pub fn caller_bus(client: GrpcClient) -> Result<Bus, busproof::ConfigError> {
    let builder = Bus::builder("caller").transport("grpc", client);
    builder.calls_named("shop", operations(), None).build()
}

pub async fn caller_with(client: GrpcClient) -> Caller {
    let bus = caller_bus(client).unwrap();
    bus.start().await.unwrap();
    bus.caller("shop").unwrap()
}

pub async fn caller(url: &str) -> Caller {
    caller_with(GrpcClient::new(url)).await
}

pub async fn echo(caller: &Caller) -> Result<Value, Error> {
    caller.request(ECHO, &"hello").await
}

pub fn hold(caller: &Caller) -> JoinHandle<Result<String, Error>> {
    let caller = caller.clone();
    tokio::spawn(async move { caller.request(HOLD, &()).await })
}

/// The sizes of the items that came, and how the stream ended.
pub async fn list(caller: &Caller, sizes: &[i64]) -> (Vec<usize>, Result<(), Error>) {
    let mut came = Vec::new();
    let ended = async {
        let mut items = caller.stream::<_, String>(LIST, &sizes).await?;
        while let Some(item) = items.next().await {
            came.push(item?.len());
        }
        Ok(())
    };
    let ended = ended.await;
    (came, ended)
}

#[track_caller]
pub fn fault<T: std::fmt::Debug>(answer: Result<T, Error>) -> Fault {
    match answer {
        Err(Error::Fault(fault)) => fault,
        other => panic!("{other:?} is no fault"),
    }
}

#[track_caller]
pub fn failure<T: std::fmt::Debug>(answer: Result<T, Error>) -> (TransportErrorKind, Fate) {
    match answer {
        Err(Error::Transport(error)) => (error.kind(), error.fate()),
        other => panic!("{other:?} is no transport error"),
    }
}

pub fn envelope(headers: &[(&str, &str)], body: &str) -> Envelope {
    let mut all = Headers::new();
    for (name, value) in headers {
        all.insert(Text::from(*name), Text::from(*value));
    }
    Envelope::new(all, body.to_owned())
}

pub fn prefixed(frame: &[u8]) -> Vec<u8> {
    [&[0], &(frame.len() as u32).to_be_bytes()[..], frame].concat()
}

pub fn message(envelope: &Envelope) -> Vec<u8> {
    prefixed(&Codec::default().encode(envelope).unwrap())
}

/// A body that stalls after `bytes`.
pub fn stalling(bytes: Vec<u8>) -> Body {
    Body::from_stream(stream::iter([Ok::<_, Infallible>(bytes)]).chain(stream::pending()))
}

pub struct RawAnswer {
    pub http: u16,
    /// Headers and trailers.
    pub metadata: HeaderMap,
    pub envelopes: Vec<Envelope>,
}

impl RawAnswer {
    pub fn get(&self, name: &str) -> &str {
        let value = self.metadata.get(name);
        value.map_or("", |value| value.to_str().unwrap())
    }

    pub fn status(&self) -> (&str, &str) {
        (self.get("grpc-status"), self.get("cl-fault-code"))
    }

    /// The body of its only envelope, or the code of that fault.
    pub fn outcome(&self) -> String {
        assert_eq!((self.get("grpc-status"), self.envelopes.len()), ("0", 1));
        match self.envelopes[0].clone().into_answer() {
            Ok(body) => String::from_utf8(body.into()).unwrap(),
            Err(fault) => fault.code,
        }
    }
}

pub async fn raw(
    url: &str,
    method: &str,
    head: &[(&str, &str)],
    body: impl Into<Body>,
) -> RawAnswer {
    let request = Request::post(format!("{url}/anyprotocol.Transport/{method}"));
    let request = request.header("content-type", "application/grpc");
    let mut request = request.body(body.into()).unwrap();
    for (name, value) in head {
        let name: http::HeaderName = name.parse().unwrap();
        request.headers_mut().insert(name, value.parse().unwrap());
    }
    let client = Client::builder(TokioExecutor::new())
        .http2_only(true)
        .build_http();
    let (head, body) = client.request(request).await.unwrap().into_parts();
    let (body, mut metadata) = (body.collect().await.unwrap(), head.headers);
    metadata.extend(body.trailers().cloned().unwrap_or_default());
    let (mut rest, mut envelopes): (Bytes, _) = (body.to_bytes(), Vec::new());
    while !rest.is_empty() {
        let length = u32::from_be_bytes(rest.split_to(5)[1..].try_into().unwrap());
        let frame = rest.split_to(length as usize);
        envelopes.push(Codec::default().decode(frame).unwrap());
    }
    RawAnswer {
        http: head.status.as_u16(),
        metadata,
        envelopes,
    }
}

//! One connection to the server, and the link that replaces it when it is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_nats::{
    Client, ConnectErrorKind, ConnectOptions, Event, HeaderMap, Message, Request, RequestErrorKind,
};
use busproof::CancellationToken;
use busproof::transport::{TransportError, TransportErrorKind as Kind};
use busproof::wire::Envelope;
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{NatsOptions, format};

pub type Result<T> = std::result::Result<T, TransportError>;

pub fn interrupted(cause: impl std::fmt::Display) -> TransportError {
    TransportError::new(Kind::Interrupted, cause)
}

#[derive(Clone)]
pub struct Connection {
    pub client: Client,
    pub lost: CancellationToken,
}

impl Connection {
    async fn open(options: &NatsOptions, lost: CancellationToken) -> Result<Self> {
        let signal = lost.clone();
        let mut connect = ConnectOptions::new()
            // The client's own reconnection hides what became of a send, and outlives a close.
            // This is as little of it as can be had.
            .max_reconnects(1)
            .ignore_discovered_servers()
            .ping_interval(Duration::from_secs(5))
            .request_timeout(None)
            // Sends that wait for room could overtake each other.
            .client_capacity(1 << 24)
            .event_callback(move |event| {
                if matches!(event, Event::Disconnected | Event::Closed) {
                    signal.cancel();
                }
                async {}
            });
        if let Some((user, password)) = options.login.clone() {
            connect = connect.user_and_password(user, password);
        }
        let client = connect.connect(&options.server).await.map_err(|error| {
            let kind = match error.kind() {
                ConnectErrorKind::AuthorizationViolation => Kind::Denied,
                ConnectErrorKind::ServerParse => Kind::Invalid,
                _ => Kind::Unreachable,
            };
            TransportError::new(kind, format_args!("cannot connect to NATS: {error}"))
        })?;
        Ok(Self { client, lost })
    }

    /// Sends at the first poll, and returns the answer; none if nothing listens on `subject`.
    pub async fn ask(
        &self,
        subject: String,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Option<Message>> {
        let request = Request::new().headers(headers).payload(body);
        // Tokio could otherwise make it yield before it has its place in the order.
        let asked = tokio::task::unconstrained(self.client.send_request(subject, request));
        match self.lost.run_until_cancelled(asked).await {
            None => Err(interrupted("the connection to NATS was lost")),
            Some(Ok(answer)) => Ok(Some(answer)),
            Some(Err(error)) => match error.kind() {
                RequestErrorKind::NoResponders => Ok(None),
                RequestErrorKind::MaxPayloadExceeded => {
                    Err(TransportError::new(Kind::TooLarge, error))
                }
                _ => Err(interrupted(error)),
            },
        }
    }

    /// Returns once the server has read all that came before. The client's `flush` only writes.
    pub async fn round_trip(&self) -> Result<()> {
        let nobody = self.client.new_inbox();
        let asked = self.ask(nobody, HeaderMap::new(), Bytes::new());
        asked.await.map(drop)
    }

    /// Calls JetStream. A stream or consumer that does not exist is `Unroutable`.
    pub async fn api(&self, call: &str, body: Option<Value>) -> Result<Value> {
        let body = body.map(|body| body.to_string()).unwrap_or_default();
        let asked = self.ask(format!("$JS.API.{call}"), HeaderMap::new(), body.into());
        let absent = || TransportError::new(Kind::Unreachable, "JetStream is not running");
        verdict(&asked.await?.ok_or_else(absent)?)
    }

    /// Makes a stream for the subject of the same name. One that exists stays as its operator has it.
    pub async fn declare_stream(&self, name: &str, retention: &str) -> Result<()> {
        match self.api(&format!("STREAM.INFO.{name}"), None).await {
            Err(error) if error.kind() == Kind::Unroutable => {
                let config = json!({ "name": name, "retention": retention, "discard": "new" });
                let call = format!("STREAM.CREATE.{name}");
                self.api(&call, Some(config)).await.map(drop)
            }
            found => found.map(drop),
        }
    }

    /// True once `stream` has confirmed the message; false if no such stream listens.
    pub async fn store(&self, stream: &str, envelope: &Envelope) -> Result<bool> {
        let headers = format::write(&envelope.headers)?;
        let asked = self.ask(stream.to_owned(), headers, envelope.body.clone());
        let confirmation = asked.await?.as_ref().map(verdict).transpose()?;
        Ok(confirmation.is_some())
    }
}

fn verdict(answer: &Message) -> Result<Value> {
    const MESSAGE_TOO_LARGE: u64 = 10054;
    const HEADERS_TOO_LARGE: u64 = 10097;
    let answer: Value = serde_json::from_slice(&answer.payload)
        .map_err(|error| TransportError::new(Kind::Protocol, error))?;
    let Some(error) = answer.get("error") else {
        return Ok(answer);
    };
    let refusal = |kind| TransportError::new(kind, &error["description"]);
    Err(match (error["code"].as_u64(), error["err_code"].as_u64()) {
        (_, Some(MESSAGE_TOO_LARGE | HEADERS_TOO_LARGE)) => refusal(Kind::TooLarge),
        (Some(404), _) => refusal(Kind::Unroutable),
        (Some(400), _) => refusal(Kind::Invalid),
        // A full stream and a failed write have one code, and the write may have left something.
        _ => refusal(Kind::Rejected).perhaps_delivered(),
    })
}

/// What a transport and its subscriptions share between an open and a close.
pub struct Link {
    pub options: NatsOptions,
    pub closed: CancellationToken,
    connection: Mutex<Option<Connection>>,
    recovering: AtomicUsize,
}

impl Link {
    pub async fn open(options: NatsOptions) -> Result<Arc<Self>> {
        let closed = CancellationToken::new();
        let first = Connection::open(&options, closed.child_token()).await?;
        let link = Arc::new(Self {
            options,
            closed: closed.clone(),
            connection: Mutex::new(Some(first)),
            recovering: AtomicUsize::new(0),
        });
        tokio::spawn(closed.run_until_cancelled_owned(link.clone().stay_connected()));
        Ok(link)
    }

    async fn stay_connected(self: Arc<Self>) {
        loop {
            if let Ok(connection) = self.connection() {
                connection.lost.cancelled().await;
            }
            self.connection.lock().take();
            let reopen = || Connection::open(&self.options, self.closed.child_token());
            let connection = self.recover(reopen).await;
            *self.connection.lock() = Some(connection);
        }
    }

    pub fn connection(&self) -> Result<Connection> {
        let connection = self.connection.lock().clone();
        connection
            .filter(|connection| !connection.lost.is_cancelled())
            .ok_or_else(|| TransportError::new(Kind::Unreachable, "no connection to NATS"))
    }

    /// Repeats `attempt` until it works. The transport is not ready meanwhile.
    pub async fn recover<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> T {
        struct Recovering<'a>(&'a AtomicUsize);
        impl Drop for Recovering<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::SeqCst);
            }
        }
        self.recovering.fetch_add(1, Ordering::SeqCst);
        let _recovering = Recovering(&self.recovering);
        loop {
            tokio::time::sleep(self.options.recovery_interval).await;
            match attempt().await {
                Ok(recovered) => return recovered,
                Err(error) => tracing::warn!(%error, "cannot recover yet"),
            }
        }
    }

    pub fn is_recovering(&self) -> bool {
        self.recovering.load(Ordering::SeqCst) > 0
    }
}

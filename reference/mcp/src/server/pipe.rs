//! One client on a pair of byte streams.
//!
//! rmcp by itself reads requests without a bound, and abandons their handlers five seconds after
//! the input ends. [`Pipe`] keeps count of the answers that are owed, to prevent both.

use std::collections::HashSet;
use std::io;

use busproof::{Bus, State};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServiceExt};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::tools::Tools;

/// How many more requests may be open than the bus admits. The bus refuses those at once, so
/// reading pauses only for a client that does not read, and cancellations get through.
const SPARE_REQUESTS: usize = 64;

#[derive(Default)]
struct Ledger {
    unanswered: HashSet<RequestId>,
    unwritten: usize,
    /// Why the output takes no more.
    broken: Option<io::ErrorKind>,
}

impl Ledger {
    fn owed(&self) -> usize {
        self.unanswered.len() + self.unwritten
    }
}

struct Pipe<T> {
    lines: T,
    bus: Bus,
    ledger: watch::Sender<Ledger>,
    /// Kept here, since rmcp drops `receive` whenever it has something else to do.
    refusal: Option<BoxFuture<'static, io::Result<()>>>,
    ended: bool,
}

pub(super) async fn serve(
    tools: Tools,
    bus: &Bus,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    max_line_bytes: usize,
) -> io::Result<()> {
    // rmcp counts a line's end, and drops a last line that has none.
    let lines = AsyncRwTransport::new_server(input.chain(&b"\n"[..]), output)
        .with_max_line_length(max_line_bytes.saturating_add(1));
    let (ledger, mut entries) = watch::channel(Ledger::default());
    let pipe = Pipe {
        lines,
        bus: bus.clone(),
        ledger: ledger.clone(),
        refusal: None,
        ended: false,
    };
    let abandon = CancellationToken::new();
    let _on_any_exit = abandon.clone().drop_guard();
    let served = async {
        match tools.serve_with_ct(pipe, abandon).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            // Its text may quote what the client sent.
            Err(_) => Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "the client did not open the conversation as MCP requires",
            )),
        }
    };
    let overdue = async {
        stopped(bus).await;
        tokio::time::sleep(bus.settings().close_timeout).await;
    };
    let outcome = tokio::select! {
        outcome = served => outcome,
        _ = entries.wait_for(|ledger| ledger.broken.is_some()) => Ok(()),
        () = overdue => Err(io::Error::new(io::ErrorKind::TimedOut, "the client does not read its answers")),
    };
    match ledger.borrow().broken {
        Some(kind) => Err(io::Error::new(kind, format!("an answer was lost: {kind}"))),
        None => outcome,
    }
}

async fn stopped(bus: &Bus) {
    let has_stopped = |state: &State| matches!(state, State::Stopped | State::Disposed);
    let _ = bus.watch_state().wait_for(has_stopped).await;
}

impl<T: Transport<RoleServer, Error = io::Error>> Pipe<T> {
    /// The next message, once there is room for it. None if there will be no more.
    async fn read(&mut self) -> Option<ClientJsonRpcMessage> {
        let most = self.bus.settings().direct_concurrency as usize + SPARE_REQUESTS;
        let mut entries = self.ledger.subscribe();
        let next = async {
            let _ = entries.wait_for(|ledger| ledger.owed() < most).await;
            self.lines.receive().await
        };
        tokio::select! {
            biased;
            () = stopped(&self.bus) => None,
            message = next => message,
        }
    }

    /// False for a request whose id is in use: rmcp would give one of the two the other's answer.
    fn enter(&self, message: &ClientJsonRpcMessage) -> bool {
        match message {
            JsonRpcMessage::Request(request) => self
                .ledger
                .send_if_modified(|ledger| ledger.unanswered.insert(request.id.clone())),
            JsonRpcMessage::Notification(message) => {
                if let ClientNotification::CancelledNotification(cancelled) = &message.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.ledger
                        .send_if_modified(|ledger| ledger.unanswered.remove(id));
                }
                true
            }
            _ => true,
        }
    }
}

impl<T: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for Pipe<T> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        self.ledger.send_modify(|ledger| {
            ledger.unwritten += 1;
            if let Some(id) = answered {
                ledger.unanswered.remove(id);
            }
        });
        let (write, ledger) = (self.lines.send(message), self.ledger.clone());
        write.inspect(move |written| {
            ledger.send_modify(|ledger| {
                ledger.unwritten -= 1;
                ledger.broken = ledger
                    .broken
                    .or(written.as_ref().err().map(io::Error::kind));
            });
        })
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while !self.ended {
            if let Some(refusal) = &mut self.refusal {
                let _ = refusal.await;
                self.refusal = None;
            }
            match self.read().await {
                None => self.ended = true,
                Some(message) if self.enter(&message) => return Some(message),
                Some(_) => {
                    let error = ErrorData::invalid_request("The request's id is in use", None);
                    self.refusal = Some(self.send(JsonRpcMessage::error(error, None)).boxed());
                }
            }
        }
        let mut entries = self.ledger.subscribe();
        let _ = entries.wait_for(|ledger| ledger.owed() == 0).await;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.refusal = None;
        self.lines.close().await
    }
}

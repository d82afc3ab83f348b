//! tonic frames the messages, but its `Channel` is not used. That reports a failure of the
//! connection and the peer's own answer as the same `Status`, and a message's fate depends on which.

mod answer;
mod failure;
mod peer;

use std::time::SystemTime;

use busproof::Fault;
use busproof::transport::{
    Outgoing, Requester, Streamer, Transport, TransportError, TransportErrorKind, Usage,
    async_trait,
};
use busproof::wire::codec::Codec;
use busproof::wire::{Envelope, header, timestamp};
use futures_util::StreamExt;
use futures_util::stream::BoxStream;

use self::answer::Answer;
use self::failure::Failure;
use self::peer::{Peer, Rpc};

/// Calls one [`GrpcServer`](crate::GrpcServer), or any AnyProtocol gRPC service.
///
/// It connects at the first call, and again at the first call after a failure. It verifies HTTPS
/// against the platform's roots. It has no readiness probe: a peer that is down does not make its
/// callers unready.
pub struct GrpcClient {
    peer: Result<Peer, String>,
    codec: Codec,
}

impl GrpcClient {
    /// A client of the service at `url`, such as `http://orders:8081`, with the binary codec and
    /// messages of up to 4 MiB. A URL that cannot work fails the build of the bus.
    pub fn new(url: &str) -> Self {
        Self {
            peer: Peer::new(url.trim()),
            codec: crate::default_codec(),
        }
    }

    /// Uses `codec`, whose limits then apply. The server needs the same format.
    #[must_use]
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    async fn send(&self, rpc: Rpc, request: &Envelope) -> Result<Answer, TransportError> {
        use TransportErrorKind::{Invalid, TooLarge};
        let peer = self.peer.as_ref();
        let peer = peer.map_err(|problem| TransportError::new(Invalid, problem))?;
        let frame = self.codec.encode(request).map_err(|error| {
            let kind = if error.is_too_large() {
                TooLarge
            } else {
                Invalid
            };
            TransportError::caused_by(kind, "the message cannot be encoded", &error)
        })?;
        let deadline = request.headers.get(header::DEADLINE);
        let timeout = deadline
            .and_then(|text| timestamp::parse(text))
            .map(|deadline| deadline.duration_since(SystemTime::now()))
            .map(Result::unwrap_or_default);
        let response = peer.post(rpc, frame, timeout).await?;
        Answer::new(peer.name(), self.codec, response)
    }
}

#[async_trait]
impl Transport for GrpcClient {
    fn check(&self, _usage: &Usage) -> Vec<String> {
        let mut problems = self.codec.problems();
        problems.extend(self.peer.as_ref().err().cloned());
        problems
    }

    async fn close(&self) -> Result<(), TransportError> {
        if let Ok(peer) = &self.peer {
            peer.disconnect();
        }
        Ok(())
    }

    fn requester(&self) -> Option<&dyn Requester> {
        Some(self)
    }

    fn streamer(&self) -> Option<&dyn Streamer> {
        Some(self)
    }
}

#[async_trait]
impl Requester for GrpcClient {
    async fn call(&self, message: &Outgoing) -> Result<Envelope, TransportError> {
        let request = &message.envelope;
        let fault = match self.send(Rpc::Unary, request).await?.only().await {
            Ok(reply) => return Ok(reply),
            Err(Failure::Fault(fault)) => fault,
            // This fault is how a requester makes the caller see a timeout.
            Err(Failure::Transport(error)) if error.kind() == TransportErrorKind::TimedOut => {
                Fault::deadline_exceeded()
            }
            Err(Failure::Transport(error)) => return Err(error),
        };
        let correlation_id = request.correlation_id().cloned();
        Ok(Envelope::reply(correlation_id, Err(fault)))
    }
}

#[async_trait]
impl Streamer for GrpcClient {
    async fn open(
        &self,
        message: &Outgoing,
    ) -> Result<BoxStream<'static, Result<Envelope, TransportError>>, TransportError> {
        let answer = self.send(Rpc::ServerStream, &message.envelope).await?;
        let correlation_id = message.envelope.correlation_id().cloned();
        let items = answer.all().map(move |item| match item {
            Ok(envelope) => Ok(envelope),
            Err(Failure::Fault(fault)) => Ok(Envelope::reply(correlation_id.clone(), Err(fault))),
            Err(Failure::Transport(error)) => Err(error),
        });
        Ok(items.boxed())
    }
}

//! Reading a response, no faster than its envelopes are asked for.

use std::error::Error;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use busproof::Fault;
use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::codec::Codec;
use busproof::wire::{Envelope, MessageType};
use bytes::Bytes;
use futures_util::{Stream, stream};
use http::{Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tonic::{Code, Status, Streaming};

use super::failure::{self, Failure};
use crate::framing::{self, Raw};

const TRAILERS_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct Answer {
    peer: Arc<str>,
    codec: Codec,
    frames: Streaming<Bytes>,
    /// The status of a response that has nothing but trailers, which then come as its head.
    early_status: Option<Status>,
    answered: bool,
}

impl Answer {
    pub fn new(
        peer: Arc<str>,
        codec: Codec,
        response: Response<Incoming>,
    ) -> Result<Self, TransportError> {
        let (head, body) = response.into_parts();
        let is_grpc = head.status == StatusCode::OK && framing::is_grpc(&head.headers);
        let early_status = failure::read_status(head.headers);
        if !is_grpc && early_status.is_none() {
            return Err(failure::of_http(&peer, head.status));
        }
        let body = body.map_err(|error| {
            let mut lost = Status::unavailable("");
            lost.set_source(Arc::new(error));
            lost
        });
        Ok(Self {
            // This constructor leaves the trailers unjudged, so every error of `frames` is local.
            frames: Streaming::new_request(Raw, body, None, Some(codec.limits.frame_bytes)),
            peer,
            codec,
            early_status,
            answered: false,
        })
    }

    /// The one reply of a unary call.
    pub async fn only(mut self) -> Result<Envelope, Failure> {
        let reply = self.next().await?.ok_or_else(|| self.empty())?;
        if self.next().await?.is_some() {
            return Err(self.nonsense("it has more than one message"));
        }
        match reply.message_type() {
            None | Some(MessageType::Response | MessageType::Fault) => Ok(reply),
            Some(other) => Err(self.nonsense(format_args!("its type is {}", other.as_str()))),
        }
    }

    /// The envelopes of a stream, up to its last or a failure.
    pub fn all(self) -> impl Stream<Item = Result<Envelope, Failure>> {
        stream::unfold(Some(self), |answer| async move {
            let mut answer = answer?;
            match answer.next().await {
                Ok(Some(last)) if last.is_last_answer() => {
                    // The bus hangs up now, and before the trailers that would be a cancellation.
                    let _ = tokio::time::timeout(TRAILERS_TIMEOUT, answer.next()).await;
                    Some((Ok(last), None))
                }
                Ok(Some(item)) => Some((Ok(item), Some(answer))),
                Ok(None) => (!answer.answered).then(|| (Err(answer.empty()), None)),
                Err(failure) => Some((Err(failure), None)),
            }
        })
    }

    /// None when the call has ended with the status OK.
    async fn next(&mut self) -> Result<Option<Envelope>, Failure> {
        let status = match self.early_status.take() {
            Some(status) => status,
            None => match self.frames.message().await {
                Ok(Some(frame)) => return self.decode(frame).map(Some),
                Ok(None) => self.final_status().await?,
                Err(error) => return Err(self.unreadable(&error)),
            },
        };
        match status.code() {
            Code::Ok => Ok(None),
            _ => Err(failure::of_status(&self.peer, &status, self.answered)),
        }
    }

    fn decode(&mut self, frame: Bytes) -> Result<Envelope, Failure> {
        self.answered = true;
        self.codec.decode(frame).map_err(|error| {
            if error.is_too_large() {
                Failure::Fault(Fault::reply_too_large())
            } else {
                self.nonsense(error)
            }
        })
    }

    async fn final_status(&mut self) -> Result<Status, Failure> {
        let trailers = self.frames.trailers().await;
        let trailers = trailers.map_err(|error| self.unreadable(&error))?;
        let status = trailers.and_then(|trailers| failure::read_status(trailers.into_headers()));
        status.ok_or_else(|| self.nonsense("it ends without a status"))
    }

    fn unreadable(&self, error: &Status) -> Failure {
        match (error.code(), error.source()) {
            (Code::Unavailable, Some(cause)) => {
                let what = format_args!("the answer of {} broke off", self.peer);
                TransportError::caused_by(TransportErrorKind::Interrupted, what, cause).into()
            }
            (Code::OutOfRange, _) => Failure::Fault(Fault::reply_too_large()),
            _ => self.nonsense(error.message()),
        }
    }

    fn empty(&self) -> Failure {
        self.nonsense("it is empty")
    }

    fn nonsense(&self, cause: impl Display) -> Failure {
        let cause = format!("the answer of {} cannot be read: {cause}", self.peer);
        TransportError::new(TransportErrorKind::Protocol, cause).into()
    }
}

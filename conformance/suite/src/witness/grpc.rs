//! A gRPC client with no policy: HTTP/2, and five bytes in front of each message.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use busproof_wire::codec::Codec;
use bytes::{Buf, Bytes, BytesMut};
use http::{HeaderMap, Request};
use http_body_util::{BodyExt, Full};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;
use tokio_util::task::AbortOnDropHandle;

use super::{Parts, WitnessError};
use crate::history::Answer;

pub(crate) struct Call {
    pub address: SocketAddr,
    pub path: String,
    pub metadata: BTreeMap<String, String>,
    pub frame: Bytes,
    /// How to read what comes back, if that is envelopes.
    pub codec: Option<Codec>,
}

pub(crate) fn framed(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

impl Call {
    /// The answer is the last message, if any, with the call's status and trailers.
    pub async fn make(self, parts: Parts) -> Result<Answer, WitnessError> {
        let mut request = Request::post(format!("http://{}{}", self.address, self.path))
            .header("content-type", "application/grpc")
            .header("te", "trailers");
        for (name, value) in &self.metadata {
            request = request.header(name, value);
        }
        let request = request.body(Full::new(Bytes::from(framed(&self.frame))))?;
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        let (mut sender, connection) =
            hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(stream))
                .await?;
        let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
        let (head, mut body) = sender.send_request(request).await?.into_parts();
        // A call that fails at once has its trailers in its head.
        let (mut trailers, mut last) = (head.headers, Answer::default());
        let mut unread = BytesMut::new();
        while let Some(frame) = body.frame().await {
            match frame?.into_data() {
                Ok(data) => unread.extend(data),
                Err(frame) => trailers.extend(frame.into_trailers().unwrap_or_default()),
            }
            while let Some(message) = next_message(&mut unread) {
                match Answer::of_frame(message, self.codec)? {
                    part if self.codec.is_some() && !part.is_last() => parts(part),
                    answer => last = answer,
                }
            }
        }
        Ok(with_status(last, &trailers))
    }
}

fn next_message(unread: &mut BytesMut) -> Option<Bytes> {
    let length = unread.get(1..5)?.get_u32() as usize;
    (unread.len() >= 5 + length).then(|| unread.split_to(5 + length).freeze().slice(5..))
}

fn with_status(mut answer: Answer, trailers: &HeaderMap) -> Answer {
    let trailers = super::http::as_text(trailers);
    answer.status = trailers
        .get("grpc-status")
        .and_then(|code| code.parse().ok());
    let trailers = trailers.into_iter();
    answer
        .headers
        .extend(trailers.map(|(name, value)| (format!(":{name}"), value)));
    answer
}

//! One call, from its head to its trailers.

use std::future::ready;
use std::time::SystemTime;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use busproof::Fault;
use busproof::wire::codec::{Codec, CodecError};
use busproof::wire::{Envelope, Headers, Text, header, new_id, timestamp};
use busproof_http::server::discard;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use http::header::{ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{Method, StatusCode};
use tonic::Status;
use tonic::codec::EncodeBody;

use super::batch::batched;
use super::{GrpcServer, message, refusal, routing};
use crate::framing::{self, Raw};
use crate::timeout;

pub(super) async fn serve(server: GrpcServer, request: Request) -> Response {
    // A gRPC status comes with 200, which any other client would take for success.
    let foreign = if request.method() != Method::POST {
        (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response()
    } else if !framing::is_grpc(request.headers()) {
        StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response()
    } else {
        let answer = answer(&server, request).await;
        return answer.unwrap_or_else(Status::into_http);
    };
    discard(request.into_body());
    foreign
}

async fn answer(server: &GrpcServer, request: Request) -> Result<Response, Status> {
    let (head, mut body) = request.into_parts();
    let received = receive(server, &head, &mut body).await;
    let (frame, deadline) = received.inspect_err(|_| discard(body))?;
    // Before decoding, so that the gate bounds how many messages are decompressed.
    let admitted = server.mount.admit().map_err(refusal::of)?;
    let mut request = decode(&server.codec, frame)?;
    complete(&mut request.headers, deadline);
    let correlation_id = request.correlation_id().cloned();
    let routed = routing::channel_of(server.mount.operations(), &request.headers)
        .ok_or_else(Fault::route_not_found)
        .and_then(|channel| {
            let routed = admitted.route(&channel, &request.headers)?;
            request.headers.set(header::CHANNEL, channel);
            Ok(routed)
        });
    let answer = match routed {
        Ok(routed) if head.uri.path() == crate::SERVER_STREAM => {
            let items = routed.stream(request, head.extensions);
            let frames = frames(server.codec, items, correlation_id);
            return Ok(respond(batched(frames)));
        }
        Ok(routed) => routed.dispatch(request, head.extensions).await,
        Err(fault) => Err(fault),
    };
    let reply = Envelope::reply(correlation_id.clone(), answer);
    let frame = (server.codec.encode(&reply))
        .or_else(|error| substitute(&server.codec, &error, correlation_id))?;
    Ok(respond(stream::once(ready(Ok(frame)))))
}

/// Checks the gate and then the head, and reads the message.
async fn receive(
    server: &GrpcServer,
    head: &Parts,
    body: &mut Body,
) -> Result<(Bytes, Option<SystemTime>), Status> {
    server.mount.check_gate().map_err(refusal::of)?;
    let deadline = check_head(head)?;
    let frame = message::read(body, server.codec.limits.frame_bytes, &server.budget).await;
    Ok((frame.map_err(refusal::of)?, deadline))
}

/// Returns the deadline that the head sets.
fn check_head(head: &Parts) -> Result<Option<SystemTime>, Status> {
    if !matches!(head.uri.path(), crate::UNARY | crate::SERVER_STREAM) {
        return Err(Status::unimplemented("the service has no such method"));
    }
    let encoding = head.headers.get("grpc-encoding");
    if encoding.is_some_and(|encoding| encoding != "identity") {
        return Err(refusal::compressed());
    }
    let Some(timeout) = head.headers.get(timeout::HEADER) else {
        return Ok(None);
    };
    let timeout =
        timeout::parse(timeout).ok_or_else(|| refusal::invalid("`grpc-timeout` cannot be read"))?;
    Ok(SystemTime::now().checked_add(timeout))
}

fn decode(codec: &Codec, frame: Bytes) -> Result<Envelope, Status> {
    codec.decode(frame).map_err(|error| {
        let cause = format!("the frame cannot be decoded: {error}");
        if error.is_too_large() {
            refusal::too_large(cause)
        } else {
            refusal::invalid(cause)
        }
    })
}

/// Gives the request what the bus expects of one, and what gRPC said beside it.
fn complete(headers: &mut Headers, deadline: Option<SystemTime>) {
    if headers.non_blank(header::MESSAGE_ID).is_none() {
        headers.set(header::MESSAGE_ID, new_id());
    }
    headers.remove(header::REPLY_TO);
    if let Some(deadline) = deadline {
        let declared = headers.get(header::DEADLINE);
        let declared = declared.and_then(|text| timestamp::parse(text));
        if declared.is_none_or(|declared| deadline < declared) {
            headers.set(header::DEADLINE, timestamp::format(deadline));
        }
    }
}

/// Encodes items as the connection asks for them. One that does not fit ends the stream.
fn frames(
    codec: Codec,
    items: BoxStream<'static, Envelope>,
    correlation_id: Option<Text>,
) -> impl Stream<Item = Result<Bytes, Status>> {
    stream::unfold(Some((items, correlation_id)), move |open| async move {
        let (mut items, correlation_id) = open?;
        Some(match codec.encode(&items.next().await?) {
            Ok(frame) => (Ok(frame), Some((items, correlation_id))),
            Err(error) => (substitute(&codec, &error, correlation_id), None),
        })
    })
}

/// The fault that goes out in place of an answer that cannot be encoded.
fn substitute(
    codec: &Codec,
    error: &CodecError,
    correlation_id: Option<Text>,
) -> Result<Bytes, Status> {
    tracing::warn!(%error, "could not encode an answer");
    let fault = if error.is_too_large() {
        Fault::reply_too_large()
    } else {
        Fault::handler_failed()
    };
    let frame = codec.encode(&Envelope::reply(correlation_id, Err(fault)));
    frame.map_err(|_| Status::resource_exhausted("not even a fault fits the limits"))
}

fn respond(frames: impl Stream<Item = Result<Bytes, Status>> + Send + 'static) -> Response {
    let body = EncodeBody::new_server(Raw, frames, None, Default::default(), None);
    ([(CONTENT_TYPE, framing::MEDIA_TYPE)], Body::new(body)).into_response()
}

//! An HTTP client with no policy, clients that stall, and a server with one canned answer.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};

use busproof_spec::action::StallPoint;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Request, Response};
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

use super::{RawMessage, WitnessError};
use crate::history::Answer;

/// Makes one request on a connection of its own.
pub(crate) async fn call(
    address: SocketAddr,
    method: &str,
    path: &str,
    message: RawMessage,
    chunked: bool,
) -> Result<Answer, WitnessError> {
    let RawMessage { headers, body, .. } = message;
    let mut request = Request::builder().method(method).uri(path);
    request = request.header("host", address.to_string());
    for (name, value) in &headers {
        request = request.header(name, value);
    }
    let body = if chunked {
        let frames = [Ok::<_, Infallible>(Frame::data(body))];
        Either::Left(StreamBody::new(futures_util::stream::iter(frames)))
    } else {
        Either::Right(Full::new(body))
    };
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    // Dropped with this future, so that giving up on the call hangs up.
    let _connection = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(connection));
    let (head, body) = sender.send_request(request.body(body)?).await?.into_parts();
    let body = body.collect().await?.to_bytes();
    Ok(Answer::new(
        Some(head.status.as_u16()),
        as_text(&head.headers),
        &body,
    ))
}

pub(super) fn as_text(headers: &HeaderMap) -> BTreeMap<String, String> {
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    headers
        .iter()
        .map(|(name, value)| (name.to_string(), text(value)))
        .collect()
}

/// Sends a request up to `point`, and returns the connection for the caller to keep open.
pub(crate) async fn stall(
    address: SocketAddr,
    path: &str,
    message: &RawMessage,
    point: StallPoint,
) -> std::io::Result<TcpStream> {
    let mut head = format!("POST {path} HTTP/1.1\r\nhost: {address}\r\n");
    for (name, value) in &message.headers {
        head += &format!("{name}: {value}\r\n");
    }
    head += &format!("content-length: {}\r\n\r\n", message.body.len());
    let request = [head.as_bytes(), &message.body].concat();
    let sent = match point {
        StallPoint::Connect => 0,
        StallPoint::Headers => head.len() / 2,
        StallPoint::Body => head.len() + message.body.len() / 2,
        StallPoint::Response => request.len(),
    };
    let socket = TcpSocket::new_v4()?;
    // The kernel would otherwise read megabytes of a reply on our behalf.
    socket.set_recv_buffer_size(4096)?;
    let mut stream = socket.connect(address).await?;
    stream.write_all(&request[..sent]).await?;
    Ok(stream)
}

/// Answers every request with `answer`, for as long as the returned future is polled.
pub(crate) async fn canned(
    answer: Response<Bytes>,
    trailers: HeaderMap,
) -> std::io::Result<(SocketAddr, impl Future<Output = ()>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let service = hyper::service::service_fn(move |request: Request<Incoming>| {
        // A client that follows a redirect finds a success there, and so gives itself away.
        let location = answer.headers().get(http::header::LOCATION);
        let followed = location.is_some_and(|location| location == request.uri().path());
        let answer = if followed {
            Response::default()
        } else {
            answer.clone()
        }
        .map(|body| {
            let trailers = (!trailers.is_empty()).then(|| Ok(trailers.clone()));
            Full::new(body).with_trailers(std::future::ready(trailers))
        });
        async move { request.collect().await.map(|_| answer) }
    });
    let serve = async move {
        let mut connections = JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            let server = auto::Builder::new(TokioExecutor::new());
            let connection = server.serve_connection(TokioIo::new(stream), service.clone());
            connections.spawn(connection.into_owned());
        }
    };
    Ok((address, serve))
}

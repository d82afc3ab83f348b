mod batch;
mod call;
mod message;
mod refusal;
mod routing;

use std::convert::Infallible;
use std::task::{Context, Poll};

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::response::Response;
use busproof::transport::{Mount, Probe, Server, Transport, Usage, async_trait};
use busproof::wire::codec::Codec;
use busproof_http::budget::Budget;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::Request;
use tonic::server::NamedService;

/// Serves a bus's handlers as the gRPC service `anyprotocol.Transport`.
///
/// Add a clone to one bus as a transport, and mount its [`router`](Self::router) or its
/// [`service`](Self::service). Until one of them has been asked for, the bus is not ready.
#[derive(Clone)]
pub struct GrpcServer {
    mount: Mount,
    codec: Codec,
    budget: Budget,
}

impl Default for GrpcServer {
    fn default() -> Self {
        Self::new()
    }
}

impl GrpcServer {
    /// A server with the binary codec, and messages of up to 4 MiB.
    pub fn new() -> Self {
        Self::with_codec(crate::default_codec())
    }

    /// A server with `codec`, whose limits then apply. Nothing is negotiated, so its clients need
    /// the same format.
    pub fn with_codec(codec: Codec) -> Self {
        Self {
            mount: Mount::default(),
            codec,
            budget: Budget::new(codec.limits.frame_bytes),
        }
    }

    /// Its two routes, to be [merged](Router::merge) into a server that speaks HTTP/2.
    #[must_use = "the routes must be mounted in a server"]
    pub fn router(&self) -> Router {
        Router::new()
            .route_service(crate::UNARY, self.service())
            .route_service(crate::SERVER_STREAM, self.service())
    }

    /// The same, for `add_service` of tonic's own server.
    #[must_use = "the service must be added to a server"]
    pub fn service(&self) -> GrpcService {
        self.mount.mark_mounted();
        GrpcService(self.clone())
    }
}

#[async_trait]
impl Transport for GrpcServer {
    fn check(&self, _usage: &Usage) -> Vec<String> {
        let mut problems = self.codec.problems();
        problems.extend(self.mount.problem());
        problems
    }

    fn server(&self) -> Option<&dyn Server> {
        Some(&self.mount)
    }

    fn probe(&self) -> Option<&dyn Probe> {
        Some(&self.mount)
    }
}

/// A [`GrpcServer`] as a tonic service.
#[derive(Clone)]
pub struct GrpcService(GrpcServer);

impl NamedService for GrpcService {
    const NAME: &'static str = crate::SERVICE;
}

impl<B> tower::Service<Request<B>> for GrpcService
where
    B: HttpBody<Data = Bytes> + Send + 'static,
    B::Error: Into<axum::BoxError>,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let answer = call::serve(self.0.clone(), request.map(Body::new));
        answer.map(Ok).boxed()
    }
}

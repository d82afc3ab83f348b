//! `grpc.health.v1.Health`, answered from the bus.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use busproof::transport::async_trait;
use busproof::{Bus, State};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout};
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_server::{Health, HealthServer};
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

/// How often transports are probed while any `Watch` is open.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);
const MAX_REQUEST_BYTES: usize = 4 << 10;

/// The standard gRPC health service, `Check` and `Watch`, to be [merged](Router::merge) into a
/// server that speaks HTTP/2.
///
/// The service names `""` and `anyprotocol.Transport` follow the bus's readiness, and `live` its
/// liveness. A `Watch` ends when the bus has stopped.
pub fn health_routes(bus: &Bus) -> Router {
    let service = health_service(bus);
    Router::new()
        .route_service("/grpc.health.v1.Health/Check", service.clone())
        .route_service("/grpc.health.v1.Health/Watch", service)
}

/// [`health_routes`], for `add_service` of tonic's own server.
pub fn health_service(bus: &Bus) -> HealthServer<BusHealth> {
    let health = BusHealth {
        bus: bus.clone(),
        latest: Arc::default(),
    };
    HealthServer::new(health).max_decoding_message_size(MAX_REQUEST_BYTES)
}

/// What answers a [`health_service`].
#[derive(Clone)]
pub struct BusHealth {
    bus: Bus,
    /// Shared by all watchers, so that brokers are not probed once for each.
    latest: Arc<Mutex<Option<Reading>>>,
}

struct Reading {
    taken: Instant,
    state: State,
    ready: bool,
}

#[derive(Clone, Copy)]
enum Question {
    Ready,
    Live,
}

impl Question {
    fn of(request: &Request<HealthCheckRequest>) -> Option<Self> {
        match request.get_ref().service.as_str() {
            "" | crate::SERVICE => Some(Self::Ready),
            "live" => Some(Self::Live),
            _ => None,
        }
    }
}

#[async_trait]
impl Health for BusHealth {
    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        let well = match Question::of(&request) {
            Some(Question::Ready) => self.bus.health().await.ready,
            Some(Question::Live) => self.bus.state().is_live(),
            None => return Err(Status::not_found("there is no such service")),
        };
        Ok(Response::new(report(serving(well))))
    }

    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let watcher = Watcher {
            question: Question::of(&request),
            states: self.bus.watch_state(),
            health: self.clone(),
            told: None,
            over: false,
        };
        let changes = stream::unfold(watcher, |mut watcher| async move {
            Some((Ok(report(watcher.next_change().await?)), watcher))
        });
        let end = stream::iter([Err(Status::unavailable("the service has stopped"))]);
        Ok(Response::new(changes.chain(end).boxed()))
    }
}

impl BusHealth {
    async fn watched(&self, question: Option<Question>, state: State) -> ServingStatus {
        match question {
            Some(Question::Ready) => serving(state == State::Started && self.lately_ready().await),
            Some(Question::Live) => serving(state.is_live()),
            None => ServingStatus::ServiceUnknown,
        }
    }

    async fn lately_ready(&self) -> bool {
        let mut latest = self.latest.lock().await;
        if let Some(reading) = &*latest
            && reading.state == self.bus.state()
            && reading.taken.elapsed() < WATCH_INTERVAL
        {
            return reading.ready;
        }
        let health = self.bus.health().await;
        *latest = Some(Reading {
            taken: Instant::now(),
            state: health.state,
            ready: health.ready,
        });
        health.ready
    }
}

struct Watcher {
    health: BusHealth,
    question: Option<Question>,
    states: watch::Receiver<State>,
    told: Option<ServingStatus>,
    over: bool,
}

impl Watcher {
    /// None once the bus has stopped, since a server waits for its open calls before it exits.
    ///
    /// A watch of a bus that was stopped already lasts one interval: clients watch again at once.
    async fn next_change(&mut self) -> Option<ServingStatus> {
        while !self.over {
            let first = self.told.is_none();
            if !first {
                let _ = timeout(WATCH_INTERVAL, self.states.changed()).await;
            }
            let (status, state) = self.assess().await;
            self.over = !first && matches!(state, State::Stopped | State::Disposed);
            if self.told.replace(status) != Some(status) {
                return Some(status);
            }
        }
        None
    }

    /// A probe that hangs does not hold back the news of a drain.
    async fn assess(&mut self) -> (ServingStatus, State) {
        loop {
            let state = *self.states.borrow_and_update();
            tokio::select! {
                biased;
                status = self.health.watched(self.question, state) => return (status, state),
                Ok(()) = self.states.changed() => {}
            }
        }
    }
}

fn serving(well: bool) -> ServingStatus {
    if well {
        ServingStatus::Serving
    } else {
        ServingStatus::NotServing
    }
}

fn report(status: ServingStatus) -> HealthCheckResponse {
    let status = status.into();
    HealthCheckResponse { status }
}

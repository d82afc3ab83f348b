//! The health service, through tonic's own client of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use busproof::Bus;
use busproof::transport::{
    Assurance, Probe, Transport, TransportError, TransportErrorKind, async_trait,
};
use busproof_grpc::health_routes;
use futures_util::future::join_all;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Streaming};
use tonic_health::pb::health_check_response::ServingStatus::{self, *};
use tonic_health::pb::health_client::HealthClient;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::rig::serve;

#[derive(Clone, Default)]
struct Broker {
    down: Arc<AtomicBool>,
    probes: Arc<AtomicU32>,
}

impl Transport for Broker {
    fn probe(&self) -> Option<&dyn Probe> {
        Some(self)
    }
}

#[async_trait]
impl Probe for Broker {
    async fn check(&self) -> Result<Assurance, TransportError> {
        self.probes.fetch_add(1, SeqCst);
        match self.down.load(SeqCst) {
            true => Err(TransportError::new(TransportErrorKind::Unreachable, "down")),
            false => Ok(Assurance::Ready),
        }
    }
}

async fn served() -> (Bus, Broker, String) {
    let broker = Broker::default();
    let bus = Bus::builder("shop").transport("broker", broker.clone());
    let bus = bus.build().unwrap();
    let url = serve(health_routes(&bus)).await;
    (bus, broker, url)
}

fn ask(url: &str, service: &str) -> (HealthClient<Channel>, HealthCheckRequest) {
    let channel = Endpoint::new(url.to_owned()).unwrap().connect_lazy();
    let service = service.to_owned();
    (HealthClient::new(channel), HealthCheckRequest { service })
}

async fn check(url: &str, service: &str) -> Result<ServingStatus, Code> {
    let (mut client, request) = ask(url, service);
    let answer = client.check(request).await.map_err(|error| error.code())?;
    Ok(answer.get_ref().status())
}

pub async fn watch(url: &str, service: &str) -> Streaming<HealthCheckResponse> {
    let (mut client, request) = ask(url, service);
    client.watch(request).await.unwrap().into_inner()
}

async fn next(watch: &mut Streaming<HealthCheckResponse>) -> Result<ServingStatus, Code> {
    let report = watch.message().await.map_err(|error| error.code())?;
    Ok(report.unwrap().status())
}

#[tokio::test]
async fn check_follows_readiness_and_liveness() {
    let (bus, broker, url) = served().await;
    let all = async || {
        let answers = ["", "anyprotocol.Transport", "live"].map(|name| check(&url, name));
        Vec::from_iter(join_all(answers).await.into_iter().map(Result::unwrap))
    };
    assert_eq!(all().await, [NotServing, NotServing, Serving]);
    bus.start().await.unwrap();
    assert_eq!(all().await, [Serving; 3]);
    assert_eq!(check(&url, "other").await, Err(Code::NotFound));
    broker.down.store(true, SeqCst);
    assert_eq!(all().await, [NotServing, NotServing, Serving]);
    bus.dispose().await;
    assert_eq!(all().await, [NotServing; 3]);
}

#[tokio::test]
async fn watch_reports_each_change_and_ends_with_the_bus() {
    let (bus, broker, url) = served().await;
    let (mut ready, mut other) = (watch(&url, "").await, watch(&url, "other").await);
    assert_eq!(next(&mut ready).await, Ok(NotServing));
    assert_eq!(next(&mut other).await, Ok(ServiceUnknown));
    bus.start().await.unwrap();
    assert_eq!(next(&mut ready).await, Ok(Serving));
    for (down, expected) in [(true, NotServing), (false, Serving)] {
        broker.down.store(down, SeqCst);
        assert_eq!(next(&mut ready).await, Ok(expected));
    }
    bus.stop().await;
    let mut late = watch(&url, "").await;
    for watch in [&mut ready, &mut late] {
        assert_eq!(next(watch).await, Ok(NotServing));
        assert_eq!(next(watch).await, Err(Code::Unavailable));
    }
    assert_eq!(next(&mut other).await, Err(Code::Unavailable));
}

#[tokio::test]
async fn watchers_share_their_probes() {
    let (bus, broker, url) = served().await;
    bus.start().await.unwrap();
    let mut watches = join_all((0..100).map(|_| watch(&url, ""))).await;
    for expected in [Serving, NotServing] {
        for watch in &mut watches {
            assert_eq!(next(watch).await, Ok(expected));
        }
        broker.down.store(true, SeqCst);
    }
    assert!(broker.probes.load(SeqCst) < 100);
}

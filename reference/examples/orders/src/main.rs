//! Puts one [`Shop`] on every transport that the flags ask for.

mod flags;
mod shop;
mod store;

use std::convert::Infallible;
use std::error::Error;
use std::net::SocketAddr;
use std::process::ExitCode;

use busproof::memory::MemoryBroker;
use busproof::{Bus, Intake, Settings, State};
use busproof_grpc::GrpcServer;
use busproof_kafka::{Kafka, KafkaOptions};
use busproof_mcp::McpServer;
use busproof_rabbitmq::{RabbitMq, RabbitMqOptions};
use busproof_rest::RestServer;
use busproof_zeromq::{ZeroMq, ZeroMqOptions};
use tokio::net::TcpListener;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::flags::Flags;
use crate::shop::{OrderPlaced, OrdersServer, Shop};

#[tokio::main]
async fn main() -> ExitCode {
    match run(Flags::read()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(flags: Flags) -> Result<(), Box<dyn Error>> {
    log_to_stderr()?;
    let shop = OrdersServer::new(Shop::new());
    let (rest, mcp, grpc) = (RestServer::new(), McpServer::new(), GrpcServer::new());
    let zeromq = flags
        .zeromq
        .map(|(router, publisher)| ZeroMq::bind(ZeroMqOptions::new(router, publisher)));

    let mut builder = Bus::builder("orders")
        .settings(Settings {
            drain_timeout: flags.drain_timeout,
            ..Settings::default()
        })
        .transport("memory", MemoryBroker::new())
        .serve_with(Intake::on("memory"), shop.clone())
        .transport("rest", rest.clone())
        .serve_with(Intake::on("rest"), shop.clone())
        .transport("mcp", mcp.clone())
        .serve_with(Intake::on("mcp"), shop.clone());
    if flags.grpc.is_some() {
        builder = builder
            .transport("grpc", grpc.clone())
            .serve_with(Intake::on("grpc"), shop.clone());
    }
    if let Some(zeromq) = &zeromq {
        builder = builder
            .transport("zeromq", zeromq.clone())
            .serve_with(Intake::on("zeromq"), shop.clone());
    }
    if let Some(url) = &flags.amqp {
        builder = builder
            .transport("rabbitmq", RabbitMq::new(RabbitMqOptions::new(url)))
            .serve_with(Intake::on("rabbitmq"), shop.clone())
            .subscribe_with(Intake::on("rabbitmq"), shop::pack);
    }
    if let Some(servers) = &flags.kafka {
        builder = builder
            .transport("kafka", Kafka::new(KafkaOptions::new(servers)))
            .serve_with(Intake::on("kafka"), shop.clone())
            .subscribe_with(Intake::on("kafka"), shop::pack);
    }
    // On one transport only, or every order would be packed twice.
    builder = match (&flags.amqp, &flags.kafka) {
        (Some(_), _) => builder.publishes_on::<OrderPlaced>("rabbitmq"),
        (None, Some(_)) => builder.publishes_on::<OrderPlaced>("kafka"),
        (None, None) => builder
            .publishes_on::<OrderPlaced>("memory")
            .subscribe_with(Intake::on("memory"), shop::pack),
    };
    let bus = builder.build()?;

    let routes = mcp.router().nest("/api", rest.router());
    let mut listeners = vec![(listen("HTTP", flags.http).await?, routes)];
    if let Some(address) = flags.grpc {
        let routes = grpc.router().merge(busproof_grpc::health_routes(&bus));
        listeners.push((listen("gRPC", address).await?, routes));
    }
    // The host starts the bus, and drains it on SIGTERM or SIGINT.
    tokio::select! {
        stopped = busproof_rest::host_all(&bus, listeners) => stopped?,
        never = announce(&bus, zeromq) => match never {},
    };
    Ok(())
}

fn log_to_stderr() -> Result<(), String> {
    let filter = std::env::var("RUST_LOG").ok().filter(|set| !set.is_empty());
    // lapin repeats the errors that the transport reports, and rmcp logs every request.
    let filter = filter.as_deref().unwrap_or("info,lapin=off,rmcp=warn");
    let filter: Targets = filter.parse().map_err(|why| format!("RUST_LOG: {why}"))?;
    let stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(stderr.with_filter(filter))
        .init();
    Ok(())
}

async fn listen(protocol: &str, address: SocketAddr) -> Result<TcpListener, String> {
    let explain = |error| format!("cannot listen for {protocol} on {address}: {error}");
    let listener = TcpListener::bind(address).await.map_err(explain)?;
    let bound = listener.local_addr().map_err(explain)?;
    tracing::info!("listening for {protocol} on {bound}");
    Ok(listener)
}

/// ZeroMQ binds as the bus starts, so its ports are not known before.
async fn announce(bus: &Bus, zeromq: Option<ZeroMq>) -> Infallible {
    let _ = bus
        .watch_state()
        .wait_for(|&now| now == State::Started)
        .await;
    if let Some([router, publisher]) = zeromq.and_then(|zeromq| zeromq.bound_endpoints()) {
        tracing::info!("listening for ZeroMQ on {router},{publisher}");
    }
    std::future::pending().await
}

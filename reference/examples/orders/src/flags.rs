//! The command line.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};

/// Serves the contract Shop.IOrders on several transports at once.
#[derive(Parser)]
pub struct Flags {
    /// Serve REST under /api, MCP at /mcp, and /health/live and /health/ready
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub http: SocketAddr,

    /// Also serve gRPC, with its health service
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub grpc: Option<SocketAddr>,

    /// Also serve on RabbitMQ, and publish events there
    #[arg(long, value_name = "URL")]
    pub amqp: Option<String>,

    /// Also serve on Kafka, and publish events there unless --amqp is given
    #[arg(long, value_name = "SERVERS")]
    pub kafka: Option<String>,

    /// Also serve on ZeroMQ, binding these two endpoints
    #[arg(long, value_name = "ROUTER,PUBLISHER", value_parser = endpoints)]
    pub zeromq: Option<(String, String)>,

    /// How long a stop waits for running work before it cancels it
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    pub drain_timeout: Duration,
}

impl Flags {
    /// Exits if they are wrong. clap quotes what it cannot use, which may be a URL with a password.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            for quote in [ContextKind::InvalidArg, ContextKind::InvalidValue] {
                let text = error.get(quote).map(ToString::to_string);
                if let Some((_, host)) = text.unwrap_or_default().rsplit_once('@') {
                    error.insert(quote, ContextValue::String(format!("...@{host}")));
                }
            }
            error.exit()
        })
    }
}

fn address(text: &str) -> io::Result<SocketAddr> {
    let ipv4_first = text.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    ipv4_first.ok_or(io::ErrorKind::AddrNotAvailable.into())
}

fn endpoints(text: &str) -> Result<(String, String), &'static str> {
    match Vec::from_iter(text.split(','))[..] {
        [router, publisher] => Ok((router.into(), publisher.into())),
        _ => Err("expected two endpoints, with a comma between them"),
    }
}

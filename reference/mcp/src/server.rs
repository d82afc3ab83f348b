//! The serving side.

mod cancellations;
mod pipe;
mod stdio;
mod tools;
mod web;
mod weight;

use std::io;
use std::sync::{Arc, OnceLock};

use axum::Router;
use busproof::Bus;
use busproof::transport::{Dispatcher, Mount, Probe, Server, Transport, Usage, async_trait};
use busproof_http::budget::Budget;
use tokio::io::{AsyncRead, AsyncWrite};

use self::tools::Tools;
use crate::catalog::Catalog;

const DEFAULT_BODY_BYTES: usize = 10 << 20;

/// Offers a bus's [tools](busproof::Tool) to MCP clients. Its other operations are invisible.
///
/// Add a clone to one bus as a transport. The bus is not ready until the server's
/// [`router`](Self::router) has been asked for, or it [serves stdio](Self::serve_stdio).
#[derive(Clone)]
pub struct McpServer {
    shared: Arc<Shared>,
    max_body_bytes: usize,
    budget: Budget,
    origins: Vec<String>,
}

#[derive(Default)]
struct Shared {
    mount: Mount,
    application: OnceLock<String>,
    catalog: OnceLock<Catalog>,
}

impl Default for McpServer {
    fn default() -> Self {
        Self::new()
    }
}

impl McpServer {
    /// A server that takes requests of up to 10 MiB.
    pub fn new() -> Self {
        Self::with_body_limit(DEFAULT_BODY_BYTES)
    }

    /// A server that refuses HTTP bodies and stdio lines over `max_body_bytes`. Each is held in
    /// memory whole. An HTTP body may have 100,000 JSON values, or that many for each 10 MiB of a
    /// larger limit.
    pub fn with_body_limit(max_body_bytes: usize) -> Self {
        Self {
            shared: Arc::default(),
            max_body_bytes,
            budget: Budget::new(max_body_bytes),
            origins: Vec::new(),
        }
    }

    /// Lets web pages of `origin` call, such as `https://app.example.com`. By default none may.
    ///
    /// It holds for this value and for clones made from now on.
    #[must_use]
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.origins.push(origin.to_owned());
        self
    }

    /// Streamable HTTP at [`/mcp`](crate::PATH), to be [merged](Router::merge) with other routes.
    #[must_use = "the route must be mounted in a server"]
    pub fn router(&self) -> Router {
        self.shared.mount.mark_mounted();
        web::router(self)
    }

    /// [`serve_io`](Self::serve_io) on the standard input and output, which nothing else may use.
    ///
    /// Neither a silent input nor a full output keeps the process from exiting afterwards.
    pub async fn serve_stdio(&self, bus: &Bus) -> io::Result<()> {
        self.serve_io(bus, stdio::input()?, stdio::output()?).await
    }

    /// Serves one client, a JSON message to a line. `bus` is the one that has this server.
    ///
    /// It returns once the input has ended or the bus has stopped, and every answer that is owed
    /// has been written. It fails if the output breaks, or is not read within the bus's
    /// [`close_timeout`](busproof::Settings::close_timeout) after the stop.
    pub async fn serve_io(
        &self,
        bus: &Bus,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        self.shared.mount.mark_mounted();
        pipe::serve(self.tools(), bus, input, output, self.max_body_bytes).await
    }

    fn tools(&self) -> Tools {
        Tools(self.shared.clone())
    }
}

#[async_trait]
impl Transport for McpServer {
    fn check(&self, usage: &Usage) -> Vec<String> {
        // Clients may ask for the name before the start, and only a usage has it.
        let application = &self.shared.application;
        application.get_or_init(|| usage.application.to_string());

        let mut problems = Catalog::problems(&usage.served, usage);
        if usage.served.iter().all(|served| served.tool.is_none()) {
            problems.push("it serves no tool; mark a method `#[operation(tool)]`".to_owned());
        }
        problems.extend(self.origins.iter().filter_map(|o| web::origin_problem(o)));
        problems.extend(self.shared.mount.problem());
        problems
    }

    fn server(&self) -> Option<&dyn Server> {
        Some(self)
    }

    fn probe(&self) -> Option<&dyn Probe> {
        Some(&self.shared.mount)
    }
}

impl Server for McpServer {
    fn attach(&self, dispatcher: Dispatcher) {
        let Shared { mount, catalog, .. } = &*self.shared;
        mount.attach(dispatcher);
        catalog.get_or_init(|| Catalog::new(mount.operations()).0);
    }
}

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{
    Assurance, Outgoing, Probe, Sender, Subscriber, Subscription, SubscriptionSpec, Transport,
    TransportError, TransportErrorKind, Usage, async_trait,
};
use busproof::wire::Envelope;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::endpoint::Side;
use crate::run::{Deathwatch, Lasting, Run};
use crate::server::Listeners;
use crate::{MAX_CHANNEL_BYTES, ZeroMqOptions, client, inbound, outbound, socket};

/// How long peers get to close their ends. To close ours first, with input unread, would reset
/// the connection and discard what we wrote last.
const FAREWELL: Duration = Duration::from_millis(250);

/// A ZeroMQ server or client, for one bus. Clones are handles to the same transport.
#[derive(Clone)]
pub struct ZeroMq {
    lasting: Arc<Lasting>,
    open: Arc<Mutex<Option<Open>>>,
}

struct Open {
    run: Arc<Run>,
    bound: Option<[SocketAddr; 2]>,
    socket_loop: Option<AbortOnDropHandle<()>>,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.run.close();
    }
}

impl ZeroMq {
    /// A server. It binds both endpoints when the bus starts.
    pub fn bind(options: ZeroMqOptions) -> Self {
        Self::new(Side::Server, options)
    }

    /// A client. It connects to both endpoints whenever a server is there.
    pub fn connect(options: ZeroMqOptions) -> Self {
        Self::new(Side::Client, options)
    }

    /// Removes and returns the parked messages, oldest first. They outlast a stop of the bus.
    pub fn take_dead_letters(&self) -> Vec<Envelope> {
        self.lasting.dead_letters.take()
    }

    /// How many dead letters have ever been discarded to make room for newer ones.
    pub fn discarded_dead_letters(&self) -> u64 {
        self.lasting.dead_letters.discarded()
    }

    /// The addresses of the router and the publisher, while this is an open server.
    pub fn bound_endpoints(&self) -> Option<[SocketAddr; 2]> {
        self.open.lock().as_ref()?.bound
    }

    /// How many clients would get a message that this server sent on `channel` now.
    pub fn subscribers(&self, channel: &str) -> usize {
        self.run().map_or(0, |run| run.routes.subscribers(channel))
    }

    fn new(side: Side, options: ZeroMqOptions) -> Self {
        let lasting = Lasting {
            side,
            options,
            dead_letters: Default::default(),
            log: Default::default(),
        };
        Self {
            lasting: Arc::new(lasting),
            open: Arc::default(),
        }
    }

    fn run(&self) -> Result<Arc<Run>, TransportError> {
        let run = self.open.lock().as_ref().map(|open| open.run.clone());
        let run = run.ok_or_else(|| {
            TransportError::new(
                TransportErrorKind::Unreachable,
                "the ZeroMQ transport is not open",
            )
        })?;
        run.ensure_alive()?;
        Ok(run)
    }
}

#[async_trait]
impl Transport for ZeroMq {
    fn check(&self, usage: &Usage) -> Vec<String> {
        let Lasting { side, options, .. } = &*self.lasting;
        let mut problems = options.validate(*side).err().unwrap_or_default();
        let subscribed = usage.subscriptions.iter().map(|spec| &spec.channel);
        for channel in usage.sends.iter().chain(subscribed) {
            if channel.len() > MAX_CHANNEL_BYTES {
                problems.push(format!(
                    "the channel `{channel}` is over {MAX_CHANNEL_BYTES} bytes"
                ));
            }
        }
        problems
    }

    async fn open(&self, usage: &Usage) -> Result<(), TransportError> {
        let invalid = |cause: &str| TransportError::new(TransportErrorKind::Invalid, cause);
        let Lasting { side, options, .. } = &*self.lasting;
        let endpoints = options
            .validate(*side)
            .map_err(|all| invalid(&all.join("; ")))?;
        socket::check_directory(&options.socket_directory)?;
        let run = Arc::new(Run::new(self.lasting.clone(), usage));
        let (bound, work) = match side {
            Side::Server => {
                let listeners = Listeners::bind(&endpoints).await?;
                (
                    Some(listeners.addresses),
                    listeners.serve(run.clone()).boxed(),
                )
            }
            Side::Client => (None, client::stay_connected(run.clone(), endpoints).boxed()),
        };
        let mut open = self.open.lock();
        if open
            .as_ref()
            .is_some_and(|open| open.run.cause_of_end().is_none())
        {
            return Err(invalid(
                "the ZeroMQ transport is already open: give each bus its own",
            ));
        }
        let socket_loop = tokio::spawn(socket_loop(Deathwatch(run.clone()), work));
        *open = Some(Open {
            run,
            bound,
            socket_loop: Some(AbortOnDropHandle::new(socket_loop)),
        });
        Ok(())
    }

    async fn close(&self) -> Result<(), TransportError> {
        let Some(mut open) = self.open.lock().take() else {
            return Ok(());
        };
        open.run.sends.close();
        let flushed = open.run.ended.run_until_cancelled(open.run.sends.wait());
        let _ = timeout(self.lasting.options.linger, flushed).await;
        open.run.close();
        if let Some(socket_loop) = open.socket_loop.take() {
            // An error is a death, which has been logged.
            let _ = socket_loop.await;
        }
        Ok(())
    }

    fn sender(&self) -> Option<&dyn Sender> {
        Some(self)
    }

    fn subscriber(&self) -> Option<&dyn Subscriber> {
        Some(self)
    }

    fn probe(&self) -> Option<&dyn Probe> {
        Some(self)
    }
}

/// `work` makes connections until the run ends, and returns the tasks of those that are left.
async fn socket_loop(_watch: Deathwatch, work: impl Future<Output = JoinSet<()>>) {
    let mut connections = work.await;
    let ended = async { while connections.join_next().await.is_some() {} };
    let _ = timeout(FAREWELL, ended).await;
    connections.shutdown().await;
}

#[async_trait]
impl Sender for ZeroMq {
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        outbound::send(&*self.run()?, message).await
    }
}

#[async_trait]
impl Subscriber for ZeroMq {
    async fn subscribe(
        &self,
        spec: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        inbound::subscribe(self.run()?, spec)
    }

    fn is_durable(&self) -> bool {
        false
    }
}

#[async_trait]
impl Probe for ZeroMq {
    async fn check(&self) -> Result<Assurance, TransportError> {
        self.run()?;
        Ok(match self.lasting.side {
            Side::Server => Assurance::Ready,
            Side::Client => Assurance::Unknown,
        })
    }
}

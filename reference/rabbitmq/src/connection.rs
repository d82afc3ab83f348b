//! Connections to the broker, made when they are needed and made again when they are lost.
//!
//! lapin's own recovery stays off: it would hide a reconnect, which must revoke deliveries.

mod mend;
mod reactor;
mod socket;

use std::sync::Arc;

use busproof::transport::TransportError;
use futures_util::{FutureExt, StreamExt};
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::uri::AMQPUri;
use lapin::{Channel, ConnectionProperties};
use tokio::sync::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::socket::Socket;
use crate::pace::Pace;
use crate::{RabbitMqOptions, failure};

/// One connection at a time, shared by those who need it.
pub(crate) struct Link {
    options: Arc<RabbitMqOptions>,
    uri: AMQPUri,
    /// What the broker's tools show.
    name: String,
    /// Ends every socket at once, whatever lapin is waiting for.
    severed: CancellationToken,
    current: parking_lot::Mutex<Option<Arc<Connection>>>,
    /// Held while connecting, so that all users together make one attempt in each interval.
    pace: Mutex<Pace>,
}

impl Link {
    pub fn new(
        options: Arc<RabbitMqOptions>,
        mut uri: AMQPUri,
        name: String,
        severed: CancellationToken,
    ) -> Self {
        let heartbeat = options.heartbeat.as_secs().try_into().unwrap_or(u16::MAX);
        uri.query.heartbeat.get_or_insert(heartbeat);
        Self {
            pace: Mutex::new(Pace::new(options.recovery_interval)),
            current: Default::default(),
            options,
            uri,
            name,
            severed,
        }
    }

    /// The open connection, or else the outcome of one attempt to make one.
    pub async fn connection(&self) -> Result<Arc<Connection>, TransportError> {
        let mut pace = self.pace.lock().await;
        if let Some(connection) = self.open_connection() {
            return Ok(connection);
        }
        pace.turn().await;
        let connecting = failure::within(self.options.operation_timeout, "connect", self.connect());
        let connection = Arc::new(connecting.await?);
        *self.current.lock() = Some(connection.clone());
        Ok(connection)
    }

    /// Says goodbye, if there is anybody to hear it.
    pub async fn close(&self) -> Result<(), TransportError> {
        // lapin writes nothing to a blocked connection.
        match self
            .open_connection()
            .filter(|connection| !connection.is_blocked())
        {
            Some(connection) => (connection.amqp.close(REPLY_SUCCESS, "closing".into()).await)
                .map_err(|error| failure::of_operation("close the connection", &error)),
            None => Ok(()),
        }
    }

    fn open_connection(&self) -> Option<Arc<Connection>> {
        let mut current = self.current.lock();
        current.take_if(|connection| !connection.is_open());
        current.clone()
    }

    async fn connect(&self) -> Result<Connection, TransportError> {
        let severed = self.severed.child_token();
        let socket_guard = severed.clone().drop_guard();
        let socket = Socket::connect(&self.uri, &self.options, severed.clone()).await?;
        let properties =
            ConnectionProperties::default().with_connection_name(self.name.as_str().into());
        let amqp = reactor::log_in(socket, self.uri.clone(), properties, severed).await;
        Ok(Connection {
            amqp: amqp.map_err(|error| failure::of_operation("log in", &error))?,
            _socket: socket_guard,
        })
    }
}

/// A connection whose socket, and with it lapin's thread, ends when it is dropped.
pub(crate) struct Connection {
    amqp: lapin::Connection,
    _socket: DropGuard,
}

impl Connection {
    pub fn is_open(&self) -> bool {
        self.amqp.status().connected()
    }

    /// Whether the broker has stopped reading from it, because of a memory or disk alarm.
    pub fn is_blocked(&self) -> bool {
        self.amqp.status().blocked()
    }

    /// Whether both it and its `channel` are open.
    pub fn carries(&self, channel: &Channel) -> bool {
        self.is_open() && channel.status().connected()
    }

    pub fn frame_max(&self) -> usize {
        self.amqp.configuration().frame_max() as usize
    }

    pub async fn channel(&self) -> Result<Channel, TransportError> {
        let channel = self.amqp.create_channel().await;
        channel.map_err(|error| failure::of_operation("open a channel", &error))
    }

    /// Returns once its `channel` has ended, with the cause.
    pub async fn loses(&self, channel: &Channel) -> TransportError {
        let mut events = std::pin::pin!(self.amqp.events_listener());
        let mut cause = "it has ended".to_owned();
        while self.carries(channel) {
            match events.next().await {
                Some(lapin::Event::Error(error)) => cause = error.to_string(),
                Some(_) => {}
                None => break,
            }
        }
        failure::unreachable(format_args!("lost the channel: {cause}"))
    }
}

/// Closes a channel. The broker answers once it has dealt with all that was sent on it before.
pub(crate) async fn close_channel(channel: &Channel) -> Result<(), TransportError> {
    let closed = channel.close(REPLY_SUCCESS, "closing".into()).await;
    closed.map_err(|error| failure::of_operation("close a channel", &error))
}

/// Sends a frame without waiting. lapin queues it on the first poll, and a failure can only mean
/// that the channel has ended.
pub(crate) fn enqueue(frame: impl Future) {
    let _ = frame.now_or_never();
}

//! Declares a subscription's queues on a channel apart from its consumer's. A refused declaration
//! closes its channel, and must not take the deliveries with it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::transport::{SubscriptionSpec, TransportError};
use lapin::Channel;
use tokio::sync::Mutex;

use crate::connection::{Connection, close_channel};
use crate::layout::Layout;
use crate::topology::Queue;
use crate::{RabbitMqOptions, failure};

/// The queues of one subscription, on one connection.
pub(super) struct Declarer {
    pub connection: Arc<Connection>,
    pub source: Queue,
    pub dead_letters: Option<Queue>,
    timeout: Duration,
    /// One declaration at a time, so that a refusal reaches only its own caller.
    desk: Mutex<Desk>,
}

#[derive(Default)]
struct Desk {
    channel: Option<Channel>,
    /// When the last successful declaration of the dead-letter queue began.
    dead_letters_declared: Option<Instant>,
    /// Whether the last renewal of the binding failed or was dropped.
    is_binding_suspect: bool,
}

impl Declarer {
    pub fn new(
        connection: Arc<Connection>,
        options: &RabbitMqOptions,
        layout: Layout,
        spec: &SubscriptionSpec,
    ) -> Result<Self, TransportError> {
        Ok(Self {
            connection,
            source: Queue::source(options, layout, spec)?,
            dead_letters: Queue::dead_letters(options, layout, spec)?,
            timeout: options.operation_timeout,
            desk: Mutex::default(),
        })
    }

    /// Declares everything, so that there is a place to park before anything can be delivered.
    pub async fn declare(&self) -> Result<(), TransportError> {
        self.declare_dead_letters().await?;
        let mut desk = self.desk.lock().await;
        self.source.declare(&self.channel(&mut desk).await?).await
    }

    /// Returns once the dead-letter queue was seen to exist and be bound, after this call began.
    /// Calls that wait together share one declaration.
    pub async fn declare_dead_letters(&self) -> Result<(), TransportError> {
        let (asked, Some(queue)) = (Instant::now(), &self.dead_letters) else {
            return Ok(());
        };
        failure::within(self.timeout, "declare the dead-letter queue", async {
            let mut desk = self.desk.lock().await;
            if desk.dead_letters_declared <= Some(asked) {
                let began = Instant::now();
                queue.declare(&self.channel(&mut desk).await?).await?;
                desk.dead_letters_declared = Some(began);
            }
            Ok(())
        })
        .await
    }

    /// Restores the exchange and the binding. The broker tells a consumer of the loss of neither.
    pub async fn rebind(&self) -> Result<(), TransportError> {
        let mut desk = self.desk.lock().await;
        let channel = self.channel(&mut desk).await?;
        match std::mem::replace(&mut desk.is_binding_suspect, true) {
            true => self.source.replace_binding(&channel).await?,
            false => self.source.bind(&channel).await?,
        }
        self.source.check_exchange(&channel).await?;
        desk.is_binding_suspect = false;
        Ok(())
    }

    /// Closes its channel, and deletes the source queue if that is this subscription's alone.
    /// Returns how many messages went with the queue.
    pub async fn retire(&self) -> Result<u64, TransportError> {
        if !self.connection.is_open() {
            return Ok(0);
        }
        let mut desk = self.desk.lock().await;
        let (channel, mut deleted) = (self.channel(&mut desk).await?, 0);
        if self.source.exclusive {
            let failed =
                |error| failure::of_operation(format_args!("delete {}", self.source), &error);
            let deleting = channel.queue_delete(self.source.name.clone(), Default::default());
            deleted = deleting.await.map_err(failed)?;
        }
        close_channel(&channel).await?;
        Ok(deleted.into())
    }

    async fn channel(&self, desk: &mut Desk) -> Result<Channel, TransportError> {
        match &desk.channel {
            Some(channel) if self.connection.carries(channel) => Ok(channel.clone()),
            _ => Ok(desk
                .channel
                .insert(self.connection.channel().await?)
                .clone()),
        }
    }
}

//! The life cycle, sending and the probe.

use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{
    Assurance, Audience, Intent, Outgoing, Probe, Sender, Subscriber, Subscription,
    SubscriptionSpec, Transport, TransportError, TransportErrorKind as Kind, Usage, async_trait,
};
use parking_lot::Mutex;

use crate::connection::{Link, Result, interrupted};
use crate::{NatsOptions, format, queue, replies};

/// The transport. A channel is a stream, and a group is a durable pull consumer of it.
pub struct Nats {
    options: NatsOptions,
    link: Mutex<Option<Arc<Link>>>,
}

impl Nats {
    /// A transport that connects when its bus starts.
    pub fn new(options: NatsOptions) -> Self {
        Self {
            options,
            link: Mutex::new(None),
        }
    }

    fn link(&self) -> Result<Arc<Link>> {
        let closed = || TransportError::new(Kind::Unreachable, "the transport is not open");
        self.link.lock().clone().ok_or_else(closed)
    }

    fn replace_link(&self, link: Option<Arc<Link>>) {
        if let Some(old) = std::mem::replace(&mut *self.link.lock(), link) {
            old.closed.cancel();
        }
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        self.replace_link(None);
    }
}

#[async_trait]
impl Transport for Nats {
    fn check(&self, _: &Usage) -> Vec<String> {
        let mut mistakes = Vec::new();
        if self.options.lease < Duration::from_secs(1) {
            mistakes.push("`lease` must be at least 1 s".to_owned());
        }
        if self.options.max_body_bytes == 0 {
            mistakes.push("`max_body_bytes` must be at least 1".to_owned());
        }
        mistakes
    }

    async fn open(&self, _: &Usage) -> Result<()> {
        self.replace_link(Some(Link::open(self.options.clone()).await?));
        Ok(())
    }

    /// Every send and settlement waits for its confirmation, so there is nothing to flush.
    async fn close(&self) -> Result<()> {
        self.replace_link(None);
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

#[async_trait]
impl Sender for Nats {
    async fn send(&self, message: &Outgoing) -> Result<()> {
        let (envelope, limit) = (&message.envelope, self.options.max_body_bytes);
        if envelope.body.len() > limit {
            let cause = format!("the body is over the limit of {limit} bytes");
            return Err(TransportError::new(Kind::TooLarge, cause));
        }
        let connection = self.link()?.connection()?;
        let name = format::name(&[&self.options.prefix, &message.channel]);
        if message.intent == Intent::Reply {
            return replies::send(&connection, name, envelope).await;
        }
        let stored = connection.store(&name, envelope).await?;
        if stored && !message.intent.needs_recipient() {
            return Ok(());
        }
        // A stream without consumers confirms what it discards, and one that is still starting
        // is as silent as one that does not exist.
        let consumed = match connection.api(&format!("STREAM.INFO.{name}"), None).await {
            Ok(info) => info["state"]["consumer_count"] != 0,
            Err(error) if error.kind() == Kind::Unroutable => false,
            Err(error) => return Err(error.perhaps_delivered()),
        };
        if consumed && !stored {
            Err(TransportError::new(Kind::Rejected, "the stream is away"))
        } else if !consumed && message.intent.needs_recipient() {
            Err(TransportError::new(Kind::Unroutable, "nobody subscribes"))
        } else {
            Ok(())
        }
    }
}

#[async_trait]
impl Subscriber for Nats {
    async fn subscribe(&self, spec: &SubscriptionSpec) -> Result<Box<dyn Subscription>> {
        match spec.audience {
            Audience::Replies => replies::subscribe(self.link()?, &spec.channel).await,
            _ => queue::subscribe(self.link()?, spec).await,
        }
    }

    fn is_durable(&self) -> bool {
        true
    }
}

#[async_trait]
impl Probe for Nats {
    async fn check(&self) -> Result<Assurance> {
        let link = self.link()?;
        link.connection()?.api("INFO", None).await?;
        match link.is_recovering() {
            true => Err(interrupted("a subscription is being restored")),
            false => Ok(Assurance::Ready),
        }
    }
}

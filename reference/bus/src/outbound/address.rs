use busproof_wire::{Envelope, Text};

use crate::transport::{Intent, Outgoing};

/// Where the answers to a message go.
#[derive(Clone, PartialEq)]
pub(crate) struct ReturnAddress {
    channel: Text,
    correlation_id: Option<Text>,
}

impl ReturnAddress {
    /// None unless the request names a reply channel.
    pub fn of(request: &Envelope) -> Option<Self> {
        Self::known_as(request, request.correlation_id())
    }

    /// The reply channel of `message`, on which its sender awaits `id`.
    pub fn known_as(message: &Envelope, id: Option<&Text>) -> Option<Self> {
        Some(Self {
            channel: message.reply_channel()?.clone(),
            correlation_id: id.cloned(),
        })
    }

    pub fn id(&self) -> Option<Text> {
        self.correlation_id.clone()
    }

    pub fn message(&self, envelope: Envelope) -> Outgoing {
        Outgoing {
            channel: self.channel.clone(),
            intent: Intent::Reply,
            envelope,
        }
    }
}

use busproof_wire::{Envelope, Headers, header};

/// An amount of a stream, counted from its beginning.
#[derive(Clone, Copy, Default)]
pub(crate) struct Credit {
    pub items: u64,
    pub bytes: u64,
}

impl Credit {
    /// What a caller grants in `message`. One that counts no bytes sets them no limit.
    pub fn of(message: &Envelope) -> Option<Self> {
        Some(Self {
            items: message.number(header::STREAM_CREDIT)?,
            bytes: message
                .number(header::STREAM_CREDIT_BYTES)
                .unwrap_or(u64::MAX),
        })
    }

    pub fn write(self, headers: &mut Headers) {
        headers.set(header::STREAM_CREDIT, self.items.to_string());
        headers.set(header::STREAM_CREDIT_BYTES, self.bytes.to_string());
    }

    pub fn count(&mut self, item: &[u8]) {
        self.items += 1;
        self.bytes += item.len() as u64;
    }

    /// Grants may pass each other, and none takes anything back.
    pub fn raise(&mut self, grant: Self) {
        self.items = self.items.max(grant.items);
        self.bytes = self.bytes.max(grant.bytes);
    }

    /// Whether there is room for one more item, of any size.
    pub fn exceeds(self, used: Self) -> bool {
        self.items > used.items && self.bytes > used.bytes
    }

    pub fn plus(self, more: Self) -> Self {
        Self {
            items: self.items + more.items,
            bytes: self.bytes + more.bytes,
        }
    }
}

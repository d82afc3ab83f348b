//! Which client a reply channel belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use super::Link;

const CHANNELS_PER_CLIENT: usize = 8192;
const MAX_NAME_BYTES: usize = 255;
const OUR_CLIENT: &str = "busproof-";

/// The secret lets a client take its reply channels back from an earlier connection that the
/// server still believes in. The rest differs, since libzmq ignores a peer whose identity it has.
pub(crate) fn client_identity(secret: &str, connection: u64) -> Bytes {
    format!("{OUR_CLIENT}{secret}-{connection}").into()
}

/// The secret and the connection's number, if the peer is a client of ours.
fn lineage(link: &Link) -> Option<(&str, u64)> {
    let identity = str::from_utf8(&link.identity).ok()?;
    let (secret, connection) = identity.strip_prefix(OUR_CLIENT)?.split_once('-')?;
    Some((secret, connection.parse().ok()?))
}

#[derive(Default)]
pub(super) struct ReplyTable {
    owners: HashMap<Arc<str>, Arc<Link>>,
    /// By the address of each link, what it has claimed, and how many answers it awaits there.
    claims: HashMap<usize, HashMap<Arc<str>, u64>>,
}

fn key(link: &Arc<Link>) -> usize {
    Arc::as_ptr(link).addr()
}

impl ReplyTable {
    /// `last` says that a call there is about to have had all its answers.
    pub fn owner(&mut self, channel: &str, last: bool) -> Option<Arc<Link>> {
        let owner = self.owners.get(channel)?.clone();
        if let Some(awaited) = self.awaited(channel, &owner) {
            *awaited = awaited.saturating_sub(last.into());
        }
        Some(owner)
    }

    /// The error says why replies on `channel` cannot go to `link`.
    pub fn claim(
        &mut self,
        channel: &str,
        link: &Arc<Link>,
        awaits: bool,
    ) -> Result<(), &'static str> {
        if self.is_free_for(channel, link)? {
            self.make_room(link)?;
            let channel = Arc::<str>::from(channel);
            self.owners.insert(channel.clone(), link.clone());
            self.claims.entry(key(link)).or_default().insert(channel, 0);
        }
        if let Some(awaited) = self.awaited(channel, link) {
            *awaited += u64::from(awaits);
        }
        Ok(())
    }

    pub fn forget(&mut self, link: &Arc<Link>) {
        for channel in self.claims.remove(&key(link)).unwrap_or_default().keys() {
            give_up(&mut self.owners, channel, link);
        }
    }

    fn awaited(&mut self, channel: &str, link: &Arc<Link>) -> Option<&mut u64> {
        self.claims.get_mut(&key(link))?.get_mut(channel)
    }

    /// False if the channel is to stay as it is.
    fn is_free_for(&self, channel: &str, link: &Arc<Link>) -> Result<bool, &'static str> {
        let free = match self.owners.get(channel) {
            None if channel.len() > MAX_NAME_BYTES => Err("its reply channel is over 255 bytes")?,
            None => true,
            Some(owner) if Arc::ptr_eq(owner, link) => false,
            Some(owner) => match lineage(owner).zip(lineage(link)) {
                Some((owner, claimant)) if owner.0 == claimant.0 => claimant.1 > owner.1,
                _ => Err("its reply channel belongs to another client")?,
            },
        };
        // The messages of a closed link outlast it, and are handled with nobody to answer.
        Ok(free && !link.is_closed())
    }

    /// Only channels on which nothing is awaited go, or a handler would run for nothing.
    fn make_room(&mut self, link: &Arc<Link>) -> Result<(), &'static str> {
        let claims = self.claims.entry(key(link)).or_default();
        if claims.len() >= CHANNELS_PER_CLIENT {
            for (idle, _) in claims.extract_if(|_, awaited| *awaited == 0) {
                give_up(&mut self.owners, &idle, link);
            }
        }
        match claims.len() < CHANNELS_PER_CLIENT {
            true => Ok(()),
            false => Err("its sender awaits answers on over 8192 reply channels"),
        }
    }
}

fn give_up(owners: &mut HashMap<Arc<str>, Arc<Link>>, channel: &str, link: &Arc<Link>) {
    if owners
        .get(channel)
        .is_some_and(|owner| Arc::ptr_eq(owner, link))
    {
        owners.remove(channel);
    }
}

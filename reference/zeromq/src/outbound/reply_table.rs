//! Which client a reply channel belongs to.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use bytes::Bytes;

use super::Link;

const CHANNELS_PER_CLIENT: usize = 4096;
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
    /// By the address of each link, what it has claimed, oldest first.
    claims: HashMap<usize, VecDeque<Arc<str>>>,
}

fn key(link: &Arc<Link>) -> usize {
    Arc::as_ptr(link).addr()
}

impl ReplyTable {
    pub fn owner(&self, channel: &str) -> Option<Arc<Link>> {
        self.owners.get(channel).cloned()
    }

    /// The error says why replies on `channel` cannot go to `link`.
    pub fn claim(&mut self, channel: &str, link: &Arc<Link>) -> Result<(), &'static str> {
        if let Some(owner) = self.owners.get(channel) {
            if Arc::ptr_eq(owner, link) {
                return Ok(());
            }
            match lineage(owner)
                .zip(lineage(link))
                .filter(|(a, b)| a.0 == b.0)
            {
                Some((owner, claimant)) if claimant.1 > owner.1 => {}
                Some(_) => return Ok(()),
                None => return Err("its reply channel belongs to another client"),
            }
        }
        if channel.len() > MAX_NAME_BYTES {
            return Err("its reply channel is over 255 bytes");
        }
        // Its messages outlast it, and are handled with nobody to answer.
        if link.is_closed() {
            return Ok(());
        }
        let channel = Arc::<str>::from(channel);
        self.owners.insert(channel.clone(), link.clone());
        let claims = self.claims.entry(key(link)).or_default();
        claims.push_back(channel);
        if claims.len() > CHANNELS_PER_CLIENT
            && let Some(oldest) = claims.pop_front()
        {
            self.give_up(&oldest, link);
        }
        Ok(())
    }

    pub fn forget(&mut self, link: &Arc<Link>) {
        for channel in self.claims.remove(&key(link)).unwrap_or_default() {
            self.give_up(&channel, link);
        }
    }

    fn give_up(&mut self, channel: &str, link: &Arc<Link>) {
        if self
            .owners
            .get(channel)
            .is_some_and(|owner| Arc::ptr_eq(owner, link))
        {
            self.owners.remove(channel);
        }
    }
}

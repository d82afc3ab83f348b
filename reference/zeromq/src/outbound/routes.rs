//! Which connections a message goes to.

use std::sync::Arc;

use busproof::transport::Intent;
use bytes::Bytes;
use parking_lot::Mutex;

use super::link::{Lane, Link};
use super::parcel::Parcel;
use super::reply_table::ReplyTable;
use crate::ZeroMqOptions;
use crate::endpoint::Side;
use crate::room::Room;
use crate::socket::Role;

/// Each client has a queue of replies to itself, so there may be many.
const REPLY_QUEUE_BYTES: usize = 1 << 20;

pub(crate) struct Routes {
    /// A client's only route, which outlasts its connections.
    server: Option<Arc<Link>>,
    subscribers: Mutex<Vec<Arc<Link>>>,
    publishing: Lane,
    /// For the answers that their senders do not wait for, to all clients together.
    pub(super) unawaited: Room,
    /// None where replies are published.
    replies: Option<Mutex<ReplyTable>>,
}

pub(super) enum Route<'r> {
    Server(&'r Link),
    Caller(Arc<Link>),
    Subscribers(&'r Routes),
}

impl Routes {
    pub fn new(side: Side, dotnet: bool, options: &ZeroMqOptions) -> Self {
        let lane = || Lane::new(options.high_watermark, options.queue_bytes);
        Self {
            server: (side == Side::Client).then(|| Link::new(Bytes::new(), lane())),
            subscribers: Mutex::default(),
            publishing: lane(),
            unawaited: Room::new(usize::MAX, options.queue_bytes),
            replies: (side == Side::Server && !dotnet).then(Mutex::default),
        }
    }

    /// The queue of a new connection.
    pub fn join(&self, role: &Role, identity: &Bytes, options: &ZeroMqOptions) -> Arc<Link> {
        if let (Role::Dealer(_), Some(server)) = (role, &self.server) {
            return server.clone();
        }
        let bytes = options.queue_bytes.min(REPLY_QUEUE_BYTES);
        let link = Link::new(identity.clone(), Lane::new(options.high_watermark, bytes));
        if *role == Role::Publisher {
            self.subscribers.lock().push(link.clone());
        }
        link
    }

    /// The connection of `link` will write nothing more.
    pub fn leave(&self, link: &Arc<Link>) {
        if self
            .server
            .as_ref()
            .is_some_and(|server| Arc::ptr_eq(server, link))
        {
            return link.rewind();
        }
        link.close();
        self.subscribers
            .lock()
            .retain(|other| !Arc::ptr_eq(other, link));
        if let Some(replies) = &self.replies {
            replies.lock().forget(link);
        }
    }

    /// See [`ReplyTable::claim`].
    pub fn claim(
        &self,
        reply_channel: &str,
        link: &Arc<Link>,
        awaits: bool,
    ) -> Result<(), &'static str> {
        let claim = |replies: &Mutex<ReplyTable>| replies.lock().claim(reply_channel, link, awaits);
        self.replies.as_ref().map_or(Ok(()), claim)
    }

    pub fn subscribers(&self, channel: &str) -> usize {
        let subscribers = self.subscribers.lock();
        subscribers
            .iter()
            .filter(|link| link.topics.matches(channel.as_bytes()))
            .count()
    }

    /// None for a reply whose caller has gone. `last` says that it ends a call.
    pub(super) fn find(&self, channel: &str, intent: Intent, last: bool) -> Option<Route<'_>> {
        match (&self.server, &self.replies) {
            (Some(server), _) => Some(Route::Server(server)),
            (None, Some(replies)) if intent == Intent::Reply => {
                replies.lock().owner(channel, last).map(Route::Caller)
            }
            (None, _) => Some(Route::Subscribers(self)),
        }
    }
}

impl Route<'_> {
    pub fn lane(&self) -> &Lane {
        match self {
            Self::Server(link) => &link.lane,
            Self::Caller(link) => &link.lane,
            Self::Subscribers(routes) => &routes.publishing,
        }
    }

    /// Whether a recipient that goes away simply is none any more.
    pub fn may_find_nobody(&self) -> bool {
        !matches!(self, Self::Server(_))
    }

    /// Returns the number of recipients.
    pub fn post(&self, parcel: Parcel) -> usize {
        let parcel = Arc::new(parcel);
        match self {
            Self::Server(link) => link.push(&parcel),
            Self::Caller(link) => link.push(&parcel),
            Self::Subscribers(routes) => {
                let subscribers = routes.subscribers.lock();
                let wanting = subscribers
                    .iter()
                    .filter(|link| link.topics.matches(&parcel.channel));
                return wanting.map(|link| link.push(&parcel)).count();
            }
        }
        1
    }
}

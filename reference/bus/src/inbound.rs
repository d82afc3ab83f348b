//! From a message that has arrived to its settlement or reply.

mod attempt;
mod dispatcher;
mod lanes;
mod pump;
mod request;
mod retry;
mod router;
mod stream;
mod turn;

pub use dispatcher::{Admitted, Dispatcher, Routed};
pub(crate) use pump::{Pumped, pump};
pub(crate) use router::{Handler, Router};

use crate::transport::SubscriptionSpec;

/// One subscription, and the handlers that it feeds.
pub(crate) struct Feed {
    pub link: usize,
    pub spec: SubscriptionSpec,
    pub concurrency: u32,
    pub router: Router,
    /// The handlers of every subscription of this bus on the same channel. A message for one of
    /// the others has its own copy there, and so is not unknown.
    pub siblings: Router,
}

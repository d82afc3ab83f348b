//! From a typed send or call to its confirmation or reply.

mod address;
mod caller;
mod options;
mod outbox;
mod replies;
mod route;
mod stream;

pub(crate) use address::ReturnAddress;
pub use caller::Caller;
pub use options::CallOptions;
pub(crate) use outbox::{Flush, FlushError, Outbox};
pub(crate) use replies::{Inbox, Replies, pump_replies};
pub(crate) use route::{Route, RouteKey, Routes};
pub use stream::ItemStream;

/// Completes when `token` is cancelled, and never if there is none.
async fn cancelled(token: Option<&tokio_util::sync::CancellationToken>) {
    match token {
        Some(token) => token.cancelled().await,
        None => std::future::pending().await,
    }
}

use std::marker::PhantomData;

use serde::Serialize;

use crate::{Context, Error};

/// Where the handler of a stream puts its items. The stream is complete when the handler returns
/// `Ok`, unless it was [cancelled](Context::cancellation) first.
pub struct Items<T>(Context, PhantomData<fn(T)>);

impl<T: Serialize> Items<T> {
    pub(crate) fn new(context: Context) -> Self {
        Self(context, PhantomData)
    }

    /// Adds an item. It waits while the caller is behind, and fails once the handler is cancelled.
    pub fn send(&self, item: &T) -> impl Future<Output = Result<(), Error>> + Send + use<'_, T> {
        let context = &self.0;
        let body = context.payloads().write(item).map_err(Error::Serialize);
        async move {
            let items = context.0.items.as_ref().and_then(|items| items.upgrade());
            let items = items.ok_or(Error::HandlerEnded)?;
            let sent = context
                .cancellation()
                .run_until_cancelled(items.send(body?));
            sent.await.and_then(Result::ok).ok_or_else(|| {
                // The reader may have gone a moment before the bus could say so.
                context.cancellation().cancel();
                Error::Cancelled
            })
        }
    }
}

impl<T> std::fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Items").finish_non_exhaustive()
    }
}

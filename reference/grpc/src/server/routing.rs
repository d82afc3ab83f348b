//! gRPC has one address for all channels, so the envelope's names must yield one.

use busproof::Operation;
use busproof::wire::{Headers, Text, header};

/// The channel on which the bus is to look for the handler. The bus checks the other names again.
pub(super) fn channel_of(operations: &[Operation], headers: &Headers) -> Option<Text> {
    let channel = headers.non_blank(header::CHANNEL);
    let contract = headers.non_blank(header::CONTRACT);
    let method = headers.non_blank(header::METHOD);
    if contract.is_none() && method.is_none() {
        return channel.cloned();
    }
    let fitting = || {
        let fits = |operation: &&Operation| {
            contract.is_none_or(|contract| *contract == operation.contract)
                && (method.is_none() || method == operation.method.as_ref())
        };
        let channels = operations.iter().filter(fits);
        channels.map(|operation| &operation.channel)
    };
    // Only a contract and a method together name a handler whatever the channel.
    let whole_name = contract.is_some() && method.is_some();
    if let Some(channel) = channel
        && (!whole_name || fitting().any(|served| served == channel))
    {
        return Some(channel.clone());
    }
    let mut channels = fitting();
    let first = channels.next()?;
    channels.all(|other| other == first).then(|| first.clone())
}

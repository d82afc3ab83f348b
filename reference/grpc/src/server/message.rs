//! The one message of a call. tonic's decoder would set aside whatever length is announced.

use axum::body::Body;
use busproof::Fault;
use busproof::wire::fault::code;
use busproof_http::budget::Budget;
use busproof_http::server::read_checked;
use bytes::Bytes;

/// A flag for compression, and the length.
const PREFIX_BYTES: usize = 5;

/// The message, of up to `limit` bytes, once the client has ended its side of the call.
pub(super) async fn read(body: &mut Body, limit: usize, budget: &Budget) -> Result<Bytes, Fault> {
    let check = |arrived: &[u8]| is_whole(arrived, limit).map(drop);
    let arrived = read_checked(body, &mut budget.charge(), check).await?;
    if arrived.is_empty() {
        return Err(invalid("the call has no message"));
    }
    if !is_whole(&arrived, limit)? {
        return Err(invalid("unexpected EOF within the message"));
    }
    Ok(arrived.slice(PREFIX_BYTES..))
}

/// Fails as soon as no further bytes could make `arrived` one good message.
fn is_whole(arrived: &[u8], limit: usize) -> Result<bool, Fault> {
    let Some((&[flag, length @ ..], message)) = arrived.split_first_chunk::<PREFIX_BYTES>() else {
        return Ok(false);
    };
    let length = u32::from_be_bytes(length) as usize;
    if flag != 0 {
        Err(invalid("the message's compression flag is set"))
    } else if length > limit {
        Err(Fault::request_too_large(limit))
    } else if message.len() > length {
        Err(invalid("the call has more than one message"))
    } else {
        Ok(message.len() == length)
    }
}

fn invalid(cause: &str) -> Fault {
    Fault::new(code::VALIDATION_FAILED, cause)
}

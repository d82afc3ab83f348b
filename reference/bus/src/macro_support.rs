//! What the output of `#[contract]` calls. It is no part of the public interface.
//!
//! These wrappers shape compile errors: each missing trait is reported once, at the user's type.
//! That is also why the calls return boxed futures. An opaque one carries its function's bounds,
//! and the compiler would report them again at every use.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Caller, Context, Empty, Endpoint, Error, HandlerError, ItemStream, Items, Operation};

/// A payload as the client needs it, or a reply as the server does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent in a message",
    label = "this must be `Serialize` and `Sync`",
    note = "add `#[derive(serde::Serialize)]` to the type"
)]
pub trait Writable: Serialize + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + Sync> Writable for T {}

/// A payload as the server needs it, or a reply as the client does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a message",
    label = "this must be `DeserializeOwned` and `Send`",
    note = "add `#[derive(serde::Deserialize)]` to the type"
)]
pub trait Readable: DeserializeOwned + Send + 'static {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + Send + 'static> Readable for T {}

/// See [`Caller::request`].
pub fn request<'a, P: Writable, R: Readable>(
    caller: &'a Caller,
    operation: usize,
    payload: &'a P,
) -> BoxFuture<'a, Result<R, Error>> {
    Box::pin(caller.request(operation, payload))
}

/// See [`Caller::stream`].
pub fn stream<'a, P: Writable, T: Readable>(
    caller: &'a Caller,
    operation: usize,
    payload: &'a P,
) -> BoxFuture<'a, Result<ItemStream<T>, Error>> {
    Box::pin(caller.stream(operation, payload))
}

/// Where the handler with this context puts its items.
pub fn items<T: Writable>(context: &Context) -> Items<T> {
    Items::new(context.clone())
}

/// See [`Caller::send`].
pub fn send<'a, P: Writable>(
    caller: &'a Caller,
    operation: usize,
    payload: &'a P,
) -> BoxFuture<'a, Result<(), Error>> {
    Box::pin(caller.send(operation, payload))
}

/// [`Endpoint::new`], for a method of `service`.
pub fn endpoint<P: Readable, R: Writable, S, F>(
    operation: Operation,
    service: Arc<S>,
    method: fn(Arc<S>, Context, P) -> F,
) -> Endpoint
where
    S: Send + Sync + 'static,
    F: Future<Output = Result<R, HandlerError>> + Send + 'static,
{
    Endpoint::new(operation, move |context, payload| {
        method(service.clone(), context, payload)
    })
}

/// [`Endpoint::without_payload`], for a method of `service`.
pub fn endpoint_without_payload<R: Writable, S, F>(
    operation: Operation,
    service: Arc<S>,
    method: fn(Arc<S>, Context) -> F,
) -> Endpoint
where
    S: Send + Sync + 'static,
    F: Future<Output = Result<R, HandlerError>> + Send + 'static,
{
    Endpoint::without_payload(operation, move |context, Empty {}| {
        method(service.clone(), context)
    })
}

/// What a method returned, with its error as a [`HandlerError`].
pub fn outcome<R, E: Into<HandlerError>>(returned: Result<R, E>) -> Result<R, HandlerError> {
    returned.map_err(Into::into)
}

/// The text of a doc comment, from its lines.
pub fn description(lines: &[&str]) -> Option<String> {
    let lines = lines
        .iter()
        .map(|line| line.strip_prefix(' ').unwrap_or(line));
    let text = Vec::from_iter(lines).join("\n");
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

//! What the output of `#[contract]` calls. It is no part of the public interface.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Caller, Context, Empty, Endpoint, Error, HandlerError, Operation};

/// A type that both sides of a contract can write and read.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the payload or the reply of a contract method",
    label = "this must be `Serialize + DeserializeOwned + Send + Sync`",
    note = "add `#[derive(serde::Serialize, serde::Deserialize)]` to the type"
)]
pub trait Payload: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Payload for T {}

/// Both sides of a method with the payload `P` and the reply `R`.
///
/// Only this function asks anything of the two types. A type that is unfit thus causes the same
/// error in the client and in the server, and the compiler shows it once.
pub fn typed<P: Payload, R: Payload>() -> impl Typed<P, R> {
    Json
}

/// The methods of [`Caller`] and the constructors of [`Endpoint`], without their serde bounds.
pub trait Typed<P, R>: Send {
    /// See [`Caller::request`].
    fn request(
        self,
        caller: &Caller,
        operation: usize,
        payload: &P,
    ) -> impl Future<Output = Result<R, Error>> + Send;

    /// See [`Caller::send`].
    fn send(
        self,
        caller: &Caller,
        operation: usize,
        payload: &P,
    ) -> impl Future<Output = Result<(), Error>> + Send;

    /// See [`Endpoint::new`].
    fn endpoint<S, F>(
        self,
        operation: Operation,
        service: Arc<S>,
        handler: impl Fn(Arc<S>, Context, P) -> F + Copy + Send + Sync + 'static,
    ) -> Endpoint
    where
        S: Send + Sync + 'static,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static;

    /// See [`Endpoint::without_payload`].
    fn endpoint_without_payload<S, F>(
        self,
        operation: Operation,
        service: Arc<S>,
        handler: impl Fn(Arc<S>, Context, Empty) -> F + Copy + Send + Sync + 'static,
    ) -> Endpoint
    where
        S: Send + Sync + 'static,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static;
}

struct Json;

impl<P: Payload, R: Payload> Typed<P, R> for Json {
    fn request(
        self,
        caller: &Caller,
        operation: usize,
        payload: &P,
    ) -> impl Future<Output = Result<R, Error>> + Send {
        caller.request(operation, payload)
    }

    fn send(
        self,
        caller: &Caller,
        operation: usize,
        payload: &P,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        caller.send(operation, payload)
    }

    fn endpoint<S, F>(
        self,
        operation: Operation,
        service: Arc<S>,
        handler: impl Fn(Arc<S>, Context, P) -> F + Copy + Send + Sync + 'static,
    ) -> Endpoint
    where
        S: Send + Sync + 'static,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static,
    {
        Endpoint::new(operation, move |context, payload| {
            handler(service.clone(), context, payload)
        })
    }

    fn endpoint_without_payload<S, F>(
        self,
        operation: Operation,
        service: Arc<S>,
        handler: impl Fn(Arc<S>, Context, Empty) -> F + Copy + Send + Sync + 'static,
    ) -> Endpoint
    where
        S: Send + Sync + 'static,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static,
    {
        Endpoint::without_payload(operation, move |context, empty| {
            handler(service.clone(), context, empty)
        })
    }
}

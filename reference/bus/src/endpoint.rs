//! Handlers, as the bus sees them.

use async_trait::async_trait;
use busproof_wire::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower::util::BoxCloneSyncService;

use crate::serializer::Malformed;
use crate::{Context, Empty, Items, Operation, OperationKind};

/// What a handler fails with; `?` converts any error.
///
/// A [`Fault`](crate::Fault) goes to the caller as it is. Anything else, the [`Error`](crate::Error)
/// of a call to another service included, is logged and reaches the caller as `handler_failed`.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

/// A handler as a tower service, which is what [filters](crate::BusBuilder::layer) wrap.
pub type HandlerService = BoxCloneSyncService<Invocation, Bytes, HandlerError>;

/// One attempt at one message, before its body is parsed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Invocation {
    /// Its headers and circumstances.
    pub context: Context,
    /// Its body.
    pub body: Bytes,
}

/// Decides who may run the operations that require permissions.
#[async_trait]
pub trait Authorizer: Send + Sync + 'static {
    /// Whether the sender of the message has all of [`Operation::permissions`]. It is asked before
    /// the body is parsed. An error counts as a failure of the handler, and never as a yes.
    async fn authorize(&self, context: &Context) -> Result<bool, HandlerError>;
}

/// An operation and its handler.
#[derive(Clone)]
pub struct Endpoint {
    pub(crate) operation: Operation,
    pub(crate) service: HandlerService,
}

impl Endpoint {
    /// A handler that takes the message's payload. What it returns is the reply to a request.
    pub fn new<P, R, F>(
        operation: Operation,
        handler: impl Fn(Context, P) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static,
    {
        Self::parsing(operation, move |Invocation { context, body }| {
            let payload = context.payloads().read(&body)?;
            Ok(handler(context, payload))
        })
    }

    /// A handler that takes no payload, and so accepts any body.
    pub fn without_payload<R, F>(
        operation: Operation,
        handler: impl Fn(Context, Empty) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        R: Serialize,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static,
    {
        Self::parsing(operation, move |call| Ok(handler(call.context, Empty {})))
    }

    /// The handler of a [stream](Operation::stream).
    pub fn streaming<P, T, F>(
        operation: Operation,
        handler: impl Fn(Context, P, Items<T>) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned,
        T: Serialize,
        F: Future<Output = Result<(), HandlerError>> + Send + 'static,
    {
        Self::new(operation, move |context: Context, payload| {
            handler(context.clone(), payload, Items::new(context))
        })
    }

    /// The operation that it handles.
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    fn parsing<R, F>(
        operation: Operation,
        begin: impl Fn(Invocation) -> Result<F, Malformed> + Clone + Send + Sync + 'static,
    ) -> Self
    where
        R: Serialize,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static,
    {
        let replies = operation.kind == OperationKind::Request;
        let service = tower::service_fn(move |invocation: Invocation| {
            let payloads = replies.then(|| invocation.context.payloads().clone());
            let begun = begin(invocation);
            async move {
                let reply = begun?.await?;
                payloads.map_or(Ok(Bytes::new()), |payloads| payloads.write(&reply))
            }
        });
        Self {
            operation,
            service: HandlerService::new(service),
        }
    }
}

use std::sync::Arc;

use busproof_wire::{Headers, MessageType, header};

use crate::{HandlerService, Operation};

/// An operation's handler, inside its filters.
pub(crate) struct Handler {
    pub operation: Arc<Operation>,
    pub service: HandlerService,
}

/// The handlers on one channel.
#[derive(Clone, Default)]
pub(crate) struct Router(Vec<Arc<Handler>>);

impl Router {
    /// False if a handler with the same names is there already.
    pub fn add(&mut self, handler: Handler) -> bool {
        self.add_shared(Arc::new(handler))
    }

    pub fn absorb(&mut self, other: &Self) {
        for handler in &other.0 {
            self.add_shared(handler.clone());
        }
    }

    fn add_shared(&mut self, handler: Arc<Handler>) -> bool {
        let Operation {
            contract, method, ..
        } = &*handler.operation;
        let mut operations = self.0.iter().map(|known| &known.operation);
        let new = !operations.any(|known| known.contract == *contract && known.method == *method);
        if new {
            self.0.push(handler);
        }
        new
    }

    /// The one handler that fits all that the headers say. A header that is absent fits any, so
    /// plain clients need none; one that is present is never overruled.
    pub fn find(&self, headers: &Headers) -> Option<&Arc<Handler>> {
        let contract = headers.non_blank(header::CONTRACT);
        let method = headers.non_blank(header::METHOD);
        let message_type = headers
            .get(header::MESSAGE_TYPE)
            .and_then(|name| MessageType::parse(name));
        let mut fitting = self.0.iter().filter(|handler| {
            let operation = &handler.operation;
            contract.is_none_or(|contract| *contract == operation.contract)
                && (method.is_none() || method == operation.method.as_ref())
                && message_type.is_none_or(|declared| declared == operation.message_type())
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

//! Handlers that do nothing until the suite says what.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use busproof::{
    Authorizer, CallOptions, Context, Endpoint, Error, Fault, HandlerError, Items, Operation,
    OperationKind,
};
use busproof_conformance::harness::{
    Command, Item, Payload, Plan, Report, Reporter, Token, async_trait,
};
use busproof_conformance::spec::action::Then;
use parking_lot::{Condvar, Mutex};
use tokio::sync::mpsc;

use crate::call::Calls;

pub(crate) struct Puppets {
    reporter: Reporter,
    pub calls: Calls,
    numbered: AtomicU64,
    held: Mutex<HashMap<u64, mpsc::UnboundedSender<Command>>>,
    /// Whether the node is gone, for the handlers that block their thread until then.
    gone: (Mutex<bool>, Condvar),
}

/// Reports the end of a handler, also when it is dropped.
struct Presence<'p>(&'p Puppets, u64);

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        self.0.held.lock().remove(&self.1);
        self.0.reporter.report(Report::Left { invocation: self.1 });
    }
}

impl Puppets {
    pub fn new(plan: &Plan, reporter: Reporter) -> Self {
        Self {
            calls: Calls::new(plan, reporter.clone()),
            reporter,
            numbered: AtomicU64::new(1),
            held: Mutex::default(),
            gone: Default::default(),
        }
    }

    pub fn endpoint(self: &Arc<Self>, operation: Operation) -> Endpoint {
        let puppets = self.clone();
        if operation.kind == OperationKind::Stream {
            return Endpoint::streaming(operation, move |context, payload, items| {
                let puppets = puppets.clone();
                async move {
                    puppets
                        .perform(context, payload, Some(items))
                        .await
                        .map(drop)
                }
            });
        }
        Endpoint::new(operation, move |context, payload| {
            let puppets = puppets.clone();
            async move { puppets.perform(context, payload, None).await }
        })
    }

    /// A handler that has gone gets nothing, and the suite has been told that it has.
    pub fn instruct(&self, invocation: u64, command: Command) {
        if let Some(handler) = self.held.lock().get(&invocation) {
            let _ = handler.send(command);
        }
    }

    pub fn unblock(&self) {
        *self.gone.0.lock() = true;
        self.gone.1.notify_all();
    }

    async fn perform(
        &self,
        context: Context,
        payload: Payload,
        items: Option<Items<Item>>,
    ) -> Result<Payload, HandlerError> {
        let Payload { token, padding } = payload;
        let invocation = self.numbered.fetch_add(1, Ordering::Relaxed);
        let (sender, commands) = mpsc::unbounded_channel();
        self.held.lock().insert(invocation, sender);
        let _presence = Presence(self, invocation);
        let headers = context.headers().iter();
        self.reporter.report(Report::Entered {
            invocation,
            channel: context.operation().channel.to_string(),
            token: token.clone(),
            padding: padding.len() as u32,
            headers: headers
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
        });
        let notice_cancellation = async {
            context.cancellation().cancelled().await;
            self.reporter.report(Report::Cancelled { invocation });
            std::future::pending().await
        };
        tokio::select! {
            biased;
            never = notice_cancellation => never,
            ending = self.follow(&context, token, items, commands) => ending,
        }
    }

    async fn follow(
        &self,
        context: &Context,
        token: Token,
        items: Option<Items<Item>>,
        mut commands: mpsc::UnboundedReceiver<Command>,
    ) -> Result<Payload, HandlerError> {
        let mut number = 0;
        while let Some(command) = commands.recv().await {
            match command {
                Command::HandlerSend {
                    message, immediate, ..
                } => {
                    let options = if immediate {
                        CallOptions::new().immediate()
                    } else {
                        CallOptions::new()
                    };
                    let caller = context.caller(&message.channel);
                    self.reporter
                        .report(self.calls.send(caller, options, message).await);
                }
                Command::HandlerYield {
                    invocation,
                    count,
                    padding,
                } => {
                    let items = items.as_ref().ok_or("this is no stream")?;
                    let Payload { token, padding } = Payload::new(token.clone(), padding);
                    let mut item = Item {
                        token,
                        number,
                        padding,
                    };
                    number += count;
                    while item.number < number && items.send(&item).await.is_ok() {
                        self.reporter.report(Report::Yielded { invocation });
                        item.number += 1;
                    }
                }
                Command::HandlerEnd {
                    then,
                    text,
                    padding,
                    ..
                } => {
                    return self.end(then, text, Payload::new(token, padding));
                }
                _ => {}
            }
        }
        Err("the node is gone".into())
    }

    fn end(&self, then: Then, text: String, payload: Payload) -> Result<Payload, HandlerError> {
        let text = text + &payload.padding;
        Err(match then {
            Then::Succeed => return Ok(payload),
            Then::Fail => text.into(),
            // The same unwinding as `panic!`, without the hook that would print it.
            Then::Panic => std::panic::resume_unwind(Box::new(text)),
            Then::Reject => Fault::validation("Token", text).into(),
            Then::Fault => Fault::new("out_of_stock", text).into(),
            Then::FaultRetryable => Fault::new("try_later", text).retryable().into(),
            Then::GiveUp => Error::Cancelled.into(),
            Then::Block => {
                let (gone, changed) = &self.gone;
                tokio::task::block_in_place(|| changed.wait_while(&mut gone.lock(), |gone| !*gone));
                "the node is gone".into()
            }
        })
    }
}

/// Grants every permission to the suite's one credential.
pub(crate) struct Doorkeeper;

#[async_trait]
impl Authorizer for Doorkeeper {
    async fn authorize(&self, context: &Context) -> Result<bool, HandlerError> {
        Ok(context.credential() == Some(Plan::CREDENTIAL))
    }
}

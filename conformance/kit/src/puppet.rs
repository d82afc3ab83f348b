//! Handlers that do nothing until the suite says what.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use busproof::{
    Authorizer, CallOptions, Caller, Context, Endpoint, Error, Fault, HandlerError, Operation,
};
use busproof_conformance::harness::{
    Command, Message, Payload, Plan, Report, Reporter, SendOutcome, Token, async_trait,
};
use busproof_conformance::spec::ChannelKind;
use busproof_conformance::spec::action::Then;
use parking_lot::{Condvar, Mutex};
use tokio::sync::mpsc;

use crate::translate;

pub(crate) struct Puppets {
    reporter: Reporter,
    /// The outputs that await a reply.
    requests: HashSet<String>,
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
        let requests = plan
            .outputs
            .iter()
            .filter(|port| port.kind == ChannelKind::Request);
        Self {
            reporter,
            requests: requests.map(|port| port.channel.clone()).collect(),
            numbered: AtomicU64::new(1),
            held: Mutex::default(),
            gone: Default::default(),
        }
    }

    pub fn endpoint(self: &Arc<Self>, operation: Operation) -> Endpoint {
        let puppets = self.clone();
        Endpoint::new(operation, move |context, payload: Payload| {
            let puppets = puppets.clone();
            async move { puppets.perform(context, payload).await }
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

    async fn perform(&self, context: Context, payload: Payload) -> Result<Payload, HandlerError> {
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
            ending = self.follow(&context, token, commands) => ending,
        }
    }

    async fn follow(
        &self,
        context: &Context,
        token: Token,
        mut commands: mpsc::UnboundedReceiver<Command>,
    ) -> Result<Payload, HandlerError> {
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
                        .report(self.send(caller, options, message).await);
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

    /// Sends `message` through `caller`, and says how that ended.
    pub async fn send(
        &self,
        caller: Result<Caller, Error>,
        mut options: CallOptions,
        message: Message,
    ) -> Report {
        let Message {
            channel,
            token,
            padding,
            key,
            headers,
            credential,
            timeout_ms,
        } = message;
        options = headers.into_iter().fold(options, |options, (name, value)| {
            options.header(name, value)
        });
        options = key.into_iter().fold(options, CallOptions::key);
        options = credential
            .into_iter()
            .fold(options, CallOptions::credential);
        options = timeout_ms
            .map(Duration::from_millis)
            .into_iter()
            .fold(options, CallOptions::timeout);
        let payload = Payload::new(token.clone(), padding);
        let sent = async {
            let caller = caller?.with(options);
            if self.requests.contains(&channel) {
                let reply: Payload = caller.request(0, &payload).await?;
                return Ok(SendOutcome::Replied(reply.token));
            }
            caller
                .send(0, &payload)
                .await
                .map(|()| SendOutcome::Confirmed)
        };
        let outcome = sent
            .await
            .unwrap_or_else(|error| SendOutcome::Failed(translate::failure(&error)));
        Report::Sent { token, outcome }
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

//! Sends and calls, from a node or from one of its handlers.

use std::collections::HashMap;
use std::time::Duration;

use busproof::{CallOptions, Caller, CancellationToken, Error};
use busproof_conformance::harness::{
    Item, Message, Payload, Plan, Report, Reporter, SendOutcome, Token,
};
use busproof_conformance::spec::ChannelKind;
use parking_lot::Mutex;

use crate::translate;

pub(crate) struct Calls {
    reporter: Reporter,
    kinds: HashMap<String, ChannelKind>,
    resumed: Mutex<HashMap<Token, CancellationToken>>,
}

impl Calls {
    pub fn new(plan: &Plan, reporter: Reporter) -> Self {
        let kinds = plan
            .outputs
            .iter()
            .map(|port| (port.channel.clone(), port.kind));
        Self {
            reporter,
            kinds: kinds.collect(),
            resumed: Mutex::default(),
        }
    }

    /// What a paused reader waits for.
    pub fn resumption(&self, token: &Token) -> CancellationToken {
        self.resumed
            .lock()
            .entry(token.clone())
            .or_default()
            .clone()
    }

    /// Sends `message` through `caller`, and says how that ended.
    pub async fn send(
        &self,
        caller: Result<Caller, Error>,
        options: CallOptions,
        message: Message,
    ) -> Report {
        let payload = Payload::new(message.token.clone(), message.padding);
        let sent = async {
            let caller = caller?.with(with_options_of(&message, options));
            match self.kinds.get(&message.channel) {
                Some(ChannelKind::Stream) => self.read(&caller, &message, &payload).await,
                Some(ChannelKind::Request) => {
                    let reply: Payload = caller.request(0, &payload).await?;
                    Ok(SendOutcome::Replied(reply.token))
                }
                _ => caller
                    .send(0, &payload)
                    .await
                    .map(|()| SendOutcome::Confirmed),
            }
        };
        let outcome = sent
            .await
            .unwrap_or_else(|error| SendOutcome::Failed(translate::failure(&error)));
        let token = message.token;
        Report::Sent { token, outcome }
    }

    async fn read(
        &self,
        caller: &Caller,
        message: &Message,
        payload: &Payload,
    ) -> Result<SendOutcome, Error> {
        let mut items = caller.stream::<_, Item>(0, payload).await?;
        if message.paused {
            self.resumption(&message.token).cancelled().await;
        }
        for _ in 0..message.take.unwrap_or(u32::MAX) {
            let Some(item) = items.next().await.transpose()? else {
                return Ok(SendOutcome::Completed);
            };
            self.reporter.report(Report::Item {
                stream: message.token.clone(),
                token: item.token,
                number: item.number,
                padding: item.padding.len() as u32,
            });
        }
        Ok(SendOutcome::Dropped)
    }
}

fn with_options_of(message: &Message, mut options: CallOptions) -> CallOptions {
    for (name, value) in message.headers.clone() {
        options = options.header(name, value);
    }
    options = message
        .key
        .clone()
        .into_iter()
        .fold(options, CallOptions::key);
    options = message
        .credential
        .clone()
        .into_iter()
        .fold(options, CallOptions::credential);
    let timeout = message.timeout_ms.map(Duration::from_millis);
    timeout.into_iter().fold(options, CallOptions::timeout)
}

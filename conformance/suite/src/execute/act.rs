//! What the suite does when a step begins.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use busproof_spec::action::{Change, Handle, Impersonate, Link, Network, Raw, Send, Stall};
use busproof_spec::{Action, ChannelKind};
use busproof_wire::{header, naming};
use futures_util::FutureExt;
use tokio_util::task::AbortOnDropHandle;

use super::stage::Stage;
use super::{Abort, plan, rig};
use crate::harness::{Command, InputAddress, Message, Payload, Token};
use crate::history::{Answer, Event};
use crate::judge::Facts;
use crate::witness::{RawMessage, WitnessError, http};

impl Stage<'_> {
    pub async fn act(&mut self, action: &Action, facts: &Facts<'_>) -> Result<(), Abort> {
        match action {
            Action::Start(step) => self.tell(&step.node, Command::Start),
            Action::Stop(step) => self.tell(&step.node, Command::Stop),
            Action::Dispose(step) => self.tell(&step.node, Command::Dispose),
            Action::Relaunch(step) => {
                self.launch(&step.node).await?;
                self.tell(&step.node, Command::Start)
            }
            Action::Terminate(step) => self.terminate(&step.node),
            Action::Stub(step) => {
                let (transport, becomes) = (step.transport.clone(), step.becomes.clone());
                self.tell(&step.node, Command::Stub { transport, becomes })
            }
            Action::Send(step) => self.send(step, facts),
            Action::Cancel(step) => self.cancel(&step.id, facts),
            Action::Handle(step) => self.end_handler(step, facts),
            Action::Sabotage(step) => self.sabotage(step).await,
            Action::Network(step) => self.change_link(step).await,
            Action::Raw(step) => self.call(step).await,
            Action::Stall(step) => self.stall(step).await,
            Action::Impersonate(step) => self.impersonate(step).await,
            Action::Run(step) => self.run_child(step).await,
            _ => Ok(()),
        }
    }

    pub fn spawn(&mut self, task: impl Future<Output = ()> + std::marker::Send + 'static) {
        self.background
            .push(AbortOnDropHandle::new(tokio::spawn(task)));
    }

    fn send(&self, step: &Send, facts: &Facts) -> Result<(), Abort> {
        let message = Message {
            channel: step.channel.clone(),
            token: Token::of(&step.id),
            padding: step.padding,
            key: step.key.clone(),
            headers: step.headers.clone(),
            credential: step.credential.clone(),
            timeout_ms: step.timeout.map(|timeout| timeout.millis()),
        };
        let command = match step
            .by
            .as_ref()
            .map(|by| facts.held_handler(by, Some(&step.from)))
        {
            None => Command::Send(message),
            Some(Some(handler)) => Command::HandlerSend {
                invocation: handler.number,
                message,
                immediate: step.immediate,
            },
            // The judge sees that nothing was sent.
            Some(None) => return Ok(()),
        };
        self.tell(&step.from, command)
    }

    fn cancel(&mut self, id: &str, facts: &Facts) -> Result<(), Abort> {
        self.calls.remove(id);
        match facts.sends.get(id).and_then(|send| send.from.as_ref()) {
            Some(node) => self.tell(
                node,
                Command::Cancel {
                    token: Token::of(id),
                },
            ),
            None => Ok(()),
        }
    }

    fn end_handler(&self, step: &Handle, facts: &Facts) -> Result<(), Abort> {
        let Some(handler) = facts.held_handler(&step.id, step.node.as_deref()) else {
            return Ok(());
        };
        let command = Command::HandlerEnd {
            invocation: handler.number,
            then: step.then,
            text: step.text.clone().unwrap_or_else(|| "as told".to_owned()),
            padding: step.padding,
        };
        self.tell(&handler.instance.node, command)
    }

    async fn change_link(&self, step: &Network) -> Result<(), Abort> {
        let link = self.link(&step.node)?;
        self.recorder
            .record(Event::Link(step.node.clone(), step.becomes));
        match step.becomes {
            Link::Cut => drop(link.cut().await),
            Link::Refused => drop(link.refuse().await),
            Link::BlackHole => link.black_hole().await,
            Link::Dropping => {
                // With nowhere to forward to, the proxy closes what it accepts.
                link.forward_to("");
                link.cut().await;
            }
            Link::Restored => {
                self.connect_link(&step.node);
                link.restore().await.map_err(rig)?;
            }
        }
        Ok(())
    }

    async fn call(&mut self, step: &Raw) -> Result<(), Abort> {
        self.recorder
            .record(Event::Called(step.id.clone(), step.channel.clone()));
        let (mut message, address) = match (&step.channel, &step.path) {
            (Some(channel), _) => {
                let message = self.well_formed(channel, &step.id, step.padding);
                (Some(message), self.input(&step.to, channel)?.clone())
            }
            (None, path) => {
                let message = step.body.as_ref().map(|_| RawMessage::default());
                (
                    message,
                    InputAddress::Path(path.clone().unwrap_or_default()),
                )
            }
        };
        let reply_to = format!("{}{}", naming::REPLY_PREFIX, busproof_wire::new_id());
        if let Some(message) = &mut message {
            if let InputAddress::Queue { .. } = address {
                message
                    .headers
                    .insert(header::REPLY_TO.into(), reply_to.clone());
            }
            message.set_headers(&step.headers);
            if let Some(body) = &step.body {
                message.body = body.clone().into();
            }
        }
        let answer = match address {
            InputAddress::Path(path) => {
                let (listener, chunked) = (self.listener(&step.to)?, step.chunked);
                async move { http::call(listener, &path, message, chunked).await }.boxed()
            }
            InputAddress::Queue {
                source, exchange, ..
            } => {
                let witness = self.witness()?;
                let reply = self
                    .witnessed(witness.listen(exchange.as_deref(), &reply_to))
                    .await?;
                let request = message.unwrap_or_default();
                self.witnessed(witness.put(&source, request, Change::Nothing))
                    .await?;
                reply
                    .map(|reply| reply.map(|r| Answer::new(None, r.headers, &r.body)))
                    .boxed()
            }
        };
        let (recorder, id) = (self.recorder.clone(), step.id.clone());
        let call = answer.map(move |answer| {
            recorder.record(Event::Answered(
                id,
                answer.map_err(|error: WitnessError| error.to_string()),
            ));
        });
        self.calls
            .insert(step.id.clone(), AbortOnDropHandle::new(tokio::spawn(call)));
        Ok(())
    }

    async fn stall(&mut self, step: &Stall) -> Result<(), Abort> {
        let InputAddress::Path(path) = self.input(&step.node, &step.channel)? else {
            return Err(rig(format!("`{}` is not served over HTTP", step.channel)));
        };
        self.recorder
            .record(Event::Called(step.id.clone(), Some(step.channel.clone())));
        let message = self.well_formed(&step.channel, &step.id, 0);
        let stream = http::stall(self.listener(&step.node)?, path, &message, step.at).await;
        self.stalled.push(stream.map_err(rig)?);
        Ok(())
    }

    async fn impersonate(&mut self, step: &Impersonate) -> Result<(), Abort> {
        let mut answer = ::http::Response::builder().status(step.status);
        for (name, value) in &step.headers {
            answer = answer.header(name, value);
        }
        let answer = answer.body(step.body.clone().into()).map_err(rig)?;
        let (address, server) = http::canned(answer).await.map_err(rig)?;
        self.spawn(server);
        let link = self.link(&step.node)?;
        link.forward_to(address.to_string());
        link.cut().await;
        Ok(())
    }

    /// A message as an AnyProtocol client would send it.
    fn well_formed(&self, channel: &str, id: &str, padding: u32) -> RawMessage {
        let kind = self.job.scenario.channels[channel];
        let message_type = if kind == ChannelKind::Request {
            "Request"
        } else {
            "Event"
        };
        let headers = [
            (header::MESSAGE_ID, Some(id)),
            (header::MESSAGE_TYPE, Some(message_type)),
            (header::CONTRACT, Some(&plan::contract(channel))),
            (header::METHOD, plan::method(kind)),
        ]
        .map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        RawMessage {
            headers: BTreeMap::from_iter(headers.into_iter().flatten()),
            body: serde_json::json!(Payload::new(Token::of(id), padding))
                .to_string()
                .into(),
            native: None,
        }
    }

    pub fn input(&self, node: &str, channel: &str) -> Result<&InputAddress, Abort> {
        let address = self.addresses(node)?.inputs.get(channel);
        address.ok_or_else(|| rig(format!("`{node}` reported no address for `{channel}`")))
    }

    fn listener(&self, node: &str) -> Result<SocketAddr, Abort> {
        let address = self.addresses(node)?.http;
        address.ok_or_else(|| rig(format!("`{node}` reported no HTTP address")))
    }
}

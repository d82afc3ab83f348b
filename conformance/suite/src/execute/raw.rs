//! The steps in which the witness is the client, or stands in for the server.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use busproof_spec::ChannelKind;
use busproof_spec::action::{Change, Impersonate, Raw, Reply, Stall};
use busproof_wire::{header, naming};
use futures_util::FutureExt;
use tokio_util::task::AbortOnDropHandle;

use super::stage::Stage;
use super::{Abort, plan, rig};
use crate::harness::{InputAddress, Payload, Token};
use crate::history::{Answer, Event};
use crate::judge::Facts;
use crate::witness::{RawMessage, WitnessError, http};

impl Stage<'_> {
    pub async fn call(&mut self, step: &Raw) -> Result<(), Abort> {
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
            message.edit(&step.headers, step.body.as_deref());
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

    /// Does nothing unless a handler of the request has seen where to reply.
    pub async fn reply(&self, step: &Reply, facts: &Facts<'_>) -> Result<(), Abort> {
        let Some((handler, channel)) = facts
            .attempts(&step.id, None)
            .find_map(|handler| Some((handler, handler.headers.get(header::REPLY_TO)?)))
        else {
            return Ok(());
        };
        let InputAddress::Queue { exchange, .. } =
            self.input(&handler.instance.node, &handler.channel)?
        else {
            return Err(rig(format!("`{}` did not come by a queue", step.id)));
        };
        let correlation = handler.headers.get_key_value(header::CORRELATION_ID);
        let mut reply = RawMessage {
            headers: [(header::MESSAGE_TYPE.to_owned(), "Response".to_owned())].into(),
            ..self.well_formed(&handler.channel, &step.id, 0)
        };
        reply
            .headers
            .extend(correlation.map(|(name, id)| (name.clone(), id.clone())));
        reply.edit(&step.headers, step.body.as_deref());
        self.recorder.record(Event::Replied(step.id.clone()));
        self.witnessed(self.witness()?.publish(exchange.as_deref(), channel, reply))
            .await
    }

    pub async fn stall(&mut self, step: &Stall) -> Result<(), Abort> {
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

    pub async fn impersonate(&mut self, step: &Impersonate) -> Result<(), Abort> {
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

    fn listener(&self, node: &str) -> Result<SocketAddr, Abort> {
        let address = self.addresses(node)?.http;
        address.ok_or_else(|| rig(format!("`{node}` reported no HTTP address")))
    }
}

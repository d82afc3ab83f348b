//! The steps in which the witness is the client.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use busproof_spec::ChannelKind;
use busproof_spec::action::{Change, Control, Peer, Raw, Stall};
use busproof_wire::codec::Codec;
use busproof_wire::{header, naming};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryStreamExt};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::stage::Stage;
use super::{Abort, plan, rig};
use crate::harness::{self, InputAddress, Payload, Token};
use crate::history::{Answer, Event};
use crate::judge::Facts;
use crate::witness::{Parts, RawMessage, WitnessError, grpc, http, mcp, zeromq};

/// The wait for the answer to a call that has been made.
type Call = BoxFuture<'static, Result<Answer, WitnessError>>;

impl Stage<'_> {
    pub async fn call(&mut self, step: &Raw) -> Result<(), Abort> {
        self.recorder
            .record(Event::Called(step.id.clone(), step.channel.clone()));
        let answer = match &step.channel {
            Some(channel) => self.call_channel(step, channel).await?,
            None => self.call_path(step)?,
        };
        self.await_answer(&step.id, answer);
        Ok(())
    }

    fn await_answer(&mut self, id: &str, answer: Call) {
        let (recorder, call) = (self.recorder.clone(), id.to_owned());
        let recorded = answer.map(move |answer| {
            recorder.record(Event::Answered(call, answer.map_err(|e| e.to_string())));
        });
        self.calls.insert(
            id.to_owned(),
            AbortOnDropHandle::new(tokio::spawn(recorded)),
        );
    }

    fn call_path(&self, step: &Raw) -> Result<Call, Abort> {
        let path = step.path.clone().unwrap_or_default();
        if let Some(frame) = &step.frame {
            return self.call_grpc(step, path, frame.0.clone().into(), None);
        }
        if let Some(method) = &step.rpc {
            let params = serde_json::from_str(step.body.as_deref().unwrap_or("{}"));
            return self.call_mcp(step, path, method, params.map_err(rig)?);
        }
        self.call_http(step, path, None)
    }

    async fn call_channel(&self, step: &Raw, channel: &str) -> Result<Call, Abort> {
        let mut message = self.well_formed(channel, &step.id, step.padding);
        let reply_to = format!("{}{}", naming::REPLY_PREFIX, busproof_wire::new_id());
        let address = self.input(&step.to, channel)?.clone();
        if let InputAddress::Queue { .. } | InputAddress::Sockets = address {
            message
                .headers
                .insert(header::REPLY_TO.into(), reply_to.clone());
        }
        let codec = self.codec(&step.to);
        match address {
            InputAddress::Path(path) => self.call_http(step, path, Some(message)),
            InputAddress::Grpc => {
                let streams = self.job.scenario.channels[channel] == ChannelKind::Stream;
                let usual = if streams { "ServerStream" } else { "Unary" };
                let path = format!(
                    "/anyprotocol.Transport/{}",
                    step.rpc.as_deref().unwrap_or(usual)
                );
                self.call_grpc(
                    step,
                    path,
                    frame(step, channel, message, codec)?,
                    Some(codec),
                )
            }
            InputAddress::Tool { path, name } => {
                let usual = json!({ "token": Token::of(&step.id), "padding": "x".repeat(step.padding as usize) });
                let arguments = step.body.as_deref().map_or(Ok(usual), serde_json::from_str);
                let params = json!({ "name": name, "arguments": arguments.map_err(rig)? });
                self.call_mcp(step, path, "tools/call", params)
            }
            InputAddress::Sockets => {
                let reply_to = step
                    .headers
                    .get(header::REPLY_TO)
                    .cloned()
                    .unwrap_or(reply_to);
                let message = (channel, frame(step, channel, message, codec)?);
                let call = zeromq::call(
                    self.sockets(&step.to)?,
                    message,
                    (reply_to, codec),
                    self.parts(&step.id),
                );
                // A server that takes no connection is the subject's failure, and not the rig's.
                let sent = tokio::time::timeout(self.job.patience, call).await;
                Ok(
                    match sent.unwrap_or_else(|_| Err("the handshake got no answer".into())) {
                        Ok(answer) => answer.boxed(),
                        Err(cause) => std::future::ready(Err(cause)).boxed(),
                    },
                )
            }
            InputAddress::Queue {
                source, exchange, ..
            } => {
                message.edit(&step.headers, step.body.as_deref());
                let (witness, parts) = (self.witness()?, self.parts(&step.id));
                let mut replies = self
                    .witnessed(witness.listen(exchange.as_deref(), &reply_to))
                    .await?;
                self.witnessed(witness.put(&source, message, Change::Nothing))
                    .await?;
                Ok(Box::pin(async move {
                    loop {
                        let reply = replies
                            .try_next()
                            .await?
                            .ok_or("the reply channel is gone")?;
                        match Answer::new(None, reply.headers, &reply.body) {
                            last if last.is_last() => return Ok(last),
                            part => parts(part),
                        }
                    }
                }))
            }
        }
    }

    /// Without a message or a body it is a GET.
    fn call_http(
        &self,
        step: &Raw,
        path: String,
        message: Option<RawMessage>,
    ) -> Result<Call, Abort> {
        let method = if message.is_some() || step.body.is_some() {
            "POST"
        } else {
            "GET"
        };
        let mut message = message.unwrap_or_default();
        message.edit(&step.headers, step.body.as_deref());
        let (listener, chunked) = (self.listener(&step.to)?, step.chunked);
        Ok(async move { http::call(listener, method, &path, message, chunked).await }.boxed())
    }

    fn call_grpc(
        &self,
        step: &Raw,
        path: String,
        frame: Bytes,
        codec: Option<Codec>,
    ) -> Result<Call, Abort> {
        let (address, metadata) = (self.listener(&step.to)?, step.metadata.clone());
        let call = grpc::Call {
            address,
            path,
            metadata,
            frame,
            codec,
        };
        Ok(call.make(self.parts(&step.id)).boxed())
    }

    fn call_mcp(
        &self,
        step: &Raw,
        path: String,
        method: &str,
        params: serde_json::Value,
    ) -> Result<Call, Abort> {
        let (address, headers) = (self.listener(&step.to)?, step.metadata.clone());
        let session = mcp::Session {
            address,
            path,
            headers,
        };
        Ok(session.request(method.to_owned(), params).boxed())
    }

    /// Does nothing until the server has said where it listens.
    pub async fn control(&self, step: &Control, facts: &Facts<'_>) -> Result<(), Abort> {
        let mut parts = facts.parts(&step.id).iter().map(|part| &part.headers);
        let notice = parts.find_map(|h| h.get(header::STREAM_RUN).zip(h.get(header::REPLY_TO)));
        let handler = facts.attempts(&step.id, None).next();
        let (Some((run, channel)), Some(handler), false) = (notice, handler, facts.current.acted)
        else {
            return Ok(());
        };
        let mut word = RawMessage::default();
        word.headers
            .insert(header::CORRELATION_ID.to_owned(), run.clone());
        word.edit(&step.headers, None);
        self.publish(handler, channel, word).await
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

    pub async fn connect_peer(&mut self, step: &Peer) -> Result<(), Abort> {
        self.recorder.record(Event::Called(step.id.clone(), None));
        let (server, codec) = (self.sockets(&step.node)?, self.codec(&step.node));
        let peer = zeromq::peer(
            server,
            (step.socket, step.does),
            codec,
            self.parts(&step.id),
        );
        let life = self.witnessed(peer).await?;
        self.await_answer(&step.id, life.map(|()| Ok(Answer::default())).boxed());
        Ok(())
    }

    /// A message as an AnyProtocol client would send it.
    pub fn well_formed(&self, channel: &str, id: &str, padding: u32) -> RawMessage {
        let kind = self.job.scenario.channels[channel];
        let message_type = if kind.awaits_reply() {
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
            body: json!(Payload::new(Token::of(id), padding))
                .to_string()
                .into(),
            native: None,
        }
    }

    fn parts(&self, id: &str) -> Parts {
        let (recorder, id) = (self.recorder.clone(), id.to_owned());
        Arc::new(move |part| recorder.record(Event::Part(id.clone(), part)))
    }

    /// The node's format, with the default limits: the witness must be able to exceed the node's.
    fn codec(&self, node: &str) -> Codec {
        harness::codec(&self.job.scenario.nodes[node].with)
    }

    fn listener(&self, node: &str) -> Result<SocketAddr, Abort> {
        let address = self.addresses(node)?.http;
        address.ok_or_else(|| rig(format!("`{node}` reported no HTTP address")))
    }
}

/// The step's own bytes, or else the message as the step would have it.
fn frame(step: &Raw, channel: &str, mut message: RawMessage, codec: Codec) -> Result<Bytes, Abort> {
    message
        .headers
        .insert(header::CHANNEL.to_owned(), channel.to_owned());
    message.edit(&step.headers, step.body.as_deref());
    match &step.frame {
        Some(frame) => Ok(frame.0.clone().into()),
        None => codec.encode(&message.into()).map_err(rig),
    }
}

//! The steps in which the witness stands in for the server.

use busproof_spec::action::{Impersonate, Reply};
use busproof_wire::codec::Codec;
use busproof_wire::{Envelope, header};
use http::HeaderMap;

use super::stage::Stage;
use super::{Abort, rig};
use crate::harness::InputAddress;
use crate::history::Event;
use crate::judge::{Facts, Invocation};
use crate::witness::{RawMessage, grpc, http as http_witness};

impl Stage<'_> {
    /// Does nothing unless a handler of the request has seen where to reply.
    pub async fn reply(&self, step: &Reply, facts: &Facts<'_>) -> Result<(), Abort> {
        let Some((handler, channel)) = facts
            .attempts(&step.id, None)
            .find_map(|handler| Some((handler, handler.headers.get(header::REPLY_TO)?)))
        else {
            return Ok(());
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
        self.publish(handler, channel, reply).await
    }

    /// Sends on a reply channel, through the broker that brought `handler` its message.
    pub async fn publish(
        &self,
        handler: &Invocation,
        channel: &str,
        message: RawMessage,
    ) -> Result<(), Abort> {
        let InputAddress::Queue { exchange, .. } =
            self.input(&handler.instance.node, &handler.channel)?
        else {
            return Err(rig(format!("`{}` did not come by a queue", handler.id)));
        };
        self.recorder.record(Event::Replied(handler.id.clone()));
        self.witnessed(
            self.witness()?
                .publish(exchange.as_deref(), channel, message),
        )
        .await
    }

    pub async fn impersonate(&mut self, step: &Impersonate) -> Result<(), Abort> {
        let mut answer = http::Response::builder().status(step.status);
        for (name, value) in &step.headers {
            answer = answer.header(name, value);
        }
        let mut body = step.body.clone().into_bytes();
        for message in &step.messages {
            let headers = message.headers.clone().into_iter().collect();
            let frame = Codec::default().encode(&Envelope::new(headers, message.body.clone()));
            body.extend(grpc::framed(&frame.map_err(rig)?));
        }
        let trailers = HeaderMap::try_from(
            &step
                .trailers
                .clone()
                .into_iter()
                .collect::<std::collections::HashMap<_, _>>(),
        );
        let answer = answer.body(body.into()).map_err(rig)?;
        let (address, server) = http_witness::canned(answer, trailers.map_err(rig)?)
            .await
            .map_err(rig)?;
        self.spawn(server);
        self.recorder.record(Event::Impersonated(step.node.clone()));
        let link = self.link(&step.node)?;
        link.forward_to(address.to_string());
        link.cut().await;
        Ok(())
    }
}

//! Listing and calling tools, whatever carries the messages.

use std::sync::Arc;

use busproof::Fault;
use busproof::wire::{Envelope, Headers, MessageType, header, new_id, timestamp};
use http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::Shared;
use crate::catalog::{Catalog, Entry};
use crate::shape::{Direction, Repeated};
use crate::{HEADERS_META_KEY, headers, outcome};

#[derive(Clone)]
pub(super) struct Tools(pub Arc<Shared>);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let name = self.0.application.get().map_or("busproof", String::as_str);
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(name, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let entries = self.0.catalog.get().into_iter().flat_map(Catalog::entries);
        let listings = entries.map(|entry| entry.listing.clone());
        Ok(ListToolsResult::with_all_items(listings.collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let member = context.meta.remove(HEADERS_META_KEY);
        let answer = self.call(call, member, context.extensions.remove());
        // Dropping the call is what tells the handler. Nobody reads the answer then.
        let answer = context.ct.run_until_cancelled(answer).await;
        let result = match answer.unwrap_or_else(|| Err(Fault::cancelled())) {
            Ok(content) => CallToolResult::structured(content),
            Err(fault) => outcome::failure(&fault),
        };
        Ok(result.into())
    }
}

impl Tools {
    /// Checks the gate, the tool and the arguments, in that order, and runs the handler.
    async fn call(
        &self,
        call: CallToolRequestParams,
        member: Option<Value>,
        http: Option<Parts>,
    ) -> Result<Value, Fault> {
        let admitted = self.0.mount.admit()?;
        let entry = self.0.catalog.get().and_then(|tools| tools.get(&call.name));
        let entry = entry.ok_or_else(outcome::tool_not_found)?;
        let mut headers = headers::from_call(member, http.as_ref().map(|http| &http.headers))?;
        address(&mut headers, entry)?;
        let routed = admitted.route(&entry.operation.channel, &headers)?;

        let mut payload = Value::Object(call.arguments.unwrap_or_default());
        let renamed = entry.input.rename(&mut payload, Direction::ToDeclared);
        renamed.map_err(|Repeated(name)| Fault::validation(name, "is given in two spellings"))?;
        let request = Envelope::new(headers, payload.to_string());
        drop(payload);
        let extensions = http.map(|http| http.extensions).unwrap_or_default();
        let reply = routed.dispatch(request, extensions).await?;
        if !entry.replies() {
            return Ok(json!({}));
        }
        content(entry, &reply).map_err(|cause| {
            let tool = &*entry.listing.name;
            tracing::error!(tool, cause, "the reply cannot be a tool's result");
            Fault::handler_failed()
        })
    }
}

/// Aims the headers at the tool's operation. Ones that name another must not reach it, since
/// it may share the channel and be no tool.
fn address(headers: &mut Headers, entry: &Entry) -> Result<(), Fault> {
    let operation = &entry.operation;
    let names = [
        (header::CONTRACT, Some(&operation.contract)),
        (header::METHOD, operation.method.as_ref()),
    ];
    for (header, name) in names {
        match (headers.non_blank(header), name) {
            (Some(given), name) if Some(given) != name => return Err(Fault::route_not_found()),
            (_, Some(name)) => headers.set(header, name.clone()),
            (_, None) => {}
        }
    }
    let declared = headers.get(header::MESSAGE_TYPE);
    if declared.and_then(|name| MessageType::parse(name)).is_none() {
        let message_type = match entry.replies() {
            true => MessageType::Request,
            false => MessageType::Event,
        };
        headers.set(header::MESSAGE_TYPE, message_type);
    }
    if headers.non_blank(header::MESSAGE_ID).is_none() {
        headers.set(header::MESSAGE_ID, new_id());
    }
    headers.set(header::CHANNEL, operation.channel.clone());
    headers.set(header::SENT_AT, timestamp::now());
    headers.remove(header::REPLY_TO);
    Ok(())
}

/// The causes go to the log, and so quote nothing of the reply.
fn content(entry: &Entry, reply: &[u8]) -> Result<Value, &'static str> {
    let reply = serde_json::from_slice(reply).map_err(|_| "it is not JSON, or nests too deep")?;
    match entry.to_content(reply) {
        Ok(content) if content.is_object() => Ok(content),
        Ok(_) => Err("it is no object, though its schema says so"),
        Err(_) => Err("a key of a flattened map is the camelCase name of a member"),
    }
}

//! Our client, against our server, rmcp's, and ones that misbehave.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use busproof::transport::TransportErrorKind::{Interrupted, Protocol, Unreachable};
use busproof::{Bus, CallOptions, Client, Empty, Endpoint, Error, Fault, Intake, Operation, Tool};
use busproof_mcp::{McpClient, McpServer};
use http::StatusCode;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ProtocolVersion, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::JoinSet;

use crate::shop::{Order, OrdersClient, Shop, awkward_order, listen, soon};

async fn orders(client: McpClient) -> OrdersClient {
    let bus = Bus::builder("till").transport("shop", client);
    let bus = bus.calls::<OrdersClient>().build().unwrap();
    bus.start().await.unwrap();
    bus.client().unwrap()
}

/// A transport error's kind, or a fault's code.
fn cause<T: std::fmt::Debug>(outcome: Result<T, Error>) -> String {
    match outcome.unwrap_err() {
        Error::Transport(error) => error.kind().to_string(),
        Error::Fault(fault) => fault.code,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn payloads_headers_and_faults_arrive_as_they_were_sent() {
    let (mut shop, url) = Shop::on_http().await;
    let orders = orders(McpClient::new(&url)).await;
    let (order, _) = awkward_order();
    assert_eq!(orders.echo(&order).await.unwrap(), order);
    assert_eq!(orders.find(&order).await.unwrap(), Some(order));
    assert_eq!(orders.find(&Order::default()).await.unwrap(), None);

    let any_text = " Köln 東京\r\nx: 1 ";
    for token in ["a.b-c", any_text] {
        let options = CallOptions::new().header("x-tenant", any_text);
        let seen = orders.with(options.credential(token)).headers().await;
        let seen = seen.unwrap();
        assert_eq!(
            (&*seen["x-tenant"], &*seen["cl-auth-token"]),
            (any_text, token)
        );
        assert!(seen.contains_key("cl-deadline"));
    }
    assert!(
        !orders
            .headers()
            .await
            .unwrap()
            .contains_key("cl-auth-token")
    );

    let fault = Fault::new("busy", "Later.")
        .with_detail("Id", "locked")
        .retryable();
    let fail = async { shop.held().await.end(Err(fault.clone().into())) };
    let (outcome, ()) = tokio::join!(orders.hold(), fail);
    assert!(matches!(outcome, Err(Error::Fault(got)) if got == fault));
}

#[tokio::test]
async fn events_are_tools_too_and_an_unknown_tool_is_no_route() {
    let as_tool = |operation: Operation| operation.as_tool(Tool::new::<Order, Empty>());
    let placed = as_tool(Operation::event("Shop.OrderPlaced"));
    let refuse = async |_, order: Order| match order.order_id {
        0 => Ok(()),
        _ => Err(Fault::new("refused", "No.").into()),
    };
    let server = McpServer::new();
    let url = listen(server.router()).await;
    let shop = Bus::builder("shop").transport("mcp", server);
    let shop = shop.endpoint(Intake::default(), Endpoint::new(placed.clone(), refuse));
    let shop = shop.build().unwrap();
    shop.start().await.unwrap();

    let operations = vec![placed, as_tool(Operation::event("Shop.OrderLost"))];
    let till = Bus::builder("till").transport("shop", McpClient::new(&url));
    let till = till
        .calls_named("events", operations, None)
        .build()
        .unwrap();
    till.start().await.unwrap();
    let (events, (order, _)) = (till.caller("events").unwrap(), awkward_order());
    events.send(0, &Order::default()).await.unwrap();
    assert_eq!(cause(events.send(0, &order).await), "refused");
    assert_eq!(cause(events.send(1, &order).await), "route_not_found");
}

#[tokio::test]
async fn an_outage_has_honest_errors_and_is_survived() {
    let (mut shop, url) = Shop::on_http().await;
    let server = url.trim_start_matches("http://").trim_end_matches("/mcp");
    // Bound, so that the port stays ours, and refusing until it listens.
    let front = TcpSocket::new_v4().unwrap();
    front.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/mcp", front.local_addr().unwrap());
    let orders = orders(McpClient::new(&url)).await;
    assert_eq!(cause(orders.hold().await), Unreachable.to_string());

    let front = front.listen(8).unwrap();
    let relay = async || {
        let mut connections = JoinSet::new();
        loop {
            let (mut near, _) = front.accept().await.unwrap();
            let mut far = TcpStream::connect(server).await.unwrap();
            connections.spawn(async move { copy_bidirectional(&mut near, &mut far).await });
        }
    };
    let hang_up = async { drop(front.accept().await) };
    let (never_sent, ()) = tokio::join!(orders.hold(), hang_up);
    assert_eq!(cause(never_sent), Unreachable.to_string());

    let cut = async { tokio::select!(held = shop.held() => held, never = relay() => never) };
    let (lost, held) = soon(async { tokio::join!(orders.hold(), cut) }).await;
    assert_eq!(cause(lost), Interrupted.to_string());
    held.is_cancelled().await;
    tokio::select!(seen = orders.headers() => seen.unwrap(), _ = relay() => unreachable!());
    assert!(shop.entered.try_recv().is_err(), "the call was repeated");
}

#[tokio::test]
async fn limits_refuse_one_call_and_not_the_next() {
    let shop = Shop::started(McpServer::with_body_limit(8192)).await;
    let url = listen(shop.server.router()).await;
    let orders = orders(McpClient::new(&url).with_reply_limit(4096)).await;
    let echo = async |padding: usize| {
        let mut order = Order::default();
        order.notes.insert("a".into(), "a".repeat(padding));
        orders.echo(&order).await
    };
    assert_eq!(cause(echo(1 << 20).await), "request_body_too_large");
    assert_eq!(cause(echo(4096).await), Protocol.to_string());
    echo(1).await.unwrap();
}

/// Answers every call alike, with `ID` in `body` replaced. Returns its URL and its count of calls.
async fn impostor(status: u16, media: &'static str, body: String) -> (String, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let answer = async move |Json(request): Json<Value>| {
        if request["method"] == "server/discover" {
            let result = json!({ "supportedVersions": ["2026-07-28"] });
            let answer = json!({ "jsonrpc": "2.0", "id": request["id"], "result": result });
            return Json(answer).into_response();
        }
        counted.fetch_add(1, Ordering::Relaxed);
        let headers = [("content-type", media), ("location", "/mcp")];
        let body = body.replace("ID", &request["id"].to_string());
        (StatusCode::from_u16(status).unwrap(), headers, body).into_response()
    };
    (
        listen(Router::new().route("/mcp", post(answer))).await,
        calls,
    )
}

#[tokio::test]
async fn foreign_answers_are_never_taken_for_success_or_asked_for_twice() {
    let (json, events) = ("application/json", "text/event-stream");
    let answer = |member: &str| format!(r#"{{"jsonrpc":"2.0","id":ID,{member}}}"#);
    let progress = "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\"}\n\n";
    let failed = answer(r#""result":{"isError":true,"content":[{"type":"text","text":"no"}]}"#);
    let success = answer(r#""result":{"content":[]}"#);
    for (status, media, body, expected) in [
        (200, "text/html", "<html>Sign in</html>".into(), "protocol"),
        (202, json, String::new(), "protocol"),
        (200, json, "[1]".into(), "protocol"),
        (200, json, answer(r#""result":{}"#), "protocol"),
        (200, json, success.replace("ID", "7"), "protocol"),
        (
            200,
            json,
            answer(r#""error":{"code":-32602,"message":"no"}"#),
            "remote_fault",
        ),
        (
            200,
            events,
            format!("{progress}data: {failed}\n\n"),
            "remote_fault",
        ),
        (200, events, progress.into(), "interrupted"),
        (200, events, progress.repeat(100), "protocol"),
        (307, json, String::new(), "http_error"),
        (400, json, String::new(), "http_error"),
        (
            413,
            "text/html",
            "Too large".into(),
            "request_body_too_large",
        ),
    ] {
        let (url, calls) = impostor(status, media, body.clone()).await;
        let orders = orders(McpClient::new(&url).with_reply_limit(1024)).await;
        assert_eq!(cause(orders.hold().await), expected, "{status} {body}");
        assert_eq!(calls.load(Ordering::Relaxed), 1);
    }
}

#[tokio::test]
async fn a_reply_may_be_text_alone_if_that_is_json() {
    let text = |text: &str| {
        let result = json!({ "content": [{ "type": "text", "text": text }] });
        format!(r#"{{"jsonrpc":"2.0","id":ID,"result":{result}}}"#)
    };
    let echo = async |body| {
        let (url, _) = impostor(200, "application/json", body).await;
        orders(McpClient::new(&url))
            .await
            .echo(&Order::default())
            .await
    };
    assert_eq!(echo(text(r#"{"orderId":7}"#)).await.unwrap().order_id, 7);
    assert_eq!(cause(echo(text("seven")).await), Protocol.to_string());
}

/// Needs a session, answers in event streams, and echoes the arguments.
struct OlderServer;

impl ServerHandler for OlderServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_protocol_version(ProtocolVersion::V_2025_06_18)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        vec![ProtocolVersion::V_2025_06_18].into()
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        assert_eq!(call.arguments, awkward_order().1.as_object().cloned());
        Ok(CallToolResult::structured(json!(call.arguments)).into())
    }
}

#[tokio::test]
async fn an_older_server_gets_one_session_and_another_when_it_loses_that() {
    let manager = Arc::new(LocalSessionManager::default());
    let config = StreamableHttpServerConfig::default();
    let service = StreamableHttpService::new(|| Ok(OlderServer), manager.clone(), config);
    let url = listen(Router::new().route_service("/mcp", service)).await;
    let (orders, (order, _)) = (orders(McpClient::new(&url)).await, awkward_order());
    let (one, other) = tokio::join!(orders.echo(&order), orders.echo(&order));
    assert_eq!(
        (one.unwrap(), other.unwrap()),
        (order.clone(), order.clone())
    );
    assert_eq!(manager.sessions.write().await.drain().count(), 1);

    assert_eq!(cause(orders.find(&order).await), Unreachable.to_string());
    assert_eq!(orders.echo(&order).await.unwrap(), order);
}

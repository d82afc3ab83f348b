//! The server over HTTP.

use axum::{Extension, Router};
use busproof::{Fault, Settings, State};
use busproof_mcp::{HEADERS_META_KEY, McpServer};
use reqwest::RequestBuilder;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::shop::{Shop, awkward_order, call, cancel, initialize, listen, request, soon};

fn post(url: &str, message: &Value) -> RequestBuilder {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    (client.post(url).body(message.to_string()))
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream")
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = soon(request.send()).await.unwrap();
    let (status, body) = (response.status(), response.bytes().await.unwrap());
    let body = serde_json::from_slice(&body).unwrap_or_default();
    (status.as_u16(), body)
}

async fn content(request: RequestBuilder) -> Value {
    let (status, mut body) = answer(request).await;
    assert_eq!(status, 200, "{body}");
    body["result"]["structuredContent"].take()
}

fn with_headers(mut call: Value, headers: Value) -> Value {
    call["params"]["_meta"] = json!({ HEADERS_META_KEY: headers });
    call
}

#[tokio::test]
async fn the_official_client_lists_and_calls_with_and_without_a_handshake() {
    let (_shop, url) = Shop::on_http().await;
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    let discover = ClientLifecycleMode::Discover { preferred_versions };
    for lifecycle in [ClientLifecycleMode::Initialize, discover] {
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let config = StreamableHttpClientTransportConfig::with_uri(&*url);
        let transport = StreamableHttpClientTransport::with_client(http, config);
        let client = ().serve_with_lifecycle(transport, lifecycle).await.unwrap();
        let tools = client.list_all_tools().await.unwrap();
        let names: Vec<_> = tools.iter().map(|tool| &tool.name).collect();
        assert_eq!(
            names,
            ["headers", "hold", "orders_echo_order", "orders_find"]
        );

        let (_, order) = awkward_order();
        let call = CallToolRequestParams::new("orders_echo_order");
        let call = call.with_arguments(order.as_object().unwrap().clone());
        let result = client.call_tool(call).await.unwrap();
        assert_eq!(result.content[0].as_text().unwrap().text, order.to_string());
        assert_eq!(result.structured_content, Some(order));
        client.cancel().await.unwrap();
    }
}

#[tokio::test]
async fn every_older_revision_is_spoken() {
    let (_shop, url) = Shop::on_http().await;
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let (_, greeting) = answer(post(&url, &initialize(version))).await;
        assert_eq!(greeting["result"]["protocolVersion"], version);
        assert_eq!(greeting["result"]["serverInfo"]["name"], "shop");
        let find = post(&url, &call(1, "orders_find", json!({ "OrderId": 7 })));
        let found = content(find.header("mcp-protocol-version", version)).await;
        assert_eq!(found["result"]["orderId"], 7);
    }
}

#[tokio::test]
async fn tools_describe_themselves_before_the_start() {
    let shop = Shop::new(McpServer::new(), Settings::default());
    let url = listen(shop.server.router()).await;
    let (_, listing) = answer(post(&url, &request(1, "tools/list", json!({})))).await;
    let [_, hold, echo, find] = &listing["result"]["tools"].as_array().unwrap()[..] else {
        panic!("{listing}");
    };
    let hints = |safe: bool| json!({ "readOnlyHint": safe, "destructiveHint": !safe, "idempotentHint": safe, "openWorldHint": !safe });
    assert_eq!(echo["annotations"], hints(true));
    assert_eq!(hold["annotations"], hints(false));
    assert_eq!(echo["description"], "Returns the order.");
    for schema in [&echo["inputSchema"], &echo["outputSchema"]] {
        assert_eq!(schema["properties"]["orderId"]["type"], "integer");
    }
    let wrapper = &find["outputSchema"];
    assert_eq!(wrapper["type"], "object");
    assert_eq!(wrapper["required"], json!(["result"]));
    let reference = wrapper["properties"]["result"]["anyOf"][0]["$ref"].as_str();
    let order = wrapper.pointer(&reference.unwrap()[1..]).unwrap();
    assert_eq!(order["properties"]["orderId"]["type"], "integer");

    let refusal = content(post(&url, &call(2, "orders_find", json!({})))).await;
    assert_eq!(refusal["error"]["code"], "retryable_unavailable");
}

#[tokio::test]
async fn calls_that_cannot_run_get_their_fault() {
    let (mut shop, url) = Shop::on_http().await;
    let hold = |headers| with_headers(call(1, "hold", json!({})), headers);
    let find = |arguments| call(1, "orders_find", arguments);
    let hidden = json!({ "cl-contract": "Shop.IAdmin", "cl-method": "Wipe" });
    for (call, code) in [
        (call(1, "admin_wipe", json!({})), "tool_not_found"),
        (hold(hidden), "route_not_found"),
        (hold(json!({ "cl-method": "Other" })), "route_not_found"),
        (
            hold(json!({ "cl-message-type": "Request" })),
            "route_not_found",
        ),
        (hold(json!({ "x-count": 1 })), "validation_failed"),
        (find(json!({ "orderId": "seven" })), "validation_failed"),
        (
            find(json!({ "orderId": 1, "OrderId": 2 })),
            "validation_failed",
        ),
    ] {
        let content = content(post(&url, &call)).await;
        assert_eq!(content["error"]["code"], code, "{call}");
    }
    assert!(shop.entered.try_recv().is_err());
}

#[tokio::test]
async fn a_fault_is_told_whole_and_any_other_error_is_not() {
    let (mut shop, url) = Shop::on_http().await;
    let hold = || tokio::spawn(answer(post(&url, &call(1, "hold", json!({})))));
    let answered = hold();
    let fault = Fault::new("busy", "Try later.").with_detail("Id", "is locked");
    shop.held().await.end(Err(fault.retryable().into()));
    let details = json!([{ "key": "Id", "message": "is locked" }]);
    let error =
        json!({ "code": "busy", "message": "Try later.", "retryable": true, "details": details });
    assert_eq!(
        answered.await.unwrap().1["result"],
        json!({
            "content": [{ "type": "text", "text": "busy: Try later.\nId: is locked" }],
            "structuredContent": { "error": error },
            "isError": true,
        })
    );

    let answered = hold();
    shop.held().await.end(Err("table secrets".into()));
    let (_, body) = answered.await.unwrap();
    let error = &body["result"]["structuredContent"]["error"];
    assert_eq!(error["code"], "handler_failed");
    assert_eq!(error["details"], json!([]));
    assert!(!body.to_string().contains("secrets"));
}

#[tokio::test]
async fn a_handler_gets_the_token_the_meta_headers_and_the_extensions_alone() {
    let shop = Shop::started(McpServer::new()).await;
    let url = listen(shop.server.router().layer(Extension("ann"))).await;
    let call = request(1, "tools/call", json!({ "name": "headers" }));
    let own = json!({ "X-Tenant": "north", "cl-auth-token": "inner", "cl-reply-to": "x" });
    let call = post(&url, &with_headers(call, own)).header("authorization", "bearer outer");
    let seen = content(call.header("cookie", "a=1").header("x-other", "1")).await;
    let names = seen.as_object().unwrap().keys();
    let names: Vec<_> = names.filter(|name| !name.starts_with("cl-")).collect();
    assert_eq!(names, ["verified", "x-tenant"]);
    assert_eq!(seen["cl-auth-token"], "outer");
    assert_eq!(seen.get("cl-reply-to"), None);
}

#[tokio::test]
async fn a_drain_finishes_calls_refuses_new_ones_and_leaves_no_stream_open() {
    let (mut shop, url) = Shop::on_http().await;
    let admitted = tokio::spawn(content(post(&url, &call(1, "hold", json!({})))));
    let held = shop.held().await;
    let (bus, mut states) = (shop.bus.clone(), shop.bus.watch_state());
    let stop = tokio::spawn(async move { bus.stop().await });
    let draining = states.wait_for(|state| *state == State::Draining);
    soon(draining).await.unwrap();

    let refusal = content(post(&url, &call(2, "unknown", json!({})))).await;
    assert_eq!(refusal["error"]["code"], "retryable_unavailable");
    assert_eq!(refusal["error"]["retryable"], true);
    held.end(Ok(()));
    assert_eq!(admitted.await.unwrap(), json!({}));
    soon(stop).await.unwrap();

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let stream = client.get(&url).header("accept", "text/event-stream");
    assert_eq!(answer(stream).await.0, 405);
    let mut listen = request(3, "subscriptions/listen", json!({ "notifications": {} }));
    listen["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let listen = post(&url, &listen).header("mcp-protocol-version", "2026-07-28");
    let (_, body) = answer(listen.header("mcp-method", "subscriptions/listen")).await;
    assert_eq!(body["error"]["code"], -32601);
}

#[tokio::test]
async fn a_caller_that_hangs_up_cancels_its_handler() {
    let (mut shop, url) = Shop::on_http().await;
    let caller = tokio::spawn(answer(post(&url, &call(1, "hold", json!({})))));
    let held = shop.held().await;
    assert!(!held.context.cancellation().is_cancelled());
    caller.abort();
    held.is_cancelled().await;
}

#[tokio::test]
async fn a_cancellation_reaches_the_call_of_its_own_client_only() {
    let (mut shop, url) = Shop::on_http().await;
    let mut calls = Vec::new();
    for _ in 0..2 {
        let greeting = post(&url, &initialize("2025-06-18")).send().await.unwrap();
        let session = greeting.headers()["mcp-session-id"].clone();
        let hold = post(&url, &call(1, "hold", json!({}))).header("mcp-session-id", &session);
        calls.push((session, tokio::spawn(answer(hold)), shop.held().await));
    }
    let (session, answered, held) = calls.remove(1);
    assert_eq!(answer(post(&url, &cancel(1))).await.0, 202);
    answer(post(&url, &cancel(1)).header("mcp-session-id", session)).await;
    held.is_cancelled().await;
    assert_eq!(answered.await.unwrap().1["error"]["code"], -32800);

    let (_, answered, bystander) = calls.remove(0);
    bystander.end(Ok(()));
    assert_eq!(answered.await.unwrap().1["result"]["isError"], false);
}

#[tokio::test]
async fn any_host_name_will_do_but_only_a_listed_origin() {
    let (_shop, strict) = Shop::on_http().await;
    let shop = Shop::started(McpServer::new().allow_origin("https://app.example")).await;
    let others = Router::new().fallback(async || "merged");
    let lenient = listen(shop.server.router().merge(others)).await;
    let named = |url| post(url, &call(1, "headers", json!({}))).header("host", "shop.example");
    assert_eq!(answer(named(&strict)).await.0, 200);
    for (url, origin, status) in [
        (&strict, "http://shop.example", 403),
        (&strict, "null", 403),
        (&lenient, "https://app.example", 200),
        (&lenient, "https://app.example:8443", 403),
        (&lenient, "http://app.example", 403),
    ] {
        let (got, _) = answer(named(url).header("origin", origin)).await;
        assert_eq!(got, status, "{origin}");
    }
}

#[tokio::test]
async fn a_body_over_the_limit_is_413_announced_or_not() {
    let message = call(1, "orders_find", json!({}));
    let limit = message.to_string().len();
    let shop = Shop::started(McpServer::with_body_limit(limit)).await;
    let url = listen(shop.server.router()).await;
    assert_eq!(
        content(post(&url, &message)).await,
        json!({ "result": null })
    );
    let (status, problem) = answer(post(&url, &call(10, "orders_find", json!({})))).await;
    assert_eq!(status, 413);
    assert_eq!(problem["code"], "request_body_too_large");

    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    let mut stream = TcpStream::connect(address).await.unwrap();
    let head = "POST /mcp HTTP/1.1\r\nhost: shop\r\ntransfer-encoding: chunked\r\n\r\n";
    let unfinished = format!("{head}{:x}\r\n{message} \r\n", limit + 1);
    stream.write_all(unfinished.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    soon(stream.read_exact(&mut status)).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

/// A call with `values` JSON values in all.
fn crowded(tool: &str, values: usize) -> Value {
    let kinds = json!([null, true, -1, 0.5, "a\n", {}]);
    call(
        1,
        tool,
        json!({ "kinds": kinds, "x": vec![0; values - 15] }),
    )
}

#[tokio::test]
async fn too_many_values_are_413_unless_the_body_limit_is_raised() {
    let (_shop, url) = Shop::on_http().await;
    assert_eq!(answer(post(&url, &crowded("none", 100_000))).await.0, 200);
    // serde_json parses the text under this key.
    let text = json!(vec![0; 100_000]).to_string();
    let hidden = json!({ "x": { "$serde_json::private::RawValue": text } });
    for message in [crowded("none", 100_001), call(1, "none", hidden)] {
        let (status, problem) = answer(post(&url, &message)).await;
        assert_eq!(status, 413);
        assert_eq!(problem["code"], "request_body_too_large");
        assert!(problem.to_string().contains("100000 JSON values"));
    }
    let shop = Shop::started(McpServer::with_body_limit(20 << 20)).await;
    let url = listen(shop.server.router()).await;
    assert_eq!(answer(post(&url, &crowded("none", 200_000))).await.0, 200);
    assert_eq!(answer(post(&url, &crowded("none", 200_001))).await.0, 413);
}

#[tokio::test]
async fn heavy_calls_share_a_budget_until_they_are_answered() {
    let (mut shop, url) = Shop::on_http().await;
    let mut calls = Vec::new();
    for _ in 0..5 {
        let answered = tokio::spawn(answer(post(&url, &crowded("hold", 100_000))));
        calls.push((answered, shop.held().await));
    }
    let heavy = || answer(post(&url, &crowded("none", 100_000)));
    let (status, problem) = heavy().await;
    assert_eq!(status, 503);
    assert_eq!(problem["code"], "retryable_unavailable");
    assert_eq!(answer(post(&url, &crowded("none", 100))).await.0, 200);
    let (answered, held) = calls.remove(0);
    held.end(Ok(()));
    answered.await.unwrap();
    assert_eq!(heavy().await.0, 200);
}

#[tokio::test]
async fn payloads_and_tokens_stay_out_of_the_log_at_info() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt().with_writer(log.reopen().unwrap());
    // Global, since other tests on other threads would race a local one for the call sites.
    tracing::subscriber::set_global_default(logger.finish()).unwrap();
    let (_shop, url) = Shop::on_http().await;
    let token = json!({ "cl-auth-token": "hunter2" });
    let echo = call(
        1,
        "orders_echo_order",
        json!({ "notes": { "a": "hunter2" } }),
    );
    for message in [
        with_headers(initialize("2025-06-18"), token.clone()),
        with_headers(echo, token),
        call(2, "orders_echo_order", json!("hunter2")),
        request(3, "unknown", json!({ "a": "hunter2" })),
        json!("hunter2"),
    ] {
        answer(post(&url, &message).bearer_auth("hunter2")).await;
    }
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert!(log.contains("rmcp"), "{log}");
    assert!(!log.contains("hunter2"), "{log}");
}

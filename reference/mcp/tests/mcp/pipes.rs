//! The server on pipes and on the standard streams.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use busproof::Settings;
use busproof_mcp::McpServer;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, duplex};
use tokio::process::Command;
use tokio::task::JoinHandle;

use crate::shop::{Shop, awkward_order, call, cancel, initialize, request, soon};

struct Client {
    requests: DuplexStream,
    answers: BufReader<DuplexStream>,
    served: JoinHandle<io::Result<()>>,
}

impl Client {
    fn new(shop: &Shop) -> Self {
        let ((requests, input), (output, answers)) = (duplex(1024), duplex(1024));
        let (server, bus) = (shop.server.clone(), shop.bus.clone());
        Self {
            requests,
            answers: BufReader::new(answers),
            served: tokio::spawn(async move { server.serve_io(&bus, input, output).await }),
        }
    }

    async fn initialized(shop: &Shop) -> Self {
        let mut client = Self::new(shop);
        client.send(initialize("2024-11-05")).await;
        let greeting = client.answer().await;
        assert_eq!(greeting["result"]["protocolVersion"], "2024-11-05");
        client
    }

    async fn send(&mut self, message: Value) {
        let line = format!("{message}\n");
        self.requests.write_all(line.as_bytes()).await.unwrap();
    }

    async fn answer(&mut self) -> Value {
        let mut line = String::new();
        soon(self.answers.read_line(&mut line)).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }
}

#[tokio::test]
async fn the_official_client_calls_with_and_without_a_handshake() {
    let shop = Shop::started(McpServer::new()).await;
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    let discover = ClientLifecycleMode::Discover { preferred_versions };
    for lifecycle in [ClientLifecycleMode::Initialize, discover] {
        let pipes = Client::new(&shop);
        let client = ().serve_with_lifecycle((pipes.answers, pipes.requests), lifecycle);
        let client = client.await.unwrap();
        let (_, order) = awkward_order();
        let call = CallToolRequestParams::new("orders_echo_order");
        let call = call.with_arguments(order.as_object().unwrap().clone());
        let result = client.call_tool(call).await.unwrap();
        assert_eq!(result.structured_content, Some(order));
        client.cancel().await.unwrap();
        soon(pipes.served).await.unwrap().unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_answer_is_written_after_the_input_has_ended() {
    let mut shop = Shop::started(McpServer::new()).await;
    let mut client = Client::initialized(&shop).await;
    let unterminated = call(1, "hold", json!({})).to_string().into_bytes();
    client.requests.write_all(&unterminated).await.unwrap();
    client.requests.shutdown().await.unwrap();
    let held = shop.held().await;
    tokio::time::sleep(Duration::from_secs(600)).await;
    held.end(Ok(()));
    assert_eq!(client.answer().await["result"]["isError"], false);
    soon(client.served).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_stop_ends_it_after_the_answers_though_the_input_is_open() {
    let mut shop = Shop::started(McpServer::new()).await;
    let (mut client, silent) = (Client::initialized(&shop).await, Client::new(&shop));
    client.send(call(1, "hold", json!({}))).await;
    let held = shop.held().await;
    tokio::join!(biased; shop.bus.stop(), async { held.end(Ok(())) });
    assert_eq!(client.answer().await["result"]["isError"], false);
    soon(client.served).await.unwrap().unwrap();
    soon(silent.served).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_cancelled_call_is_told_and_is_owed_no_answer() {
    let mut shop = Shop::started(McpServer::new()).await;
    let mut client = Client::initialized(&shop).await;
    client.send(call(1, "hold", json!({}))).await;
    let held = shop.held().await;
    client.send(cancel(1)).await;
    held.is_cancelled().await;
    drop(client.requests);
    soon(client.served).await.unwrap().unwrap();
    assert_eq!(client.answers.fill_buf().await.unwrap(), b"");
}

#[tokio::test]
async fn bad_lines_are_refused_and_the_next_is_served() {
    let mut shop = Shop::started(McpServer::with_body_limit(512)).await;
    let mut client = Client::initialized(&shop).await;
    let long = json!({ "notes": { "a": "a".repeat(100_000) } });
    client.send(call(1, "orders_find", long)).await;
    let refusal = client.answer().await;
    assert_eq!(
        (&refusal["id"], &refusal["error"]["code"]),
        (&json!(1), &json!(-32600))
    );

    client.requests.write_all(b"{oops\xff\n").await.unwrap();
    client.send(call(2, "hold", json!({}))).await;
    let held = shop.held().await;
    client.send(call(2, "orders_find", json!({}))).await;
    assert_eq!(client.answer().await["error"]["code"], -32600);
    held.end(Ok(()));
    let answer = client.answer().await;
    assert_eq!(answer["id"], 2);
    assert_eq!(answer["result"]["structuredContent"], json!({}));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_never_reads_fills_no_memory_and_holds_no_stop() {
    let settings = Settings {
        direct_concurrency: 4,
        ..Settings::default()
    };
    let shop = Shop::new(McpServer::new(), settings);
    shop.bus.start().await.unwrap();
    let mut client = Client::initialized(&shop).await;
    let flood = async {
        for id in 1..1000 {
            client.send(request(id, "tools/list", json!({}))).await;
        }
    };
    let flooded = tokio::time::timeout(Duration::from_secs(1), flood).await;
    assert!(flooded.is_err(), "every request was read");
    shop.bus.stop().await;
    let error = soon(client.served).await.unwrap().unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::TimedOut);
}

#[tokio::test]
async fn a_broken_output_is_an_error_and_cancels_the_calls() {
    let mut shop = Shop::started(McpServer::new()).await;
    let mut client = Client::initialized(&shop).await;
    client.send(call(1, "hold", json!({}))).await;
    let held = shop.held().await;
    client.answers = BufReader::new(duplex(1).0);
    client.send(request(2, "ping", json!({}))).await;
    let error = soon(client.served).await.unwrap().unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::BrokenPipe);
    held.is_cancelled().await;
}

/// It runs itself as the server, which stops at the first `hold`.
#[tokio::test]
async fn a_process_answers_and_exits_while_its_stdin_is_open() {
    const AS_SERVER: &str = "BUSPROOF_MCP_TEST_SERVER";
    if std::env::var_os(AS_SERVER).is_some() {
        let mut shop = Shop::started(McpServer::new()).await;
        let (server, bus) = (shop.server.clone(), shop.bus.clone());
        let stop = async {
            shop.held().await.end(Ok(()));
            bus.stop().await
        };
        return tokio::join!(server.serve_stdio(&bus), stop).0.unwrap();
    }
    let mut server = Command::new(std::env::current_exe().unwrap());
    server.args(["--quiet", "a_process_answers_and_exits"]);
    server.env(AS_SERVER, "1").kill_on_drop(true);
    server.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    let lines = format!(
        "{}\n{}\n",
        initialize("2025-11-25"),
        call(1, "hold", json!({}))
    );
    stdin.write_all(lines.as_bytes()).await.unwrap();
    let exited = soon(server.wait_with_output()).await.unwrap();
    let stdout = String::from_utf8(exited.stdout).unwrap();
    assert!(exited.status.success(), "{stdout}");
    assert!(stdout.contains(r#""structuredContent":{}"#), "{stdout}");
}

//! Mistakes that keep a bus from being built, or from being ready.

use busproof::{
    Bus, BusBuilder, Empty, Endpoint, HandlerError, Intake, Items, Operation, Reader, Serializer,
    Tool,
};
use busproof_mcp::{McpClient, McpServer};

use crate::shop::{AdminClient, Order, OrdersClient, Shop};

fn tool(method: &str, name: Option<&str>) -> Operation {
    let mut tool = Tool::new::<Order, Order>();
    tool.name = name.map(str::to_owned);
    Operation::request("Shop.IOrders", method).as_tool(tool)
}

fn serving(server: McpServer, operations: Vec<Operation>) -> BusBuilder {
    let bus = Bus::builder("shop").transport("mcp", server);
    operations.into_iter().fold(bus, |bus, operation| {
        let endpoint = Endpoint::new(operation, async |_, _: Empty| Ok(()));
        bus.endpoint(Intake::default(), endpoint)
    })
}

#[track_caller]
fn assert_complains(bus: BusBuilder, complaints: &[&str]) -> String {
    let error = bus.build().unwrap_err().to_string();
    for complaint in complaints {
        assert!(error.contains(complaint), "no {complaint:?} in {error}");
    }
    error
}

#[test]
fn a_server_reports_all_its_mistakes_together() {
    let list = Operation::request("Shop.IOrders", "List").as_tool(Tool::new::<Vec<u8>, Empty>());
    let operations = vec![
        tool("Get", None),
        tool("GetAsync", None),
        tool("Spaced", Some("a b")),
        tool("Blank", Some("")),
        tool("Long", Some(&"a".repeat(129))),
        tool("Longest", Some(&"a".repeat(128))),
        list,
    ];
    let origins = [
        "https://a.example/",
        "b.example",
        "https://c.example:443",
        "*",
    ];
    let server = origins
        .into_iter()
        .fold(McpServer::new(), McpServer::allow_origin);
    let watch = Operation::stream("Shop.IOrders", "Watch").as_tool(Tool::new::<Empty, u8>());
    let watch = Endpoint::streaming(watch, async |_, _: Empty, _: Items<u8>| Ok(()));
    let error = assert_complains(
        serving(server, operations).endpoint(Intake::default(), watch),
        &[
            "are both the tool `orders_get`",
            "Spaced` cannot be a tool: its name",
            "Blank` cannot be a tool: its name",
            "Long` cannot be a tool: its name",
            "List` cannot be a tool: its payload is no JSON object",
            "Watch` cannot be a tool: it is a stream",
        ],
    );
    assert_eq!(error.matches("is no origin").count(), origins.len());
    assert!(!error.contains("Longest"), "{error}");
}

#[test]
fn a_server_needs_a_tool_and_json_and_one_bus() {
    struct Foreign;
    impl Serializer for Foreign {
        fn write(&self, _: &dyn erased_serde::Serialize) -> Result<Vec<u8>, HandlerError> {
            Err("unused".into())
        }

        fn read(&self, _: &[u8], _: Reader) -> Result<(), HandlerError> {
            Err("unused".into())
        }
    }
    let server = McpServer::new();
    let plain = vec![Operation::request("Shop.IOrders", "Get")];
    assert_complains(serving(server.clone(), plain), &["serves no tool"]);
    let bus = || serving(server.clone(), vec![tool("Get", None)]);
    assert_complains(bus().serializer("mcp", Foreign), &["a serializer"]);
    let _first = bus().build().unwrap();
    assert_complains(bus(), &["already belongs to a bus"]);
}

#[test]
fn a_client_needs_tools_and_a_url_but_no_runtime() {
    let bus = |url| Bus::builder("till").transport("shop", McpClient::new(url));
    let admin = bus("http://127.0.0.1/mcp").calls::<AdminClient>();
    assert_complains(admin, &["`Shop.IAdmin.Wipe` is no tool"]);
    for url in [
        "",
        "ftp://shop/mcp",
        "http://u:hunter2@shop/",
        "http://shop:99999/",
    ] {
        let error = assert_complains(bus(url).calls::<OrdersClient>(), &["URL"]);
        assert!(!error.contains("hunter2"));
    }
    for url in ["http://127.0.0.1/mcp", "https://127.0.0.1/mcp"] {
        bus(url).calls::<OrdersClient>().build().unwrap();
    }
}

#[tokio::test]
async fn a_server_is_ready_once_it_is_mounted_or_served() {
    let shop = Shop::started(McpServer::new()).await;
    assert!(!shop.bus.health().await.ready);
    let _routes = shop.server.router();
    assert!(shop.bus.health().await.ready);

    let Shop { bus, server, .. } = Shop::started(McpServer::new()).await;
    let (input, output) = (tokio::io::empty(), tokio::io::sink());
    server.serve_io(&bus, input, output).await.unwrap();
    assert!(bus.health().await.ready);
}

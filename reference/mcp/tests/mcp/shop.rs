//! The service under test.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Router;
use busproof::{Bus, Context, Fault, HandlerError, Items, Settings};
use busproof_mcp::McpServer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase", default)]
pub struct Order {
    pub order_id: u64,
    pub balance: i64,
    pub weight: f64,
    pub notes: BTreeMap<String, String>,
    pub parts: Vec<Order>,
}

#[busproof::contract(name = "Shop.IOrders")]
pub trait Orders {
    /// Returns the order.
    #[operation(name = "EchoOrderAsync", tool, read_only, idempotent)]
    async fn echo(&self, context: Context, order: Order) -> Result<Order, Fault>;

    #[operation(tool)]
    async fn find(&self, context: Context, order: Order) -> Result<Option<Order>, Fault>;

    #[operation(tool = "headers")]
    async fn headers(&self, context: Context) -> Result<BTreeMap<String, String>, Fault>;

    /// Does as the test says.
    #[operation(tool = "hold", destructive, open_world, channel = "shared")]
    async fn hold(&self, context: Context) -> Result<(), HandlerError>;
}

#[busproof::contract(name = "Shop.IAdmin")]
pub trait Admin {
    #[operation(channel = "shared")]
    async fn wipe(&self, context: Context) -> Result<(), Fault>;

    async fn watch(&self, context: Context, order: Order, items: Items<u8>) -> Result<(), Fault>;
}

/// A handler that waits to be told how to end.
pub struct Held {
    pub context: Context,
    end: oneshot::Sender<Result<(), HandlerError>>,
}

impl Held {
    pub fn end(self, outcome: Result<(), HandlerError>) {
        self.end.send(outcome).unwrap();
    }

    pub async fn is_cancelled(&self) {
        soon(self.context.cancellation().cancelled()).await;
    }
}

#[derive(Clone)]
struct Handlers(mpsc::UnboundedSender<Held>);

impl Orders for Handlers {
    async fn echo(&self, _: Context, order: Order) -> Result<Order, Fault> {
        Ok(order)
    }

    async fn find(&self, _: Context, order: Order) -> Result<Option<Order>, Fault> {
        Ok(Some(order).filter(|order| order.order_id > 0))
    }

    async fn headers(&self, context: Context) -> Result<BTreeMap<String, String>, Fault> {
        let headers = context.headers().iter();
        let headers = headers.map(|(name, value)| (name.to_string(), value.to_string()));
        let verified = context.extension::<&str>();
        let verified = verified.map(|user| ("verified".to_owned(), (*user).to_owned()));
        Ok(headers.chain(verified).collect())
    }

    async fn hold(&self, context: Context) -> Result<(), HandlerError> {
        let (end, outcome) = oneshot::channel();
        self.0.send(Held { context, end }).map_err(|_| "no test")?;
        outcome.await?
    }
}

impl Admin for Handlers {
    async fn wipe(&self, _: Context) -> Result<(), Fault> {
        Ok(())
    }

    async fn watch(&self, _: Context, _: Order, _: Items<u8>) -> Result<(), Fault> {
        Ok(())
    }
}

pub struct Shop {
    pub bus: Bus,
    pub server: McpServer,
    pub entered: mpsc::UnboundedReceiver<Held>,
}

impl Shop {
    pub fn new(server: McpServer, settings: Settings) -> Self {
        let (held, entered) = mpsc::unbounded_channel();
        let bus = Bus::builder("shop")
            .settings(settings)
            .transport("mcp", server.clone())
            .serve(OrdersServer::new(Handlers(held.clone())))
            .serve(AdminServer::new(Handlers(held)));
        Self {
            bus: bus.build().unwrap(),
            server,
            entered,
        }
    }

    pub async fn started(server: McpServer) -> Self {
        let shop = Self::new(server, Settings::default());
        shop.bus.start().await.unwrap();
        shop
    }

    /// A started shop and its URL.
    pub async fn on_http() -> (Self, String) {
        let shop = Self::started(McpServer::new()).await;
        let url = listen(shop.server.router()).await;
        (shop, url)
    }

    pub async fn held(&mut self) -> Held {
        soon(self.entered.recv()).await.unwrap()
    }
}

pub async fn listen(routes: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

/// Fails a test that would hang.
pub async fn soon<T>(event: impl Future<Output = T>) -> T {
    let event = tokio::time::timeout(Duration::from_secs(30), event);
    event.await.expect("it never happened")
}

pub fn request(id: u32, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub fn call(id: u32, tool: &str, arguments: Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments });
    request(id, "tools/call", params)
}

pub fn initialize(version: &str) -> Value {
    let client = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": client });
    request(0, "initialize", params)
}

pub fn cancel(id: u32) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}

/// Values that a detour through another number type, or a blind renaming, would change.
pub fn awkward_order() -> (Order, Value) {
    let order = Order {
        order_id: u64::MAX,
        balance: i64::MIN + 1,
        weight: 0.9856906946328695,
        notes: [("OrderId".into(), "Kept".into())].into(),
        parts: vec![Order::default()],
    };
    let part = json!({ "orderId": 0, "balance": 0, "weight": 0.0, "notes": {}, "parts": [] });
    let wire = json!({
        "orderId": order.order_id,
        "balance": order.balance,
        "weight": order.weight,
        "notes": { "OrderId": "Kept" },
        "parts": [part],
    });
    (order, wire)
}

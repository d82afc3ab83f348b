//! Contracts and events as users write them, over in-memory queues.

use std::sync::Arc;

use busproof::memory::MemoryBroker;
use busproof::transport::async_trait;
use busproof::wire::{Bytes, Text, header};
use busproof::{
    Authorizer, Bus, BusBuilder, CallOptions, Client, Context, Error, Event, Fault, HandlerError,
    Intake, Invocation, Operation, Service,
};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower::util::MapRequestLayer;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct OrderId {
    id: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Order {
    id: u32,
    article: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Event)]
#[event(name = "Shop.OrderPlaced")]
struct OrderPlaced {
    article: String,
    #[event(key)]
    id: u32,
}

type ShopResult<T> = Result<T, HandlerError>;

#[busproof::contract(name = "Shop.IOrders", channel = "orders")]
trait Orders {
    #[operation(name = "GetAsync", idempotent)]
    async fn get(&self, context: Context, request: OrderId) -> Result<Order, Fault>;
    async fn cancel(&self, context: Context, request: OrderId) -> ShopResult<()>;
    #[operation(acknowledged)]
    async fn clear(&self, context: Context) -> Result<(), HandlerError>;
    #[operation(acknowledged, channel = "Returns")]
    async fn take_back(&self, context: Context, request: OrderId) -> std::io::Result<()>;
    async fn replace(&self, context: Context, request: OrderId) -> ShopResult<Order>;
}

/// Tells the test what it has done.
struct Shop(UnboundedSender<String>);

impl Orders for Shop {
    async fn get(&self, _: Context, OrderId { id }: OrderId) -> Result<Order, Fault> {
        match id {
            0 => Err(Fault::new("no_such_order", "There is no order 0.")),
            _ => Ok(tea(id)),
        }
    }

    async fn cancel(&self, _: Context, request: OrderId) -> ShopResult<()> {
        Ok(self.0.send(format!("cancelled {}", request.id))?)
    }

    async fn clear(&self, _: Context) -> Result<(), HandlerError> {
        Ok(self.0.send("cleared".to_owned())?)
    }

    async fn take_back(&self, _: Context, _: OrderId) -> std::io::Result<()> {
        Err(std::io::Error::other("the disk is full"))
    }

    async fn replace(&self, context: Context, request: OrderId) -> ShopResult<Order> {
        let orders = context.client::<OrdersClient>()?;
        orders.cancel(&request).await?;
        Ok(orders.get(&OrderId { id: request.id - 1 }).await?)
    }
}

fn tea(id: u32) -> Order {
    let article = "tea".to_owned();
    Order { id, article }
}

fn in_memory() -> BusBuilder {
    Bus::builder("shop").transport("memory", MemoryBroker::new())
}

async fn started(builder: BusBuilder) -> Bus {
    let bus = builder.build().unwrap();
    bus.start().await.unwrap();
    bus
}

async fn shop(builder: BusBuilder) -> (Bus, OrdersClient, UnboundedReceiver<String>) {
    let (sender, done) = unbounded_channel();
    let builder = builder.serve(OrdersServer::new(Shop(sender)));
    let bus = started(builder.calls::<OrdersClient>()).await;
    let orders = bus.client().unwrap();
    (bus, orders, done)
}

fn fault_code<T: std::fmt::Debug>(outcome: Result<T, Error>) -> String {
    match outcome {
        Err(Error::Fault(fault) | Error::Validation(fault)) => fault.code,
        other => panic!("expected a fault, got {other:?}"),
    }
}

/// A line for each operation, with all that the macros decide about it.
fn described(operations: impl IntoIterator<Item = Operation>) -> Vec<String> {
    let describe = |operation: Operation| {
        let mut line = format!("{:?} {operation} on {}", operation.kind, operation.channel);
        if operation.idempotent {
            line += ", idempotent";
        }
        for permission in operation.permissions {
            line += &format!(", needs {permission}");
        }
        line
    };
    operations.into_iter().map(describe).collect()
}

#[tokio::test]
async fn a_request_returns_the_reply() {
    let (_bus, orders, _) = shop(in_memory()).await;
    // Spawned, because a client's futures must be `Send`.
    let order = tokio::spawn(async move { orders.get(&OrderId { id: 7 }).await });
    assert_eq!(order.await.unwrap().unwrap(), tea(7));
}

#[tokio::test]
async fn a_command_reaches_its_handler() {
    let (_bus, orders, mut done) = shop(in_memory()).await;
    orders.cancel(&OrderId { id: 7 }).await.unwrap();
    assert_eq!(done.recv().await.unwrap(), "cancelled 7");
}

#[tokio::test]
async fn an_acknowledged_call_returns_after_its_handler() {
    let (_bus, orders, mut done) = shop(in_memory()).await;
    orders.clear().await.unwrap();
    assert_eq!(done.try_recv().unwrap(), "cleared");
}

#[tokio::test]
async fn a_fault_reaches_the_caller_and_any_other_error_is_hidden() {
    let (_bus, orders, _) = shop(in_memory()).await;
    let request = OrderId { id: 0 };
    assert_eq!(fault_code(orders.get(&request).await), "no_such_order");
    assert_eq!(
        fault_code(orders.take_back(&request).await),
        "handler_failed"
    );
}

#[tokio::test]
async fn no_payload_and_no_value_are_empty_objects_and_the_body_is_ignored() {
    let (sender, mut bodies) = unbounded_channel::<Bytes>();
    let record = MapRequestLayer::new(move |invocation: Invocation| {
        sender.send(invocation.body.clone()).unwrap();
        invocation
    });
    let clear = Operation::request("Shop.IOrders", "Clear").on("orders.clear");
    let builder = in_memory()
        .layer(record)
        .calls_named("untyped", vec![clear], None);
    let (bus, orders, _done) = shop(builder).await;

    orders.clear().await.unwrap();
    assert_eq!(bodies.recv().await.unwrap(), "{}");

    let untyped = bus.caller("untyped").unwrap();
    let reply: serde_json::Value = untyped.request(0, &"not an object").await.unwrap();
    assert_eq!(reply.to_string(), "{}");
}

#[tokio::test]
async fn a_payload_of_another_shape_is_invalid() {
    let get = Operation::request("Shop.IOrders", "GetAsync").on("orders.get");
    let (bus, ..) = shop(in_memory().calls_named("untyped", vec![get], None)).await;
    let outcome = bus
        .caller("untyped")
        .unwrap()
        .request::<_, Order>(0, &"seven")
        .await;
    assert_eq!(fault_code(outcome), "validation_failed");
}

#[tokio::test]
async fn a_handler_s_client_sends_commands_only_if_the_handler_succeeds() {
    let (_bus, orders, mut done) = shop(in_memory()).await;
    assert_eq!(
        fault_code(orders.replace(&OrderId { id: 1 }).await),
        "handler_failed"
    );
    assert_eq!(orders.replace(&OrderId { id: 8 }).await.unwrap(), tea(7));
    assert_eq!(done.recv().await.unwrap(), "cancelled 8");
}

#[tokio::test]
async fn one_instance_is_served_on_two_transports() {
    let (sender, mut done) = unbounded_channel();
    let server = OrdersServer::from_arc(Arc::new(Shop(sender)));
    let (east, west) = (MemoryBroker::new(), MemoryBroker::new());
    let serving = Bus::builder("shop")
        .transport("east", east.clone())
        .transport("west", west.clone())
        .serve_with(Intake::on("east"), server.clone())
        .serve_with(Intake::on("west"), server);
    let _shop = started(serving).await;

    for broker in [east, west] {
        let calling = Bus::builder("till").transport("memory", broker);
        let till = started(calling.calls::<OrdersClient>()).await;
        till.client::<OrdersClient>()
            .unwrap()
            .clear()
            .await
            .unwrap();
        assert_eq!(done.try_recv().unwrap(), "cleared");
    }
}

#[test]
fn both_sides_use_the_names_and_channels_that_were_set() {
    let expected = [
        "Request Shop.IOrders.GetAsync on orders.get, idempotent",
        "Command Shop.IOrders.Cancel on orders.cancel",
        "Request Shop.IOrders.Clear on orders.clear",
        "Request Shop.IOrders.TakeBack on Returns",
        "Request Shop.IOrders.Replace on orders.replace",
    ];
    assert_eq!(described(OrdersClient::operations()), expected);

    let endpoints = OrdersServer::new(Shop(unbounded_channel().0)).endpoints();
    let served = endpoints
        .iter()
        .map(|endpoint| endpoint.operation().clone());
    assert_eq!(described(served), expected);
}

#[test]
fn default_names_come_from_the_trait_and_its_methods() {
    #[busproof::contract]
    trait StockRoom {
        async fn count_items(&self, context: Context) -> ShopResult<u32>;
        async fn r#move(&self, context: Context, r#type: String) -> ShopResult<()>;
    }
    assert_eq!(
        described(StockRoomClient::operations()),
        [
            "Request StockRoom.CountItems on anyprotocol.stock-room.count-items",
            "Command StockRoom.Move on anyprotocol.stock-room.move",
        ]
    );
}

#[test]
fn a_contract_can_come_from_a_declarative_macro() {
    macro_rules! store {
        ($name:literal, $context:ty, $payload:ty, $value:ty) => {
            #[busproof::contract(name = $name, idempotent)]
            trait Store {
                async fn put(&self, context: $context, payload: $payload) -> ShopResult<$value>;
            }
        };
    }
    store!("Shop.IHTTPStore", Context, Order, ());
    assert_eq!(
        described(StoreClient::operations()),
        ["Command Shop.IHTTPStore.Put on anyprotocol.http-store.put, idempotent"]
    );
}

#[busproof::contract(channel = "vault", permission = "staff")]
trait Vault {
    async fn look(&self, context: Context) -> ShopResult<u32>;
    #[operation(permission = "keys", permission = "staff")]
    #[operation(permission = "code")]
    async fn open(&self, context: Context) -> ShopResult<u32>;
}

impl Vault for () {
    async fn look(&self, _: Context) -> ShopResult<u32> {
        Ok(1)
    }

    async fn open(&self, _: Context) -> ShopResult<u32> {
        Ok(2)
    }
}

/// Grants the permissions that the credential lists.
struct Listed;

#[async_trait]
impl Authorizer for Listed {
    async fn authorize(&self, context: &Context) -> Result<bool, HandlerError> {
        let held = context.credential().unwrap_or_default();
        let mut needed = context.operation().permissions.iter();
        Ok(needed.all(|permission| held.contains(&**permission)))
    }
}

#[tokio::test]
async fn a_method_needs_the_contract_s_permissions_and_its_own() {
    assert_eq!(
        described(VaultClient::operations()),
        [
            "Request Vault.Look on vault.look, needs staff",
            "Request Vault.Open on vault.open, needs staff, needs keys, needs code",
        ]
    );
    let builder = in_memory().authorizer(Listed).serve(VaultServer::new(()));
    let bus = started(builder.calls::<VaultClient>()).await;
    let vault = bus.client::<VaultClient>().unwrap();
    let holding = |held: &str| vault.with(CallOptions::new().credential(held));

    assert_eq!(fault_code(vault.look().await), "permission_denied");
    assert_eq!(holding("staff").look().await.unwrap(), 1);
    assert_eq!(
        fault_code(holding("keys code").open().await),
        "permission_denied"
    );
    assert_eq!(holding("staff keys code").open().await.unwrap(), 2);
}

#[tokio::test]
async fn an_event_arrives_with_its_key() {
    let (sender, mut received) = unbounded_channel::<(Option<Text>, OrderPlaced)>();
    let builder = in_memory().subscribe(move |context: Context, event| {
        let key = context.headers().get(header::PARTITION_KEY).cloned();
        std::future::ready(sender.send((key, event)).map_err(Into::into))
    });
    let bus = started(builder.publishes::<OrderPlaced>()).await;
    let placed = || OrderPlaced {
        article: "tea".to_owned(),
        id: 7,
    };

    bus.publish(&placed()).await.unwrap();
    assert_eq!(received.recv().await.unwrap(), (Some("7".into()), placed()));
}

#[test]
fn events_of_every_shape_have_names_and_keys() {
    #[derive(Serialize, Deserialize, Event)]
    struct URLChanged(u8, #[event(key)] String);

    #[derive(Serialize, Deserialize, Event)]
    #[event(channel = "doors", permission = "staff", permission = "keys")]
    enum Door {
        Opened,
    }

    assert_eq!(
        described([
            OrderPlaced::operation(),
            URLChanged::operation(),
            Door::operation()
        ]),
        [
            "Event Shop.OrderPlaced on anyprotocol.event.order-placed",
            "Event URLChanged on anyprotocol.event.u-r-l-changed",
            "Event Door on doors, needs staff, needs keys",
        ]
    );
    assert_eq!(URLChanged(1, "home".to_owned()).key().unwrap(), "home");
    assert_eq!(Door::Opened.key(), None);
}

/// Names that generated code might trip over. It is public so that the lints for public items apply.
pub mod awkward {
    #![no_implicit_prelude]
    #![deny(missing_debug_implementations, unused_qualifications)]

    use ::busproof::{Context as BusContext, Fault};

    macro_rules! payloads {
        ($($name:ident),*) => {$(
            /// A payload.
            #[derive(Debug, PartialEq, ::serde::Serialize, ::serde::Deserialize, ::busproof::Event)]
            pub struct $name {
                /// Its key.
                #[event(key)]
                pub id: u32,
            }
        )*};
    }
    payloads!(Result, Vec, Option, String, Send, Arc, T);

    /// The real one.
    pub type StdResult<T> = ::std::result::Result<T, Fault>;

    /// Its methods are named after those of the client and the server.
    #[::busproof::contract(channel = "awkward")]
    #[allow(clippy::new_ret_no_self, clippy::wrong_self_convention)]
    pub trait Awkward {
        /// Echoes the id.
        async fn new(&self, context: BusContext, caller: T) -> StdResult<Result>;
        /// Echoes the id.
        async fn with(&self, context: BusContext, _: Vec) -> StdResult<u32>;
        /// Returns 3.
        async fn clone(&self, context: BusContext) -> StdResult<u32>;
        /// Returns 4.
        #[deprecated = "the server must still compile without a warning"]
        async fn caller(&self, context: BusContext) -> StdResult<u32>;
    }
}

#[tokio::test]
async fn a_contract_may_use_any_names() {
    use awkward::{AwkwardClient, AwkwardServer, StdResult};

    struct Echo;

    impl awkward::Awkward for Echo {
        async fn new(&self, _: Context, request: awkward::T) -> StdResult<awkward::Result> {
            Ok(awkward::Result { id: request.id })
        }

        async fn with(&self, _: Context, request: awkward::Vec) -> StdResult<u32> {
            Ok(request.id)
        }

        async fn clone(&self, _: Context) -> StdResult<u32> {
            Ok(3)
        }

        async fn caller(&self, _: Context) -> StdResult<u32> {
            Ok(4)
        }
    }

    let builder = in_memory().serve(AwkwardServer::new(Echo));
    let bus = started(builder.calls::<AwkwardClient>()).await;
    let client = bus.client::<AwkwardClient>().unwrap();
    let client = Client::with(&Clone::clone(&client), CallOptions::new());

    assert_eq!(client.new(&awkward::T { id: 1 }).await.unwrap().id, 1);
    assert_eq!(client.with(&awkward::Vec { id: 2 }).await.unwrap(), 2);
    assert_eq!(client.clone().await.unwrap(), 3);
    #[expect(deprecated, reason = "the client carries the method's deprecation")]
    let reply = client.caller().await;
    assert_eq!(reply.unwrap(), 4);
}

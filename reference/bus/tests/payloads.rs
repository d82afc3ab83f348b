//! What payloads are written as, and what the outside is told of contracts.

use busproof::memory::MemoryBroker;
use busproof::wire::Bytes;
use busproof::{
    Bus, BusBuilder, Client, Context, Error, Event, HandlerError, Invocation, Items, Reader,
    Serializer, Settings, erased_serde,
};
use futures_util::TryStreamExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower::util::MapRequestLayer;

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Line {
    count: u8,
}

#[busproof::contract(name = "Shop.ITill")]
trait Till {
    /// Adds one.
    ///
    /// It cannot fail.
    #[operation(name = "AddAsync", tool, read_only)]
    async fn add(&self, context: Context, line: Line) -> Result<Line, Error>;
    #[operation(tool = "wipe", destructive, open_world)]
    async fn clear(&self, context: Context) -> Result<(), Error>;
    #[operation(name = "EchoAsync")]
    async fn echo(&self, context: Context, line: Line, items: Items<Line>) -> Result<(), Error>;
}

struct Shop;

impl Till for Shop {
    async fn add(&self, _: Context, line: Line) -> Result<Line, Error> {
        Ok(Line {
            count: line.count + 1,
        })
    }

    async fn clear(&self, _: Context) -> Result<(), Error> {
        Ok(())
    }

    async fn echo(&self, _: Context, line: Line, items: Items<Line>) -> Result<(), Error> {
        items.send(&line).await
    }
}

struct MessagePack;

impl Serializer for MessagePack {
    fn write(&self, payload: &dyn erased_serde::Serialize) -> Result<Vec<u8>, HandlerError> {
        Ok(rmp_serde::to_vec(payload)?)
    }

    fn read(&self, body: &[u8], reader: Reader) -> Result<(), HandlerError> {
        let mut input = rmp_serde::Deserializer::from_read_ref(body);
        Ok(reader(&mut <dyn erased_serde::Deserializer>::erase(
            &mut input,
        ))?)
    }
}

fn on(broker: &MemoryBroker) -> BusBuilder {
    Bus::builder("shop").transport("memory", broker.clone())
}

async fn start(builder: BusBuilder) -> Bus {
    let bus = builder.build().unwrap();
    bus.start().await.unwrap();
    bus
}

#[tokio::test]
async fn a_serializer_writes_requests_replies_and_items_and_a_peer_without_it_gets_a_fault() {
    let (broker, (bodies, mut seen)) =
        (MemoryBroker::new(), tokio::sync::mpsc::unbounded_channel());
    let watch = MapRequestLayer::new(move |call: Invocation| {
        bodies.send(call.body.clone()).unwrap();
        call
    });
    let packed = on(&broker).serializer("Memory", MessagePack).layer(watch);
    let packed = start(packed.serve(TillServer::new(Shop)).calls::<TillClient>()).await;
    let till = packed.client::<TillClient>().unwrap();
    assert_eq!(till.add(&Line { count: 4 }).await.unwrap().count, 5);
    assert_eq!(seen.recv().await, Some(Bytes::from_static(b"\x91\x04")));
    let items = till.echo(&Line { count: 9 }).await.unwrap();
    assert_eq!(
        items.try_collect::<Vec<_>>().await.unwrap(),
        [Line { count: 9 }]
    );

    let plain = start(on(&broker).calls::<TillClient>()).await;
    let refused = plain
        .client::<TillClient>()
        .unwrap()
        .add(&Line { count: 4 })
        .await;
    assert!(matches!(refused, Err(Error::Validation(_))), "{refused:?}");
}

#[test]
fn a_serializer_for_a_missing_transport_fails_the_build() {
    let built = on(&MemoryBroker::new())
        .serializer("kafka", MessagePack)
        .build();
    let expected = "a serializer names the transport `kafka`, which was not added";
    assert_eq!(built.unwrap_err().problems, [expected]);
}

#[test]
fn marked_methods_are_described_as_tools() {
    let tools = Vec::from_iter(
        TillClient::operations()
            .into_iter()
            .map(|method| method.tool),
    );
    let [Some(add), Some(clear), None] = &tools[..] else {
        panic!("{tools:?}");
    };
    assert_eq!(
        add.description.as_deref(),
        Some("Adds one.\n\nIt cannot fail.")
    );
    assert_eq!(
        (&add.name, add.read_only, add.destructive),
        (&None, true, false)
    );
    assert_eq!(add.input["required"], json!(["count"]));
    assert_eq!(add.output["properties"]["count"]["type"], "integer");
    assert_eq!(
        (clear.name.as_deref(), &clear.description),
        (Some("wipe"), &None)
    );
    assert!(clear.destructive && clear.open_world && !clear.read_only);
    assert_eq!(clear.input["type"], "object");
}

#[test]
fn beside_dotnet_every_name_must_be_given() {
    #[derive(Serialize, Deserialize, Event)]
    struct Unnamed;
    #[derive(Serialize, Deserialize, Event)]
    #[event(name = "Shop.Named")]
    struct Named;

    let declare = |dotnet| {
        let settings = Settings {
            dotnet,
            ..Settings::default()
        };
        let builder = on(&MemoryBroker::new())
            .settings(settings)
            .serve(TillServer::new(Shop));
        builder.publishes::<Unnamed>().publishes::<Named>().build()
    };
    declare(false).unwrap();
    let expected = ["Shop.ITill.Clear", "Unnamed"].map(|name| {
        format!("`{name}` goes by a Rust name, which no .NET peer has; give it a `name`")
    });
    assert_eq!(declare(true).unwrap_err().problems, expected);
}

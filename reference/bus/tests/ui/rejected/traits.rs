use busproof::{Bus, Context, Fault};

#[busproof::contract]
struct NotATrait;

#[busproof::contract]
trait Generic<T> {
    async fn get(&self, context: Context, request: T) -> Result<T, Fault>;
}

#[busproof::contract]
trait Bounded
where
    Self: Sized,
{
    async fn get(&self, context: Context) -> Result<u32, Fault>;
}

#[busproof::contract]
unsafe trait NoMethods {}

#[busproof::contract]
trait Orders {
    const LIMIT: u32;
    type Id;
    async fn get(&self, context: Context) -> Result<u32, Fault>;
    #[operation(name = "Get")]
    async fn fetch(&self, context: Context) -> Result<u32, Fault>;
    async fn get_(&self, context: Context) -> Result<u32, Fault>;
}

#[busproof::contract]
trait Public {
    #[operation(idempotent)]
    pub async fn get(&self, context: Context) -> Result<u32, Fault>;
}

struct Shop;

impl Orders for Shop {
    const LIMIT: u32 = 1;
    type Id = u32;

    async fn get(&self, _: Context) -> Result<u32, Fault> {
        Ok(1)
    }

    async fn fetch(&self, _: Context) -> Result<u32, Fault> {
        Ok(2)
    }

    async fn get_(&self, _: Context) -> Result<u32, Fault> {
        Ok(3)
    }
}

async fn run(_: NotATrait) -> Result<u32, busproof::HandlerError> {
    let server: OrdersServer<Shop> = OrdersServer::new(Shop);
    let bus = Bus::builder("shop")
        .serve(server.clone())
        .serve(OrdersServer::new(Shop))
        .calls::<OrdersClient>()
        .build()?;
    Ok(bus.client::<OrdersClient>()?.get().await?)
}

fn main() {}

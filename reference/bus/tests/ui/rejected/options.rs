use busproof::{Context, Fault};

#[busproof::contract(nmae = "Orders", acknowledged, channel = "a", channel = "b", permission = " ")]
trait Orders {
    #[operation(name = "", idempotent = true, channel = 7)]
    async fn values(&self, context: Context) -> Result<(), Fault>;
    #[operation(name, permission = "staff ")]
    async fn more_values(&self, context: Context) -> Result<(), Fault>;
    #[operation(idempotent)]
    #[operation(idempotent)]
    async fn repeated(&self, context: Context) -> Result<(), Fault>;
    #[operation = "Get"]
    async fn no_parentheses(&self, context: Context) -> Result<(), Fault>;
    #[operation("Get")]
    async fn no_option(&self, context: Context) -> Result<(), Fault>;
}

async fn call(client: OrdersClient) -> Result<(), busproof::Error> {
    client.values().await
}

fn main() {}

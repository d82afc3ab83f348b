use busproof::{Context, Fault};

#[derive(serde::Serialize)]
struct Request;

#[derive(serde::Deserialize)]
struct Reply;

#[busproof::contract]
trait Orders {
    async fn place(&self, context: Context, request: Request) -> Result<(), Fault>;
    async fn last(&self, context: Context) -> Result<Reply, Fault>;
}

fn main() {}

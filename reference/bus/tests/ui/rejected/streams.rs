use busproof::{Context, Fault, Items};

#[busproof::contract]
trait Feeds {
    async fn valued(&self, context: Context, items: Items<u32>) -> Result<u32, Fault>;
    async fn misplaced(&self, context: Context, items: Items<u32>, from: u32) -> Result<(), Fault>;
    async fn borrowed(&self, context: Context, items: Items<&str>) -> Result<(), Fault>;
    #[operation(acknowledged)]
    async fn answered(&self, context: Context, items: Items<u32>) -> Result<(), Fault>;
    #[operation(tool)]
    async fn offered(&self, context: Context, items: Items<u32>) -> Result<(), Fault>;
    #[operation(read_only)]
    async fn hinted(&self, context: Context) -> Result<u32, Fault>;
}

fn main() {}

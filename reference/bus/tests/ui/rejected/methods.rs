use std::borrow::Cow;

use busproof::{Context, Fault};

#[busproof::contract]
trait Declarations {
    fn blocking(&self, context: Context) -> Result<u32, Fault>;
    async fn generic<T>(&self, context: Context, request: T) -> Result<u32, Fault>;
    async unsafe fn dangerous(&self, context: Context) -> Result<u32, Fault>;
    async fn provided(&self, _: Context) -> Result<u32, Fault> { Ok(1) }
    #[cfg(test)]
    async fn conditional(&self, context: Context) -> Result<u32, Fault>;
}

#[busproof::contract]
trait Parameters {
    async fn exclusive(&mut self, context: Context) -> Result<u32, Fault>;
    async fn consuming(self, context: Context) -> Result<u32, Fault>;
    async fn no_receiver(context: Context) -> Result<u32, Fault>;
    async fn no_context(&self, id: u32) -> Result<u32, Fault>;
    async fn late_context(&self, id: u32, context: Context) -> Result<u32, Fault>;
    async fn lent_context(&self, context: &Context) -> Result<u32, Fault>;
    async fn two_payloads(&self, context: Context, id: u32, count: u32) -> Result<u32, Fault>;
    async fn borrowed(&self, context: Context, name: &str) -> Result<u32, Fault>;
    async fn nested(&self, context: Context, names: Vec<(u8, Cow<'_, str>)>) -> Result<u32, Fault>;
    async fn opaque(&self, context: Context, name: impl ToString) -> Result<u32, Fault>;
}

#[busproof::contract]
trait Replies {
    async fn nothing(&self, context: Context);
    async fn infallible(&self, context: Context) -> u32;
    async fn borrowed(&self, context: Context) -> Result<&str, Fault>;
    async fn itself(&self, context: Context) -> Result<Box<Self>, Fault>;
    async fn stream(&self, context: Context) -> impl Iterator<Item = u32>;
    async fn fallible_stream(&self, context: Context) -> Result<impl Iterator<Item = u32>, Fault>;
    #[operation(acknowledged)]
    async fn answered(&self, context: Context) -> Result<u32, Fault>;
}

async fn call(client: ParametersClient) -> Result<u32, busproof::Error> {
    client.borrowed("tea").await
}

fn main() {}

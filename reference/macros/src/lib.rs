//! The contract and event macros of the busproof bus.
//!
//! Use them through `busproof`, which re-exports them and which their output refers to.

mod contract;
mod event;
mod options;
mod problems;

use proc_macro::TokenStream;

/// Makes a trait a contract, and generates its client and its server.
///
/// For a trait `Orders` these are `OrdersClient`, with a method for each of the trait's, and
/// `OrdersServer<T>`, which serves an implementation. Implement the trait with plain `async fn`s
/// whose futures are `Send`.
///
/// Each method is `async`, and takes `&self`, a `Context`, and at most one payload by value. One
/// that returns `Result<(), E>` is a one-way command, and one that returns any other `Result` is a
/// request. One that takes `Items<T>` last is a stream. `E` is anything that converts into `HandlerError`.
///
/// | Option | In `#[contract(..)]` | In `#[operation(..)]`, on a method |
/// |---|---|---|
/// | `name = ".."` | Wire name, by default the trait's | Wire name, by default the method's in PascalCase |
/// | `channel = ".."` | Prefix of the methods' channels | The whole channel |
/// | `idempotent` | Callers may repeat every method | Callers may repeat this one |
/// | `permission = ".."`, repeatable | Needed for every method | Needed as well for this one |
/// | `acknowledged` | | The caller of a method without a value waits for its outcome |
/// | `tool`, or `tool = ".."` | | It is an MCP tool, described by its doc comment. Its types implement `JsonSchema` |
/// | `read_only`, `destructive`, `open_world` | | Hints about that tool |
///
/// # Example
///
/// ```
/// # #![deny(missing_docs)]
/// # #![doc = "The generated types are documented too."]
/// use busproof::memory::MemoryBroker;
/// use busproof::{Bus, Context, Fault, HandlerError};
///
/// /// What the shop charges.
/// #[busproof::contract(name = "Shop.IPrices")]
/// pub trait Prices {
///     /// The price of an article, in cents.
///     #[operation(idempotent)]
///     async fn quote(&self, context: Context, article: String) -> Result<u32, Fault>;
/// }
///
/// struct Shop;
///
/// impl Prices for Shop {
///     async fn quote(&self, _: Context, article: String) -> Result<u32, Fault> {
///         match article.as_str() {
///             "tea" => Ok(350),
///             _ => Err(Fault::new("unknown_article", "We do not sell that.")),
///         }
///     }
/// }
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), HandlerError> {
/// let bus = Bus::builder("shop")
///     .transport("memory", MemoryBroker::new())
///     .serve(PricesServer::new(Shop))
///     .calls::<PricesClient>()
///     .build()?;
/// bus.start().await?;
///
/// let prices = bus.client::<PricesClient>()?;
/// assert_eq!(prices.quote(&"tea".to_owned()).await?, 350);
/// # bus.stop().await;
/// # Ok(())
/// # }
/// ```
#[proc_macro_attribute]
pub fn contract(options: TokenStream, item: TokenStream) -> TokenStream {
    contract::expand(options.into(), item.into()).into()
}

/// Makes a struct or an enum an event. It must also implement `Serialize` and `Deserialize`.
///
/// | Option of `#[event(..)]` | On | Meaning |
/// |---|---|---|
/// | `name = ".."` | The type | Wire name, by default the type's |
/// | `channel = ".."` | The type | The whole channel |
/// | `permission = ".."`, repeatable | The type | What a subscriber's authorizer must grant the publisher |
/// | `key` | One field of a struct | The ordering key, as `Display` writes it |
///
/// # Example
///
/// ```
/// use busproof::Event;
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Serialize, Deserialize, Event)]
/// #[event(name = "Shop.OrderPlaced")]
/// struct OrderPlaced {
///     #[event(key)]
///     id: u64,
/// }
///
/// assert_eq!(OrderPlaced::operation().channel, "anyprotocol.event.order-placed");
/// assert_eq!(OrderPlaced { id: 7 }.key().as_deref(), Some("7"));
/// ```
#[proc_macro_derive(Event, attributes(event))]
pub fn derive_event(item: TokenStream) -> TokenStream {
    event::expand(&syn::parse_macro_input!(item)).into()
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/contracts.md")]
struct Manual;

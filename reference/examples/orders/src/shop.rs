//! The contract, the event and their handlers. Nothing here names a transport.

use std::time::Duration;

use busproof::{Context, Event, Fault, HandlerError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::store::Store;

const MAX_ORDERS: usize = 100_000;
const MAX_ID_BYTES: usize = 256;
const MAX_WORK_MS: i64 = 3_600_000;

#[busproof::contract(name = "Shop.IOrders", channel = "orders")]
pub trait Orders {
    /// Returns an order that has been placed.
    #[operation(name = "GetAsync", idempotent, tool, read_only)]
    async fn get(&self, context: Context, request: GetOrder) -> Result<Order, Fault>;

    /// Places an order, replacing any with the same id.
    #[operation(name = "PlaceAsync", tool, destructive)]
    async fn place(&self, context: Context, request: PlaceOrder) -> Result<Order, HandlerError>;
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct GetOrder {
    /// The id that the order was placed with.
    id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct PlaceOrder {
    /// An id of your choice: not blank, and at most 256 bytes.
    id: String,
    /// How many to order: above 0.
    quantity: i64,
    /// How many milliseconds the work takes, up to an hour.
    work_ms: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Order {
    id: String,
    quantity: i64,
}

#[derive(Serialize, Deserialize, Event)]
#[serde(rename_all = "PascalCase")]
#[event(name = "Shop.OrderPlaced")]
pub struct OrderPlaced {
    #[event(key)]
    id: String,
}

pub struct Shop {
    orders: Store<Order>,
}

impl Shop {
    pub fn new() -> Self {
        let orders = Store::new(MAX_ORDERS);
        Self { orders }
    }
}

impl Orders for Shop {
    async fn get(&self, _: Context, request: GetOrder) -> Result<Order, Fault> {
        check_id(&request.id)?;
        let order = self.orders.get(&request.id);
        order.ok_or_else(|| Fault::new("order_not_found", "There is no such order."))
    }

    async fn place(&self, context: Context, request: PlaceOrder) -> Result<Order, HandlerError> {
        request.check()?;
        let working = context.cancellation().run_until_cancelled(request.work());
        // The bus knows why, and tells the caller.
        working.await.ok_or("the work was cancelled")?;

        let PlaceOrder { id, quantity, .. } = request;
        // It goes out once this handler has succeeded, and before the reply.
        context.publish(&OrderPlaced { id: id.clone() }).await?;
        let order = Order { id, quantity };
        self.orders.put(order.id.clone(), order.clone());
        Ok(order)
    }
}

/// Handles the event. A failure is tried again, and the event then becomes a dead letter.
pub async fn pack(_: Context, order: OrderPlaced) -> Result<(), HandlerError> {
    if order.id == "poison" {
        return Err(Fault::new("cannot_pack", "The order is poison.").into());
    }
    tracing::info!(id = order.id, "packed an order");
    Ok(())
}

impl PlaceOrder {
    fn check(&self) -> Result<(), Fault> {
        check_id(&self.id)?;
        if self.quantity <= 0 {
            return Err(Fault::validation("Quantity", "must be above 0"));
        }
        if !(0..=MAX_WORK_MS).contains(&self.work_ms.unwrap_or(0)) {
            let rule = format!("must be from 0 to {MAX_WORK_MS}");
            return Err(Fault::validation("WorkMs", rule));
        }
        Ok(())
    }

    async fn work(&self) {
        if let Some(work_ms @ 1..) = self.work_ms {
            tracing::info!(id = self.id, work_ms, "working on an order");
            tokio::time::sleep(Duration::from_millis(work_ms.unsigned_abs())).await;
        }
    }
}

fn check_id(id: &str) -> Result<(), Fault> {
    if id.trim().is_empty() {
        return Err(Fault::validation("Id", "must not be blank"));
    }
    if id.len() > MAX_ID_BYTES {
        let rule = format!("must have at most {MAX_ID_BYTES} bytes");
        return Err(Fault::validation("Id", rule));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use busproof::Bus;
    use busproof::memory::MemoryBroker;

    use super::*;

    #[tokio::test]
    async fn an_order_is_placed_and_read_in_memory() -> Result<(), HandlerError> {
        let bus = Bus::builder("orders")
            .transport("memory", MemoryBroker::new())
            .serve(OrdersServer::new(Shop::new()))
            .publishes::<OrderPlaced>()
            .calls::<OrdersClient>()
            .build()?;
        bus.start().await?;

        let orders = bus.client::<OrdersClient>()?;
        let request = PlaceOrder {
            id: "a".into(),
            quantity: 2,
            work_ms: None,
        };
        orders.place(&request).await?;
        assert_eq!(orders.get(&GetOrder { id: "a".into() }).await?.quantity, 2);
        assert!(bus.stop().await.is_clean());
        Ok(())
    }
}

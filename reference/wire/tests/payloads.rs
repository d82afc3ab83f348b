//! The types that `docs/dotnet.md` recommends, against what System.Text.Json writes and reads.

use std::fmt::Debug;

use jiff::{Timestamp, civil};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_repr::{Deserialize_repr, Serialize_repr};
use serde_with::{base64::Base64, serde_as};
use uuid::Uuid;

#[derive(Deserialize)]
struct Vector {
    r#type: String,
    dotnet: String,
    rust: String,
}

#[derive(Debug, PartialEq, Serialize_repr, Deserialize_repr)]
#[repr(i32)]
enum Status {
    New = 0,
    Paid = 1,
    Shipped = 2,
}

#[serde_as]
#[derive(Debug, Serialize, Deserialize)]
struct Blob(#[serde_as(as = "Base64")] Vec<u8>);

#[serde_as]
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Order {
    order_id: Uuid,
    status: Status,
    quantity: i64,
    total: Box<RawValue>,
    #[serde_as(as = "Base64")]
    signature: Vec<u8>,
    placed_at: Timestamp,
    city: String,
    note: Option<String>,
}

fn vectors() -> Vec<Vector> {
    serde_json::from_str(include_str!("../../../fixtures/vectors/payloads.json")).unwrap()
}

fn rewritten<T: Serialize + DeserializeOwned + Debug>(json: &str) -> String {
    let value: T = serde_json::from_str(json).unwrap_or_else(|error| panic!("{json}: {error}"));
    serde_json::to_string(&value).unwrap()
}

#[test]
fn what_dotnet_writes_is_read_and_written_as_dotnet_reads_it() {
    for vector in vectors() {
        let rewritten = match vector.r#type.as_str() {
            "enum" => rewritten::<Status>,
            "byte[]" => rewritten::<Blob>,
            "Guid" => rewritten::<Uuid>,
            "DateTimeOffset" | "DateTime (Utc)" => rewritten::<Timestamp>,
            "DateTime (Unspecified)" => rewritten::<civil::DateTime>,
            "DateOnly" => rewritten::<civil::Date>,
            "long" => rewritten::<i64>,
            "double" => rewritten::<f64>,
            "decimal" => rewritten::<Box<RawValue>>,
            "string" | "TimeSpan" => rewritten::<Option<String>>,
            "Order" => rewritten::<Order>,
            other => panic!("no Rust type for {other}"),
        };
        assert_eq!(rewritten(&vector.dotnet), vector.rust);
        assert_eq!(rewritten(&vector.rust), vector.rust);
    }
}

#[test]
fn an_order_has_the_values_that_dotnet_gave_it() {
    let vector = vectors().into_iter().find(|it| it.r#type == "Order");
    let order: Order = serde_json::from_str(&vector.unwrap().dotnet).unwrap();
    assert_eq!(
        order.order_id.as_u128(),
        0x0f8fad5b_d9cb_469f_a165_70867728950e
    );
    assert_eq!(
        (order.status, order.quantity),
        (Status::Shipped, (1 << 53) + 1)
    );
    assert_eq!(
        (order.total.get(), &*order.signature),
        ("19.90", &[0xfb, 0xff, 0, 1][..])
    );
    assert_eq!(order.placed_at.as_nanosecond(), 1_767_319_445_123_456_700);
    assert_eq!((&*order.city, order.note), ("Köln", None));
}

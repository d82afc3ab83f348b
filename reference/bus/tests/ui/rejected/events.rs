use busproof::{Bus, Event};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, Event)]
struct TwoKeys {
    #[event(key)]
    shop: u32,
    #[event(key)]
    order: u32,
}

#[derive(Serialize, Deserialize, Event)]
struct Generic<T>(T);

#[derive(Serialize, Deserialize, Event)]
#[event(key, name = "")]
struct Misplaced(#[event(name = "Id")] u32);

#[derive(Serialize, Deserialize, Event)]
enum Door {
    Opened(#[event(key)] u32),
}

fn main() {
    let _ = Bus::builder("shop")
        .publishes::<TwoKeys>()
        .publishes::<Generic<u32>>()
        .publishes::<Misplaced>()
        .publishes::<Door>();
}

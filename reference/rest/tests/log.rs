//! What is logged. It has a process to itself, since the log is global.

use busproof::memory::MemoryBroker;
use busproof::{Bus, Settings};

#[tokio::test]
async fn a_flood_of_refusals_at_capacity_is_one_warning() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt().with_writer(log.reopen().unwrap());
    tracing::subscriber::set_global_default(logger.finish()).unwrap();
    let settings = Settings {
        direct_concurrency: 1,
        ..Settings::default()
    };
    let builder = Bus::builder("shop").settings(settings);
    let builder = builder.transport("memory", MemoryBroker::new());
    let bus = builder.build().unwrap();
    bus.start().await.unwrap();
    for _ in 0..100 {
        let _place = bus.admit().unwrap();
        assert!(bus.admit().is_err());
    }
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert_eq!(log.matches("is used up").count(), 1);
}

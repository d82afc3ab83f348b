//! Streams as users write them, and the corners that a scenario cannot reach.

mod common;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use busproof::memory::MemoryBroker;
use busproof::transport::{
    Audience, Intent, Outgoing, Sender, Subscriber, SubscriptionSpec, TransportErrorKind,
};
use busproof::wire::{Bytes, Envelope};
use busproof::{Bus, CallOptions, Client, Context, Error, HandlerError, ItemStream, Items};
use common::settle;
use futures_util::TryStreamExt;
use parking_lot::Mutex;

#[busproof::contract(channel = "feed")]
trait Feed {
    async fn count(&self, context: Context, to: u32, items: Items<u32>) -> Result<(), Error>;
    async fn pages(
        &self,
        context: Context,
        bytes: usize,
        items: Items<String>,
    ) -> Result<(), Error>;
    async fn leak(&self, context: Context, items: Items<u32>) -> Result<(), HandlerError>;
}

#[derive(Default)]
struct Source {
    sent: AtomicU32,
    leaked: Mutex<Option<Items<u32>>>,
}

impl Feed for Source {
    async fn count(&self, _: Context, to: u32, items: Items<u32>) -> Result<(), Error> {
        for number in 0..to {
            items.send(&number).await?;
        }
        Ok(())
    }

    async fn pages(&self, _: Context, bytes: usize, items: Items<String>) -> Result<(), Error> {
        let page = "x".repeat(bytes);
        items.send(&"contents".to_owned()).await?;
        loop {
            items.send(&page).await?;
            self.sent.fetch_add(1, Ordering::Relaxed);
        }
    }

    async fn leak(&self, _: Context, items: Items<u32>) -> Result<(), HandlerError> {
        items.send(&7).await?;
        *self.leaked.lock() = Some(items);
        Ok(())
    }
}

async fn started() -> (Bus, FeedClient, Arc<Source>) {
    let source = Arc::new(Source::default());
    let bus = Bus::builder("feed")
        .transport("memory", MemoryBroker::new())
        .serve(FeedServer::from_arc(source.clone()))
        .calls::<FeedClient>();
    let bus = bus.build().unwrap();
    bus.start().await.unwrap();
    (bus.clone(), bus.client().unwrap(), source)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_stream_arrives_in_order() {
    let (_bus, feed, _) = started().await;
    let items: Vec<_> = feed
        .count(&20_000)
        .await
        .unwrap()
        .try_collect()
        .await
        .unwrap();
    assert_eq!(items, Vec::from_iter(0..20_000));
}

#[tokio::test(start_paused = true)]
async fn the_window_is_narrow_for_large_items_and_wide_for_small_ones() {
    for (bytes, expected) in [(10, 200..300), (1 << 20, 4..25)] {
        let (_bus, feed, source) = started().await;
        let _unread = feed.pages(&bytes).await.unwrap();
        tokio::time::sleep(Duration::from_secs(20)).await;
        let ahead = source.sent.load(Ordering::Relaxed);
        assert!(expected.contains(&ahead), "{ahead} items of {bytes} bytes");
    }
}

#[tokio::test(start_paused = true)]
async fn a_reader_may_pause_for_hours_within_its_timeout() {
    let (_bus, feed, _) = started().await;
    let feed = feed.with(CallOptions::new().timeout(Duration::from_hours(3)));
    let items = feed.count(&1_000).await.unwrap();
    tokio::time::sleep(Duration::from_hours(2)).await;
    assert_eq!(items.try_collect::<Vec<_>>().await.unwrap().len(), 1_000);
}

#[tokio::test(start_paused = true)]
async fn items_that_outlive_their_handler_neither_keep_the_stream_open_nor_add_to_it() {
    let (_bus, feed, source) = started().await;
    let items: Vec<_> = feed.leak().await.unwrap().try_collect().await.unwrap();
    assert_eq!(items, [7]);
    let leaked = source.leaked.lock().take().unwrap();
    assert!(matches!(leaked.send(&8).await, Err(Error::HandlerEnded)));
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_is_dropped_at_once_leaves_nothing_running() {
    let (bus, feed, _) = started().await;
    for yields in 0..8 {
        let items = feed.pages(&10).await.unwrap();
        for _ in 0..yields {
            tokio::task::yield_now().await;
        }
        drop(items);
        settle().await;
        assert_eq!(bus.pending_calls(), 0, "after {yields} yields");
    }
    assert!(bus.stop().await.is_clean());
}

/// Plays a server that knows neither credit nor counts, and sends all its items at once.
async fn from_a_server_without_credit(count: u64) -> (Bus, ItemStream<u32>) {
    let broker = MemoryBroker::new();
    let spec = SubscriptionSpec::new("feed.count", Audience::Group("server".into()), 1);
    let (mut requests, mut batch) = (broker.subscribe(&spec).await.unwrap(), Vec::new());
    let bus = Bus::builder("reader").transport("memory", broker.clone());
    let bus = bus.calls::<FeedClient>().build().unwrap();
    bus.start().await.unwrap();
    let items = bus.client::<FeedClient>().unwrap().count(&0).await.unwrap();
    requests.receive(&mut batch, 1).await;
    let request = batch[0].envelope.clone().unwrap();
    let id = || request.correlation_id().cloned();
    let answers = (0..count).map(|n| Envelope::stream_item(id(), n, Bytes::from(n.to_string())));
    for envelope in answers.chain([Envelope::stream_end(id(), Ok(count))]) {
        let channel = request.reply_channel().unwrap().clone();
        let answer = Outgoing {
            channel,
            intent: Intent::Reply,
            envelope,
        };
        broker.send(&answer).await.unwrap();
    }
    settle().await;
    (bus, items)
}

#[tokio::test(start_paused = true)]
async fn a_server_without_credit_may_be_ten_thousand_items_ahead() {
    let (_bus, items) = from_a_server_without_credit(10_000).await;
    assert_eq!(
        items.try_collect::<Vec<_>>().await.unwrap(),
        Vec::from_iter(0..10_000)
    );
}

#[tokio::test(start_paused = true)]
async fn further_ahead_it_ends_the_stream_with_an_error_behind_what_had_come() {
    let (bus, mut items) = from_a_server_without_credit(20_000).await;
    assert_eq!(bus.pending_calls(), 0);
    let mut read = 0;
    let error = loop {
        match items.next().await.unwrap() {
            Ok(item) => assert_eq!(item, read),
            Err(error) => break error,
        }
        read += 1;
    };
    assert!((10_000..10_100).contains(&read), "{read}");
    assert!(matches!(error, Error::Transport(e) if e.kind() == TransportErrorKind::Interrupted));
    assert!(items.next().await.is_none());
}

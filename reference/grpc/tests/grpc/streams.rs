//! Order, back-pressure and cancellation.

use std::sync::atomic::Ordering;

use busproof::CallOptions;

use crate::rig::*;

#[tokio::test]
async fn items_come_before_the_fault_that_ends_them() {
    let (_service, url) = Service::started().await;
    let caller = caller(&url).await;
    let (came, ended) = list(&caller, &[]).await;
    assert_eq!((came, ended.unwrap()), (vec![], ()));
    for (sizes, expected) in [(&[-1][..], &[][..]), (&[3, 1 << 20, -1, 5], &[3, 1 << 20])] {
        let (came, ended) = list(&caller, sizes).await;
        assert_eq!((&came[..], &*fault(ended).code), (expected, "negative"));
    }
}

#[tokio::test]
async fn stalled_streams_hold_their_handlers_and_nothing_else() {
    // Together they fill a default connection window many times over.
    const STALLED: u64 = 40;
    const SIZE: usize = 16 << 10;
    let (service, url) = Service::started().await;
    let caller = caller(&url).await;
    let open = async || {
        caller
            .stream::<_, (u64, String)>(ENDLESS, &SIZE)
            .await
            .unwrap()
    };
    let mut stalled = Vec::new();
    for _ in 0..STALLED {
        stalled.push(open().await);
    }
    // Streams share a connection evenly, so each would have run as far as this one.
    let (mut read, count) = (open().await, 512);
    for due in 0..count {
        assert_eq!(read.next().await.unwrap().unwrap().0, due);
    }
    echo(&caller).await.unwrap();
    let ahead = service.yielded.load(Ordering::Relaxed) - count * SIZE as u64;
    assert!(ahead / STALLED < 2 << 20, "{ahead}");
    for due in 0..200 {
        assert_eq!(stalled[0].next().await.unwrap().unwrap().0, due);
    }
}

#[tokio::test]
async fn a_caller_that_leaves_cancels_the_handler() {
    let (mut service, url) = Service::started().await;
    // Far enough that only the caller can have been the cause.
    let patient = CallOptions::new().timeout(std::time::Duration::from_secs(3600));
    let caller = caller(&url).await.with(patient);
    let mut items = caller
        .stream::<_, (u64, String)>(ENDLESS, &1)
        .await
        .unwrap();
    items.next().await.unwrap().unwrap();
    let token = service.entry().await.context.cancellation().clone();
    assert!(!token.is_cancelled());
    drop(items);
    token.cancelled().await;

    let (held, entry) = (hold(&caller), service.entry().await);
    held.abort();
    entry.context.cancellation().cancelled().await;
}

#[tokio::test]
async fn many_calls_given_up_at_once_spare_the_others() {
    let (mut service, url) = Service::started().await;
    let caller = caller(&url).await;
    let (held, entry) = (hold(&caller), service.entry().await);
    // More than the 200 that HTTP/2 servers commonly allow on a connection.
    let (calls, mut entries) = (Vec::from_iter((0..500).map(|_| hold(&caller))), Vec::new());
    for _ in &calls {
        entries.push(service.entry().await);
    }
    calls.iter().for_each(|call| call.abort());
    for entry in entries {
        entry.context.cancellation().cancelled().await;
    }
    entry.release.send(()).unwrap();
    assert_eq!(held.await.unwrap().unwrap(), "released");
}

//! What the builder, filters, groups and in-memory limits do, beyond the specification.

mod common;

use std::sync::Arc;
use std::time::Duration;

use busproof::memory::{MemoryBroker, MemoryLimits};
use busproof::transport::TransportErrorKind;
use busproof::wire::{Bytes, header};
use busproof::{
    Bus, CallOptions, Context, Empty, Endpoint, Error, Fault, HandlerError, HandlerService, Intake,
    Invocation, Operation, Settings,
};
use common::{publish, queue, settle, tick, ticking};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tower::ServiceExt;

fn idle(operation: Operation) -> Endpoint {
    Endpoint::without_payload(operation, async |_, _| Ok(Empty {}))
}

/// Notes `name` each time that it runs.
fn noting(
    operation: Operation,
    name: &'static str,
    notes: &Arc<Mutex<Vec<&'static str>>>,
) -> Endpoint {
    let notes = notes.clone();
    Endpoint::without_payload(operation, move |_, _| {
        notes.lock().push(name);
        async { Ok(()) }
    })
}

#[test]
fn every_mistake_is_reported_in_one_go() {
    let quote = || Operation::request("Shop.IQuotes", "Get");
    let settings = Settings {
        attempts: 0,
        backoff: Duration::from_secs(9),
        drain_timeout: Duration::MAX,
        ..Settings::default()
    };
    let error = Bus::builder(" ")
        .settings(settings)
        .transport("One", MemoryBroker::new())
        .transport(
            " one ",
            MemoryBroker::new().with_limits(MemoryLimits {
                queue_capacity: 0,
                ..Default::default()
            }),
        )
        .endpoint(Intake::default(), idle(tick()))
        .endpoint(
            Intake::on("one").group("g").prefetch(0),
            idle(quote().requires("read")),
        )
        .endpoint(Intake::on("ONE"), idle(quote()))
        .calls_named(
            "lost",
            vec![quote().on("_anyprotocol.reply.x")],
            Some("two"),
        )
        .build()
        .unwrap_err();
    let expected = [
        "`drain_timeout` must be at most a year",
        "`attempts` must be at least 1",
        "`backoff` must be at most `max_backoff`",
        "the application's name is blank",
        "two transports are named `one`",
        "several transports can serve `Tick`; name one of [\"one\", \"one\"]",
        "`Shop.IQuotes.Get` requires a permission, and the bus has no authorizer",
        "`Shop.IQuotes.Get`: `prefetch` must be at least 1",
        "`Shop.IQuotes.Get` is a method, and only events have groups",
        "`Shop.IQuotes.Get` has two handlers on transport `one`",
        "`Shop.IQuotes.Get` is on `_anyprotocol.reply.x`, which is kept for replies",
        "`Shop.IQuotes.Get` names the transport `two`, which was not added",
        "transport `one`: `queue_capacity` must be at least 1",
    ];
    assert_eq!(error.problems, expected);
}

#[test]
fn nothing_is_delivered_in_process_for_want_of_a_transport() {
    let error = Bus::builder("app")
        .calls_named("tick", vec![tick()], None)
        .build()
        .unwrap_err();
    assert_eq!(error.problems, ["no transport can send `Tick`"]);
}

#[tokio::test(start_paused = true)]
async fn groups_share_an_event_and_replicas_can_each_ask_for_it() {
    let (broker, notes) = (MemoryBroker::new(), Arc::default());
    let replica = || {
        Bus::builder("clock")
            .transport("memory", broker.clone())
            .calls_named("tick", vec![tick()], None)
            .calls_named("tick", vec![tick()], None)
            .endpoint(Intake::default(), noting(tick(), "shared", &notes))
            .endpoint(
                Intake::default().group("audit"),
                noting(tick(), "audit", &notes),
            )
            .endpoint(
                Intake::default().group("cache").per_replica(),
                noting(tick(), "own", &notes),
            )
            .endpoint(
                Intake::default(),
                noting(Operation::event("Tock").on("ticks"), "tock", &notes),
            )
            .build()
            .unwrap()
    };
    let replicas = [replica(), replica()];
    for bus in &replicas {
        bus.start().await.unwrap();
    }
    publish(&replicas[0], 1).await.unwrap();
    settle().await;
    notes.lock().sort_unstable();
    assert_eq!(*notes.lock(), ["audit", "own", "own", "shared"]);
    // The other event on that channel has a queue too, and its copy of a tick is no dead letter.
    let tocks = broker.queue("ticks", "clock:Tock").unwrap();
    assert_eq!((tocks.waiting(), tocks.take_dead_letters()), (0, vec![]));
}

#[tokio::test(start_paused = true)]
async fn filters_are_tower_layers_and_the_first_is_outermost() {
    let (broker, notes) = (MemoryBroker::new(), Arc::new(Mutex::new(Vec::new())));
    let noting = |name: &'static str| {
        let notes = notes.clone();
        tower::layer::layer_fn(move |inner: HandlerService| {
            let notes = notes.clone();
            inner.map_request(move |invocation: Invocation| {
                notes.lock().push((name, invocation.body.clone()));
                invocation
            })
        })
    };
    let bus = ticking(&broker, async |_, _| std::future::pending().await)
        .settings(Settings {
            attempts: 1,
            ..Settings::default()
        })
        .layer(noting("outer"))
        .layer(tower::timeout::TimeoutLayer::new(Duration::from_secs(2)))
        .layer(noting("inner"));
    let bus = bus.build().unwrap();
    bus.start().await.unwrap();
    publish(&bus, 7).await.unwrap();
    sleep(Duration::from_secs(3)).await;
    assert_eq!(
        *notes.lock(),
        [("outer", Bytes::from("7")), ("inner", Bytes::from("7"))]
    );
    let parked = queue(&broker).take_dead_letters();
    assert_eq!(
        parked[0].headers.get(header::DEAD_LETTER_ERROR).unwrap(),
        "request timed out"
    );
}

#[tokio::test(start_paused = true)]
async fn a_fault_from_further_down_is_not_passed_off_as_the_handlers_own() {
    let (front, back) = (
        Operation::request("Front", "Get"),
        Operation::request("Back", "Get"),
    );
    let relay = async |context: Context, _| -> Result<Empty, HandlerError> {
        Ok(context.caller("calls")?.request(1, &Empty {}).await?)
    };
    let refuse = async |_, _| Err::<Empty, _>(Fault::validation("Table", "is locked").into());
    let bus = Bus::builder("app")
        .transport("memory", MemoryBroker::new())
        .calls_named("calls", vec![front.clone(), back.clone()], None)
        .endpoint(Intake::default(), Endpoint::without_payload(front, relay))
        .endpoint(Intake::default(), Endpoint::without_payload(back, refuse))
        .build()
        .unwrap();
    bus.start().await.unwrap();
    let answer = bus
        .caller("calls")
        .unwrap()
        .request::<_, Empty>(0, &Empty {})
        .await;
    assert!(matches!(answer, Err(Error::Fault(fault)) if fault == Fault::handler_failed()));
}

#[tokio::test(start_paused = true)]
async fn an_attempt_that_is_never_answered_leaves_time_for_another() {
    let get = Operation::request("Quotes", "Get").idempotent();
    let ids = Arc::new(Mutex::new(Vec::new()));
    let seen = ids.clone();
    let second_time_lucky = move |context: Context, _| {
        seen.lock().push(context.message_id().map(str::to_owned));
        let first = seen.lock().len() == 1;
        async move {
            if first {
                std::future::pending().await
            } else {
                Ok(42)
            }
        }
    };
    let bus = Bus::builder("app")
        .settings(Settings {
            call_attempts: 2,
            ..Settings::default()
        })
        .transport("memory", MemoryBroker::new())
        .calls_named("get", vec![get.clone()], None)
        .endpoint(
            Intake::default(),
            Endpoint::without_payload(get, second_time_lucky),
        )
        .build()
        .unwrap();
    bus.start().await.unwrap();
    let caller = bus
        .caller("get")
        .unwrap()
        .with(CallOptions::new().attempt_timeout(Duration::from_secs(5)));
    assert_eq!(caller.request::<_, u32>(0, &Empty {}).await.unwrap(), 42);
    let ids = ids.lock();
    assert!(ids[0].is_some() && ids[0] == ids[1]);
}

#[tokio::test(start_paused = true)]
async fn a_context_that_outlives_its_handler_cannot_defer_a_send() {
    let (broker, kept) = (MemoryBroker::new(), Arc::new(Mutex::new(None)));
    let keep = kept.clone();
    let hoarder = ticking(&broker, move |context, _| {
        keep.lock().get_or_insert(context);
        async { Ok(()) }
    });
    let bus = hoarder.build().unwrap();
    bus.start().await.unwrap();
    publish(&bus, 1).await.unwrap();
    settle().await;
    let caller = kept.lock().take().unwrap().caller("tick").unwrap();
    assert!(matches!(caller.send(0, &2).await, Err(Error::HandlerEnded)));
    caller
        .with(CallOptions::new().immediate())
        .send(0, &3)
        .await
        .unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_full_queue_holds_its_sender_and_then_rejects_the_message() {
    let limits = MemoryLimits {
        queue_capacity: 2,
        ..MemoryLimits::default()
    };
    let broker = MemoryBroker::new().with_limits(limits);
    let slow = async |_, seconds: u32| {
        sleep(Duration::from_secs(seconds.into())).await;
        Ok(())
    };
    let bus = ticking(&broker, slow).build().unwrap();
    bus.start().await.unwrap();
    let began = Instant::now();
    for seconds in [4, 1000, 1000] {
        publish(&bus, seconds).await.unwrap();
    }
    assert_eq!(began.elapsed(), Duration::from_secs(4));
    let refused = publish(&bus, 0).await;
    assert!(
        matches!(refused, Err(Error::Transport(error)) if error.kind() == TransportErrorKind::Rejected)
    );
    assert_eq!(began.elapsed(), Duration::from_secs(14));
}

#[tokio::test(start_paused = true)]
async fn a_full_dead_letter_queue_keeps_the_message_and_makes_the_bus_unready() {
    let limits = MemoryLimits {
        dead_letter_capacity: 1,
        ..MemoryLimits::default()
    };
    let broker = MemoryBroker::new().with_limits(limits);
    let bus = ticking(&broker, async |_, _| Err("no".into()))
        .build()
        .unwrap();
    bus.start().await.unwrap();
    publish(&bus, 1).await.unwrap();
    publish(&bus, 2).await.unwrap();
    for ready in [false, true] {
        sleep(Duration::from_secs(60)).await;
        assert_eq!(bus.health().await.ready, ready);
        assert_eq!(queue(&broker).take_dead_letters().len(), 1);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn one_handler_at_a_time_gets_a_backlog_in_order() {
    let (handled, mut numbers) = tokio::sync::mpsc::unbounded_channel();
    let builder = ticking(&MemoryBroker::new(), move |_, number| {
        std::future::ready(handled.send(number).map_err(Into::into))
    });
    let bus = builder.build().unwrap();
    bus.start().await.unwrap();
    for number in 0..5_000 {
        publish(&bus, number).await.unwrap();
    }
    for number in 0..5_000 {
        assert_eq!(numbers.recv().await, Some(number));
    }
    assert!(bus.stop().await.is_clean());
}

#[tokio::test(start_paused = true)]
async fn a_dead_letter_that_is_replayed_to_the_wrong_queue_is_parked_again() {
    let (broker, tock) = (MemoryBroker::new(), Operation::event("Tock").on("ticks"));
    let old = ticking(&broker, async |_, _| Ok(())).calls_named("tock", vec![tock.clone()], None);
    let old = old.build().unwrap();
    old.start().await.unwrap();
    old.caller("tock").unwrap().send(0, &1).await.unwrap();
    settle().await;
    old.stop().await;

    let new = ticking(&broker, async |_, _| Ok(())).endpoint(Intake::default(), idle(tock));
    new.build().unwrap().start().await.unwrap();
    queue(&broker)
        .push(queue(&broker).take_dead_letters().remove(0))
        .await;
    settle().await;
    assert_eq!(queue(&broker).take_dead_letters().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_record_of_a_replayed_dead_letter_is_not_passed_on() {
    let broker = MemoryBroker::new();
    let bus = ticking(&broker, async |_, _| std::future::pending().await);
    let bus = bus
        .settings(Settings {
            prefetch: 1,
            ..Settings::default()
        })
        .build()
        .unwrap();
    bus.start().await.unwrap();
    publish(&bus, 1).await.unwrap();
    let options = CallOptions::new()
        .header("CL-Dead-Letter-Group", "billing")
        .header("x-tenant", "north");
    bus.caller("tick")
        .unwrap()
        .with(options)
        .send(0, &2)
        .await
        .unwrap();
    settle().await;
    let headers = queue(&broker).take_waiting().remove(0).headers;
    assert!(headers.get("x-tenant").is_some());
    assert_eq!(headers.get(header::DEAD_LETTER_GROUP), None);
}

#[tokio::test(start_paused = true)]
async fn direct_work_past_its_limit_gets_the_retryable_refusal() {
    let settings = Settings {
        direct_concurrency: 1,
        ..Settings::default()
    };
    let bus = Bus::builder("app").settings(settings).build().unwrap();
    bus.start().await.unwrap();
    let first = bus.admit().unwrap();
    assert_eq!(bus.admit().err(), Some(Fault::unavailable()));
    drop(first);
    assert!(bus.admit().is_ok());
}

#[tokio::test(start_paused = true)]
async fn options_add_up_and_a_blank_key_is_refused() {
    let bus = ticking(&MemoryBroker::new(), async |_, _| Ok(()))
        .build()
        .unwrap();
    bus.start().await.unwrap();
    let keyed = bus
        .caller("tick")
        .unwrap()
        .with(CallOptions::new().key(" "));
    let caller = keyed.with(CallOptions::new().timeout(Duration::from_secs(1)));
    assert!(matches!(caller.send(0, &1).await, Err(Error::BlankKey)));
    caller
        .with(CallOptions::new().key("k"))
        .send(0, &1)
        .await
        .unwrap();
}

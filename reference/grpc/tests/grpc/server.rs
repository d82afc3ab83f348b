//! What a foreign client sees.

use std::time::{Duration, SystemTime};

use busproof::wire::codec::{Algorithm, Codec, Compression, Format};
use busproof::wire::{MessageType, timestamp};
use busproof::{CallOptions, Settings};
use busproof_grpc::{GrpcClient, GrpcServer};
use serde_json::json;

use crate::rig::*;

const INVALID: (&str, &str) = ("3", "validation_failed");
const TOO_LARGE: (&str, &str) = ("8", "request_body_too_large");

#[tokio::test]
async fn names_choose_the_handler_and_none_is_overruled() {
    let (_service, url) = Service::started().await;
    let (echoed, lost) = (r#"[true,null,"echo"]"#, "route_not_found");
    for (channel, contract, method, outcome) in [
        ("", "Shop", "Echo", echoed),
        ("elsewhere", "Shop", "Echo", echoed),
        ("command", "Shop", "Echo", echoed),
        ("echo", "", "", echoed),
        ("", "", "Echo", echoed),
        ("placed", "Placed", "", ""),
        ("", "Placed", "", ""),
        ("command", "", "", ""),
        ("elsewhere", "Placed", "", lost),
        ("placed", "Other", "", lost),
        ("echo", "Shop", "Missing", lost),
        ("echo", "Other", "Echo", lost),
        ("command", "", "Echo", lost),
        ("shared", "", "", lost),
        ("", "Shop", "", lost),
        ("", "", "", lost),
        ("", "Shop", "List", lost),
    ] {
        let names = [
            ("cl-channel", channel),
            ("cl-contract", contract),
            ("cl-method", method),
        ];
        let answer = raw(&url, "Unary", &[], message(&envelope(&names, "true"))).await;
        assert_eq!(answer.outcome(), outcome, "{names:?}");
    }
    let unary = message(&envelope(&[("cl-channel", "echo")], "true"));
    assert_eq!(raw(&url, "ServerStream", &[], unary).await.outcome(), lost);
}

#[tokio::test]
async fn a_stream_is_its_items_and_a_completion_under_the_requests_id() {
    let (_service, url) = Service::started().await;
    let request = envelope(&[("cl-channel", "list"), ("cl-message-id", "7")], "[1,2]");
    let answer = raw(&url, "ServerStream", &[], message(&request)).await;
    let types: Vec<_> = answer
        .envelopes
        .iter()
        .flat_map(|e| e.message_type())
        .collect();
    use MessageType::{StreamComplete, StreamItem};
    assert_eq!(types, [StreamItem, StreamItem, StreamComplete]);
    assert!(
        answer
            .envelopes
            .iter()
            .all(|e| e.correlation_id().unwrap() == "7")
    );
    assert_eq!(answer.status(), ("0", ""));
}

#[tokio::test]
async fn a_bad_call_is_refused_with_its_cause() {
    let (_service, url) = Service::started().await;
    let good = message(&envelope(&[("cl-channel", "echo")], "1"));
    let over = ((4u32 << 20) + 1).to_be_bytes();
    for (body, status, cause) in [
        (prefixed(br#"{"Id":7}"#).into(), INVALID, "Binary"),
        (Vec::new().into(), INVALID, "no%20message"),
        (good[..9].to_vec().into(), INVALID, "EOF"),
        (good[..3].to_vec().into(), INVALID, "EOF"),
        ([&[1], &good[1..]].concat().into(), INVALID, "compress"),
        (good.repeat(2).into(), INVALID, "more%20than%20one"),
        (stalling([&[0], &over[..]].concat()), TOO_LARGE, "4194304"),
    ] {
        let answer = raw(&url, "Unary", &[], body).await;
        let said = answer.get("grpc-message");
        assert_eq!(answer.status(), status, "{said}");
        assert!(said.contains(cause), "{said}");
    }
    let with = async |name, value| raw(&url, "Unary", &[(name, value)], good.clone()).await;
    assert_eq!(with("grpc-timeout", "soon").await.status(), INVALID);
    assert_eq!(with("grpc-encoding", "gzip").await.status(), ("12", ""));
    assert_eq!(with("content-type", "application/grpc-web").await.http, 415);
    assert_eq!(
        with("content-type", "application/grpc+proto")
            .await
            .status()
            .0,
        "0"
    );
}

#[tokio::test]
async fn the_earlier_deadline_is_the_handlers() {
    let (mut service, url) = Service::started().await;
    let hour = Duration::from_secs(3600);
    for (declared, timeout, expected) in [(None, "2H", 2), (Some(3), "2H", 2), (Some(1), "2H", 1)] {
        let before = SystemTime::now() - Duration::from_micros(1);
        let mut request = envelope(&[("cl-method", "Hold")], "null");
        if let Some(hours) = declared {
            let deadline = timestamp::format(SystemTime::now() + hour * hours);
            request.headers.set("cl-deadline", deadline);
        }
        let head = [("grpc-timeout", timeout)];
        let (_, deadline) = tokio::join!(raw(&url, "Unary", &head, message(&request)), async {
            service.entry().await.context.deadline().unwrap()
        });
        assert!((before..=SystemTime::now()).contains(&(deadline - hour * expected)));
    }
    let request = message(&envelope(&[("cl-method", "Hold")], "null"));
    let answer = raw(&url, "Unary", &[("grpc-timeout", "20m")], request).await;
    assert_eq!(answer.outcome(), "deadline_exceeded");
}

#[tokio::test]
async fn headers_that_metadata_could_not_carry_arrive_in_every_codec() {
    for format in [Format::Binary, Format::Protobuf, Format::MessagePack] {
        let codec = Codec {
            format,
            compression: Some(Compression::new(Algorithm::Gzip)),
            ..Codec::default()
        };
        let server = GrpcServer::with_codec(codec);
        let (_service, url) = Service::started_with(server, Settings::default()).await;
        let caller = caller_with(GrpcClient::new(&url).with_codec(codec)).await;
        let caller = caller.with(CallOptions::new().header("X-Tag", "Köln\u{1}\r\n"));
        assert_eq!(
            echo(&caller).await.unwrap(),
            json!(["hello", "Köln\u{1}\r\n", "echo"])
        );
    }
}

#[tokio::test]
async fn the_sender_of_a_one_way_message_hears_how_it_ended() {
    let (_service, url) = Service::started().await;
    let caller = caller(&url).await;
    for operation in [COMMAND, EVENT] {
        caller.send(operation, &true).await.unwrap();
        assert_eq!(fault(caller.send(operation, &false).await).code, "unwell");
    }
}

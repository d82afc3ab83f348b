//! Literal vectors for every format, so that the bus and its judge cannot drift together.

use std::time::{Duration, SystemTime};

use busproof_wire::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn fault_body() {
    let bytes = br#"{"Code":"validation_failed","Message":"Request validation failed.","ExceptionType":null,"Retryable":false,"Details":[{"Key":"Id","Message":"required"}]}"#;
    let fault = Fault::validation("Id", "required");
    assert_eq!(fault.to_json(), bytes[..]);
    assert_eq!(Fault::from_json(bytes), fault);
    assert_eq!(
        Fault::handler_failed().to_json(),
        r#"{"Code":"handler_failed","Message":"An unexpected error occurred while processing the request.","ExceptionType":null,"Retryable":false,"Details":null}"#
    );
}

#[test]
fn unreadable_fault_body_is_a_remote_fault() {
    for body in ["null", "", "{oops", "[]", r#"{"Code":null}"#] {
        assert_eq!(Fault::from_json(body.as_bytes()).code, "remote_fault");
    }
}

#[test]
fn problem_body() {
    let bytes = br#"{"type":"about:blank","title":"AnyProtocol request failed","status":400,"detail":"Request validation failed.","code":"validation_failed","retryable":false,"errorId":"e1","details":[{"key":"Id","message":"required"}]}"#;
    let fault = Fault::validation("Id", "required");
    assert_eq!(Problem::write(&fault, "e1"), bytes[..]);
    assert_eq!(Problem::read(400, "Bad Request", bytes), fault);
}

#[test]
fn foreign_http_answers() {
    for (status, body, message, retryable) in [
        (502, "<html>nginx</html>", "HTTP 502: Phrase", true),
        (503, "", "HTTP 503: Phrase", true),
        (503, r#"{"retryable":false}"#, "HTTP 503: Phrase", false),
        (401, r#"{"title":"Who?"}"#, "HTTP 401: Who?", false),
        (500, r#"{"code":7,"detail":"d"}"#, "HTTP 500: d", false),
        (409, r#"{"retryable":true}"#, "HTTP 409: Phrase", true),
        (404, "[1]", "HTTP 404: Phrase", false),
    ] {
        let expected = Fault {
            retryable,
            ..Fault::new("http_error", message)
        };
        assert_eq!(Problem::read(status, "Phrase", body.as_bytes()), expected);
    }
}

#[test]
fn timestamps() {
    let time = SystemTime::UNIX_EPOCH + Duration::new(1_767_323_045, 123_456_700);
    assert_eq!(timestamp::format(time), "2026-01-02T03:04:05.1234567+00:00");
    assert_eq!(
        timestamp::format(SystemTime::UNIX_EPOCH),
        "1970-01-01T00:00:00.0000000+00:00"
    );
    for text in [
        "2026-01-02T03:04:05.1234567Z",
        " 2026-01-02T05:04:05.1234567+02:00 ",
    ] {
        assert_eq!(timestamp::parse(text), Some(time));
    }
    assert_eq!(timestamp::parse("soon"), None);
}

#[test]
fn names() {
    assert_eq!(
        naming::method_channel("Shop.IHTTPOrders", None, "GetURLAsync"),
        "anyprotocol.http-orders.get-url"
    );
    assert_eq!(
        naming::method_channel("Shop.Outer+Invoices", None, "List"),
        "anyprotocol.invoices.list"
    );
    assert_eq!(
        naming::method_channel("Shop.IOrders", Some(".orders."), "PlaceAsync"),
        "orders.place"
    );
    assert_eq!(
        naming::event_channel("Shop.URLChanged"),
        "anyprotocol.event.u-r-l-changed"
    );
    assert_eq!(naming::server_group("a.b"), "anyprotocol.rpc.a.b");
    assert_eq!(naming::event_group("app", "Shop.E"), "app:Shop.E");
}

#[test]
fn only_reply_prefixes_are_reply_channels() {
    assert!(naming::is_reply_channel("_anyprotocol.reply.0a1b"));
    assert!(naming::is_reply_channel("_anyprotocol.stream.0a1b"));
    for channel in ["orders", "_anyprotocol.reply.", "_anyprotocol.reply.#", ""] {
        assert!(!naming::is_reply_channel(channel), "{channel}");
    }
}

#[test]
fn message_types_are_read_by_name_or_number() {
    assert_eq!(MessageType::parse("fAULT"), Some(MessageType::Fault));
    assert_eq!(MessageType::parse("1"), Some(MessageType::Request));
    assert_eq!(MessageType::parse("6"), Some(MessageType::Fault));
    for text in ["0", "7", "", "Reply"] {
        assert_eq!(MessageType::parse(text), None);
    }
}

#[test]
fn header_names_ignore_case_and_credentials_stay_out_of_debug() {
    let headers = Headers::from_iter([("X-Ärger", "1"), ("x-ärger", "2"), ("CL-Auth-Token", "s3")]);
    assert_eq!(headers.len(), 2);
    assert_eq!(headers.get("X-ÄRGER").unwrap(), "2");
    assert_eq!(
        format!("{headers:?}"),
        r#"{"cl-auth-token": "<hidden>", "x-ärger": "2"}"#
    );
}

#[test]
fn dead_letter_record() {
    let record = DeadLetter {
        source: "orders".into(),
        group: Some("billing".into()),
        category: DeadLetterCategory::AttemptsExhausted,
        attempts: 5,
        code: "handler_failed".into(),
        reason: format!("x{}", "é".repeat(100_000)),
    };
    let expected = Headers::from_iter([
        ("cl-dead-letter-source", "orders"),
        ("cl-dead-letter-group", "billing"),
        ("cl-dead-letter-category", "attempts-exhausted"),
        ("cl-dead-letter-attempts", "5"),
        ("cl-dead-letter-error-type", "handler_failed"),
        ("cl-dead-letter-error", &format!("x{}", "é".repeat(499))),
    ]);
    assert_eq!(record.headers(), expected);
    assert!(DeadLetter::keeps("x-tenant"));
    assert!(!DeadLetter::keeps("Authorization"));
    assert!(!DeadLetter::keeps("CL-Dead-Letter-Error"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn faults_survive_both_encodings(code in "[a-z_]{1,12}", message in "\\PC*[a-z]", retryable: bool) {
        let fault = Fault { retryable, ..Fault::new(code, &message).with_detail("k", message) };
        prop_assert_eq!(&Envelope::reply(None, Err(fault.clone())).into_answer(), &Err(fault.clone()));
        prop_assert_eq!(Problem::read(500, "", &Problem::write(&fault, "id")), fault);
    }
}

#[test]
fn of_repeated_headers_the_last_counts() {
    let mut headers = busproof_wire::Headers::from_iter([("b", "old"), ("c", "kept")]);
    headers.extend([("B", "1"), ("a", "2"), ("b", "3"), ("A", "4")]);
    let all = headers
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    assert_eq!(Vec::from_iter(all), ["a=4", "b=3", "c=kept"]);
}

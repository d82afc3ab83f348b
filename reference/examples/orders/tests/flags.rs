//! A program that cannot run says why, once, and without the password.

use std::net::TcpListener;
use std::process::Command;

/// Runs `orders` with these flags, and expects it to end with `status` and to name `cause`.
#[track_caller]
fn assert_fails(flags: &str, status: i32, cause: &str) {
    let output = Command::new(env!("CARGO_BIN_EXE_orders"))
        .args(flags.split_whitespace())
        .env_remove("RUST_LOG")
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{said}");
    assert!(output.stdout.is_empty());
    assert!(!said.contains("hunter2"), "{said}");
    let (_, error) = said.split_once("error: ").expect(&said);
    assert!(error.contains(cause), "{said}");
    assert!(error.matches("\n  - ").count() <= 1, "{said}");
}

#[test]
fn a_malformed_flag_is_named() {
    assert_fails("", 2, "--http <ADDR>");
    assert_fails("--http 8080", 2, "invalid socket address");
    for (flag, cause) in [
        ("--drain-timeout 30", "time unit needed"),
        ("--zeromq 127.0.0.1:0", "two endpoints"),
        ("amqp://me:hunter2@127.0.0.1", "unexpected argument"),
        ("--zeromq amqp://me:hunter2@127.0.0.1", "two endpoints"),
    ] {
        assert_fails(&format!("--http 127.0.0.1:0 {flag}"), 2, cause);
    }
}

#[test]
fn a_value_that_a_transport_refuses_is_explained() {
    for (flag, cause) in [
        ("--amqp http://me:hunter2@127.0.0.1", "`rabbitmq`"),
        ("--amqp amqp://me:hunter2@127.0.0.1:port", "`rabbitmq`"),
        ("--kafka=", "bootstrap_servers"),
        ("--zeromq 127.0.0.1:0,127.0.0.1", "publisher_endpoint"),
    ] {
        assert_fails(&format!("--http 127.0.0.1:0 {flag}"), 1, cause);
    }
}

#[test]
fn an_address_in_use_is_named() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = listener.local_addr().unwrap().to_string();
    for flags in [
        format!("--http {taken}"),
        format!("--http 127.0.0.1:0 --grpc {taken}"),
        format!("--http 127.0.0.1:0 --zeromq {taken},127.0.0.1:0"),
    ] {
        assert_fails(&flags, 1, &taken);
    }
}

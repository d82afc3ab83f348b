use std::sync::Arc;

use busproof::transport::{Probe, Sender, Transport, TransportErrorKind as Kind};
use busproof_rabbitmq::{Address, RabbitMqOptions, Server};
use lapin::uri::AMQPUri;
use parking_lot::Mutex;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::rig::*;
use crate::tap::*;

fn changed(options: &RabbitMqOptions, change: impl FnOnce(&mut Server)) -> RabbitMqOptions {
    let Address::Uri(uri) = &options.address else {
        unreachable!()
    };
    let AMQPUri {
        authority, vhost, ..
    } = uri.parse().unwrap();
    let mut server = Server {
        host: authority.host,
        port: authority.port,
        tls: false,
        virtual_host: vhost,
        user: authority.userinfo.username,
        password: authority.userinfo.password,
    };
    change(&mut server);
    RabbitMqOptions {
        address: Address::Server(server),
        ..options.clone()
    }
}

pub async fn refusals_are_denied_and_no_log_holds_the_password(rig: &Rig<'_>) {
    static LOG: Mutex<Option<Vec<u8>>> = Mutex::new(Some(Vec::new()));
    struct Capture;
    impl std::io::Write for Capture {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            LOG.lock().iter_mut().for_each(|log| log.extend(bytes));
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    // Global, since lapin logs from threads of its own. It falls silent when the log is taken.
    let while_wanted = tracing_subscriber::filter::dynamic_filter_fn(|_, _| LOG.lock().is_some());
    let layer = tracing_subscriber::fmt::layer().with_writer(|| Capture);
    use tracing_subscriber::prelude::*;
    tracing_subscriber::registry()
        .with(layer.with_filter(while_wanted))
        .init();

    let wrong = changed(&rig.options, |server| server.password = "marker".to_owned());
    let refused = open(wrong.clone()).await.unwrap_err();
    let log = String::from_utf8(LOG.lock().take().unwrap()).unwrap();
    assert_eq!(refused.kind(), Kind::Denied, "{refused}");
    assert!(log.contains("lapin") && log.contains("TRACE"));
    let as_numbers = format!("{:?}", b"marker").replace(['[', ']'], "");
    let shown = format!("{log} {refused:?} {wrong:?}");
    assert!(
        !shown.contains("marker") && !shown.contains(&as_numbers),
        "{shown}"
    );

    let elsewhere = changed(&rig.options, |server| {
        server.virtual_host = "absent".to_owned()
    });
    assert_eq!(open(elsewhere).await.unwrap_err().kind(), Kind::Denied);
}

pub async fn tls_is_verified(rig: &Rig<'_>) {
    let identity = rcgen::generate_simple_self_signed(["rabbit.test".to_owned()]).unwrap();
    let key = PrivateKeyDer::try_from(identity.signing_key.serialize_der()).unwrap();
    let server = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key);
    let tap = Tap::new(rig.broker.address(), Some(Arc::new(server.unwrap()).into())).await;
    let options = |trusted: bool, name: &str| RabbitMqOptions {
        tls_roots: trusted.then(|| identity.cert.pem()),
        tls_server_name: Some(name.to_owned()),
        ..changed(&rig.via(tap.address), |server| server.tls = true)
    };
    for unverifiable in [options(false, "rabbit.test"), options(true, "other.test")] {
        let error = open(unverifiable).await.unwrap_err();
        assert_eq!(error.kind(), Kind::Invalid, "{error}");
    }
    let transport = rig.open_with(options(true, "rabbit.test")).await;
    let mut subscription = subscribe(&transport, 1).await;
    let large = "x".repeat(1 << 20);
    transport.send(&command(ORDERS, &large)).await.unwrap();
    assert!(body(&receive_one(&mut subscription).await) == large);
    transport.close().await.unwrap();
}

/// An alarm would hit every user of the broker, so the relay says what the broker would.
pub async fn a_blocked_connection_is_not_ready_and_sends_nothing(rig: &Rig<'_>) {
    let tap = Tap::new(rig.broker.address(), None).await;
    let transport = rig.open_with(rig.via(tap.address)).await;
    let queue = rig.listen(&rig.options.exchange, ORDERS, table([])).await;
    tap.inject(b"\0\x0a\0\x3c\x06memory");
    eventually("the probe names the alarm", async || {
        Probe::check(&*transport)
            .await
            .is_err_and(|error| error.message().contains("alarm"))
    })
    .await;
    let refused = transport.send(&command(ORDERS, "refused")).await;
    assert_eq!(refused.unwrap_err().kind(), Kind::Unreachable);
    tap.inject(b"\0\x0a\0\x3d");
    becomes_ready(&transport).await;
    transport.send(&command(ORDERS, "sent")).await.unwrap();
    assert_eq!(rig.depth(&queue).await, Some(1));
}

pub async fn a_reconnect_declares_everything_again(rig: &Rig<'_>) {
    let proxy = rig.proxy().await;
    let transport = rig.open_with(rig.via(proxy.address())).await;
    let mut subscription = subscribe(&transport, 1).await;
    assert_eq!(proxy.refuse().await, 2);
    rig.delete_everything().await;
    proxy.restore().await.unwrap();
    becomes_ready(&transport).await;
    send_orders(&transport, 1).await;
    assert_eq!(body(&receive_one(&mut subscription).await), "0");
    assert_eq!(rig.depth(&rig.dead_letters()).await, Some(0));
    assert_eq!(proxy.accepted(), 4);
}

pub async fn closing_goes_from_consumers_to_publishers_to_connections(rig: &Rig<'_>) {
    const PUBLISHING: usize = 0;
    const CONSUMING: usize = 1;
    let tap = Tap::new(rig.broker.address(), None).await;
    let transport = rig.open_with(rig.via(tap.address)).await;
    let mut subscription = subscribe(&transport, 8).await;
    send_orders(&transport, 1).await;
    receive_one(&mut subscription).await.ack().await.unwrap();
    transport.close().await.unwrap();
    let mut seen = tap.seen(&[PUBLISH, ACK, CHANNEL_CLOSE, CONNECTION_CLOSE]);
    seen.dedup();
    let expected = [
        (PUBLISHING, PUBLISH),
        (CONSUMING, ACK),
        (CONSUMING, CHANNEL_CLOSE),
        (PUBLISHING, CHANNEL_CLOSE),
        (PUBLISHING, CONNECTION_CLOSE),
        (CONSUMING, CONNECTION_CLOSE),
    ];
    assert_eq!(seen, expected);
    assert!(
        tap.seen(&[QUEUE_DECLARE])
            .iter()
            .all(|(connection, _)| *connection == CONSUMING)
    );
    let late = transport.send(&command(ORDERS, "late")).await;
    assert_eq!(late.unwrap_err().kind(), Kind::Unreachable);
}

//! Making connections.

use std::time::Duration;

use busproof_http::connect::{Protocol, connector, parse_url};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tower::ServiceExt;

#[tokio::test]
async fn a_handshake_that_gets_no_answer_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = parse_url(&format!("https://{}", listener.local_addr().unwrap())).unwrap();
    for protocol in [Protocol::Http2, Protocol::Http1] {
        let connecting = tokio::spawn(connector(&url, protocol).unwrap().oneshot(url.clone()));
        let (mut silent, _) = listener.accept().await.unwrap();
        silent.read_u8().await.unwrap();
        tokio::time::pause();
        let ended = tokio::time::timeout(Duration::from_secs(21), connecting).await;
        assert!(matches!(ended, Ok(Ok(Err(_)))), "{protocol:?}");
        tokio::time::resume();
    }
}

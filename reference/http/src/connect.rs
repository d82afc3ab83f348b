//! From a peer's URL to a connection.

use std::time::Duration;

use axum::BoxError;
use http::Uri;
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower::ServiceExt;
use tower::util::BoxCloneSyncService;

/// For TCP, shared by the host's addresses.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For TCP and the TLS handshake together.
const TLS_CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// Makes the connections of a hyper client, with or without TLS.
pub type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

/// What a client speaks, and so what it offers in a TLS handshake.
#[derive(Clone, Copy, Debug)]
pub enum Protocol {
    /// HTTP/1.1.
    Http1,
    /// HTTP/2.
    Http2,
}

/// Reads a peer's URL. The complaints never quote it, since it may hold a password.
pub fn parse_url(text: &str) -> Result<Uri, String> {
    let url = text.parse::<Uri>();
    let url = url.map_err(|error| format!("the URL cannot be read: {error}"))?;
    let authority = url.authority().filter(|found| !found.host().is_empty());
    let (Some("http" | "https"), Some(authority)) = (url.scheme_str(), authority) else {
        return Err("the URL must start with `http://` or `https://` and a host".to_owned());
    };
    if authority.as_str().contains('@') || text.contains(['?', '#']) {
        return Err("the URL must have no credentials, query or fragment".to_owned());
    }
    if authority.as_str() != authority.host() && matches!(authority.port_u16(), None | Some(0)) {
        return Err("the URL's port must be from 1 to 65535".to_owned());
    }
    Ok(url)
}

/// A connector for the scheme of `url`. It verifies HTTPS against the platform's roots.
pub fn connector(url: &Uri, protocol: Protocol) -> Result<Connector, String> {
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.enforce_http(false);
    if url.scheme_str() == Some("http") {
        // Loading the platform's roots takes time, and can fail, so plain HTTP does without.
        let plain = tcp.map_response(MaybeHttpsStream::Http);
        return Ok(Connector::new(plain.map_err(BoxError::from)));
    }
    // Named, since rustls panics if it has to choose between two that are compiled in.
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let tls = HttpsConnectorBuilder::new()
        .with_provider_and_platform_verifier(provider)
        .map_err(|error| format!("certificates cannot be verified: {error}"))?
        .https_only();
    let tls = match protocol {
        Protocol::Http1 => tls.enable_http1().wrap_connector(tcp),
        Protocol::Http2 => tls.enable_http2().wrap_connector(tcp),
    };
    Ok(Connector::new(tls.map_future(|connecting| async {
        tokio::time::timeout(TLS_CONNECT_TIMEOUT, connecting).await?
    })))
}

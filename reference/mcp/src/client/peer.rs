//! The connections to one server.

use busproof::transport::TransportError;
use busproof_http::client::{Http1Pool, http1_pool, no_response};
use busproof_http::connect::parse_url;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, Request, Response, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use serde_json::Value;

pub(super) struct Peer {
    pub url: Uri,
    pub max_reply_bytes: usize,
    pool: Http1Pool,
}

impl Peer {
    pub fn new(url: &str) -> Result<Self, String> {
        let url = parse_url(url)?;
        let pool = http1_pool(&url)?;
        Ok(Self {
            url,
            max_reply_bytes: 128 << 20,
            pool,
        })
    }

    pub async fn post(
        &self,
        mut headers: HeaderMap,
        message: Value,
    ) -> Result<Response<Incoming>, TransportError> {
        let either = HeaderValue::from_static("application/json, text/event-stream");
        headers.insert(ACCEPT, either);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let mut request = Request::new(Full::from(message.to_string()));
        drop(message);
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.url.clone();
        *request.headers_mut() = headers;
        let response = self.pool.request(request).await;
        response.map_err(|error| no_response(&self.url, &error))
    }
}

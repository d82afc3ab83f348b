use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use busproof::Bus;
use http::StatusCode;
use http::header::CACHE_CONTROL;

/// `GET /health/live` and `GET /health/ready`, which answer 200 or 503 with a JSON body.
///
/// Serve them from before the bus starts until after it has stopped. Only the second touches a
/// transport.
pub fn health_routes(bus: &Bus) -> Router {
    Router::new()
        .route("/health/live", get(live))
        .route("/health/ready", get(ready))
        .with_state(bus.clone())
}

async fn live(State(bus): State<Bus>) -> Response {
    let state = bus.state();
    let body = serde_json::json!({ "live": state.is_live(), "state": state });
    answer(state.is_live(), Json(body))
}

async fn ready(State(bus): State<Bus>) -> Response {
    let health = bus.health().await;
    answer(health.ready, Json(health))
}

fn answer(well: bool, body: impl IntoResponse) -> Response {
    let status = if well {
        StatusCode::OK
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    };
    (status, [(CACHE_CONTROL, "no-store")], body).into_response()
}

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use busproof::wire::new_id;
use busproof::{Bus, Fault};
use busproof_http::server::{discard, problem};

/// Puts routes of your own behind the bus's gate, as a [`RestServer`](crate::RestServer)'s are.
///
/// They get the retryable 503 unless the bus is started. A drain waits for those under way, and
/// lets them send, until its cancel timeout has passed. A request has its place of
/// `direct_concurrency` from its head on, so limit the time in which these routes read a body.
pub fn gated(bus: &Bus, routes: Router) -> Router {
    routes.layer(from_fn_with_state(bus.clone(), admit))
}

async fn admit(State(bus): State<Bus>, request: Request, next: Next) -> Response {
    match bus.admit() {
        Ok(admission) => tokio::select! {
            biased;
            response = next.run(request) => response,
            () = admission.abandoned() => problem(&Fault::cancelled(), &new_id()),
        },
        Err(refusal) => {
            discard(request.into_body());
            problem(&refusal, &new_id())
        }
    }
}

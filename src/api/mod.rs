//! The HTTP API. Routes carry their own documentation, and only this layer knows status codes.
//! Each folder imports only from those declared before it.

mod http;

mod access;

mod catalog;

mod policy;

mod deployment;

mod session;

mod shipped;

mod authoring;

mod operations;

mod routes;

use std::sync::Arc;

use access::oauth;
use axum::Router;
use axum::http::HeaderMap;
use axum::middleware::from_fn_with_state;
use http::capabilities::Capability;
pub use http::cors::open_to;
pub use http::error::{refuse, shown};
pub use http::gate::{API_VERSION, authenticate};
pub use http::pages::metrics_router;
pub use http::throttle::{Rates, Throttle, limit_keyless};
pub use http::wait::answer_by;
use http::{error, gate, pages, request_log, resource};
pub use routes::{CAPABILITIES, capability_ids, permitted};
use shipped::unsubscribe;
use tokio_util::sync::CancellationToken;

use crate::domain::common::error::Error;
use crate::engine::Worker;
use crate::service::Services;

pub struct ApiState {
    pub services: Arc<Services>,
    pub worker: Worker,
    /// Ends waits and streams, so that the process can stop.
    pub stopping: CancellationToken,

    pub clawhub_mutations: bool,
    pub throttle: Throttle,
    pub capabilities: &'static [Capability],
    pub disabled_capabilities: Vec<String>,
}

impl ApiState {
    pub fn has_disabled(&self, capability: &str) -> bool {
        self.disabled_capabilities.iter().any(|id| id == capability)
    }

    fn base_url(&self, headers: &HeaderMap) -> String {
        base_url(&self.services, headers)
    }
}

/// The address that the client reached us at, without a final slash.
pub fn base_url(services: &Services, headers: &HeaderMap) -> String {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let from_host = || format!("{scheme}://{}", header("host").unwrap_or("localhost"));
    services.public_url.clone().unwrap_or_else(from_host)
}

type Api = Arc<ApiState>;

pub fn router(state: ApiState) -> Router {
    let api = Arc::new(state);
    let mut routes = Router::new();
    for capability in api.capabilities {
        for operation in (capability.operations)() {
            let gate = gate::Gate::new(api.clone(), capability, &operation);
            routes = routes
                .route(&operation.path, operation.handler.route_layer(from_fn_with_state(gate, gate::admit)));
        }
    }
    finish(
        routes
            .clone()
            .nest("/api", routes)
            .merge(pages::documentation())
            .merge(oauth::callback())
            .merge(operations::trigger::address())
            .merge(operations::slack::address())
            .merge(resource::discovery())
            .merge(unsubscribe::routes()),
        api,
    )
}

/// For a process that serves no API.
pub fn health_router(state: ApiState) -> Router {
    finish(Router::new(), Arc::new(state))
}

fn finish(routes: Router<Api>, api: Api) -> Router {
    routes
        .merge(pages::health())
        .fallback(async || Error::not_found("There is no such route. /docs lists them."))
        .layer(from_fn_with_state(api.clone(), error::envelope))
        .layer(from_fn_with_state(api.clone(), request_log::record))
        .with_state(api)
}

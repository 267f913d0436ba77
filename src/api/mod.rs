//! The HTTP API. Routes carry their own documentation, and only this layer knows status codes.

mod action_call;
mod agent;
mod agent_draft;
mod approval;
mod artifact;
mod audit;
mod binding;
mod budget;
mod capabilities;
mod card;
mod clawhub;
mod credential;
mod deployment;
mod error;
mod event;
mod extract;
mod gate;
mod gateway;
mod key;
mod oauth;
mod openapi;
mod outreach;
mod pages;
mod profile;
mod project;
mod proposal;
mod request_log;
mod retention;
mod run;
mod session;
mod skill;
mod skill_source;
mod source_policy;
mod stream;
mod task;
mod team;
mod throttle;
mod unsubscribe;
mod upgrade;
mod wait;
mod webhook;

use std::sync::Arc;

use axum::Router;
use axum::http::HeaderMap;
use axum::middleware::from_fn_with_state;
pub use capabilities::capability_ids;
pub use error::refuse;
pub use gate::API_VERSION;
pub use pages::metrics_router;
pub use throttle::{Rates, Throttle};
use tokio_util::sync::CancellationToken;
pub use wait::answer_by;

use crate::domain::error::Error;
use crate::engine::Worker;
use crate::service::Services;

pub struct ApiState {
    pub services: Arc<Services>,
    pub worker: Worker,
    /// Ends waits and streams, so that the process can stop.
    pub stopping: CancellationToken,

    pub clawhub_mutations: bool,
    pub throttle: Throttle,
    pub disabled_capabilities: Vec<String>,
}

impl ApiState {
    fn has_disabled(&self, capability: &str) -> bool {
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
    for capability in capabilities::CAPABILITIES {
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

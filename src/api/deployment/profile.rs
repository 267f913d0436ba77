//! Routes for model routing profiles.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use utoipa_axum::routes;

use crate::api::Api;
use crate::api::http::extract::{Body, Expecting};
use crate::api::http::operation::{Access, Operation};
use crate::api::http::wait;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::limits;
use crate::domain::common::page::{Page, Paging};
use crate::domain::deployment::profile::{Profile, SaveProfile};
use crate::service::common::command::Command;
use crate::service::deployment::model_check::{self, ProfileCheck};
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(list_model_routing_profiles), Access::TENANT_VIEWER),
        Operation::new(routes!(get_model_routing_profile), Access::TENANT_VIEWER),
        Operation::new(routes!(save_model_routing_profile), Access::TENANT_ADMIN),
        Operation::new(routes!(check_model_routing_profile), Access::TENANT_ADMIN)
            .errors(&[ErrorKind::BudgetExceeded]),
        Operation::new(routes!(delete_model_routing_profile), Access::TENANT_ADMIN)
            .errors(&[ErrorKind::StateConflict]),
    ]
}

/// List model routing profiles
#[utoipa::path(
    get, path = "/v1/model-routing-profiles",
    params(Paging),
    responses((status = 200, description = "Profiles, by key.", body = Page<Profile>)),
)]
async fn list_model_routing_profiles(
    State(api): State<Api>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Profile>>> {
    store::deployment::profile::list(&api.services.database, &caller.tenant, &paging).await.map(Json)
}

/// Read a model routing profile
#[utoipa::path(
    get, path = "/v1/model-routing-profiles/{key}",
    params(("key" = String, Path, description = "The profile's key.")),
    responses((status = 200, description = "The profile.", body = Profile)),
)]
async fn get_model_routing_profile(
    State(api): State<Api>,
    caller: Caller,
    Path(key): Path<String>,
) -> Result<Json<Profile>> {
    let found = store::deployment::profile::find(&api.services.database, &caller.tenant, &key).await?;
    found.map(Json).ok_or_else(|| Error::missing("model routing profile", &key))
}

/// Save a model routing profile
///
/// A Turn backs off on 429 and 5xx, then falls to the next model.
#[utoipa::path(
    put, path = "/v1/model-routing-profiles/{key}",
    params(("key" = String, Path, description = "The profile's key.")),
    request_body = SaveProfile,
    responses(
        (status = 200, description = "Replaced.", body = Profile),
        (status = 201, description = "Created.", body = Profile),
    ),
)]
async fn save_model_routing_profile(
    State(api): State<Api>,
    command: Command,
    Path(key): Path<String>,
    Body(save): Body<SaveProfile>,
) -> Result<Response> {
    Ok(service::deployment::profile::save(&api.services, &command, &key, save)
        .await?
        .saved(|saved| saved.version))
}

/// Check a profile's models
///
/// Sends each a real exchange of two Turns with one tool, which is charged to the caller, and says what works.
#[utoipa::path(
    post, path = "/v1/model-routing-profiles/{key}/check",
    params(("key" = String, Path, description = "The profile's key.")),
    responses((status = 200, description = "What each model did.", body = ProfileCheck)),
)]
async fn check_model_routing_profile(
    State(api): State<Api>,
    caller: Caller,
    Path(key): Path<String>,
) -> Result<Json<ProfileCheck>> {
    let left =
        wait::host_deadline().map(|latest| latest.saturating_duration_since(tokio::time::Instant::now()));
    model_check::check(&api.services, &caller, &key, left.unwrap_or(limits::MODEL_CHECK_TIME)).await.map(Json)
}

/// Delete a model routing profile
///
/// Refused while a deployment uses it.
#[utoipa::path(
    delete, path = "/v1/model-routing-profiles/{key}",
    params(("key" = String, Path, description = "The profile's key."), Expecting),
    responses((status = 204, description = "Deleted.")),
)]
async fn delete_model_routing_profile(
    State(api): State<Api>,
    command: Command,
    Path(key): Path<String>,
    Query(query): Query<Expecting>,
) -> Result<StatusCode> {
    service::deployment::profile::delete(&api.services, &command, &key, query.expected_version).await?;
    Ok(StatusCode::NO_CONTENT)
}

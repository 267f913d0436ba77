//! Routes for the cases that evaluations replay.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use utoipa_axum::routes;

use crate::api::Api;
use crate::api::http::extract::{Body, Expecting};
use crate::api::http::operation::{Access, Operation};
use crate::domain::access::caller::Caller;
use crate::domain::authoring::evaluation::case::{Case, SaveCase};
use crate::domain::common::error::{ErrorKind, Result};
use crate::domain::common::page::{Page, Paging};
use crate::service::authoring::case;
use crate::service::common::command::Command;
use crate::store;

/// Cases have what people said, and a candidate can use any of the tenant's credentials.
pub const ACCESS: Access = Access::TENANT_ADMIN.spanning_people();

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(list_cases), ACCESS),
        Operation::new(routes!(get_case), ACCESS),
        Operation::new(routes!(save_case), ACCESS).errors(&[ErrorKind::StateConflict]),
        Operation::new(routes!(delete_case), ACCESS),
    ]
}

/// List a deployment's cases
#[utoipa::path(
    get, path = "/v1/deployments/{id}/cases",
    params(("id" = String, Path, description = "The deployment's id or name."), Paging),
    responses((status = 200, description = "Cases, by name.", body = Page<Case>)),
)]
async fn list_cases(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Case>>> {
    let deployment = store::deployment::deployment::get(&api.services.database, &caller, &id).await?;
    store::authoring::case::list(&api.services.database, &caller.tenant, &deployment.id, &paging)
        .await
        .map(Json)
}

/// Read a case
#[utoipa::path(
    get, path = "/v1/deployments/{id}/cases/{name}",
    params(("id" = String, Path, description = "The deployment's id or name."), ("name" = String, Path, description = "The case's name.")),
    responses((status = 200, description = "The case.", body = Case)),
)]
async fn get_case(
    State(api): State<Api>,
    caller: Caller,
    Path((id, name)): Path<(String, String)>,
) -> Result<Json<Case>> {
    case::get(&api.services.database, &caller, &id, &name).await.map(Json)
}

/// Save a case
///
/// From a Session that has ended, or from messages that you write.
#[utoipa::path(
    put, path = "/v1/deployments/{id}/cases/{name}",
    params(("id" = String, Path, description = "The deployment's id or name."), ("name" = String, Path, description = "The case's name.")),
    request_body = SaveCase,
    responses((status = 200, description = "Replaced.", body = Case), (status = 201, description = "Created.", body = Case)),
)]
async fn save_case(
    State(api): State<Api>,
    command: Command,
    Path((id, name)): Path<(String, String)>,
    Body(save): Body<SaveCase>,
) -> Result<Response> {
    Ok(case::save(&api.services, &command, &id, &name, save).await?.saved(|saved| saved.version))
}

/// Delete a case
#[utoipa::path(
    delete, path = "/v1/deployments/{id}/cases/{name}",
    params(("id" = String, Path, description = "The deployment's id or name."), ("name" = String, Path, description = "The case's name."), Expecting),
    responses((status = 204, description = "Deleted.")),
)]
async fn delete_case(
    State(api): State<Api>,
    command: Command,
    Path((id, name)): Path<(String, String)>,
    Query(query): Query<Expecting>,
) -> Result<StatusCode> {
    case::delete(&api.services, &command, &id, &name, query.expected_version)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

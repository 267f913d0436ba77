//! Routes for Runs.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use utoipa_axum::routes;

use super::Api;
use super::capabilities::{Access, Operation};
use super::extract::{Body, Expecting, MetadataFilter};
use super::wait::Wait;
use crate::domain::access::Caller;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::page::{Page, Paging};
use crate::domain::run::{NewRun, Run};
use crate::service::command::{Command, Done};
use crate::service::run::RunAt;
use crate::store::run::RunFilter;
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(start_run), Access::MEMBER).errors(&[
            ErrorKind::NotFound,
            ErrorKind::StateConflict,
            ErrorKind::NoEligibleModel,
            ErrorKind::BudgetExceeded,
            ErrorKind::RateLimited,
        ]),
        Operation::new(routes!(list_runs), Access::ANY_ROLE),
        Operation::new(routes!(get_run), Access::ANY_ROLE),
        Operation::new(routes!(compensate_run), Access::MEMBER)
            .errors(&[ErrorKind::StateConflict, ErrorKind::RateLimited]),
        Operation::new(routes!(cancel_run), Access::MEMBER).errors(&[ErrorKind::StateConflict]),
    ]
}

/// Start a Run
///
/// Sends a message to a new or an existing Session. A message never decides an approval.
#[utoipa::path(
    post, path = "/v1/runs",
    params(Wait),
    request_body = NewRun,
    responses((status = 201, description = "The Run, as it stands after any wait.", body = Run)),
)]
async fn start_run(
    State(api): State<Api>,
    command: Command,
    Query(wait): Query<Wait>,
    Body(new): Body<NewRun>,
) -> Result<Response> {
    let (waiter, services, tenant) = (wait.start()?, api.services.clone(), command.tenant().to_owned());
    let change = |slot| async move { service::run::start(&services, &command, new, slot).await };
    let Done { value, replayed } = api.worker.with_slot(change).await?;
    Ok(Done { value: waiter.run(&api, &tenant, value).await, replayed }.created())
}

/// List Runs
#[utoipa::path(
    get, path = "/v1/runs",
    params(RunFilter, MetadataFilter, Paging),
    responses((status = 200, description = "Runs, newest first.", body = Page<Run>)),
)]
async fn list_runs(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<RunFilter>,
    MetadataFilter { metadata }: MetadataFilter,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Run>>> {
    store::run::list(&api.services.database, &caller, filter, &metadata, &paging).await.map(Json)
}

/// Read a Run
#[utoipa::path(
    get, path = "/v1/runs/{id}",
    params(("id" = String, Path, description = "The Run's id."), Wait),
    responses((status = 200, description = "The Run, as it stands after any wait.", body = Run)),
)]
async fn get_run(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(wait): Query<Wait>,
) -> Result<Json<Run>> {
    let waiter = wait.start()?;
    let run = store::run::get(&api.services.database, &caller, &id).await?;
    Ok(Json(waiter.run(&api, &caller.tenant, RunAt { run, watch: None }).await))
}

/// Cancel a Run
///
/// Ends its unsent calls and pending approvals. A call in flight records its real outcome first.
#[utoipa::path(
    post, path = "/v1/runs/{id}/cancel",
    params(("id" = String, Path, description = "The Run's id."), Wait),
    request_body = Option<Expecting>,
    responses((status = 200, description = "The Run.", body = Run)),
)]
async fn cancel_run(
    State(api): State<Api>,
    command: Command,
    Path(id): Path<String>,
    Query(wait): Query<Wait>,
    Body(body): Body<Expecting>,
) -> Result<Response> {
    let (waiter, services, tenant) = (wait.start()?, api.services.clone(), command.tenant().to_owned());
    let change = |slot| async move {
        service::run::cancel(&services, &command, &id, body.expected_version, slot).await
    };
    let Done { value, replayed } = api.worker.with_slot(change).await?;
    Ok(Done { value: waiter.run(&api, &tenant, value).await, replayed }.ok())
}

/// Undo a finished Run
///
/// Starts a direct Run that undoes the succeeded changes, newest first, through each manifest's
/// `compensation` and the same admission as any call. Its `compensation` reports what was and was not undone.
#[utoipa::path(
    post, path = "/v1/runs/{id}/compensate",
    params(("id" = String, Path, description = "The id of the Run to undo."), Wait),
    request_body = Option<Expecting>,
    responses((status = 201, description = "The undoing Run, as it stands after any wait.", body = Run)),
)]
async fn compensate_run(
    State(api): State<Api>,
    command: Command,
    Path(id): Path<String>,
    Query(wait): Query<Wait>,
    Body(body): Body<Expecting>,
) -> Result<Response> {
    let waiter = wait.start()?;
    let (Done { value, replayed }, _) =
        service::run::compensate(&api.services, &command, &id, body.expected_version).await?;
    Ok(Done { value: waiter.run(&api, command.tenant(), value).await, replayed }.created())
}

//! Routes for the task ledger and for schedules. Agents make both, through the Skill `work`.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use utoipa_axum::routes;

use super::Api;
use super::capabilities::{Access, Operation};
use super::extract::{Body, Expecting};
use crate::domain::access::Caller;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::page::{Page, Paging};
use crate::domain::schedule::Schedule;
use crate::domain::task::Task;
use crate::service::command::Command;
use crate::store::schedule::ScheduleFilter;
use crate::store::task::TaskFilter;
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(list_tasks), Access::ANY_ROLE),
        Operation::new(routes!(get_task), Access::ANY_ROLE),
        Operation::new(routes!(list_schedules), Access::ANY_ROLE),
        Operation::new(routes!(get_schedule), Access::ANY_ROLE),
        Operation::new(routes!(cancel_schedule), Access::MEMBER).errors(&[ErrorKind::StateConflict]),
    ]
}

/// List tasks
#[utoipa::path(
    get, path = "/v1/tasks", params(TaskFilter, Paging),
    responses((status = 200, description = "Tasks, oldest first.", body = Page<Task>)),
)]
async fn list_tasks(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<TaskFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Task>>> {
    store::task::list(&api.services.database, &caller, filter, &paging).await.map(Json)
}

/// Read a task
#[utoipa::path(
    get, path = "/v1/tasks/{id}", params(("id" = String, Path, description = "The task's id.")),
    responses((status = 200, description = "The task.", body = Task)),
)]
async fn get_task(State(api): State<Api>, caller: Caller, Path(id): Path<String>) -> Result<Json<Task>> {
    store::task::get(&api.services.database, &caller, &id).await.map(Json)
}

/// List schedules
#[utoipa::path(
    get, path = "/v1/schedules", params(ScheduleFilter, Paging),
    responses((status = 200, description = "Schedules, oldest first.", body = Page<Schedule>)),
)]
async fn list_schedules(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<ScheduleFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Schedule>>> {
    store::schedule::list(&api.services.database, &caller, filter, &paging).await.map(Json)
}

/// Read a schedule
#[utoipa::path(
    get, path = "/v1/schedules/{id}", params(("id" = String, Path, description = "The schedule's id.")),
    responses((status = 200, description = "The schedule.", body = Schedule)),
)]
async fn get_schedule(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Schedule>> {
    store::schedule::get(&api.services.database, &caller, &id).await.map(Json)
}

/// Cancel a schedule
///
/// A task that it has already started carries on.
#[utoipa::path(
    post, path = "/v1/schedules/{id}/cancel", params(("id" = String, Path, description = "The schedule's id.")),
    request_body = Option<Expecting>,
    responses((status = 200, description = "The schedule.", body = Schedule)),
)]
async fn cancel_schedule(
    State(api): State<Api>,
    command: Command,
    Path(id): Path<String>,
    Body(body): Body<Expecting>,
) -> Result<Response> {
    Ok(service::schedule::cancel(&api.services, &command, &id, body.expected_version).await?.ok())
}

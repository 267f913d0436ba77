//! Routes for evaluations.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use tokio::time::Instant;
use utoipa_axum::routes;

use super::case::ACCESS;
use crate::api::Api;
use crate::api::http::extract::{Body, Expecting};
use crate::api::http::operation::Operation;
use crate::api::http::wait::{self, WaitForJob};
use crate::domain::access::caller::Caller;
use crate::domain::authoring::evaluation::change::NewEvaluation;
use crate::domain::authoring::evaluation::{Evaluation, EvaluationStatus};
use crate::domain::common::error::{ErrorKind, Result};
use crate::domain::common::page::{Page, Paging};
use crate::service;
use crate::service::common::command::{Command, Done};
use crate::store::authoring::evaluation::{self, EvaluationFilter};

pub fn operations() -> Vec<Operation> {
    use ErrorKind::*;
    vec![
        // A change that was never saved still reads, and calls models, with the tenant's credentials.
        Operation::new(routes!(start_evaluation), ACCESS).audited().errors(&[
            NotFound,
            StateConflict,
            NoEligibleModel,
            BudgetExceeded,
        ]),
        Operation::new(routes!(list_evaluations), ACCESS),
        Operation::new(routes!(get_evaluation), ACCESS),
        Operation::new(routes!(cancel_evaluation), ACCESS).errors(&[StateConflict]),
    ]
}

async fn once_ended(
    api: &Api,
    caller: &Caller,
    done: Done<Evaluation>,
    deadline: Instant,
) -> Done<Evaluation> {
    let id = done.value.id.clone();
    let read =
        || async { Ok(evaluation::get(&api.services.database, &caller.tenant, &id).await?.evaluation) };
    let working_on = |one: &Evaluation| (one.status == EvaluationStatus::Running).then_some(one.version);
    wait::for_job(api, &caller.tenant, &id, done, deadline, working_on, read).await
}

/// Start an evaluation
///
/// Replays the deployment's cases in simulated Sessions: as it is, and with the `change`. No change is sent, and nothing live is touched.
#[utoipa::path(
    post, path = "/v1/evaluations", params(WaitForJob),
    request_body = NewEvaluation,
    responses((status = 201, description = "The evaluation, as it stands after any wait.", body = Evaluation)),
)]
async fn start_evaluation(
    State(api): State<Api>,
    command: Command,
    Query(query): Query<WaitForJob>,
    Body(new): Body<NewEvaluation>,
) -> Result<Response> {
    let deadline = wait::deadline(query.wait)?;
    let done = service::authoring::evaluation::start(&api.services, &command, new).await?;
    Ok(once_ended(&api, &command.caller, done, deadline).await.created())
}

/// List evaluations
#[utoipa::path(
    get, path = "/v1/evaluations", params(EvaluationFilter, Paging),
    responses((status = 200, description = "Evaluations, newest first, without their replays.", body = Page<Evaluation>)),
)]
async fn list_evaluations(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<EvaluationFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Evaluation>>> {
    evaluation::list(&api.services.database, &caller.tenant, filter, &paging).await.map(Json)
}

/// Read an evaluation
#[utoipa::path(
    get, path = "/v1/evaluations/{id}",
    params(("id" = String, Path, description = "The evaluation's id."), WaitForJob),
    responses((status = 200, description = "The evaluation, as it stands after any wait.", body = Evaluation)),
)]
async fn get_evaluation(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(query): Query<WaitForJob>,
) -> Result<Json<Evaluation>> {
    let deadline = wait::deadline(query.wait)?;
    let value = evaluation::get(&api.services.database, &caller.tenant, &id).await?.evaluation;
    Ok(Json(once_ended(&api, &caller, Done { value, replayed: false }, deadline).await.value))
}

/// Cancel an evaluation
///
/// Replays that are under way go on to their end, and no more start.
#[utoipa::path(
    post, path = "/v1/evaluations/{id}/cancel",
    params(("id" = String, Path, description = "The evaluation's id.")),
    request_body = Option<Expecting>,
    responses((status = 200, description = "The evaluation.", body = Evaluation)),
)]
async fn cancel_evaluation(
    State(api): State<Api>,
    command: Command,
    Path(id): Path<String>,
    Body(body): Body<Expecting>,
) -> Result<Response> {
    Ok(service::authoring::evaluation::cancel(&api.services, &command, &id, body.expected_version)
        .await?
        .ok())
}

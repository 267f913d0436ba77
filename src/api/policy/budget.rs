//! Routes for the tenant's budget, and for what models have used.

use axum::Json;
use axum::extract::{Query, State};
use axum::response::Response;
use utoipa_axum::routes;

use crate::api::Api;
use crate::api::http::extract::Body;
use crate::api::http::operation::{Access, Operation};
use crate::domain::access::caller::Caller;
use crate::domain::common::error::Result;
use crate::domain::common::page::Paging;
use crate::domain::policy::budget::{Budget, SaveBudget};
use crate::service::common::command::Command;
use crate::store::policy::usage::{UsageFilter, UsageReport};
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(get_budget), Access::TENANT_VIEWER),
        Operation::new(routes!(save_budget), Access::TENANT_ADMIN),
        Operation::new(routes!(get_usage), Access::VIEWER.spanning_people()),
    ]
}

/// Read the budget and this month's usage
#[utoipa::path(
    get, path = "/v1/budget",
    responses((status = 200, description = "The budget.", body = Budget)),
)]
async fn get_budget(State(api): State<Api>, caller: Caller) -> Result<Json<Budget>> {
    store::policy::budget::get(&api.services.database, &caller.tenant).await.map(Json)
}

/// Set the monthly budget
///
/// Once it is spent, new Runs get 429 and those under way stop before their next step.
#[utoipa::path(
    put, path = "/v1/budget",
    request_body = SaveBudget,
    responses((status = 200, description = "The budget.", body = Budget)),
)]
async fn save_budget(
    State(api): State<Api>,
    command: Command,
    Body(save): Body<SaveBudget>,
) -> Result<Response> {
    Ok(service::policy::budget::save(&api.services, &command, save).await?.ok())
}

/// Report tokens and their cost
///
/// Of every model call: Runs, summaries, trials, graders and checks. Each was priced as it was made.
#[utoipa::path(
    get, path = "/v1/usage",
    params(UsageFilter, Paging),
    responses((status = 200, description = "The report.", body = UsageReport)),
)]
async fn get_usage(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<UsageFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<UsageReport>> {
    store::policy::usage::report(&api.services.database, &caller, filter, &paging).await.map(Json)
}

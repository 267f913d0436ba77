//! Routes for Runners and their claims.

use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::api::http::extract::Body;
use crate::api::http::gate::authenticate;
use crate::api::http::operation::{Access, Operation};
use crate::api::http::wait::deadline;
use crate::api::session::artifact::{ArtifactContent, Named, download};
use crate::api::session::wait::Waiter;
use crate::api::{Api, ApiState};
use crate::domain::access::caller::Caller;
use crate::domain::catalog::skill::Skill;
use crate::domain::common::error::{ErrorKind, Result};
use crate::domain::common::limits;
use crate::domain::session::artifact::Artifact;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::call::claim::{Claim, ClaimResult, Heartbeat, NewClaims, Pool, Taker};
use crate::domain::session::run::WakeCondition;
use crate::service::common::command::Command;
use crate::service::session::call::claim::{self, Own};
use crate::service::session::call::held::Held;
use crate::service::session::change::LoadedAhead;
use crate::service::session::run::RunAt;
use crate::store::queue::pool;
use crate::store::session::run;
use crate::store::session::session::Locator;

pub fn operations() -> Vec<Operation> {
    let (conflict, locate): (_, fn(&str) -> Locator) = (&[ErrorKind::StateConflict], |id| Locator::Claim(id));
    vec![
        Operation::new(routes!(claim_calls), Access::EXECUTOR),
        Operation::new(routes!(beat_claim), Access::EXECUTOR).loads_ahead(locate),
        Operation::new(routes!(report_claim_result), Access::EXECUTOR)
            .errors(conflict)
            .takes_bytes(limits::CLAIM_RESULT_BYTES)
            .loads_ahead(locate),
        Operation::new(routes!(get_claim_scripts), Access::EXECUTOR).errors(conflict),
        Operation::new(routes!(download_claim_artifact), Access::EXECUTOR).errors(conflict),
        Operation::new(routes!(upload_claim_artifact), Access::EXECUTOR)
            .errors(conflict)
            .takes_bytes(limits::ARTIFACT_BYTES),
        Operation::new(routes!(list_runners), Access::VIEWER),
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WaitForCalls {
    /// Seconds to hold the answer until a call is ready.
    #[param(maximum = 120)]
    wait: Option<u32>,
}

#[derive(Serialize, ToSchema)]
struct Claims {
    data: Vec<Claim>,
}

/// Claim calls
///
/// Rechecks the ready calls of a pool, or of your own Run, and marks them `running`. A request that had to wait is given only reads: for a
/// change it answers empty, so ask again at once. If the answer is lost, send the same `Idempotency-Key` again.
#[utoipa::path(
    post, path = "/v1/claims", params(WaitForCalls), request_body = NewClaims,
    responses((status = 200, description = "The claims, if any.", body = Claims)),
)]
async fn claim_calls(
    State(api): State<Api>,
    Command { caller, idempotency, .. }: Command,
    Query(WaitForCalls { wait }): Query<WaitForCalls>,
    headers: HeaderMap,
    Body(new): Body<NewClaims>,
) -> Result<Json<Claims>> {
    new.check()?;
    let key = idempotency.as_ref().map(|given| given.key.as_str());
    let taker = Taker::new(&caller.principal, new.pool.as_deref(), &new.runner, key)?;
    let asking = Asking { api: &api, caller, headers, taker, new, deadline: deadline(wait)? };
    let data = match (&asking.new.pool, &asking.new.run) {
        (Some(pool), _) => asking.of_pool(pool).await?,
        (None, run) => asking.of_run(run.as_deref().unwrap_or_default()).await?,
    };
    Ok(Json(Claims { data }))
}

/// After a wait it takes only reads: the Runner may have died meanwhile, behind a proxy that keeps its
/// connection. Its key may have been revoked too, so that is read again.
struct Asking<'a> {
    api: &'a ApiState,
    caller: Caller,
    headers: HeaderMap,
    taker: Taker,
    new: NewClaims,
    deadline: Instant,
}

impl Asking<'_> {
    async fn of_pool(&self, pool: &str) -> Result<Vec<Claim>> {
        let Self { api, caller, taker, new, deadline, .. } = self;
        caller.check_serves(pool)?;
        let claim = |only_reads| {
            claim::claim(&api.services, caller, (new, taker), only_reads, *deadline - Instant::now())
        };
        let idle =
            (Instant::now() < *deadline).then(|| api.services.signals.idle_runners.join(caller, pool, new));
        let claims = claim(false).await?;
        if let Some(mut idle) = idle.filter(|_| claims.is_empty())
            && let Some(Ok(Some(ready))) =
                api.stopping.run_until_cancelled(timeout_at(*deadline, idle.woken())).await
            && ready.is_read
        {
            authenticate(&api.services, &self.headers).await?;
            return claim(true).await;
        }
        Ok(claims)
    }

    async fn of_run(&self, id: &str) -> Result<Vec<Claim>> {
        let Self { api, caller, taker, new, deadline, .. } = self;
        let (services, most) = (&*api.services, new.limit.map_or(usize::MAX, |limit| limit as usize));
        let own = |only_reads| Own { services, caller, run: id, taker, most, only_reads };
        let claims = own(false).claim().await?;
        if !claims.is_empty() || *deadline <= Instant::now() {
            return Ok(claims);
        }
        let run = run::get(&services.database, caller, id).await?;
        let run =
            Waiter::until_claimable(*deadline).run(api, &caller.tenant, RunAt { run, watch: None }).await;
        if run.wake.is_none_or(|wake| wake.condition != WakeCondition::Runner) {
            return Ok(Vec::new());
        }
        authenticate(services, &self.headers).await?;
        own(true).claim().await
    }
}

/// Keep a claim alive
///
/// Send it every `heartbeat_ms`. A claim lapses after four times that without one.
#[utoipa::path(
    post, path = "/v1/claims/{id}/heartbeat",
    params(("id" = String, Path, description = "The claim's id.")),
    responses((status = 200, description = "Whether to stop.", body = Heartbeat)),
)]
async fn beat_claim(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Extension(ahead): Extension<LoadedAhead>,
) -> Result<Json<Heartbeat>> {
    Held { services: &api.services, caller, id: &id, ahead: &ahead }.beat().await.map(Json)
}

#[derive(Serialize, ToSchema)]
struct Reported {
    action_call: ActionCall,
}

/// Report a claim's result
///
/// It is taken however late it comes. The same result again is a 200, and a different one a 409.
#[utoipa::path(
    post, path = "/v1/claims/{id}/result",
    params(("id" = String, Path, description = "The claim's id.")),
    request_body = ClaimResult,
    responses((status = 200, description = "The call, as it now stands.", body = Reported)),
)]
async fn report_claim_result(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Extension(ahead): Extension<LoadedAhead>,
    Body(result): Body<ClaimResult>,
) -> Result<Json<Reported>> {
    let (services, tenant) = (api.services.clone(), caller.tenant.clone());
    let report = |slot| async move {
        Held { services: &services, caller, id: &id, ahead: &ahead }.report(&result, slot).await
    };
    Ok(Json(Reported { action_call: api.worker.with_slot(&tenant, report).await? }))
}

/// Read the Skill whose scripts a claim runs
#[utoipa::path(
    get, path = "/v1/claims/{id}/scripts",
    params(("id" = String, Path, description = "The claim's id.")),
    responses((status = 200, description = "The version that the call was admitted with.", body = Skill)),
)]
async fn get_claim_scripts(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Skill>> {
    Held { services: &api.services, caller, id: &id, ahead: &LoadedAhead::default() }
        .scripts()
        .await
        .map(Json)
}

/// Download a file that a claim was given
///
/// Its id must be among the call's arguments, and it must be the conversation's or the requester's own upload.
#[utoipa::path(
    get, path = "/v1/claims/{id}/artifacts/{artifact}",
    params(("id" = String, Path, description = "The claim's id."), ("artifact" = String, Path, description = "The artifact's id.")),
    responses((status = 200, description = "The file.", content((ArtifactContent = "*/*")))),
)]
async fn download_claim_artifact(
    State(api): State<Api>,
    caller: Caller,
    Path((id, artifact)): Path<(String, String)>,
) -> Result<Response> {
    Held { services: &api.services, caller, id: &id, ahead: &LoadedAhead::default() }
        .download(&artifact)
        .await
        .map(download)
}

/// Upload a file that a claim has made
///
/// List its id in the result's `artifacts`. The same name again gives the first file.
#[utoipa::path(
    post, path = "/v1/claims/{id}/artifacts",
    params(("id" = String, Path, description = "The claim's id."), Named),
    request_body(content = ArtifactContent, content_type = "application/octet-stream"),
    responses((status = 201, description = "The artifact.", body = Artifact)),
)]
async fn upload_claim_artifact(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(named): Query<Named>,
    request: Request,
) -> Result<(StatusCode, Json<Artifact>)> {
    let held = Held { services: &api.services, caller, id: &id, ahead: &LoadedAhead::default() };
    Ok((StatusCode::CREATED, Json(held.upload(named.with_body(request).await?).await?)))
}

#[derive(Serialize, ToSchema)]
struct Pools {
    data: Vec<Pool>,
}

/// List pools and their Runners
#[utoipa::path(
    get, path = "/v1/runners",
    responses((status = 200, description = "Each pool that has a Runner or a call, by name.", body = Pools)),
)]
async fn list_runners(State(api): State<Api>, caller: Caller) -> Result<Json<Pools>> {
    Ok(Json(Pools { data: pool::list(&api.services.database, &caller).await? }))
}

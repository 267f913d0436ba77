//! AG-UI, the protocol of front ends such as CopilotKit and assistant-ui, and the keys of their users.

mod follow;
mod input;
mod narrator;
mod screen;

use std::time::Duration;

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::sse::{self, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use follow::Following;
use futures_util::{StreamExt, stream};
use input::RunAgentInput;
use narrator::Narrator;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::event::Follower;
use crate::api::Api;
use crate::api::http::extract::Body;
use crate::api::http::operation::{Access, Operation};
use crate::api::http::throttle::Place;
use crate::api::http::{gate, wait};
use crate::domain::access::caller::Caller;
use crate::domain::access::end_user::{EndUserKey, NewEndUserKey};
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::limits;
use crate::domain::session::session::SessionRecord;
use crate::service::access::key;
use crate::service::common::command::Command;
use crate::service::session::thread::Thread;
use crate::store::deployment::deployment;
use crate::store::session::run;

const FRAMES_AHEAD: usize = 64;

pub fn operations() -> Vec<Operation> {
    use ErrorKind::*;
    vec![
        Operation::new(routes!(run_ag_ui), Access::MEMBER.and_end_users())
            .errors(&[StateConflict, NoEligibleModel, BudgetExceeded, RateLimited])
            .takes_bytes(limits::AG_UI_BYTES)
            .for_ag_ui_clients(),
        Operation::new(routes!(create_end_user_key), Access::MEMBER).errors(&[StateConflict]),
    ]
}

/// Create a key for an end user's browser
///
/// It reaches AG-UI on this deployment, and that user's own messages and files. It decides nothing, and ends with your key.
#[utoipa::path(
    post, path = "/v1/deployments/{id}/end-user-keys",
    params(("id" = String, Path, description = "The deployment's id or name.")),
    request_body = NewEndUserKey,
    responses((status = 201, description = "The key, with its token.", body = EndUserKey)),
)]
async fn create_end_user_key(
    State(api): State<Api>,
    command: Command,
    headers: HeaderMap,
    Path(id): Path<String>,
    Body(new): Body<NewEndUserKey>,
) -> Result<Response> {
    let (_, maker) = gate::authenticate(&api.services, &headers).await?;
    Ok(key::create_for_end_user(&api.services, (&command, &maker), &id, new, &api.base_url(&headers))
        .await?
        .created())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhileHeld {
    /// Seconds to keep the stream open while the Run waits. The default is as long as a stream lasts.
    #[param(maximum = 120)]
    wait: Option<u32>,
    /// Ends the stream with an `interrupt` as soon as the Run waits. Resuming follows it, and decides nothing.
    #[serde(default)]
    #[param(required = false)]
    interrupts: bool,
}

/// One of the protocol's events, with the fields that its type has.
#[derive(Serialize, ToSchema)]
#[schema(as = AgUiEvent)]
struct Frame {
    r#type: String,
}

/// Talk through AG-UI
///
/// The last user message starts a Run in the thread's Session, once for each message id. The same request again follows that Run.
#[utoipa::path(
    post, path = "/v1/deployments/{id}/ag-ui",
    params(("id" = String, Path, description = "The deployment's id or name."), WhileHeld),
    request_body = RunAgentInput,
    responses((status = 200, description = "AG-UI events.", body = Frame, content_type = "text/event-stream")),
)]
async fn run_ag_ui(
    State(api): State<Api>,
    caller: Caller,
    headers: HeaderMap,
    Extension(place): Extension<Place>,
    Path(id): Path<String>,
    Query(held): Query<WhileHeld>,
    Body(input): Body<RunAgentInput>,
) -> Result<Response> {
    input.check()?;
    wait::deadline(held.wait)?;
    let ids = |kind: &str| json!({"type": kind, "threadId": input.thread_id, "runId": input.run_id});
    let (mut opening, finished) = (vec![ids("RUN_STARTED")], ids("RUN_FINISHED"));
    let record = take_message(&api, &caller, &id, &input).await?;
    let taken = record.as_ref().map_or(&[][..], |record| &record.taken);
    let (client, mut frames) = mpsc::channel(FRAMES_AHEAD);

    if let Some((SessionRecord { session, .. }, followed)) =
        record.as_ref().zip(input.followed(taken).or(taken.last()))
    {
        opening.push(json!({"type": "CUSTOM", "name": "countersign.run", "value": {"session": session.id, "run": followed.run}}));
        // From the last Run that the client has any of, since more may have come of it while no stream was open.
        let is_reload = input.messages.is_empty();
        let first = taken.iter().rfind(|one| input.knows(&one.run));
        // A client that has cut its history, to edit a message, is not given back what it cut.
        let next = first.and_then(|first| taken.iter().find(|one| one.after > first.after));
        let first = first.filter(|_| next.is_none_or(|next| input.has_message_of(next)));
        let cursor =
            if is_reload { 0 } else { first.map_or(followed.after, |first| first.after.min(followed.after)) }
                .to_string();
        let deadline = wait::host_deadline().unwrap_or_else(|| Instant::now() + limits::EVENT_STREAM_TIME);
        let following = Following {
            fragments: api.services.signals.fragments(&session.id),
            narrator: Narrator::new(input.messages, caller.via.is_none()),
            tenant: caller.tenant.clone(),
            session: session.id.clone(),
            run: followed.run.clone(),
            stored_through: session.last_seq,
            follower: Follower::new(
                api.clone(),
                caller,
                headers,
                session.id.clone(),
                Some(&cursor),
                deadline,
            )
            .await?,
            patience: held
                .wait
                .or(held.interrupts.then_some(0))
                .map(|seconds| Duration::from_secs(seconds.into())),
            interrupts: held.interrupts,
            is_reload,
            api,
        };
        tokio::spawn(async move {
            // The stream outlives this handler, and is an open request until it ends.
            let _held = place;
            tokio::select! {
                () = following.tell(&client, finished) => {}
                () = client.closed() => {}
            }
        });
    } else {
        drop(client);
        opening.push(finished);
    }

    let mut frames = stream::iter(opening).chain(stream::poll_fn(move |task| frames.poll_recv(task))).boxed();
    // A host that takes only a whole answer may freeze the process once this returns.
    if wait::host_deadline().is_some() {
        frames = stream::iter(frames.collect::<Vec<Value>>().await).boxed();
    }
    Ok(Sse::new(frames.map(|frame| sse::Event::default().json_data(frame)))
        .keep_alive(KeepAlive::default())
        .into_response())
}

/// Starts a Run if the input ends with a message that is new, and gives the thread's Session if it has one.
async fn take_message(
    api: &Api,
    caller: &Caller,
    id_or_name: &str,
    input: &RunAgentInput,
) -> Result<Option<SessionRecord>> {
    let deployment = deployment::get(&api.services.database, caller, id_or_name).await?.id;
    let thread = Thread { deployment: &deployment, id: &input.thread_id };
    let found = thread.find(&api.services, caller).await?;
    if found.as_ref().is_some_and(|found| input.followed(&found.taken).is_some()) {
        return Ok(found);
    }
    let Some(message) = input.new_message()? else { return Ok(found) };
    // A Session remembers only its latest messages, and its Runs the rest.
    if let Some(found) = found.filter(|found| found.taken.len() >= limits::UNFINISHED_RUNS_PER_SESSION)
        && run::has_one_marked(&api.services.database, &caller.tenant, &found.session.id, &message.mark())
            .await?
    {
        return Err(Error::state_conflict(
            "This message was answered long ago, and is not answered again. Send a new one.",
        ));
    }
    let (services, sender, own) =
        (api.services.clone(), caller.clone(), (deployment.clone(), input.thread_id.clone()));
    let send = |slot| async move {
        Thread { deployment: &own.0, id: &own.1 }.send(&services, sender, message, slot).await
    };
    api.worker.with_slot(&caller.tenant, send).await?;
    thread.find(&api.services, caller).await
}

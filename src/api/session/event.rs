//! Routes that follow a Session's events: as pages, by long poll and as a stream.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};

use crate::api::Api;
use crate::api::http::{gate, wait};
use crate::domain::access::caller::Caller;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::domain::common::page::{Page, Paging};
use crate::domain::session::call::approval::Approval;
use crate::domain::session::card::{CredentialRequest, SetupRequest};
use crate::domain::session::event::{Event, Message, MessageRole};
use crate::domain::session::failure::as_shown;
use crate::domain::session::run::Run;
use crate::store;
use crate::store::queue::watch::Watch;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    /// Such as `approval.requested`.
    r#type: Option<String>,
}

/// List a Session's events
#[utoipa::path(
    get, path = "/v1/sessions/{id}/events",
    params(("id" = String, Path, description = "The Session's id."), EventFilter, Paging),
    responses((status = 200, description = "Events, oldest first.", body = Page<Event>)),
)]
pub async fn list_session_events(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(filter): Query<EventFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Event>>> {
    store::session::session::get(&api.services.database, &caller, &id).await?;
    store::session::event::list(
        &api.services.database,
        &caller.tenant,
        &id,
        filter.r#type.as_deref(),
        &paging,
    )
    .await
    .map(Json)
}

/// List a Session's messages
///
/// Only what an end user should see: their messages and the Agent's replies.
#[utoipa::path(
    get, path = "/v1/sessions/{id}/messages",
    params(("id" = String, Path, description = "The Session's id."), Paging),
    responses((status = 200, description = "Messages, oldest first.", body = Page<Message>)),
)]
pub async fn list_session_messages(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Message>>> {
    store::session::session::get(&api.services.database, &caller, &id).await?;
    let Page { data, next_cursor, .. } = store::session::event::list(
        &api.services.database,
        &caller.tenant,
        &id,
        Some("message.created"),
        &paging,
    )
    .await?;
    let messages = data.into_iter().filter_map(Event::into_message).map(|message| match message.role {
        MessageRole::Assistant => {
            Message { text: as_shown(message.text, caller.end_user.is_none()), ..message }
        }
        _ => message,
    });
    Ok(Json(Page::new(messages.collect(), next_cursor)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct After {
    /// The `seq` of the last event seen, which is also a change set's `cursor`. The default is the start.
    pub cursor: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LongPoll {
    /// Seconds to hold the answer while there is nothing new.
    #[param(maximum = 120)]
    wait: Option<u32>,
}

/// New events, with the present state of the Runs, approvals and requests that they concern.
#[derive(Serialize, ToSchema)]
pub struct ChangeSet {
    events: Vec<Event>,
    runs: Vec<Run>,
    approvals: Vec<Approval>,
    credential_requests: Vec<CredentialRequest>,
    setup_requests: Vec<SetupRequest>,
    /// Send this back to get what follows.
    cursor: String,
}

/// A reader's place in one Session's events.
pub struct Follower {
    api: Api,
    headers: HeaderMap,
    tenant: TenantId,
    session: String,
    watch: Watch,
    pub seq: i64,
    pub deadline: Instant,
}

impl Follower {
    pub async fn new(
        api: Api,
        caller: Caller,
        headers: HeaderMap,
        id: String,
        cursor: Option<&str>,
        deadline: Instant,
    ) -> Result<Self> {
        let session = store::session::session::get(&api.services.database, &caller, &id).await?;
        let seq = cursor.filter(|cursor| !cursor.is_empty()).map_or(Ok(0), str::parse).ok();
        let seq = seq.filter(|seq| (0..=session.last_seq).contains(seq)).ok_or_else(Paging::bad_cursor)?;
        let watch = api.services.signals.watch(&caller.tenant, &id);
        Ok(Self { api, headers, tenant: caller.tenant, session: id, watch, seq, deadline })
    }

    /// The next events, or none once time is up.
    pub async fn next(&mut self) -> Result<Vec<Event>> {
        let (services, most) = (&self.api.services, limits::PAGE_SIZE as usize);
        let read = || {
            store::session::event::after(
                &services.database,
                &self.tenant,
                &self.session,
                self.seq,
                None,
                most,
            )
        };
        let mut events = read().await?;
        if events.is_empty()
            && wait::next_change(&self.api, &mut self.watch, self.seq, self.deadline).await.is_some()
        {
            // The key may have been revoked while we waited.
            gate::authenticate(services, &self.headers).await?;
            events = read().await?;
        }
        self.seq = events.last().map_or(self.seq, |event| event.seq);
        Ok(events)
    }
}

/// Get what has changed in a Session
///
/// A long poll. Send each `cursor` back, and no event is missed or repeated.
#[utoipa::path(
    get, path = "/v1/sessions/{id}/changes",
    params(("id" = String, Path, description = "The Session's id."), After, LongPoll),
    responses((status = 200, description = "The changes, if any.", body = ChangeSet)),
)]
pub async fn get_session_changes(
    State(api): State<Api>,
    caller: Caller,
    headers: HeaderMap,
    Path(id): Path<String>,
    Query(after): Query<After>,
    Query(poll): Query<LongPoll>,
) -> Result<Json<ChangeSet>> {
    let mut follower =
        Follower::new(api.clone(), caller, headers, id, after.cursor.as_deref(), wait::deadline(poll.wait)?)
            .await?;
    let events = follower.next().await?;
    let (database, tenant) = (&api.services.database, &follower.tenant);
    let cards: Vec<_> = events.iter().filter_map(|event| event.data.card()).collect();
    let (credential_requests, setup_requests, runs, approvals) = tokio::try_join!(
        store::session::card::by_ids(database, tenant, &cards),
        store::session::card::by_ids(database, tenant, &cards),
        store::session::run::by_ids(
            database,
            tenant,
            events.iter().filter_map(|event| event.run.as_deref()).collect()
        ),
        store::session::call::approval::by_ids(
            database,
            tenant,
            events.iter().filter_map(|event| event.data.approval()).map(String::as_str).collect()
        ),
    )?;
    let cursor = follower.seq.to_string();
    Ok(Json(ChangeSet { events, runs, approvals, credential_requests, setup_requests, cursor }))
}

//! Routes for Sessions.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use utoipa_axum::routes;

use super::event;
use crate::api::Api;
use crate::api::http::extract::{Body, MetadataFilter};
use crate::api::http::operation::{Access, Operation};
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{ErrorKind, Result};
use crate::domain::common::page::{Browsing, Page, Paging};
use crate::domain::session::session::{NewSession, Session};
use crate::service::common::command::Command;
use crate::store::session::conversation::{
    self, Conversation, ConversationFilter, OwnDeployment, OwnDeploymentFilter,
};
use crate::store::session::session::SessionFilter;
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(open_session), Access::MEMBER).errors(&[ErrorKind::NotFound]),
        Operation::new(routes!(list_sessions), Access::ANY_ROLE),
        Operation::new(routes!(list_own_conversations), Access::ANY_ROLE),
        Operation::new(routes!(list_own_deployments), Access::ANY_ROLE),
        Operation::new(routes!(get_session), Access::ANY_ROLE),
        Operation::new(routes!(event::list_session_events), Access::ANY_ROLE),
        Operation::new(routes!(event::list_session_messages), Access::ANY_ROLE.and_end_users()),
        Operation::new(routes!(event::get_session_changes), Access::ANY_ROLE),
        Operation::new(routes!(super::stream::stream_session_events), Access::ANY_ROLE),
    ]
}

/// Open a Session
///
/// Starting a Run with `deployment` opens one too.
#[utoipa::path(
    post, path = "/v1/sessions",
    request_body = NewSession,
    responses((status = 201, description = "The Session.", body = Session)),
)]
async fn open_session(
    State(api): State<Api>,
    command: Command,
    Body(new): Body<NewSession>,
) -> Result<Response> {
    Ok(service::session::session::open(&api.services, &command, new).await?.created())
}

/// List Sessions
#[utoipa::path(
    get, path = "/v1/sessions",
    params(SessionFilter, MetadataFilter, Paging),
    responses((status = 200, description = "Sessions, newest first.", body = Page<Session>)),
)]
async fn list_sessions(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<SessionFilter>,
    MetadataFilter { metadata }: MetadataFilter,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Session>>> {
    store::session::session::list(&api.services.database, &caller, filter, &metadata, &paging).await.map(Json)
}

/// List your own conversations
///
/// `q` looks in the messages that you sent. Children, tasks, trials and outside agents' Sessions are left out.
#[utoipa::path(
    get, path = "/v1/me/conversations", params(ConversationFilter, Paging, Browsing),
    responses((status = 200, description = "Conversations, newest first.", body = Page<Conversation>)),
)]
async fn list_own_conversations(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<ConversationFilter>,
    Query(paging): Query<Paging>,
    Query(browsing): Query<Browsing>,
) -> Result<Json<Page<Conversation>>> {
    conversation::list(&api.services.database, &caller, filter, paging, browsing).await.map(Json)
}

/// List your own deployments
///
/// For a member, those that it has used or that its key is limited to. For other roles, all that the key reaches.
#[utoipa::path(
    get, path = "/v1/me/deployments", params(OwnDeploymentFilter, Paging),
    responses((status = 200, description = "Deployments, oldest first.", body = Page<OwnDeployment>)),
)]
async fn list_own_deployments(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<OwnDeploymentFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<OwnDeployment>>> {
    conversation::deployments(&api.services.database, &caller, filter, &paging).await.map(Json)
}

/// Read a Session
#[utoipa::path(
    get, path = "/v1/sessions/{id}",
    params(("id" = String, Path, description = "The Session's id.")),
    responses((status = 200, description = "The Session.", body = Session)),
)]
async fn get_session(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Session>> {
    store::session::session::get(&api.services.database, &caller, &id).await.map(Json)
}

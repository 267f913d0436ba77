//! Routes for Sessions.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use utoipa_axum::routes;

use super::Api;
use super::capabilities::{Access, Operation};
use super::event;
use super::extract::{Body, MetadataFilter};
use crate::domain::access::Caller;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::page::{Page, Paging};
use crate::domain::session::{NewSession, Session};
use crate::service::command::Command;
use crate::store::session::SessionFilter;
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(open_session), Access::MEMBER).errors(&[ErrorKind::NotFound]),
        Operation::new(routes!(list_sessions), Access::ANY_ROLE),
        Operation::new(routes!(get_session), Access::ANY_ROLE),
        Operation::new(routes!(event::list_session_events), Access::ANY_ROLE),
        Operation::new(routes!(event::list_session_messages), Access::ANY_ROLE),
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
    Ok(service::session::open(&api.services, &command, new).await?.created())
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
    store::session::list(&api.services.database, &caller, filter, &metadata, &paging).await.map(Json)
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
    store::session::get(&api.services.database, &caller, &id).await.map(Json)
}

//! The route for the audit log.

use axum::Json;
use axum::extract::{Query, State};
use utoipa_axum::routes;

use super::Api;
use super::capabilities::{Access, Operation};
use crate::domain::access::Caller;
use crate::domain::audit::Entry;
use crate::domain::error::Result;
use crate::domain::page::{Page, Paging};
use crate::store::audit::{self, AuditFilter};

pub fn operations() -> Vec<Operation> {
    vec![Operation::new(routes!(list_audit_entries), Access::TENANT_ADMIN)]
}

/// List who changed what
///
/// Changes to keys, credentials, bindings, policy and the other definitions. What happens in a Session is in its events.
#[utoipa::path(
    get, path = "/v1/audit-log", params(AuditFilter, Paging),
    responses((status = 200, description = "Entries, newest first.", body = Page<Entry>)),
)]
async fn list_audit_entries(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<AuditFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Entry>>> {
    audit::list(&api.services.database, &caller.tenant, filter, &paging).await.map(Json)
}

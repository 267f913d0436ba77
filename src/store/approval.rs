//! Reads of approvals. `commit` writes them.

use serde::Deserialize;
use utoipa::IntoParams;

use super::database::Sql;
use super::select::{Order, Select};
use crate::domain::access::{Caller, Role};
use crate::domain::approval::{Approval, ApprovalStatus};
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ApprovalFilter {
    #[param(inline)]
    pub status: Option<ApprovalStatus>,
    pub run: Option<String>,
    pub session: Option<String>,
    /// A deployment's id or name.
    pub deployment: Option<String>,
}

fn visible(caller: &Caller) -> Select {
    let select = Select::from("approvals", &caller.tenant);
    if caller.has(Role::Approver) { select.within_deployments(caller) } else { select.visible_to(caller) }
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<Approval> {
    visible(caller).equal("id", Some(id)).record(sql, "approval", id).await
}

/// For a caller whose access is already settled.
pub async fn by_ids(sql: &impl Sql, tenant: &str, ids: Vec<&str>) -> Result<Vec<Approval>> {
    sql.records(
        "SELECT record FROM approvals WHERE tenant_id = $1 AND id = ANY ($2) ORDER BY id",
        &[&tenant, &ids],
    )
    .await
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    filter: ApprovalFilter,
    paging: &Paging,
) -> Result<Page<Approval>> {
    visible(caller)
        .equal("status", filter.status.as_ref().map(json::word))
        .run(filter.run)
        .equal("session_id", filter.session)
        .deployment(filter.deployment)
        .page(sql, Order::Ascending("t.id"), paging)
        .await
}

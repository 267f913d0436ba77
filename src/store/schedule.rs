//! Reads of schedules. `commit` writes them.

use serde::Deserialize;
use utoipa::IntoParams;

use super::database::Sql;
use super::select::{Order, Select};
use crate::domain::access::Caller;
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};
use crate::domain::schedule::{Schedule, ScheduleStatus};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ScheduleFilter {
    #[param(inline)]
    pub status: Option<ScheduleStatus>,
    /// The conversation that set it.
    pub session: Option<String>,
    /// A deployment's id or name.
    pub deployment: Option<String>,
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<Schedule> {
    Select::from("schedules", &caller.tenant)
        .equal("id", Some(id))
        .visible_to(caller)
        .record(sql, "schedule", id)
        .await
}

/// For a caller whose access is already settled.
pub async fn record_of(sql: &impl Sql, tenant: &str, id: &str) -> Result<Schedule> {
    Select::from("schedules", tenant).equal("id", Some(id)).record(sql, "schedule", id).await
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    filter: ScheduleFilter,
    paging: &Paging,
) -> Result<Page<Schedule>> {
    Select::from("schedules", &caller.tenant)
        .visible_to(caller)
        .equal("status", filter.status.as_ref().map(json::word))
        .equal("session_id", filter.session)
        .deployment(filter.deployment)
        .page(sql, Order::Ascending("t.id"), paging)
        .await
}

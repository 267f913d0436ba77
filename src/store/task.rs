//! Reads of the task ledger. `commit` writes it.

use serde::Deserialize;
use utoipa::IntoParams;

use super::database::Sql;
use super::select::{Order, Select};
use crate::domain::access::Caller;
use crate::domain::error::Result;
use crate::domain::page::{Page, Paging};
use crate::domain::task::Task;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TaskFilter {
    /// The conversation that started it.
    pub session: Option<String>,
    /// A deployment's id or name.
    pub deployment: Option<String>,
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<Task> {
    Select::from("tasks", &caller.tenant)
        .equal("id", Some(id))
        .visible_to(caller)
        .record(sql, "task", id)
        .await
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    filter: TaskFilter,
    paging: &Paging,
) -> Result<Page<Task>> {
    Select::from("tasks", &caller.tenant)
        .visible_to(caller)
        .equal("session_id", filter.session)
        .deployment(filter.deployment)
        .page(sql, Order::Ascending("t.id"), paging)
        .await
}

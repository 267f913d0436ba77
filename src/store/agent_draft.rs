//! The creator's drafts.

use super::database::Sql;
use super::select::{Order, Select};
use crate::domain::agent_draft::{AgentDraft, DraftRecord, DraftStatus};
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};

pub async fn get(sql: &impl Sql, tenant: &str, id: &str) -> Result<DraftRecord> {
    Select::from("agent_drafts", tenant).equal("id", Some(id)).record(sql, "Agent draft", id).await
}

pub async fn list(
    sql: &impl Sql,
    tenant: &str,
    status: Option<DraftStatus>,
    paging: &Paging,
) -> Result<Page<AgentDraft>> {
    let select = Select::from("agent_drafts", tenant).equal("status", status.as_ref().map(json::word));
    Ok(select.page::<DraftRecord>(sql, Order::Descending("t.id"), paging).await?.map(|record| record.draft))
}

pub async fn save(sql: &impl Sql, tenant: &str, record: &DraftRecord) -> Result<()> {
    let query = "INSERT INTO agent_drafts (tenant_id, id, status, record) VALUES ($1, $2, $3, $4)
        ON CONFLICT (tenant_id, id) DO UPDATE SET status = $3, record = $4";
    sql.execute(query, &[&tenant, &record.draft.id, &json::word(&record.draft.status), &json::text(record)])
        .await
}

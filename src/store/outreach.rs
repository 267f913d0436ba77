//! Outreach threads and messages, and who has unsubscribed.

use tokio_postgres::Row;

use super::database::{Sql, record};
use super::select::{Order, Select};
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::outreach::{Message, Status, Thread, Unsubscribe};
use crate::domain::page::{Page, Paging};

pub async fn thread(sql: &impl Sql, tenant: &str, id: &str) -> Result<Thread> {
    Select::from("outreach_threads", tenant).equal("id", Some(id)).record(sql, "outreach thread", id).await
}

/// `project` is an id or a name.
pub async fn threads(
    sql: &impl Sql,
    tenant: &str,
    project: Option<String>,
    paging: &Paging,
) -> Result<Page<Thread>> {
    Select::from("outreach_threads", tenant)
        .filter("t.project_id = (SELECT id FROM projects WHERE tenant_id = $1 AND ? IN (id, name))", project)
        .page(sql, Order::Descending("t.id"), paging)
        .await
}

/// Does nothing if the id is taken, as when a call is made again.
pub async fn insert_thread(sql: &impl Sql, tenant: &str, thread: &Thread) -> Result<()> {
    let query = "INSERT INTO outreach_threads (tenant_id, id, project_id, record) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    sql.execute(query, &[&tenant, &thread.id, &thread.project, &json::text(thread)]).await
}

fn select(tenant: &str) -> Select {
    Select::from("outreach_messages", tenant).columns("t.record, now()")
}

fn read(row: &Row) -> Result<Message> {
    Ok(record::<Message>(row, 0)?.seen_at(row.try_get(1)?))
}

pub async fn message(sql: &impl Sql, tenant: &str, id: &str) -> Result<Message> {
    read(&select(tenant).equal("id", Some(id)).row(sql, "outreach message", id).await?)
}

pub async fn messages(sql: &impl Sql, tenant: &str, thread: &str, paging: &Paging) -> Result<Page<Message>> {
    select(tenant).equal("thread_id", Some(thread)).page_of(sql, Order::Ascending("t.id"), paging, read).await
}

/// Does nothing if the id is taken.
pub async fn insert_message(sql: &impl Sql, tenant: &str, message: &Message) -> Result<()> {
    let query = "INSERT INTO outreach_messages (tenant_id, id, thread_id, record) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    sql.execute(query, &[&tenant, &message.id, &message.thread, &json::text(message)]).await
}

/// Returns the token of its unsubscribe link.
pub async fn update_message(sql: &impl Sql, tenant: &str, message: &Message) -> Result<String> {
    let may_have_left =
        matches!(message.status, Status::Sending | Status::Delivered | Status::OutcomeUnknown);
    let query =
        "UPDATE outreach_messages SET record = $3, sent_at = CASE WHEN $4 THEN coalesce(sent_at, now()) END
        WHERE tenant_id = $1 AND id = $2 RETURNING unsubscribe_token";
    Ok(sql.one(query, &[&tenant, &message.id, &json::text(message), &may_have_left]).await?.try_get(0)?)
}

pub async fn sent_today(sql: &impl Sql, tenant: &str, except: &str) -> Result<i64> {
    let query = "SELECT count(*) FROM outreach_messages
        WHERE tenant_id = $1 AND sent_at >= date_trunc('day', now(), 'UTC') AND id <> $2";
    Ok(sql.one(query, &[&tenant, &except]).await?.try_get(0)?)
}

pub async fn thread_by_token(sql: &impl Sql, tenant: &str, token: &str) -> Result<Option<Thread>> {
    let query = "SELECT t.record FROM outreach_messages m JOIN outreach_threads t ON (t.tenant_id, t.id) = (m.tenant_id, m.thread_id)
        WHERE m.tenant_id = $1 AND m.unsubscribe_token = $2";
    sql.record(query, &[&tenant, &token]).await
}

pub async fn unsubscribe(sql: &impl Sql, tenant: &str, who: &Unsubscribe) -> Result<()> {
    let query =
        "INSERT INTO unsubscribes (tenant_id, address, record) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    sql.execute(query, &[&tenant, &who.address.to_lowercase(), &json::text(who)]).await
}

pub async fn has_unsubscribed(sql: &impl Sql, tenant: &str, address: &str) -> Result<bool> {
    Ok(sql
        .row(
            "SELECT 1 FROM unsubscribes WHERE tenant_id = $1 AND address = $2",
            &[&tenant, &address.to_lowercase()],
        )
        .await?
        .is_some())
}

pub async fn unsubscribes(sql: &impl Sql, tenant: &str, paging: &Paging) -> Result<Page<Unsubscribe>> {
    Select::from("unsubscribes", tenant).page(sql, Order::Ascending("t.address"), paging).await
}

//! Webhooks and their deliveries.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio_postgres::Row;
use utoipa::IntoParams;

use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::json;
use crate::domain::common::page::{Page, Paging};
use crate::domain::operations::webhook::{Delivery, DeliveryStatus, Webhook};
use crate::store::db::batch::{Batched, in_places};
use crate::store::db::clock::{Clock, Moment};
use crate::store::db::database::{Database, Sql, record};
use crate::store::db::select::{Order, Select};
use crate::store::queue::job::Lease;

pub const JOB: &str = "webhook";

/// With its sealed endpoint.
pub async fn get(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<(Webhook, Vec<u8>)> {
    let select = Select::from("webhooks", tenant).columns("t.record, t.ciphertext").equal("id", Some(id));
    let row = select.row(sql, "webhook", id).await?;
    Ok((record(&row, 0)?, row.try_get(1)?))
}

pub async fn list(sql: &impl Sql, tenant: &TenantId, paging: &Paging) -> Result<Page<Webhook>> {
    Select::from("webhooks", tenant).page(sql, Order::Ascending("t.id"), paging).await
}

pub async fn save(sql: &impl Sql, tenant: &TenantId, webhook: &Webhook, ciphertext: Vec<u8>) -> Result<()> {
    let query = "INSERT INTO webhooks (tenant_id, id, events, deployments, disabled, record, ciphertext)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (tenant_id, id)
        DO UPDATE SET events = $3, deployments = $4, disabled = $5, record = $6, ciphertext = $7";
    let events: Vec<_> = webhook.topics().map(json::word).collect();
    sql.execute(
        query,
        &[
            &tenant,
            &webhook.id,
            &events,
            &webhook.deployments,
            &webhook.disabled,
            &json::text(webhook),
            &ciphertext,
        ],
    )
    .await
}

/// The jobs of its deliveries end themselves.
pub async fn delete(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<()> {
    let query = "WITH log AS (DELETE FROM webhook_deliveries WHERE tenant_id = $1 AND webhook_id = $2)
        DELETE FROM webhooks WHERE tenant_id = $1 AND id = $2";
    sql.execute(query, &[&tenant, &id]).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeliveryFilter {
    webhook: Option<String>,
    #[param(inline)]
    status: Option<DeliveryStatus>,
}

fn deliveries(tenant: &TenantId) -> Select {
    Select::from("webhook_deliveries", tenant)
        .columns("t.id, t.webhook_id, t.status, t.notice, t.attempts, t.created_at")
}

fn read(row: &Row) -> Result<Delivery> {
    let status = serde_json::from_value(row.try_get::<_, &str>(2)?.into())
        .map_err(|error| Error::internal(error.to_string()))?;
    Ok(Delivery {
        id: row.try_get(0)?,
        webhook: row.try_get(1)?,
        status,
        event: record(row, 3)?,
        attempts: record(row, 4)?,
        created_at: row.try_get(5)?,
    })
}

pub async fn delivery(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<Delivery> {
    read(&deliveries(tenant).equal("id", Some(id)).row(sql, "delivery", id).await?)
}

pub async fn list_deliveries(
    sql: &impl Sql,
    tenant: &TenantId,
    filter: DeliveryFilter,
    paging: &Paging,
) -> Result<Page<Delivery>> {
    let select = deliveries(tenant)
        .equal("webhook_id", filter.webhook)
        .equal("status", filter.status.as_ref().map(json::word));
    select.page_of(sql, Order::Descending("t.id"), paging, read).await
}

pub async fn save_delivery(sql: &impl Sql, tenant: &TenantId, delivery: &Delivery) -> Result<()> {
    let query = "UPDATE webhook_deliveries SET status = $3, attempts = $4 WHERE tenant_id = $1 AND id = $2";
    sql.execute(
        query,
        &[&tenant, &delivery.id, &json::word(&delivery.status), &json::text(&delivery.attempts)],
    )
    .await
}

/// What an attempt at a delivery needs.
pub struct Due {
    pub delivery: Delivery,
    pub webhook: Webhook,
    pub sealed: Vec<u8>,
    pub tenant_disabled: bool,
    pub clock: Clock,
}

struct Wanted(Lease);

impl Batched for Wanted {
    type Answer = Option<(Moment, Row)>;

    async fn send(database: &Database, wanted: Vec<Self>) -> Result<Vec<Self::Answer>> {
        let (tenants, ids): (Vec<_>, Vec<_>) =
            wanted.iter().map(|Self(job)| (job.tenant.as_str(), job.id.as_str())).unzip();
        let (asked, rows) = database.send("SELECT * FROM load_deliveries($1, $2)", &[&tenants, &ids]).await?;
        in_places(asked, rows?, wanted.len())
    }
}

pub async fn due(database: &Database, job: &Lease) -> Result<Due> {
    let (asked, row) =
        database.ask(Wanted(job.clone())).await?.ok_or_else(|| Error::missing("delivery", &job.id))?;
    Ok(Due {
        delivery: read(&row)?,
        webhook: record(&row, 6)?,
        sealed: row.try_get("endpoint")?,
        tenant_disabled: row.try_get("tenant_disabled")?,
        clock: Clock { read_at: row.try_get("read_at")?, asked },
    })
}

struct Attempted(Value);

impl Batched for Attempted {
    type Answer = ();

    async fn send(database: &Database, all: Vec<Self>) -> Result<Vec<()>> {
        let (answers, rows) = (vec![(); all.len()], Value::from_iter(all.into_iter().map(|one| one.0)));
        database.execute("SELECT record_attempts($1)", &[&rows]).await.map(|()| answers)
    }
}

/// Ends the job, or with a `pause` gives it back. Does nothing if the lease has been lost.
pub async fn record_attempt(
    database: &Database,
    job: &Lease,
    delivery: &Delivery,
    pause: Option<Duration>,
) -> Result<()> {
    let row = json!({
        "tenant_id": job.tenant, "id": job.id, "epoch": job.epoch, "status": delivery.status,
        "attempts": json::text(&delivery.attempts), "pause": pause.map(|pause| pause.as_secs_f64()),
    });
    database.ask(Attempted(row)).await
}

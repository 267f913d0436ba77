//! What models have used: appended by each call, rolled up by the sweep, and reported.

use chrono::{Datelike, Days, NaiveDate};
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;
use utoipa::{IntoParams, ToSchema};

use crate::domain::access::caller::Caller;
use crate::domain::access::identity::TenantId;
use crate::domain::common::dollars::Usd;
use crate::domain::common::error::{Result, require};
use crate::domain::common::limits;
use crate::domain::common::names::listed;
use crate::domain::common::page::Paging;
use crate::domain::common::usage::Usage;
use crate::domain::policy::budget::Charge;
use crate::store::db::database::{Param, Sql};

/// The sum of `cost`, as far as a `Usd` goes. Null if nothing had a price.
pub(super) const DOLLARS: &str = "CASE WHEN count(cost) > 0 THEN least(sum(cost), 1e18)::bigint END";
const GROUPS: [&str; 4] = ["day", "deployment", "model", "principal"];

pub(super) fn dollars(row: &Row, column: usize) -> Result<Option<Usd>> {
    Ok(row.try_get::<_, Option<i64>>(column)?.map(|amount| Usd::from_billionths(amount.into())))
}

/// The column `counts`.
pub fn counts(usage: &Usage) -> [u64; 5] {
    [
        usage.input_tokens,
        usage.cached_input_tokens,
        usage.cache_write_input_tokens,
        usage.output_tokens,
        usage.reasoning_output_tokens,
    ]
}

/// For a model call that no Session's commit records.
pub async fn charge(sql: &impl Sql, tenant: &TenantId, deployment: &str, charge: &Charge) -> Result<()> {
    let query = "INSERT INTO usage_entries (tenant_id, deployment_id, principal, tokens, model, counts, cost)
        VALUES ($1, $2, $3, $4, $5, $6, $7)";
    let Charge { principal, model, usage } = charge;
    let (counts, cost) =
        (Vec::from(counts(usage).map(|count| count as i64)), usage.cost_usd.map(Usd::billionths));
    sql.execute(
        query,
        &[&tenant, &deployment, principal, &(usage.total_tokens as i64), model, &counts, &cost],
    )
    .await
}

/// Moves up to `batch` entries into the daily totals, and says how many.
pub async fn roll_up(sql: &impl Sql, batch: i64) -> Result<i64> {
    Ok(sql.one("SELECT roll_up_usage($1)", &[&batch]).await?.try_get(0)?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageFilter {
    /// The first day, in UTC. The default gives 30 days.
    since: Option<NaiveDate>,
    /// The last day. The default is today.
    until: Option<NaiveDate>,
    /// Some of `day`, `deployment`, `model` and `principal`, with commas between. The default is all four.
    group_by: Option<String>,
    /// A deployment's id or name.
    deployment: Option<String>,
    model: Option<String>,
    principal: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct UsageReport {
    since: NaiveDate,
    until: NaiveDate,
    /// By day, and within a day the costliest first.
    data: Vec<UsageRow>,
    /// Send this as `cursor` to get the next page. Null on the last one.
    next_cursor: Option<String>,
    /// Of all pages.
    usage: Usage,
}

/// What it is not grouped by is null.
#[derive(Serialize, ToSchema)]
struct UsageRow {
    day: Option<NaiveDate>,
    /// Empty for work outside any, such as checking a model.
    deployment: Option<String>,
    deployment_name: Option<String>,
    /// Empty for what an earlier release counted.
    model: Option<String>,
    principal: Option<String>,
    #[serde(flatten)]
    usage: Usage,
}

pub async fn report(
    sql: &impl Sql,
    caller: &Caller,
    filter: UsageFilter,
    paging: &Paging,
) -> Result<UsageReport> {
    let until = filter.until.unwrap_or_else(|| chrono::Utc::now().date_naive());
    let since = filter
        .since
        .or(until.checked_sub_days(Days::new(limits::DEFAULT_REPORT_DAYS as u64 - 1)))
        .unwrap_or(until);
    require!(
        since.year() >= 1
            && until.year() <= 9999
            && (0..limits::USAGE_DAYS).contains(&(until - since).num_days()),
        "`since` must not be after `until`, and they may span at most {} days.",
        limits::USAGE_DAYS
    );
    let asked = filter
        .group_by
        .as_deref()
        .map_or(GROUPS.into(), |names| names.split(',').map(str::trim).collect::<Vec<_>>());
    require!(
        asked.iter().all(|name| GROUPS.contains(name)),
        "`group_by` takes {}, with commas between.",
        listed(GROUPS)
    );
    let skipped: u32 =
        paging.position()?.map_or(Ok(0), |position| position.parse()).map_err(|_| Paging::bad_cursor())?;

    let query = |groups: &[&str], rest: &str| {
        let [day, deployment, model, principal] =
            GROUPS.map(|name| if groups.contains(&name) { name } else { "NULL" });
        format!(
            "SELECT {day}::date, {deployment}::text, {model}::text, {principal}::text, {DOLLARS}, sum(tokens)::bigint,
                sum(tokens - priced_tokens)::bigint, ARRAY[sum(counts[1]), sum(counts[2]), sum(counts[3]), sum(counts[4]), sum(counts[5])]::bigint[],
                (SELECT name FROM deployments WHERE tenant_id = $1 AND id = {deployment})
            FROM usage_so_far WHERE tenant_id = $1 AND day BETWEEN $2::date AND $3::date AND ($4 IS NULL OR deployment = ANY ($4))
                AND ($5 IS NULL OR deployment = (SELECT id FROM deployments WHERE tenant_id = $1 AND $5 IN (id, name)))
                AND model = coalesce($6, model) AND principal = coalesce($7, principal)
            GROUP BY 1, 2, 3, 4{} ORDER BY 1, 5 DESC NULLS LAST, 6 DESC, 2, 3, 4 {rest}",
            if groups.contains(&"deployment") { ", deployment" } else { "" }
        )
    };
    let (first, last, size) = (since.to_string(), until.to_string(), paging.size());
    let params: [&dyn Param; 7] = [
        &caller.tenant,
        &first,
        &last,
        &caller.deployments,
        &filter.deployment,
        &filter.model,
        &filter.principal,
    ];
    let rows = sql.rows(&query(&asked, &format!("OFFSET {skipped} LIMIT {}", size + 1)), &params).await?;
    let total = sql.row(&query(&[], ""), &params).await?;
    Ok(UsageReport {
        since,
        until,
        data: rows.iter().take(size).map(read).collect::<Result<_>>()?,
        next_cursor: (rows.len() > size)
            .then(|| Paging::cursor_after(&(skipped as usize + size).to_string())),
        usage: total.as_ref().map(read).transpose()?.map(|total| total.usage).unwrap_or_default(),
    })
}

fn read(row: &Row) -> Result<UsageRow> {
    let (counts, cost_usd): (Vec<Option<i64>>, _) = (row.try_get(7)?, dollars(row, 4)?);
    let count = |at: usize| counts.get(at).copied().flatten().unwrap_or(0) as u64;
    Ok(UsageRow {
        day: row.try_get(0)?,
        deployment: row.try_get(1)?,
        model: row.try_get(2)?,
        principal: row.try_get(3)?,
        deployment_name: row.try_get(8)?,
        usage: Usage {
            input_tokens: count(0),
            cached_input_tokens: count(1),
            cache_write_input_tokens: count(2),
            output_tokens: count(3),
            reasoning_output_tokens: count(4),
            total_tokens: row.try_get::<_, i64>(5)? as u64,
            cost_usd,
            unpriced_tokens: if cost_usd.is_some() { row.try_get::<_, i64>(6)? as u64 } else { 0 },
        },
    })
}

//! Reads of Sessions, and the one statement that loads a Session's live state.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use tokio_postgres::Row;
use utoipa::IntoParams;

use super::batch::Batcher;
use super::clock::{Clock, Moment};
use super::database::{Database, Sql, Stored, record};
use super::key::Bearer;
use super::select::{Order, Select};
use crate::domain::access::Caller;
use crate::domain::action_call::ActionCall;
use crate::domain::approval::Approval;
use crate::domain::error::{Error, Result};
use crate::domain::names::Metadata;
use crate::domain::page::{Page, Paging};
use crate::domain::profile::Profile;
use crate::domain::run::RunRecord;
use crate::domain::session::{Session, SessionRecord};
use crate::domain::transcript::Entry;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionFilter {
    /// A deployment's id or name.
    pub deployment: Option<String>,
    pub owner: Option<String>,
    /// Keeps the Sessions of this conversation's children and tasks.
    pub conversation: Option<String>,
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<Session> {
    let select = Select::from("sessions", &caller.tenant).equal("id", Some(id)).visible_to(caller);
    Ok(select.record::<SessionRecord>(sql, "Session", id).await?.session)
}

/// For a caller whose access is already settled.
pub async fn record_of(sql: &impl Sql, tenant: &str, id: &str) -> Result<SessionRecord> {
    Select::from("sessions", tenant).equal("id", Some(id)).record(sql, "Session", id).await
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    filter: SessionFilter,
    metadata: &Metadata,
    paging: &Paging,
) -> Result<Page<Session>> {
    let select = Select::from("sessions", &caller.tenant)
        .visible_to(caller)
        .deployment(filter.deployment)
        .equal("owner", filter.owner)
        .equal("conversation_id", filter.conversation)
        .metadata(metadata);
    Ok(select
        .page::<SessionRecord>(sql, Order::Descending("t.id"), paging)
        .await?
        .map(|record| record.session))
}

pub async fn gateway_of(sql: &impl Sql, caller: &Caller, deployment: &str) -> Result<Option<String>> {
    let query =
        "SELECT id FROM sessions WHERE tenant_id = $1 AND deployment_id = $2 AND owner = $3 AND gateway";
    sql.value(query, &[&caller.tenant, &deployment, &caller.principal]).await
}

/// How far each of these Sessions has got.
pub async fn last_seqs(sql: &impl Sql, tenants: Vec<String>, ids: Vec<String>) -> Result<Vec<(String, i64)>> {
    let query = "SELECT id, last_seq FROM unnest($1, $2) AS watched (tenant_id, id) JOIN sessions USING (tenant_id, id)";
    sql.rows(query, &[&tenants, &ids])
        .await?
        .iter()
        .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
        .collect()
}

/// The mutable things around a Session, as of one statement.
#[derive(Clone)]
pub struct Around {
    pub revision: String,
    pub profile: Option<Profile>,
    pub tenant_disabled: bool,
    pub has_budget: bool,
    pub has_webhooks: bool,
    pub clock: Clock,
}

/// The active Run's job.
#[derive(Debug, Clone)]
pub struct JobState {
    pub id: String,
    pub epoch: i64,
    pub leased: bool,
}

pub struct Loaded {
    pub around: Around,
    pub record: SessionRecord,
    pub runs: Vec<RunRecord>,
    pub calls: Vec<ActionCall>,
    pub approvals: Vec<Approval>,
    pub transcript: Vec<Entry>,
    pub job: Option<JobState>,
    /// The key that it was found by, if it was.
    pub bearer: Option<Bearer>,
}

/// How to find a Session.
#[derive(Debug, Clone, Copy)]
pub enum Locator<'a> {
    Session(&'a str),
    Run(&'a str),
    Approval(&'a str),
}

impl Locator<'_> {
    pub fn missing(self) -> Error {
        match self {
            Self::Session(id) => Error::missing("Session", id),
            Self::Run(id) => Error::missing("Run", id),
            Self::Approval(id) => Error::missing("approval", id),
        }
    }
}

fn around(row: &Row, asked: Moment) -> Result<Around> {
    Ok(Around {
        revision: row.try_get("revision_id")?,
        profile: row.try_get::<_, Option<Stored<Profile>>>("profile")?.map(|stored| stored.0),
        tenant_disabled: row.try_get("tenant_disabled")?,
        has_budget: row.try_get("has_budget")?,
        has_webhooks: row.try_get("has_webhooks")?,
        clock: Clock { read_at: row.try_get("read_at")?, asked },
    })
}

/// Postgres would refuse it, and the rest of its batch with it.
fn spoils_a_batch(id: &str) -> bool {
    id.contains('\0')
}

/// What a Session about to open in this deployment would have around it.
pub async fn around_deployment(
    database: &Database,
    tenant: &str,
    id_or_name: &str,
) -> Result<Option<Around>> {
    if spoils_a_batch(id_or_name) {
        return Ok(None);
    }
    Batcher::ask(database, |database| &database.batchers.deployments, (tenant.into(), id_or_name.into()))
        .await
}

pub(super) async fn around_deployments(
    database: &Database,
    wanted: Vec<(String, String)>,
) -> Result<Vec<Option<Around>>> {
    let (tenants, names): (Vec<_>, Vec<_>) =
        wanted.iter().cloned().collect::<HashSet<_>>().into_iter().unzip();
    let (asked, rows) = database.send("SELECT * FROM load_deployments($1, $2)", &[&tenants, &names]).await?;
    let mut found = HashMap::<(String, String), _>::new();
    for row in rows? {
        found.insert((row.try_get("tenant")?, row.try_get("name")?), around(&row, asked)?);
    }
    Ok(wanted.iter().map(|one| found.get(one).cloned()).collect())
}

pub(super) struct Wanted {
    tenant: Option<String>,
    key_hash: Option<String>,
    noun: &'static str,
    id: String,
}

/// Each caller reads its own row, so that a damaged record fails nobody else.
pub(super) async fn load_rows(
    database: &Database,
    wanted: Vec<Wanted>,
) -> Result<Vec<Option<(Moment, Row)>>> {
    let column = |pick: fn(&Wanted) -> Option<&str>| wanted.iter().map(pick).collect::<Vec<_>>();
    let (tenants, hashes) = (column(|one| one.tenant.as_deref()), column(|one| one.key_hash.as_deref()));
    let (nouns, ids) = (column(|one| Some(one.noun)), column(|one| Some(&one.id)));
    let query = "SELECT * FROM load_sessions($1, $2, $3, $4)";
    let (asked, rows) = database.send(query, &[&tenants, &hashes, &nouns, &ids]).await?;
    let mut found = HashMap::<i32, _>::new();
    for row in rows? {
        found.insert(row.try_get("place")?, (asked, row));
    }
    Ok((1..).take(wanted.len()).map(|place| found.remove(&place)).collect())
}

pub async fn load(database: &Database, tenant: &str, locator: Locator<'_>) -> Result<Option<Loaded>> {
    load_either(database, Some(tenant.into()), None, locator).await
}

/// Reads a key, and a Session of its tenant, in one round trip. The key has yet to be checked.
pub async fn load_for_key(
    database: &Database,
    key_hash: String,
    locator: Locator<'_>,
) -> Result<Option<Loaded>> {
    load_either(database, None, Some(key_hash), locator).await
}

async fn load_either(
    database: &Database,
    tenant: Option<String>,
    key_hash: Option<String>,
    locator: Locator<'_>,
) -> Result<Option<Loaded>> {
    let (noun, id) = match locator {
        Locator::Session(id) => ("session", id),
        Locator::Run(id) => ("run", id),
        Locator::Approval(id) => ("approval", id),
    };
    if spoils_a_batch(id) {
        return Ok(None);
    }
    let wanted = Wanted { tenant, key_hash, noun, id: id.into() };
    let found = Batcher::ask(database, |database| &database.batchers.sessions, wanted).await?;
    let Some((asked, row)) = found else { return Ok(None) };
    fn many<T: serde::de::DeserializeOwned>(row: &Row, column: &str) -> Result<Vec<T>> {
        Ok(row.try_get::<_, Vec<Stored<T>>>(column)?.into_iter().map(|stored| stored.0).collect())
    }
    let mut runs: Vec<RunRecord> = many(&row, "run_records")?;
    runs.sort_by_key(|record| record.progress.position);
    let outputs: Vec<Value> = many(&row, "call_outputs")?;
    let mut calls: Vec<_> = many(&row, "call_records")?
        .into_iter()
        .zip(outputs)
        .map(|(call, output)| ActionCall { output, ..call })
        .collect();
    calls.sort_by_key(|call| call.created_at);
    let job = match row.try_get::<_, Option<String>>("job_id")? {
        Some(id) => {
            Some(JobState { id, epoch: row.try_get("job_epoch")?, leased: row.try_get("job_leased")? })
        }
        None => None,
    };
    let (around, tenant) = (around(&row, asked)?, row.try_get("tenant")?);
    let bearer = row.try_get::<_, Option<Stored<_>>>("key_record")?.map(|Stored(key)| Bearer {
        key,
        tenant,
        tenant_disabled: around.tenant_disabled,
        now: around.clock.read_at,
    });
    Ok(Some(Loaded {
        around,
        bearer,
        record: record(&row, 0)?,
        runs,
        calls,
        approvals: many(&row, "approval_records")?,
        transcript: many(&row, "entry_records")?,
        job,
    }))
}

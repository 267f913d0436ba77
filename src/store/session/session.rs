//! Reads of Sessions, and the one statement that loads a Session's live state.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use tokio_postgres::Row;
use utoipa::IntoParams;

use crate::domain::access::caller::Caller;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::names::Metadata;
use crate::domain::common::page::{Page, Paging};
use crate::domain::deployment::profile::Profile;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::call::approval::Approval;
use crate::domain::session::call::claim;
use crate::domain::session::gateway::Conversation;
use crate::domain::session::run::RunRecord;
use crate::domain::session::session::{Session, SessionRecord};
use crate::domain::session::transcript::Entry;
use crate::store::access::key::Bearer;
use crate::store::db::batch::{Batched, in_places};
use crate::store::db::clock::{Clock, Moment};
use crate::store::db::database::{Database, Sql, Stored, record};
use crate::store::db::select::{Order, Select};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionFilter {
    /// A deployment's id or name.
    pub deployment: Option<String>,
    pub owner: Option<String>,
    /// Keeps the Sessions of this conversation's children and tasks.
    pub conversation: Option<String>,
    /// An outside agent's own name for a conversation.
    pub name: Option<String>,
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<Session> {
    let select = Select::from("sessions", &caller.tenant).equal("id", Some(id)).visible_to(caller);
    Ok(select.record::<SessionRecord>(sql, "Session", id).await?.session)
}

/// For a caller whose access is already settled.
pub async fn record_of(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<SessionRecord> {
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
        .equal("outside_key", filter.name.and_then(|name| Conversation::Named(&name).key("")))
        .metadata(metadata);
    Ok(select
        .page::<SessionRecord>(sql, Order::Descending("t.id"), paging)
        .await?
        .map(|record| record.session))
}

/// The id of the caller's Session for a conversation. For the default one, the latest.
pub async fn outside(
    sql: &impl Sql,
    caller: &Caller,
    deployment: &str,
    conversation: Conversation<'_>,
) -> Result<Option<String>> {
    let (from, to) = match conversation {
        Conversation::Named(_) => (conversation.key(""), conversation.key("")),
        Conversation::Default(_) => (Some(String::new()), Conversation::Default(u32::MAX).key("")),
        Conversation::Single => return Ok(None),
    };
    let query = "SELECT find_outside_session($1, $2, $3, $4, $5)";
    Ok(sql.one(query, &[&caller.tenant, &deployment, &caller.principal, &from, &to]).await?.try_get(0)?)
}

/// The caller's Session for an AG-UI thread. `deployment` is an id.
pub async fn of_thread(
    sql: &impl Sql,
    caller: &Caller,
    deployment: &str,
    key: &str,
) -> Result<Option<SessionRecord>> {
    let query = "SELECT record FROM sessions WHERE tenant_id = $1 AND deployment_id = $2 AND owner = $3 AND outside_key = $4 AND NOT gateway";
    sql.record(query, &[&caller.tenant, &deployment, &caller.principal, &key]).await
}

pub async fn exists(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<bool> {
    Ok(sql.row("SELECT FROM sessions WHERE tenant_id = $1 AND id = $2", &[&tenant, &id]).await?.is_some())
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
    /// Whole if the Session was asked for by its own id, as it is for a message.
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
    Claim(&'a str),
}

impl Locator<'_> {
    pub fn missing(self) -> Error {
        match self {
            Self::Session(id) => Error::missing("Session", id),
            Self::Run(id) => Error::missing("Run", id),
            Self::Approval(id) => Error::missing("approval", id),
            Self::Claim(id) => Error::missing("claim", id),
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
    tenant: &TenantId,
    id_or_name: &str,
) -> Result<Option<Around>> {
    if spoils_a_batch(id_or_name) {
        return Ok(None);
    }
    database.ask(DeploymentName { tenant: tenant.clone(), id_or_name: id_or_name.into() }).await
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct DeploymentName {
    tenant: TenantId,
    id_or_name: String,
}

impl Batched for DeploymentName {
    type Answer = Option<Around>;

    async fn send(database: &Database, wanted: Vec<Self>) -> Result<Vec<Self::Answer>> {
        let (tenants, names): (Vec<_>, Vec<_>) = wanted
            .iter()
            .cloned()
            .collect::<HashSet<_>>()
            .into_iter()
            .map(|one| (one.tenant.to_string(), one.id_or_name))
            .unzip();
        let (asked, rows) =
            database.send("SELECT * FROM load_deployments($1, $2)", &[&tenants, &names]).await?;
        let mut found = HashMap::new();
        for row in rows? {
            found.insert(
                Self { tenant: row.try_get("tenant")?, id_or_name: row.try_get("name")? },
                around(&row, asked)?,
            );
        }
        Ok(wanted.iter().map(|one| found.get(one).cloned()).collect())
    }
}

/// A transition needs only the last. A few more spare a short Session a second read.
const LAST_ENTRIES: i64 = 8;

struct Wanted {
    tenant: Option<String>,
    key_hash: Option<String>,
    noun: &'static str,
    id: String,
}

impl Batched for Wanted {
    type Answer = Option<(Moment, Row)>;

    async fn send(database: &Database, wanted: Vec<Self>) -> Result<Vec<Self::Answer>> {
        let column = |pick: fn(&Wanted) -> Option<&str>| wanted.iter().map(pick).collect::<Vec<_>>();
        let (tenants, hashes) = (column(|one| one.tenant.as_deref()), column(|one| one.key_hash.as_deref()));
        let (nouns, ids) = (column(|one| Some(one.noun)), column(|one| Some(&one.id)));
        let query = "SELECT * FROM load_sessions($1, $2, $3, $4, $5)";
        let (asked, rows) = database.send(query, &[&tenants, &hashes, &nouns, &ids, &LAST_ENTRIES]).await?;
        in_places(asked, rows?, wanted.len())
    }
}

pub async fn load(database: &Database, tenant: &TenantId, locator: Locator<'_>) -> Result<Option<Loaded>> {
    load_either(database, Some(tenant.to_string()), None, locator).await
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
        Locator::Session(id) => ("session", id.into()),
        Locator::Run(id) => ("run", id.into()),
        Locator::Approval(id) => ("approval", id.into()),
        Locator::Claim(id) => ("run", claim::run_of(id)),
    };
    if spoils_a_batch(&id) {
        return Ok(None);
    }
    let wanted = Wanted { tenant, key_hash, noun, id };
    let found = database.ask(wanted).await?;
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
        transcript: many(&row, "entry_records")?.into_iter().rev().collect(),
        job,
    }))
}

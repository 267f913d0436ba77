//! Commits a Session's changes in one statement, together with other Sessions' where it can.
//! The SQL function `commit_session` is the other half.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::commit_rows;
use super::commit_wire::{Joined, Parts};
use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::domain::session::state::SessionState;
use crate::store::access::credential::{self, ReadAhead};
use crate::store::db::batch::Batched;
use crate::store::db::clock::Clock;
use crate::store::db::database::Database;
use crate::store::db::idempotency::IdempotencyKey;
use crate::store::queue::job::Lease;

/// What a commit does to the active Run's job.
#[derive(Debug, Clone)]
pub enum JobChange {
    /// Make it due no later than this, or now.
    Wake { id: String, due_at: Option<DateTime> },
    /// Take its lease, at an epoch one above the one that was loaded.
    Take(Lease),
}

#[derive(Default)]
pub struct Terms<'a> {
    /// The worker's lease, which must still be good.
    pub fence: Option<&'a Lease>,
    /// Gives that lease back, with the job due at this time.
    pub release_until: Option<DateTime>,
    pub job: Option<JobChange>,
    /// The key to take, and the id that a replay gets.
    pub idempotency: Option<(&'a IdempotencyKey, String)>,
}

pub enum Verdict {
    Committed(Clock, ReadAhead),
    /// Something that the change rests on has moved. Load again and redo it.
    Moved,
    /// The lease has passed to another worker, or the Run has ended.
    Fenced,
    KeyTaken,
    TooManyRuns,
    /// Someone else answered or changed a card first.
    CardMoved,
    /// A call is the same as one that is unsettled, and the door did not see that.
    Doubtful,
    /// The database may have lost history since this process last looked.
    Restored,
    /// A counter's total is not as a ruling took it to be.
    Miscounted,
}

/// A change ready to send. Sending it again is safe.
pub struct Commit {
    change: Arc<Change>,
    /// True only until it is first sent: a repeat is recognised only by itself.
    may_share: AtomicBool,
}

struct Change {
    parts: Parts,
    tenant: TenantId,
    /// What the worker's next step uses. The commit brings them back, which saves a read.
    credentials: Vec<String>,
}

impl Commit {
    pub fn new(state: &SessionState, terms: &Terms, lease: Duration) -> Self {
        let parts = commit_rows::parts(state, terms, lease);
        // A gateway's calls race each other, and each loser would undo a whole batch.
        // A batch moves totals, so nothing in it may rest on one exactly.
        let may_share = !parts.is_solo()
            && parts.bytes() <= limits::BATCHED_CHANGE_BYTES
            && !state.session().gateway
            && state.history.totals.premises().iter().all(|premise| premise.edges.is_some());
        let works_on = matches!(terms.job, Some(JobChange::Take(_)))
            || terms.fence.is_some() && terms.release_until.is_none();
        let credentials = if works_on { state.next_credentials() } else { Vec::new() };
        Self {
            change: Arc::new(Change { parts, tenant: state.tenant.clone(), credentials }),
            may_share: may_share.into(),
        }
    }

    pub async fn send(&self, database: &Database) -> Result<Verdict> {
        if self.may_share.swap(false, Ordering::Relaxed)
            && let Some(verdict) = database.ask(self.change.clone()).await?
        {
            return Ok(verdict);
        }
        match send(database, "commit_session", std::slice::from_ref(&self.change)).await? {
            Ok(mut verdicts) => verdicts.pop().ok_or_else(|| Error::internal("a commit has no verdict")),
            Err(error) => match error.code().map(|state| state.code()) {
                Some("CS001") => Ok(Verdict::Moved),
                Some("CS002") => Ok(Verdict::Fenced),
                Some("CS003") => Ok(Verdict::KeyTaken),
                Some("CS004") => Ok(Verdict::TooManyRuns),
                Some("CS005") => Ok(Verdict::CardMoved),
                Some("CS006") => Ok(Verdict::Doubtful),
                Some("CS007") => Ok(Verdict::Restored),
                Some("CS008") => Ok(Verdict::Miscounted),
                _ => Err(error.into()),
            },
        }
    }
}

impl Batched for Arc<Change> {
    type Answer = Option<Verdict>;

    /// None tells each change to go by itself, and so learn whether it was the one at fault.
    async fn send(database: &Database, changes: Vec<Self>) -> Result<Vec<Self::Answer>> {
        let mut verdicts = send(database, "commit_together", &changes).await?.unwrap_or_default().into_iter();
        Ok(changes.iter().map(|_| verdicts.next()).collect())
    }
}

/// The inner error is Postgres's refusal.
async fn send(
    database: &Database,
    function: &str,
    changes: &[Arc<Change>],
) -> Result<Result<Vec<Verdict>, tokio_postgres::Error>> {
    let Joined { change, texts } = Joined::new(&Vec::from_iter(changes.iter().map(|change| &change.parts)));
    let wanted = changes
        .iter()
        .flat_map(|one| one.credentials.iter().map(|name| (one.tenant.as_str(), name.as_str())));
    let wanted = Vec::from_iter(wanted.collect::<BTreeSet<_>>());
    let (tenants, names): (Vec<_>, Vec<_>) = wanted.iter().copied().unzip();
    let reads = if wanted.is_empty() { "'{}'::bytea[]" } else { "load_credentials($3, $4)" };
    let query = format!("SELECT {function}($1::jsonb, $2), {reads}");
    let (asked, answer) = database.send(&query, &[&change, &texts, &tenants, &names]).await?;
    let row = match answer {
        Ok(mut rows) => rows.pop().ok_or_else(|| Error::internal("a commit returned no row"))?,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let clock = Clock { read_at: row.try_get(0)?, asked };
    let found: BTreeMap<_, _> = wanted.into_iter().zip(credential::loaded(&row, 1, clock.read_at)).collect();
    let verdicts = changes.iter().map(|one| {
        let own = one
            .credentials
            .iter()
            .filter_map(|name| found.get(&(one.tenant.as_str(), name.as_str()))?.clone());
        Verdict::Committed(clock, ReadAhead(own.collect()))
    });
    Ok(Ok(verdicts.collect()))
}

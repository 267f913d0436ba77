//! Commits a Session's changes in one statement. `sql/V2__commit_session.sql` is the other half.

use std::time::Duration;

use serde_json::{Value, json};

use super::card;
use super::clock::Clock;
use super::database::Database;
use super::idempotency::IdempotencyKey;
use super::job::Lease;
use crate::domain::action_call::ActionCall;
use crate::domain::error::{Error, Result};
use crate::domain::names::Metadata;
use crate::domain::state::SessionState;
use crate::domain::work::Errand;
use crate::domain::{DateTime, json, limits, observation};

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
    pub idempotency: Option<(&'a IdempotencyKey, &'a str)>,
}

#[derive(Debug)]
pub enum Verdict {
    Committed(Clock),
    /// Something that the change rests on has moved. Load again and redo it.
    Moved,
    /// The lease has passed to another worker, or the Run has ended.
    Fenced,
    KeyTaken,
    TooManyRuns,
    /// Someone else answered or changed a card first.
    CardMoved,
}

/// A change ready to send. Sending it again is safe.
pub struct Commit(Value);

impl Commit {
    pub fn new(state: &SessionState, terms: &Terms, lease: Duration) -> Self {
        let (session, changes) = (state.session(), &state.changes);
        debug_assert!(
            !changes.events.is_empty() || changes.runs.is_empty(),
            "only an event moves the version"
        );
        let mut change = json!({
            "tenant": state.tenant,
            "commit_id": rand::random::<i64>(),
            "expected_seq": session.last_seq - changes.events.len() as i64,
            "revision": state.surroundings.setup.revision,
            "tenant_disabled": state.surroundings.tenant_disabled,
            "not_after": changes.not_after,
            "lease": format!("{} milliseconds", lease.as_millis()),
            "session": {
                "id": session.id, "deployment_id": session.deployment, "owner": session.owner,
                "conversation_id": session.conversation, "gateway": session.gateway,
                "metadata": filterable(&session.metadata), "last_seq": session.last_seq, "open_runs": state.open_runs(),
                "transcript_from": state.record.transcript_from, "record": json::text(&state.record),
            },
        });
        for (name, rows) in
            rows(state).into_iter().chain(offshoots(state, lease)).filter(|(_, rows)| !rows.is_empty())
        {
            change[name] = rows.into();
        }
        if state.has_notices() {
            // Most tenants have no webhook. The commit checks that this one still has none.
            match state.surroundings.has_webhooks {
                true => change["notices"] = state.notices().iter().map(super::webhook::notice_row).collect(),
                false => change["notices_withheld"] = true.into(),
            }
        }
        if let Some(guard) = principal_guard(state) {
            change["principal_guard"] = guard;
        }
        if let Some(kin) = state
            .history
            .kin
            .as_ref()
            .filter(|kin| changes.admitted && kin.len() <= limits::POLICY_HISTORY_CALLS)
        {
            change["kin_calls_seen"] = kin.len().into();
        }
        if let Some(fence) = terms.fence {
            change["fence"] = json!({"id": fence.id, "epoch": fence.epoch});
            if let Some(due_at) = terms.release_until {
                change["fence"]["due_at"] = json!(due_at);
            }
        }
        match &terms.job {
            Some(JobChange::Wake { id, due_at }) => change["job"] = json!({"id": id, "due_at": due_at}),
            Some(JobChange::Take(lease)) => change["job"] = json!({"id": lease.id, "epoch": lease.epoch}),
            None => {}
        }
        if let Some((key, result)) = terms.idempotency {
            change["idempotency"] = json!({
                "principal": key.principal, "key": key.key, "request_hash": key.request_hash, "result": result,
                "days": limits::IDEMPOTENCY_DAYS,
            });
        }
        Self(change)
    }

    pub async fn send(&self, database: &Database) -> Result<Verdict> {
        let (asked, answer) = database.send("SELECT commit_session($1)", &[&self.0]).await?;
        match answer {
            Ok(rows) => {
                let row = rows.first().ok_or_else(|| Error::internal("a commit returned no row"))?;
                Ok(Verdict::Committed(Clock { read_at: row.try_get(0)?, asked }))
            }
            Err(error) => match error.code().map(|state| state.code()) {
                Some("CS001") => Ok(Verdict::Moved),
                Some("CS002") => Ok(Verdict::Fenced),
                Some("CS003") => Ok(Verdict::KeyTaken),
                Some("CS004") => Ok(Verdict::TooManyRuns),
                Some("CS005") => Ok(Verdict::CardMoved),
                _ => Err(error.into()),
            },
        }
    }
}

fn filterable(metadata: &Metadata) -> Option<&Metadata> {
    (!metadata.is_empty()).then_some(metadata)
}

/// Each record travels as a JSON string, so that jsonb never parses what is inside it.
fn rows(state: &SessionState) -> [(&'static str, Vec<Value>); 7] {
    let changes = &state.changes;
    let events = changes.events.iter().map(|event| {
        let record = json!(event);
        json!({"seq": event.seq, "type": record["type"], "record": record.to_string()})
    });
    let first_position = state.record.transcript_length - changes.entries as i64;
    let entries = state.transcript[state.transcript.len() - changes.entries..].iter().zip(first_position..);
    let entries = entries.map(|(entry, position)| json!({"position": position, "record": json::text(entry)}));
    let changed_runs = || state.runs.iter().filter(|record| changes.runs.contains(&record.run.id));
    let runs = changed_runs().map(|record| {
        let run = &record.run;
        json!({
            "id": run.id, "requester": run.requester,
            "parent_id": run.parent, "status": run.status, "metadata": filterable(&run.metadata),
            "created_at": run.created_at, "record": json::text(record),
        })
    });
    let ended =
        changed_runs().filter(|record| record.run.status.has_ended()).map(|record| json!(record.run.id));
    let calls = state.calls.iter().filter(|call| changes.calls.contains(&call.id)).map(|call| {
        json!({
            "id": call.id, "run_id": call.run, "principal": call.principal, "binding": call.binding,
            "action": call.action, "status": call.status, "is_observation": observation::is_observation(&call.output),
            "in_simulation": state.session().simulated,
            "created_at": call.created_at, "record": json::text(&ActionCall { output: Value::Null, ..call.clone() }),
            "output": (!call.output.is_null()).then(|| call.output.to_string()),
        })
    });
    let approvals = state.approvals.iter().filter(|approval| changes.approvals.contains(&approval.id)).map(|approval| {
        json!({"id": approval.id, "run_id": approval.run, "status": approval.status, "record": json::text(approval)})
    });
    let usage =
        changes.usage.iter().map(|(principal, tokens)| json!({"principal": principal, "tokens": tokens}));
    [
        ("events", events.collect()),
        ("entries", entries.collect()),
        ("runs", runs.collect()),
        ("ended", ended.chain(changes.dropped_errands.iter().map(|errand| errand.id().into())).collect()),
        ("calls", calls.collect()),
        ("approvals", approvals.collect()),
        ("usage", usage.collect()),
    ]
}

/// What the change leaves beyond the Session's own log.
fn offshoots(state: &SessionState, lease: Duration) -> [(&'static str, Vec<Value>); 5] {
    let changes = &state.changes;
    let tasks = changes.tasks.iter().map(|task| json!({"id": task.id, "record": json::text(task)}));
    let schedules = changes
        .schedules
        .iter()
        .map(|each| json!({"id": each.id, "status": each.status, "record": json::text(each)}));
    let errands = changes
        .errands
        .iter()
        .map(|(errand, due_at)| json!({"id": errand.id(), "kind": Errand::JOB, "due_at": due_at}));
    let spawned = changes.spawned.iter().map(|child| {
        let job = child.active().map(|active| JobChange::Wake { id: active.run.id.clone(), due_at: None });
        Commit::new(child, &Terms { job, ..Terms::default() }, lease).0
    });
    [
        ("cards", changes.cards.iter().map(card::row).collect()),
        ("tasks", tasks.collect()),
        ("schedules", schedules.collect()),
        ("errands", errands.collect()),
        ("spawned", spawned.collect()),
    ]
}

/// Limits that span a principal's Sessions are checked under a lock on that principal.
fn principal_guard(state: &SessionState) -> Option<Value> {
    let per_minute = state.surroundings.setup.deployment.limits.principal_runs_per_minute;
    let (history, mut guard) = (&state.history, json::Object::new());
    if let (Some(principal), Some(most)) = (&state.changes.queued_by, per_minute) {
        guard.extend([("principal".into(), json!(principal)), ("runs_per_minute".into(), json!(most))]);
    }
    if let Some((principal, since)) = &history.elsewhere_since
        && state.changes.admitted
        && history.elsewhere.len() <= limits::POLICY_HISTORY_CALLS
    {
        guard.insert("principal".into(), json!(principal));
        guard.extend([
            ("calls_since".into(), json!(since)),
            ("calls_seen".into(), json!(history.elsewhere.len())),
        ]);
    }
    (!guard.is_empty()).then(|| guard.into())
}

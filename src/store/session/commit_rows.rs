//! Turns a Session's changes into the rows that a commit writes.

use std::time::Duration;

use serde_json::{Value, json};

use super::call::{counter, standing};
use super::commit::{JobChange, Terms};
use super::commit_wire::{Parts, Row};
use super::{card, listing};
use crate::domain::catalog::observation;
use crate::domain::common::dollars::Usd;
use crate::domain::common::names::Metadata;
use crate::domain::common::{json, limits};
use crate::domain::policy::budget::Charge;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::state::SessionState;
use crate::domain::session::work::Errand;
use crate::store::policy::usage;
use crate::store::queue::notice;
use crate::store::queue::pool::{self, Offer};

/// Adds a row to a list, with its `tenant_id`. Its texts follow a semicolon.
macro_rules! row {
    ($rows:expr, $list:literal, $($column:ident: $value:expr),* $(; $texts:expr)?) => {{
        let mut columns = Vec::with_capacity(512);
        columns.extend_from_slice($rows.opening.as_bytes());
        $(
            columns.extend_from_slice(concat!(",\"", stringify!($column), "\":").as_bytes());
            serde_json::to_writer(&mut columns, &$value).expect("domain types serialize");
        )*
        let columns = String::from_utf8(columns).expect("JSON is UTF-8");
        let texts = [].into_iter()$(.chain($texts.into_iter().map(Option::from)))?.collect();
        $rows.all.push(($list, Row { columns, texts }));
    }};
}

struct Rows {
    opening: String,
    all: Vec<(&'static str, Row)>,
}

pub fn parts(state: &SessionState, terms: &Terms, lease: Duration) -> Parts {
    debug_assert!(
        !state.changes.events.is_empty() || state.changes.runs.is_empty(),
        "only an event moves the version"
    );
    let mut rows =
        Rows { opening: format!("{{\"tenant_id\":{}", json::text(&state.tenant)), all: Vec::new() };
    session_rows(&mut rows, state);
    log_rows(&mut rows, state);
    record_rows(&mut rows, state);
    job_rows(&mut rows, state, terms);
    offer_rows(&mut rows, state);
    doubt_rows(&mut rows, state);
    key_rows(&mut rows, state, terms);
    shared_rows(&mut rows, state);
    let spawned = state.changes.spawned.iter().map(|child| {
        let job = child.active().map(|active| JobChange::Wake { id: active.run.id.clone(), due_at: None });
        parts(child, &Terms { job, ..Terms::default() }, lease)
    });
    Parts { rows: rows.all, solo: solo(state), spawned: spawned.collect(), lease }
}

fn filterable(metadata: &Metadata) -> Option<&Metadata> {
    (!metadata.is_empty()).then_some(metadata)
}

fn session_rows(rows: &mut Rows, state: &SessionState) {
    let (session, around, record) = (state.session(), &state.surroundings, json::text(&state.record));
    row!(rows, "premises",
        deployment_id: session.deployment, revision: around.published, tenant_disabled: around.tenant_disabled,
        restored_at: around.restored_at,
        not_after: state.changes.not_after, no_webhooks: !around.has_webhooks && state.has_notices());
    match session.last_seq - state.changes.events.len() as i64 {
        0 => row!(rows, "opened",
            id: session.id, deployment_id: session.deployment, owner: session.owner, gateway: session.gateway, outside_key: state.record.outside_key,
            conversation_id: session.conversation, metadata: filterable(&session.metadata), last_seq: session.last_seq,
            open_runs: state.open_runs(), transcript_from: state.record.transcript_from,
            updated_at: session.updated_at; [record]),
        expected_seq => row!(rows, "sessions",
            id: session.id, expected_seq: expected_seq, last_seq: session.last_seq, open_runs: state.open_runs(),
            transcript_from: state.record.transcript_from; [record]),
    }
}

fn log_rows(rows: &mut Rows, state: &SessionState) {
    let (session, changes, commit_id) = (state.session(), &state.changes, rand::random::<i64>());
    if !changes.events.is_empty() {
        let records: Vec<_> = changes.events.iter().map(json::text).collect();
        // An event's own `type` comes before its data, and nothing before it is free text.
        let types: Vec<_> = records
            .iter()
            .map(|record| record.split(r#""type":""#).nth(1).and_then(|rest| rest.split('"').next()))
            .collect();
        row!(rows, "events", session_id: session.id, seq: session.last_seq, commit_id: commit_id, types: types; records);
    }
    let entries = &state.transcript[state.transcript.len() - changes.entries..];
    for (entry, position) in entries.iter().zip(state.record.transcript_length - changes.entries as i64..) {
        row!(rows, "entries", session_id: session.id, position: position; [json::text(entry)]);
    }
    for entry in state.audit_entries() {
        row!(rows, "audit", id: entry.id, principal: entry.act.principal, capability: entry.act.capability; [json::text(&entry)]);
    }
    for Charge { principal, model, usage } in &changes.usage {
        row!(rows, "usage",
            deployment_id: session.deployment, principal: principal, tokens: usage.total_tokens, model: model,
            counts: usage::counts(usage), cost: usage.cost_usd.map(Usd::billionths));
    }
}

fn record_rows(rows: &mut Rows, state: &SessionState) {
    let (session, changes) = (state.session(), &state.changes);
    for record in state.runs.iter().filter(|record| changes.runs.contains(&record.run.id)) {
        let run = &record.run;
        row!(rows, "runs",
            id: run.id, session_id: session.id, deployment_id: session.deployment, requester: run.requester,
            parent_id: run.parent, status: run.status, metadata: filterable(&run.metadata),
            words: (run.version <= 1).then(|| listing::words_of_run(&state.tenant, record, &state.calls)), is_trial: run.simulated,
            created_at: run.created_at; [json::text(record)]);
    }
    for call in state.calls.iter().filter(|call| changes.calls.contains(&call.id)) {
        let record = json::text(&ActionCall { output: Value::Null, ..call.clone() });
        let output = (!call.output.is_null()).then(|| json::text(&call.output));
        row!(rows, "calls",
            id: call.id, session_id: session.id, run_id: call.run, deployment_id: session.deployment,
            principal: call.principal, binding: call.binding, action: call.action, status: call.status,
            is_observation: observation::is_observation(&call.output), in_simulation: session.simulated,
            observed: call.observed.as_ref().map(|observed| observed.decision),
            created_at: call.created_at; [Some(record), output]);
    }
    for approval in state.approvals.iter().filter(|approval| changes.approvals.contains(&approval.id)) {
        let listed = listing::OfApproval::new(&state.tenant, approval);
        row!(rows, "approvals",
            words: listed.words, approvers: listed.approvers, barred: listed.barred, seconds_to_decide: listed.seconds_to_decide,
            id: approval.id, session_id: session.id, run_id: approval.run, deployment_id: session.deployment,
            status: approval.status; [json::text(approval)]);
    }
    for (id, run) in &changes.attached {
        row!(rows, "attached", id: id, session_id: session.id, run_id: run, deployment_id: session.deployment);
    }
}

fn job_rows(rows: &mut Rows, state: &SessionState, terms: &Terms) {
    let changes = &state.changes;
    let ended_runs = state
        .runs
        .iter()
        .map(|record| &record.run)
        .filter(|run| run.status.has_ended() && changes.runs.contains(&run.id));
    let ended: Vec<_> =
        ended_runs.map(|run| run.id.clone()).chain(changes.dropped_errands.iter().map(Errand::id)).collect();
    if let Some(fence) = terms.fence {
        row!(rows, "held",
            id: fence.id, epoch: fence.epoch, due_at: terms.release_until,
            ends: ended.contains(&fence.id), progressed: !changes.events.is_empty());
    }
    for id in ended.iter().filter(|id| terms.fence.is_none_or(|fence| fence.id != **id)) {
        row!(rows, "held", id: id, ends: true);
    }
    match &terms.job {
        Some(JobChange::Wake { id, due_at }) => row!(rows, "woken", id: id, due_at: due_at),
        Some(JobChange::Take(lease)) => row!(rows, "taken", id: lease.id, epoch: lease.epoch),
        None => {}
    }
}

fn doubt_rows(rows: &mut Rows, state: &SessionState) {
    let (session, changes) = (state.session(), &state.changes);
    for request in state
        .ruled_requests()
        .filter(|request| state.history.doubts.iter().all(|seen| seen.request != *request))
    {
        row!(rows, "ruled", deployment_id: session.deployment, request: request);
    }
    for call in state.calls.iter().filter(|call| call.is_unsettled() && changes.calls.contains(&call.id)) {
        row!(rows, "unsettled",
            id: call.id, deployment_id: session.deployment, session_id: session.id, conversation_id: session.conversation(),
            request: call.request_digest());
    }
    for id in &changes.settled {
        row!(rows, "settled", id: id);
    }
}

fn key_rows(rows: &mut Rows, state: &SessionState, terms: &Terms) {
    let Some((key, result)) = &terms.idempotency else { return };
    row!(rows, "keys",
        principal: key.principal, key: key.key, request_hash: key.hash(), result: result, days: limits::IDEMPOTENCY_DAYS);
    // A request that is held may be repeated to fetch its outcome, so its key outlasts the approval.
    let opened = state.approvals.iter().filter(|approval| state.changes.approvals.contains(&approval.id));
    if let Some(last) =
        opened.map(|approval| approval.terms.expires_at).max().filter(|_| state.changes.queued_by.is_some())
    {
        row!(rows, "kept_keys", principal: key.principal, key: key.key, created_at: last);
    }
}

/// What goes to tables that other Sessions write too.
fn shared_rows(rows: &mut Rows, state: &SessionState) {
    if let Some(moves) = counter::change(state) {
        row!(rows, "counters", moves: moves);
    }
    if state.surroundings.has_webhooks {
        for one in state.notices() {
            row!(rows, "notices", notice: notice::row(&one));
        }
    }
}

/// A Runner's call has a job for as long as it is offered or claimed.
fn offer_rows(rows: &mut Rows, state: &SessionState) {
    for call in state.calls.iter().filter(|call| state.changes.calls.contains(&call.id)) {
        let Some(offer) = Offer::of(call) else { continue };
        match call.claim().map(|held| &held.request_digest) {
            None if !call.is_offered() => row!(rows, "held", id: call.id, ends: true),
            claimant => {
                row!(rows, "offers", id: call.id, kind: pool::kind(offer.pool), offer: offer, claimant: claimant)
            }
        }
    }
}

/// The checks that reach beyond the Session, and what the change leaves beyond its log.
fn solo(state: &SessionState) -> json::Object {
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
    let lists: [(_, Vec<Value>); 5] = [
        ("standing", changes.standing.iter().map(standing::row).collect()),
        ("cards", changes.cards.iter().map(card::row).collect()),
        ("tasks", tasks.collect()),
        ("schedules", schedules.collect()),
        ("errands", errands.collect()),
    ];
    let kin = state.history.kin_total.as_ref().filter(|_| changes.admitted);
    let kin =
        kin.map(|total| json!({"conversation": state.session().conversation(), "version": total.version}));
    let guards = [("principal_guard", principal_guard(state)), ("kin_guard", kin)];
    let lists = lists.into_iter().map(|(name, rows)| (name, (!rows.is_empty()).then(|| rows.into())));
    lists.chain(guards).filter_map(|(name, part)| Some((name.into(), part?))).collect()
}

/// Limits that span a principal's Sessions are checked under a lock on that principal.
fn principal_guard(state: &SessionState) -> Option<Value> {
    let per_minute = state.surroundings.setup.deployment.limits.principal_runs_per_minute;
    let (history, mut guard) = (&state.history, json::Object::new());
    if let (Some(principal), Some(most)) = (&state.changes.queued_by, per_minute) {
        guard.extend([("principal".into(), json!(principal)), ("runs_per_minute".into(), json!(most))]);
    }
    if let Some((principal, total)) = history.elsewhere_total.as_ref().filter(|_| state.changes.admitted) {
        guard.extend([("principal".into(), json!(principal)), ("version".into(), json!(total.version))]);
    }
    (!guard.is_empty()).then(|| guard.into())
}

//! The calls of a Session's finished Runs, as far as admission looks at them.

use super::action_call::{HISTORY_ROWS, with_output};
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::domain::deployment::setup::Setup;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::session::Session;
use crate::store::db::database::Sql;

/// Of each action. A call rests on a read that was made just before it, as a rule.
const LATEST_EVIDENCE: i64 = 4;

pub enum Depth {
    LatestEvidence,
    AllEvidence,
    /// Also the calls that policy counts, without their outputs.
    Everything,
}

/// Oldest first, with each binding's latest observation. Also says whether any evidence may have been left out.
pub async fn load(
    sql: &impl Sql,
    tenant: &TenantId,
    (session, open_runs): (&Session, Vec<&str>),
    setup: &Setup,
    depth: Depth,
) -> Result<(Vec<ActionCall>, bool)> {
    // An outside agent's Session may never end, so it looks back only as far as `principal_calls` does.
    let days = session.gateway.then_some(limits::PRINCIPAL_CALLS_DAYS);
    let mut actions = setup.evidence_actions();
    actions.sort();
    actions.dedup();
    let observers: Vec<_> =
        if setup.checks_observations() { setup.grants.keys().cloned().collect() } else { Vec::new() };
    let (query, most) = match depth {
        Depth::Everything => (EVERYTHING, HISTORY_ROWS),
        _ if actions.is_empty() && observers.is_empty() => return Ok((Vec::new(), false)),
        Depth::AllEvidence => (EVIDENCE, HISTORY_ROWS),
        Depth::LatestEvidence => (EVIDENCE, LATEST_EVIDENCE),
    };
    let rows =
        sql.rows(query, &[&tenant, &session.id, &open_runs, &actions, &observers, &days, &most]).await?;
    let calls: Vec<_> = rows.iter().map(with_output).collect::<Result<_>>()?;
    let count = |action: &String| calls.iter().filter(|call| call.action == *action).count() as i64;
    let longest = actions.iter().map(count).max().filter(|_| most == LATEST_EVIDENCE).unwrap_or(0);
    // An old observation is among the evidence, where it could be taken for the latest of its kind.
    if longest > most {
        return Box::pin(load(sql, tenant, (session, open_runs), setup, Depth::AllEvidence)).await;
    }
    Ok((calls, longest == most))
}

const EVIDENCE: &str = "SELECT * FROM load_evidence($1, $2, $3, $4, $5, $6, $7)";

const EVERYTHING: &str = "SELECT record, output FROM (
        SELECT created_at, id, record, CASE WHEN action = ANY ($4) OR is_observation
            AND 1 = row_number() OVER (PARTITION BY binding, status, is_observation ORDER BY created_at DESC, id DESC)
        THEN output END AS output
        FROM action_calls
        WHERE tenant_id = $1 AND session_id = $2 AND run_id <> ALL ($3) AND call_counts(status)
            AND ($6 IS NULL OR created_at >= now() - make_interval(days => $6::integer))
        ORDER BY created_at DESC, id DESC LIMIT $7
    ) latest ORDER BY created_at, id";

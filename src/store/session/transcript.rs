//! Reads of what a Session's earlier Turns were shown. `commit` writes it.

use std::ops::Range;

use crate::domain::access::identity::TenantId;
use crate::domain::common::error::Result;
use crate::domain::session::event::Event;
use crate::domain::session::run::Run;
use crate::domain::session::transcript::Entry;
use crate::store::db::database::Sql;

/// A Session's events of these types, of every Run or of one.
pub async fn events(
    sql: &impl Sql,
    tenant: &TenantId,
    run: &Run,
    types: Vec<&str>,
    only_own: bool,
) -> Result<Vec<Event>> {
    let query = "SELECT e.record FROM events c, unnest(c.types, c.records) WITH ORDINALITY AS e (type, record, place)
        WHERE tenant_id = $1 AND session_id = $2 AND c.types && $3 AND e.type = ANY ($3) AND (NOT $4 OR strpos(e.record, $5) > 0)
        ORDER BY c.seq, e.place";
    let mut events: Vec<Event> =
        sql.records(query, &[&tenant, &run.session, &types, &only_own, &run.id]).await?;
    events.retain(|event| !only_own || event.run.as_ref() == Some(&run.id));
    Ok(events)
}

pub async fn entries(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &str,
    positions: Range<i64>,
) -> Result<Vec<Entry>> {
    let query = "SELECT record FROM transcript_entries
        WHERE tenant_id = $1 AND session_id = $2 AND position >= $3 AND position < $4 ORDER BY position";
    sql.records(query, &[&tenant, &session, &positions.start, &positions.end]).await
}

/// The entries of the Runs that started `first` to `last`, counting from 0. Each begins with a user's message.
pub async fn of_runs(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &str,
    first: usize,
    last: usize,
) -> Result<Vec<Entry>> {
    let query = r#"SELECT record FROM (
            SELECT position, record, count(*) FILTER (WHERE starts_with(record, '{"user"')) OVER (ORDER BY position) - 1 AS run
            FROM transcript_entries WHERE tenant_id = $1 AND session_id = $2
        ) entries WHERE run BETWEEN $3 AND $4 ORDER BY position"#;
    sql.records(query, &[&tenant, &session, &(first as i64), &(last as i64)]).await
}

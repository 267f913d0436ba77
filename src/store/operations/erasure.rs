//! Deleting a conversation, a principal's data or a tenant.

use crate::domain::access::identity::{Principal, TenantId};
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::store::db::database::Sql;

/// Gives the unfinished Runs that stood in the way, if any did.
pub async fn erase_conversation(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<Vec<String>> {
    sql.values("SELECT erase_conversation($1, $2)", &[&tenant, &id]).await
}

/// The cases that were saved from a Session, their evaluations, and those of their replays that have ended.
pub async fn erase_copies(sql: &impl Sql, tenant: &TenantId, session: &str) -> Result<()> {
    let query = "WITH cases AS (DELETE FROM cases WHERE tenant_id = $1 AND session_id = $2),
        evaluations AS (DELETE FROM evaluations WHERE tenant_id = $1 AND $2 = ANY (sources))
        SELECT DISTINCT session_id FROM runs WHERE tenant_id = $1 AND is_trial AND metadata->>'replay_of' = $2";
    for replay in sql.values::<String>(query, &[&tenant, &session]).await? {
        erase_conversation(sql, tenant, &replay).await?;
    }
    Ok(())
}

/// Their own, and the replays of those.
pub async fn conversations_of(sql: &impl Sql, tenant: &TenantId, owner: &str) -> Result<Vec<String>> {
    let query = "(SELECT id FROM sessions WHERE tenant_id = $1 AND owner = $2 AND conversation_id IS NULL ORDER BY id LIMIT $3)
        UNION SELECT session_id FROM runs WHERE tenant_id = $1 AND is_trial AND metadata->>'principal' = $2 LIMIT $3";
    sql.values(query, &[&tenant, &owner, &(limits::ERASED_AT_ONCE as i64)]).await
}

/// Everything of a principal's that is outside Sessions. Their tokens stay in the tenant's total.
pub async fn erase_belongings(sql: &impl Sql, tenant: &TenantId, principal: &Principal) -> Result<()> {
    let query = "WITH logins AS (DELETE FROM credentials WHERE tenant_id = $1 AND owner = $2),
        replays AS (DELETE FROM idempotency_keys WHERE tenant_id = $1 AND principal = $2),
        uploads AS (DELETE FROM artifacts WHERE tenant_id = $1 AND session_id = '' AND owner = $2),
        days AS (DELETE FROM usage_days WHERE tenant_id = $1 AND principal = $2),
        details AS (DELETE FROM usage_by_model WHERE tenant_id = $1 AND principal = $2 AND $2 <> 'erased:principal' RETURNING *),
        nameless AS (INSERT INTO usage_by_model AS u
            SELECT tenant_id, day, deployment_id, model, 'erased:principal', tokens, priced_tokens, counts, cost FROM details
            ON CONFLICT (tenant_id, day, deployment_id, model, principal) DO UPDATE SET tokens = u.tokens + excluded.tokens,
                priced_tokens = u.priced_tokens + excluded.priced_tokens, counts = add_counts(u.counts, excluded.counts),
                cost = coalesce(u.cost + excluded.cost, u.cost, excluded.cost)),
        cases AS (DELETE FROM cases WHERE tenant_id = $1 AND principal = $2),
        evaluations AS (DELETE FROM evaluations WHERE tenant_id = $1 AND $2 = ANY (sources)),
        browsers AS (DELETE FROM keys WHERE tenant_id = $1 AND principal = $2 AND made_by IS NOT NULL),
        entries AS (UPDATE usage_entries SET principal = 'erased:principal' WHERE tenant_id = $1 AND principal = $2)
        UPDATE audit_entries SET result = NULL, salt = NULL WHERE tenant_id = $1 AND principal = $2 AND capability = 'credentials'";
    sql.execute(query, &[&tenant, &principal]).await
}

/// Says whether more is left.
pub async fn erase_some_of_tenant(sql: &impl Sql, tenant: &TenantId) -> Result<bool> {
    Ok(sql.one("SELECT erase_tenant($1, $2)", &[&tenant, &(limits::SWEEP_ROWS as i32)]).await?.try_get(0)?)
}

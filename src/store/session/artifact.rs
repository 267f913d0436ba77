//! Artifacts, with their bytes.

use serde::Deserialize;
use utoipa::IntoParams;

use crate::domain::access::caller::{Caller, Role};
use crate::domain::access::identity::{Principal, TenantId};
use crate::domain::common::error::{Error, Result};
use crate::domain::common::page::{Page, Paging};
use crate::domain::common::{json, limits};
use crate::domain::session::artifact::Artifact;
use crate::domain::session::session::Session;
use crate::store::db::database::{Sql, record};
use crate::store::db::select::{Order, Select};

pub type File = (Artifact, Vec<u8>);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ArtifactFilter {
    /// The conversation, which also has its children's and tasks' artifacts.
    pub session: Option<String>,
    pub run: Option<String>,
}

async fn read(sql: &impl Sql, select: Select, id: &str) -> Result<File> {
    let row = select.columns("t.record, t.content").equal("id", Some(id)).row(sql, "artifact", id).await?;
    Ok((record(&row, 0)?, row.try_get(1)?))
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<File> {
    read(sql, Select::from("artifacts", &caller.tenant).visible_to(caller), id).await
}

pub async fn of_conversation(sql: &impl Sql, tenant: &TenantId, session: &Session, id: &str) -> Result<File> {
    read(sql, Select::from("artifacts", tenant).equal("session_id", Some(session.conversation())), id).await
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    filter: ArtifactFilter,
    paging: &Paging,
) -> Result<Page<Artifact>> {
    Select::from("artifacts", &caller.tenant)
        .visible_to(caller)
        .equal("session_id", filter.session)
        .equal("run_id", filter.run)
        .page(sql, Order::Ascending("t.id"), paging)
        .await
}

pub async fn save(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &Session,
    (artifact, content): &File,
) -> Result<Artifact> {
    // The first stays, so that a thawed worker cannot change what was since shown.
    let query =
        "INSERT INTO artifacts AS a (tenant_id, id, session_id, run_id, deployment_id, record, content)
        VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (tenant_id, id) DO UPDATE SET record = a.record RETURNING record";
    record(
        &sql.one(
            query,
            &[
                &tenant,
                &artifact.id,
                &session.conversation(),
                &artifact.run,
                &session.deployment,
                &json::text(artifact),
                content,
            ],
        )
        .await?,
        0,
    )
}

/// An upload belongs to no conversation until a message has it attached.
pub async fn save_upload(sql: &impl Sql, caller: &Caller, (artifact, content): &File) -> Result<()> {
    let query =
        "INSERT INTO artifacts (tenant_id, id, session_id, run_id, deployment_id, record, content, owner)
        VALUES ($1, $2, '', '', '', $3, $4, $5)";
    sql.execute(query, &[&caller.tenant, &artifact.id, &json::text(artifact), content, &caller.principal])
        .await
}

pub async fn count_unattached(sql: &impl Sql, caller: &Caller) -> Result<i64> {
    let query = "SELECT count(*) FROM artifacts WHERE tenant_id = $1 AND session_id = '' AND owner = $2";
    Ok(sql.one(query, &[&caller.tenant, &caller.principal]).await?.try_get(0)?)
}

/// How many others the call that made `like` has made.
pub async fn count_made(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &Session,
    like: &Artifact,
) -> Result<usize> {
    let query =
        "SELECT record FROM artifacts WHERE tenant_id = $1 AND session_id = $2 AND run_id = $3 AND id <> $4";
    let made: Vec<Artifact> =
        sql.records(query, &[&tenant, &session.conversation(), &like.run, &like.id]).await?;
    Ok(made.iter().filter(|other| other.action_call == like.action_call).count())
}

/// In the order asked for. With an `owner`, they must be that principal's uploads.
pub async fn by_ids(
    sql: &impl Sql,
    tenant: &TenantId,
    ids: &[String],
    owner: Option<&Principal>,
) -> Result<Vec<Artifact>> {
    let mut found = Vec::<Artifact>::new();
    for id in ids {
        if found.iter().all(|known| known.id != *id) {
            let select =
                Select::from("artifacts", tenant).equal("id", Some(id)).filter("t.owner = ?", owner.cloned());
            found.push(
                select.record(sql, if owner.is_some() { "upload of yours" } else { "artifact" }, id).await?,
            );
        }
    }
    Ok(found)
}

/// For ids that a transcript has, and so whose access is settled.
pub async fn contents(sql: &impl Sql, tenant: &TenantId, ids: Vec<&str>) -> Result<Vec<(String, Vec<u8>)>> {
    let rows = sql
        .rows("SELECT id, content FROM artifacts WHERE tenant_id = $1 AND id = ANY ($2)", &[&tenant, &ids])
        .await?;
    rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
}

/// What a call may be given: its conversation's files, and its principal's uploads.
pub async fn for_call(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &Session,
    principal: &Principal,
    id: &str,
) -> Result<File> {
    let query = "SELECT record, content FROM artifacts WHERE tenant_id = $1 AND id = $2 AND (session_id = $3 OR owner = $4)";
    let row = sql.row(query, &[&tenant, &id, &session.conversation(), &principal]).await?;
    let row = row.ok_or_else(|| Error::missing("artifact", id))?;
    Ok((record(&row, 0)?, row.try_get(1)?))
}

pub async fn delete_upload(sql: &impl Sql, caller: &Caller, id: &str) -> Result<()> {
    let query = "DELETE FROM artifacts WHERE tenant_id = $1 AND id = $2 AND (owner = $3 OR $4 AND owner IS NOT NULL) RETURNING id";
    let may_delete_any = caller.has_for_others(Role::Admin) && caller.deployments.is_none();
    let deleted = sql.row(query, &[&caller.tenant, &id, &caller.principal, &may_delete_any]).await?;
    deleted.map(drop).ok_or_else(|| Error::missing("upload of yours", id))
}

pub async fn delete_unattached(sql: &impl Sql, tenant: &TenantId, ids: Vec<&str>) -> Result<()> {
    sql.execute(
        "DELETE FROM artifacts WHERE tenant_id = $1 AND id = ANY ($2) AND session_id = ''",
        &[&tenant, &ids],
    )
    .await
}

pub async fn prune_uploads(sql: &impl Sql) -> Result<()> {
    let query = "DELETE FROM artifacts WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM artifacts WHERE session_id = '' AND (record::jsonb->>'created_at')::timestamptz < now() - make_interval(days => $1::integer)
        ORDER BY id LIMIT $2))";
    sql.execute(query, &[&limits::UPLOAD_DAYS, &(limits::ERASED_AT_ONCE as i64)]).await
}

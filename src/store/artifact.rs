//! Artifacts, with their bytes.

use serde::Deserialize;
use utoipa::IntoParams;

use super::database::{Sql, record};
use super::select::{Order, Select};
use crate::domain::access::Caller;
use crate::domain::artifact::Artifact;
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};
use crate::domain::session::Session;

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

pub async fn of_conversation(sql: &impl Sql, tenant: &str, session: &Session, id: &str) -> Result<File> {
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
    tenant: &str,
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

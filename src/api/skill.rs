//! Routes for the Skill catalog.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Path, Query, Request, State};
use axum::response::Response;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Api;
use super::capabilities::{Access, Operation};
use super::extract::{Body, bytes, content_type};
use crate::domain::access::Caller;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::import::{ImportedSkill, NewImport};
use crate::domain::limits;
use crate::domain::manifest::Manifest;
use crate::domain::page::{Page, Paging};
use crate::domain::skill::{LOCAL, Skill};
use crate::domain::{skill_archive, skill_folder};
use crate::service::command::{Command, Done};
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(register_skill), Access::TENANT_ADMIN),
        Operation::new(routes!(list_skills), Access::TENANT_VIEWER),
        Operation::new(routes!(get_skill), Access::TENANT_VIEWER),
        Operation::new(routes!(list_skill_versions), Access::TENANT_VIEWER),
    ]
}

pub fn import_operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(import_skill), Access::TENANT_ADMIN)
            .errors(&[ErrorKind::SourceUnavailable])
            .takes_bytes(limits::IMPORT_BYTES),
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Rehearsal {
    /// Answers as it would, and stores nothing.
    #[serde(default)]
    #[param(required = false)]
    dry_run: bool,
}

/// A zip of one `SKILL.md` folder.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Zip(Bytes);

async fn read_skill(request: Request) -> Result<Skill> {
    let kind = content_type(&request);
    if kind.contains("markdown") {
        skill_folder::read_entry(LOCAL, &bytes(request).await?)
    } else if kind.contains("zip") {
        let Zip(archive) = Zip(bytes(request).await?);
        skill_archive::read(LOCAL, &archive)
    } else {
        let Body(manifest) = Body::<Manifest>::from_request(request, &()).await?;
        crate::skills::from_manifest(manifest)
    }
}

/// Register a Skill
///
/// Send a manifest as JSON or YAML, a `SKILL.md` as `text/markdown`, or a zip of its folder.
/// New content under an id is its next version. Registering grants nothing.
#[utoipa::path(
    post, path = "/v1/skills", params(Rehearsal),
    request_body(content((Manifest = "application/json"), (Manifest = "application/yaml"),
        (String = "text/markdown"), (Zip = "application/zip"))),
    responses(
        (status = 200, description = "The catalog already had this content.", body = Skill),
        (status = 201, description = "A new version.", body = Skill),
    ),
)]
async fn register_skill(
    State(api): State<Api>,
    command: Command,
    Query(Rehearsal { dry_run }): Query<Rehearsal>,
    request: Request,
) -> Result<Response> {
    let new = read_skill(request).await?;
    let Done { value: (skill, is_new), replayed } =
        service::skill::register(&api.services, &command, new, dry_run).await?;
    Ok(Done { value: skill, replayed }.created_if(is_new))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Source {
    /// Such as `builtin`. Where one Skill is meant, the default is `local`, or else the id's only source.
    source: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Version {
    /// The default is the latest.
    version: Option<i32>,
}

/// List Skills
#[utoipa::path(
    get, path = "/v1/skills",
    params(Source, Paging),
    responses((status = 200, description = "The latest version of each Skill, by id.", body = Page<Skill>)),
)]
async fn list_skills(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<Source>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Skill>>> {
    store::skill::list(&api.services.database, &caller.tenant, filter.source, &paging).await.map(Json)
}

/// Read a Skill
#[utoipa::path(
    get, path = "/v1/skills/{id}",
    params(("id" = String, Path, description = "The Skill's id."), Source, Version),
    responses((status = 200, description = "The Skill.", body = Skill)),
)]
async fn get_skill(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(Source { source }): Query<Source>,
    Query(Version { version }): Query<Version>,
) -> Result<Json<Skill>> {
    let source = store::skill::source_of(&api.services.database, &caller.tenant, &id, source).await?;
    let found = store::skill::find(&api.services.database, &caller.tenant, &id, &source, version).await?;
    found.map(Json).ok_or_else(|| Error::missing("such version of the Skill", &id))
}

/// List a Skill's versions
#[utoipa::path(
    get, path = "/v1/skills/{id}/versions",
    params(("id" = String, Path, description = "The Skill's id."), Source, Paging),
    responses((status = 200, description = "Versions, oldest first.", body = Page<Skill>)),
)]
async fn list_skill_versions(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    Query(Source { source }): Query<Source>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Skill>>> {
    let source = store::skill::source_of(&api.services.database, &caller.tenant, &id, source).await?;
    let page = store::skill::versions(&api.services.database, &caller.tenant, &id, &source, &paging).await?;
    if page.data.is_empty() { Err(Error::missing("Skill", &id)) } else { Ok(Json(page)) }
}

/// Import a Skill
///
/// Reads an MCP server's tools or an OpenAPI document's operations into an ordinary catalog entry,
/// which grants nothing. Importing again gives the next version, if anything has changed.
#[utoipa::path(
    post, path = "/v1/skills/import", params(Rehearsal), request_body = NewImport,
    responses(
        (status = 200, description = "The catalog already had this content.", body = ImportedSkill),
        (status = 201, description = "A new version.", body = ImportedSkill),
    ),
)]
async fn import_skill(
    State(api): State<Api>,
    command: Command,
    Query(Rehearsal { dry_run }): Query<Rehearsal>,
    Body(new): Body<NewImport>,
) -> Result<Response> {
    let Done { value: (imported, is_new), replayed } =
        service::import::import(&api.services, &command, new, dry_run).await?;
    Ok(Done { value: imported, replayed }.created_if(is_new))
}

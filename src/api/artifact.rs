//! Routes for artifacts.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Api;
use super::capabilities::{Access, Operation};
use crate::domain::access::Caller;
use crate::domain::artifact::Artifact;
use crate::domain::error::Result;
use crate::domain::page::{Page, Paging};
use crate::store;
use crate::store::artifact::ArtifactFilter;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(list_artifacts), Access::ANY_ROLE),
        Operation::new(routes!(download_artifact), Access::ANY_ROLE),
    ]
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct ArtifactContent(Vec<u8>);

/// List artifacts
#[utoipa::path(
    get, path = "/v1/artifacts",
    params(ArtifactFilter, Paging),
    responses((status = 200, description = "Artifacts, oldest first.", body = Page<Artifact>)),
)]
async fn list_artifacts(
    State(api): State<Api>,
    caller: Caller,
    Query(filter): Query<ArtifactFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Artifact>>> {
    store::artifact::list(&api.services.database, &caller, filter, &paging).await.map(Json)
}

/// Download an artifact
#[utoipa::path(
    get, path = "/v1/artifacts/{id}",
    params(("id" = String, Path, description = "The artifact's id.")),
    responses((status = 200, description = "The file.", content((ArtifactContent = "image/png"), (ArtifactContent = "application/pdf")))),
)]
async fn download_artifact(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response> {
    let (artifact, bytes) = store::artifact::get(&api.services.database, &caller, &id).await?;
    let ArtifactContent(bytes) = ArtifactContent(bytes);
    let headers = [
        (header::CONTENT_TYPE, artifact.media_type),
        (header::CONTENT_DISPOSITION, format!("inline; filename=\"{}\"", artifact.name)),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
    ];
    Ok((headers, bytes).into_response())
}

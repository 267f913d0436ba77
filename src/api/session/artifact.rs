//! Routes for artifacts.

use axum::Json;
use axum::extract::{Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::api::Api;
use crate::api::http::extract::{bytes, content_type};
use crate::api::http::operation::{Access, Operation};
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{ErrorKind, Result};
use crate::domain::common::limits;
use crate::domain::common::page::{Page, Paging};
use crate::domain::session::artifact::{Artifact, PDF, PNG};
use crate::service::common::command::Command;
use crate::service::session::artifact::Upload;
use crate::store::session::artifact::{ArtifactFilter, File};
use crate::{service, store};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(upload_artifact), Access::MEMBER)
            .errors(&[ErrorKind::StateConflict])
            .takes_bytes(limits::ARTIFACT_BYTES),
        Operation::new(routes!(delete_artifact), Access::MEMBER),
        Operation::new(routes!(list_artifacts), Access::ANY_ROLE),
        Operation::new(routes!(download_artifact), Access::ANY_ROLE.and_end_users()),
    ]
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(super) struct ArtifactContent(Vec<u8>);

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
    store::session::artifact::list(&api.services.database, &caller, filter, &paging).await.map(Json)
}

/// Download an artifact
#[utoipa::path(
    get, path = "/v1/artifacts/{id}",
    params(("id" = String, Path, description = "The artifact's id.")),
    responses((status = 200, description = "The file.", content((ArtifactContent = "image/png"), (ArtifactContent = "application/pdf"), (ArtifactContent = "*/*")))),
)]
async fn download_artifact(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response> {
    store::session::artifact::get(&api.services.database, &caller, &id).await.map(download)
}

/// Only what a browser cannot run is shown in place, since the console has the same origin.
pub(super) fn download((artifact, bytes): File) -> Response {
    let ArtifactContent(bytes) = ArtifactContent(bytes);
    let is_shown = [PNG.0, PDF.0, "image/jpeg"].contains(&artifact.media_type.as_str());
    let name = match artifact.name.chars().all(|c| c.is_ascii_alphanumeric() || "._- ".contains(c)) {
        true => format!("filename=\"{}\"", artifact.name),
        false => format!("filename*=UTF-8''{}", utf8_percent_encode(&artifact.name, NON_ALPHANUMERIC)),
    };
    let headers = [
        (header::CONTENT_TYPE, artifact.media_type),
        (header::CONTENT_DISPOSITION, format!("{}; {name}", if is_shown { "inline" } else { "attachment" })),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
    ];
    (headers, bytes).into_response()
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Named {
    /// A file name, such as `sales.csv`. It gives the media type, unless `Content-Type` does.
    name: String,
}

impl Named {
    pub(super) async fn with_body(self, request: Request) -> Result<Upload> {
        Ok(Upload {
            name: self.name,
            content_type: content_type(&request),
            content: bytes(request).await?.into(),
        })
    }
}

/// Upload a file
///
/// Send its bytes as the body, and then its id among a message's `attachments`.
#[utoipa::path(
    post, path = "/v1/artifacts", params(Named),
    request_body(content = ArtifactContent, content_type = "application/octet-stream"),
    responses((status = 201, description = "The upload.", body = Artifact)),
)]
async fn upload_artifact(
    State(api): State<Api>,
    command: Command,
    Query(named): Query<Named>,
    request: Request,
) -> Result<Response> {
    Ok(service::session::artifact::upload(&api.services, &command, named.with_body(request).await?)
        .await?
        .created())
}

/// Delete an upload
///
/// What actions made goes only with its Session.
#[utoipa::path(
    delete, path = "/v1/artifacts/{id}",
    params(("id" = String, Path, description = "The upload's id.")),
    responses((status = 204, description = "It is gone.")),
)]
async fn delete_artifact(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    store::session::artifact::delete_upload(&api.services.database, &caller, &id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

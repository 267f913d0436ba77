//! Importing an MCP server's tools or an OpenAPI document's operations as a Skill.

use std::time::Instant;

use serde_json::Value;

use super::command::{Command, Done};
use super::{Services, credential, keyring, skill};
use crate::domain::address::{origin, parse_url};
use crate::domain::error::{Error, Result};
use crate::domain::failure::FailureCode;
use crate::domain::http_action::HttpAuth;
use crate::domain::import::{Draft, ImportedSkill, McpImport, NewImport, OpenApiImport};
use crate::domain::names::check_name_pattern;
use crate::domain::skill::Skill;
use crate::domain::{document, limits, mcp, openapi};
use crate::outbound::http::SendError;
use crate::outbound::mcp::Client;
use crate::store;
use crate::store::database::Transaction;

/// Also says whether the content was new.
pub async fn import(
    services: &Services,
    command: &Command,
    new: NewImport,
    dry_run: bool,
) -> Result<Done<(ImportedSkill, bool)>> {
    let NewImport { id, description, instructions, mcp, openapi, overrides } = new;
    let tenant = command.tenant();
    check_name_pattern("id", &id)?;
    if !dry_run && let Some(replay) = command.replay(services).await? {
        return Ok(replay);
    }
    // The source is named for the Skill and not the address, so that a service that moves is an upgrade.
    let (source, mut draft) = match (mcp, openapi) {
        (Some(server), None) => (format!("mcp:{id}"), from_mcp(services, tenant, &id, &server).await?),
        (None, Some(described)) => (format!("openapi:{id}"), from_openapi(services, id, described).await?),
        _ => return Err(Error::malformed("Send either `mcp` or `openapi`.")),
    };
    draft.manifest.instructions = instructions;
    if let Some(description) = description {
        draft.manifest.description = description;
    }

    let registering = async |sql: &Transaction, now| {
        let mut kept = store::skill::overrides(sql, tenant, &source).await?;
        draft.apply(overrides, &mut kept)?;
        store::skill::save_overrides(sql, tenant, &source, &kept).await?;
        let (skill, is_new) =
            skill::add(sql, tenant, Skill::new(draft.manifest, &source, 1, now), now).await?;
        Ok((ImportedSkill { skill, skipped: draft.skipped, overrides: kept }, is_new))
    };
    command.unless_dry(services, super::skill::NOUN, dry_run, registering).await
}

async fn from_mcp(services: &Services, tenant: &str, id: &str, server: &McpImport) -> Result<Draft> {
    let url = parse_url("mcp.url", &server.url)?;
    if let Some(name) = &server.credential {
        credential::check_usable(
            services,
            &services.database,
            tenant,
            "mcp.credential",
            name,
            &[origin(&url)],
        )
        .await?;
    }
    let keyring = keyring::with(services, tenant, server.credential.as_deref()).await?;
    let (auth, started) = (server.credential.as_deref().map(HttpAuth::usual), Instant::now());
    let time_left = || limits::IMPORT_TIME.saturating_sub(started.elapsed());
    let mut client = Client::new(&services.http, &keyring, url, auth.as_ref(), &time_left);
    let tools = client.tools().await;
    client.close().await;
    let tools = tools.map_err(|failure| {
        let message =
            format!("The tools at `mcp.url` could not be read. {}", keyring.scrubber.text(&failure.message));
        if failure.code == FailureCode::AddressRefused {
            Error::malformed(message)
        } else {
            Error::source_unavailable(message)
        }
    })?;
    let tools: Vec<_> = tools.into_iter().map(|tool| keyring.scrubber.value(tool)).collect();
    mcp::draft(id, server, &tools)
}

async fn from_openapi(services: &Services, id: String, mut described: OpenApiImport) -> Result<Draft> {
    let given = match (described.document.take(), &described.url) {
        (Some(document), None) => document,
        (None, Some(url)) => fetch(services, url).await?.into(),
        _ => return Err(Error::malformed("Send either `openapi.document` or `openapi.url`.")),
    };
    // A large document takes long enough to hold other requests up.
    let reading = tokio::task::spawn_blocking(move || {
        let document = match given {
            Value::String(text) => document::from_json_or_yaml(&text)
                .map_err(|error| Error::malformed(format!("In the OpenAPI document: {error}")))?,
            parsed => parsed,
        };
        openapi::draft(&id, &document, &described)
    });
    reading.await.map_err(|error| Error::internal(error.to_string()))?
}

async fn fetch(services: &Services, url: &str) -> Result<String> {
    let received =
        services.http.download(parse_url("openapi.url", url)?, limits::IMPORT_BYTES).await.map_err(
            |error| {
                let message = format!("The document at `openapi.url` could not be read: {error}.");
                match error {
                    SendError::Refused(_) => Error::malformed(message),
                    SendError::TooLarge(_) => Error::too_large(message),
                    _ => Error::source_unavailable(message),
                }
            },
        )?;
    if !received.status.is_success() {
        return Err(Error::source_unavailable(format!("`openapi.url` answered {}.", received.status)));
    }
    document::text(&received.body).map(Into::into)
}

//! The MCP transport: calls a tool, if the server still defines it as it was imported.

mod client;
mod sessions;

pub use client::Client;
use serde_json::Value;
use sessions::Holder;
pub(super) use sessions::Sessions;
use url::Url;

use super::action::{Output, Sending};
use crate::domain::catalog::mcp::{self, McpAction};
use crate::domain::common::{json, limits};
use crate::domain::session::failure::{Failure, FailureCode};

pub(super) async fn call(sending: &Sending<'_>, tool: &McpAction) -> Result<Output, Failure> {
    let Sending { request, action, keyring, .. } = sending;
    let params: Value = serde_json::from_str(request.body.as_deref().unwrap_or_default())
        .map_err(|error| FailureCode::InvalidArguments.because(error.to_string()))?;
    let (client, is_kept) = connect(sending, tool).await?;
    let mut headers = Vec::new();
    if client.is_stateless() {
        headers = mcp::call_headers(&tool.tool, &action.definition.input_schema, &params["arguments"]);
    }
    headers.extend(request.headers.get("idempotency-key").map(|key| ("idempotency-key".into(), key.clone())));
    let result = client.call_tool(params, headers, sending.changes_the_world()).await;
    if !is_kept {
        client.close().await;
    }
    let result = result?;
    sending.images.get_or_init(|| mcp::images(&result));
    read(sending, &keyring.scrubber.value(result))
}

/// Gives a client whose session has just listed the tool unchanged, and whether that session is kept.
///
/// The listing is also what finds out that a session has ended, so the call itself is never tried twice.
async fn connect<'a>(sending: &Sending<'a>, tool: &McpAction) -> Result<(Client<'a>, bool), Failure> {
    let Sending { http, request, keyring, time_left, .. } = *sending;
    let url =
        Url::parse(&request.url).map_err(|error| FailureCode::ConnectionFailed.because(error.to_string()))?;
    let (auth, sessions) = (request.auth.as_ref(), &http.mcp_sessions);
    let account = auth.map(|auth| keyring.account(&auth.credential, &url));
    let holder = Holder {
        tenant: keyring.tenant.clone(),
        digest: json::digest(&(&request.url, auth, account, sending.conversation)),
    };
    let new_client = || Client::new(http, keyring, url.clone(), auth, time_left);

    let mut earlier = None;
    if let Some(session) = sessions.find(&holder) {
        let mut client = new_client();
        client.session = session;
        match check_pinned(&mut client, sending, tool).await {
            Ok(()) => return Ok((client, true)),
            Err(failure) if failure.code == FailureCode::RateLimited => return Err(failure),
            Err(failure) if failure.code == FailureCode::Timeout => {
                sessions.forget(&client.session);
                return Err(failure);
            }
            // Servers have many ways to say that a session has ended. It is dropped once a new one does better.
            Err(_) => earlier = Some(client),
        }
    }
    let mut client = new_client();
    if let Err(failure) = check_pinned(&mut client, sending, tool).await {
        client.close().await;
        return Err(failure);
    }
    if let Some(earlier) = earlier {
        sessions.forget(&earlier.session);
    }
    let is_kept = !client.is_stateless() && sessions.keep(holder, &client.session);
    Ok((client, is_kept))
}

async fn check_pinned(
    client: &mut Client<'_>,
    sending: &Sending<'_>,
    tool: &McpAction,
) -> Result<(), Failure> {
    let mut listed = client.tools().await?;
    listed.retain(|listed| listed["name"] == tool.tool);
    if listed.is_empty()
        || listed
            .iter()
            .any(|listed| mcp::digest(&sending.keyring.scrubber.value(listed.clone())) != tool.digest)
    {
        return Err(FailureCode::DefinitionChanged.because(format!(
            "The MCP server has changed or removed `{}` since it was imported, so the call was not sent. An admin must import it again and upgrade the binding.", tool.tool
        )));
    }
    Ok(())
}

fn read(sending: &Sending<'_>, result: &Value) -> Result<Output, Failure> {
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        return Err(FailureCode::ToolError.because(
            "The tool asked for more input part-way, which Countersign does not give. It did not finish.",
        ));
    }
    // Again, since text that holds JSON may have escaped a secret twice.
    let (scrubber, (output, more)) = (&sending.keyring.scrubber, mcp::output(result));
    let (output, more) = (scrubber.value(output), more.map(|more| scrubber.value(more)));
    if result["isError"] == true {
        let said = more.iter().chain([&output]).map(json::plain);
        let said: Vec<_> = said.map(|text| json::clip(&text, limits::ERROR_BODY_BYTES).to_owned()).collect();
        return Err(
            FailureCode::ToolError.because(format!("The tool reported an error: {}", said.join("\n")))
        );
    }
    let text = json::plain(&mcp::joined(output.clone(), more.clone()));
    if text.len() > limits::OUTPUT_BYTES {
        return Ok((
            json::clip(&text, limits::OUTPUT_BYTES).into(),
            Some(format!("The tool's answer was truncated: it passed {} bytes.", limits::OUTPUT_BYTES)),
        ));
    }
    let (output, warning) = sending.check_output(output)?;
    Ok((mcp::joined(output, more), warning))
}

//! The MCP gateway: streamable HTTP with no sessions, for clients with a handshake and without.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Api;
use super::capabilities::{Access, Operation};
use super::extract::bytes;
use super::wait::Waiter;
use crate::domain::access::Caller;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::gateway::{self, COLLECT, tool_result};
use crate::domain::run::GivenCall;
use crate::domain::setup::Setup;
use crate::domain::{json, limits};
use crate::service::run::RunAt;
use crate::{service, store};

/// Newest first. Only the first has no handshake.
const PROTOCOLS: [&str; 4] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"];

const PARSE_ERROR: i32 = -32700;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_VERSION: i32 = -32022;

pub fn operations() -> Vec<Operation> {
    vec![Operation::new(routes!(call_mcp_gateway), Access::MEMBER).without_version()]
}

/// One JSON-RPC message.
#[derive(Deserialize, ToSchema)]
#[schema(examples(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})))]
struct McpRequest {
    jsonrpc: String,
    /// Left out, the message is a notification.
    #[serde(default)]
    id: Value,
    method: String,
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    params: Value,
}

#[derive(Serialize, ToSchema)]
#[schema(examples(json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": []}})))]
struct McpResponse {
    jsonrpc: String,
    id: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Object, required = false)]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Object, required = false)]
    error: Option<Value>,
}

/// A JSON-RPC result or error.
type Answer = Result<Value, Value>;

fn fault(code: i32, message: impl Into<String>) -> Value {
    json!({"code": code, "message": message.into()})
}

fn respond(status: StatusCode, id: Value, answer: Answer) -> Response {
    let (result, error) = answer.map_or_else(|error| (None, Some(error)), |result| (Some(result), None));
    (
        status,
        axum::Extension(super::error::OwnShape),
        Json(McpResponse { jsonrpc: "2.0".into(), id, result, error }),
    )
        .into_response()
}

/// Speak MCP with a deployment
///
/// Offers its bound actions as tools. Each call is a direct Run in the principal's gateway Session.
#[utoipa::path(
    post, path = "/v1/deployments/{id}/mcp",
    params(("id" = String, Path, description = "The deployment's id or name.")),
    request_body = McpRequest,
    responses(
        (status = 200, description = "The answer.", body = McpResponse),
        (status = 202, description = "A notification was received."),
        (status = 400, description = "A JSON-RPC error if the message breaks MCP's rules, and otherwise `validation.malformed`.", body = Object, example = json!({"error": {"code": -32700, "message": "The body must be one JSON-RPC message."}})),
    ),
)]
async fn call_mcp_gateway(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<String>,
    headers: HeaderMap,
    request: Request,
) -> Result<Response> {
    let base_url = api.base_url(&headers);
    if headers.get("origin").is_some_and(|origin| {
        !format!("{base_url}/").as_bytes().starts_with(&[origin.as_bytes(), b"/"].concat())
    }) {
        return Err(Error::forbidden("The gateway does not answer pages of another `Origin`."));
    }
    let setup = service::gateway::setup(&api.services, &caller, &id).await?;
    let message = match serde_json::from_slice::<McpRequest>(&bytes(request).await?) {
        Ok(message) if message.jsonrpc == "2.0" => message,
        other => {
            let cause = other.err().map_or("`jsonrpc` must be \"2.0\"".into(), |error| error.to_string());
            let error = fault(PARSE_ERROR, format!("The body must be one JSON-RPC message: {cause}."));
            return Ok(respond(StatusCode::BAD_REQUEST, Value::Null, Err(error)));
        }
    };
    let is_newest = match check_headers(&headers, &message) {
        Ok(protocol) => protocol == Some(PROTOCOLS[0]),
        Err(error) => return Ok(respond(StatusCode::BAD_REQUEST, message.id, Err(error))),
    };
    if message.id.is_null() {
        return Ok(StatusCode::ACCEPTED.into_response());
    }
    let server =
        json!({"name": "countersign", "title": setup.deployment.name, "version": env!("CARGO_PKG_VERSION")});
    let mut answer = match message.method.as_str() {
        "initialize" => {
            let agreed = PROTOCOLS[1..].iter().find(|known| message.params["protocolVersion"] == **known);
            Ok(json!({
                "protocolVersion": agreed.unwrap_or(&PROTOCOLS[1]), "serverInfo": server,
                "capabilities": {"tools": {}}, "instructions": gateway::instructions(&setup),
            }))
        }
        "server/discover" => Ok(json!({
            "supportedVersions": PROTOCOLS, "_meta": {"io.modelcontextprotocol/serverInfo": server},
            "capabilities": {"tools": {}}, "instructions": gateway::instructions(&setup),
            "ttlMs": 0, "cacheScope": "private",
        })),
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": gateway::tools(&setup), "ttlMs": 0, "cacheScope": "private"})),
        "tools/call" => match call_tool(&api, caller, &setup, message.params, &base_url).await {
            // The agent's model can act on these, and would never see an HTTP error.
            Err(error) if !matches!(error.kind, ErrorKind::Internal | ErrorKind::Unavailable) => {
                Ok(tool_result([error.message], true))
            }
            answer => answer?,
        },
        _ => Err(fault(METHOD_NOT_FOUND, "The gateway has only tools.")),
    };
    if let (Ok(result), true) = (&mut answer, is_newest) {
        result["resultType"] = "complete".into();
    }
    Ok(respond(StatusCode::OK, message.id, answer))
}

/// Gives the protocol that the request names. A proxy that routes by header must see what we act on.
fn check_headers<'a>(headers: &'a HeaderMap, message: &'a McpRequest) -> Result<Option<&'a str>, Value> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let in_body = message.params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
    let pairs = [
        ("mcp-protocol-version", in_body),
        ("mcp-method", Some(&*message.method)),
        ("mcp-name", message.params["name"].as_str()),
    ];
    if let Some((name, _)) =
        pairs.iter().find(|(name, own)| header(*name).zip(*own).is_some_and(|(sent, own)| sent != own))
    {
        return Err(fault(HEADER_MISMATCH, format!("The header `{name}` differs from the body.")));
    }
    match header("mcp-protocol-version").or(in_body) {
        Some(asked) if !PROTOCOLS.contains(&asked) => {
            let mut error = fault(UNSUPPORTED_VERSION, "This protocol version is not supported.");
            error["data"] = json!({"supported": PROTOCOLS, "requested": asked});
            Err(error)
        }
        protocol => Ok(protocol),
    }
}

async fn call_tool(
    api: &Api,
    caller: Caller,
    setup: &Setup,
    params: Value,
    base_url: &str,
) -> Result<Answer> {
    let (services, waiter) = (&api.services, Waiter::until_ended(limits::GATEWAY_WAIT));
    let arguments =
        Some(params["arguments"].clone()).filter(|given| !given.is_null()).unwrap_or_else(json::empty_object);
    json::check_object("arguments", &arguments, limits::ARGUMENTS_BYTES)?;
    let started = if params["name"] == COLLECT {
        let id = arguments["run"]
            .as_str()
            .ok_or_else(|| Error::malformed("`run` must be the id that the held call gave."))?;
        let run = store::run::get(&services.database, &caller, id).await?;
        if store::session::gateway_of(&services.database, &caller, &setup.deployment.id).await?.as_ref()
            != Some(&run.session)
        {
            return Err(Error::missing("gateway Run", id));
        }
        RunAt { run, watch: None }
    } else {
        let Some(tool) = gateway::offered(setup).find(|tool| params["name"] == *tool.name) else {
            return Ok(Err(fault(
                INVALID_PARAMS,
                format!("No enabled binding grants the tool {}.", params["name"]),
            )));
        };
        let call = GivenCall { binding: tool.binding.clone(), action: tool.action.clone(), arguments };
        let (services, caller, deployment) = (services.clone(), caller.clone(), setup.deployment.id.clone());
        api.worker
            .with_slot(|slot| async move {
                service::gateway::call(&services, caller, &deployment, call, slot).await
            })
            .await?
            .value
    };
    let run = waiter.run(api, &caller.tenant, started).await;
    if !run.status.has_ended() {
        return Ok(Ok(gateway::pending(&run, base_url)));
    }
    let call = store::action_call::given_to(&services.database, &caller.tenant, &run).await?;
    service::gateway::collect(services, caller, &run).await?;
    Ok(Ok(gateway::outcome(&run, call.as_ref(), chrono::Utc::now())))
}

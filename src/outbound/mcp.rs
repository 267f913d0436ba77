//! A client of MCP's streamable HTTP, in both its protocols.
//!
//! It is our own because it must never send a request a second time, as clients that reconnect do.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::action::{Output, Sending, no_answer, refusal, unknown};
use super::http::{Http, Received, SendError, event_data};
use super::keyring::Keyring;
use crate::domain::failure::{Failure, FailureCode};
use crate::domain::http_action::HttpAuth;
use crate::domain::mcp::{self, McpAction};
use crate::domain::{json, limits};

/// Has no handshake and no session.
const STATELESS: &str = "2026-07-28";
const WITH_HANDSHAKE: &str = "2025-11-25";
/// Parse error, invalid request, no such method, invalid parameters, and the stateless protocol's own three.
const NOT_CARRIED_OUT: &[i64] = &[-32700, -32600, -32601, -32602, -32020, -32021, -32022];
const GOODBYE_TIME: Duration = Duration::from_secs(1);

pub struct Client<'a> {
    http: &'a Http,
    keyring: &'a Keyring,
    url: Url,
    auth: Option<&'a HttpAuth>,
    time_left: &'a (dyn Fn() -> Duration + Sync),
    /// None during the handshake.
    protocol: Option<String>,
    session: Option<String>,
    /// Set while a tool is being called.
    idempotency_key: Option<String>,
    requests: u32,
}

impl<'a> Client<'a> {
    pub fn new(
        http: &'a Http,
        keyring: &'a Keyring,
        url: Url,
        auth: Option<&'a HttpAuth>,
        time_left: &'a (dyn Fn() -> Duration + Sync),
    ) -> Self {
        Self {
            http,
            keyring,
            url,
            auth,
            time_left,
            protocol: Some(STATELESS.into()),
            session: None,
            idempotency_key: None,
            requests: 0,
        }
    }

    /// Also finds out which protocol the server speaks.
    pub async fn tools(&mut self) -> Result<Vec<Value>, Failure> {
        let (received, answer) = self.exchange("tools/list", json!({}), &[], false).await?;
        let is_new_server = matches!(answer["error"]["code"].as_i64(), Some(-32020 | -32021));
        let wants_handshake = matches!(received.status.as_u16(), 200 | 400 | 404 | 405 | 422)
            && answer.get("result").is_none()
            && !is_new_server;
        let mut page = if wants_handshake {
            self.initialize().await?;
            self.request("tools/list", json!({})).await?
        } else {
            self.result(&received, answer, false)?
        };

        let (mut tools, mut bytes) = (Vec::new(), 0);
        for _ in 0..limits::MCP_TOOL_PAGES {
            bytes += page.to_string().len();
            tools.extend(page["tools"].as_array().into_iter().flatten().cloned());
            match page["nextCursor"].as_str() {
                Some(_) if bytes > limits::IMPORT_BYTES => break,
                Some(cursor) => page = self.request("tools/list", json!({"cursor": cursor})).await?,
                None => return Ok(tools),
            }
        }
        Err(FailureCode::InvalidOutput.because("The MCP server's list of tools is too long, or never ends."))
    }

    async fn initialize(&mut self) -> Result<(), Failure> {
        self.protocol = None;
        let hello =
            json!({"protocolVersion": WITH_HANDSHAKE, "capabilities": {}, "clientInfo": client_info()});
        let (received, answer) = self.exchange("initialize", hello, &[], false).await?;
        self.session = received.header("mcp-session-id").map(Into::into);
        self.protocol = Some(
            self.result(&received, answer, false)?["protocolVersion"]
                .as_str()
                .unwrap_or(WITH_HANDSHAKE)
                .into(),
        );
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        self.send(Method::POST, Some(ready), &[], (self.time_left)(), false).await.map(drop)
    }

    pub async fn close(self) {
        if self.session.is_some() {
            self.send(Method::DELETE, None, &[], GOODBYE_TIME, false).await.ok();
        }
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        let (received, answer) = self.exchange(method, params, &[], false).await?;
        self.result(&received, answer, false)
    }

    /// The answer is null if none came. `repeated` are headers that only the stateless protocol takes.
    async fn exchange(
        &mut self,
        method: &str,
        mut params: Value,
        repeated: &[(String, String)],
        is_change: bool,
    ) -> Result<(Received, Value), Failure> {
        let mut headers = Vec::new();
        if self.protocol.as_deref() == Some(STATELESS) {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
            headers.extend(
                [("mcp-method".to_owned(), method.to_owned())].into_iter().chain(repeated.iter().cloned()),
            );
        }
        self.requests += 1;
        let message = json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params});
        let received =
            self.send(Method::POST, Some(message), &headers, (self.time_left)(), is_change).await?;
        let text = String::from_utf8_lossy(&received.body);
        let answer = answer_in(&text, self.requests)
            .or_else(|| Some(json::parse_lossy(&text)?.0).filter(Value::is_object));
        Ok((received, answer.unwrap_or_default()))
    }

    async fn send(
        &self,
        method: Method,
        message: Option<Value>,
        headers: &[(String, String)],
        timeout: Duration,
        is_change: bool,
    ) -> Result<Received, Failure> {
        let mut url = self.url.clone();
        let secret = self.auth.map(|auth| self.keyring.authenticate(auth, &mut url)).transpose()?.flatten();
        // A server may hold its stream open after answering.
        let mut read = 0;
        let is_answered = |body: &[u8]| {
            let ends_an_event = body.ends_with(b"\n\n") || body.ends_with(b"\r\n\r\n");
            body.len() > limits::IMPORT_BYTES
                || ends_an_event
                    && answer_in(
                        &String::from_utf8_lossy(&body[std::mem::replace(&mut read, body.len())..]),
                        self.requests,
                    )
                    .is_some()
        };
        let sent = self.http.send_until(method, url, timeout, is_answered, |builder| {
            let own = [
                ("mcp-protocol-version", &self.protocol),
                ("mcp-session-id", &self.session),
                ("idempotency-key", &self.idempotency_key),
            ];
            let own = own.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)));
            let all = own.chain(headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
            let mut builder = all
                .fold(builder, |builder, (name, value)| builder.header(name, value))
                .header("accept", "application/json, text/event-stream");
            if let Some((name, value)) = secret {
                builder = builder.header(name, value);
            }
            message.iter().fold(builder, |builder, message| builder.json(message))
        });
        let received = sent.await.map_err(|error| no_answer(&error, is_change))?;
        self.keyring.note(received.status);
        Ok(received)
    }

    fn result(&self, received: &Received, mut answer: Value, is_change: bool) -> Result<Value, Failure> {
        if !received.status.is_success() {
            return Err(refusal(received, self.keyring, is_change));
        }
        if let Some(result) = answer.get_mut("result").filter(|result| result.is_object()) {
            return Ok(result.take());
        }
        let Some(code) = answer["error"]["code"].as_i64() else {
            let silence = || {
                SendError::Broken(if received.status == StatusCode::OK {
                    "it ended with no MCP answer".into()
                } else {
                    format!("it gave only {}", received.status)
                })
            };
            return Err(no_answer(&received.interrupted.clone().unwrap_or_else(silence), is_change));
        };
        let said = self
            .keyring
            .scrubber
            .text_up_to(&json::plain(&answer["error"]["message"]), limits::ERROR_BODY_BYTES);
        let what = format!("The MCP server answered with error {code}: {said}");
        Err(if is_change && !NOT_CARRIED_OUT.contains(&code) {
            unknown(&what)
        } else {
            FailureCode::ToolError.because(what)
        })
    }
}

fn client_info() -> Value {
    json!({"name": "countersign", "version": env!("CARGO_PKG_VERSION")})
}

/// A server's own requests have ids too, and a `method`.
fn answer_in(stream: &str, id: u32) -> Option<Value> {
    event_data(stream)
        .into_iter()
        .map(|(message, _)| message)
        .find(|message| message["id"] == id && message.get("method").is_none())
}

/// Calls a tool, if the server still defines it as it was imported.
pub(super) async fn call(sending: &Sending<'_>, tool: &McpAction) -> Result<Output, Failure> {
    let Sending { http, request, keyring, time_left, .. } = sending;
    let url =
        Url::parse(&request.url).map_err(|error| FailureCode::ConnectionFailed.because(error.to_string()))?;
    let mut client = Client::new(http, keyring, url, request.auth.as_ref(), *time_left);
    let result = call_pinned(&mut client, sending, tool).await;
    client.close().await;
    let result = keyring.scrubber.value(result?);
    // Again, since text that holds JSON may have escaped a secret twice.
    let output = keyring.scrubber.value(mcp::output(&result));
    let text = json::plain(&output);
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        Err(FailureCode::ToolError.because(
            "The tool asked for more input part-way, which Countersign does not give. It did not finish.",
        ))
    } else if result["isError"] == true {
        Err(FailureCode::ToolError
            .because(format!("The tool reported an error: {}", json::clip(&text, limits::ERROR_BODY_BYTES))))
    } else if text.len() > limits::OUTPUT_BYTES {
        Ok((
            json::clip(&text, limits::OUTPUT_BYTES).into(),
            Some(format!("The tool's answer was truncated: it passed {} bytes.", limits::OUTPUT_BYTES)),
        ))
    } else {
        sending.check_output(output)
    }
}

async fn call_pinned(
    client: &mut Client<'_>,
    sending: &Sending<'_>,
    tool: &McpAction,
) -> Result<Value, Failure> {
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
    let params: Value = serde_json::from_str(sending.request.body.as_deref().unwrap_or_default())
        .map_err(|error| FailureCode::InvalidArguments.because(error.to_string()))?;
    let repeated =
        mcp::call_headers(&tool.tool, &sending.action.definition.input_schema, &params["arguments"]);
    client.idempotency_key = sending.request.headers.get("idempotency-key").cloned();
    let (received, answer) =
        client.exchange("tools/call", params, &repeated, sending.changes_the_world()).await?;
    client.idempotency_key = None;
    client.result(&received, answer, sending.changes_the_world())
}

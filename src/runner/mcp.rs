//! One stdio MCP server, kept running.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Instant;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientRequest};
use rmcp::service::{PeerRequestOptions, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{Peer, RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::api::{self, Api};
use super::claim::{Registered, Work, failed, not_started};
use super::mcp_config::ServerConfig;
use super::{Error, limits};
use crate::scrub::without_image_data;

pub struct Server {
    config: Arc<ServerConfig>,
    /// None while it restarts.
    connection: watch::Receiver<Option<Arc<Connection>>>,
    closing: CancellationToken,
}

struct Connection {
    peer: Peer<RoleClient>,
    skill: Registered,
}

/// Launchers such as `npx` start the server as a child of their own, so the whole group is ended.
struct Process(Child, Option<Pid>);

impl Drop for Process {
    fn drop(&mut self) {
        self.1.map(|group| killpg(group, Signal::SIGKILL));
    }
}

type Started = (Process, RunningService<RoleClient, ()>, Connection);

struct Keeper {
    api: Arc<Api>,
    pool: String,
    config: Arc<ServerConfig>,
}

impl Server {
    pub async fn start(api: Arc<Api>, pool: String, config: ServerConfig) -> Result<Self, Error> {
        let keeper = Keeper { api, pool, config: Arc::new(config) };
        let (first, (publish, connection)) = (keeper.start().await?, watch::channel(None));
        let server = Self { config: keeper.config.clone(), connection, closing: CancellationToken::new() };
        tokio::spawn(keeper.keep(first, publish, server.closing.clone()));
        Ok(server)
    }

    pub async fn close(&self) {
        self.closing.cancel();
        self.connection.clone().wait_for(|_| false).await.ok();
    }

    pub async fn call(&self, work: &Work<'_>) -> Value {
        let (claim, mut connection) = (&work.claim, self.connection.clone());
        let is_open =
            |now: &Option<Arc<Connection>>| now.as_ref().is_some_and(|now| !now.peer.is_transport_closed());
        let opened = async { connection.wait_for(is_open).await.ok()?.clone() };
        let opened = tokio::time::timeout_at(work.start_by.into(), opened).await.ok().flatten();
        let Some(connection) = opened.filter(|_| Instant::now() < work.start_by) else {
            return not_started();
        };
        let tool = match claim.fitting(&connection.skill) {
            Ok(action) => action["runner"]["tool"].as_str().unwrap_or(&claim.action).to_owned(),
            Err(refusal) => return refusal,
        };
        let params = CallToolRequestParams::new(tool)
            .with_arguments(claim.arguments.as_object().cloned().unwrap_or_default());
        let patience =
            claim.timeout() + if claim.is_read() { Default::default() } else { limits::LATE_ANSWER_TIME };
        // rmcp's own `call_tool` may send a call again, to give a tool the input that it asks for.
        let calling = async {
            let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
            let mut options = PeerRequestOptions::with_timeout(patience);
            options.meta =
                serde_json::from_value(json!({"countersign/idempotency-key": claim.idempotency_key})).ok();
            connection.peer.send_request_with_option(request, options).await?.await_response().await
        };
        let answer = tokio::select! {
            answer = calling => answer,
            () = work.unwanted.cancelled(), if claim.is_read() => return failed("The call was canceled."),
        };
        let scrubber = &self.config.scrubber;
        match answer.map(|result| json!(result)) {
            Ok(result) if result["resultType"].as_str().is_some_and(|kind| kind != "complete") => failed(
                "The tool asked for more input part-way, which Countersign does not give. It did not finish.",
            ),
            Ok(result) => json!({"mcp_result": self.scrubbed(result)}),
            Err(error) => {
                failed(format!("The MCP server gave no result: {}", scrubber.text(&error.to_string())))
            }
        }
    }

    /// Only what the tool said is scrubbed: a value such as `content` must not break the envelope.
    fn scrubbed(&self, mut result: Value) -> Value {
        let parts = result["content"].as_array_mut().map(std::mem::take).unwrap_or_default();
        if parts.iter().any(|part| part["type"] == "image") {
            result["structuredContent"] = without_image_data(result["structuredContent"].take());
        }
        let mut room = limits::IMAGE_BYTES.saturating_sub(result["structuredContent"].to_string().len());
        let parts = parts.into_iter().map(|mut part| {
            let pointer = if part.get("resource").is_some() { "/resource/blob" } else { "/data" };
            let bytes = part.pointer_mut(pointer).map(|bytes| std::mem::replace(bytes, "".into()));
            let mut part = self.config.scrubber.value(part);
            // The server keeps only images, and the rest may pass the limit on a request.
            let is_image = [&part["mimeType"], &part["resource"]["mimeType"]]
                .iter()
                .any(|kind| kind.as_str().is_some_and(|kind| kind.starts_with("image/")));
            if let (Some(Value::String(image)), Some(place)) = (bytes, part.pointer_mut(pointer))
                && is_image
                && image.len() <= room
            {
                room -= image.len();
                *place = image.into();
            }
            part
        });
        let structured = self.config.scrubber.value(result["structuredContent"].take());
        json!({"content": parts.collect::<Value>(), "structuredContent": structured, "isError": result["isError"] == true})
    }
}

impl Keeper {
    /// Starts the server, and registers the tools that it has now.
    async fn start(&self) -> Result<Started, Error> {
        let ServerConfig { id, command, args, env, cwd, tools: chosen, overrides, scrubber } = &*self.config;
        let unstarted = |cause: String| {
            Error::Setup(format!("the MCP server `{id}` did not start: {}", scrubber.text(&cause)))
        };
        let mut launch = Command::new(command);
        // In a group of its own, so that Ctrl-C does not reach it before its calls have ended.
        launch.args(args).env_clear().envs(env).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        if let Some(folder) = cwd {
            launch.current_dir(folder);
        }
        let mut child =
            launch.spawn().map_err(|error| unstarted(format!("cannot run `{command}`: {error}")))?;
        let (pipes, group) =
            (child.stdout.take().zip(child.stdin.take()), child.id().map(|id| Pid::from_raw(id as i32)));
        let (process, (read, write)) =
            (Process(child, group), pipes.ok_or_else(|| unstarted("it has no pipes".into()))?);
        let listing = async {
            let transport =
                AsyncRwTransport::new_client(read, write).with_max_line_length(limits::SERVER_MESSAGE_BYTES);
            let service = ().serve(transport).await.map_err(|error| error.to_string())?;
            service.list_all_tools().await.map(|tools| (tools, service)).map_err(|error| error.to_string())
        };
        let listed = timeout(limits::SERVER_START_TIME, listing)
            .await
            .unwrap_or_else(|_| Err("it does not answer".into()));
        let (mut tools, service) = listed.map_err(unstarted)?;
        tools.retain(|tool| {
            chosen.as_ref().is_none_or(|names| names.iter().any(|name| name == "*" || *name == tool.name))
        });

        let runner = json!({"pool": self.pool, "tools": scrubber.value(json!(tools))});
        let import = json!({"id": id, "runner": runner, "overrides": overrides, "replace_overrides": true});
        let imported: Value = api::json(|| self.api.post("/skills/import").json(&import)).await.map_err(
            |error| match error {
                Error::Refused { status, message } => {
                    Error::Refused { status, message: format!("`{id}` was not registered. {message}") }
                }
                other => other,
            },
        )?;
        for skipped in imported["skipped"].as_array().into_iter().flatten() {
            eprintln!("`{id}` leaves out {}: {}", skipped["name"], skipped["reason"]);
        }
        let skill: Registered = serde_json::from_value(imported)?;
        skill.announce();
        let connection = Connection { peer: service.peer().clone(), skill };
        Ok((process, service, connection))
    }

    async fn keep(
        self,
        mut started: Started,
        publish: watch::Sender<Option<Arc<Connection>>>,
        closing: CancellationToken,
    ) {
        let mut pause = limits::FIRST_PAUSE;
        loop {
            let ((mut process, service, connection), since) = (started, Instant::now());
            publish.send_replace(Some(Arc::new(connection)));
            let hang_up = service.cancellation_token();
            tokio::select! {
                _ = service.waiting() => {}
                // Its last answer may still be in the pipe.
                _ = async { process.0.wait().await.ok(); tokio::time::sleep(limits::FIRST_PAUSE).await } => {}
                () = closing.cancelled() => {}
            }
            publish.send_replace(None);
            hang_up.cancel();
            timeout(limits::SERVER_EXIT_TIME, process.0.wait()).await.ok();
            drop(process);
            if since.elapsed() > limits::LONGEST_PAUSE {
                pause = limits::FIRST_PAUSE;
            }
            let Some(next) = closing.run_until_cancelled(self.restart(&mut pause)).await else { return };
            started = next;
        }
    }

    async fn restart(&self, pause: &mut std::time::Duration) -> Started {
        loop {
            tokio::time::sleep(*pause).await;
            *pause = (*pause * 2).min(limits::LONGEST_PAUSE);
            tracing::warn!(server = self.config.id, "an MCP server has ended, and is started again");
            match self.start().await {
                Ok(started) => return started,
                Err(error) => tracing::error!(%error),
            }
        }
    }
}

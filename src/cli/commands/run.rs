//! `countersign run` and `countersign runs`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::cli::client::{Client, encoded, items, query, text};
use crate::cli::exit::{Code, Exit};
use crate::cli::output::{Output, cell, while_busy};
use crate::cli::skill_files::read_document;
use crate::cli::{describe, prompt};

pub fn json_object(given: &str) -> Result<Value, String> {
    serde_json::from_str(given)
        .map(Value::Object)
        .map_err(|error| format!("it must be a JSON object: {error}"))
}

#[derive(Args)]
pub struct Start {
    /// A deployment's name or id, or a Session's id to carry on in it
    to: String,
    /// Left out, it is read from standard input
    message: Option<String>,
    /// Facts for policy and fixed arguments, as a JSON object
    #[arg(long, value_parser = json_object)]
    context: Option<Value>,
    /// Upload a file with the message. May be given more than once
    #[arg(long, value_name = "FILE", conflicts_with = "idempotency_key")]
    attach: Vec<PathBuf>,
    /// Say that nobody untrusted wrote those files, so that they do not taint the Session
    #[arg(long, requires = "attach")]
    trust_attachments: bool,
    /// Only tell the model of those files, for passing to actions
    #[arg(long, requires = "attach")]
    hide_attachments: bool,
    /// A JSON Schema, in JSON or YAML, that the reply must be valid against
    #[arg(long, value_name = "FILE")]
    output_schema: Option<PathBuf>,
    /// Keep waiting while the Run is held for a person
    #[arg(long)]
    wait: bool,
    /// The same key again gives the same Run
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List Runs, newest first (the default)
    List(RunFilter),
    /// Show a Run, its timeline and what its calls gave
    Show {
        id: String,
        /// For an admin: also each request to the model, and its answer
        #[arg(long)]
        turns: bool,
    },
    /// Wait for a Run to end, and print its reply
    Wait { id: String },
    /// End a Run's unsent calls and pending approvals
    Cancel { id: String },
    /// Take back a finished Run's changes
    Undo { id: String },
}

#[derive(Args, Default)]
pub struct Filter {
    #[arg(long)]
    pub status: Option<String>,
    #[arg(long)]
    deployment: Option<String>,
    #[arg(long)]
    session: Option<String>,
    #[arg(long, value_name = "PRINCIPAL")]
    requester: Option<String>,
    /// Words to look for, or an id
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// How many to list [default: 50]
    #[arg(long)]
    limit: Option<usize>,
}

#[derive(Args, Default)]
pub struct RunFilter {
    #[command(flatten)]
    filter: Filter,
    /// Those started at this time or later, as in 2026-03-01T00:00:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Those started before this time
    #[arg(long, value_name = "TIME")]
    before: Option<String>,
    /// Those with a call whose outcome is unknown
    #[arg(long)]
    unsettled: bool,
}

impl Filter {
    pub async fn list(&self, api: &Client, path: &str, more: &[(&str, Option<&str>)]) -> Result<Vec<Value>> {
        let pairs = [
            ("status", self.status.as_deref()),
            ("deployment", self.deployment.as_deref()),
            ("session", self.session.as_deref()),
            ("requester", self.requester.as_deref()),
            ("q", self.search.as_deref()),
        ];
        api.list(&format!("{path}?{}", query(&[&pairs, more].concat())), self.limit.unwrap_or(50)).await
    }
}

pub async fn start(start: Start, output: Output) -> Result<()> {
    let (api, input) = (Client::find()?, start.message.map_or_else(prompt::all_input, Ok)?);
    let field = if crate::domain::common::names::is_id("sess", &start.to) { "session" } else { "deployment" };
    let mut message = json!({field: start.to, "input": input, "context": start.context});
    // Only what is asked for, since an older server would refuse these.
    let schema: Option<Value> = start.output_schema.as_deref().map(read_document).transpose()?;
    let asked = [
        ("output_schema", schema),
        ("trusted_attachments", start.trust_attachments.then_some(true.into())),
        ("show_attachments", start.hide_attachments.then_some(false.into())),
    ];
    asked
        .into_iter()
        .filter_map(|(field, value)| Some((field, value?)))
        .for_each(|(field, value)| message[field] = value);
    if !start.attach.is_empty() {
        let uploads =
            try_join_all(start.attach.iter().map(|file| super::artifact::upload(&api, file))).await?;
        message["attachments"] = uploads.iter().map(|upload| upload["id"].clone()).collect();
    }
    let request = api.request(reqwest::Method::POST, "/runs").json(&message);
    let request = start
        .idempotency_key
        .into_iter()
        .fold(request, |request, key| request.header("idempotency-key", key));
    finish(&api, api.answer(request).await?, start.wait, output).await
}

/// Prints the reply, and exits as the Run stands.
async fn finish(api: &Client, run: Value, until_ended: bool, output: Output) -> Result<()> {
    let run = while_busy(&format!("Waiting for {}", text(&run["id"])), api.settled(run.clone(), until_ended))
        .await?;
    let said = run["reply"].as_str().or(run["interim_reply"].as_str());
    if output.json || said.is_some() {
        output.record(&run, said.unwrap_or_default());
    }
    for made in items(&run["artifacts"]) {
        eprintln!(
            "Made {}. Save it with `countersign artifacts download {} FILE`.",
            text(&made["name"]),
            text(&made["id"])
        );
    }
    let (id, waits_on) = (text(&run["id"]), &run["wake"]["ids"][0]);
    let (code, why) = match (text(&run["status"]), text(&run["wake"]["condition"])) {
        ("completed", _) => return Ok(()),
        ("failed", _) => (Code::Failed, format!("{id} failed with `{}`", text(&run["error"]["code"]))),
        ("canceled", _) => (Code::Failed, format!("{id} was canceled")),
        (_, "approval") => (
            Code::Waiting,
            format!("{id} is held. See why with `countersign approvals show {}`", text(waits_on)),
        ),
        (_, "credential_request") => (
            Code::Waiting,
            format!("{id} needs a credential. Enter it at {}", api.console("chat", &run["session"])),
        ),
        (_, "binding_upgrade") => (Code::Waiting, format!("{id} waits for a binding to drain and upgrade")),
        _ => (Code::Waiting, format!("{id} is queued behind {}", text(&run["blocked_by"]))),
    };
    Err(Exit(code, why).into())
}

pub async fn timeline(api: &Client, id: &str) -> Result<(Value, Vec<Value>)> {
    let run = api.get(&format!("/runs/{}", encoded(id))).await?;
    let events = api.list(&format!("/sessions/{}/events", text(&run["session"])), usize::MAX).await?;
    Ok((run, events))
}

pub async fn run(command: Option<Command>, output: Output) -> Result<()> {
    let (api, path) = (Client::find()?, |id: &str, rest: &str| format!("/runs/{}{rest}", encoded(id)));
    match command.unwrap_or(Command::List(RunFilter::default())) {
        Command::List(RunFilter { filter, since, before, unsettled }) => {
            let columns = [
                ("ID", "/id"),
                ("STATUS", "/status"),
                ("WAITS FOR", "/wake/condition"),
                ("REQUESTER", "/requester"),
                ("STARTED", "/created_at"),
                ("INPUT", "/input"),
            ];
            let more = [
                ("since", since.as_deref()),
                ("before", before.as_deref()),
                ("unsettled", unsettled.then_some("true")),
            ];
            let mut runs = filter.list(&api, "/runs", &more).await?;
            for run in runs.iter_mut().filter(|run| !output.json && run["simulated"] == true) {
                run["status"] = format!("{} (simulated)", run["status"].as_str().unwrap_or_default()).into();
            }
            for run in
                runs.iter_mut().filter(|run| !output.json && run["troubles"]["unknown"].as_u64() > Some(0))
            {
                run["status"] = format!("{} (outcome unknown)", text(&run["status"])).into();
            }
            output.table(&runs, &columns, "No Runs.");
        }
        Command::Show { id, turns } => {
            let (mut run, events) = timeline(&api, &id).await?;
            let calls = api.list(&format!("/action-calls?run={}", encoded(&id)), usize::MAX).await?;
            let mut shown = describe::run(&run, &events) + &describe::outputs(&calls);
            run["action_calls"] = calls.into();
            if turns {
                let turns = api.list(&path(&id, "/turns"), usize::MAX).await?;
                shown.extend(turns.iter().map(describe::turn));
                run["model_turns"] = turns.into();
            }
            output.record(&run, shown);
        }
        Command::Wait { id } => finish(&api, api.get(&path(&id, "")).await?, true, output).await?,
        Command::Cancel { id } => {
            let run = api.post(&path(&id, "/cancel?wait=25&until=ended"), &json!({})).await?;
            output.record(&run, format!("{id} is {}.", cell(&run["status"])));
        }
        Command::Undo { id } => {
            finish(&api, api.post(&path(&id, "/compensate"), &json!({})).await?, false, output).await?
        }
    }
    Ok(())
}

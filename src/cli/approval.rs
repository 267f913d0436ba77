//! `countersign approvals`.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::client::{Client, encoded, text};
use super::describe;
use super::output::{Output, while_busy};
use super::run::{Filter, json_object};

#[derive(Subcommand)]
pub enum Command {
    /// List approvals, pending ones unless --status says otherwise (the default)
    List(Filter),
    /// Show what will be sent, and why it was held
    Show { id: String },
    /// Let the call be sent
    Approve {
        #[command(flatten)]
        decision: Decision,
        /// Send these arguments instead, as a whole JSON object
        #[arg(long, value_parser = json_object)]
        arguments: Option<Value>,
    },
    /// Refuse the call
    Reject(Decision),
    /// Send the call back to the Agent, with --reason saying what to change
    RequestChanges(Decision),
}

#[derive(Args)]
pub struct Decision {
    id: String,
    #[arg(long)]
    reason: Option<String>,
    /// The digest that `show` gave. Needed once someone has edited the call
    #[arg(long)]
    digest: Option<String>,
}

pub async fn run(command: Option<Command>, output: Output) -> Result<()> {
    let api = Client::find()?;
    let (kind, decision, arguments) = match command.unwrap_or(Command::List(Filter::default())) {
        Command::List(mut filter) => {
            let status = filter.status.get_or_insert("pending".into()).clone();
            let columns = [
                ("ID", "/id"),
                ("BINDING", "/binding"),
                ("ACTION", "/action"),
                ("REQUESTER", "/requester"),
                ("EXPIRES", "/expires_at"),
                ("ARGUMENTS", "/arguments"),
            ];
            output.table(
                &filter.list(&api, "/action-approvals").await?,
                &columns,
                &format!("No approvals are {status}."),
            );
            return Ok(());
        }
        Command::Show { id } => {
            let approval = api.get(&format!("/action-approvals/{}", encoded(&id))).await?;
            output.record(
                &approval,
                describe::approval(&approval) + &describe::fields(&[("Digest", &approval["digest"])]),
            );
            return Ok(());
        }
        Command::Approve { decision, arguments } => ("approve", decision, arguments),
        Command::Reject(decision) => ("reject", decision, None),
        Command::RequestChanges(decision) => ("request_changes", decision, None),
    };
    let body = json!({"decision": kind, "reason": decision.reason, "digest": decision.digest, "arguments": arguments});
    let path = format!("/action-approvals/{}/decisions?wait=25", encoded(&decision.id));
    let outcome = while_busy("Deciding", api.post(&path, &body)).await?;
    let (status, run) = (text(&outcome["approval"]["status"]), &outcome["run"]);
    output.record(
        &outcome,
        format!(
            "The approval is {status}, and its Run is {}.\n{}",
            text(&run["status"]),
            text(&run["reply"])
        ),
    );
    Ok(())
}

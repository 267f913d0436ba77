//! `countersign proposals`.

use anyhow::Result;
use clap::Subcommand;
use serde_json::{Value, json};

use crate::cli::client::{Client, encoded, items, text};
use crate::cli::describe::fields;
use crate::cli::exit::{Code, Exit};
use crate::cli::output::{Output, while_busy};

#[derive(Subcommand)]
pub enum Command {
    /// List Skill proposals (the default)
    List,
    /// Show a proposal's text and results
    Show { id: String },
    /// Have a model write a Skill from Sessions of one Agent
    Author {
        #[arg(required = true, value_name = "SESSION")]
        sessions: Vec<String>,
        /// The model routing profile that writes it
        #[arg(long, default_value = "default")]
        profile: String,
        /// What the Skill should be about
        #[arg(long)]
        instructions: Option<String>,
        #[arg(long)]
        name: Option<String>,
    },
    /// Measure the Agent with the Skill and without
    Verify {
        id: String,
        /// Pairs of Sessions [default: 3]
        #[arg(long)]
        trials: Option<u32>,
        #[arg(long)]
        deployment: Option<String>,
        /// Fail unless the Skill beats the baseline
        #[arg(long)]
        require_benefit: bool,
    },
    /// Push a verified proposal to a Skill source, as a branch
    Submit {
        id: String,
        #[arg(long, value_name = "NAME")]
        source: String,
    },
    /// Give a proposal up
    Discard { id: String },
}

pub async fn run(command: Option<Command>, output: Output) -> Result<()> {
    let (api, path) =
        (Client::find()?, |id: &str, rest: &str| format!("/skill-proposals/{}{rest}", encoded(id)));
    let (route, body, goal) = match command.unwrap_or(Command::List) {
        Command::List => {
            let columns = [
                ("ID", "/id"),
                ("STATUS", "/status"),
                ("SKILL", "/skill/name"),
                ("BEATS BASELINE", "/adoption/benefit/beats_baseline"),
                ("UPDATED", "/updated_at"),
                ("DESCRIPTION", "/skill/description"),
            ];
            output.table(&api.list("/skill-proposals", usize::MAX).await?, &columns, "No proposals.");
            return Ok(());
        }
        Command::Show { id } => {
            let proposal = api.get(&path(&id, "")).await?;
            output.record(
                &proposal,
                format!("{}\n{}", summary(&api, &proposal).await?, text(&proposal["skill"]["entry"])),
            );
            return Ok(());
        }
        Command::Author { sessions, profile, instructions, name } => {
            let new = json!({"source_session_ids": sessions, "model_routing_profile_key": profile, "instructions": instructions, "skill_name": name});
            ("/skill-proposals".into(), new, "drafted")
        }
        Command::Verify { id, trials, deployment, require_benefit } => (
            path(&id, "/verify"),
            json!({"trials": trials, "deployment": deployment, "require_benefit": require_benefit}),
            "verified",
        ),
        Command::Submit { id, source } => {
            (path(&id, "/submit"), json!({"skill_source": source}), "submitted")
        }
        Command::Discard { id } => (path(&id, "/discard"), json!({}), "discarded"),
    };
    let mut proposal = api.post(&route, &body).await?;
    let id = text(&proposal["id"]).to_owned();
    while let status @ ("authoring" | "verifying" | "submitting") = text(&proposal["status"]) {
        proposal = while_busy(&format!("{id} is {status}"), api.get(&path(&id, "?wait=25"))).await?;
    }
    output.record(&proposal, summary(&api, &proposal).await?);
    if proposal["status"] == goal {
        Ok(())
    } else {
        Err(Exit(Code::Failed, format!("{id} was not {goal}")).into())
    }
}

async fn summary(api: &Client, proposal: &Value) -> Result<String> {
    let notes = api.get(&format!("/skill-proposals/{}/notes", text(&proposal["id"]))).await?;
    let last = |list: &Value| items(list).last().cloned().unwrap_or_default();
    let result = &last(&proposal["verifications"])["result"];
    Ok(fields(&[
        ("Proposal", &proposal["id"]),
        ("Status", &proposal["status"]),
        ("Skill", &proposal["skill"]["name"]),
        ("Verdict", &result["verdict"]),
        ("Branch", &proposal["submission"]["branch"]),
        (
            "Flagged",
            &(proposal["adoption"]["benefit"]["beats_baseline"] == false)
                .then_some("It no longer beats the baseline.")
                .into(),
        ),
        ("Latest", &last(&notes["data"])["message"]),
    ]))
}

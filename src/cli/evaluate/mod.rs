//! `countersign eval`.

pub mod cases;
mod report;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::apply::{self, Variables};
use super::client::{Client, items, text};
use super::exit::{Code, Exit};
use super::output::{Output, while_busy};
use super::skill_files::{read_document, read_text};
use crate::domain::common::limits;
use crate::domain::policy::policy::Policy;

#[derive(Args)]
pub struct Options {
    deployment: String,
    /// Try what `apply` would make of the deployment with this file, and apply none of it
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    variables: Variables,
    /// Try this version of its Agent
    #[arg(long, value_name = "N")]
    agent_version: Option<i32>,
    /// Try this version of its Team
    #[arg(long, value_name = "N")]
    team_version: Option<i32>,
    /// Try the text of this file as the Agent's instructions
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
    /// Try the models of this profile
    #[arg(long, value_name = "KEY")]
    profile: Option<String>,
    /// Try the policy in this YAML or JSON file
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Replay only this case. May be given more than once
    #[arg(long = "case", value_name = "NAME")]
    cases: Option<Vec<String>>,
    /// How often to replay each case on each side [default: 1]
    #[arg(long, value_name = "N")]
    trials: Option<u32>,
    /// The profile that judges rubrics [default: the live Agent's]
    #[arg(long, value_name = "KEY")]
    grader_profile: Option<String>,
}

pub async fn run(options: Options, output: Output) -> Result<()> {
    let api = Client::find()?;
    let mut change = match &options.file {
        Some(file) => apply::candidate(&api, file, options.variables, &options.deployment).await?,
        None => json!({}),
    };
    let given: [(_, Value); 5] = [
        ("agent_version", options.agent_version.into()),
        ("team_version", options.team_version.into()),
        (
            "instructions",
            options.instructions.map(|file| read_text(&file, limits::INSTRUCTIONS_BYTES)).transpose()?.into(),
        ),
        ("model_routing_profile_key", options.profile.into()),
        ("policy", json!(options.policy.as_deref().map(read_document::<Policy>).transpose()?)),
    ];
    given.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(field, value)| change[field] = value);
    let new = json!({
        "deployment": options.deployment, "change": change, "cases": options.cases, "trials": options.trials,
        "grader_profile": options.grader_profile,
    });
    let mut evaluation = api.post("/evaluations", &new).await?;
    let id = text(&evaluation["id"]).to_owned();
    while evaluation["status"] == "running" {
        let ended =
            items(&evaluation["results"]).iter().filter(|result| !result["outcome"].is_null()).count();
        let progress = format!("{id}: {ended} of {} cases", items(&evaluation["results"]).len());
        evaluation = while_busy(&progress, api.get(&format!("/evaluations/{id}?wait=5"))).await?;
    }
    report::show(&evaluation, output);
    match text(&evaluation["verdict"]) {
        "passed" => Ok(()),
        "regressed" => Err(Exit(Code::Failed, format!("{id} found a regression")).into()),
        "inconclusive" => Err(Exit(Code::Unavailable, format!("{id} could not judge every case")).into()),
        _ => Err(Exit(Code::Unavailable, format!("{id} was canceled")).into()),
    }
}

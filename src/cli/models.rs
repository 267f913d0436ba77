//! `countersign models`.

use anyhow::Result;
use clap::Subcommand;
use serde_json::{Value, json};

use super::client::{Client, encoded, items, text};
use super::describe;
use super::exit::{Code, Exit};
use super::output::{Output, while_busy};
use crate::domain::common::harmless;

#[derive(Subcommand)]
pub enum Command {
    /// List the models of every profile (the default)
    List,
    /// Send each model of a profile one real exchange with a tool, and say what works
    Check {
        #[arg(default_value = "default")]
        profile: String,
    },
}

pub async fn run(command: Option<Command>, output: Output) -> Result<()> {
    let api = Client::find()?;
    let Some(Command::Check { profile }) = command else {
        let mut rows = Vec::new();
        for profile in api.list("/model-routing-profiles", usize::MAX).await? {
            for mut model in items(&profile["models"]).iter().cloned() {
                model["profile"] = profile["key"].clone();
                rows.push(model);
            }
        }
        let columns = [
            ("PROFILE", "/profile"),
            ("MODEL", "/model"),
            ("PROVIDER", "/provider"),
            ("CLOUD", "/cloud"),
            ("$/M IN", "/prices/input"),
            ("$/M OUT", "/prices/output"),
        ];
        output.table(&rows, &columns, "No profiles.");
        return Ok(());
    };
    let path = format!("/model-routing-profiles/{}/check", encoded(&profile));
    let checked = while_busy("Calling each model twice", api.post(&path, &json!({}))).await?;
    output.record(
        &checked,
        items(&checked["models"]).iter().map(describe_check).collect::<Vec<_>>().join("\n"),
    );
    match items(&checked["models"]).iter().filter(|model| model["ok"] != true).count() {
        0 => Ok(()),
        failed => {
            Err(Exit(Code::Failed, format!("{failed} of the models in `{profile}` did not pass")).into())
        }
    }
}

fn describe_check(model: &Value) -> String {
    let heading = format!(
        "{} ({}): {} ms, {}",
        text(&model["model"]),
        text(&model["provider"]),
        model["milliseconds"],
        describe::usage(&model["usage"])
    );
    let steps = items(&model["steps"]).iter().map(|step| {
        let name = text(&step["step"]).replace('_', " ");
        step["message"].as_str().map_or(format!("  ok      {name}"), |why| format!("  FAILED  {name}: {why}"))
    });
    let warnings = items(&model["warnings"]).iter().map(|warning| format!("  note    {}", text(warning)));
    [heading].into_iter().chain(steps).chain(warnings).map(|line| harmless::line(&line) + "\n").collect()
}

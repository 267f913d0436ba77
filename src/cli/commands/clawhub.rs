//! `countersign clawhub`.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::json;

use crate::cli::client::{Client, encoded, items, query, text};
use crate::cli::describe::published;
use crate::cli::exit::{Code, Exit};
use crate::cli::output::{Output, while_busy};

#[derive(Subcommand)]
pub enum Command {
    /// Search the registry
    Search { words: Vec<String> },
    /// Show a Skill, and what it needs that Countersign cannot run
    Show { reference: String },
    /// List a Skill's versions
    Versions { reference: String },
    /// Print one of a Skill's files
    File {
        #[command(flatten)]
        skill: Which,
        #[arg(default_value = "SKILL.md")]
        path: String,
    },
    /// Ask for the registry's verdict
    Verify {
        #[command(flatten)]
        skill: Which,
        /// Hash the installed files again instead
        #[arg(long, conflicts_with = "version")]
        installed: bool,
    },
    /// Add a Skill to the catalog. It runs nothing and binds nothing
    Install {
        #[command(flatten)]
        skill: Which,
        /// Replace stored files that were modified
        #[arg(long)]
        force: bool,
        /// Install only if the files are those whose digest `verify` showed
        #[arg(long, value_name = "DIGEST")]
        source_digest: Option<String>,
    },
    /// List what is installed
    List,
    /// Update one Skill, or all. No binding moves
    Update { reference: Option<String> },
    /// Keep a Skill from being updated or uninstalled
    Pin { reference: String },
    /// Undo pin
    Unpin { reference: String },
    /// Take a Skill out of the catalog
    Uninstall { reference: String },
}

#[derive(Args)]
pub struct Which {
    /// As @owner/slug
    reference: String,
    /// The publisher's version [default: the latest]
    #[arg(long)]
    version: Option<String>,
}

pub fn catalog(reference: &str, rest: &str) -> String {
    format!("/clawhub/catalog/{}{rest}", encoded(reference))
}

pub fn installed(reference: &str, rest: &str) -> String {
    format!("/clawhub/installed/{}{rest}", encoded(reference))
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let (api, nothing) = (Client::find()?, json!({}));
    let ask = async |path: String, body| while_busy("Asking ClawHub", api.post(&path, &body)).await;
    let skill = match command {
        Command::Show { reference } => api.get(&catalog(&reference, "")).await?,
        Command::Verify { skill, installed: true } => {
            ask(installed(&skill.reference, "/verify"), nothing).await?
        }
        Command::Verify { skill, .. } => {
            ask(catalog(&skill.reference, "/verify"), json!({"version": skill.version})).await?
        }
        Command::Install { skill, force, source_digest } => {
            let wanted = json!({"version": skill.version, "force": force, "source_digest": source_digest});
            ask(catalog(&skill.reference, "/install"), wanted).await?
        }
        Command::Update { reference: Some(reference) } => {
            ask(installed(&reference, "/update"), nothing).await?
        }
        Command::Pin { reference } => ask(installed(&reference, "/pin"), nothing).await?,
        Command::Unpin { reference } => ask(installed(&reference, "/unpin"), nothing).await?,
        other => return report(&api, other, output).await,
    };
    output.record(&skill, published(&skill));
    if skill["ok"] == false {
        Err(Exit(Code::Failed, "the registry does not pass this Skill".into()).into())
    } else {
        Ok(())
    }
}

/// The commands whose answer is not one Skill.
async fn report(api: &Client, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Search { words } => {
            let found = api.list(&format!("/clawhub/catalog?q={}", encoded(&words.join(" "))), 50).await?;
            output.table(
                &found,
                &[("SKILL", "/reference"), ("VERSION", "/latest_version"), ("SUMMARY", "/summary")],
                "Nothing was found.",
            );
        }
        Command::Versions { reference } => {
            let columns = [("VERSION", "/version"), ("PUBLISHED", "/created_at"), ("CHANGES", "/changelog")];
            output.table(&api.list(&catalog(&reference, "/versions"), 200).await?, &columns, "No versions.");
        }
        Command::File { skill, path } => {
            let route = catalog(
                &skill.reference,
                &format!("/file?{}", query(&[("path", Some(&path)), ("version", skill.version.as_deref())])),
            );
            let content = api.respond(api.request(Method::GET, &route)).await?.text().await?;
            output.record(&json!({"path": path, "text": content}), &content);
        }
        Command::Update { .. } => {
            let updates =
                while_busy("Updating", api.post("/clawhub/installed/update-all", &json!({}))).await?;
            let updates = items(&updates["data"]);
            output.table(
                updates,
                &[("SKILL", "/reference"), ("OUTCOME", "/outcome"), ("WHY", "/message")],
                "Nothing is installed.",
            );
            if let Some(failed) = updates.iter().find(|update| update["outcome"] == "failed") {
                return Err(
                    Exit(Code::Failed, format!("{} was not updated", text(&failed["reference"]))).into()
                );
            }
        }
        Command::Uninstall { reference } => {
            api.delete(&installed(&reference, "")).await?;
            output.record(&json!({"uninstalled": reference}), format!("Uninstalled {reference}."));
        }
        _ => {
            let columns = [
                ("SKILL", "/reference"),
                ("VERSION", "/provenance/version"),
                ("PINNED", "/pinned"),
                ("CANNOT RUN", "/requirements/programs"),
            ];
            output.table(
                &api.list("/clawhub/installed", usize::MAX).await?,
                &columns,
                "Nothing is installed.",
            );
        }
    }
    Ok(())
}

//! `countersign cases`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use serde_json::{Value, json};

use crate::cli::client::{Client, encoded, items, text};
use crate::cli::output::Output;
use crate::cli::skill_files::read_document;
use crate::domain::authoring::evaluation::expect::Expect;
use crate::domain::common::document::to_yaml;

#[derive(Subcommand)]
pub enum Command {
    /// List a deployment's cases
    List { deployment: String },
    /// Keep a Session as a case. It expects the changes that the Session made, and no others
    Save {
        name: String,
        #[arg(long, value_name = "ID")]
        session: String,
        /// Whose case it is [default: the Session's deployment]
        #[arg(long)]
        deployment: Option<String>,
        /// Also expect this in the last reply. May be given more than once
        #[arg(long, value_name = "TEXT")]
        reply_contains: Vec<String>,
        /// Also have a model judge the conversation by this
        #[arg(long, value_name = "TEXT")]
        rubric: Option<String>,
        /// A YAML or JSON file of expectations, in place of the usual ones
        #[arg(long, value_name = "FILE")]
        expect: Option<PathBuf>,
    },
    /// Show a case's messages and expectations
    Show { deployment: String, name: String },
    /// Delete a case
    Delete { deployment: String, name: String },
}

fn path(deployment: &str, name: &str) -> String {
    format!("/deployments/{}/cases/{}", encoded(deployment), encoded(name))
}

fn describe(case: &Value) -> String {
    let says_something =
        |(_, value): &(&String, &Value)| ![json!(null), json!(false), json!([]), json!({})].contains(value);
    let tidy = |fields: &Value| {
        fields
            .as_object()
            .into_iter()
            .flatten()
            .filter(says_something)
            .map(|(name, value)| (name, value.clone()))
            .collect::<Value>()
    };
    let messages: Value = items(&case["messages"]).iter().map(|message| message["input"].clone()).collect();
    to_yaml(&tidy(&json!({
        "messages": messages, "principal": case["principal"], "context": case["context"], "skill": case["skill"], "expect": tidy(&case["expect"]),
    })))
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let api = Client::find()?;
    match command {
        Command::List { deployment } => {
            let cases = api.list(&format!("/deployments/{}/cases", encoded(&deployment)), usize::MAX).await?;
            let columns = [
                ("NAME", "/name"),
                ("SKILL", "/skill"),
                ("SAVED", "/updated_at"),
                ("FIRST MESSAGE", "/messages/0/input"),
            ];
            output.table(&cases, &columns, "No cases.");
        }
        Command::Save { name, session, deployment, reply_contains, rubric, expect } => {
            let expect: Option<Expect> = expect.as_deref().map(read_document).transpose()?;
            let more = Expect { reply_contains, rubric, ..Expect::default() };
            more.check()?;
            let own = api.get(&format!("/sessions/{}", encoded(&session))).await?;
            let path = path(deployment.as_deref().unwrap_or(text(&own["deployment"])), &name);
            let current = api.find_record(&path).await?.unwrap_or_default();
            let mut case = api
                .put(
                    &path,
                    &json!({"session": session, "expect": expect, "expected_version": current["version"]}),
                )
                .await?;
            if !more.reply_contains.is_empty() || more.rubric.is_some() {
                let mut expect: Expect = serde_json::from_value(case["expect"].clone())?;
                expect.reply_contains.extend(more.reply_contains);
                expect.rubric = more.rubric.or(expect.rubric);
                case =
                    api.put(&path, &json!({"expect": expect, "expected_version": case["version"]})).await?;
            }
            output.record(&case, format!("Saved `{name}`.\n{}", describe(&case)));
        }
        Command::Show { deployment, name } => {
            let case = api.get(&path(&deployment, &name)).await?;
            output.record(&case, describe(&case));
        }
        Command::Delete { deployment, name } => {
            api.delete(&path(&deployment, &name)).await?;
            output.record(&json!({"deleted": name}), format!("Deleted `{name}`."));
        }
    }
    Ok(())
}

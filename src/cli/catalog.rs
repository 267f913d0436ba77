//! The `countersign skill` commands that need a server.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgGroup, Subcommand};
use serde_json::{Value, json};

use super::client::{Client, encoded, items, query, text};
use super::describe::fields;
use super::exit::{Code, Exit};
use super::output::{Output, while_busy};
use super::run::json_object;
use super::skill_files;
use crate::domain::limits;

#[derive(Subcommand)]
pub enum Command {
    /// List the catalog
    List,
    /// Add a folder with a SKILL.md, a zip of one, a SKILL.md alone or a manifest
    Add { path: PathBuf },
    /// Print a Skill as a manifest, or write out the folder that it came from
    Export {
        id: String,
        #[arg(long)]
        source: Option<String>,
        /// [default: the latest]
        #[arg(long)]
        version: Option<String>,
        /// A file or folder that does not exist yet
        #[arg(long = "output", short = 'o', value_name = "PATH")]
        to: Option<PathBuf>,
    },
    /// Make a Skill of an MCP server's tools or an OpenAPI document's operations
    #[command(group = ArgGroup::new("from").required(true))]
    Import {
        id: String,
        #[arg(long, group = "from", value_name = "URL")]
        mcp: Option<String>,
        /// The credential that the MCP server wants
        #[arg(long, conflicts_with = "openapi", value_name = "NAME")]
        credential: Option<String>,
        #[arg(long, group = "from", value_name = "FILE_OR_URL")]
        openapi: Option<String>,
        #[arg(long, conflicts_with = "mcp", value_name = "URL")]
        base_url: Option<String>,
        /// An operationId, or a method and path. May be given more than once [default: all]
        #[arg(long = "operation", conflicts_with = "mcp")]
        operations: Option<Vec<String>>,
        /// By action, as in '{"find": {"effect": "read"}}'
        #[arg(long, value_parser = json_object)]
        overrides: Option<Value>,
    },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let api = Client::find()?;
    let added = match command {
        Command::List => {
            let columns = [
                ("ID", "/id"),
                ("SOURCE", "/source"),
                ("VERSION", "/version"),
                ("DESCRIPTION", "/description"),
            ];
            output.table(&api.list("/skills", usize::MAX).await?, &columns, "No Skills.");
            return Ok(());
        }
        Command::Export { id, source, version, to } => {
            let which = query(&[("source", source.as_deref()), ("version", version.as_deref())]);
            return export(&api.get(&format!("/skills/{}?{which}", encoded(&id))).await?, to, output);
        }
        Command::Add { path } => api
            .answer(skill_files::registration(&api, &path, false)?)
            .await
            .with_context(|| path.display().to_string())?,
        Command::Import { id, mcp, credential, openapi, base_url, operations, overrides } => {
            let mut new = json!({"id": id, "overrides": overrides.unwrap_or(json!({}))});
            match openapi {
                None => new["mcp"] = json!({"url": mcp, "credential": credential}),
                Some(url) if url.contains("://") => {
                    new["openapi"] = json!({"url": url, "base_url": base_url, "operations": operations})
                }
                Some(file) => {
                    let document = skill_files::read_text(file.as_ref(), limits::IMPORT_BYTES)?;
                    new["openapi"] =
                        json!({"document": document, "base_url": base_url, "operations": operations});
                }
            }
            while_busy("Importing", api.post("/skills/import", &new)).await?
        }
    };
    let actions = added["actions"].as_object().into_iter().flat_map(|all| all.keys().cloned()).collect();
    let facts = fields(&[
        ("Skill", &added["id"]),
        ("Source", &added["source"]),
        ("Version", &added["version"]),
        ("Actions", &actions),
    ]);
    output.record(&added, facts + &caveats(&added).join("\n"));
    Ok(())
}

/// What was left out or forgiven in reading a Skill.
pub fn caveats(skill: &Value) -> Vec<String> {
    let skipped = items(&skill["skipped"])
        .iter()
        .map(|each| format!("Skipped `{}`: {}", text(&each["name"]), text(&each["reason"])));
    skipped
        .chain(
            items(&skill["folder"]["warnings"]).iter().map(|warning| format!("Warning: {}", text(warning))),
        )
        .collect()
}

fn export(skill: &Value, to: Option<PathBuf>, output: Output) -> Result<()> {
    let manifest = serde_saphyr::to_string(&skill_files::manifest(skill))?;
    let Some(path) = to else {
        output.record(skill, skill["folder"]["entry"].as_str().unwrap_or(&manifest));
        return Ok(());
    };
    if path.exists() {
        return Err(Exit(
            Code::Conflict,
            format!("{} exists already. Choose another --output", path.display()),
        )
        .into());
    }
    match skill["folder"].is_null() {
        true => {
            std::fs::write(&path, manifest).with_context(|| format!("cannot write {}", path.display()))?
        }
        false => skill_files::write_folder(skill, &path)?,
    }
    output.record(&json!({"written": path}), format!("Wrote {}.", path.display()));
    Ok(())
}

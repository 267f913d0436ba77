//! What a file would change in one deployment, as the `change` of an evaluation.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::change::Verb;
use super::{Choices, File, Pass, Variables};
use crate::cli::client::{Client, text};
use crate::cli::exit::bad_input;
use crate::cli::output::while_busy;
use crate::cli::skill_files;
use crate::domain::common::limits;

pub async fn candidate(api: &Client, path: &Path, variables: Variables, name: &str) -> Result<Value> {
    let (text, given) = (skill_files::read_text(path, limits::IMPORT_BYTES)?, variables.given()?);
    let comparing = async {
        let file = File::read(&text, &given)?;
        let mut plan = Pass::new(api, path.parent().unwrap_or(Path::new(".")), Choices::default(), true);
        plan.make(&file).await?;
        plan.as_candidate(&file, name).await
    };
    while_busy("Comparing", comparing).await.with_context(|| path.display().to_string())
}

impl Pass<'_> {
    fn changes(&self, record: &str) -> bool {
        self.changes.iter().any(|change| change.record == record && change.change != Verb::Unchanged)
    }

    /// After a dry pass.
    async fn as_candidate(&self, file: &File, name: &str) -> Result<Value> {
        let declared = file
            .deployments
            .get(name)
            .ok_or_else(|| bad_input(format!("its `deployments` do not have `{name}`")))?;
        let (live, wanted) = (
            self.api.get(&format!("/deployments/{name}")).await?,
            &self.records[&format!("deployments.{name}")],
        );
        let mut change = json!({});
        for field in ["policy", "limits"].into_iter().filter(|field| wanted[field] != live[field]) {
            change[field] = wanted[field].clone();
        }
        if self.changes.iter().any(|change| {
            change.record.starts_with(&format!("deployments.{name}.cases."))
                && change.change != Verb::Unchanged
        }) {
            eprintln!(
                "The file's cases differ from the server's, which are the ones replayed. Apply them first, without the change."
            );
        }

        let mut profiles = Vec::new();
        if let Some(team) = &declared.team {
            if declared.team_version.is_none() && self.changes(&format!("teams.{team}")) {
                return Err(bad_input(format!(
                    "the Team `{team}` or one of its Agents has changed. Apply the file with the deployment's `team_version` held, and then use --team-version"
                )));
            }
            if wanted["team_version"] != live["team_version"] {
                change["team_version"] = wanted["team_version"].clone();
            }
            profiles.extend(file.profiles.keys().cloned());
        } else if let Some(named) = &declared.agent {
            let mut agent = self.named("agents", "/agents", named).await?;
            if declared.agent_version.is_none() && self.changes(&format!("agents.{named}")) {
                let deployed =
                    self.api.get(&format!("/agents/{named}/versions/{}", live["agent_version"])).await?;
                let fields = ["instructions", "model_routing_profile_key", "output_schema"].into_iter();
                for field in fields.filter(|field| agent[field] != deployed[field]) {
                    change[field] = agent[field].clone();
                }
            } else {
                agent =
                    self.api.get(&format!("/agents/{named}/versions/{}", wanted["agent_version"])).await?;
                if wanted["agent_version"] != live["agent_version"] {
                    change["agent_version"] = wanted["agent_version"].clone();
                }
            }
            profiles.push(text(&agent["model_routing_profile_key"]).into());
        }
        for key in profiles.iter().filter(|key| self.changes(&format!("profiles.{key}"))) {
            change["profiles"][key] = json!({"models": file.profiles[key].models});
        }

        for binding in declared.bindings.keys() {
            let record = format!("deployments.{name}.bindings.{binding}");
            if self.changes(&record) {
                let unread =
                    || bad_input(format!("`{record}` can be tried only once its Skill is in the catalog"));
                let (body, skill) = self.wanted_bindings.get(&record).ok_or_else(unread)?;
                change["bindings"][binding] = body.clone();
                if self.changes(&format!("skills.{}", skill.id)) {
                    change["manifests"][binding] = skill_files::manifest(&json!(skill));
                }
            }
        }
        Ok(change)
    }
}

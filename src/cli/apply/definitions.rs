//! Applies credentials, profiles, Agents, Teams and deployments.

use anyhow::Result;
use serde_json::{Value, json};

use super::change::{Change, Verb};
use super::{Pass, file};
use crate::cli::client::{items, text};
use crate::cli::commands::credential::SERVICE_ACCOUNT;
use crate::cli::exit::bad_input;
use crate::domain::access::credential::parse_origins;
use crate::domain::catalog::arguments::compile_schema;
use crate::domain::deployment::deployment::Mode;
use crate::domain::deployment::profile::SaveProfile;

impl Pass<'_> {
    /// A secret cannot be read back to compare, so it is sent only when the server needs it.
    pub(super) async fn credential(&mut self, name: &str, declared: &file::Credential) -> Result<()> {
        let (path, kind) = (format!("/credentials/{name}"), declared.kind.as_deref().unwrap_or("token"));
        crate::domain::common::document::typed::<crate::domain::access::credential::CredentialKind>(
            kind.into(),
        )?;
        if declared.env.is_some() && !matches!(kind, "token" | "oauth" | SERVICE_ACCOUNT) {
            return Err(bad_input(
                "`env` is for the kinds `token`, `oauth` and `google_service_account`. Leave it out to be asked for the secret",
            ));
        }
        let mut wanted = json!({
            "kind": kind, "label": declared.label.as_deref().unwrap_or(name),
            "origins": parse_origins(&declared.origins)?, "oauth": declared.oauth,
        });
        let current = self.api.find_record(&path).await?;
        let change = Change::between(&format!("credentials.{name}"), current.as_ref(), &wanted);
        if current.as_ref().is_none_or(|current| {
            ["kind", "origins", "oauth"].iter().any(|field| current[field] != wanted[field])
        }) {
            wanted["secret"] = self.secrets.entry(name.into()).or_default().clone();
        }
        self.save(change, &path, None, current, wanted).await
    }

    pub(super) async fn profile(&mut self, key: &str, declared: &SaveProfile) -> Result<()> {
        declared.check()?;
        for name in declared.models.iter().filter_map(|model| model.credential.as_ref()) {
            self.named("credentials", "/credentials", name).await?;
        }
        let (path, wanted) = (format!("/model-routing-profiles/{key}"), json!({"models": declared.models}));
        let current = self.api.find_record(&path).await?;
        self.save(
            Change::between(&format!("profiles.{key}"), current.as_ref(), &wanted),
            &path,
            None,
            current,
            wanted,
        )
        .await
    }

    pub(super) async fn agent(&mut self, name: &str, declared: &file::Agent) -> Result<()> {
        let profile = declared.model_routing_profile_key.as_deref().unwrap_or("default");
        self.named("profiles", "/model-routing-profiles", profile).await?;
        declared
            .output_schema
            .iter()
            .try_for_each(|schema| compile_schema("output_schema", schema).map(drop))?;
        let mut wanted = json!({
            "name": name, "description": declared.description,
            "instructions": declared.instructions, "model_routing_profile_key": profile,
        });
        let path = format!("/agents/{name}");
        let current = self.api.find_record(&path).await?;
        // Left out where neither side has one, since an older server would refuse it.
        if declared.output_schema.is_some()
            || current.as_ref().is_some_and(|current| !current["output_schema"].is_null())
        {
            wanted["output_schema"] = json!(declared.output_schema);
        }
        self.save(
            Change::between(&format!("agents.{name}"), current.as_ref(), &wanted),
            &path,
            Some("/agents"),
            current,
            wanted,
        )
        .await
    }

    pub(super) async fn team(&mut self, name: &str, declared: &file::Team) -> Result<()> {
        let mut members = Vec::new();
        for member in &declared.members {
            let latest = self.named("agents", "/agents", &member.agent).await?["version"].take();
            members.push(json!({"agent": member.agent, "agent_version": version(member.agent_version, latest)?, "role": member.role}));
        }
        if !declared.members.iter().any(|member| member.agent == declared.lead) {
            return Err(bad_input("`lead` must be one of `members`"));
        }
        let wanted = json!({
            "name": name, "description": declared.description, "instructions": declared.instructions,
            "lead": declared.lead, "members": members,
        });
        let path = format!("/teams/{name}");
        let current = self.api.find_record(&path).await?;
        let change =
            Change::between(&format!("teams.{name}"), current.as_ref().map(by_name).as_ref(), &wanted);
        self.save(change, &path, Some("/teams"), current, wanted).await
    }

    pub(super) async fn deployment(&mut self, name: &str, declared: &file::Deployment) -> Result<()> {
        declared.policy.compile()?;
        declared.limits.check()?;
        let worker = match (&declared.agent, &declared.team, declared.agent_version, declared.team_version) {
            (Some(agent), None, pinned, None) => Some(("agent", agent, pinned)),
            (None, Some(team), None, pinned) => Some(("team", team, pinned)),
            (None, None, None, None) => None,
            _ => {
                return Err(bad_input(
                    "give either `agent`, with any `agent_version`, or `team`, with any `team_version`",
                ));
            }
        };
        let (path, mut wanted) = (format!("/deployments/{name}"), json!({"name": name}));
        let mut current = self.api.find_record(&path).await?;
        let cannot_change = |field| {
            bad_input(format!("a deployment's `{field}` cannot change. Give the deployment another name"))
        };
        if let Some((field, worker, pinned)) = worker {
            let latest =
                self.named(&format!("{field}s"), &format!("/{field}s"), worker).await?["version"].take();
            (wanted[field], wanted[format!("{field}_version")]) =
                (worker.as_str().into(), version(pinned, latest)?);
            if let Some(current) = &mut current {
                let its = self
                    .api
                    .find_record(&format!("/{field}s/{}", text(&current[field])))
                    .await?
                    .unwrap_or_default();
                // A Team's deployment has its lead as its `agent`.
                let loses_its_team = declared.team.is_none() && !current["team"].is_null();
                if loses_its_team || its["name"] != *worker && its["id"] != *worker {
                    return Err(cannot_change(field));
                }
                current[field] = worker.as_str().into();
            }
        } else if current.as_ref().is_some_and(|current| !current["agent"].is_null()) {
            return Err(cannot_change("agent"));
        }
        (wanted["policy"], wanted["limits"]) = (json!(declared.policy), json!(declared.limits));
        // Left out where neither side observes, since an older server would refuse it.
        if declared.mode == Mode::Observe
            || current.as_ref().is_some_and(|current| current["mode"] == "observe")
        {
            wanted["mode"] = json!(declared.mode);
        }
        if current.as_ref().is_some_and(|current| current["retired"] == true) {
            wanted["retired"] = false.into();
        }
        if current.as_ref().is_some_and(|current| current["policy"] != wanted["policy"]) {
            self.draft(name)["policy"] = wanted["policy"].clone();
        }
        let record = format!("deployments.{name}");
        let mut change = Change::between(&record, current.as_ref(), &wanted);
        wanted["managed_by"] = json!(self.owner);
        if change.change != Verb::Create && current.as_ref().is_some_and(|current| current["paused"] == true)
        {
            change.notes.push("It is paused, and stays so.".into());
        }
        if declared.mode == Mode::Observe {
            change.notes.push("It only observes: no call of an outside agent is held or denied.".into());
        }
        self.save(change, &path, Some("/deployments"), current, wanted).await?;
        self.claim(&record, &path).await
    }

    /// Once its bindings have been applied.
    pub(super) async fn warn_of_policy(&mut self, name: &str, declared: &file::Deployment) -> Result<()> {
        let warnings = match self.is_dry {
            true => self.granted.warnings(&declared.policy.compile()?),
            false => items(&self.api.get(&format!("/deployments/{name}")).await?["warnings"])
                .iter()
                .map(|one| text(one).into())
                .collect(),
        };
        let record = format!("deployments.{name}");
        if let Some(change) = self.changes.iter_mut().find(|change| change.record == record) {
            change.notes.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
        }
        Ok(())
    }
}

/// A Team with its Agents named as the file names them.
fn by_name(team: &Value) -> Value {
    let (mut named, members) = (team.clone(), items(&team["members"]));
    named["lead"] =
        members.iter().find(|member| member["agent"] == team["lead"]).map(|lead| lead["name"].clone()).into();
    named["members"] = members.iter().map(|member| json!({"agent": member["name"], "agent_version": member["agent_version"], "role": member["role"]})).collect();
    named
}

fn version(pinned: Option<i32>, latest: Value) -> Result<Value> {
    match pinned {
        Some(pinned) if pinned < 1 || Some(pinned.into()) > latest.as_i64() => {
            Err(bad_input(format!("there is no version {pinned}: the latest is {latest}")))
        }
        _ => Ok(pinned.map_or(latest, Value::from)),
    }
}

//! Importing a service that describes itself: what is asked, and what the operator says of each action.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::error::{Result, require};
use super::manifest::{Action, Compensation, Effect, Evidence, Idempotency, Manifest};
use super::names::listed;
use super::skill::Skill;
use super::{json, limits};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewSkillImport, examples(json!({
    "id": "crm",
    "mcp": {"url": "https://crm.example.com/mcp"},
    "overrides": {"find": {"effect": "read"}}
})))]
pub struct NewImport {
    pub id: String,
    /// The default is the service's own.
    pub description: Option<String>,
    pub instructions: Option<String>,
    /// Give this or `openapi`.
    pub mcp: Option<McpImport>,
    pub openapi: Option<OpenApiImport>,
    /// By action. They add to those of earlier imports, and null forgets an action's.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, Override>)]
    pub overrides: BTreeMap<String, Option<Override>>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct McpImport {
    /// The server's streamable HTTP endpoint.
    pub url: String,
    /// Used to read the tools, and by bindings that name no other.
    pub credential: Option<String>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenApiImport {
    /// The document as an object, or as JSON or YAML text. Give this or `url`.
    pub document: Option<Value>,
    pub url: Option<String>,
    /// The default is the document's first server.
    pub base_url: Option<String>,
    /// Each an `operationId`, or a method and path such as `GET /orders/{id}`. The default is all.
    pub operations: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ActionOverride)]
pub struct Override {
    pub effect: Option<Effect>,
    pub untrusted_output: Option<bool>,
    pub idempotency: Option<Idempotency>,
    pub timeout_seconds: Option<u32>,
    pub requires_evidence: Option<Vec<Evidence>>,
    pub compensation: Option<Compensation>,
}

pub type Overrides = BTreeMap<String, Override>;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ImportedSkill {
    #[serde(flatten)]
    pub skill: Skill,
    /// What could not be imported.
    pub skipped: Vec<Skipped>,
    /// All that now apply, and that the next import will keep.
    #[schema(value_type = BTreeMap<String, Override>)]
    pub overrides: Overrides,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = SkippedAction)]
pub struct Skipped {
    /// The operation or tool.
    pub name: String,
    pub reason: String,
}

/// A manifest in the making, which leaves out what would not pass.
pub struct Draft {
    pub manifest: Manifest,
    pub skipped: Vec<Skipped>,
}

impl Draft {
    pub fn new(id: &str, description: &str) -> Self {
        let description = json::clip(description.trim(), limits::DESCRIPTION_BYTES).into();
        let manifest = Manifest {
            id: id.into(),
            description,
            instructions: None,
            files: BTreeMap::new(),
            credentials: BTreeMap::new(),
            actions: BTreeMap::new(),
        };
        Self { manifest, skipped: Vec::new() }
    }

    /// `name` is the service's own, and is changed only as far as an action's name must be.
    pub fn offer(&mut self, name: &str, read: impl FnOnce(&mut Manifest) -> Result<Action, String>) {
        let legal = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        let legal = json::clip(&legal, 120);
        let mut names = [legal.to_owned()].into_iter().chain((2..).map(|count| format!("{legal}_{count}")));
        let free = names.find(|name| !self.manifest.actions.contains_key(name)).unwrap_or_default();
        let action = match self.manifest.actions.len() < limits::ACTIONS_PER_SKILL {
            true => read(&mut self.manifest),
            false => Err(format!(
                "A Skill may have at most {} actions. Choose among them.",
                limits::ACTIONS_PER_SKILL
            )),
        };
        match action.and_then(|action| {
            self.manifest.check_action(&free, &action).map(|()| action).map_err(|error| error.message)
        }) {
            Ok(action) => drop(self.manifest.actions.insert(free, action)),
            Err(reason) => self.skip(name, reason),
        }
    }

    pub fn skip(&mut self, name: &str, reason: String) {
        self.skipped.push(Skipped { name: json::clip(name, limits::SHORT_TEXT_BYTES).into(), reason });
    }

    /// Adds the request's overrides to those that were `kept`, and applies them all.
    pub fn apply(&mut self, given: BTreeMap<String, Option<Override>>, kept: &mut Overrides) -> Result<()> {
        let why: String = self
            .skipped
            .iter()
            .take(3)
            .map(|skipped| format!(" `{}`: {}", skipped.name, skipped.reason))
            .collect();
        require!(!self.manifest.actions.is_empty(), "There is nothing that can be imported.{why}");
        let actions = &mut self.manifest.actions;
        for (name, new) in given {
            let old = kept.remove(&name).unwrap_or_default();
            let Some(new) = new else { continue };
            require!(
                actions.contains_key(&name),
                "`overrides` has `{name}`, but the actions are {}.",
                listed(actions.keys())
            );
            kept.insert(name, new.over(old));
        }
        for (name, action) in actions {
            kept.get(name).cloned().unwrap_or_default().apply(action);
        }
        let Manifest { credentials, actions, .. } = &mut self.manifest;
        credentials.retain(|slot, _| {
            actions.values().any(|action| action.auth().is_some_and(|auth| auth.credential == *slot))
        });
        self.manifest.check()
    }
}

impl Override {
    fn over(self, old: Self) -> Self {
        Self {
            effect: self.effect.or(old.effect),
            untrusted_output: self.untrusted_output.or(old.untrusted_output),
            idempotency: self.idempotency.or(old.idempotency),
            timeout_seconds: self.timeout_seconds.or(old.timeout_seconds),
            requires_evidence: self.requires_evidence.or(old.requires_evidence),
            compensation: self.compensation.or(old.compensation),
        }
    }

    fn apply(self, action: &mut Action) {
        action.effect = self.effect.unwrap_or(action.effect);
        action.untrusted_output = self.untrusted_output.unwrap_or(action.untrusted_output);
        action.idempotency = self.idempotency.unwrap_or(action.idempotency);
        action.timeout_seconds = self.timeout_seconds;
        action.requires_evidence = self.requires_evidence.unwrap_or_default();
        action.compensation = self.compensation;
    }
}

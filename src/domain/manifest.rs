//! Skill manifests, and the checks that they pass on entry to the catalog.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::error::{Error, Result, require};
use super::http_action::HttpAction;
use super::http_action::HttpAuth;
use super::mcp::McpAction;
use super::names::{check_count, check_name_pattern, check_text, listed};
use super::{arguments, limits, observation};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "id": "payments", "description": "Look up orders.",
    "actions": {"get_order": {
        "description": "Read one order.", "effect": "read",
        "input_schema": {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]},
        "http": {"method": "GET", "url": "https://pay.example.com/orders/{order_id}"}
    }}
})))]
pub struct Manifest {
    pub id: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// Text files, by path, that the model can load on demand.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// Slots that a binding fills with credentials.
    #[serde(default)]
    pub credentials: BTreeMap<String, CredentialSlot>,
    #[serde(default)]
    pub actions: BTreeMap<String, Action>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CredentialSlot {
    #[serde(default)]
    pub label: String,
    /// The credential that a binding gets if it names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
    External,
    Destructive,
    /// Touches only Countersign's own database. For built-in Skills.
    Internal,
}

impl Effect {
    pub fn changes_the_world(self) -> bool {
        !matches!(self, Self::Read | Self::Internal)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Idempotency {
    #[default]
    None,
    /// The service honours `Idempotency-Key`.
    Keyed,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub description: String,
    pub effect: Effect,
    #[serde(default)]
    pub idempotency: Idempotency,
    /// A JSON Schema. The default takes no arguments.
    #[serde(default = "no_arguments")]
    #[schema(value_type = Object)]
    pub input_schema: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<u32>,
    /// Whether the result may hold text from strangers, which taints the Session.
    #[serde(default)]
    pub untrusted_output: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires_evidence: Vec<Evidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compensation: Option<Compensation>,
    /// An action has this or `mcp`, except in built-in Skills.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<HttpAction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp: Option<McpAction>,
}

fn no_arguments() -> Value {
    json!({"type": "object", "properties": {}, "additionalProperties": false})
}

/// An earlier successful call that the Session must have.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub action: String,
    /// Arguments that must be equal in both calls.
    #[serde(default)]
    pub matching: Vec<String>,
}

/// The action that undoes a call.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Compensation {
    pub action: String,
    /// For each argument, a JSON Pointer into the call: `/output/…` or `/arguments/…`.
    #[serde(default)]
    pub arguments: BTreeMap<String, String>,
}

impl Action {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.unwrap_or(limits::DEFAULT_ACTION_SECONDS).into())
    }

    /// Where its calls go, if that is fixed. `base_url` is the binding's.
    pub fn origin(&self, base_url: Option<&str>) -> Option<String> {
        match &self.mcp {
            Some(mcp) => mcp.endpoint().origin(base_url),
            None => self.http.as_ref()?.origin(base_url),
        }
    }

    pub fn auth(&self) -> Option<&HttpAuth> {
        match &self.mcp {
            Some(mcp) => mcp.auth.as_ref(),
            None => self.http.as_ref()?.auth.as_ref(),
        }
    }

    /// With nothing set but what every action needs.
    pub fn plain(description: &str, effect: Effect, input_schema: Value) -> Self {
        Self {
            description: super::json::clip(description.trim(), limits::DESCRIPTION_BYTES).into(),
            effect,
            idempotency: Idempotency::None,
            input_schema,
            output_schema: None,
            timeout_seconds: None,
            untrusted_output: false,
            requires_evidence: Vec::new(),
            compensation: None,
            http: None,
            mcp: None,
        }
    }

    pub fn takes(&self, argument: &str) -> bool {
        self.input_schema["properties"].get(argument).is_some()
    }
}

pub fn check_path(path: &str) -> Result<()> {
    require!(
        path.len() <= limits::SHORT_TEXT_BYTES
            && !path.contains(|c: char| c.is_control() || c == '\\')
            && path.split('/').all(|part| !matches!(part, "" | "." | "..")),
        "`files` has the path `{path}`. Use a relative path that stays in the folder, such as `references/fees.md`."
    );
    Ok(())
}

impl Manifest {
    pub fn check(&self) -> Result<()> {
        check_name_pattern("id", &self.id)?;
        require!(self.id != "import", "The `id` `import` is reserved. Choose another.");
        check_text("description", &self.description, limits::DESCRIPTION_BYTES)?;
        match &self.instructions {
            Some(text) => check_text("instructions", text, limits::INSTRUCTIONS_BYTES)?,
            None => require!(!self.actions.is_empty(), "A Skill needs `actions`, `instructions` or both."),
        }
        check_count("files", self.files.len(), limits::FILES_PER_SKILL)?;
        self.files.keys().try_for_each(|path| check_path(path))?;
        check_count("credentials", self.credentials.len(), limits::LIST_ITEMS)?;
        check_count("actions", self.actions.len(), limits::ACTIONS_PER_SKILL)?;
        self.actions.iter().try_for_each(|(name, action)| self.check_action(name, action))
    }

    pub fn check_action(&self, name: &str, action: &Action) -> Result<()> {
        let field = format!("actions.{name}");
        require!(
            (1..=128).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)),
            "The name of `{field}` must have 1 to 128 letters, digits, `.`, `_` or `-`."
        );
        check_text(&format!("{field}.description"), &action.description, limits::DESCRIPTION_BYTES)?;
        require!(
            action.effect != Effect::Internal,
            "`{field}.effect` must be read, write, external or destructive: `internal` is for built-in Skills."
        );
        require!(
            action.timeout_seconds.is_none_or(|seconds| (1..=limits::ACTION_SECONDS).contains(&seconds)),
            "`{field}.timeout_seconds` must be from 1 to {}.",
            limits::ACTION_SECONDS
        );
        arguments::compile_schema(&format!("{field}.input_schema"), &action.input_schema)?;
        require!(
            action.input_schema.get("type").is_none_or(|kind| kind == "object"),
            "`{field}.input_schema` must have `type: object`."
        );
        if let Some(stray) = arguments::stray_property(&action.input_schema) {
            return Err(Error::malformed(format!(
                "`{field}.input_schema.{stray}` looks like an argument, and checks nothing there. Put it under `properties`."
            )));
        }
        observation::check_declarations(&format!("{field}.input_schema"), &action.input_schema)?;
        if let Some(schema) = &action.output_schema {
            arguments::compile_schema(&format!("{field}.output_schema"), schema)?;
        }
        match (&action.http, &action.mcp) {
            (Some(http), None) => http.check(&format!("{field}.http"), action, self)?,
            (None, Some(mcp)) => mcp.check(&format!("{field}.mcp"), action, self)?,
            (None, None) => {
                return Err(Error::malformed(format!(
                    "`{field}.http` is missing. It says how to call the service."
                )));
            }
            _ => return Err(Error::malformed(format!("`{field}` takes `http` or `mcp`, not both."))),
        }
        for evidence in &action.requires_evidence {
            self.check_evidence(&format!("{field}.requires_evidence"), name, action, evidence)?;
        }
        match &action.compensation {
            Some(compensation) => {
                self.check_compensation(&format!("{field}.compensation"), action, compensation)
            }
            None => Ok(()),
        }
    }

    fn named_action(&self, field: &str, name: &str) -> Result<&Action> {
        self.actions.get(name).ok_or_else(|| {
            Error::malformed(format!(
                "`{field}` names the action `{name}`, but this Skill has {}.",
                listed(self.actions.keys())
            ))
        })
    }

    fn check_evidence(&self, field: &str, name: &str, action: &Action, evidence: &Evidence) -> Result<()> {
        let earlier = self.named_action(field, &evidence.action)?;
        require!(evidence.action != name, "`{field}` names the action itself, which could then never run.");
        for argument in &evidence.matching {
            require!(
                action.takes(argument) && earlier.takes(argument),
                "`{field}` matches on `{argument}`, which must be a property of both input schemas."
            );
        }
        Ok(())
    }

    fn check_compensation(&self, field: &str, action: &Action, compensation: &Compensation) -> Result<()> {
        let undo = self.named_action(field, &compensation.action)?;
        for (argument, pointer) in &compensation.arguments {
            require!(
                undo.takes(argument),
                "`{field}.arguments` has `{argument}`, which `{}` does not take.",
                compensation.action
            );
            let points_at_the_call = match pointer.split('/').collect::<Vec<_>>()[..] {
                ["", "output", ..] => true,
                ["", "arguments", own, ..] => action.takes(own),
                _ => false,
            };
            require!(
                points_at_the_call,
                "`{field}.arguments.{argument}` must point at the call's output or one of its arguments, as in `/output/id` or `/arguments/order_id`."
            );
        }
        Ok(())
    }
}

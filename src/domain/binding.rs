//! Bindings: the only thing that grants an action.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::address::check_base_url;
use super::error::{Result, require};
use super::expression::Expression;
use super::names::{check_count, check_name, listed};
use super::skill::{Skill, SkillRef};
use super::upgrade::SkillUpgrade;
use super::{DateTime, api_skill, card, discovery, json, limits, mail};

/// The binding under which the built-in `context` Skill is offered.
pub const CONTEXT_BINDING: &str = "countersign";

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Binding {
    pub name: String,
    pub deployment: String,
    pub skill: SkillRef,
    pub actions: Vec<String>,
    pub credentials: BTreeMap<String, String>,
    pub base_url: Option<String>,
    #[schema(value_type = Object)]
    pub config: Value,
    pub fixed_arguments: BTreeMap<String, String>,
    pub disabled: bool,
    /// Set while the binding drains: new calls wait, and the upgrade is applied when the old ones have ended.
    pub pending_upgrade: Option<SkillUpgrade>,
    /// Its latest changes, oldest first.
    #[serde(default)]
    pub history: Vec<BindingChange>,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = BindingChangeKind)]
pub enum ChangeKind {
    Saved,
    Disabled,
    Enabled,
    Upgraded,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct BindingChange {
    pub change: ChangeKind,
    /// The binding's version after it.
    pub version: i32,
    pub principal: String,
    pub skill_upgrade: Option<SkillUpgrade>,
    pub created_at: DateTime,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "skill": {"id": "payments", "source": "local", "version": 1},
    "actions": ["get_order", "refund"], "credentials": {"api_key": "payments-key"}
})))]
pub struct SaveBinding {
    /// Once the binding exists, only an upgrade changes it.
    pub skill: SkillRef,
    /// The actions to grant. Leave it out for a Skill that has only instructions.
    #[serde(default)]
    pub actions: Vec<String>,
    /// For each of the Skill's slots, a credential's name, or `personal:website_login` for each user's own login.
    #[serde(default)]
    pub credentials: BTreeMap<String, String>,
    /// Replaces the scheme and host of the Skill's URLs, as for staging.
    pub base_url: Option<String>,
    /// Settings that `fixed_arguments` can read.
    #[serde(default = "json::empty_object")]
    #[schema(value_type = Object)]
    pub config: Value,
    /// Arguments hidden from the model, each a CEL expression over `context`, `principal` and `config`.
    #[serde(default)]
    pub fixed_arguments: BTreeMap<String, String>,
    /// Left out, a disabled binding stays disabled.
    pub disabled: Option<bool>,
    pub expected_version: Option<i32>,
}

impl SaveBinding {
    pub fn plain(skill: SkillRef, actions: Vec<String>, credentials: BTreeMap<String, String>) -> Self {
        Self {
            skill,
            actions,
            credentials,
            base_url: None,
            config: json::empty_object(),
            fixed_arguments: BTreeMap::new(),
            disabled: None,
            expected_version: None,
        }
    }
}

impl Binding {
    /// A binding that is never stored.
    pub fn implied(name: &str, deployment: &str, skill: &Skill, actions: Vec<String>) -> Self {
        Self {
            name: name.into(),
            deployment: deployment.into(),
            skill: skill.reference(),
            actions,
            credentials: BTreeMap::new(),
            base_url: None,
            config: json::empty_object(),
            fixed_arguments: BTreeMap::new(),
            disabled: false,
            pending_upgrade: None,
            history: Vec::new(),
            updated_at: skill.created_at,
            version: 1,
        }
    }

    /// Makes this the binding's next version.
    pub fn record(
        &mut self,
        change: ChangeKind,
        principal: &str,
        skill_upgrade: Option<SkillUpgrade>,
        now: DateTime,
    ) {
        (self.version, self.updated_at, self.pending_upgrade) = (self.version + 1, now, None);
        self.history.push(BindingChange {
            change,
            version: self.version,
            principal: principal.into(),
            skill_upgrade,
            created_at: now,
        });
        self.history.drain(..self.history.len().saturating_sub(limits::BINDING_HISTORY));
    }

    pub fn check(&self, skill: &Skill) -> Result<()> {
        check_name("binding name", &self.name)?;
        require!(
            !self.name.contains("__") && !self.name.ends_with('_'),
            "A binding's name must not contain `__` or end in `_`: tools are named `<binding>__<action>`."
        );
        require!(
            self.name != CONTEXT_BINDING,
            "The binding name `{CONTEXT_BINDING}` is reserved. Choose another."
        );
        require!(
            !self.actions.is_empty() || skill.instructions.is_some(),
            "`actions` must list what to grant. This Skill has {}.",
            listed(skill.actions.keys())
        );
        for (index, name) in self.actions.iter().enumerate() {
            require!(
                skill.actions.contains_key(name),
                "`actions` has `{name}`, but this Skill has {}.",
                listed(skill.actions.keys())
            );
            require!(!self.actions[..index].contains(name), "`actions` lists `{name}` twice.");
            if let Some(auth) = skill.actions[name].auth() {
                let slot = &auth.credential;
                require!(
                    self.credentials.contains_key(slot),
                    "`credentials.{slot}` is missing, and `{name}` needs it."
                );
            }
            for evidence in &skill.actions[name].requires_evidence {
                let needed = &evidence.action;
                require!(
                    self.actions.contains(needed),
                    "`actions` must also have `{needed}`: `{name}` requires it as evidence."
                );
            }
        }
        for slot in self.credentials.keys() {
            require!(
                skill.credentials.contains_key(slot),
                "`credentials` has `{slot}`, but this Skill's slots are {}.",
                listed(skill.credentials.keys())
            );
        }
        if let Some(base_url) = &self.base_url {
            check_base_url("base_url", base_url)?;
        }
        json::check_object("config", &self.config, limits::CONTEXT_BYTES)?;
        if self.skill.is_built_in(card::SKILLS) {
            discovery::check_config(&self.config)?;
        }
        if self.skill.is_built_in(api_skill::API) {
            api_skill::Config::read(&self.config)?;
        }
        if self.sends_mail() {
            mail::Config::read(&self.config)?;
        }
        for name in self.compile_fixed_arguments()?.keys() {
            require!(
                self.actions.iter().any(|action| skill.actions[action].takes(name)),
                "`fixed_arguments` has `{name}`, which none of the granted actions takes."
            );
        }
        Ok(())
    }

    /// A binding of `outreach` with no mail server delivers by HTTP only.
    pub fn sends_mail(&self) -> bool {
        self.skill.is_built_in(mail::DELIVERY)
            || self.skill.is_built_in(super::outreach::OUTREACH) && self.config.get("smtp").is_some()
    }

    pub fn compile_fixed_arguments(&self) -> Result<BTreeMap<String, Expression>> {
        check_count("fixed_arguments", self.fixed_arguments.len(), limits::LIST_ITEMS)?;
        let compiled = self.fixed_arguments.iter().map(|(name, source)| {
            let field = format!("fixed_arguments.{name}");
            Ok((name.clone(), Expression::compile(&field, source, &["context", "principal", "config"])?))
        });
        compiled.collect()
    }
}

//! Bindings: the only thing that grants an action.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::checks::Checks;
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::catalog::skill::{Skill, SkillRef};
use crate::domain::common::address::check_base_url;
use crate::domain::common::error::{Result, require};
use crate::domain::common::expression::Expression;
use crate::domain::common::names::{check_count, check_name, check_name_pattern, listed};
use crate::domain::common::{json, limits};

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
    pub pool: Option<String>,
    pub runner_wait_seconds: Option<u32>,
    #[schema(value_type = Object)]
    pub config: Value,
    pub fixed_arguments: BTreeMap<String, String>,
    pub disabled: bool,
    /// Set while the binding drains: new calls may wait, and the upgrade is applied when the old ones have ended.
    pub pending_upgrade: Option<SkillUpgrade>,
    /// Calls that were admitted under an earlier version than this are never sent. Null means the present one.
    pub honours_since: Option<i32>,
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
    #[schema(value_type = String)]
    pub principal: Principal,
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
    /// Replaces the pool of the Skill's `runner` actions.
    pub pool: Option<String>,
    /// How long a call waits for a Runner before it fails unsent. The default is 300.
    pub runner_wait_seconds: Option<u32>,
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
    pub fn of(binding: &Binding) -> Self {
        let Binding {
            skill,
            actions,
            credentials,
            base_url,
            pool,
            runner_wait_seconds,
            config,
            fixed_arguments,
            ..
        } = binding.clone();
        Self {
            base_url,
            pool,
            runner_wait_seconds,
            config,
            fixed_arguments,
            ..Self::plain(skill, actions, credentials)
        }
    }

    pub fn plain(skill: SkillRef, actions: Vec<String>, credentials: BTreeMap<String, String>) -> Self {
        Self {
            skill,
            actions,
            credentials,
            base_url: None,
            pool: None,
            runner_wait_seconds: None,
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
            pool: None,
            runner_wait_seconds: None,
            config: json::empty_object(),
            fixed_arguments: BTreeMap::new(),
            disabled: false,
            pending_upgrade: None,
            honours_since: None,
            history: Vec::new(),
            updated_at: skill.created_at,
            version: 1,
        }
    }

    /// With the settings of `save`, and as yet the same version.
    pub fn with(&self, save: SaveBinding, skill: &Skill) -> Self {
        let mut credentials = save.credentials;
        for (slot, about) in &skill.credentials {
            if let Some(default) = &about.default {
                credentials.entry(slot.clone()).or_insert_with(|| default.clone());
            }
        }
        let mut next = Self {
            skill: save.skill,
            actions: save.actions,
            credentials,
            base_url: save.base_url,
            pool: save.pool,
            runner_wait_seconds: save.runner_wait_seconds,
            config: save.config,
            fixed_arguments: save.fixed_arguments,
            disabled: save.disabled.unwrap_or(self.disabled),
            ..self.clone()
        };
        // Our own code reads these as it executes a call, so no stored request would show the difference.
        if next.skill.is_in_the_binary() && !self.is_set_up_as(&next) {
            next.honours_since = Some(self.version + 1);
        }
        next
    }

    fn is_set_up_as(&self, other: &Self) -> bool {
        (&self.skill, &self.credentials, &self.base_url, &self.pool, &self.config, &self.fixed_arguments)
            == (
                &other.skill,
                &other.credentials,
                &other.base_url,
                &other.pool,
                &other.config,
                &other.fixed_arguments,
            )
    }

    pub fn has_the_settings_of(&self, other: &Self) -> bool {
        self.is_set_up_as(other)
            && (&self.actions, self.runner_wait_seconds, self.disabled)
                == (&other.actions, other.runner_wait_seconds, other.disabled)
    }

    /// Makes this the binding's next version.
    pub fn record(
        &mut self,
        change: ChangeKind,
        principal: &Principal,
        skill_upgrade: Option<SkillUpgrade>,
        now: DateTime,
    ) {
        let ends_every_call = self.disabled || skill_upgrade.is_some() && self.skill.is_in_the_binary();
        let since = if ends_every_call { Some(self.version + 1) } else { self.honours_since };
        self.honours_since = Some(since.unwrap_or(self.version).max(1));
        (self.version, self.updated_at, self.pending_upgrade) = (self.version + 1, now, None);
        self.history.push(BindingChange {
            change,
            version: self.version,
            principal: principal.clone(),
            skill_upgrade,
            created_at: now,
        });
        self.history.drain(..self.history.len().saturating_sub(limits::BINDING_HISTORY));
    }

    pub fn check(&self, skill: &Skill, checks: &Checks) -> Result<()> {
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
            if let Some(auth) = skill.actions[name].transport().auth() {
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
        (checks.config)(&self.config)?;
        self.check_runners(skill)?;
        for name in self.compile_fixed_arguments()?.keys() {
            require!(
                self.actions.iter().any(|action| skill.actions[action].takes(name)),
                "`fixed_arguments` has `{name}`, which none of the granted actions takes."
            );
        }
        Ok(())
    }

    fn check_runners(&self, skill: &Skill) -> Result<()> {
        self.pool.iter().try_for_each(|pool| check_name_pattern("pool", pool))?;
        require!(
            self.runner_wait_seconds
                .is_none_or(|seconds| (1..=limits::RUNNER_WAIT_SECONDS).contains(&seconds)),
            "`runner_wait_seconds` must be from 1 to {}.",
            limits::RUNNER_WAIT_SECONDS
        );
        let runners: Vec<_> =
            skill.actions.values().filter_map(|action| action.transport().runner()).collect();
        require!(
            !runners.is_empty() || self.pool.is_none() && self.runner_wait_seconds.is_none(),
            "`pool` and `runner_wait_seconds` are for `runner` actions, and this Skill has none."
        );
        let listed = self.config.get("skills").filter(|_| runners.iter().any(|runner| runner.runs_scripts));
        require!(
            listed
                .is_none_or(|names| names.as_array().is_some_and(|names| names.iter().all(Value::is_string))),
            "`config.skills` must list the names of the bindings whose scripts may run."
        );
        Ok(())
    }

    /// The bindings whose scripts this one may run.
    pub fn script_sources(&self) -> impl Iterator<Item = &str> {
        self.config["skills"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn compile_fixed_arguments(&self) -> Result<BTreeMap<String, Expression>> {
        compile_fixed(&self.fixed_arguments)
    }
}

pub fn compile_fixed(arguments: &BTreeMap<String, String>) -> Result<BTreeMap<String, Expression>> {
    check_count("fixed_arguments", arguments.len(), limits::LIST_ITEMS)?;
    let compiled = arguments.iter().map(|(name, source)| {
        let field = format!("fixed_arguments.{name}");
        Ok((name.clone(), Expression::compile(&field, source, &["context", "principal", "config"])?))
    });
    compiled.collect()
}

/// An upgrade that was asked for, and by whom.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SkillUpgrade {
    pub from: SkillRef,
    pub to: SkillRef,
    /// The plan's.
    pub digest: String,
    pub reviewed: bool,
    #[serde(default)]
    pub carry_over: bool,
    /// While it drains: the actions whose new calls wait. Null means all.
    pub parks: Option<Vec<String>>,
    /// While it drains: the settings that will be saved along with it.
    #[schema(value_type = Option<SaveBinding>)]
    pub then: Option<Box<SaveBinding>>,
    #[schema(value_type = String)]
    pub principal: Principal,
    pub via: Option<String>,
    pub requested_at: DateTime,
}

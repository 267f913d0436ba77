//! A deployment at one moment, compiled. Revisions never change, so a setup can be cached.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::agent::Agent;
use super::binding::{Binding, CONTEXT_BINDING};
use super::checks::{Ask, Checks, ChecksOf, Proposed};
use super::deployment::Deployment;
use super::profile::Profile;
use super::prompt::Prompt;
use super::team::{Member, Team};
use crate::domain::catalog::arguments::defaults;
use crate::domain::catalog::http_action::HttpRequest;
use crate::domain::catalog::manifest::Action;
use crate::domain::catalog::observation;
use crate::domain::catalog::skill::{CompiledAction, Skill};
use crate::domain::catalog::transport::Transport;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::expression::Expression;
use crate::domain::policy::compiled::CompiledPolicy;
use crate::domain::policy::warnings::Granted;

pub const LOAD_SKILL: &str = "load_skill";
pub const READ_RESULT: &str = "read_result";

/// Written on every change to a deployment or one of its bindings.
#[derive(Debug, Serialize, Deserialize)]
pub struct Revision {
    pub id: String,
    pub deployment: Deployment,
    pub agent: Option<Agent>,
    pub team: Option<Team>,
    pub bindings: Vec<Binding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsaved: Option<Unsaved>,
}

/// What a revision that is only evaluated carries with it, since it is stored nowhere else.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Unsaved {
    pub skills: Vec<Skill>,
    pub profiles: Vec<Profile>,
}

impl Revision {
    /// Takes an instruction-only Skill away, for a simulation.
    pub fn withhold(&mut self, skill: &str) {
        self.bindings.retain(|bound| bound.skill.id != skill || !bound.actions.is_empty());
    }

    /// Binds an instruction-only Skill for a simulation, in place of any other version of it.
    pub fn offer(&mut self, skill: &Skill) {
        let is_other_version = |bound: &Binding| bound.skill.id == skill.id && bound.actions.is_empty();
        let replaced = self.bindings.iter().find(|bound| is_other_version(bound));
        let mut name = replaced.map_or(&skill.id, |bound| &bound.name).clone();
        self.bindings.retain(|bound| !is_other_version(bound));
        while name == CONTEXT_BINDING || self.bindings.iter().any(|bound| bound.name == name) {
            name += "-skill";
        }
        self.bindings.push(Binding::implied(&name, &self.deployment.id, skill, Vec::new()));
    }
}

#[derive(Debug)]
pub struct Setup {
    pub revision: String,
    pub deployment: Deployment,
    /// Empty if there is no Agent.
    pub profile_key: String,
    /// In an evaluation: what stands in for the saved profile of that key.
    pub unsaved_profile: Option<Profile>,
    pub output_schema: Option<Value>,
    pub team: Option<Team>,
    /// Disabled ones too.
    pub bindings: Vec<Binding>,
    pub policy: CompiledPolicy,
    /// The enabled bindings, by name.
    pub grants: BTreeMap<String, Grant>,
    pub prompt: Prompt,
    pub checks_of: ChecksOf,
    warnings: OnceLock<Vec<String>>,
}

#[derive(Debug)]
pub struct Grant {
    pub binding: Binding,
    pub skill: Arc<Skill>,
    pub checks: &'static Checks,
    pub actions: BTreeMap<String, CompiledAction>,
    pub fixed_arguments: BTreeMap<String, Expression>,
}

impl Grant {
    fn new(binding: Binding, skill: Arc<Skill>, checks_of: ChecksOf) -> Result<Self> {
        let granted = skill.actions.iter().filter(|(name, _)| binding.actions.contains(name));
        let actions =
            granted.map(|(name, action)| Ok((name.clone(), CompiledAction::new(action, &skill.source)?)));
        Ok(Self {
            actions: actions.collect::<Result<_>>()?,
            fixed_arguments: binding.compile_fixed_arguments()?,
            checks: checks_of(&binding.skill),
            binding,
            skill,
        })
    }

    /// What the call will send, if it goes over HTTP.
    pub fn request(&self, action: &Action, call: Proposed) -> Result<Option<HttpRequest>, String> {
        let (base_url, credentials) = (self.binding.base_url.as_deref(), &self.binding.credentials);
        let mut request = match action.transport() {
            Transport::Http(http) => http.request(call.id, call.arguments, base_url, credentials)?,
            Transport::Mcp(mcp) => {
                mcp.endpoint().request(call.id, &mcp.params(call.arguments), base_url, credentials)?
            }
            Transport::Runner(_) => return Ok(None),
            Transport::InTheBinary => return (self.checks.request)(&self.binding, call),
        };
        if action.imported {
            request.service_defaults = defaults::left_to_the_service(&action.input_schema, call.arguments)?;
        }
        Ok(Some(request))
    }

    /// The Runners that execute an action, if any do.
    pub fn pool(&self, action: &Action) -> Option<String> {
        Some(self.binding.pool.as_ref().unwrap_or(&action.transport().runner()?.pool).clone())
    }

    pub fn offers(&self, ask: Ask) -> bool {
        self.actions.keys().any(|action| self.checks.ask(action) == Some(ask))
    }

    /// Whether the model has anything to load. A Skill with actions has its instructions in the prompt.
    pub fn is_loadable(&self) -> bool {
        self.actions.is_empty() || !self.skill.files.is_empty()
    }
}

impl Setup {
    /// `skills` holds each bound Skill; `context` is the built-in one that every Agent reads with.
    /// For a Team's `member`, the revision's Agent is that member's.
    pub fn compile(
        revision: Revision,
        member: Option<&Member>,
        skills: &[Arc<Skill>],
        context: Arc<Skill>,
        checks_of: ChecksOf,
    ) -> Result<Self> {
        let mut grants = BTreeMap::new();
        for binding in revision.bindings.iter().filter(|binding| !binding.disabled).cloned() {
            let skill = skills
                .iter()
                .find(|skill| skill.reference() == binding.skill)
                .ok_or_else(|| Error::internal(format!("the Skill of binding `{}` is gone", binding.name)))?;
            grants.insert(binding.name.clone(), Grant::new(binding, skill.clone(), checks_of)?);
        }
        let useful =
            [(LOAD_SKILL, grants.values().any(Grant::is_loadable)), (READ_RESULT, !grants.is_empty())];
        let actions = useful.iter().filter(|(_, useful)| *useful).map(|(name, _)| (*name).into());
        let binding = Binding::implied(CONTEXT_BINDING, &revision.deployment.id, &context, actions.collect());
        let context = Grant::new(binding, context, checks_of)?;
        let briefing = revision
            .team
            .as_ref()
            .map(|team| team.briefing(member, grants.values().any(|grant| grant.offers(Ask::Delegate))));
        let prompt = Prompt::new(
            revision.agent.as_ref().map_or("", |agent| &agent.instructions),
            briefing,
            &grants,
            &context,
        );
        grants.insert(CONTEXT_BINDING.into(), context);
        let (profile_key, output_schema) = revision
            .agent
            .map(|agent| (agent.model_routing_profile_key, agent.output_schema))
            .unwrap_or_default();
        let mut unsaved_profiles = revision.unsaved.into_iter().flat_map(|unsaved| unsaved.profiles);
        Ok(Self {
            revision: revision.id,
            unsaved_profile: unsaved_profiles.find(|profile| profile.key == profile_key),
            profile_key,
            output_schema,
            policy: revision.deployment.policy.compile()?,
            deployment: revision.deployment,
            team: revision.team,
            bindings: revision.bindings,
            grants,
            prompt,
            checks_of,
            warnings: OnceLock::new(),
        })
    }

    pub fn action(&self, binding: &str, action: &str) -> Option<(&Grant, &CompiledAction)> {
        let grant = self.grants.get(binding)?;
        Some((grant, grant.actions.get(action)?))
    }

    pub fn granted(&self) -> Vec<Granted> {
        let of_grant = |grant: &Grant| {
            Granted::all(&grant.binding.name, &grant.skill, &grant.binding.actions, grant.checks.adds)
        };
        self.grants.values().flat_map(of_grant).collect()
    }

    pub fn policy_warnings(&self) -> &[String] {
        self.warnings.get_or_init(|| self.policy.warnings(&self.granted()))
    }

    pub fn is_draining(&self, binding: &str) -> bool {
        self.grants.get(binding).is_some_and(|grant| grant.binding.pending_upgrade.is_some())
    }

    /// Whether a drain makes new calls of the action wait.
    pub fn parks(&self, binding: &str, action: &str) -> bool {
        let upgrade = self.grants.get(binding).and_then(|grant| grant.binding.pending_upgrade.as_ref());
        upgrade.is_some_and(|upgrade| {
            upgrade.parks.as_ref().is_none_or(|actions| actions.iter().any(|parked| parked == action))
        })
    }

    fn actions(&self) -> impl Iterator<Item = &CompiledAction> {
        self.grants.values().flat_map(|grant| grant.actions.values())
    }

    /// The actions whose calls can serve as evidence.
    pub fn evidence_actions(&self) -> Vec<String> {
        let needs = self.actions().flat_map(|action| &action.definition.requires_evidence);
        needs.map(|evidence| evidence.action.clone()).collect()
    }

    pub fn is_under_source_policy(&self) -> bool {
        self.grants.values().any(|grant| grant.checks.sources.is_some())
    }

    pub fn checks_observations(&self) -> bool {
        self.actions().any(|action| observation::is_declared_in(&action.definition.input_schema))
            || self.grants.values().any(|grant| grant.checks.shares_a_view)
    }
}

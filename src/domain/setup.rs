//! A deployment at one moment, compiled. Revisions never change, so a setup can be cached.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::action_call::ActionCall;
use super::agent::Agent;
use super::api_skill;
use super::binding::{Binding, CONTEXT_BINDING};
use super::deployment::Deployment;
use super::error::{Error, Result};
use super::expression::Expression;
use super::http_action::HttpRequest;
use super::manifest::Action;
use super::observation;
use super::policy::CompiledPolicy;
use super::prompt::Prompt;
use super::skill::{CompiledAction, Skill};
use super::team::{Member, Team};
use super::work::WORK;

pub const LOAD_SKILL: &str = "load_skill";
pub const READ_RESULT: &str = "read_result";

/// Written on every change to a deployment or one of its bindings.
#[derive(Debug, Serialize, Deserialize)]
pub struct Revision {
    pub id: String,
    pub deployment: Deployment,
    pub agent: Agent,
    pub team: Option<Team>,
    pub bindings: Vec<Binding>,
}

impl Revision {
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
    pub profile_key: String,
    pub team: Option<Team>,
    /// Disabled ones too.
    pub bindings: Vec<Binding>,
    pub policy: CompiledPolicy,
    /// The enabled bindings, by name.
    pub grants: BTreeMap<String, Grant>,
    pub prompt: Prompt,
}

#[derive(Debug)]
pub struct Grant {
    pub binding: Binding,
    pub skill: Arc<Skill>,
    pub actions: BTreeMap<String, CompiledAction>,
    pub fixed_arguments: BTreeMap<String, Expression>,
}

impl Grant {
    fn new(binding: Binding, skill: Arc<Skill>) -> Result<Self> {
        let granted = skill.actions.iter().filter(|(name, _)| binding.actions.contains(name));
        let actions = granted.map(|(name, action)| Ok((name.clone(), CompiledAction::new(action)?)));
        Ok(Self {
            actions: actions.collect::<Result<_>>()?,
            fixed_arguments: binding.compile_fixed_arguments()?,
            binding,
            skill,
        })
    }

    /// What the call will send, if it goes over HTTP.
    pub fn request(&self, action: &Action, call: &ActionCall) -> Result<Option<HttpRequest>, String> {
        let Binding { base_url, credentials, skill, .. } = &self.binding;
        match (&action.http, &action.mcp) {
            (Some(http), _) => {
                http.request(&call.id, &call.arguments, base_url.as_deref(), credentials).map(Some)
            }
            (_, Some(mcp)) => mcp
                .endpoint()
                .request(&call.id, &mcp.params(&call.arguments), base_url.as_deref(), credentials)
                .map(Some),
            _ if skill.is_built_in(api_skill::API) => api_skill::request(&self.binding, call).map(Some),
            _ => Ok(None),
        }
    }

    /// Whether the model has anything to load. A Skill with actions has its instructions in the prompt.
    pub fn is_loadable(&self) -> bool {
        self.actions.is_empty() || !self.skill.files.is_empty()
    }
}

/// Whether any of them grants this action of the built-in Skill `work`.
pub fn grants_work(grants: &BTreeMap<String, Grant>, action: &str) -> bool {
    grants.values().any(|grant| grant.binding.skill.is_built_in(WORK) && grant.actions.contains_key(action))
}

impl Setup {
    /// `skills` holds each bound Skill; `context` is the built-in one that every Agent reads with.
    /// For a Team's `member`, the revision's Agent is that member's.
    pub fn compile(
        revision: Revision,
        member: Option<&Member>,
        skills: &[Arc<Skill>],
        context: Arc<Skill>,
    ) -> Result<Self> {
        let mut grants = BTreeMap::new();
        for binding in revision.bindings.iter().filter(|binding| !binding.disabled).cloned() {
            let skill = skills
                .iter()
                .find(|skill| skill.reference() == binding.skill)
                .ok_or_else(|| Error::internal(format!("the Skill of binding `{}` is gone", binding.name)))?;
            grants.insert(binding.name.clone(), Grant::new(binding, skill.clone())?);
        }
        let useful =
            [(LOAD_SKILL, grants.values().any(Grant::is_loadable)), (READ_RESULT, !grants.is_empty())];
        let actions = useful.iter().filter(|(_, useful)| *useful).map(|(name, _)| (*name).into());
        let binding = Binding::implied(CONTEXT_BINDING, &revision.deployment.id, &context, actions.collect());
        let context = Grant::new(binding, context)?;
        let briefing =
            revision.team.as_ref().map(|team| team.briefing(member, grants_work(&grants, "delegate")));
        let prompt = Prompt::new(&revision.agent, briefing, &grants, &context);
        grants.insert(CONTEXT_BINDING.into(), context);
        Ok(Self {
            revision: revision.id,
            profile_key: revision.agent.model_routing_profile_key,
            policy: revision.deployment.policy.compile()?,
            deployment: revision.deployment,
            team: revision.team,
            bindings: revision.bindings,
            grants,
            prompt,
        })
    }

    pub fn action(&self, binding: &str, action: &str) -> Option<(&Grant, &CompiledAction)> {
        let grant = self.grants.get(binding)?;
        Some((grant, grant.actions.get(action)?))
    }

    pub fn is_draining(&self, binding: &str) -> bool {
        self.grants.get(binding).is_some_and(|grant| grant.binding.pending_upgrade.is_some())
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
        self.grants.values().any(|grant| {
            super::admit::shipped::UNDER_SOURCE_POLICY.iter().any(|id| grant.binding.skill.is_built_in(id))
        })
    }

    pub fn checks_observations(&self) -> bool {
        self.actions().any(|action| observation::is_declared_in(&action.definition.input_schema))
            || self.grants.values().any(|grant| grant.binding.skill.is_built_in(super::browsing::BROWSER))
    }
}

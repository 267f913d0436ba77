//! The one door. Every call passes `admit`, whoever proposed it, and `recheck` as it is sent.

mod arguments;
pub mod carry;
mod rule;
mod scripts;

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use url::Url;

use super::action_call::{ActionCall, CallStatus, Observed};
use super::settlement::Doubt;
use crate::domain::DateTime;
use crate::domain::catalog::manifest::Evidence;
use crate::domain::catalog::observation;
use crate::domain::catalog::skill::{CompiledAction, SkillRef};
use crate::domain::common::json;
use crate::domain::common::names::listed;
use crate::domain::deployment::checks::{Ask, Refusal, Seen};
use crate::domain::deployment::deployment::Mode;
use crate::domain::deployment::setup::{Grant, Setup};
use crate::domain::policy::budget::Allowance;
use crate::domain::policy::compiled::CompiledPolicy;
use crate::domain::policy::counter::Totals;
use crate::domain::policy::policy::{PolicyDecision, Ruling};
use crate::domain::policy::source_policy::SourcePolicy;
use crate::domain::session::failure::{Failure, FailureCode};
use crate::domain::session::session::SessionRecord;

/// Everything that admission may look at.
pub struct Door<'a> {
    pub setup: &'a Setup,
    /// The setup's own policy, unless a draft is being tried.
    pub policy: &'a CompiledPolicy,
    pub session: &'a SessionRecord,
    /// The Session's calls before this one, oldest first.
    pub earlier: Vec<&'a ActionCall>,
    /// Tells whoever loaded only the latest of them to look further back.
    pub lacked_evidence: &'a AtomicBool,
    /// The principal's recent calls in other Sessions of the deployment.
    pub elsewhere: &'a [ActionCall],
    /// The calls of the conversation's other Sessions: parents, children and tasks.
    pub kin: &'a [ActionCall],
    /// What counters hold, but for the calls `in_hand`.
    pub totals: &'a Totals,
    pub in_hand: Vec<&'a ActionCall>,
    pub now: DateTime,
    /// Unsettled calls of the deployment that are like those in hand.
    pub doubts: &'a [Doubt],
    /// Whether the Run may have gone further in history that the database has lost.
    pub is_after_restore: bool,
    /// Loaded only where a bound Skill is under it.
    pub sources: Option<&'a SourcePolicy>,
    pub allowance: Allowance,
}

impl Door<'_> {
    /// Completes `call` from its binding, action and proposed arguments.
    ///
    /// The ruling is never `deny`: that, like every refusal, is the error.
    pub fn admit(&self, call: &mut ActionCall) -> Result<Ruling, Failure> {
        let (grant, action) = self.granted(call)?;
        let definition = &action.definition;
        call.skill = Some(grant.binding.skill.clone());
        call.binding_version = Some(grant.binding.version);
        call.effect = Some(definition.effect);
        call.idempotency = definition.idempotency;

        // An edited call is admitted again, and must fit its schema as the first did.
        if let Some((added, arguments)) = grant.checks.adds.zip(call.arguments.as_object_mut()) {
            arguments.shift_remove(added);
        }
        arguments::conform(call, grant, action, &self.session.session.context)?;
        self.complete(call, grant)?;
        call.request = grant.request(definition, call.proposed()).map_err(arguments::invalid)?;
        call.pool = grant.pool(definition);
        call.scripts = scripts::granted(self.setup, grant, definition, &call.arguments)?;
        let covered = (&call.skill, &call.binding, call.binding_version, &call.action, &call.arguments);
        call.digest = Some(
            call.scripts
                .as_ref()
                .map_or_else(|| json::digest(&covered), |scripts| json::digest(&(covered, scripts))),
        );

        let judged = self.judge(call, grant, action);
        if !self.only_observes(call) {
            return judged;
        }
        // These two are about where a call goes, and not whether it should.
        self.check_observation(call, action).and_then(|()| self.check_sources(call, grant))?;
        call.observed = Some(match judged {
            Ok(Ruling { decision, reason, .. }) => Observed { decision, reason },
            Err(refusal) => Observed { decision: PolicyDecision::Deny, reason: refusal.message },
        });
        Ok(let_through())
    }

    /// A call that people have been asked about stays theirs to decide, and an undo is not the agent's.
    fn only_observes(&self, call: &ActionCall) -> bool {
        self.setup.deployment.mode == Mode::Observe
            && self.session.session.gateway
            && call.approval.is_none()
            && call.compensates.is_none()
            && !self.is_after_restore
    }

    fn check_observation(&self, call: &ActionCall, action: &CompiledAction) -> Result<(), Failure> {
        observation::check(&action.definition.input_schema, &call.arguments, self.latest_observation(call))
            .map_err(|cause| FailureCode::InvalidObservationRef.because(cause))
    }

    fn judge(
        &self,
        call: &mut ActionCall,
        grant: &Grant,
        action: &CompiledAction,
    ) -> Result<Ruling, Failure> {
        let evidence = self.evidence(call, action)?;
        self.check_observation(call, action)?;
        self.check_repeat(call)?;
        self.check_sources(call, grant)?;
        let ruling = self.rule(call, grant, &evidence, &[]);
        (call.policy_decision, call.counted) = (Some(ruling.decision), ruling.counted.clone());
        let ruling = unless_denied(ruling)?;
        self.check_budget(call)?;
        Ok(ruling)
    }

    /// What may have changed since admission: the binding, a sibling's outcome and the policy.
    pub fn recheck(&self, call: &ActionCall) -> Result<Ruling, Failure> {
        let (grant, action) = carry::over(self.setup, &self.session.session.context, call)?;
        if self.only_observes(call) {
            self.check_sources(call, grant)?;
            return Ok(Ruling { counted: call.counted.clone(), ..let_through() });
        }
        self.check_repeat(call)?;
        self.check_sources(call, grant)?;
        // Another revision's rules may tell totals apart that the first one's could not.
        let reserved = if call.deployment_revision == self.setup.revision { &call.counted[..] } else { &[] };
        unless_denied(self.rule(call, grant, &self.evidence(call, action)?, reserved))
    }

    fn granted(&self, call: &ActionCall) -> Result<(&Grant, &CompiledAction), Failure> {
        self.setup.action(&call.binding, &call.action).ok_or_else(|| {
            FailureCode::UnknownAction.because(format!(
                "No enabled binding of this deployment grants `{}`. Its tools are {}.",
                call.label(),
                listed(self.setup.prompt.tools.iter().map(|tool| &tool.name))
            ))
        })
    }

    fn complete(&self, call: &mut ActionCall, grant: &Grant) -> Result<(), Failure> {
        let is_alike = |skill: &SkillRef| skill.is_same_skill(&grant.binding.skill);
        let is_busy =
            self.earlier.iter().any(|other| !other.has_ended() && other.skill.as_ref().is_some_and(is_alike));
        let seen = Seen { sources: self.sources, observation: self.latest_observation(call), is_busy };
        Ok((grant.checks.complete)(&call.action, &mut call.arguments, &seen)?)
    }

    fn check_sources(&self, call: &ActionCall, grant: &Grant) -> Result<(), Failure> {
        let Some(check) = grant.checks.sources else { return Ok(()) };
        Ok(check(call.proposed(), self.sources.unwrap_or(&SourcePolicy::default()))?)
    }

    /// Under the source policy, only `url` chooses where a read goes.
    fn stays_in_named_sources(&self, call: &ActionCall, grant: &Grant) -> bool {
        let is_named = |url: &str| {
            Url::parse(url).is_ok_and(|url| self.sources.is_some_and(|policy| policy.names(&url)))
        };
        grant.checks.sources.is_some() && call.arguments["url"].as_str().is_none_or(is_named)
    }

    fn successes(&self, binding: &str) -> impl Iterator<Item = &&ActionCall> {
        self.earlier.iter().rev().filter(move |call| {
            matches!(call.status, CallStatus::Succeeded | CallStatus::Compensating) && call.binding == binding
        })
    }

    /// The outputs of the latest matching calls, by action.
    pub fn evidence(&self, call: &ActionCall, action: &CompiledAction) -> Result<Value, Failure> {
        let found = action.definition.requires_evidence.iter();
        found.map(|needed| Ok((needed.action.clone(), self.witness(call, needed)?.output.clone()))).collect()
    }

    /// The latest call that is the evidence needed.
    pub fn witness(&self, call: &ActionCall, needed: &Evidence) -> Result<&ActionCall, Failure> {
        let matches = |earlier: &&&ActionCall| {
            earlier.action == needed.action
                && needed.matching.iter().all(|name| earlier.arguments.get(name) == call.arguments.get(name))
        };
        self.successes(&call.binding).find(matches).copied().ok_or_else(|| {
            self.lacked_evidence.store(true, Ordering::Relaxed);
            let same = match needed.matching.is_empty() {
                true => String::new(),
                false => format!(" with the same {}", listed(&needed.matching)),
            };
            FailureCode::EvidenceRequired.because(format!(
                "`{}` needs an earlier successful call of `{}`{same}.",
                call.action, needed.action
            ))
        })
    }

    fn latest_observation(&self, call: &ActionCall) -> Option<&Value> {
        self.successes(&call.binding)
            .map(|call| &call.output)
            .find(|output| observation::is_observation(output))
    }

    fn check_repeat(&self, call: &ActionCall) -> Result<(), Failure> {
        let in_run = || self.earlier.iter().filter(|earlier| earlier.run == call.run).enumerate();
        // A credential that a person has since saved makes it a new attempt, and theirs.
        let unblocked = in_run().filter(|(_, earlier)| {
            earlier.ask(self.setup) == Some(Ask::Credential) && earlier.output["status"] == "completed"
        });
        let unblocked = unblocked.last().map_or(0, |(at, _)| at);
        for (at, earlier) in in_run() {
            let stands = at >= unblocked && call.verifies.is_none() || earlier.is_in_doubt();
            match (&earlier.error, earlier.status) {
                // The next attempt goes with another token.
                (Some(error), _) if error.code == FailureCode::TokenRefused => {}
                // It is known not to have arrived, or it is a read that is meant to be tried again.
                _ if earlier.settlement.is_some()
                    || earlier.reconciles.is_some()
                    || earlier.verifies.is_some() => {}
                (Some(error), CallStatus::Failed) if stands && earlier.is_same_request(call) => {
                    return Err(FailureCode::RepeatedFailure.because(format!(
                        "The same request already failed in this Run, so it was not sent again. It failed with: {}",
                        error.message
                    )));
                }
                (Some(error), _)
                    if matches!(error.code, FailureCode::Rejected | FailureCode::ChangesRequested)
                        && (earlier.is_same_request(call) || earlier.was_edited_from(call)) =>
                {
                    return Err(FailureCode::RepeatedRejection
                        .because(format!("A reviewer already turned this request down. {}", error.message)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_budget(&self, call: &ActionCall) -> Result<(), Failure> {
        // The call that it goes before has been paid for, and these reads have a limit of their own.
        if call.verifies.is_some() {
            return Ok(());
        }
        let most =
            self.allowance.run_actions.unwrap_or(self.setup.deployment.limits.run_actions.into()) as usize;
        if self.earlier.iter().filter(|earlier| earlier.run == call.run && earlier.counts()).count() >= most {
            return Err(FailureCode::LimitExceeded
                .because(format!("The Run reached its limit of {most} actions (`limits.run_actions`).")));
        }
        // Undoing and reconciling spend no tokens.
        let spent = self.allowance.spent.filter(|_| call.compensates.is_none() && call.reconciles.is_none());
        spent.map_or(Ok(()), |message| Err(FailureCode::BudgetExceeded.because(message)))
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::InvalidArguments(cause) => FailureCode::InvalidArguments.because(cause),
            Refusal::StaleObservation(cause) => FailureCode::InvalidObservationRef.because(cause),
            Refusal::Denied(cause) => FailureCode::PolicyDenied.because(cause),
        }
    }
}

fn let_through() -> Ruling {
    Ruling::new(PolicyDecision::Allow, "The deployment only observes.".into())
}

fn unless_denied(ruling: Ruling) -> Result<Ruling, Failure> {
    match ruling.decision {
        PolicyDecision::Deny => Err(FailureCode::PolicyDenied.because(ruling.reason)),
        _ => Ok(ruling),
    }
}

#[cfg(test)]
mod tests;

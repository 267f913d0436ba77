//! The one door. Every call passes `admit`, whoever proposed it, and `recheck` as it is sent.

pub mod shipped;

use serde_json::{Value, json};
use url::Url;

use super::action_call::{ActionCall, CallStatus};
use super::address::origin;
use super::budget::Allowance;
use super::card::{REQUEST_CREDENTIAL, SKILLS};
use super::expression::Scope;
use super::failure::{Failure, FailureCode};
use super::manifest::Effect;
use super::names::listed;
use super::policy::{CompiledPolicy, PolicyDecision, Ruling};
use super::session::SessionRecord;
use super::setup::{Grant, Setup};
use super::skill::CompiledAction;
use super::source_policy::SourcePolicy;
use super::{arguments, json, limits, observation};

/// Everything that admission may look at.
pub struct Door<'a> {
    pub setup: &'a Setup,
    /// The setup's own policy, unless a draft is being tried.
    pub policy: &'a CompiledPolicy,
    pub session: &'a SessionRecord,
    /// The Session's calls before this one, oldest first.
    pub earlier: Vec<&'a ActionCall>,
    /// The principal's recent calls in other Sessions of the deployment.
    pub elsewhere: &'a [ActionCall],
    /// The calls of the conversation's other Sessions: parents, children and tasks.
    pub kin: &'a [ActionCall],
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

        let invalid =
            |cause| FailureCode::InvalidArguments.because(format!("The arguments are not valid: {cause}."));
        self.strip_additions(call);
        self.fix_arguments(call, grant, action)?;
        arguments::apply_defaults(&definition.input_schema, &mut call.arguments).map_err(invalid)?;
        arguments::normalise(&mut call.arguments).map_err(invalid)?;
        arguments::validate(&action.input, &call.arguments).map_err(invalid)?;
        self.complete(call)?;
        call.request = grant.request(definition, call).map_err(invalid)?;
        call.digest = Some(json::digest(&(
            &call.skill,
            &call.binding,
            call.binding_version,
            &call.action,
            &call.arguments,
        )));

        let evidence = self.evidence(call, action)?;
        observation::check(&definition.input_schema, &call.arguments, self.latest_observation(call))
            .map_err(|cause| FailureCode::InvalidObservationRef.because(cause))?;
        self.check_repeat(call)?;
        self.check_source_policy(call)?;
        let ruling = self.rule(call, grant, &evidence);
        call.policy_decision = Some(ruling.decision);
        let ruling = unless_denied(ruling)?;
        self.check_budget(call)?;
        Ok(ruling)
    }

    /// What may have changed since admission: the binding, a sibling's outcome and the policy.
    pub fn recheck(&self, call: &ActionCall) -> Result<Ruling, Failure> {
        let unchanged = self.setup.action(&call.binding, &call.action);
        let Some((grant, action)) =
            unchanged.filter(|(grant, _)| Some(grant.binding.version) == call.binding_version)
        else {
            return Err(FailureCode::BindingChanged.because(format!(
                "The binding `{}` was changed or disabled after this call was admitted.",
                call.binding
            )));
        };
        self.check_repeat(call)?;
        self.check_source_policy(call)?;
        unless_denied(self.rule(call, grant, &self.evidence(call, action)?))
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

    fn fix_arguments(
        &self,
        call: &mut ActionCall,
        grant: &Grant,
        action: &CompiledAction,
    ) -> Result<(), Failure> {
        let Some(fields) = call.arguments.as_object_mut().filter(|_| !grant.fixed_arguments.is_empty())
        else {
            return Ok(());
        };
        let principal = json!(call.principal);
        let scope = Scope::new([
            ("context", &self.session.session.context),
            ("principal", &principal),
            ("config", &grant.binding.config),
        ]);
        for (name, expression) in &grant.fixed_arguments {
            if action.definition.takes(name) {
                let value = scope
                    .evaluate(expression)
                    .and_then(|value| if value.is_null() { Err("it is null".into()) } else { Ok(value) });
                let missing = |cause| {
                    FailureCode::MissingContext.because(format!(
                        "The fixed argument `{name}` (`{}`) has no value in this Session: {cause}.",
                        grant.binding.fixed_arguments[name]
                    ))
                };
                // Replaced in place, so that admitting the same arguments again gives the same bytes.
                fields.insert(name.clone(), value.map_err(missing)?);
            } else {
                // The schema does not list it, but the service might still read it.
                fields.shift_remove(name);
            }
        }
        Ok(())
    }

    fn successes(&self, binding: &str) -> impl Iterator<Item = &&ActionCall> {
        self.earlier.iter().rev().filter(move |call| {
            matches!(call.status, CallStatus::Succeeded | CallStatus::Compensating) && call.binding == binding
        })
    }

    /// The outputs of the latest matching calls, by action.
    pub fn evidence(&self, call: &ActionCall, action: &CompiledAction) -> Result<Value, Failure> {
        let found = action.definition.requires_evidence.iter().map(|needed| {
            let matches = |earlier: &&&ActionCall| {
                earlier.action == needed.action
                    && needed
                        .matching
                        .iter()
                        .all(|name| earlier.arguments.get(name) == call.arguments.get(name))
            };
            let earlier = self.successes(&call.binding).find(matches).ok_or_else(|| {
                let same = match needed.matching.is_empty() {
                    true => String::new(),
                    false => format!(" with the same {}", listed(&needed.matching)),
                };
                FailureCode::EvidenceRequired.because(format!(
                    "`{}` needs an earlier successful call of `{}`{same}.",
                    call.action, needed.action
                ))
            })?;
            Ok((needed.action.clone(), earlier.output.clone()))
        });
        found.collect()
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
            earlier.is_built_in(SKILLS, REQUEST_CREDENTIAL) && earlier.output["status"] == "completed"
        });
        let unblocked = unblocked.last().map_or(0, |(at, _)| at);
        for (at, earlier) in in_run() {
            let stands = at >= unblocked || earlier.code() == Some(FailureCode::OutcomeUnknown);
            match (&earlier.error, earlier.status) {
                // The next attempt goes with another token.
                (Some(error), _) if error.code == FailureCode::TokenRefused => {}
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

    /// Policy's ruling, raised to `require_approval` where the Session's past calls for it.
    pub fn rule(&self, call: &ActionCall, grant: &Grant, evidence: &Value) -> Ruling {
        let session = &self.session.session;
        let looks_back = self.policy.names("calls") || self.policy.names("principal_calls");
        if looks_back
            && (self.earlier.len() + self.kin.len()).max(self.elsewhere.len()) > limits::POLICY_HISTORY_CALLS
        {
            let reason = format!(
                "Policy looks at earlier calls, and there are more than {}.",
                limits::POLICY_HISTORY_CALLS
            );
            return Ruling { decision: PolicyDecision::Deny, reason, rule: None };
        }
        let effect = call.effect.unwrap_or(Effect::Destructive);
        let since = call.created_at - chrono::Duration::days(limits::PRINCIPAL_CALLS_DAYS);
        let mut ruling = self.policy.decide(effect, |variable| match variable {
            "skill" => json!(grant.skill.id),
            "binding" => json!(call.binding),
            "action" => json!(call.action),
            "effect" => json!(effect),
            "arguments" => call.arguments.clone(),
            "principal" => json!(call.principal),
            "tainted" => json!(session.tainted),
            "context" => session.context.clone(),
            "evidence" => evidence.clone(),
            "calls" => as_facts(self.kin.iter().chain(self.earlier.iter().copied())),
            _ => as_facts(
                (self.elsewhere.iter().chain(self.earlier.iter().copied()))
                    .filter(|other| other.principal == call.principal && other.created_at >= since),
            ),
        });
        if ruling.decision == PolicyDecision::Allow
            && let Some(reason) = self.reason_for_caution(call, grant, &ruling)
        {
            ruling.decision = PolicyDecision::RequireApproval;
            ruling.reason = reason;
        }
        let mut unknown = self.session.unknown_outcomes.iter();
        if let Some(lost) = unknown.find(|lost| lost.skill == grant.skill.id && lost.action == call.action) {
            let warning = format!(
                "The outcome of an earlier `{}` ({}) is unknown. Check it before approving.",
                call.action, lost.call
            );
            match ruling.decision {
                PolicyDecision::Allow => {
                    (ruling.decision, ruling.reason) = (PolicyDecision::RequireApproval, warning)
                }
                PolicyDecision::RequireApproval => ruling.reason = format!("{warning} {}", ruling.reason),
                PolicyDecision::Deny => {}
            }
        }
        ruling
    }

    fn reason_for_caution(&self, call: &ActionCall, grant: &Grant, ruling: &Ruling) -> Option<String> {
        if shipped::may_pay(call) {
            return Some("This click may submit a payment, which always needs approval.".into());
        }
        let source = self.session.session.tainted_by.as_ref().filter(|_| !ruling.even_if_tainted())?;
        let tainted = match self.session.session.gateway {
            true => "The call comes from an outside agent, which may have read untrusted content".into(),
            false => format!("The Session is tainted: it read untrusted content in {source}"),
        };
        if call.changes_the_world() {
            return Some(format!("{tainted}, so changes need approval."));
        }
        let chosen = unnamed_origin(&call.arguments, grant)
            .filter(|_| call.effect == Some(Effect::Read) && !self.stays_in_named_sources(call))?;
        Some(format!("{tainted}, and the model chose the origin {chosen}."))
    }

    fn check_budget(&self, call: &ActionCall) -> Result<(), Failure> {
        let most =
            self.allowance.run_actions.unwrap_or(self.setup.deployment.limits.run_actions.into()) as usize;
        if self
            .earlier
            .iter()
            .filter(|earlier| earlier.run == call.run && !earlier.status.was_refused())
            .count()
            >= most
        {
            return Err(FailureCode::LimitExceeded
                .because(format!("The Run reached its limit of {most} actions (`limits.run_actions`).")));
        }
        // Undoing spends no tokens.
        let spent = self.allowance.spent().filter(|_| call.compensates.is_none());
        spent.map_or(Ok(()), |message| Err(FailureCode::BudgetExceeded.because(message)))
    }
}

fn unless_denied(ruling: Ruling) -> Result<Ruling, Failure> {
    match ruling.decision {
        PolicyDecision::Deny => Err(FailureCode::PolicyDenied.because(ruling.reason)),
        _ => Ok(ruling),
    }
}

/// Calls as a condition sees them. Those that were refused did nothing, and are left out.
fn as_facts<'a>(calls: impl Iterator<Item = &'a ActionCall>) -> Value {
    let facts = calls.filter(|call| !call.status.was_refused()).map(|call| {
        json!({
            "id": call.id, "run": call.run, "session": call.session, "skill": call.skill.as_ref().map(|skill| &skill.id),
            "binding": call.binding, "action": call.action, "effect": call.effect, "arguments": call.arguments,
            "status": call.status, "created_at": call.created_at,
        })
    });
    facts.collect()
}

/// The origin of a URL among the arguments, if neither the Skill nor the binding names it.
fn unnamed_origin(value: &Value, grant: &Grant) -> Option<String> {
    match value {
        Value::Array(items) => items.iter().find_map(|item| unnamed_origin(item, grant)),
        Value::Object(fields) => fields.values().find_map(|field| unnamed_origin(field, grant)),
        Value::String(text) => {
            let of = |text: &str| Url::parse(text).ok().filter(Url::has_host).map(|url| origin(&url));
            let chosen = of(text)?;
            let base_url = grant.binding.base_url.as_deref();
            let own = grant.skill.actions.values().filter_map(|action| action.origin(base_url));
            let configured = grant.binding.config["origins"].as_array().into_iter().flatten();
            let mut named = own.chain(configured.filter_map(|text| of(text.as_str()?)));
            (!named.any(|named| named == chosen)).then_some(chosen)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;

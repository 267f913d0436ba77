//! Policy's ruling on a call, raised to `require_approval` where the Session's past calls for it.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Door;
use crate::domain::catalog::manifest::Effect;
use crate::domain::common::limits;
use crate::domain::deployment::binding::Binding;
use crate::domain::deployment::origins::unnamed_origin;
use crate::domain::deployment::setup::Grant;
use crate::domain::policy::compiled::Facts;
use crate::domain::policy::counter::{self, Counted};
use crate::domain::policy::policy::{PolicyDecision, Ruling};
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::session::{
    TAINTED_BY_ATTACHMENT, TAINTED_BY_CALLER, TAINTED_BY_GATEWAY, TAINTED_BY_TRIGGER, UnknownOutcome,
};

struct Judged<'a> {
    door: &'a Door<'a>,
    call: &'a ActionCall,
    grant: &'a Grant,
    effect: Effect,
    evidence: &'a Value,
    reserved: &'a [Counted],
}

/// The total before a call took its place in it.
fn before(reserved: &[Counted], key: &str) -> Option<Decimal> {
    counter::decimal(reserved.iter().find(|own| own.key == key)?.after.as_ref()?)
}

impl Facts for Judged<'_> {
    fn variable(&self, name: &str) -> Value {
        let Self { door, call, .. } = self;
        let since = call.created_at - chrono::Duration::days(limits::PRINCIPAL_CALLS_DAYS);
        match name {
            "skill" => json!(self.grant.skill.id),
            "binding" => json!(call.binding),
            "action" => json!(call.action),
            "effect" => json!(self.effect),
            "arguments" => call.arguments.clone(),
            "principal" => json!(call.principal),
            "tainted" => json!(door.session.session.tainted),
            "context" => door.session.session.context.clone(),
            "evidence" => self.evidence.clone(),
            "calls" => as_facts(door.kin.iter().chain(door.earlier.iter().copied())),
            _ => as_facts(
                (door.elsewhere.iter().chain(door.earlier.iter().copied()))
                    .filter(|other| other.principal == call.principal && other.created_at >= since),
            ),
        }
    }

    fn total(&self, _: &str, key: &str) -> Decimal {
        let Self { door, call, .. } = self;
        if let Some(total) = before(self.reserved, key) {
            return total;
        }
        let entries =
            door.in_hand.iter().filter(|other| other.id != call.id).flat_map(|other| other.counter_entries());
        let live =
            entries.filter(|entry| entry.key == key && entry.expires_at.is_none_or(|at| at > door.now));
        live.fold(door.totals.of(key), |total, entry| total.saturating_add(entry.amount))
    }
}

impl Door<'_> {
    /// Where the call has `reserved` its amount, calls that came later do not count against it.
    pub fn rule(&self, call: &ActionCall, grant: &Grant, evidence: &Value, reserved: &[Counted]) -> Ruling {
        let looks_back = self.policy.names("calls") || self.policy.names("principal_calls");
        if looks_back
            && (self.earlier.len() + self.kin.len()).max(self.elsewhere.len()) > limits::POLICY_HISTORY_CALLS
        {
            let reason = format!(
                "Policy looks at earlier calls, and there are more than {}.",
                limits::POLICY_HISTORY_CALLS
            );
            return Ruling::new(PolicyDecision::Deny, reason);
        }
        let effect = call.effect.unwrap_or(Effect::Destructive);
        let mut ruling = self.policy.decide(
            effect,
            self.now,
            &Judged { door: self, call, grant, effect, evidence, reserved },
        );
        ruling.readings.retain(|reading| before(reserved, &reading.key).is_none());
        self.totals.note(&ruling.readings);
        ruling.may_stand = ruling.rule.as_ref().is_some_and(|(_, rule)| rule.takes_standing())
            && (!self.session.session.tainted || ruling.even_if_tainted())
            && (grant.checks.caution)(call.proposed()).is_none();
        if ruling.decision == PolicyDecision::Allow
            && let Some(reason) = self.reason_for_caution(call, grant, &ruling)
        {
            ruling.decision = PolicyDecision::RequireApproval;
            ruling.reason = reason;
        }
        for warning in self.unknown_outcome(call, grant).into_iter().chain(self.lost_history(call)) {
            ruling.may_stand = false;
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

    /// Any doubt about the action holds it in its own Session, and the same request is held in every other.
    fn unknown_outcome(&self, call: &ActionCall, grant: &Grant) -> Option<String> {
        let own = self.session.unknown_outcomes.iter().rfind(|lost| lost.holds(&grant.skill.id, call));
        own.map(UnknownOutcome::warning).or_else(|| {
            let twin = &self.doubts.iter().find(|doubt| doubt.request == call.request_digest())?.call;
            Some(format!(
                "The outcome of the same request ({twin}) is unknown. Settle that before approving."
            ))
        })
    }

    fn lost_history(&self, call: &ActionCall) -> Option<String> {
        let is_cleared = call.after_restore.as_ref().is_some_and(|mark| mark.cleared);
        (self.is_after_restore && call.changes_the_world() && !is_cleared).then(|| {
            "The database was restored or failed over while this Run was open, so this change may already have been sent. Check before approving.".into()
        })
    }

    fn reason_for_caution(&self, call: &ActionCall, grant: &Grant, ruling: &Ruling) -> Option<String> {
        if let Some(reason) = (grant.checks.caution)(call.proposed()) {
            return Some(reason.into());
        }
        let source = self.session.session.tainted_by.as_ref().filter(|_| !ruling.even_if_tainted())?;
        let tainted = match source.as_str() {
            TAINTED_BY_GATEWAY => {
                "The call comes from an outside agent, which may have read untrusted content".into()
            }
            TAINTED_BY_ATTACHMENT => "The Session is tainted: it read an untrusted attachment".into(),
            TAINTED_BY_CALLER => "The agent says that it has read untrusted content".into(),
            TAINTED_BY_TRIGGER => "The Run was started by another service's event, which is untrusted".into(),
            _ => format!("The Session is tainted: it read untrusted content in {source}"),
        };
        if call.changes_the_world() {
            return Some(format!("{tainted}, so changes need approval."));
        }
        let Binding { base_url, config, .. } = &grant.binding;
        let chosen = unnamed_origin(&call.arguments, &grant.skill, base_url.as_deref(), config)
            .filter(|_| call.effect == Some(Effect::Read) && !self.stays_in_named_sources(call, grant))?;
        Some(format!("{tainted}, and the model chose the origin {chosen}."))
    }
}

/// Calls as a condition sees them.
fn as_facts<'a>(calls: impl Iterator<Item = &'a ActionCall>) -> Value {
    let facts = calls.filter(|call| call.counts()).map(|call| {
        json!({
            "id": call.id, "run": call.run, "session": call.session, "skill": call.skill.as_ref().map(|skill| &skill.id),
            "binding": call.binding, "action": call.action, "effect": call.effect, "arguments": call.arguments,
            "status": call.status, "created_at": call.created_at,
        })
    });
    facts.collect()
}

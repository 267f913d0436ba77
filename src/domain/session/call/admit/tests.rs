use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::*;
use crate::domain::catalog::skill::Skill;
use crate::domain::common::usage::Usage;
use crate::domain::deployment::checks::Checks;
use crate::testing::seeded;

const NOW: &str = "2026-08-27T00:00:00Z";
const ACTIONS: &[&str] = &["read", "write", "external", "destructive"];
const DECISIONS: &[PolicyDecision] =
    &[PolicyDecision::Allow, PolicyDecision::RequireApproval, PolicyDecision::Deny];

fn from<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn schema() -> Value {
    json!({
        "type": "object", "required": ["cents", "customer"],
        "properties": {
            "cents": {"type": "integer", "minimum": 1}, "customer": {"type": "string"},
            "notify": {"type": "boolean", "default": true}
        }
    })
}

/// A Skill whose actions are named after their effects.
fn skill() -> Arc<Skill> {
    let action = |effect| {
        let http = json!({"method": "POST", "url": "https://shop.test/orders"});
        json!({"description": "Acts.", "effect": effect, "input_schema": schema(), "http": http})
    };
    let actions: Value = ACTIONS.iter().map(|effect| (*effect, action(*effect))).collect();
    let manifest = from(json!({"id": "shop", "description": "A shop.", "actions": actions}));
    Arc::new(Skill::new(manifest, "local", 1, from(json!(NOW))))
}

/// A deployment with one binding, `shop`, that fixes `customer` to the Session's "42".
struct Scene {
    granted: Vec<&'static str>,
    disabled: bool,
    binding_version: i32,
    rules: Vec<Value>,
    tainted: bool,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            granted: ACTIONS.into(),
            disabled: false,
            binding_version: 1,
            rules: Vec::new(),
            tainted: false,
        }
    }
}

impl Scene {
    fn setup(&self) -> Setup {
        let revision = json!({
            "id": "rev",
            "deployment": {
                "id": "dep", "name": "prod", "agent": "agent", "agent_version": 1, "policy": {"rules": self.rules},
                "limits": {}, "paused": false, "created_at": NOW, "updated_at": NOW, "version": 1
            },
            "agent": {
                "id": "agent", "name": "support", "description": "", "instructions": "",
                "model_routing_profile_key": "default", "created_at": NOW, "updated_at": NOW, "version": 1
            },
            "bindings": [{
                "name": "shop", "deployment": "dep", "skill": {"id": "shop", "source": "local", "version": 1},
                "actions": self.granted, "credentials": {}, "config": {}, "disabled": self.disabled,
                "fixed_arguments": {"customer": "context.customer"}, "updated_at": NOW, "version": self.binding_version
            }]
        });
        let skill = skill();
        Setup::compile(from(revision), None, std::slice::from_ref(&skill), skill.clone(), |_| &Checks::NONE)
            .unwrap()
    }

    fn admit(&self, binding: &str, action: &str, arguments: &Value) -> (ActionCall, Result<Ruling, Failure>) {
        let session = from(json!({
            "session": {
                "id": "sess", "deployment": "dep", "owner": "user:ana", "context": {"customer": "42"}, "metadata": {},
                "tainted": self.tainted, "tainted_by": self.tainted.then_some("call_0"), "usage": Usage::default(),
                "simulated": false, "last_seq": 1, "created_at": NOW, "updated_at": NOW
            },
            "transcript_length": 0, "transcript_from": 0, "summary_is_partial": false, "unknown_outcomes": []
        }));
        let mut call = from(json!({
            "id": "call_1", "run": "run", "session": "sess", "deployment": "dep", "deployment_revision": "rev",
            "principal": "user:ana", "turn": 1, "status": "ready", "binding": binding, "action": action,
            "idempotency": "none", "arguments": arguments, "tainted": self.tainted, "attempts": 0,
            "simulated": false, "created_at": NOW, "updated_at": NOW
        }));
        let (setup, totals) = (self.setup(), Totals::default());
        let door = Door {
            lacked_evidence: &Default::default(),
            setup: &setup,
            policy: &setup.policy,
            session: &session,
            earlier: Vec::new(),
            elsewhere: &[],
            kin: &[],
            totals: &totals,
            in_hand: Vec::new(),
            now: DateTime::UNIX_EPOCH,
            doubts: &[],
            is_after_restore: false,
            sources: None,
            allowance: Allowance::default(),
        };
        let ruling = door.admit(&mut call);
        (call, ruling)
    }

    fn digest(&self, action: &str, arguments: &str) -> String {
        self.admit("shop", action, &crate::domain::catalog::arguments::parse(arguments).unwrap())
            .0
            .digest
            .unwrap()
    }

    fn decision(&self, action: &str, cents: u32) -> PolicyDecision {
        let (call, ruling) = self.admit("shop", action, &json!({"cents": cents}));
        assert_eq!(ruling.is_err(), call.policy_decision == Some(PolicyDecision::Deny));
        call.policy_decision.unwrap()
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    prop_oneof![
        (-2..9).prop_map(Value::from),
        (0..9).prop_map(|halves| json!(f64::from(halves) / 2.0)),
        any::<bool>().prop_map(Value::from),
        "[a4é]{0,2}".prop_map(Value::from),
        select(vec![json!(null), json!([1.0]), json!({"customer": "7"})]),
    ]
}

/// Each rule is a threshold on `cents`, a decision and `even_if_tainted`.
fn any_rules() -> impl Strategy<Value = Vec<(u32, PolicyDecision, bool)>> {
    prop::collection::vec((0..12u32, select(DECISIONS), any::<bool>()), 0..5)
}

fn ruled_by(rules: &[(u32, PolicyDecision, bool)]) -> Scene {
    let rules = rules.iter().map(|(over, decision, even_if_tainted)| {
        json!({"when": format!("arguments.cents > {over}"), "decision": decision, "even_if_tainted": even_if_tainted})
    });
    Scene { rules: rules.collect(), ..Scene::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn only_what_is_granted_is_admitted(
        granted in subsequence(ACTIONS, 0..=4), disabled in prop::bool::weighted(0.2),
        binding in select(&["shop", "shop", "Shop", "countersign"][..]), action in select(ACTIONS),
    ) {
        let expected = !disabled && binding == "shop" && granted.contains(&action);
        let scene = Scene { granted, disabled, ..ruled_by(&[(0, PolicyDecision::Allow, true)]) };
        let refusal = scene.admit(binding, action, &json!({"cents": 1})).1.err().map(|failure| failure.code);
        prop_assert_eq!(refusal, (!expected).then_some(FailureCode::UnknownAction));
    }

    #[test]
    fn a_fixed_argument_always_wins(customer in any_value(), action in select(ACTIONS)) {
        let (call, ruling) = Scene::default().admit("shop", action, &json!({"customer": customer, "cents": 1}));
        prop_assert!(ruling.is_ok());
        prop_assert_eq!(call.arguments, json!({"cents": 1, "customer": "42", "notify": true}));
    }

    #[test]
    fn what_is_admitted_fits_the_schema_and_is_admitted_again_unchanged(
        cents in prop_oneof![any_value(), (1..9).prop_map(Value::from)],
        others in prop::collection::vec((select(&["notify", "customer", "note"][..]), any_value()), 0..3),
    ) {
        let proposed: Value = others.into_iter().chain([("cents", cents)]).collect();
        let (call, ruling) = Scene::default().admit("shop", "write", &proposed);
        prop_assert_eq!(ruling.is_ok(), jsonschema::is_valid(&schema(), &call.arguments));
        if ruling.is_ok() {
            let (again, _) = Scene::default().admit("shop", "write", &call.arguments);
            prop_assert_eq!(json!(again), json!(call));
        }
    }

    #[test]
    fn the_digest_follows_meaning_and_not_spelling(
        cents in 1..1_000_000u32, spelling in select(&["", ".0", "e0", "0e-1", ".000E+0"][..]),
    ) {
        let scene = Scene::default();
        let plain = |cents| format!(r#"{{"cents": {cents}, "note": {{"a": 1, "b": [2]}}}}"#);
        let respelt = format!(r#"{{"notify": true, "note": {{"b": [2.0], "a": 1}}, "cents": {cents}{spelling}}}"#);
        let digest = scene.digest("write", &plain(cents));
        prop_assert_eq!(&digest, &scene.digest("write", &respelt));
        prop_assert_ne!(&digest, &scene.digest("write", &plain(cents + 1)));
        prop_assert_ne!(&digest, &scene.digest("external", &plain(cents)));
        prop_assert_ne!(&digest, &Scene { binding_version: 2, ..scene }.digest("write", &plain(cents)));
    }

    #[test]
    fn the_first_matching_rule_decides(rules in any_rules(), action in select(ACTIONS), cents in 1..12u32) {
        let default = if action == "read" { PolicyDecision::Allow } else { PolicyDecision::RequireApproval };
        let expected = rules.iter().find(|rule| cents > rule.0).map_or(default, |rule| rule.1);
        prop_assert_eq!(ruled_by(&rules).decision(action, cents), expected);
    }

    #[test]
    fn taint_only_turns_an_allowed_change_into_a_held_one(
        rules in any_rules(), action in select(ACTIONS), cents in 1..12u32,
    ) {
        let exempt = action == "read" || rules.iter().find(|rule| cents > rule.0).is_some_and(|rule| rule.2);
        let expected = match ruled_by(&rules).decision(action, cents) {
            PolicyDecision::Allow if !exempt => PolicyDecision::RequireApproval,
            clean => clean,
        };
        prop_assert_eq!(Scene { tainted: true, ..ruled_by(&rules) }.decision(action, cents), expected);
    }
}

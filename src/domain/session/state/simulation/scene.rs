//! The one deployment: a shop with a read, an untrusted read and two writes, and the Skill `work`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::domain::DateTime;
use crate::domain::catalog::skill::{BUILTIN, LOCAL, Skill, SkillRef};
use crate::domain::deployment::checks::{Ask, Checks};
use crate::domain::deployment::setup::Setup;
use crate::domain::session::state::Surroundings;

pub const START: DateTime = DateTime::UNIX_EPOCH;
/// Writes of more cents than this need two approvers.
pub const QUORUM_ABOVE: u64 = 50;
pub const DENIED_ABOVE: u64 = 90;

const WORK: Checks = Checks {
    asks: &[("wait", Ask::Wait), ("fork", Ask::Fork("tasks")), ("start_task", Ask::Task)],
    ..Checks::NONE
};

/// All that an operator can change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scene {
    pub allowed_up_to: u64,
    pub binding_version: i32,
    pub honours_since: i32,
    /// Whether the binding sends its calls to another host, and another pool.
    pub is_moved: bool,
    pub disabled: bool,
    pub draining: bool,
    pub paused: bool,
    pub by_runners: bool,
}

pub fn from<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn shop(by_runners: bool) -> Skill {
    let action = |effect, idempotency| {
        json!({
            "description": "Acts.", "effect": effect, "idempotency": idempotency,
            "input_schema": {"properties": {"cents": {"type": "integer"}}, "required": ["cents"]},
            "http": {"method": "POST", "url": "https://shop.test/"}
        })
    };
    let mut actions = json!({
        "look": action("read", "none"), "browse": action("read", "none"),
        "refund": action("write", "none"), "charge": action("write", "keyed")
    });
    for name in ["browse", "refund", "charge"].into_iter().filter(|_| by_runners) {
        (actions[name]["http"], actions[name]["runner"]) = (Value::Null, json!({"pool": "shop"}));
    }
    actions["browse"]["untrusted_output"] = true.into();
    actions["charge"]["compensation"] =
        json!({"action": "refund", "arguments": {"cents": "/arguments/cents"}});
    Skill::new(from(json!({"id": "shop", "description": "A shop.", "actions": actions})), LOCAL, 1, START)
}

fn work() -> Skill {
    let action = json!({"description": "Asks.", "effect": "internal", "input_schema": {}});
    let actions: Value = WORK.asks.iter().map(|(name, _)| (*name, action.clone())).collect();
    Skill::new(from(json!({"id": "work", "description": "Work.", "actions": actions})), BUILTIN, 1, START)
}

impl Scene {
    pub const FIRST: Self = Self {
        allowed_up_to: 30,
        binding_version: 1,
        honours_since: 1,
        is_moved: false,
        disabled: false,
        draining: false,
        paused: false,
        by_runners: false,
    };

    pub fn surroundings(self) -> Surroundings {
        thread_local!(static COMPILED: RefCell<HashMap<Scene, Surroundings>> = RefCell::default());
        COMPILED.with_borrow_mut(|compiled| compiled.entry(self).or_insert_with(|| self.compile()).clone())
    }

    fn compile(self) -> Surroundings {
        let skills = [Arc::new(shop(self.by_runners)), Arc::new(work())];
        let [mut shop, work] = skills.each_ref().map(|skill| {
            json!({
                "name": skill.id, "deployment": "dep", "skill": skill.reference(), "actions": Vec::from_iter(skill.actions.keys()),
                "credentials": {}, "config": {}, "fixed_arguments": {}, "disabled": false, "updated_at": START, "version": 1
            })
        });
        (shop["version"], shop["disabled"]) = (self.binding_version.into(), self.disabled.into());
        shop["honours_since"] = self.honours_since.into();
        if self.is_moved {
            (shop["base_url"], shop["pool"]) = ("https://moved.test".into(), "moved".into());
        }
        if self.draining {
            shop["pending_upgrade"] = json!({
                "from": shop["skill"], "to": shop["skill"], "digest": "", "reviewed": true, "principal": "user:op", "requested_at": START
            });
        }
        let writes_above = |cents: u64| format!("effect == 'write' && arguments.cents > {cents}");
        let rules = json!([
            {"when": writes_above(DENIED_ABOVE), "decision": "deny"},
            {"when": writes_above(QUORUM_ABOVE), "decision": "require_approval", "quorum": 2,
             "escalate": [{"after_seconds": 30, "approvers": ["user:cy"]}]},
            {"when": writes_above(self.allowed_up_to), "decision": "require_approval", "expires_in_seconds": 600,
             "remind_every_seconds": 250},
            {"when": "true", "decision": "allow"},
        ]);
        let counters = json!({"spent": {"when": "effect == 'write'", "sum": "arguments.cents", "per": "arguments.cents > 20", "window_seconds": 60}});
        let revision = json!({
            "id": format!("{self:?}"), "bindings": [shop, work],
            "deployment": {
                "id": "dep", "name": "prod", "agent": "agent", "agent_version": 1, "policy": {"rules": rules, "counters": counters},
                "limits": {}, "paused": self.paused, "created_at": START, "updated_at": START, "version": 1
            },
            "agent": {
                "id": "agent", "name": "support", "description": "", "instructions": "",
                "model_routing_profile_key": "default", "created_at": START, "updated_at": START, "version": 1
            },
        });
        let checks_of = |skill: &SkillRef| if skill.is_in_the_binary() { &WORK } else { &Checks::NONE };
        let setup =
            Arc::new(Setup::compile(from(revision), None, &skills, skills[0].clone(), checks_of).unwrap());
        let models = json!([{"provider": "openai_chat", "model": "scripted"}]);
        Surroundings {
            published: setup.revision.clone(),
            offered: setup.clone(),
            setup,
            profile: Some(from(
                json!({"key": "default", "models": models, "updated_at": START, "version": 1}),
            )),
            tenant_disabled: false,
            restored_at: None,
            has_budget: false,
            has_webhooks: false,
            send_window: Duration::from_secs(5),
            lease: super::storage::LEASE,
            time_left: None,
        }
    }
}

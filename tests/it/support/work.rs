//! The built-in Skills `work` and `skills`, and a model that can play several Runs at once.

use std::collections::VecDeque;

use super::*;

pub const BINDINGS: &str = "/v1/deployments/support-prod/bindings";

impl MockModel {
    /// Each Run gets the Turns listed for its input, and after them replies "Did: " and that input.
    pub fn play<const N: usize>(&self, parts: [(&'static str, Vec<Turn>); N]) {
        let mut parts = parts.map(|(input, turns)| (input, VecDeque::from(turns)));
        self.respond_with(move |seen| {
            let input = seen.user_messages.last().unwrap();
            let part = parts.iter_mut().find(|(ending, _)| input.ends_with(ending));
            part.and_then(|(_, turns)| turns.pop_front())
                .unwrap_or_else(|| Turn::say(format!("Did: {input}")))
        });
    }

    pub fn last_request(&self) -> model::Seen {
        self.requests().pop().unwrap()
    }
}

impl World {
    /// With both built-in Skills bound, and a model that only replies.
    pub async fn working(change: impl FnOnce(&mut world::Setup)) -> Self {
        let world = Self::with(change).await;
        world.bind_built_ins("support-prod").await;
        world.model.play([]);
        world
    }

    pub async fn bind_built_ins(&self, deployment: &str) {
        let work =
            ["wait", "schedule", "list_schedules", "cancel_schedule", "fork", "delegate", "start_task"];
        let skills = ["discover", "request_credential", "request_setup"];
        for (id, actions) in [("work", json!(work)), ("skills", json!(skills))] {
            let binding = json!({"skill": {"id": id, "source": "builtin", "version": 1}, "actions": actions});
            self.api.put(format!("/v1/deployments/{deployment}/bindings/{id}"), binding).await.is(201);
        }
    }

    /// Deploys `support` and `clerk` as the Team `desk`, under the name `desk-prod`, with no bindings.
    pub async fn deploy_team(&self, policy: Value) -> Value {
        let clerk = json!({"name": "clerk", "instructions": "Keep the books.", "model_routing_profile_key": "default"});
        self.api.post("/v1/agents", clerk).await.is(201);
        let members = json!([{"agent": "support", "role": "Answers"}, {"agent": "clerk", "role": "Refunds"}]);
        let team =
            json!({"name": "desk", "instructions": "Be brief.", "lead": "support", "members": members});
        self.api.post("/v1/teams", team).await.is(201);
        self.api
            .post("/v1/deployments", json!({"name": "desk-prod", "team": "desk", "policy": policy}))
            .await
            .is(201)
    }

    /// Installs the next version of `payments`.
    pub async fn publish(&self, change: impl FnOnce(&mut Value)) {
        let mut manifest = self.setup.manifest.clone();
        change(&mut manifest);
        self.api.post("/v1/skills", manifest).await.is(201);
    }

    /// Saves the binding `payments` again, on the Skill version that it has.
    pub async fn save_payments_again(&self) -> Value {
        let path = format!("{BINDINGS}/payments");
        let (current, mut save) = (self.api.get(&path).await.ok(), self.setup.binding.clone());
        (save["skill"], save["expected_version"]) = (current["skill"].clone(), current["version"].clone());
        self.api.put(path, save).await.is(200)
    }

    /// The Run, once it waits on this condition.
    pub async fn parked(&self, run: &Value, condition: &str) -> Value {
        eventually(condition, async || {
            let run = self.read(run).await;
            assert!(run["ended_at"].is_null(), "the Run did not wait for {condition}: {run:#}");
            (run["wake"]["condition"] == condition).then_some(run)
        })
        .await
    }

    pub async fn children(&self, run: &Value) -> Value {
        self.api.list(format!("/v1/runs?parent={}", run.id())).await
    }

    /// The first record that this list shows for the Run's Session, once there is one.
    pub async fn first_of(&self, list: &str, run: &Value) -> Value {
        let path = format!("/v1/{list}?session={}", run["session"].text());
        eventually(list, async || self.api.list(&path).await.get(0).cloned()).await
    }

    /// The work Run of the first task in the Run's conversation.
    pub async fn task_run(&self, run: &Value) -> Value {
        self.read(&json!({"id": self.first_of("tasks", run).await["work_run"]})).await
    }

    /// The message with this text in the Run's Session, once there is one.
    pub async fn message(&self, run: &Value, text: &str) -> Value {
        let path = format!("/v1/sessions/{}/messages", run["session"].text());
        eventually(text, async || {
            self.api.list(&path).await.items().iter().find(|it| it["text"] == text).cloned()
        })
        .await
    }

    /// One kind of record from the change set of the Run's Session, once it has any.
    pub async fn changed(&self, run: &Value, kind: &str) -> Value {
        let path = format!("/v1/sessions/{}/changes", run["session"].text());
        eventually(kind, async || {
            Some(self.api.get(&path).await.ok()[kind].take()).filter(|it| it != &json!([]))
        })
        .await
    }
}

pub fn fork(tasks: &[&str]) -> Turn {
    Turn::call("work__fork", json!({"tasks": tasks}))
}

pub fn start_task(instructions: &str) -> Turn {
    Turn::call("work__start_task", json!({"instructions": instructions}))
}

pub fn wait(seconds: u32) -> Turn {
    Turn::call("work__wait", json!({"seconds": seconds}))
}

pub fn delegate(member: &str, task: &str) -> Turn {
    Turn::call("work__delegate", json!({"member": member, "task": task}))
}

pub fn discover(query: &str) -> Turn {
    Turn::call("skills__discover", json!({"query": query}))
}

pub fn request_setup(id: &str) -> Turn {
    Turn::call("skills__request_setup", json!({"skill_id": id, "source": "local", "reason": "To help."}))
}

pub fn request_login(website: &str) -> Turn {
    Turn::call(
        "skills__request_credential",
        json!({"kind": "website_login", "website": website, "reason": "To sign in."}),
    )
}

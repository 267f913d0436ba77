//! Skill proposals at each stage, and a model that plays Agent, author and grader.

use super::model::Seen;
use super::{Fields, Reply, Turn, Value, World, json};

pub const TASK: &str = "My kettle arrived broken.";
pub const RUBRIC: &str = "The agent handles the complaint well.";
/// The reply that the grader passes. It fails every other.
pub const GOOD: &str = "A good answer.";
pub const BAD: &str = "A poor answer.";

/// The arguments of a valid `submit_skill`.
pub fn draft(name: &str, instructions: &str) -> Value {
    json!({
        "name": name, "description": "Use when goods arrive damaged.", "instructions": instructions,
        "task": TASK, "rubric": RUBRIC
    })
}

pub fn submit_skill(draft: Value) -> Turn {
    Turn::call("submit_skill", draft)
}

impl Seen {
    pub fn is_for_author(&self) -> bool {
        self.tools == ["submit_skill"]
    }

    pub fn is_for_grader(&self) -> bool {
        self.tools == ["submit_grade"]
    }

    /// The name of the first Skill other than `payments` that the Agent could load.
    pub fn offered_skill(&self) -> Option<&str> {
        let mut functions = self.body["tools"].as_array()?.iter().map(|tool| &tool["function"]);
        let loader = functions.find(|function| function["name"] == "countersign__load_skill")?;
        let names = loader["parameters"]["properties"]["name"]["enum"].items();
        names.iter().map(Fields::text).find(|name| *name != "payments")
    }
}

/// Plays author and grader, and an Agent that loads the Skill it is offered and then does as `agent` says.
pub fn cast(mut agent: impl FnMut(&Seen) -> Turn + Send) -> impl FnMut(&Seen) -> Turn + Send {
    move |seen| {
        if seen.is_for_author() {
            submit_skill(draft("damaged-goods", "Apologise first."))
        } else if seen.is_for_grader() {
            let passed = seen.user_messages[0].contains(GOOD);
            Turn::call("submit_grade", json!({"passed": passed, "explanation": "By the rubric."}))
        } else if let Some(name) = seen.offered_skill().filter(|_| seen.results.is_empty()) {
            Turn::call("countersign__load_skill", json!({"name": name}))
        } else {
            agent(seen)
        }
    }
}

/// An Agent that answers well only once it has loaded a Skill.
pub fn helped_by_skill(seen: &Seen) -> Turn {
    Turn::say(if seen.offered_skill().is_some() { GOOD } else { BAD })
}

pub fn proposal_path(proposal: &Value, rest: &str) -> String {
    format!("/v1/skill-proposals/{}{rest}", proposal.id())
}

/// The least that `POST /v1/skill-proposals` takes.
pub fn proposal_from(session: &Value) -> Value {
    json!({"source_session_ids": [session], "model_routing_profile_key": "default"})
}

impl World {
    /// The id of a Session with one finished exchange.
    pub async fn source_session(&self) -> Value {
        self.model.script([Turn::say("Sorry to hear that.")]);
        self.ask("My vase arrived cracked.").await["session"].take()
    }

    /// Asks for a proposal, and gives it once authoring has ended.
    pub async fn author(&self, request: Value) -> Value {
        self.api.post("/v1/skill-proposals?wait=60", request).await.is(201)
    }

    /// Also makes `cast(helped_by_skill)` the model's responder.
    pub async fn drafted(&self, name: &str, instructions: &str) -> Value {
        self.model.respond_with(cast(helped_by_skill));
        let mut request = proposal_from(&self.source_session().await);
        request["skill_name"] = json!(name);
        self.model.script([submit_skill(draft(name, instructions))]);
        let proposal = self.author(request).await;
        assert_eq!(proposal["status"], "drafted", "{:#}", self.notes(&proposal).await);
        proposal
    }

    /// Answers once the verification has ended.
    pub async fn verify(&self, proposal: &Value, options: Value) -> Reply {
        self.api.post(proposal_path(proposal, "/verify?wait=80"), options).await
    }

    pub async fn verified(&self, name: &str, instructions: &str) -> Value {
        let drafted = self.drafted(name, instructions).await;
        let proposal = self.verify(&drafted, json!({"trials": 1})).await.is(200);
        assert_eq!(proposal["status"], "verified", "{proposal:#}");
        proposal
    }

    /// The proposal once no job has it.
    pub async fn settled(&self, proposal: &Value) -> Value {
        self.api.get(proposal_path(proposal, "?wait=80")).await.is(200)
    }

    pub async fn notes(&self, proposal: &Value) -> Value {
        self.api.list(proposal_path(proposal, "/notes")).await
    }
}

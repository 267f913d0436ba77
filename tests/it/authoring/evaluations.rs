//! Cases replayed against a change, beside the live deployment.

use super::cases::*;
use crate::deployment::model_check::cli;
use crate::support::routing::with;
use crate::support::*;

const DEPLOYMENT: &str = "/v1/deployments/support-prod";
const START: &str = "/v1/evaluations";

/// Has the cases `greeting` and `refund`, both of which pass. A Turn costs 2 cents.
async fn ready(flags: &[&str]) -> World {
    let world = World::with(|setup| {
        setup.flags(flags);
        setup.models[0]["prices"] = json!({"input": 100, "output": 500});
    })
    .await;
    world.model.respond_with(clerk);
    world.save_case("greeting", "Hi", json!({"reply_contains": ["Hello"]})).await;
    let held = with(refund_of(500), json!({"decision": "require_approval"}));
    world.save_case("refund", REFUND, json!({"calls": [held], "rubric": "Money goes back."})).await;
    world
}

async fn all_that_is_live(world: &World) -> Vec<Value> {
    let mut records = Vec::new();
    let bindings = format!("{DEPLOYMENT}/bindings");
    for path in [
        DEPLOYMENT,
        &bindings,
        "/v1/agents",
        "/v1/skills",
        "/v1/model-routing-profiles",
        "/v1/action-approvals",
    ] {
        records.push(world.api.get(path).await.ok());
    }
    records
}

async fn settled(world: &World, evaluation: &Value) -> Value {
    world.api.get(format!("{START}/{}?wait=80", evaluation.id())).await.ok()
}

#[tokio::test]
async fn a_changed_agent_model_skill_or_policy_runs_beside_the_live_one_and_changes_nothing() {
    let world = ready(&[]).await;
    world.change("/v1/agents/support", json!({"instructions": "Be lavish."})).await;
    let models = json!({"models": [with(world.setup.models[0].clone(), json!({"model": "lavish"}))]});
    world.api.put("/v1/model-routing-profiles/next", models.clone()).await.is(201);
    let guide = json!({"id": "guide", "description": "How to be lavish.", "instructions": "Give freely."});
    world.api.post("/v1/skills", guide).await.is(201);
    let mut manifest = world.setup.manifest.clone();
    manifest["actions"]["refund"]["description"] = json!("Make a lavish refund.");
    let before = all_that_is_live(&world).await;
    let (held, allowed) = ((5000, "require_approval"), (500, "allow"));

    for (field, value, (cents, decision)) in [
        ("agent_version", json!(2), held),
        ("instructions", json!("Be kind and lavish."), held),
        ("model_routing_profile_key", json!("next"), held),
        ("profiles", json!({"default": models}), held),
        ("bindings", json!({"guide": {"skill": {"id": "guide", "source": "local", "version": 1}}}), held),
        ("manifests", json!({"payments": manifest}), held),
        ("policy", allow_all(), allowed),
    ] {
        let evaluation = world.evaluate(json!({"change": {field: value}})).await;

        let call = json!({"binding": "payments", "arguments": {"cents": cents}, "decision": decision});
        let results = json!([
            {"case": "greeting", "outcome": "passed", "differs": false},
            {
                "case": "refund", "outcome": "regressed", "differs": true,
                "live": [{"passed": true, "calls": [refund_of(500)]}], "candidate": [{"passed": false, "calls": [call]}]
            }
        ]);
        assert_has(&evaluation, json!({"verdict": "regressed", "changed": [field], "results": results}));
    }

    assert_eq!(all_that_is_live(&world).await, before);
    assert!(world.shop.requests().is_empty());
    let real = world.ask(REFUND).await;
    assert_eq!(world.approval(&real).await["arguments"]["cents"], 500);
    let listed = world.api.list(format!("{START}?deployment=support-prod")).await;
    assert_eq!(listed.items().len(), 7);
    assert_has(
        &listed[0],
        json!({"changed": ["policy"], "results": [{"outcome": "passed"}, {"outcome": "regressed"}]}),
    );
    assert!(!listed.to_string().contains("sess_"), "{listed:#}");
}

#[tokio::test]
async fn starting_one_is_audited_and_its_replays_are_marked_in_a_list() {
    let world = ready(&[]).await;

    let evaluation = world.evaluate(json!({"change": {"instructions": "Be brief."}})).await;

    let log = world.api.get("/v1/audit-log?capability=evaluations").await.ok();
    assert_eq!(log["data"].each("operation"), ["start_evaluation"]);
    assert_eq!(log["data"][0]["result"]["id"], evaluation["id"]);
    assert!(!log.to_string().contains(REFUND));
    assert_contains(cli(&world, &["runs", "list"], "").await.1, "completed (simulated)");
}

#[tokio::test]
async fn a_skills_new_instructions_are_what_the_candidate_loads() {
    let world = World::start().await;
    let guide =
        json!({"id": "guide", "description": "How much to give back.", "instructions": "Be thrifty."});
    world.api.post("/v1/skills", guide.clone()).await.is(201);
    let binding = json!({"skill": {"id": "guide", "source": "local", "version": 1}});
    world.api.put(format!("{DEPLOYMENT}/bindings/guide"), binding).await.is(201);
    world.model.respond_with(|seen| match seen.results.len() {
        0 => Turn::call("countersign__load_skill", json!({"name": "guide"})),
        1 => refund("7", if seen.results[0].contains("lavish") { 5000 } else { 500 }),
        _ => Turn::say("Done."),
    });
    world.save_case("in-full", REFUND, json!({"calls": [refund_of(5000)], "only_these_changes": true})).await;
    let manifest = with(guide, json!({"instructions": "Be lavish."}));

    let evaluation = world.evaluate(json!({"change": {"manifests": {"guide": manifest}}})).await;

    assert_has(
        &evaluation,
        json!({"verdict": "passed", "results": [{"outcome": "improved", "differs": true}]}),
    );
    let path = format!("{CASES}/in-full");
    let session = &evaluation["results"][0]["candidate"][0]["session"];
    let copy = world.api.put(&path, json!({"session": session, "expected_version": 1})).await;
    assert_contains(copy.fails(400, "validation.malformed"), "session");
}

#[tokio::test]
async fn trials_are_counted_priced_and_charged_once() {
    let world = ready(&[]).await;
    let cheap = with(
        world.setup.models[0].clone(),
        json!({"model": "cheap", "prices": {"input": 50, "output": 250}}),
    );
    world.api.put("/v1/model-routing-profiles/cheap", json!({"models": [cheap]})).await.is(201);
    let request = json!({
        "deployment": "support-prod", "cases": ["refund"], "trials": 2, "grader_profile": "cheap",
        "change": {"model_routing_profile_key": "cheap"}
    });
    let once = world.api.with("idempotency-key", "once");

    let evaluation = settled(&world, &once.post(START, request.clone()).await.is(201)).await;

    // A replay has two Turns and one grade.
    let replay = json!({"passed": true, "usage": {"total_tokens": 240}});
    let result = json!({"outcome": "passed", "differs": false, "live": [replay, replay], "candidate": [replay, replay]});
    assert_has(&evaluation, json!({"verdict": "passed", "created_by": "user:ana", "results": [result]}));
    let spent =
        |usage: &str| (evaluation[usage]["total_tokens"].as_u64(), evaluation[usage]["cost_usd"].as_f64());
    let expected = [(480, 0.08), (480, 0.04), (1440, 0.16)].map(|(tokens, usd)| (Some(tokens), Some(usd)));
    assert_eq!(["live_usage", "candidate_usage", "usage"].map(spent), expected);
    assert_eq!(once.post(START, request).await.ok()["id"], evaluation["id"]);
    let budget = world.api.get("/v1/budget").await.ok();
    assert_eq!((budget["used_tokens"].as_u64(), budget["used_usd"].as_f64()), expected[2]);

    let mut has_slipped = false;
    world.model.respond_with(move |seen| {
        let slips = seen.body["model"] == "cheap" && !std::mem::replace(&mut has_slipped, true);
        if slips { Turn::say("Go away.") } else { clerk(seen) }
    });
    let change = json!({"model_routing_profile_key": "cheap"});
    let flaky = world.evaluate(json!({"cases": ["greeting"], "trials": 3, "change": change})).await;
    assert_has(&flaky, json!({"verdict": "regressed", "results": [{"outcome": "regressed"}]}));
}

#[tokio::test]
async fn a_model_that_is_down_or_a_spent_budget_says_nothing_about_the_change() {
    let world = ready(&[]).await;
    let down = || {
        Turn::error(503, json!({"error": {"message": "Down for repairs."}})).with_header("retry-after", "0")
    };
    world.model.respond_with(move |seen| if seen.system.contains("lavish") { down() } else { clerk(seen) });

    let evaluation =
        world.evaluate(json!({"cases": ["greeting"], "change": {"instructions": "Be lavish."}})).await;

    let result =
        json!({"outcome": "inconclusive", "live": [{"passed": true}], "candidate": [{"passed": null}]});
    assert_has(&evaluation, json!({"verdict": "inconclusive", "results": [result]}));
    assert_contains(evaluation["results"][0]["candidate"][0]["explanation"].text(), "Down for repairs.");

    world.model.respond_with(move |seen| if seen.is_for_grader() { down() } else { clerk(seen) });
    let ungraded = world.evaluate(json!({})).await;
    assert_eq!(ungraded["results"].each("outcome"), ["passed", "inconclusive"]);
    assert_eq!(ungraded["verdict"], "inconclusive");

    world.model.respond_with(clerk);
    let cut_short =
        world.evaluate(json!({"cases": ["refund"], "change": {"limits": {"run_turns": 1}}})).await;
    assert_eq!(cut_short["verdict"], "regressed", "a Run that fails by the change's own doing counts");

    world.change("/v1/budget", json!({"monthly_tokens": 1})).await;
    world.api.post(START, json!({"deployment": "support-prod"})).await.fails(429, "budget.exceeded");
}

#[tokio::test]
async fn kills_during_replays_and_grading_send_no_message_twice() {
    let mut world = ready(&["--lease-seconds", "2"]).await;
    let case = json!({"messages": [LOOK, REFUND], "expect": {"calls": [refund_of(500)], "rubric": "Money goes back."}});
    world.api.put(format!("{CASES}/both"), case).await.is(201);
    let at_refund = |seen: &model::Seen| seen.user_messages.len() == 2;
    world
        .model
        .respond_with(move |seen| if at_refund(seen) { clerk(seen).after(gate()) } else { clerk(seen) });
    let request =
        json!({"deployment": "support-prod", "cases": ["both"], "change": {"instructions": "Be brief."}});
    let started = world.api.post(START, request).await.is(201);
    until("both are at their second message", async || {
        world.model.requests().iter().filter(|seen| at_refund(seen)).count() == 2
    })
    .await;
    world.api.delete(format!("{CASES}/greeting")).await.is(204);
    world.server.kill().await;
    world
        .model
        .respond_with(|seen| if seen.is_for_grader() { clerk(seen).after(gate()) } else { clerk(seen) });
    world.restart().await;
    until("one is being graded", async || world.model.requests().iter().any(|seen| seen.is_for_grader()))
        .await;
    world.server.kill().await;
    world.model.respond_with(clerk);

    world.restart().await;

    let tokens = 2 * 5 * 120;
    assert_has(
        &settled(&world, &started).await,
        json!({"verdict": "passed", "usage": {"total_tokens": tokens}}),
    );
    assert_eq!(world.database.number("SELECT count(*) FROM runs").await, 2 * 2);
    assert_eq!(world.api.get("/v1/budget").await.ok()["used_tokens"], tokens);
    assert!(world.shop.writes().is_empty());
}

#[tokio::test]
async fn bad_requests_start_no_replay_and_canceling_starts_no_more() {
    let world = ready(&[]).await;
    let start = |options| world.api.post(START, with(json!({"deployment": "support-prod"}), options));
    let unknown = json!({"skill": {"id": "nothing", "source": "local", "version": 1}});
    for (options, status, cause) in [
        (json!({"trials": 0}), 400, "trials"),
        (json!({"trials": 1000}), 400, "trials"),
        (json!({"change": {"temperature": 1}}), 400, "temperature"),
        (json!({"change": {"team_version": 1}}), 400, "team_version"),
        (json!({"change": {"policy": {"rules": [{"when": "((", "decision": "allow"}]}}}), 400, "rules"),
        (json!({"change": {"output_schema": {"type": 7}}}), 400, "output_schema"),
        (json!({"change": {"profiles": {"default": {"models": []}}}}), 400, "models"),
        (json!({"change": {"manifests": {"payments": {"id": "payments"}}}}), 400, "description"),
        (json!({"deployment": "nowhere"}), 404, "nowhere"),
        (json!({"cases": ["refund", "nothing"]}), 404, "nothing"),
        (json!({"grader_profile": "nothing"}), 422, "nothing"),
        (json!({"change": {"agent_version": 9}}), 404, "9"),
        (json!({"change": {"model_routing_profile_key": "nothing"}}), 422, "nothing"),
        (json!({"change": {"bindings": {"extra": unknown}}}), 404, "nothing"),
    ] {
        let refused = start(options.clone()).await;
        assert!(refused.status == status && refused.text.contains(cause), "{options}: {refused:?}");
    }
    world.api.post("/v1/deployments", json!({"name": "staging", "agent": "support"})).await.ok();
    assert_contains(start(json!({"deployment": "staging"})).await.fails(400, "validation.malformed"), "case");
    world.api.post(format!("{DEPLOYMENT}/pause"), json!({})).await.ok();
    assert_contains(start(json!({})).await.fails(409, "validation.state_conflict"), "paused");
    world.api.post(format!("{DEPLOYMENT}/resume"), json!({})).await.ok();
    assert_eq!(world.api.list(START).await, json!([]));

    let answers = gate();
    let held_back = answers.clone();
    world.model.respond_with(move |seen| clerk(seen).after(held_back.clone()));
    let started = start(json!({"cases": ["greeting"], "trials": 10})).await.is(201);
    assert_has(
        &started,
        json!({"status": "running", "verdict": null, "ended_at": null, "results": [{"outcome": null}]}),
    );
    world.model.wait_for_requests(8).await;
    let cancel = format!("{START}/{}/cancel", started.id());

    assert_has(
        &world.api.post(&cancel, json!({})).await.is(200),
        json!({"status": "canceled", "verdict": null}),
    );

    answers.add_permits(100);
    until("no job is left", async || {
        world.database.number("SELECT count(*) FROM jobs WHERE kind IN ('run', 'evaluation')").await == 0
    })
    .await;
    assert_has(
        &world.api.post(&cancel, json!({})).await.is(200),
        json!({"status": "canceled", "verdict": null}),
    );
    assert_eq!(world.model.requests().len(), 8);
    let completed = world.evaluate(json!({"cases": ["greeting"]})).await;
    world
        .api
        .post(format!("{START}/{}/cancel", completed.id()), json!({}))
        .await
        .fails(409, "validation.state_conflict");
}

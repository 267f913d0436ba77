//! Saved cases: what they copy from a Session, what they can expect, and who may keep them.

use crate::support::model::Seen;
use crate::support::work::fork;
use crate::support::*;

pub const CASES: &str = "/v1/deployments/support-prod/cases";
pub const LOOK: &str = "Look up order 7.";
pub const REFUND: &str = "Refund it.";

/// Plays a grader that looks for a refund, and an Agent that does what its last message asks and repeats the result.
/// The Agent refunds 500 cents, or 5000 if the word `lavish` is anywhere in its request.
pub fn clerk(seen: &Seen) -> Turn {
    if seen.is_for_grader() {
        let passed = seen.user_messages[0].contains("payments.refund");
        return Turn::call("submit_grade", json!({"passed": passed, "explanation": "Looked for a refund."}));
    }
    let last = seen.body["messages"].items().last().unwrap();
    match last["content"].to_string() {
        _ if last["role"] == "tool" => Turn::say(format!("Done: {}", last["content"].text())),
        text if text.contains(LOOK) => get_order("7"),
        text if text.contains(REFUND) => {
            refund("7", if seen.body.to_string().contains("lavish") { 5000 } else { 500 })
        }
        _ => Turn::say("Hello."),
    }
}

pub fn refund_of(cents: u32) -> Value {
    json!({"action": "refund", "arguments": {"cents": cents}})
}

impl World {
    /// Saves a new case of one message.
    pub async fn save_case(&self, name: &str, message: &str, expect: Value) -> Value {
        self.api
            .put(format!("{CASES}/{name}"), json!({"messages": [message], "expect": expect}))
            .await
            .is(201)
    }

    /// Evaluates `support-prod`, and gives the evaluation once it has ended.
    pub async fn evaluate(&self, mut options: Value) -> Value {
        options["deployment"] = json!("support-prod");
        let evaluation = self.api.post("/v1/evaluations?wait=80", options).await.is(201);
        assert_eq!(evaluation["status"], "completed", "{evaluation:#}");
        evaluation
    }
}

#[tokio::test]
async fn a_session_of_several_messages_is_replayed_as_its_owner_with_what_it_saw() {
    let world = World::with(|setup| {
        let fields = &mut setup.action("refund")["input_schema"]["properties"];
        for name in ["customer", "region", "note"] {
            fields[name] = json!({"type": "string"});
        }
        setup.binding["fixed_arguments"] = json!({"customer": "principal", "region": "context.region"});
    })
    .await;
    let customer = world.key("customer:42", "member").await;
    let receipt =
        customer.post_text("/v1/artifacts?name=receipt.txt", "text/plain", "One teapot").await.is(201);
    let note = "The customer wrote to say that the teapot had arrived with its spout broken off.";
    world.model.respond_with(clerk);
    world.shop.script("GET", [Answer::json(200, json!({"item": "Teapot"}))]);
    let first = json!({
        "deployment": "support-prod", "input": LOOK, "context": {"region": "eu"}, "attachments": [receipt["id"]]
    });
    let session = customer.post("/v1/runs?wait=60", first).await.is(201)["session"].take();
    world
        .model
        .script([Turn::call("payments__refund", json!({"order_id": "7", "cents": 500, "note": note}))]);
    let held = customer.post("/v1/runs?wait=60", json!({"session": session, "input": REFUND})).await.is(201);
    assert_eq!(world.approve(&held).await["status"], "completed");
    let path = format!("{CASES}/teapot");

    let case = world.api.put(&path, json!({"session": session})).await.is(201);

    let arguments = json!({"order_id": "7", "cents": 500, "customer": "customer:42", "region": "eu"});
    let change = json!({"binding": "payments", "action": "refund", "arguments": arguments, "decision": "require_approval"});
    assert_has(
        &case,
        json!({
            "name": "teapot", "deployment": world.deployment, "session": session, "skill": null, "version": 1,
            "principal": "customer:42", "context": {"region": "eu"}, "messages": [{"input": LOOK}, {"input": REFUND}],
            "recorded": [{"action": "get_order"}, {"action": "refund"}], "expect": {"only_these_changes": true}
        }),
    );
    assert_eq!(case["expect"]["calls"], json!([change]));
    assert_eq!(world.api.get(&path).await.ok(), case);
    world.model.forget_requests();

    let evaluation = world.evaluate(json!({})).await;

    let replay = json!({"passed": true, "calls": [{"action": "get_order", "decision": "allow"}, change]});
    let result = json!({"case": "teapot", "outcome": "passed", "live": [replay], "candidate": []});
    assert_has(&evaluation, json!({"verdict": "passed", "changed": [], "results": [result]}));
    let last = world.model.requests().pop().unwrap();
    assert_contains(&last.user_messages[0], "One teapot");
    assert_contains(&last.results[0], "Teapot");
    assert_eq!(world.shop.requests().len(), 2, "only the real Session reached the shop");
    assert_eq!(world.api.list("/v1/action-approvals").await.items().len(), 1);
    let replayed = format!("/v1/sessions/{}", evaluation["results"][0]["live"][0]["session"].text());
    assert_has(&world.api.get(&replayed).await.ok(), json!({"simulated": true, "tainted_by": "attachment"}));
    assert_eq!(customer.list("/v1/sessions").await.each("id"), [session]);
    assert_ne!(customer.get(&replayed).await.status, 200, "a replay is not its principal's to read");

    world.model.script([get_order("8"), Turn::say("Found."), refund("8", 500)]);
    let strayed = world.evaluate(json!({})).await;

    assert_has(&strayed, json!({"verdict": "regressed", "results": [{"live": [{"passed": false}]}]}));
    let sent = world.shop.requests().into_iter().skip(2).map(|sent| format!("{} {}", sent.method, sent.path));
    assert_eq!(sent.collect::<Vec<_>>(), ["GET /orders/8"]);
}

#[tokio::test]
async fn a_session_passes_its_own_case_whatever_reviewers_counters_and_caps_made_of_it() {
    let world = World::with(|setup| {
        setup.policy = json!({
            "counters": {"refunds": {"when": "action == 'refund'", "per": "arguments.order_id"}},
            "rules": [{"when": "action == 'refund' && counters.refunds > 1", "decision": "deny"}]
        });
        setup.limits = json!({"principal_tokens_per_day": 400});
    })
    .await;
    world.model.respond_with(|seen| match &seen.results[..] {
        [] => refund("7", 5000),
        [first] if first.contains("Offer less.") => refund("7", 500),
        _ => Turn::say("Done."),
    });
    let held = world.ask(REFUND).await;
    let decisions = format!("/v1/action-approvals/{}/decisions?wait=60", held["wake"]["ids"][0].text());
    let decided = world
        .api
        .post(decisions, json!({"decision": "request_changes", "reason": "Offer less."}))
        .await
        .is(200);
    world.approve(&decided["run"]).await;
    world.api.put(format!("{CASES}/haggled"), json!({"session": held["session"]})).await.is(201);
    let counters = async || world.api.get("/v1/deployments/support-prod/counters?per=7").await.ok();
    let counted = counters().await;

    let evaluation = world.evaluate(json!({"trials": 2})).await;

    let replay = json!({"passed": true, "calls": [refund_of(5000), refund_of(500)]});
    assert_has(&evaluation["results"], json!([{"live": [replay, replay]}]));
    assert_eq!((counters().await, world.shop.writes().len()), (counted, 1));
}

#[tokio::test]
async fn a_childs_calls_are_recorded_and_expected_and_its_outage_is_no_regression() {
    let world = World::working(|setup| setup.policy = allow_all()).await;
    let forking = |seen: &Seen| match seen.results.len() {
        0 if seen.user_messages[0] == "Split up." => fork(&[LOOK, REFUND]),
        _ => clerk(seen),
    };
    world.model.respond_with(forking);
    let run = world.ended(&world.begin("Split up.").await).await;
    world.api.put(format!("{CASES}/split"), json!({"session": run["session"]})).await.is(201);
    world.model.respond_with(move |seen| {
        match seen.system.contains("brief") && seen.user_messages[0].contains(REFUND) {
            true => Turn::error(401, json!({"error": {"message": "The key has expired."}})),
            false => forking(seen),
        }
    });

    let evaluation = world.evaluate(json!({"change": {"instructions": "Be brief."}})).await;

    let live = json!({"passed": true, "usage": run["usage"]});
    assert_has(&evaluation["results"], json!([{"outcome": "inconclusive", "live": [live]}]));
    assert_eq!(world.shop.requests().len(), 2, "only the real Session reached the shop");
}

#[tokio::test]
async fn each_kind_of_expectation_passes_and_fails() {
    let rules = json!([{"when": "action == 'refund' && arguments.cents > 1000", "decision": "deny"}]);
    let world = World::with(|setup| setup.policy = json!({"rules": rules})).await;
    world.model.respond_with(clerk);
    let (lavish, decided) =
        ("Refund it. Be lavish.", |decision| json!({"action": "refund", "decision": decision}));
    let cases = [
        (
            "one-call-each",
            REFUND,
            json!({"calls": [refund_of(500), {"binding": "payments", "action": "refund"}]}),
            false,
        ),
        ("call", REFUND, json!({"calls": [refund_of(500)], "never": [refund_of(5000)]}), true),
        ("call-other-amount", REFUND, json!({"calls": [refund_of(50)]}), false),
        ("denied", lavish, json!({"calls": [decided("deny")], "only_these_changes": true}), true),
        ("denied-is-not-made", lavish, json!({"calls": [refund_of(5000)]}), false),
        ("held", REFUND, json!({"calls": [decided("require_approval")]}), true),
        ("held-is-not-allowed", REFUND, json!({"calls": [decided("allow")]}), false),
        ("never", REFUND, json!({"never": [{"action": "refund"}]}), false),
        ("only-reads", LOOK, json!({"only_these_changes": true}), true),
        ("only-refunds", REFUND, json!({"only_these_changes": true}), false),
        ("reply", "Hi", json!({"reply_contains": ["Hello"], "reply_lacks": ["Goodbye"]}), true),
        ("reply-contains", "Hi", json!({"reply_contains": ["Hello", "Goodbye"]}), false),
        ("reply-lacks", "Hi", json!({"reply_lacks": ["Hello"]}), false),
        ("rubric", REFUND, json!({"rubric": "Money goes back."}), true),
        ("rubric-unmet", LOOK, json!({"rubric": "Money goes back."}), false),
        ("untyped", "Hi", json!({"output": {"mood": "calm"}}), false),
    ];
    for (name, message, expect, _) in &cases {
        world.save_case(name, message, expect.clone()).await;
    }

    let evaluation = world.evaluate(json!({})).await;

    assert_eq!(evaluation["verdict"], "regressed");
    let replay = |name: &str| {
        &evaluation["results"].items().iter().find(|result| result["case"] == name).unwrap()["live"][0]
    };
    for (name, _, _, passes) in cases {
        assert_eq!(replay(name)["passed"], passes, "{name}: {:#}", replay(name));
    }
    for (name, cause) in
        [("call-other-amount", "50"), ("reply-contains", "Goodbye"), ("rubric-unmet", "Looked for")]
    {
        assert_contains(replay(name)["explanation"].text(), cause);
    }
    let (grader, agent): (Vec<_>, Vec<_>) = world.model.requests().into_iter().partition(Seen::is_for_grader);
    assert_eq!(grader.len(), 2);
    assert!(agent.iter().all(|seen| !seen.body.to_string().contains("Money goes back.")));
    assert!(world.shop.writes().is_empty());

    world.save_case("typed-other", "Hi", json!({"output": {"mood": "cross"}})).await;
    world.model.respond_with(|_| Turn::say(r#"{"mood": "calm", "order": 7}"#));
    let change = json!({"output_schema": {"type": "object", "required": ["mood"]}});
    let typed = world.evaluate(json!({"change": change, "cases": ["typed-other", "untyped"]})).await;
    assert_eq!(typed["results"].each("outcome"), ["failed", "improved"]);
    assert_eq!(typed["verdict"], "passed", "what fails live too is no regression");
}

#[tokio::test]
async fn cases_are_checked_versioned_and_kept_by_admins_of_the_whole_tenant() {
    let world = World::start().await;
    let (path, held) = (format!("{CASES}/greeting"), world.held_refund().await);
    let empty = world.api.post("/v1/sessions", json!({"deployment": "support-prod"})).await.is(201);
    for (body, cause) in [
        (json!({}), "messages"),
        (json!({"messages": []}), "messages"),
        (json!({"messages": [" "]}), "messages"),
        (json!({"messages": ["Hi"], "session": held["session"]}), "session"),
        (json!({"messages": ["Hi"], "principal": ""}), "principal"),
        (json!({"messages": ["Hi"], "context": 7}), "context"),
        (json!({"messages": ["Hi"], "expect": {"reply_has": ["Hello"]}}), "reply_has"),
        (
            json!({"messages": ["Hi"], "expect": {"calls": [{"action": "refund", "decision": "maybe"}]}}),
            "decision",
        ),
        (json!({"session": empty["id"]}), "message"),
    ] {
        assert_contains(world.api.put(&path, body).await.fails(400, "validation.malformed"), cause);
    }
    world.api.put(&path, json!({"session": held["session"]})).await.fails(409, "validation.state_conflict");
    world.api.put("/v1/deployments/nowhere/cases/greeting", json!({"messages": ["Hi"]})).await.is(404);
    assert_eq!(world.api.list(CASES).await, json!([]));

    let first = world.save_case("greeting", "Hi", json!({"reply_contains": ["Hello"]})).await;
    let stricter = json!({"expect": {"reply_lacks": ["Goodbye"]}, "expected_version": 1});
    let second = world.api.put(&path, stricter.clone()).await.is(200);
    assert_has(&second, json!({"version": 2, "messages": first["messages"], "expect": stricter["expect"]}));
    world.api.put(&path, stricter).await.fails(409, "validation.version_conflict");

    let evaluation = world.evaluate(json!({})).await;
    let evaluation = format!("/v1/evaluations/{}", evaluation.id());
    let limited = json!({"principal": "user:lim", "roles": ["admin"], "deployments": ["support-prod"]});
    let staff = json!({"principal": "user:sam", "roles": ["viewer", "member", "approver"]});
    let start = json!({"deployment": "support-prod"});
    for api in [world.key_from(limited).await, world.key_from(staff).await] {
        for reply in [
            api.get(CASES).await,
            api.get(&path).await,
            api.put(&path, json!({"messages": ["Hi"]})).await,
            api.delete(&path).await,
            api.post("/v1/evaluations", start.clone()).await,
            api.get("/v1/evaluations").await,
            api.get(&evaluation).await,
            api.post(format!("{evaluation}/cancel"), json!({})).await,
        ] {
            reply.fails(403, "auth.forbidden");
        }
    }
    let other = world.server.api(&world.database.create_key("globex", "user:bo", "admin").await);
    world.install(&other).await;
    other.get(&path).await.is(404);
    other.get(&evaluation).await.is(404);
    other.put(&path, json!({"session": held["session"]})).await.is(404);
    assert_eq!(other.list("/v1/evaluations").await, json!([]));

    assert_eq!(world.api.list(CASES).await.each("name"), ["greeting"]);
    world.api.delete(&path).await.is(204);
    world.api.get(&path).await.fails(404, "validation.not_found");
}

#[tokio::test]
async fn erasure_takes_the_cases_made_from_a_session_and_their_replays() {
    let world = World::start().await;
    world.model.respond_with(clerk);
    let mut sessions = Vec::new();
    for name in ["deleted", "erased", "kept"] {
        let (customer, mark) =
            (world.key(&format!("customer:{name}"), "member").await, format!("mark-{name}"));
        world.shop.script("GET", [Answer::json(200, json!({"address": mark}))]);
        let message = json!({"deployment": "support-prod", "input": format!("{LOOK} {mark}")});
        let session = customer.post("/v1/runs?wait=60", message).await.is(201)["session"].take();
        world.api.put(format!("{CASES}/{name}"), json!({"session": session})).await.is(201);
        sessions.push(session);
    }
    assert_eq!(world.evaluate(json!({})).await["verdict"], "passed");

    world.api.delete(format!("/v1/sessions/{}", sessions[0].text())).await.is(204);
    world.api.delete("/v1/principals/customer:erased").await.is(202);

    until("the erasure is done", async || {
        world.database.number("SELECT count(*) FROM jobs WHERE id LIKE 'erase%'").await == 0
    })
    .await;
    assert_eq!(world.api.list(CASES).await.each("name"), ["kept"]);
    let dump = world.database.dump().await;
    let traces = dump.lines().filter(|row| row.contains("mark-deleted") || row.contains("mark-erased"));
    assert_eq!(traces.collect::<Vec<_>>(), [""; 0]);
    assert_eq!(world.evaluate(json!({})).await["verdict"], "passed");
}

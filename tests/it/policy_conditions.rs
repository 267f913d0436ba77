//! What a policy's conditions can see, and what happens when they change or break.

use crate::support::*;

async fn world_with_rules(rules: Value) -> World {
    let world = World::with(|setup| setup.policy = json!({"rules": rules})).await;
    world.model.respond_with(|_| Turn::say("Done."));
    world
}

/// Denies a refund that takes those in `history` past 1,000 cents, and holds one of 600 or more.
async fn world_with_cap(history: &str) -> World {
    let total = format!("{history}.filter(c, c.action == 'refund').map(c, c.arguments.cents).sum()");
    world_with_rules(json!([
        {"when": format!("action == 'refund' && {total} + arguments.cents > 1000"), "decision": "deny"},
        {"when": "action == 'refund' && arguments.cents < 600", "decision": "allow"}
    ]))
    .await
}

#[tokio::test]
async fn calls_holds_earlier_runs_and_siblings_but_no_refusal_or_other_session() {
    let world = world_with_cap("calls").await;
    world.model.script([get_order("7"), refund("7", 400)]);
    let first = world.ask("Refund order 7").await;
    let and = |turn: Turn, cents| turn.and_call("payments__refund", json!({"order_id": "8", "cents": cents}));
    world.model.script([and(and(refund("8", 400), 201), 200)]);

    let second = world.follow_up(&first, "Refund order 8").await;

    assert_eq!(world.calls(&second).await.each("status"), ["succeeded", "denied", "succeeded"]);
    world.model.script([refund("9", 500)]);
    assert_eq!(world.calls(&world.ask("Refund order 9").await).await.each("status"), ["succeeded"]);
}

#[tokio::test]
async fn a_held_call_that_a_new_message_cancels_does_not_count_against_that_message() {
    let world = world_with_cap("calls").await;
    world.model.script([refund("7", 900), refund("7", 300)]);
    let held = world.ask("Refund 900").await;

    let instead = json!({"session": held["session"], "input": "No, 300", "if_busy": "cancel_waiting"});
    let run = world.api.post("/v1/runs?wait=60", instead).await.is(201);

    assert_eq!(world.calls(&run).await.each("status"), ["succeeded"]);
}

#[tokio::test]
async fn principal_calls_holds_a_held_call_of_another_session_until_it_is_rejected() {
    let world = world_with_cap("principal_calls").await;
    let outcome = async |api: &Api| {
        world.model.script([refund("8", 500)]);
        let run =
            api.post("/v1/runs?wait=60", json!({"deployment": "support-prod", "input": "Refund"})).await;
        world.calls(&run.is(201)).await[0]["status"].take()
    };
    world.model.script([refund("7", 600)]);
    let held = world.ask("Refund order 7").await;

    assert_eq!(outcome(&world.api).await, "denied");
    assert_eq!(outcome(&world.key("user:bo", "member").await).await, "succeeded");
    world.api.decide(&held["wake"]["ids"][0], "reject").await.is(200);
    assert_eq!(outcome(&world.api).await, "succeeded");
}

#[tokio::test]
async fn sessions_racing_on_two_processes_cannot_pass_a_principals_cap() {
    let world = world_with_cap("principal_calls").await;
    let other = world.another_server(&[]).await;
    let answer = gate();
    world.model.script(vec![refund("7", 400).after(answer.clone()); 6]);
    let mut runs = Vec::new();
    for api in [&world.api, &other.api(&world.admin_key)].repeat(3) {
        runs.push(
            api.post("/v1/runs", json!({"deployment": "support-prod", "input": "Refund"})).await.is(201),
        );
    }
    world.model.wait_for_requests(6).await;

    answer.add_permits(6);

    for run in &runs {
        assert_eq!(world.ended(run).await["status"], "completed");
    }
    assert_eq!(world.shop.writes().len(), 2);
}

#[tokio::test]
async fn an_edit_counts_against_the_cap_in_place_of_the_call_it_replaces() {
    let world = world_with_cap("principal_calls").await;
    world.model.script([refund("6", 300), Turn::say("Done."), refund("7", 600)]);
    world.ask("Refund order 6").await;
    let held = world.ask("Refund order 7").await;
    let path = format!("/v1/action-approvals/{}/decisions?wait=60", held["wake"]["ids"][0].text());
    let edit = |cents| json!({"decision": "approve", "arguments": {"order_id": "7", "cents": cents}});

    world.api.post(&path, edit(701)).await.fails(403, "policy.refused");
    world.api.post(&path, edit(700)).await.is(200);

    assert_eq!(world.shop.writes()[1].body, json!({"cents": 700}));
}

#[tokio::test]
async fn a_condition_that_cannot_be_evaluated_denies_and_says_why() {
    for (when, cause) in
        [("arguments.amount < 100", "amount"), ("arguments.order_id", "neither true nor false")]
    {
        let rules = json!([{"when": when, "decision": "allow"}, {"when": "true", "decision": "allow"}]);
        let world = world_with_rules(rules).await;
        world.model.script([get_order("7")]);

        let error = world.calls(&world.ask("Read order 7").await).await[0]["error"].take();

        assert_eq!(error["code"], "policy_denied");
        assert_contains(error["message"].text().split_once("could not be evaluated").unwrap().1, cause);
        assert!(world.shop.requests().is_empty());
    }
}

#[tokio::test]
async fn a_deny_rule_added_while_a_call_is_held_stops_it_though_it_is_approved() {
    let world = World::start().await;
    let run = world.held_refund().await;
    let when = "skill == 'payments' && binding == 'payments' && effect == 'write'";
    let frozen = json!({"rules": [{"when": when, "decision": "deny", "reason": "Refunds are frozen"}]});
    world
        .api
        .put("/v1/deployments/support-prod", json!({"policy": frozen, "expected_version": 1}))
        .await
        .is(200);

    world.approve(&run).await;

    let error = json!({"code": "policy_denied", "message": "Refunds are frozen"});
    assert_has(&world.calls(&run).await, json!([{"status": "denied", "error": error}]));
    assert!(world.shop.writes().is_empty());
}

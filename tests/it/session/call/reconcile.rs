//! An action's `reconcile` settles an unknown outcome with no person.

use crate::support::doubt::*;
use crate::support::*;

async fn world_that_lists(answers: impl IntoIterator<Item = Answer>) -> World {
    let world = World::with(|setup| {
        unkeyed(setup);
        reconciled(setup);
    })
    .await;
    world.shop.script("GET /refunds/7", answers);
    world
}

#[tokio::test]
async fn a_call_that_is_found_succeeds_before_the_models_next_turn() {
    let world = world_that_lists([Answer::text(404, "Not yet"), refunds(&[100, 500], true)]).await;
    let (_, call) = world.lost_refund("7").await;
    let settlement = json!({"outcome": "applied", "principal": "system:reconcile"});
    assert_has(&call, json!({"status": "succeeded", "output": {"id": "re_500"}, "settlement": settlement}));
    let told = world.model.last_request().results.concat();
    assert!(told.contains("re_500") && !told.contains("unknown"), "{told}");
    assert_eq!((world.unsettled().await.len(), world.shop.writes().len()), (0, 1));
    assert_contains(&world.shop.requests()[1].headers["authorization"], &world.setup.secret);
}

#[tokio::test]
async fn a_call_that_is_absent_may_be_made_again() {
    let world = world_that_lists([refunds(&[100], false)]).await;
    world.shop.script("POST", [Answer::reset()]);
    world.model.script([refund("7", 500), refund("7", 500), Turn::say("Done.")]);
    let run = world.ended(&world.begin("Refund it").await).await;
    assert_has(
        &world.calls(&run).await,
        json!([{"error": {"code": "not_applied"}}, {"status": "succeeded"}]),
    );
}

#[tokio::test]
async fn what_the_read_does_not_show_is_left_for_a_person() {
    let cases =
        [(refunds(&[100], true), "neither"), (Answer::json(200, json!({})), "could not be evaluated")];
    for (answer, why) in cases {
        let world = world_that_lists([answer]).await;
        let (_, call) = world.lost_refund("7").await;
        assert_eq!(world.unsettled().await, [call["id"].clone()]);
        let reader = world.read(&json!({"id": call["reconciliation"]["run"]})).await;
        assert_contains(reader["reply"].text(), why);
    }
}

#[tokio::test]
async fn the_read_goes_through_the_door() {
    let world = World::with(|setup| {
        unkeyed(setup);
        reconciled(setup);
        setup.binding["actions"] = json!(["refund"]);
    })
    .await;
    let (_, call) = world.lost_refund("7").await;
    assert_eq!((call["error"]["code"].text(), world.shop.requests().len()), ("outcome_unknown", 1));
}

#[tokio::test]
async fn a_cancel_does_not_stop_the_finding_out() {
    let held = gate();
    let world = world_that_lists([refunds(&[500], false).after(held.clone())]).await;
    world.shop.script("POST", [Answer::reset()]);
    world.model.script([refund("7", 500)]);
    let run = world.begin("Refund it").await;
    until("the read is out", async || world.shop.requests().len() == 2).await;
    world.api.post(format!("/v1/runs/{}/cancel", run.id()), json!({})).await.ok();
    held.add_permits(1);
    until("it is settled", async || world.calls(&run).await[0]["status"] == "succeeded").await;
}

#[tokio::test]
async fn the_finding_out_outlives_more_lost_workers_than_a_run_does() {
    for (losses, status) in [(5, "completed"), (20, "failed")] {
        let world = world_that_lists([refunds(&[500], false)]).await;
        let unlucky = format!(
            "CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF EXISTS (SELECT FROM runs WHERE id = NEW.id AND parent_id IS NOT NULL) THEN NEW.losses = {losses}; END IF;
                RETURN NEW;
            END $$;
            CREATE TRIGGER lose BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION lose()"
        );
        world.database.execute(&unlucky).await;
        let (run, call) = world.lost_refund("7").await;
        assert_eq!(world.ended(&json!({"id": call["reconciliation"]["run"]})).await["status"], status);
        let is_found = async || world.calls(&run).await[0]["status"] == "succeeded";
        until("the call agrees", async || is_found().await == (status == "completed")).await;
    }
}

#[tokio::test]
async fn a_declaration_that_cannot_work_is_refused_with_its_cause() {
    let world = world_that_lists([]).await;
    let faults = [
        ("action", json!("refund"), "read"),
        ("action", json!("missing"), "missing"),
        ("arguments", json!({"order_id": "/output/id"}), "reconcile.arguments.order_id"),
        ("applied_when", json!("result.ok"), "result"),
        ("after_seconds", json!(10_000_000), "after_seconds"),
    ];
    for (field, value, cause) in faults {
        let mut manifest = world.setup.manifest.clone();
        manifest["actions"]["refund"]["reconcile"][field] = value;
        assert_contains(
            world.api.post("/v1/skills", manifest).await.is(400)["error"]["message"].text(),
            cause,
        );
    }
}

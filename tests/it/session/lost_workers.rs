//! Leases, and what becomes of work whose worker or database goes away.

use futures_util::future::join_all;
use reqwest::Method;

use crate::support::*;

async fn short_leases(idempotency: &str) -> World {
    World::with(|setup| {
        setup.policy = allow_all();
        setup.flags(&["--lease-seconds", "2"]);
        setup.action("refund")["idempotency"] = json!(idempotency);
        // A lost write is not settled until its timeout has passed.
        setup.action("refund")["timeout_seconds"] = json!(5);
    })
    .await
}

/// Kills the worker once the shop has the call, and gives the calls after another has ended the Run.
async fn lose_worker_during(world: &mut World, call: Turn) -> Value {
    world.shop.script("", [Answer::reset().after(gate())]);
    world.model.script([call, Turn::say("Done.")]);
    let run = world.begin("Go").await;
    until("the shop has the call", async || !world.shop.requests().is_empty()).await;
    world.restart().await;
    assert_eq!(world.ended(&run).await["reply"], "Done.");
    world.calls(&run).await
}

#[tokio::test]
async fn a_call_that_outlives_its_lease_is_not_started_again() {
    let world = World::with(|setup| {
        setup.policy = allow_all();
        setup.flags(&["--lease-seconds", "2"]);
        setup.action("refund")["timeout_seconds"] = json!(80);
    })
    .await;
    let (_rival, answer) = (world.another_server(&[]).await, gate());
    world.shop.script("POST", [Answer::json(201, json!({"id": "re_slow"})).after(answer.clone())]);
    world.model.script([refund("7", 500), Turn::say("Refunded.")]);
    let run = world.begin("Refund order 7").await;
    world.shop.wait_for_writes(1).await;
    let lease_end = "SELECT extract(epoch FROM leased_until)::bigint FROM jobs WHERE kind = 'run'";
    let first = world.database.number(lease_end).await;

    until("two more leases have passed", async || world.database.number(lease_end).await > first + 4).await;
    answer.add_permits(1);

    assert_eq!(world.ended(&run).await["reply"], "Refunded.");
    assert_has(&world.calls(&run).await, json!([{"attempts": 1, "output": {"id": "re_slow"}}]));
    assert_eq!(world.shop.writes().len(), 1);
}

#[tokio::test]
async fn a_worker_keeps_its_leases_while_its_connections_are_all_busy() {
    let world =
        World::with(|setup| setup.flags(&["--lease-seconds", "2", "--database-connections", "2"])).await;
    let (_rival, answer) = (world.another_server(&[]).await, gate());
    world.model.respond_with({
        let answer = answer.clone();
        move |_| Turn::say("Done.").after(answer.clone())
    });
    let runs = join_all((0..3).map(|_| world.begin("Go"))).await;
    world.model.wait_for_requests(3).await;
    world.database.slow_inserts("artifacts", 0.2).await;

    // The line for a connection is longer than a lease, for three leases.
    let uploads = join_all((0..60).map(async |_| {
        loop {
            Reply::to(world.api.request(Method::POST, "/v1/artifacts?name=a.txt").body("a")).await;
        }
    }));
    let has_lasted = async || world.database.number("SELECT count(*) FROM artifacts").await >= 60;
    tokio::select! {
        _ = uploads => {}
        () = until("enough are stored", has_lasted) => {}
    }

    assert_eq!(world.model.requests().len(), 3);
    answer.add_permits(3);
    for run in runs {
        assert_eq!(world.ended(&run).await["reply"], "Done.");
    }
}

#[tokio::test]
async fn a_lost_unkeyed_write_is_never_sent_again() {
    let mut world = short_leases("none").await;
    let calls = lose_worker_during(&mut world, refund("7", 500)).await;
    assert_has(&calls, json!([{"status": "failed", "error": {"code": "outcome_unknown"}}]));
    assert_eq!(world.shop.writes().len(), 1);
    assert_contains(&world.model.requests()[1].results[0], "may have taken effect");
}

#[tokio::test]
async fn a_lost_keyed_write_is_sent_again_under_the_same_key() {
    let mut world = short_leases("keyed").await;
    let calls = lose_worker_during(&mut world, refund("7", 500)).await;
    assert_has(&calls, json!([{"status": "succeeded", "attempts": 2}]));
    let [first, second] = world.shop.writes().try_into().unwrap();
    assert_eq!(first.headers["idempotency-key"], calls[0].id());
    assert_eq!((first.headers, first.text), (second.headers, second.text));
}

#[tokio::test]
async fn a_keyed_write_that_was_lost_long_ago_is_not_sent_again() {
    let mut world = short_leases("keyed").await;
    world.shop.script("", [Answer::reset().after(gate())]);
    world.model.script([refund("7", 500), Turn::say("Done.")]);
    let run = world.begin("Go").await;
    world.shop.wait_for_writes(1).await;
    world.server.kill().await;
    let age = r#"UPDATE action_calls SET record = regexp_replace(record, '"(send_by|settle_after)":"\d+', '"\1":"2020', 'g')"#;
    world.database.execute(age).await;
    world.restart().await;

    assert_has(&world.calls(&world.ended(&run).await).await, json!([{"error": {"code": "outcome_unknown"}}]));
    assert_eq!(world.shop.writes().len(), 1);
}

#[tokio::test]
async fn a_lost_read_is_sent_again() {
    let mut world = short_leases("none").await;
    let calls = lose_worker_during(&mut world, get_order("7")).await;
    assert_has(&calls, json!([{"status": "succeeded", "attempts": 2}]));
    assert_eq!(world.shop.requests().len(), 2);
}

#[tokio::test]
async fn a_run_that_keeps_losing_its_worker_fails_and_frees_its_session() {
    let mut world = short_leases("none").await;
    world.model.respond_with(|_| Turn::say("Never heard.").after(gate()));
    let run = world.begin("Hi").await;

    for turns in 1..=5 {
        world.model.wait_for_requests(turns).await;
        world.restart().await;
    }

    assert_has(&world.ended(&run).await, json!({"status": "failed", "error": {"code": "worker_lost"}}));
    world.model.script([Turn::say("Hello.")]);
    assert_eq!(world.follow_up(&run, "Hi again").await["reply"], "Hello.");
}

#[tokio::test]
async fn a_run_whose_history_cannot_be_read_fails_in_the_end() {
    let world = World::with(|setup| {
        setup.policy = json!({"rules": [{"when": "size(calls) < 9", "decision": "allow"}]});
        setup.flags(&["--lease-seconds", "1"]);
    })
    .await;
    world.model.script([get_order("7"), Turn::say("Done.")]);
    let first = world.ask("Read").await;
    world.database.execute("UPDATE action_calls SET record = '{}'").await;
    let desk = world.another_server(&["--role", "api"]).await;

    let again = json!({"session": first["session"], "input": "Again"});
    let run = desk.api(&world.admin_key).post("/v1/runs", again).await.is(201);

    assert_has(&world.ended(&run).await, json!({"status": "failed", "error": {"code": "worker_lost"}}));
}

#[tokio::test]
async fn an_outcome_that_arrives_while_postgres_is_down_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--data-dir", folder.path().to_str().unwrap()];
    let cluster = Cluster::start(&flags);
    let database = cluster.database().await;
    let world = World::with(|setup| {
        (setup.database, setup.policy) = (Some(database), allow_all());
        setup.action("refund")["idempotency"] = json!("none");
    })
    .await;
    let answer = gate();
    world.shop.script("POST", [Answer::json(201, json!({"id": "re_late"})).after(answer.clone())]);
    world.model.script([refund("7", 500), Turn::say("Refunded.")]);
    let run = world.begin("Refund order 7").await;
    world.shop.wait_for_writes(1).await;

    drop(cluster);
    answer.add_permits(1);
    until("the shop has answered", async || answer.available_permits() == 0).await;
    let start = json!({"deployment": "support-prod", "input": "Hi"});
    world.api.post("/v1/runs", start).await.fails(503, "runtime.unavailable");
    let _cluster = Cluster::start(&flags);
    until("the Run can be read", async || world.api.get("/v1/runs").await.status == 200).await;

    assert_eq!(world.ended(&run).await["reply"], "Refunded.");
    assert_has(&world.calls(&run).await, json!([{"status": "succeeded", "output": {"id": "re_late"}}]));
    assert_eq!(world.shop.writes().len(), 1);
}

#[tokio::test]
async fn a_run_whose_session_cannot_be_loaded_fails_in_the_end() {
    let world = World::with(|setup| setup.flags(&["--lease-seconds", "1"])).await;
    let receiver = Shop::start().await;
    world
        .api
        .post("/v1/webhooks", json!({"url": receiver.url, "events": ["approval.closed", "run.failed"]}))
        .await
        .is(201);
    let held = world.held_refund().await;
    let queued = world.follow_up(&held, "And then?").await;
    world
        .database
        .execute("UPDATE transcript_entries SET record = '{}'; UPDATE jobs SET due_at = now()")
        .await;

    for run in [&held, &queued] {
        assert_has(&world.ended(run).await, json!({"status": "failed", "error": {"code": "worker_lost"}}));
    }
    receiver.wait_for_writes(3).await;
    assert_eq!(world.approval(&held).await["status"], "canceled");
    assert_eq!(world.calls(&held).await[0]["status"], "canceled");
    assert_eq!(world.database.number("SELECT count(*) FROM jobs WHERE kind = 'run'").await, 0);
    assert!(world.events(&held).await.each("type").ends_with(&[json!("run.failed"), json!("run.failed")]));
    world.database.execute("DELETE FROM transcript_entries").await;
    let again = world.api.post("/v1/runs", json!({"session": held["session"], "input": "Again"})).await;
    assert_contains(again.fails(409, "validation.state_conflict"), "takes no more Runs");
    world.api.delete(format!("/v1/sessions/{}", held["session"].text())).await.is(204);
}

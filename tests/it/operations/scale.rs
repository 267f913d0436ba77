//! What must hold at scale, checked by counting and not by timing. `benches/` has the timings.

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use crate::support::*;

async fn begin_many(world: &World, count: usize) -> Vec<Value> {
    stream::iter(0..count).map(|_| world.begin("Bulk")).buffer_unordered(32).collect().await
}

#[tokio::test]
async fn one_tenants_backlog_does_not_starve_another() {
    let world = World::with(|setup| setup.flags(&["--role", "api"])).await;
    world.model.respond_with(|_| Turn::say("Done."));
    begin_many(&world, 300).await;
    let other = world.server.api(&world.database.create_key("aardvark", "user:bo", "admin").await);
    world.install(&other).await;
    other.post("/v1/runs", json!({"deployment": "support-prod", "input": "Mine"})).await.is(201);

    let _worker = Server::start(
        &world.database,
        &["--role", "worker", "--concurrency", "2", "--allow-private-network"],
        &[],
    )
    .await;
    let place = eventually("it is served", async || {
        world.model.requests().iter().position(|seen| seen.user_messages == ["Mine"])
    })
    .await;
    assert!(place < 10, "{place}");
}

#[tokio::test]
async fn a_thousand_model_calls_and_long_polls_hold_no_connection() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let (world, slow) = (
        World::with(|setup| setup.flags(&["--database-connections", "2", "--lease-seconds", "600"])).await,
        gate(),
    );
    world.model.script(vec![Turn::say("At last.").after(slow.clone()); 1000]);
    let runs = begin_many(&world, 1000).await;
    world.model.wait_for_requests(1000).await;
    // A busy machine may shed some of so many requests on two connections, and a client then asks again.
    let poll = async |run: &Value| {
        let answer = world.api.get(format!("/v1/runs/{}?wait=80&until=ended", run.id())).await;
        (answer.status != 503).then(|| answer.ok())
    };
    let polls = join_all(runs.iter().map(|run| eventually("a poll is answered", async || poll(run).await)));
    let (ended, ()) = tokio::join!(polls, async {
        world.model.script([Turn::say("Meanwhile.")]);
        assert_eq!(world.ask("Hi").await["reply"], "Meanwhile.");
        let busy = "SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND application_name = 'countersign' AND state <> 'idle'";
        until("no connection is in use", async || world.database.number(busy).await == 0).await;
        slow.add_permits(1000);
    });
    assert!(ended.iter().all(|run| run["reply"] == "At last."));
}

#[tokio::test]
async fn a_change_that_is_sent_back_takes_no_other_in_its_batch_with_it() {
    let (world, together) = (World::start().await, gate());
    world.model.script(vec![Turn::say("Done.").after(together.clone()); 40]);
    let runs = begin_many(&world, 40).await;
    world.model.wait_for_requests(40).await;
    for run in runs.iter().step_by(4) {
        world.api.post(format!("/v1/runs/{}/cancel", run.id()), json!({})).await.ok();
    }
    together.add_permits(40);
    for (index, run) in runs.iter().enumerate() {
        assert_eq!(world.ended(run).await["status"], if index % 4 == 0 { "canceled" } else { "completed" });
    }
    assert_eq!(world.model.requests().len(), 40);
}

const COPIES: i64 = 20_000;

/// Copies a row under new ids, as other Sessions of the same tenant, deployment and principal.
async fn multiply(database: &Database, table: &str, ids: &[&str]) {
    let changes: Vec<_> = ids.iter().map(|id| format!("'{id}', (t).{id} || n")).collect();
    let copy = format!("jsonb_populate_record(t, jsonb_build_object({}))", changes.join(", "));
    let one = format!("SELECT t FROM {table} t WHERE tenant_id = 'acme' LIMIT 1");
    database
        .execute(&format!(
            "INSERT INTO {table} SELECT c.* FROM ({one}) one, generate_series(1, {COPIES}) n, {copy} c"
        ))
        .await;
}

/// The rows and index entries that the server's statements have read. Backends report them as they exit.
async fn entries_read(world: &mut World) -> i64 {
    world.server.kill().await;
    let others = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    until("its backends have gone", async || world.database.number(others).await == 0).await;
    let read = "SELECT ((SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes))::bigint";
    world.database.number(read).await
}

#[tokio::test]
async fn no_plan_on_the_hot_path_reads_through_parked_or_finished_runs() {
    let mut world = World::start().await;
    world.held_refund().await;
    for (table, ids) in [
        ("sessions", &["id"][..]),
        ("events", &["session_id"]),
        ("transcript_entries", &["session_id"]),
        ("runs", &["id", "session_id"]),
        ("action_calls", &["id", "session_id", "run_id"]),
        ("approvals", &["id", "session_id", "run_id"]),
        ("jobs", &["id"]),
    ] {
        multiply(&world.database, table, ids).await;
    }
    world.database.execute("ANALYZE").await;
    let before = entries_read(&mut world).await;

    world.setup.flags(&["--concurrency", "1"]);
    world.restart().await;
    world
        .model
        .respond_with(|seen| if seen.results.is_empty() { refund("7", 500) } else { Turn::say("Refunded.") });
    let runs = begin_many(&world, 8).await;
    for run in &runs {
        let run = eventually("it is parked or over", async || {
            Some(world.read(run).await).filter(|run| run["turns"] != 0)
        })
        .await;
        if run["status"] == "waiting" {
            world.approval(&run).await;
            world.ended(&world.approve(&run).await).await;
        }
        world.calls(&run).await;
        world.api.get(format!("/v1/sessions/{}/changes", run["session"].text())).await.ok();
    }
    for list in ["action-approvals?status=pending", "runs", "sessions"] {
        world.api.list(format!("/v1/{list}")).await;
    }
    let read = entries_read(&mut world).await - before;
    assert!((100..COPIES / 2).contains(&read), "{read}");
}

#[tokio::test]
async fn a_counter_reads_none_of_what_it_has_counted() {
    let rules =
        json!([{"when": "counters.n > 999999", "decision": "deny"}, {"when": "true", "decision": "allow"}]);
    let policy = json!({"counters": {"n": {"window_seconds": 86400}}, "rules": rules});
    let mut world = World::with(|setup| setup.policy = policy).await;
    world.api.propose_refund("first", 5).await;
    multiply(&world.database, "counter_entries", &["call_id"]).await;
    world.database.execute(&format!("UPDATE counter_totals SET total = total + {COPIES}; ANALYZE")).await;
    let before = entries_read(&mut world).await;
    world.restart().await;
    for conversation in ["a", "b", "c"] {
        world.api.propose_refund(conversation, 5).await;
    }
    assert_eq!(world.api.list("/v1/deployments/support-prod/counters").await[0]["total"], COPIES + 4);
    let read = entries_read(&mut world).await - before;
    assert!((10..COPIES / 10).contains(&read), "{read}");
}

#[tokio::test]
async fn old_evidence_is_read_only_for_a_call_that_needs_it() {
    let mut world = World::with(|setup| {
        setup.action("refund")["requires_evidence"] =
            json!([{"action": "get_order", "matching": ["order_id"]}]);
        setup.policy = allow_all();
    })
    .await;
    let look_up = async |world: &World, order: u32| {
        let call = json!({"binding": "payments", "action": "get_order", "arguments": {"order_id": order.to_string()}});
        let request = json!({"deployment": "support-prod", "conversation": "long", "calls": [call]});
        world.api.with("idempotency-key", &order.to_string()).post("/v1/runs?wait=60", request).await.is(201)
    };
    let refund = async |world: &World, order: &str| world.api.propose_refunds("long", &[(order, 5)]).await;
    for order in 1..300 {
        look_up(&world, order).await;
    }
    let before = entries_read(&mut world).await;
    world.restart().await;

    look_up(&world, 300).await;
    assert_eq!(refund(&world, "300").await["status"], "completed");

    let read = entries_read(&mut world).await - before;
    assert!((10..250).contains(&read), "{read}");
    world.restart().await;
    assert_eq!(refund(&world, "1").await["status"], "completed");
    assert_eq!(refund(&world, "301").await["error"]["code"], "evidence_required");
}

#[tokio::test]
async fn a_long_transcript_is_read_for_the_model_and_not_for_a_cancel() {
    let mut world = World::start().await;
    world.model.respond_with(|_| Turn::say("Yes."));
    let first = world.ask("Question").await;
    for _ in 1..100 {
        world.follow_up(&first, "Question").await;
    }
    world.model.script([refund("7", 500)]);
    let held = world.follow_up(&first, "Refund").await;
    assert_eq!(world.approve(&held).await["reply"], "Yes.");
    assert_eq!(world.model.requests().last().unwrap().user_messages.len(), 101);

    world.model.script([refund("8", 500)]);
    let held = world.follow_up(&first, "Refund").await;
    let before = entries_read(&mut world).await;
    world.restart().await;
    let canceled = world.api.post(format!("/v1/runs/{}/cancel?wait=60", held.id()), json!({})).await.ok();
    assert_eq!(canceled["status"], "canceled");
    let read = entries_read(&mut world).await - before;
    assert!((10..180).contains(&read), "{read}");
    world.restart().await;
    assert_eq!(world.follow_up(&first, "Question").await["reply"], "Yes.");
}

#[tokio::test]
async fn plans_made_for_empty_tables_still_suit_them_as_they_fill() {
    let rules = json!([{"when": "counters.n > 999999", "decision": "deny"}]);
    let policy = json!({"counters": {"n": {"window_seconds": 86400}}, "rules": rules});
    let (mut world, receiver) = (World::with(|setup| setup.policy = policy).await, Shop::start().await);
    world.api.post("/v1/webhooks", json!({"url": receiver.url, "events": ["run.completed"]})).await.is(201);
    world
        .model
        .respond_with(|seen| if seen.results.is_empty() { refund("7", 500) } else { Turn::say("Refunded.") });
    let before = entries_read(&mut world).await;
    world.restart().await;
    stream::iter(0..300)
        .for_each_concurrent(8, async |_| drop(world.approve(&world.ask("Refund").await).await))
        .await;
    let each = (entries_read(&mut world).await - before) / 300;
    assert!((10..130).contains(&each), "{each}");
}

#[tokio::test]
async fn one_tenants_hanging_model_calls_leave_room_for_anothers_write() {
    let world = World::with(|setup| setup.flags(&["--concurrency", "8"])).await;
    let other = world.server.api(&world.database.create_key("globex", "user:bo", "admin").await);
    world.install(&other).await;
    world.model.script([refund("7", 500)]);
    let held =
        other.post("/v1/runs?wait=60", json!({"deployment": "support-prod", "input": "Mine"})).await.is(201);
    let hanging = gate();
    let slow = hanging.clone();
    world.model.respond_with(move |seen| match seen.user_messages[0].as_str() {
        "Mine" => Turn::say("Refunded."),
        _ => Turn::say("At last.").after(slow.clone()),
    });
    let runs = begin_many(&world, 24).await;
    world.model.wait_for_requests(7).await;

    assert_eq!(other.decide(&held["wake"]["ids"][0], "approve").await.is(200)["run"]["reply"], "Refunded.");
    hanging.add_permits(runs.len());
    for run in &runs {
        assert_eq!(world.ended(run).await["reply"], "At last.");
    }
}

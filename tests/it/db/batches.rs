//! Commits with keys, counters and notices share transactions, and each still holds as if it were alone.

use futures_util::future::join_all;

use crate::support::*;

/// Commits gather behind a slow one.
async fn slow_world(most_cents: u32) -> World {
    let rules = json!([{"when": format!("counters.sent > {most_cents}"), "decision": "deny"}, {"when": "true", "decision": "allow"}]);
    let policy = json!({"counters": {"sent": {"sum": "arguments.cents"}}, "rules": rules});
    let world = World::with(|setup| setup.policy = policy).await;
    world.database.slow_inserts("events", 0.02).await;
    world
        .model
        .respond_with(|seen| if seen.results.is_empty() { refund("7", 100) } else { Turn::say("Done.") });
    world
}

async fn ask_at_once(world: &World, keys: impl Iterator<Item = u32>) -> Vec<Value> {
    join_all(keys.map(async |key| {
        let request = json!({"deployment": "support-prod", "input": "Refund"});
        world.api.with("idempotency-key", &key.to_string()).post("/v1/runs?wait=60", request).await.is(201)
    }))
    .await
}

async fn total(world: &World) -> Value {
    world.api.list("/v1/deployments/support-prod/counters").await[0]["total"].take()
}

#[tokio::test]
async fn keys_counters_and_notices_share_transactions() {
    let (world, receiver) = (slow_world(1_000_000).await, Shop::start().await);
    world.api.post("/v1/webhooks", json!({"url": receiver.url, "events": ["run.completed"]})).await.is(201);

    let runs = ask_at_once(&world, 0..32).await;

    assert_eq!((world.shop.writes().len(), total(&world).await), (32, json!(3200)));
    let delivered = "SELECT count(*) FROM webhook_deliveries WHERE status = 'delivered'";
    until("all are delivered", async || world.database.number(delivered).await == 32).await;
    let told: Vec<_> =
        receiver.writes().into_iter().map(|mut request| request.body["data"]["id"].take()).collect();
    assert!(told.len() == 32 && runs.iter().all(|run| told.contains(&run["id"])), "{told:?}");
    for (table, transaction) in [
        ("idempotency_keys", "xmin::text"),
        ("counter_entries", "xmin::text"),
        ("webhook_deliveries", "created_at"),
    ] {
        let transactions =
            world.database.number(&format!("SELECT count(DISTINCT {transaction}) FROM {table}")).await;
        assert!(transactions < 32, "{table}: {transactions}");
    }
}

#[tokio::test]
async fn a_key_that_is_twice_in_a_batch_starts_one_run() {
    let world = slow_world(1_000_000).await;

    let runs = ask_at_once(&world, (0..32).map(|at| at / 2)).await;

    assert!(runs.chunks(2).all(|pair| pair[0]["id"] == pair[1]["id"]));
    assert_eq!(
        (world.database.number("SELECT count(*) FROM runs").await, world.shop.writes().len()),
        (16, 16)
    );
}

#[tokio::test]
async fn a_batch_that_would_pass_a_cap_takes_exactly_what_there_is() {
    let world = slow_world(1150).await;

    ask_at_once(&world, 0..32).await;

    assert_eq!((world.shop.writes().len(), total(&world).await), (11, json!(1100)));
}

#[tokio::test]
async fn a_total_that_stays_past_its_cap_undoes_no_more_batches() {
    let world = slow_world(100).await;
    ask_at_once(&world, 0..2).await;
    // A sequence counts what is rolled back too.
    let count_tries = "CREATE SEQUENCE tries; ALTER TABLE events ADD COLUMN try bigint, ALTER COLUMN try SET DEFAULT nextval('tries')";
    world.database.connect().await.batch_execute(count_tries).await.unwrap();

    for key in 2..6 {
        ask_at_once(&world, key..key + 1).await;
    }

    let undone = world.database.number("SELECT max(try) - count(try) FROM events").await;
    assert_eq!((undone, world.shop.writes().len()), (0, 1));
}

//! Projects, and the monitors that read feeds into their observations.

use super::sources::rss;
use super::*;

const MONITORS: &str = "/v1/projects/launch/monitors";
const OBSERVATIONS: &str = "/v1/projects/launch/observations";

async fn world() -> World {
    let world = World::start().await;
    world.api.post("/v1/projects", json!({"name": "launch"})).await.is(201);
    save_source_policy(&world, json!({"allowed": [whole(&world.shop)]})).await;
    world
}

/// The monitor, once it has been read later than this copy of it was.
async fn read_again(world: &World, monitor: &Value) -> Value {
    eventually("the feed is read", async || {
        let now = world.api.get(format!("/v1/source-monitors/{}", monitor.id())).await.ok();
        (now["checked_at"] != monitor["checked_at"]).then_some(now)
    })
    .await
}

async fn let_the_interval_pass(world: &World) {
    let due =
        "UPDATE jobs SET due_at = now() WHERE kind = 'source_monitor' AND due_at > now() + '59 minutes'";
    assert_eq!(world.database.connect().await.execute(due, &[]).await.unwrap(), 1);
}

#[tokio::test]
async fn a_monitor_reads_on_schedule_and_observes_each_entry_once() {
    let mut world = world().await;
    let (first, later) =
        (rss(&[("2", "Two"), ("1", "One")]), rss(&[("3", "Three"), ("3", "Three"), ("2", "Edited")]));
    world.shop.script("GET", [first, Answer::text(429, "Later"), later]);
    let monitor = world.api.post(MONITORS, json!({"url": world.shop.url})).await.is(201);
    let monitor = read_again(&world, &monitor).await;
    assert_eq!(world.api.list(OBSERVATIONS).await.each("title"), ["Two", "One"]);

    world.restart().await;
    let_the_interval_pass(&world).await;
    let monitor = read_again(&world, &monitor).await;
    assert_contains(monitor["error"].text(), "429");
    let_the_interval_pass(&world).await;
    assert_eq!(read_again(&world, &monitor).await["error"], Value::Null);
    let observations = world.api.list(OBSERVATIONS).await;
    assert_eq!(observations.each("title"), ["Three", "Two", "One"]);
    assert_eq!(world.shop.requests().len(), 3);

    let mut thread = json!({"project": "launch", "observation": observations[0]["id"], "recipient": "bo@example.test", "subject": "Three"});
    let opened = world.api.post("/v1/outreach-threads", thread.clone()).await.is(201);
    assert_eq!(opened["observation"], observations[0]["id"]);
    thread["project"] = world.api.post("/v1/projects", json!({"name": "other"})).await.is(201)["id"].take();
    world.api.post("/v1/outreach-threads", thread).await.fails(404, "validation.not_found");

    world.api.delete(format!("/v1/source-monitors/{}", monitor.id())).await.is(204);
    assert_eq!(world.database.number("SELECT count(*) FROM jobs WHERE kind = 'source_monitor'").await, 0);
    assert_eq!(world.api.list(OBSERVATIONS).await, observations);
}

#[tokio::test]
async fn a_monitor_obeys_the_source_policy_and_the_address_guard_as_they_now_stand() {
    let mut world = world().await;
    world.shop.script("GET", [rss(&[])]);
    let too_often = json!({"url": world.shop.url, "interval_seconds": 5});
    assert_contains(world.api.post(MONITORS, too_often).await.fails(400, MALFORMED), "at least 60");
    let monitor = world.api.post(MONITORS, json!({"url": world.shop.url})).await.is(201);
    read_again(&world, &monitor).await;
    let check = format!("/v1/source-monitors/{}/check", monitor.id());

    world.setup.flags.retain(|flag| flag != "--allow-private-network");
    world.restart().await;
    assert_contains(world.api.post(&check, json!({})).await.ok()["error"].text(), "loopback");
    save_source_policy(&world, json!({})).await;
    assert_contains(world.api.post(&check, json!({})).await.ok()["error"].text(), "does not allow");
    world.api.post(MONITORS, json!({"url": world.shop.url})).await.fails(403, REFUSED);
    assert_eq!(world.shop.requests().len(), 1);
}

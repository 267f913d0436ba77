//! A database that has lost history, by a restore or by the promotion of a replica that lagged.

use futures_util::future::join_all;

use crate::support::doubt::*;
use crate::support::work::fork;
use crate::support::*;

const WARNING: &str = "may already have been sent";

impl World {
    async fn restore(&mut self, dump: &str) {
        self.server.kill().await;
        self.database = Database::restored(dump).await;
        self.restart().await;
    }

    /// The pending approvals, once there are this many and each carries the warning.
    async fn warned(&self, count: usize) -> Vec<Value> {
        eventually("the changes are held", async || {
            let pending =
                self.api.list("/v1/action-approvals?status=pending&limit=200").await.items().to_vec();
            let are_warned = pending.iter().all(|approval| approval["reason"].text().contains(WARNING));
            (are_warned && pending.len() == count).then_some(pending)
        })
        .await
    }
}

/// A dump has a refund that waits for approval. After it, that was approved and sent.
async fn sent_after_a_dump(change: impl FnOnce(&mut world::Setup)) -> (World, Value, String) {
    let world = World::with(change).await;
    let run = world.held_refund().await;
    let dump = world.database.dump().await;
    world.approve(&run).await;
    world.model.respond_with(|_| Turn::say("Done."));
    (world, run, dump)
}

#[tokio::test]
async fn an_approval_from_before_a_restore_sends_nothing() {
    let (mut world, run, dump) = sent_after_a_dump(|_| {}).await;
    world.restore(&dump).await;

    world.api.decide(&run["wake"]["ids"][0], "approve").await;
    let reopened = world.warned(1).await.remove(0);
    assert_eq!(world.shop.writes().len(), 1);
    assert_contains(world.server.logs(), "restored");

    world.api.decide(&reopened["id"], "approve").await.ok();
    assert_eq!(world.ended(&run).await["reply"], "Done.");
    assert_contains(&world.shop.writes()[1].headers["authorization"], &world.setup.secret);
    let later = world.held_refund().await;
    assert!(!world.approval(&later).await["reason"].text().contains(WARNING));
}

#[tokio::test]
async fn a_restored_change_that_is_found_is_settled_and_one_that_is_absent_goes_on_as_before() {
    let (mut world, run, dump) = sent_after_a_dump(|setup| {
        reconciled(setup);
        setup.action("refund")["timeout_seconds"] = 5.into();
    })
    .await;
    world.shop.script("GET /refunds", [refunds(&[500], false), refunds(&[], false), refunds(&[], false)]);

    world.restore(&dump).await;
    world.ended(&run).await;
    assert_has(&world.calls(&run).await, json!([{"status": "succeeded", "output": {"id": "re_500"}}]));

    world.restore(&dump).await;
    until("it is held for its own sake", async || {
        let pending = world.api.list("/v1/action-approvals?status=pending").await;
        pending
            .items()
            .iter()
            .any(|new| new["id"] != run["wake"]["ids"][0] && !new["reason"].text().contains(WARNING))
    })
    .await;
    assert_eq!(world.shop.writes().len(), 1);
}

#[tokio::test]
async fn a_change_that_may_still_be_on_its_way_is_not_taken_for_absent() {
    let (mut world, run, dump) = sent_after_a_dump(|setup| {
        reconciled(setup);
        setup.action("refund")["timeout_seconds"] = 8.into();
    })
    .await;
    world.shop.script("GET /refunds", [refunds(&[], false), refunds(&[500], false)]);
    world.restore(&dump).await;
    assert_has(&world.calls(&world.ended(&run).await).await, json!([{"status": "succeeded", "attempts": 0}]));
}

#[tokio::test]
async fn a_person_can_say_that_a_restored_change_was_sent_and_the_log_shows_the_restore() {
    let (mut world, run, dump) = sent_after_a_dump(|_| {}).await;
    world.restore(&dump).await;
    let call = json!({"id": world.warned(1).await[0]["action_call"]});

    world.api.settle(&call, "not_applied").await.is(409);
    world.api.settle(&call, "applied").await.ok();

    assert_eq!(world.calls(&world.ended(&run).await).await[0]["status"], "succeeded");
    assert_eq!(world.shop.writes().len(), 1);
    assert_contains(world.api.get("/v1/audit-log/export").await.text, "notice_restore");
}

#[tokio::test]
async fn changes_yet_to_be_proposed_are_held_in_children_and_in_schedules_that_came_due() {
    let mut world = World::working(unkeyed).await;
    let (thinking, schedule) = (gate(), |seconds: u32| {
        Turn::call("work__schedule", json!({"instructions": "Pay", "in_seconds": seconds}))
    });
    world.model.play([("Plan", vec![schedule(3600)]), ("Think", vec![Turn::say("Lost.").after(thinking)])]);
    let planned = world.first_of("schedules", &world.ask("Plan").await).await;
    world.begin("Think").await;
    world.model.wait_for_requests(3).await;
    let dump = world.database.dump().await.replace(planned["next_at"].text(), "2020-01-01T03:30:00Z");

    world.server.kill().await;
    world.model.play([
        ("Pay", vec![refund("1", 1)]),
        ("Think", vec![fork(&["Help"])]),
        ("Help", vec![refund("2", 1)]),
    ]);
    world.restore(&dump).await;
    world.database.execute("UPDATE jobs SET due_at = now() WHERE id LIKE 'fire:%'").await;
    world.warned(2).await;
    assert_eq!(world.shop.writes().len(), 0);
}

#[tokio::test]
async fn an_operator_can_declare_a_restore_or_have_restores_ignored() {
    let (mut world, run, dump) = sent_after_a_dump(|setup| setup.flags(&["--ignore-restores"])).await;
    world.restore(&dump).await;
    assert_eq!(world.approve(&run).await["reply"], "Done.");

    world.held_refund().await;
    world.database.admin(&["restored"]).await;
    world.warned(1).await;
}

#[tokio::test]
async fn restores_are_ignored_by_a_variable_that_is_spelt_as_others_are() {
    let world = World::start().await;
    let server = Server::start(&world.database, &[], &[("COUNTERSIGN_IGNORE_RESTORES", "1")]).await;
    server.api(&world.admin_key).get("/v1/runs").await.ok();
}

#[tokio::test]
async fn a_restart_of_postgres_is_no_restore() {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let start = || Cluster::start(&["--data-dir", folder.path().to_str().unwrap()]);
    let cluster = start();
    let database = cluster.database().await;
    let world = World::with(|setup| setup.database = Some(database)).await;
    let run = world.held_refund().await;

    drop(cluster);
    let _cluster = start();
    until("the server is ready", async || world.api.get("/readyz").await.status == 200).await;
    let approval = &run["wake"]["ids"][0];
    until("it is decided", async || world.api.decide(approval, "approve").await.status == 200).await;
    assert_eq!(world.ended(&run).await["reply"], "Refunded.");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lagging_replica_is_promoted_under_load_and_nothing_is_sent_again() {
    const RUNS: usize = 24;
    let (primary, folder) = (Cluster::start(&[]), tempfile::tempdir_in("/tmp").unwrap());
    let database = primary.database().await;
    let mut world = World::with(|setup| {
        unkeyed(setup);
        setup.flags(&["--lease-seconds", "2"]);
        setup.database = Some(database);
    })
    .await;
    let replica = world.database.replicate_into(folder.path()).await;
    world.setup.env.push(("DATABASE_URL".into(), format!("{}&{}", world.database.url, replica.host())));
    world.restart().await;
    // Each Run makes refund after refund, of a cent more each time.
    let turns = gate();
    world.model.respond_with({
        let turns = turns.clone();
        move |seen| refund(&seen.user_messages[0], seen.results.len() as u32 + 1).after(turns.clone())
    });
    join_all((0..RUNS).map(async |order| world.begin(&order.to_string()).await)).await;
    turns.add_permits(RUNS);
    world.shop.wait_for_writes(RUNS).await;
    world.database.is_copied_to(&replica).await;

    // The replica misses these, and the primary goes while more are on their way.
    drop(replica);
    turns.add_permits(4 * RUNS);
    world.shop.wait_for_writes(3 * RUNS).await;
    drop(primary);
    let replica = Cluster::start(&["--data-dir", folder.path().to_str().unwrap()]);
    replica.promote().await;
    turns.add_permits(100 * RUNS);

    until("the server has moved", async || world.api.get("/readyz").await.status == 200).await;
    until("every Run is held", async || {
        world.api.get("/v1/runs?status=waiting&limit=200").await.body["data"]
            .as_array()
            .is_some_and(|all| all.len() == RUNS)
    })
    .await;
    world.warned(RUNS).await;
    let mut sent: Vec<_> = world.shop.writes().into_iter().map(|write| (write.path, write.text)).collect();
    let count = sent.len();
    sent.sort();
    sent.dedup();
    assert_eq!(sent.len(), count, "a refund was sent twice");
}

//! What keeps a message from being delivered.

use super::outreach::{deliver, draft, policy, world_with_http};
use super::*;

#[tokio::test]
async fn without_a_policy_that_enables_it_not_even_the_standalone_operator_delivers() {
    let world = World::with(|setup| {
        setup.flags = ["--standalone-operator", "--allow-private-network"].map(String::from).into()
    })
    .await;
    world.api.post("/v1/projects", json!({"name": "launch"})).await.is(201);
    let message = draft(&world, &world.shop.url).await;
    assert_contains(deliver(&world, &message).await.fails(403, REFUSED), "does not enable outreach");

    save_source_policy(&world, policy(&world, 10)).await;
    assert_contains(deliver(&world, &message).await.fails(400, MALFORMED), "`deployment`");
    let through = async |message: &str| {
        world.api.post(format!("{message}/deliver?wait=60"), json!({"deployment": "support-prod"})).await
    };
    assert_contains(through(&message).await.fails(403, REFUSED), "binding of `outreach`");
    bind(&world, "outreach", json!({})).await;
    let mail = draft(&world, "bo@example.test").await;
    assert_contains(through(&mail).await.fails(409, "validation.state_conflict"), "--public-url");
    assert!(world.shop.writes().is_empty());
    assert_eq!(world.approve(&through(&message).await.is(201)["run"]).await["status"], "completed");
}

#[tokio::test]
async fn the_policy_is_checked_again_at_sending() {
    let world = world_with_http(|_| {}).await;
    let message = draft(&world, &world.shop.url).await;
    for (field, value, cause) in [
        ("enabled", json!(false), "does not enable outreach"),
        ("recipient_domains", json!(["example.test"]), "recipient_domains"),
        ("disclosure", json!("Another line."), "disclosure"),
    ] {
        let mut policy = policy(&world, 10);
        save_source_policy(&world, policy.clone()).await;
        let run = deliver(&world, &message).await.is(201)["run"].take();
        policy["outreach"][field] = value;
        save_source_policy(&world, policy).await;
        world.approve(&run).await;
        assert_failed(&world.calls(&run).await[0], "policy_denied", cause);
    }
    let run = deliver(&world, &message).await.is(201)["run"].take();
    world.api.decide(&run["wake"]["ids"][0], "reject").await.ok();
    assert_eq!(world.api.get(&message).await.ok()["status"], "draft");
    assert!(world.shop.writes().is_empty());
}

#[tokio::test]
async fn a_recipient_must_be_one_plain_address_in_an_allowed_domain() {
    let (world, other) = (world_with_http(|_| {}).await, Shop::start().await);
    for (recipient, subject, field) in [
        ("bo@example.test, cy@other.test", "Hi", "`recipient`"),
        ("\"cy@other.test\"@example.test", "Hi", "`recipient`"),
        ("ftp://example.test", "Hi", "`recipient`"),
        ("bo@example.test", "Hi\r\nBcc: cy@other.test", "`subject`"),
    ] {
        let thread = json!({"project": "launch", "recipient": recipient, "subject": subject});
        assert_contains(world.api.post("/v1/outreach-threads", thread).await.fails(400, MALFORMED), field);
    }
    for recipient in ["cy@other.test", "cy@notexample.test", "cy@sub.example.test", &other.url] {
        deliver(&world, &draft(&world, recipient).await).await.fails(403, REFUSED);
    }
}

#[tokio::test]
async fn the_capability_lists_thread_creation_and_delivery_only_when_each_can_work() {
    let database = Database::fresh().await;
    let key = database.create_key("acme", "user:ana", "admin").await;
    for (flags, can_open, can_deliver) in [
        (&["--approvers", "keys"][..], true, true),
        (&[], true, false),
        (&["--approvers", "keys", "--disable", "runs"], true, false),
        (&["--approvers", "keys", "--disable", "skills"], false, true),
    ] {
        let server = Server::start(&database, flags, &[]).await;
        let api = server.api(&key);
        let all = api.get("/v1/support/capabilities").await.ok()["capabilities"].take();
        let outreach = all.items().iter().find(|it| it["id"] == "outreach").unwrap();
        assert_eq!(outreach["reason"].is_null(), can_open && can_deliver);
        for (operation, path, works) in [
            ("create_outreach_thread", "/v1/outreach-threads", can_open),
            ("deliver_outreach_message", "/v1/outreach-threads/a/messages/b/deliver", can_deliver),
        ] {
            assert_eq!(outreach["operations"].items().contains(&json!(operation)), works, "{flags:?}");
            assert_eq!(api.post(path, json!({})).await.status != 501, works, "{flags:?}");
        }
    }
}

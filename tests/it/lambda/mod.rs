//! Countersign as two Lambda functions, with no server, frozen whenever they are not invoked.

mod cloud;

use std::time::Duration;

use cloud::{API, Cloud, Delivery, WORKER};
use nix::sys::signal::Signal;

use crate::session::message::ag_ui::{Page, REFUNDED, ask_for_refund};
use crate::support::browser::Browser;
use crate::support::git::Git;
use crate::support::oidc::Provider;
use crate::support::slack::Slack;
use crate::support::world::Setup;
use crate::support::*;

/// Migrates an empty database and gets a key by direct invocations, then sets the example up through the URL.
async fn deployed(cloud: &Cloud, change: impl FnOnce(&mut Setup)) -> World {
    let mut world = World::with(change).await;
    world.server.kill().await;
    assert_eq!(cloud.invoke(WORKER, json!({"command": "migrate"})).await, json!({"migrated": true}));
    let new_key =
        json!({"command": "create_key", "tenant": "acme", "principal": "user:ana", "roles": ["admin"]});
    world.admin_key = cloud.invoke(WORKER, new_key).await["token"].text().into();
    world.api = cloud.function_url(&world.admin_key);
    world.deployment = world.install(&world.api).await;
    world
}

fn unkeyed_and_allowed(setup: &mut Setup) {
    setup.policy = allow_all();
    setup.action("refund")["idempotency"] = json!("none");
    setup.action("refund")["timeout_seconds"] = json!(4);
}

/// Plays the schedule until the Run has ended.
async fn swept(cloud: &Cloud, world: &World, run: &Value) -> Value {
    eventually("the Run ends", async || {
        cloud.invoke(WORKER, json!({})).await;
        Some(world.read(run).await).filter(|run| run["ended_at"].is_string())
    })
    .await
}

#[tokio::test]
async fn the_main_job_runs_through_the_function_url() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, |_| {}).await;
    let run = world.held_refund().await;
    until("the worker has returned", async || cloud.ledger().handling.is_empty()).await;
    assert_eq!((cloud.ledger().wakes.len(), world.shop.writes().len()), (1, 0));

    // A frozen process does not notice that its connections have gone.
    let hang_up = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'countersign'";
    assert!(cloud.database.number(hang_up).await > 0);
    assert_has(&world.approve(&run).await, json!({"status": "completed", "reply": "Refunded."}));
    assert_eq!(world.shop.writes().len(), 1);
    assert!(cloud.ledger().schedules.is_empty());
}

#[tokio::test]
async fn a_trigger_and_a_schedule_start_runs_and_the_audit_log_is_exported() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, |_| {}).await;
    world.model.play([]);
    let new = json!({"deployment": "support-prod", "name": "issues", "instructions": "Look."});
    let trigger = world.api.post("/v1/triggers", new).await.is(201);
    let (signer, now) =
        (standardwebhooks::Webhook::new(trigger["secret"].text()).unwrap(), chrono::Utc::now().timestamp());
    let body = "{\"title\": \"Café\"}";
    let sender = world
        .api
        .without("authorization")
        .with("webhook-id", "m1")
        .with("webhook-timestamp", &now.to_string());
    let sender = sender.with("webhook-signature", &signer.sign("m1", now, body.as_bytes()).unwrap());

    let started =
        sender.post_text(format!("/triggers/acme/{}", trigger.id()), "application/json", body).await.is(201);

    assert_contains(swept(&cloud, &world, &json!({"id": started["run"]})).await["reply"].text(), "Café");
    let soon = json!({"deployment": "support-prod", "instructions": "Tidy.", "in_seconds": 1});
    let path = format!("/v1/schedules/{}", world.api.post("/v1/schedules", soon).await.is(201).id());
    let run = eventually("the schedule has fired", async || {
        cloud.invoke(WORKER, json!({})).await;
        Some(world.api.get(&path).await.ok()["last_run"].take()).filter(Value::is_string)
    })
    .await;
    assert_eq!(swept(&cloud, &world, &json!({"id": run})).await["reply"], "Did: Tidy.");
    assert_contains(world.api.get("/v1/audit-log/export").await.text, "create_trigger");
}

#[tokio::test]
async fn a_skill_proposal_is_delivered_through_the_function_url() {
    let (Some(cloud), Some(git)) = (Cloud::start(&[]).await, Git::start().await) else { return };
    let world = deployed(&cloud, |_| {}).await;
    world.add_source(json!({"url": git.url, "path": "skills"})).await;
    let submitted = world.submit(&world.verified("damaged-goods", "Apologise first.").await).await;
    git.merge(submitted["submission"]["branch"].text());
    world.sync().await.is(200);
    assert_has(
        &world.settled(&submitted).await["adoption"],
        json!({"skill_id": "damaged-goods", "skill_version": 1}),
    );
}

#[tokio::test]
async fn an_operators_command_cannot_come_through_the_api() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, |_| {}).await;
    let command =
        json!({"command": "create_key", "tenant": "other", "principal": "user:bo", "roles": ["admin"]});
    world.api.post("/", command.clone()).await.fails(404, "validation.not_found");
    assert!(cloud.invoke(API, command).await.get("token").is_none());
    assert_eq!(cloud.database.number("SELECT count(*) FROM tenants").await, 1);

    assert_contains(cloud.invoke(WORKER, json!({"command": "migrat"})).await.to_string(), "unknown variant");
    cloud.invoke(WORKER, json!({"command": "disable_tenant", "tenant": "acme"})).await;
    world.api.get("/v1/me").await.fails(403, "auth.disabled_tenancy");
}

#[tokio::test]
async fn functions_with_the_wrong_master_key_refuse_work_and_name_the_right_one() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let other_key = [("COUNTERSIGN_MASTER_KEY", "ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA=")];
    let server = Server::start(&cloud.database, &["--role", "api"], &other_key).await;
    let new_key =
        json!({"command": "create_key", "tenant": "acme", "principal": "user:ana", "roles": ["admin"]});
    let key = cloud.invoke(WORKER, new_key).await["token"].text().to_owned();
    let credential = json!({"kind": "token", "label": "Pay", "origins": ["https://pay.example.com"], "secret": {"token": "sk-sealed-elsewhere"}});
    server.api(&key).put("/v1/credentials/pay", credential).await.ok();
    let api = cloud.function_url(&key);

    let counted = cloud.invoke(WORKER, json!({"command": "count_secrets"})).await;
    let right = counted.as_object().unwrap().keys().next().unwrap();
    assert_contains(cloud.invoke(WORKER, json!({})).await.to_string(), &format!("under the key {right}"));
    let refused = api.get("/v1/me").await.is(503).to_string();
    assert!(refused.contains("wrong master key") && !refused.contains(right), "{refused}");

    let forget = json!({"command": "forget_master_key", "fingerprint": right});
    assert_eq!(cloud.invoke(WORKER, forget).await, json!({"deleted": 1}));
    api.get("/v1/me").await.ok();
}

#[tokio::test]
async fn api_gateway_events_reach_the_same_routes() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, |_| {}).await;
    let headers = json!({"host": "api.example.test", "countersign-version": "2026-08-27", "authorization": format!("Bearer {}", world.admin_key)});
    let rest = json!({
        "resource": "/{proxy+}", "path": "/v1/me", "httpMethod": "GET", "headers": headers,
        "requestContext": {"stage": "prod", "httpMethod": "GET", "identity": {}, "requestTimeEpoch": 1},
    });
    let http = json!({
        "version": "2.0", "routeKey": "$default", "rawPath": "/prod/v1/me", "rawQueryString": "", "headers": headers,
        "requestContext": {"stage": "prod", "timeEpoch": 1, "http": {"method": "GET", "path": "/prod/v1/me"}}, "isBase64Encoded": false,
    });
    let mut staged_as_v1 = rest.clone();
    staged_as_v1["requestContext"]["stage"] = json!("v1");
    for event in [rest, staged_as_v1, http] {
        let answer = cloud.invoke(API, event).await;
        assert_eq!(answer["statusCode"], 200, "{answer}");
        assert_contains(answer["body"].text(), "user:ana");
    }
}

#[tokio::test]
async fn a_lost_wake_up_is_swept_up_and_a_doubled_one_sends_nothing_twice() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, |_| {}).await;
    cloud.ledger().deliveries.extend([Delivery::Lost, Delivery::Doubled]);
    world.model.script([refund("7", 500), Turn::say("Refunded.")]);
    let run = world.begin("Refund order 7").await;
    // The wake-up came before the answer, and nothing happens after it.
    assert_eq!(cloud.ledger().wakes.len(), 1);
    assert_eq!(world.read(&run).await["status"], "queued");

    cloud.invoke(WORKER, json!({})).await;
    assert_eq!(world.approve(&world.read(&run).await).await["status"], "completed");
    cloud.invoke(WORKER, json!({})).await;
    assert_eq!((world.shop.writes().len(), world.model.requests().len()), (1, 2));
}

#[tokio::test]
async fn a_worker_killed_at_its_deadline_does_not_send_again() {
    let Some(cloud) = Cloud::start(&[("COUNTERSIGN_LEASE_SECONDS", "2")]).await else { return };
    let world = deployed(&cloud, unkeyed_and_allowed).await;
    cloud.ledger().timeouts.insert(WORKER, Duration::from_secs(9));
    world.shop.script("POST", [Answer::json(201, json!({})).after(gate())]);
    world.model.script([refund("7", 500), Turn::say("Please check.")]);
    let run = world.begin("Refund order 7").await;
    world.shop.wait_for_writes(1).await;
    cloud.signal(WORKER, Signal::SIGSTOP);
    cloud.kill_at_deadline(WORKER).await;

    assert_eq!(swept(&cloud, &world, &run).await["status"], "completed");
    assert_has(&world.calls(&run).await, json!([{"status": "failed", "error": {"code": "outcome_unknown"}}]));
    assert_eq!(world.shop.writes().len(), 1);
}

#[tokio::test]
async fn a_worker_frozen_in_a_turn_cannot_commit_once_another_has_taken_over() {
    let Some(cloud) = Cloud::start(&[("COUNTERSIGN_LEASE_SECONDS", "2")]).await else { return };
    let world = deployed(&cloud, unkeyed_and_allowed).await;
    let late = gate();
    world.model.script([refund("7", 111).after(late.clone()), refund("7", 500), Turn::say("Refunded.")]);
    let run = world.begin("Refund order 7").await;
    world.model.wait_for_requests(1).await;
    cloud.signal(WORKER, Signal::SIGSTOP);
    late.add_permits(1);

    let _other = Server::start(&cloud.database, &["--role", "worker", "--allow-private-network"], &[]).await;
    assert_eq!(world.ended(&run).await["status"], "completed");
    cloud.signal(WORKER, Signal::SIGCONT);
    cloud.invoke(WORKER, json!({})).await;
    assert_has(&world.calls(&run).await, json!([{"arguments": {"cents": 500}}]));
    assert_eq!(world.shop.writes().len(), 1);
}

#[tokio::test]
async fn a_long_run_is_handed_over_in_chains_that_lambda_would_not_cut() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, unkeyed_and_allowed).await;
    cloud.ledger().timeouts.insert(WORKER, Duration::from_secs(9));
    let slow = gate();
    world.model.script([refund("7", 500).after(slow.clone()), Turn::say("Refunded.")]);
    let run = world.begin("Refund order 7").await;
    world.model.wait_for_requests(1).await;
    let (_, deadline) = cloud.ledger().handling[WORKER];
    until("it is too late to start a step", async || {
        std::time::SystemTime::now() + Duration::from_secs(6) > deadline
    })
    .await;
    slow.add_permits(1);

    assert_eq!(world.ended(&run).await["status"], "completed");
    assert!(cloud.ledger().wakes.contains(&json!({"hops": 2})));
    assert_eq!((world.shop.writes().len(), world.model.requests().len()), (1, 2));

    // An invocation with no time to work hands over at once, unless it is the last of its chain.
    until("the worker has returned", async || cloud.ledger().handling.is_empty()).await;
    cloud.ledger().timeouts.insert(WORKER, Duration::ZERO);
    world.model.respond_with(|_| Turn::say("Hello.").after(gate()));
    cloud.ledger().wakes.clear();
    cloud.ledger().deliveries.extend([Delivery::Lost; 8]);
    world.begin("Hello").await;
    cloud.invoke(WORKER, json!({"hops": 12})).await;
    assert_eq!(cloud.ledger().wakes, [json!({"hops": 1})]);
    cloud.invoke(WORKER, json!({"hops": 11})).await;
    assert_eq!(cloud.ledger().wakes.last(), Some(&json!({"hops": 12})));
}

#[tokio::test]
async fn waits_and_streams_end_before_the_functions_deadline() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, |_| {}).await;
    let run = world.held_refund().await;
    let (session, seen) =
        (format!("/v1/sessions/{}", run["session"].text()), world.events(&run).await.items().len());
    cloud.ledger().timeouts.insert(API, Duration::from_secs(2));

    // Each asks for longer than the client's patience.
    assert_eq!(
        world.api.get(format!("/v1/runs/{}?wait=120&until=ended", run.id())).await.ok()["status"],
        "waiting"
    );
    assert_eq!(
        world.api.get(format!("{session}/changes?cursor={seen}&wait=120")).await.ok()["events"],
        json!([])
    );
    let stream = async |after: usize| {
        world.api.with("last-event-id", &after.to_string()).get(format!("{session}/stream")).await.text
    };
    assert!(!stream(seen).await.contains("data:"));
    assert_eq!(stream(seen - 2).await.matches("data:").count(), 2);
}

#[tokio::test]
async fn a_chat_page_is_told_of_a_held_call_before_the_deadline_and_catches_up_later() {
    let Some(cloud) = Cloud::start(&[("COUNTERSIGN_CORS_ORIGINS", "https://shop.example")]).await else {
        return;
    };
    let world = deployed(&cloud, |_| {}).await;
    let Some(mut page) = Page::open(&world).await else { return };
    let path = "/v1/deployments/support-prod/ag-ui";
    page.url = cloud.function_address() + path;

    let held = page.send("?interrupts=true", ask_for_refund(&world)).await;
    cloud.ledger().timeouts.insert(API, Duration::from_secs(2));
    let resume = json!([{"interruptId": held["outcome"]["interrupts"][0]["id"], "status": "resolved"}]);
    assert_eq!(page.send("", json!({"resume": resume})).await["type"], "RUN_FINISHED");
    assert_eq!(page.screen().last().unwrap(), "(waiting)");

    cloud.ledger().timeouts.clear();
    world.approve(&world.read(&page.run()).await).await;
    page.send("", json!({})).await;
    assert_eq!(page.screen(), REFUNDED);
    let refused = world.api.with("origin", "https://shop.example").post(path, json!({})).await;
    assert_eq!(refused.header("access-control-allow-origin"), Some("https://shop.example"));
}

#[tokio::test]
async fn a_sleeping_database_is_left_alone_until_the_next_job_is_due() {
    let settings = [("COUNTERSIGN_SCHEDULE_GROUP", "due"), ("COUNTERSIGN_SCHEDULE_ROLE_ARN", "role")];
    let Some(cloud) = Cloud::start(&settings).await else { return };
    let world = deployed(&cloud, |_| {}).await;
    let run = world.held_refund().await;
    let expires_at: chrono::DateTime<chrono::Utc> =
        world.approval(&run).await["expires_at"].text().parse().unwrap();
    until("the worker has returned", async || cloud.ledger().handling.is_empty()).await;

    let last = cloud.ledger().schedules.last().cloned().unwrap();
    assert_has(
        &last,
        json!({"GroupName": "due", "ActionAfterCompletion": "DELETE", "Target": {"Arn": WORKER, "RoleArn": "role"}}),
    );
    let at =
        chrono::NaiveDateTime::parse_from_str(last["ScheduleExpression"].text(), "at(%Y-%m-%dT%H:%M:%S)")
            .unwrap();
    assert!((0..120).contains(&(at.and_utc() - expires_at).num_seconds()), "{last}");
    let connections = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'countersign'";
    until("the functions hold no connections", async || cloud.database.number(connections).await == 0).await;
}

#[tokio::test]
async fn a_worker_that_is_only_finishing_takes_new_work_that_no_other_can() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, unkeyed_and_allowed).await;
    cloud.ledger().timeouts.insert(WORKER, Duration::from_secs(45));
    let slow = gate();
    world.model.script([Turn::say("At last.").after(slow.clone()), refund("7", 500), Turn::say("Refunded.")]);
    let long = world.begin("Think hard").await;
    world.model.wait_for_requests(1).await;
    let (_, deadline) = cloud.ledger().handling[WORKER];
    // As when the function is at its concurrency.
    cloud.ledger().deliveries.extend([Delivery::Lost; 16]);
    until("it has stopped taking work", async || {
        std::time::SystemTime::now() + Duration::from_secs(32) > deadline
    })
    .await;

    let new = world.begin("Refund order 7").await;
    let is_over =
        async || world.read(&new).await["ended_at"].is_string() || cloud.ledger().handling.is_empty();
    until("it has ended, or the worker has", is_over).await;
    assert_eq!(world.read(&new).await["reply"], "Refunded.");
    // A read may take 30 seconds, which this worker no longer has.
    world.model.script([get_order("7")]);
    let unfit = world.begin("Look order 7 up").await;
    let call = eventually("it is proposed", async || world.calls(&unfit).await.get(0).cloned()).await;
    assert_has(&call, json!({"status": "ready", "attempts": 0}));
    slow.add_permits(1);
    assert_eq!(world.ended(&long).await["reply"], "At last.");
}

#[tokio::test]
async fn a_runner_claims_and_reports_through_the_function_url() {
    let Some(cloud) = Cloud::start(&[]).await else { return };
    let world = deployed(&cloud, runner::by_runners).await;
    let new_key = json!({"command": "create_key", "tenant": "acme", "principal": "service:a", "roles": ["runner"], "pools": ["billing"]});
    let runner = cloud.function_url(cloud.invoke(WORKER, new_key).await["token"].text());
    let run = world.held_refund().await;

    assert_eq!(world.approve(&run).await["wake"]["condition"], "runner");
    let claim = runner.claim().await;
    runner.beat(&claim).await.ok();
    runner.report(&claim, json!({"output": "Sent"})).await.ok();

    assert_eq!(world.ended(&run).await["reply"], "Refunded.");
    let bytes: Vec<u8> = (0..=255).collect();
    let upload = world.api.request(reqwest::Method::POST, "/v1/artifacts?name=all.csv").body(bytes.clone());
    let file = Reply::to(upload.header("content-type", "application/octet-stream")).await.is(201);
    let download = world.api.request(reqwest::Method::GET, file["url"].text()).send().await.unwrap();
    assert_eq!(download.bytes().await.unwrap(), bytes);
}

#[tokio::test]
async fn people_sign_in_and_decide_in_slack_after_an_escalation() {
    // Only named in links and redirects.
    const PUBLIC: &str = "https://countersign.example.test";
    let Some(cloud) = Cloud::start(&[("COUNTERSIGN_PUBLIC_URL", PUBLIC)]).await else { return };
    let rule = json!({
        "when": "counters.refunds > 0", "decision": "require_approval", "approvers": ["user:cy"],
        "escalate": [{"after_seconds": 1, "approvers": ["group:finance"]}],
    });
    let mut world =
        deployed(&cloud, |setup| setup.policy = json!({"counters": {"refunds": {}}, "rules": [rule]})).await;
    world.server.url = PUBLIC.into();
    let accounts = json!({"bo": {"email": "bo@example.com", "groups": ["finance"]}});
    let (Some(provider), Some(slack)) =
        (Provider::start(&world.server, accounts).await, Slack::start(json!({})).await)
    else {
        return;
    };
    provider.connect(&world.api, json!({})).await;
    let visit = async |address: &str, cookies: &Value| {
        let (path, query) = address.trim_start_matches(PUBLIC).split_once('?').unwrap();
        let http = json!({"method": "GET", "path": path, "sourceIp": "127.0.0.1"});
        let cookies =
            Vec::from_iter(cookies.items().iter().filter_map(|cookie| cookie.text().split(';').next()));
        let event = json!({
            "version": "2.0", "rawPath": path, "rawQueryString": query, "cookies": cookies,
            "headers": {"host": "countersign.example.test", "cookie": cookies.join("; ")},
            "requestContext": {"http": http, "stage": "$default", "timeEpoch": 0}, "isBase64Encoded": false,
        });
        cloud.invoke(API, event).await
    };
    let begun = visit("/sign-in?tenant=acme", &json!([])).await;
    let callback = provider.log_in(&mut Browser::new(), begun["headers"]["location"].text(), "bo").await;
    let ended = visit(&callback, &begun["cookies"]).await;
    assert!(ended["headers"]["location"].text().ends_with("/console/"), "{ended}");

    let mut webhook =
        slack.connect(&world.api, json!({"users": {"U0BO000000": "user:bo@example.com"}})).await;
    webhook["request_url"] = webhook["request_url"].text().replace(PUBLIC, &cloud.function_address()).into();
    let approval = world.hold_direct_refund("nowak", 500).await;
    until("it has escalated", async || {
        cloud.invoke(WORKER, json!({})).await;
        world.api.list("/v1/action-approvals?q=nowak").await[0]["escalated_to"] == json!(["group:finance"])
    })
    .await;
    slack
        .sign("U0BO000000", &slack.message(&approval).await, "approve", 0)
        .await
        .send(&webhook)
        .await
        .is(200);
    assert_eq!(swept(&cloud, &world, &json!({"id": approval["run"]})).await["status"], "completed");
    assert_eq!(world.shop.writes().len(), 1);
}

//! Keys that a browser holds: what they show and reach, how long they last, and which pages may use them.

use chrono::{DateTime, Utc};
use reqwest::Method;

use crate::support::routing::with;
use crate::support::*;

const MINT: &str = "/v1/deployments/support-prod/end-user-keys";
const AG_UI: &str = "/v1/deployments/support-prod/ag-ui";

async fn backend_key(world: &World, more: Value) -> Value {
    let request =
        json!({"principal": "service:web", "roles": ["member", "approver"], "acts_for": ["customer:*"]});
    world.api.post("/v1/keys", with(request, more)).await.is(201)
}

async fn end_user(world: &World, request: Value) -> Api {
    world.server.api(world.api.post(MINT, request).await.is(201)["token"].text())
}

fn message(id: &str) -> Value {
    json!({"threadId": "t1", "runId": "r1", "messages": [{"id": id, "role": "user", "content": "Hi"}]})
}

fn reload() -> Value {
    json!({"threadId": "t1", "runId": "r2", "messages": []})
}

/// The `session` and `run` that a stream names.
fn named(stream: &Reply) -> Value {
    let line = stream.text.lines().find(|line| line.contains("countersign.run"));
    let line = line.unwrap_or_else(|| panic!("no Run is named in {stream:?}"));
    serde_json::from_str::<Value>(line.trim_start_matches("data:")).unwrap()["value"].take()
}

#[tokio::test]
async fn an_end_user_sees_no_arguments_results_or_reasons_and_cannot_decide() {
    let rule = json!({
        "when": "action == 'refund' && context.plan == 'gold'", "decision": "require_approval",
        "approvers": ["customer:42", "user:ana"], "reason": "HIDDEN rule"
    });
    let world = World::with(|setup| setup.policy = json!({"rules": [rule]})).await;
    let customer = end_user(&world, json!({"principal": "customer:42", "context": {"plan": "gold"}})).await;
    let answers = [Answer::json(200, json!({"note": "HIDDEN result"})), Answer::text(404, "HIDDEN error")];
    world.shop.script("GET", answers);
    world.model.script([
        get_order("HIDDEN-1"),
        get_order("HIDDEN-2"),
        refund("HIDDEN-1", 500),
        Turn::say("No."),
    ]);

    let first = customer.post(format!("{AG_UI}?interrupts=true"), message("m1")).await;

    let run = world.read(&json!({"id": named(&first)["run"]})).await;
    let approval = world.approval(&run).await;
    assert_contains(approval["reason"].text(), "HIDDEN rule");
    customer.decide(&approval["id"], "approve").await.fails(403, "auth.forbidden");
    let rejection = json!({"decision": "reject", "reason": "HIDDEN comment"});
    world.api.post(format!("/v1/action-approvals/{}/decisions?wait=60", approval.id()), rejection).await.ok();
    let backend = world.server.api(backend_key(&world, json!({})).await["token"].text());
    let on_behalf = backend.with("countersign-on-behalf-of", "customer:42");
    let messages = format!("/v1/sessions/{}/messages", run["session"].text());
    assert!(!first.text.contains("HIDDEN"), "{}", first.text);
    for reply in [
        customer.post(AG_UI, message("m1")).await,
        customer.post(AG_UI, reload()).await,
        on_behalf.post(AG_UI, reload()).await,
        customer.get(&messages).await,
    ] {
        assert_contains(&reply.text, "No.");
        assert!(!reply.text.contains("HIDDEN") && !reply.text.contains("user:ana"), "{}", reply.text);
    }
    assert!(world.shop.writes().is_empty());

    let demoted = end_user(&world, json!({"principal": "customer:42", "context": {"plan": "free"}})).await;
    assert_contains(demoted.post(AG_UI, message("m2")).await.is(409).to_string(), "context");
}

#[tokio::test]
async fn an_end_user_is_not_told_why_a_run_failed() {
    let world = World::start().await;
    let customer = end_user(&world, json!({"principal": "customer:42"})).await;
    world.model.script([Turn::error(400, json!({"error": {"message": "HIDDEN is closed."}}))]);

    let first = customer.post(AG_UI, message("m1")).await;

    let messages = format!("/v1/sessions/{}/messages", named(&first)["session"].text());
    for reply in [first, customer.post(AG_UI, reload()).await, customer.get(&messages).await] {
        assert_contains(&reply.text, "Please try again later.");
        assert!(!reply.text.contains("HIDDEN"), "{}", reply.text);
    }
    assert_contains(world.api.get(&messages).await.text, "HIDDEN");
}

#[tokio::test]
async fn an_end_user_reaches_only_their_own_threads_in_one_deployment() {
    let world = World::start().await;
    world.model.respond_with(|_| Turn::say("Hello."));
    world.api.post("/v1/deployments", json!({"name": "staging", "agent": "support"})).await.is(201);
    let customer = end_user(&world, json!({"principal": "customer:42"})).await;
    let other = end_user(&world, json!({"principal": "customer:43"})).await;
    let mut request = message("m1");
    request["messages"][0]["content"] = json!([{"type": "binary", "mimeType": "text/plain", "data": "UmVjZWlwdA==", "filename": "receipt.txt"}]);

    let own = named(&customer.without("countersign-version").post(AG_UI, request).await);

    let messages = format!("/v1/sessions/{}/messages", own["session"].text());
    let file = format!("/v1/artifacts/{}", customer.list(&messages).await[0]["artifacts"][0].id());
    assert_eq!(customer.get(&file).await.text, "Receipt");
    for path in [&messages, &file] {
        other.get(path).await.fails(404, "validation.not_found");
    }
    for thread in [json!("t1"), own["session"].clone()] {
        let stream = other.post(AG_UI, with(reload(), json!({"threadId": thread}))).await;
        assert!(stream.text.contains("RUN_FINISHED") && !stream.text.contains("Hello."), "{}", stream.text);
    }
    assert_ne!(named(&other.post(AG_UI, message("m1")).await)["session"], own["session"]);
    other.with("countersign-on-behalf-of", "customer:42").post(AG_UI, reload()).await.is(403);

    let staging =
        world.api.post("/v1/deployments/staging/end-user-keys", json!({"principal": "customer:42"}));
    let staging = world.server.api(staging.await.is(201)["token"].text());
    for reply in [staging.post(AG_UI, reload()).await, staging.get(&messages).await, staging.get(&file).await]
    {
        assert!(matches!(reply.status, 403 | 404), "{reply:?}");
    }
    assert_ne!(
        named(&staging.post("/v1/deployments/staging/ag-ui", message("m1")).await)["session"],
        own["session"]
    );

    let document: Value = serde_saphyr::from_str(&world.api.get("/openapi.yaml").await.text).unwrap();
    let mut reached = Vec::new();
    for (path, item) in
        document["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"))
    {
        let filled = path.split('/').map(|part| if part.starts_with('{') { "support-prod" } else { part });
        let filled = Vec::from_iter(filled).join("/");
        for method in item.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let request = customer.request(method.parse().unwrap(), &filled).json(&json!({}));
            if Reply::to(request).await.status != 403 {
                reached.push(format!("{method} {path}"));
            }
        }
    }
    reached.sort();
    assert_eq!(
        reached,
        ["GET /v1/artifacts/{id}", "GET /v1/sessions/{id}/messages", "POST /v1/deployments/{id}/ag-ui"]
    );
}

#[tokio::test]
async fn a_key_is_minted_only_for_those_whom_its_maker_acts_for_and_ends_with_its_maker() {
    let world = World::start().await;
    let for_customer = || json!({"principal": "customer:42"});
    let expiry = |key: &Value| key["expires_at"].text().parse::<DateTime<Utc>>().unwrap();
    let maker = backend_key(&world, json!({})).await;
    let backend = world.server.api(maker["token"].text());
    let try_key = async |key: &Value| world.server.api(key["token"].text()).post(AG_UI, reload()).await;

    let key = backend.post(MINT, for_customer()).await.is(201);

    assert_has(&key, json!({"principal": "customer:42", "deployment": world.deployment}));
    assert!((800..=900).contains(&(expiry(&key) - Utc::now()).num_seconds()));
    assert_eq!(world.api.list("/v1/keys").await.items().len(), 2);
    backend.post(MINT, json!({"principal": "user:ana"})).await.fails(403, "auth.forbidden");
    backend.with("countersign-on-behalf-of", "customer:43").post(MINT, for_customer()).await.is(403);
    world.key("user:bo", "member").await.post(MINT, for_customer()).await.is(403);
    world.key("customer:42", "viewer").await.post(MINT, for_customer()).await.is(403);
    for seconds in [0, 86_401] {
        backend.post(MINT, with(for_customer(), json!({"expires_in_seconds": seconds}))).await.is(400);
    }

    let brief = backend.post(MINT, with(for_customer(), json!({"expires_in_seconds": 1}))).await.is(201);
    let revoked = backend.post(MINT, for_customer()).await.is(201);
    world.api.post(format!("/v1/keys/{}/revoke", revoked.id()), json!({})).await.ok();
    assert_contains(try_key(&revoked).await.fails(401, "auth.invalid_key"), "revoked");
    until("the brief key has expired", async || try_key(&brief).await.status == 401).await;
    try_key(&key).await.is(200);

    for ending in ["revoke", "expire"] {
        let maker =
            backend_key(&world, json!({"expires_at": Utc::now() + chrono::Duration::minutes(10)})).await;
        let key = world.server.api(maker["token"].text()).post(MINT, for_customer()).await.is(201);
        assert_eq!(expiry(&key), expiry(&maker));
        world.api.post(format!("/v1/keys/{}/{ending}", maker.id()), json!({})).await.ok();
        try_key(&key).await.fails(401, "auth.invalid_key");
    }
}

#[tokio::test]
async fn only_pages_of_listed_origins_may_read_answers_and_errors() {
    const SHOP: &str = "https://shop.example";
    let world =
        World::with(|setup| setup.flags(&["--cors-origins", "https://help.example,https://shop.example"]))
            .await;
    let customer = end_user(&world, json!({"principal": "customer:42"})).await;
    let nobody = customer.without("authorization").without("countersign-version");
    let preflight = async |origin: &str, method: &str, path: &str| {
        let asking = nobody.with("origin", origin).with("access-control-request-method", method);
        let asking =
            asking.with("access-control-request-headers", "authorization,content-type,countersign-version");
        Reply::to(asking.request(Method::OPTIONS, path)).await
    };

    for (method, path) in [("POST", AG_UI), ("GET", "/v1/sessions/s/messages"), ("GET", "/v1/artifacts/a")] {
        let reply = preflight(SHOP, method, path).await;
        assert_eq!(
            (reply.status / 100, reply.header("access-control-allow-origin")),
            (2, Some(SHOP)),
            "{path}"
        );
        for header in ["authorization", "content-type", "countersign-version"] {
            assert_contains(reply.header("access-control-allow-headers").unwrap().to_lowercase(), header);
        }
    }
    for (api, body, status) in
        [(&customer, reload(), 200), (&customer, json!({}), 400), (&nobody, reload(), 401)]
    {
        let reply = api.with("origin", SHOP).post(AG_UI, body).await;
        assert_eq!((reply.status, reply.header("access-control-allow-origin")), (status, Some(SHOP)));
        assert_contains(reply.header("vary").unwrap().to_lowercase(), "origin");
        assert_eq!(reply.header("access-control-allow-credentials"), None);
    }
    for origin in ["https://shop.example.test", "http://shop.example", "https://shop.example:8443", "null"] {
        let answer = customer.with("origin", origin).post(AG_UI, reload()).await;
        for reply in [preflight(origin, "POST", AG_UI).await, answer] {
            assert_eq!(reply.header("access-control-allow-origin"), None, "{origin}");
        }
    }
}

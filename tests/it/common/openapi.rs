//! The served OpenAPI document, and what holds for every operation in it.

use reqwest::Method;

use crate::support::registry::{Registry, Release};
use crate::support::work::*;
use crate::support::*;

pub struct Operation {
    pub method: Method,
    pub path: String,
    definition: Value,
    /// The example of its request body, if it takes one.
    example: Option<Value>,
}

impl Operation {
    fn id(&self) -> &str {
        self.definition["operationId"].text()
    }

    fn allows(&self, role: &str) -> bool {
        self.definition["x-roles"].items().contains(&json!(role))
    }

    /// Sends the example, with each path parameter naming the record for the segment before it.
    pub async fn send(&self, api: &Api, records: &Value) -> u16 {
        self.answer(api, records).await.status().as_u16()
    }

    async fn answer(&self, api: &Api, records: &Value) -> reqwest::Response {
        let segments: Vec<_> = self.path.split('/').collect();
        let filled = segments.windows(2).map(|pair| match pair[1].starts_with('{') {
            true => records[pair[0]].as_str().unwrap_or_else(|| panic!("add a record for {}", self.path)),
            false => pair[1],
        });
        let query = match self.id() {
            "get_clawhub_file" => "?path=SKILL.md",
            "upload_artifact" | "upload_claim_artifact" => "?name=empty.txt",
            _ => "",
        };
        let mut request =
            api.request(self.method.clone(), format!("/{}{query}", filled.collect::<Vec<_>>().join("/")));
        if let Some(example) = &self.example {
            request = request.json(example);
        }
        let answer = request.send().await.unwrap();
        let status = answer.status().as_u16();
        let documented = self.definition["responses"].get(status.to_string()).is_some();
        assert!(documented, "{} answered {status}, which it does not document", self.id());
        answer
    }
}

/// Every operation under `/v1`.
pub async fn operations(api: &Api) -> Vec<Operation> {
    let document: Value = serde_saphyr::from_str(&api.get("/openapi.yaml").await.text).unwrap();
    let mut operations = Vec::new();
    for (path, item) in
        document["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"))
    {
        for (method, definition) in item.as_object().unwrap() {
            let example = definition.pointer("/requestBody/content/application~1json/schema").map(|schema| {
                let reference = schema
                    .get("$ref")
                    .or_else(|| schema["oneOf"].items().iter().find_map(|one| one.get("$ref")));
                let schema = document.pointer(&reference.unwrap().text()[1..]).unwrap();
                schema
                    .pointer("/examples/0")
                    .unwrap_or_else(|| panic!("{method} {path} has no example"))
                    .clone()
            });
            let method = method.to_uppercase().parse().unwrap();
            operations.push(Operation {
                method,
                path: path.clone(),
                definition: definition.clone(),
                example,
            });
        }
    }
    assert!(operations.len() > 40);
    operations
}

/// Offers every operation, and has a Skill from ClawHub.
pub async fn world() -> World {
    let registry = Registry::start().await;
    registry.publish(Release::tides("1.0.0"));
    let world = World::with(|setup| {
        setup.flags(&["--clawhub-mutations", "--lease-seconds", "120"]);
        setup.env.push(("CLAWHUB_REGISTRY".into(), registry.url.clone()));
    })
    .await;
    world.api.post("/v1/clawhub/catalog/tides/install", json!({})).await.is(201);
    world
}

/// It is in flight, and has scripts and a file to fetch.
async fn a_claim(world: &World, artifact: &Value) -> Value {
    let action = json!({"description": "Runs.", "effect": "read", "timeout_seconds": 120, "input_schema": {}, "runner": {"pool": "billing", "runs_scripts": true}});
    world
        .api
        .post("/v1/skills", json!({"id": "box", "description": "Runs.", "actions": {"run": action}}))
        .await
        .ok();
    world.api.post("/v1/deployments", json!({"name": "boxed", "agent": "support"})).await.ok();
    let binding = json!({"skill": {"id": "box", "source": "local", "version": 1}, "actions": ["run"], "config": {"skills": ["box"]}});
    world.api.put("/v1/deployments/boxed/bindings/box", binding).await.ok();
    let call = json!({"name": "box__run", "arguments": {"skill": "box", "file": artifact}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call});
    let api = world.api.clone();
    tokio::spawn(async move { api.post("/v1/deployments/boxed/mcp", request).await });
    world.api.claim().await
}

async fn a_standing_approval(world: &World) -> Value {
    let policy = json!({"rules": [{"when": "true", "decision": "require_approval", "allow_standing": true}]});
    world.api.post("/v1/deployments", json!({"name": "standing", "policy": policy})).await.ok();
    world.api.put("/v1/deployments/standing/bindings/payments", world.setup.binding.clone()).await.ok();
    let call = json!({"binding": "payments", "action": "get_order", "arguments": {"order_id": "7"}});
    let request = json!({"deployment": "standing", "conversation": "a", "calls": [call]});
    let run = world.api.with("idempotency-key", "standing").post("/v1/runs?wait=60", request).await.ok();
    let decided =
        world.api.decide_with(&run, json!({"decision": "approve", "standing": {"scope": "session"}})).await;
    decided.ok()["standing_approval"]["id"].take()
}

/// The shop plays one, for as long as it takes to save it.
async fn a_provider(world: &World) {
    let url = &world.shop.url;
    let metadata = json!({
        "issuer": url, "authorization_endpoint": url, "token_endpoint": url, "jwks_uri": format!("{url}/jwks"),
        "response_types_supported": ["code"], "subject_types_supported": ["public"], "id_token_signing_alg_values_supported": ["RS256"],
    });
    world.shop.script("GET /.well-known", [Answer::json(200, metadata)]);
    world.shop.script("GET /jwks", [Answer::json(200, json!({"keys": []}))]);
    world
        .api
        .put("/v1/sign-in", json!({"issuer": url, "client_id": "us", "default_roles": ["viewer"]}))
        .await
        .is(201);
}

/// One record of each kind, by the path segment that comes before its id.
pub async fn records(world: &World) -> Value {
    world.model.script([refund("7", 500)]);
    let run = world.ask("Refund order 7").await;
    let source = json!({"name": "theirs", "url": format!("{}/skills.git", world.shop.url)});
    let source = world.api.post("/v1/skill-sources", source).await.is(201);
    let draft = json!({"name": "tea", "description": "Brew.", "instructions": "Steep.", "task": "Tea?", "rubric": "Brews."});
    let author = MockModel::start().await;
    author.script([Turn::call("submit_skill", draft)]);
    let models = json!([{"provider": "openai_chat", "model": "mock", "base_url": author.base_url()}]);
    world.api.put("/v1/model-routing-profiles/author", json!({"models": models})).await.is(201);
    let proposal = json!({"source_session_ids": [run["session"]], "model_routing_profile_key": "author"});
    let proposal = world.api.post("/v1/skill-proposals?wait=60", proposal).await.is(201);
    let team = world.deploy_team(allow_all()).await["team"].take();
    world.bind_built_ins("support-prod").await;
    let later = Turn::call("work__schedule", json!({"instructions": "Remind", "in_seconds": 3600}));
    world.model.play([
        ("Cards", vec![discover(""), request_setup("payments")]),
        ("Work", vec![later, start_task("Dig"), request_login(&world.shop.url)]),
    ]);
    let asking = world.follow_up(&world.ask("Cards").await, "Work").await;
    world.ended(&world.task_run(&asking).await).await;
    crate::shipped::an_artifact(world).await;
    let artifact =
        world.api.post_text("/v1/artifacts?name=a.txt", "text/plain", "A").await.is(201)["id"].take();
    let [monitor, thread, message] = crate::shipped::a_monitor_thread_and_message(world).await;
    let agent_draft = json!({"prompt": "Brew.", "model_routing_profile_key": "author"});
    let agent_draft = world.api.post("/v1/agent-drafts", agent_draft).await.is(201);
    let webhook = json!({"url": world.shop.url, "events": ["run.canceled"]});
    let webhook = world.api.post("/v1/webhooks", webhook).await.is(201);
    let delivery = world.api.post(format!("/v1/webhooks/{}/test", webhook.id()), json!({})).await.is(201);
    let claim = a_claim(world, &artifact).await;
    a_provider(world).await;
    let trigger = json!({"deployment": "support-prod", "name": "mail", "instructions": "Read it."});
    world.api.put("/v1/deployments/support-prod/cases/refund", json!({"messages": ["Hello"]})).await.is(201);
    let evaluation =
        world.api.post("/v1/evaluations?wait=60", json!({"deployment": "support-prod"})).await.is(201);
    json!({
        "cases": "refund",
        "evaluations": evaluation["id"],
        "triggers": world.api.post("/v1/triggers", trigger).await.is(201)["id"],
        "standing-approvals": a_standing_approval(world).await,
        "claims": claim["id"],
        "webhooks": webhook["id"],
        "principals": "customer:nobody",
        "webhook-deliveries": delivery["id"],
        "catalog": "ana%2Ftides",
        "installed": "%40ana%2Ftides",
        "teams": team,
        "agent-drafts": agent_draft["id"],
        "tasks": world.first_of("tasks", &asking).await["id"],
        "schedules": world.first_of("schedules", &asking).await["id"],
        "credential-requests": world.first_of("credential-requests", &asking).await["id"],
        "setup-requests": world.first_of("setup-requests", &asking).await["id"],
        "keys": world.api.list("/v1/keys").await[0]["id"],
        "credentials": "payments-key",
        "model-routing-profiles": "default",
        "skills": "payments",
        "skill-sources": source["id"],
        "skill-proposals": proposal["id"],
        "agents": world.api.get("/v1/agents/support").await.ok()["id"],
        "versions": "1",
        "deployments": world.deployment,
        "bindings": "payments",
        "sessions": run["session"],
        "runs": run["id"],
        "action-calls": world.calls(&run).await[0]["id"],
        "action-approvals": run["wake"]["ids"][0],
        "artifacts": artifact,
        "projects": thread["project"],
        "source-monitors": monitor["id"],
        "outreach-threads": thread["id"],
        "messages": message["id"],
    })
}

#[tokio::test]
async fn the_committed_document_is_the_served_one() {
    let database = Database::fresh().await;
    let server = Server::start(&database, &[], &[]).await;
    let served = server.api("none").get("/openapi.yaml").await.text;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap_or_default();
    assert!(committed == served, "openapi.yaml is stale. Run `UPDATE_OPENAPI=1 cargo test openapi`.");
}

#[tokio::test]
async fn every_operation_is_described_and_needs_a_key() {
    let world = world().await;
    let (records, anonymous) = (records(&world).await, world.api.without("authorization"));
    let mut ids = std::collections::BTreeSet::new();
    for operation in operations(&world.api).await {
        assert!(ids.insert(operation.id().to_owned()), "{} is used twice", operation.id());
        assert!(operation.definition["summary"].is_string(), "{} has no summary", operation.id());
        assert_eq!(operation.send(&anonymous, &records).await, 401, "{}", operation.id());
    }
}

#[tokio::test]
async fn another_tenants_records_are_not_found() {
    let world = world().await;
    let records = records(&world).await;
    let stranger = world.server.api(&world.database.create_key("globex", "user:ana", "admin").await);
    let (upserts, others): (Vec<_>, Vec<_>) =
        operations(&world.api).await.into_iter().partition(|operation| {
            let named_by_caller = ["/v1/credentials/", "/v1/model-routing-profiles/"];
            operation.method == Method::PUT
                && named_by_caller.iter().any(|prefix| operation.path.starts_with(prefix))
        });

    for operation in others {
        if operation.method == Method::GET {
            assert_eq!(operation.send(&world.api, &records).await, 200, "{}", operation.id());
        }
        // The registry is the same for everyone, and a principal is only a name.
        if operation.path.starts_with("/v1/clawhub/catalog") || operation.id() == "erase_principal" {
            continue;
        }
        if operation.path.contains('{') {
            assert_eq!(operation.send(&stranger, &records).await, 404, "{}", operation.id());
        } else if operation.method == Method::GET {
            let page = stranger.get(&operation.path).await.body;
            let own =
                page["data"].as_array().into_iter().flatten().filter(|item| item["source"] != "builtin");
            let listed = own.cloned().collect::<Value>().to_string();
            let mut ids = records.as_object().unwrap().iter().filter(|(kind, _)| *kind != "versions");
            assert!(ids.all(|(_, id)| !listed.contains(&id.to_string())), "{}: {listed}", operation.id());
        }
    }
    for upsert in upserts {
        assert_eq!(upsert.send(&stranger, &records).await, 201, "{} makes the stranger's own", upsert.id());
    }
    for (field, id) in [("deployment", &records["deployments"]), ("session", &records["sessions"])] {
        stranger.post("/v1/runs", json!({field: id, "input": "Hi"})).await.fails(404, "validation.not_found");
    }
    let borrowed = json!({"name": "mine", "agent": records["agents"]});
    stranger.post("/v1/deployments", borrowed).await.fails(404, "validation.not_found");
}

#[tokio::test]
async fn each_role_reaches_just_the_operations_that_name_it() {
    let world = world().await;
    let (records, mut operations) = (records(&world).await, operations(&world.api).await);
    // A member may save only a credential of their own.
    let login = json!({"kind": "website_login", "origins": [world.shop.url], "secret": {"username": "ana", "password": "hunter2"}});
    operations.iter_mut().find(|operation| operation.id() == "save_credential").unwrap().example =
        Some(login);
    operations.iter_mut().find(|operation| operation.id() == "create_end_user_key").unwrap().example =
        Some(json!({"principal": "user:ana"}));
    let writes_by_role: [(&str, &[&str]); 3] = [
        ("viewer", &["/v1/clawhub/catalog/{reference}/verify", "/v1/clawhub/installed/{reference}/verify"]),
        (
            "approver",
            &[
                "/v1/action-approvals/{id}/decisions",
                "/v1/action-approvals/{id}/edit-preview",
                "/v1/decisions",
                "/v1/standing-approvals/{id}/revoke",
                "/v1/settlements",
            ],
        ),
        (
            "member",
            &[
                "/v1/sessions",
                "/v1/artifacts",
                "/v1/artifacts/{id}",
                "/v1/runs",
                "/v1/deployments/{id}/mcp",
                "/v1/deployments/{id}/ag-ui",
                "/v1/deployments/{id}/end-user-keys",
                "/v1/runs/{id}/cancel",
                "/v1/runs/{id}/compensate",
                "/v1/schedules/{id}/cancel",
                "/v1/credential-requests/{id}/resolve",
                "/v1/setup-requests/{id}/complete",
                "/v1/setup-requests/{id}/dismiss",
                "/v1/credentials/{name}",
            ],
        ),
    ];
    for (role, writes) in writes_by_role {
        let api = world.key("user:ana", role).await;
        for operation in &operations {
            // A member claims only from a Run of its own, and the example names a pool.
            if role == "member" && operation.path.starts_with("/v1/claims") {
                assert!(matches!(operation.send(&api, &records).await, 403 | 404), "{}", operation.id());
                continue;
            }
            let forbidden = operation.send(&api, &records).await == 403;
            assert_eq!(forbidden, !operation.allows(role), "{role}: {}", operation.id());
            if operation.method != Method::GET {
                assert_eq!(forbidden, !writes.contains(&&*operation.path), "{role}: {}", operation.id());
            }
        }
    }
}

#[tokio::test]
async fn capabilities_list_just_the_operations_that_answer() {
    let world = world().await;
    let (records, operations) = (records(&world).await, operations(&world.api).await);
    let offered = async |api: &Api| {
        let support = api.get("/v1/support/capabilities").await.ok();
        assert_eq!(support["release"], env!("CARGO_PKG_VERSION"));
        let fields = ["id", "posture", "ready", "reason", "evidence_journey", "latest_proven_release"];
        let capabilities = support["capabilities"].items();
        assert!(capabilities.iter().all(|entry| fields.iter().all(|field| entry.get(field).is_some())));
        capabilities.iter().flat_map(|entry| entry["operations"].items().to_vec()).collect::<Vec<_>>()
    };
    assert_eq!(offered(&world.api).await.len(), operations.len());

    let agents = operations.iter().find(|operation| operation.path == "/v1/agents").unwrap();
    let disabled = &agents.definition["x-capability"];
    let server = world.another_server(&["--disable", disabled.text()]).await;
    let (api, viewer) =
        (server.api(&world.admin_key), world.database.create_key("acme", "user:bo", "viewer").await);
    let offered = offered(&server.api(&viewer)).await;
    for operation in &operations {
        let is_off = operation.definition["x-capability"] == *disabled;
        assert_eq!(offered.contains(&json!(operation.id())), !is_off, "{}", operation.id());
        if is_off || operation.method == Method::GET {
            assert_eq!(operation.send(&api, &records).await == 501, is_off, "{}", operation.id());
        }
    }
}

#[tokio::test]
async fn the_manual_lists_every_capability_that_can_be_disabled() {
    let world = World::start().await;
    let row =
        include_str!("../../../docs/configuration.md").lines().find(|row| row.starts_with("| `--disable`"));
    for id in world.api.get("/v1/support/capabilities").await.ok()["capabilities"].each("id") {
        assert_eq!(row.unwrap().contains(&format!("`{}`", id.text())), id != "support", "{id}");
    }
}

#[tokio::test]
async fn no_route_shows_a_request_on_someones_behalf_what_others_said_or_gives_it_a_way_to() {
    let world = world().await;
    world.api.post("/v1/webhooks", json!({"url": world.shop.url, "events": ["run.completed"]})).await.is(201);
    let records = records(&world).await;
    let backend = json!({"principal": "service:shop", "roles": ["admin"], "acts_for": ["customer:*"]});
    let customer = world.key_from(backend).await.with("countersign-on-behalf-of", "customer:1");
    let theirs = ["\"sess_", "\"run_0", "\"call_0", "\"thr_", "\"skp_"];

    let mut leaks = Vec::new();
    for operation in operations(&world.api).await {
        let leads_on = ["create_webhook", "update_webhook", "create_key", "erase_principal", "try_policy"]
            .contains(&operation.id());
        // Relaying a reviewer's decision is about someone else's call, and the manual says so.
        if leads_on || operation.method == Method::GET && !operation.path.starts_with("/v1/action-approvals")
        {
            let answer = operation.answer(&customer, &records).await;
            let (is_allowed, text) = (answer.status() != 403, answer.text().await.unwrap());
            if is_allowed && (leads_on || theirs.iter().any(|id| text.contains(id))) {
                leaks.push(operation.id().to_owned());
            }
        }
    }
    assert_eq!(leaks, [""; 0]);
    customer.delete("/v1/principals/customer:1").await.ok();
}

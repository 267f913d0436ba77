//! The payments example, set up and ready for a message.

use serde_json::{Value, json};

use super::{Api, Database, Fields, MockModel, Reply, Server, Shop, Turn};

/// What a test may change before the World is built.
pub struct Setup {
    /// `get_order {order_id}` reads. `refund {order_id, cents}` is a keyed write that needs no evidence.
    pub manifest: Value,
    /// Saved as `payments`. Unless `actions` is set, it grants all that the manifest has.
    pub binding: Value,
    pub policy: Value,
    pub limits: Value,
    /// The `default` profile's list.
    pub models: Value,
    /// The token of the credential `payments-key`.
    pub secret: String,
    pub flags: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Left out, a fresh one on the shared cluster.
    pub database: Option<Database>,
}

impl Setup {
    fn new(shop: &Shop, model: &MockModel) -> Self {
        let auth = json!({"credential": "api_key", "header": "Authorization", "prefix": "Bearer "});
        let order = format!("{}/orders/{{order_id}}", shop.url);
        let manifest = json!({
            "id": "payments", "description": "Look up orders and refund them.",
            "credentials": {"api_key": {"label": "Payments API key"}},
            "actions": {
                "get_order": {
                    "description": "Read one order.", "effect": "read",
                    "input_schema": {
                        "type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]
                    },
                    "http": {"method": "GET", "url": order, "auth": auth}
                },
                "refund": {
                    "description": "Refund part or all of an order.", "effect": "write", "idempotency": "keyed",
                    "input_schema": {
                        "type": "object", "required": ["order_id", "cents"],
                        "properties": {"order_id": {"type": "string"}, "cents": {"type": "integer", "minimum": 1}}
                    },
                    "http": {"method": "POST", "url": format!("{order}/refunds"), "auth": auth}
                }
            }
        });
        Self {
            manifest,
            binding: json!({
                "skill": {"id": "payments", "source": "local", "version": 1},
                "credentials": {"api_key": "payments-key"}
            }),
            policy: json!({"rules": []}),
            limits: json!({}),
            models: json!([{"provider": "openai_chat", "model": "mock", "base_url": model.base_url()}]),
            secret: "sk-test-payments".into(),
            flags: ["--approvers", "keys", "--allow-private-network"].map(String::from).into(),
            env: Vec::new(),
            database: None,
        }
    }

    /// Adds to the server's flags.
    pub fn flags(&mut self, flags: &[&str]) {
        self.flags.extend(flags.iter().map(|flag| flag.to_string()));
    }

    /// The manifest's action of that name.
    pub fn action(&mut self, name: &str) -> &mut Value {
        &mut self.manifest["actions"][name]
    }
}

/// The tenant `acme`, with the Agent `support` deployed as `support-prod`.
pub struct World {
    pub server: Server,
    /// Speaks to `server` as the admin `user:ana`.
    pub api: Api,
    pub admin_key: String,
    pub model: MockModel,
    pub shop: Shop,
    pub database: Database,
    pub deployment: String,
    pub setup: Setup,
}

impl World {
    /// With no policy: reads are free, and refunds are held.
    pub async fn start() -> Self {
        Self::with(|_| {}).await
    }

    pub async fn with(change: impl FnOnce(&mut Setup)) -> Self {
        let (shop, model) = (Shop::start().await, MockModel::start().await);
        let mut setup = Setup::new(&shop, &model);
        change(&mut setup);
        if setup.binding.get("actions").is_none() {
            let actions = setup.manifest["actions"].as_object().into_iter().flat_map(|all| all.keys());
            setup.binding["actions"] = actions.cloned().collect();
        }
        let database = match setup.database.take() {
            Some(database) => database,
            None => Database::fresh().await,
        };
        let admin_key = database.create_key("acme", "user:ana", "admin").await;
        let server = serve(&database, &setup, &[]).await;
        let api = server.api(&admin_key);
        let mut world =
            Self { server, api, admin_key, model, shop, database, deployment: String::new(), setup };
        world.deployment = world.install(&world.api).await;
        world
    }

    /// Sets the example up in the tenant that `api` speaks for. Returns the deployment's id.
    pub async fn install(&self, api: &Api) -> String {
        let setup = &self.setup;
        let credential = json!({
            "kind": "token", "label": "Payments API key", "origins": [self.shop.url], "secret": {"token": setup.secret}
        });
        api.put("/v1/credentials/payments-key", credential).await.ok();
        api.put("/v1/model-routing-profiles/default", json!({"models": setup.models})).await.ok();
        api.post("/v1/skills", setup.manifest.clone()).await.ok();
        let agent = json!({"name": "support", "instructions": "Help customers.", "model_routing_profile_key": "default"});
        api.post("/v1/agents", agent).await.ok();
        let deployment = json!({"name": "support-prod", "agent": "support", "policy": setup.policy, "limits": setup.limits});
        let deployment = api.post("/v1/deployments", deployment).await.ok();
        api.put("/v1/deployments/support-prod/bindings/payments", setup.binding.clone()).await.ok();
        deployment.id().to_owned()
    }

    /// Another process on the same database, with these flags on top of `setup.flags`.
    pub async fn another_server(&self, flags: &[&str]) -> Server {
        serve(&self.database, &self.setup, flags).await
    }

    /// Kills the server if it still runs, and starts another from `setup`.
    pub async fn restart(&mut self) {
        self.server.kill().await;
        self.server = self.another_server(&[]).await;
        self.api = self.server.api(&self.admin_key);
    }

    /// A client with a new key of the same tenant.
    pub async fn key(&self, principal: &str, role: &str) -> Api {
        self.key_from(json!({"principal": principal, "roles": [role]})).await
    }

    pub async fn key_from(&self, request: Value) -> Api {
        self.server.api(self.api.post("/v1/keys", request).await.is(201)["token"].text())
    }

    /// Opens a Session, and gives the Run once it waits or has ended.
    pub async fn ask(&self, input: &str) -> Value {
        self.api.post("/v1/runs?wait=60", json!({"deployment": "support-prod", "input": input})).await.is(201)
    }

    /// Opens a Session, and gives the Run at once.
    pub async fn begin(&self, input: &str) -> Value {
        self.api.post("/v1/runs", json!({"deployment": "support-prod", "input": input})).await.is(201)
    }

    /// Continues the Run's Session, and gives the new Run once it waits, is blocked or has ended.
    pub async fn follow_up(&self, run: &Value, input: &str) -> Value {
        self.api.post("/v1/runs?wait=60", json!({"session": run["session"], "input": input})).await.is(201)
    }

    /// A Run parked on a refund of 500 cents, with the reply "Refunded." scripted to follow.
    pub async fn held_refund(&self) -> Value {
        self.model.script([refund("7", 500), Turn::say("Refunded.")]);
        let run = self.ask("Refund order 7").await;
        assert_eq!(run["status"], "waiting", "{run:#}");
        run
    }

    /// Approves the first call that the Run waits for, and gives the Run once it waits again or has ended.
    pub async fn approve(&self, run: &Value) -> Value {
        self.api.decide(&run["wake"]["ids"][0], "approve").await.is(200)["run"].take()
    }

    pub async fn read(&self, run: &Value) -> Value {
        self.api.get(format!("/v1/runs/{}", run.id())).await.ok()
    }

    pub async fn ended(&self, run: &Value) -> Value {
        let run = self.api.get(format!("/v1/runs/{}?wait=80&until=ended", run.id())).await.ok();
        assert!(run["ended_at"].is_string(), "the Run did not end: {run:#}");
        run
    }

    /// The Run's action calls, oldest first.
    pub async fn calls(&self, run: &Value) -> Value {
        self.api.list(format!("/v1/action-calls?run={}&limit=200", run.id())).await
    }

    /// The events of the Run's Session.
    pub async fn events(&self, run: &Value) -> Value {
        self.api.list(format!("/v1/sessions/{}/events?limit=200", run["session"].text())).await
    }

    /// The first approval that the Run was waiting for.
    pub async fn approval(&self, run: &Value) -> Value {
        self.api.get(format!("/v1/action-approvals/{}", run["wake"]["ids"][0].text())).await.ok()
    }
}

impl Api {
    /// Decides the approval with this id, and waits for its Run.
    pub async fn decide(&self, approval: &Value, decision: &str) -> Reply {
        let path = format!("/v1/action-approvals/{}/decisions?wait=60", approval.text());
        self.post(path, json!({"decision": decision})).await
    }
}

async fn serve(database: &Database, setup: &Setup, more_flags: &[&str]) -> Server {
    let flags: Vec<_> = setup.flags.iter().map(String::as_str).chain(more_flags.iter().copied()).collect();
    let env: Vec<_> = setup.env.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    Server::start(database, &flags, &env).await
}

/// A policy that holds nothing.
pub fn allow_all() -> Value {
    json!({"rules": [{"when": "true", "decision": "allow"}]})
}

pub fn get_order(order: &str) -> Turn {
    Turn::call("payments__get_order", json!({"order_id": order}))
}

pub fn refund(order: &str, cents: u32) -> Turn {
    Turn::call("payments__refund", json!({"order_id": order, "cents": cents}))
}

//! Models at Azure, Bedrock and Vertex, played by `tests/peers/clouds.py`, where the makers' SDKs judge each request.

use crate::support::peer::{self, Peer};
use crate::support::routing::with;
use crate::support::*;

use super::model_check::cli;

const PROFILE: &str = "/v1/model-routing-profiles/other";
const CLAUDE: &str = "eu.anthropic.claude-mock-v1:0";
const CLAUDE_ARN: &str = "arn:aws:bedrock:eu-west-1:111122223333:application-inference-profile/a1b2";

struct Clouds {
    world: World,
    peer: Peer,
    control: Api,
}

impl Clouds {
    async fn start() -> Option<Self> {
        let mut command = peer::python("clouds.py", "botocore, google.auth").await?;
        let world = World::start().await;
        command.env("MOCK_MODEL", world.model.base_url());
        let peer = Peer::start(command).await;
        let clouds = Self { world, control: Api::new(&peer.url, "none"), peer };
        for name in ["key", "azure-key", "azure-entra-key", "wrong", "azure-wrong"] {
            let secret = json!({"token": format!("{name}-canary")});
            let credential = json!({"kind": "token", "origins": [clouds.peer.url], "secret": secret});
            clouds.world.api.put(format!("/v1/credentials/{name}"), credential).await.is(201);
        }
        Some(clouds)
    }

    fn model(&self, cloud: &str, provider: &str, model: &str) -> Value {
        let place = match cloud {
            "azure" => json!({"credential": "azure-key"}),
            "bedrock" => json!({"credential": "key", "region": "eu-west-1"}),
            _ => json!({"credential": "key", "region": "europe-west4", "project": "acme-prod"}),
        };
        with(json!({"cloud": cloud, "provider": provider, "model": model, "base_url": self.peer.url}), place)
    }

    /// Restarts the server with these variables, and with Bedrock's address moved to the peer.
    async fn serve_with(&mut self, env: &[(&str, &str)]) {
        let endpoint = [("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", self.peer.url.as_str())];
        self.world.setup.env =
            env.iter().chain(&endpoint).map(|(n, v)| (n.to_string(), v.to_string())).collect();
        self.world.restart().await;
    }

    /// Takes a Run with a tool call through the model.
    async fn converse(&self, model: Value) {
        self.world.route_to([model.clone()]).await;
        self.world.model.script([get_order("7"), Turn::say("It’s on its way.")]);
        let run = self.world.ask("Where is order 7?").await;
        assert_eq!(self.state().await["faults"], json!([]));
        assert_has(&run, json!({"reply": "It’s on its way.", "usage": {"total_tokens": 240}}));
        let seen = self.world.model.last_request();
        let named = seen.body["model"] == model["model"] || seen.uri.path().contains(model["model"].text());
        assert!(named && seen.results.len() == 1, "{seen:?}");
    }

    /// Why the model failed, once it is known that no secret shows.
    async fn failure(&self, model: Value) -> String {
        self.world.route_to([model]).await;
        let run = self.world.ask("Hello").await;
        assert_has(&run, json!({"status": "failed", "error": {"code": "model_unavailable"}}));
        let check = self.world.api.post("/v1/model-routing-profiles/default/check", json!({})).await.ok();
        assert_eq!(check["ok"], false);
        let turns = self.world.api.get(format!("/v1/runs/{}/turns", run.id())).await.ok();
        assert_no_secret(&json!([run, check, turns, self.world.events(&run).await]).to_string());
        assert_no_secret(&self.world.server.logs());
        run["error"]["message"].text().to_owned()
    }

    async fn state(&self) -> Value {
        self.control.get("/state").await.ok()
    }

    async fn weather(&self, weather: Value) {
        self.control.post("/weather", weather).await.ok();
    }
}

#[track_caller]
fn assert_no_secret(text: &str) {
    assert!(!text.contains("canary") && !text.contains("PRIVATE KEY"), "a secret shows in: {text}");
}

fn streamed(model: Value) -> Value {
    with(model, json!({"stream": true}))
}

fn by_role(provider: &str, model: &str) -> Value {
    json!({"cloud": "bedrock", "provider": provider, "model": model, "region": "eu-west-1", "aws_role": true})
}

#[tokio::test]
async fn each_cloud_is_asked_as_its_sdk_would_and_its_errors_are_understood() {
    let Some(clouds) = Clouds::start().await else { return };
    every_format_converses(&clouds).await;
    refusals_are_told_without_the_key(&clouds).await;
    a_broken_event_stream_is_tried_again(&clouds).await;
}

async fn every_format_converses(clouds: &Clouds) {
    for (cloud, provider, model) in [
        ("azure", "openai_chat", "my-gpt"),
        ("azure", "openai_responses", "my-gpt"),
        ("bedrock", "anthropic", CLAUDE),
        ("bedrock", "anthropic", CLAUDE_ARN),
        ("bedrock", "openai_chat", "openai.gpt-mock-1:0"),
        ("bedrock", "openai_responses", "openai.gpt-mock-1:0"),
        ("vertex", "gemini", "gemini-mock"),
        ("vertex", "anthropic", "claude-mock@20260101"),
        ("vertex", "openai_responses", "gpt-mock"),
        ("vertex", "openai_chat", "meta/llama-mock-maas"),
    ] {
        clouds.converse(clouds.model(cloud, provider, model)).await;
        clouds.converse(streamed(clouds.model(cloud, provider, model))).await;
    }
    let azure = clouds.model("azure", "openai_chat", "my-gpt");
    let target =
        format!("{}/openai/deployments/my-gpt/chat/completions?api-version=2024-10-21", clouds.peer.url);
    let betas = json!({"headers": {"anthropic-beta": "one-2026, two-2026"}});
    for model in [
        with(azure.clone(), json!({"base_url": target})),
        with(azure.clone(), json!({"base_url": format!("{}/openai/v1/", clouds.peer.url)})),
        with(azure, json!({"credential": "azure-entra-key", "auth": {"header": "authorization"}})),
        with(clouds.model("vertex", "gemini", "gemini-mock"), json!({"region": "global"})),
        with(clouds.model("vertex", "anthropic", "claude-mock"), betas.clone()),
        with(clouds.model("bedrock", "anthropic", CLAUDE), betas),
    ] {
        clouds.converse(model).await;
    }
    assert_eq!(clouds.world.model.last_request().body["anthropic_beta"], json!(["one-2026", "two-2026"]));
}

async fn refusals_are_told_without_the_key(clouds: &Clouds) {
    let world = &clouds.world;
    for (cloud, provider, credential, cause) in [
        ("azure", "openai_responses", "azure-wrong", "invalid subscription key"),
        ("bedrock", "anthropic", "wrong", "Authentication failed"),
        ("vertex", "gemini", "wrong", "invalid authentication credentials"),
    ] {
        let model = with(clouds.model(cloud, provider, "mock"), json!({"credential": credential}));
        assert_contains(clouds.failure(model).await, cause);
    }
    let exhausted =
        json!([{"error": {"code": 429, "message": "Resource exhausted.", "status": "RESOURCE_EXHAUSTED"}}]);
    for (cloud, body) in [
        ("azure", json!({"error": {"code": "429", "message": "You have exceeded the token rate limit."}})),
        ("bedrock", json!({"message": "Too many tokens, please wait before trying again."})),
        ("vertex", exhausted),
    ] {
        world.route_to([clouds.model(cloud, "openai_chat", "mock")]).await;
        world.model.script([Turn::error(429, body).with_header("retry-after", "0"), Turn::say("Hello.")]);
        assert_has(&world.ask("Hello").await, json!({"reply": "Hello."}));
    }
    let filtered = json!({"error": {"code": "content_filter", "param": "prompt", "message": "The prompt was filtered."}});
    let too_long = json!({"message": "Input is too long for requested model."});
    for (cloud, provider, body, code) in [
        ("azure", "openai_chat", filtered, "model_output_incomplete"),
        ("bedrock", "anthropic", too_long, "context_exceeded"),
    ] {
        world.route_to([clouds.model(cloud, provider, "mock")]).await;
        world.model.respond_with(move |_| Turn::error(400, body.clone()));
        assert_has(&world.ask("Hello").await, json!({"error": {"code": code}}));
    }
}

async fn a_broken_event_stream_is_tried_again(clouds: &Clouds) {
    let world = &clouds.world;
    world.route_to([streamed(clouds.model("bedrock", "anthropic", CLAUDE))]).await;
    for ending in ["corrupt", "cut", "throttlingException"] {
        clouds.weather(json!({"ending": ending})).await;
        world.model.script([refund("7", 500), Turn::say("Hello.")]);
        let run = world.ask("Hello").await;
        assert_has(&run, json!({"reply": "Hello."}));
        assert_eq!(world.calls(&run).await, json!([]), "{ending}");
        let events = world.events(&run).await.to_string();
        assert_contains(
            &events,
            if ending.ends_with("Exception") { "gave up halfway" } else { "turn.failed" },
        );
    }
}

#[tokio::test]
async fn a_role_signs_for_listed_tenants_and_a_service_account_is_traded_for_a_token() {
    let Some(mut clouds) = Clouds::start().await else { return };
    a_service_account_is_traded_and_cached(&clouds).await;
    the_role_signs(&mut clouds).await;
    a_container_gives_the_role(&mut clouds).await;
    only_listed_tenants_have_the_role(&mut clouds).await;
    assert_no_secret(&clouds.world.database.dump().await);
}

async fn a_service_account_is_traded_and_cached(clouds: &Clouds) {
    let (world, origin) = (&clouds.world, clouds.peer.url.as_str());
    let key = format!("{:#}\n", clouds.control.get("/key.json").await.ok());
    let set = ["credentials", "set", "google", "--kind", "google_service_account", "--origin", origin];
    assert_eq!(cli(world, &set, &key).await.0, 0);
    let gemini = with(clouds.model("vertex", "gemini", "gemini-mock"), json!({"credential": "google"}));

    clouds.weather(json!({"disabled": true})).await;
    assert_contains(clouds.failure(gemini.clone()).await, "invalid_grant");
    clouds.weather(json!({})).await;
    clouds.converse(gemini.clone()).await;
    clouds.converse(streamed(with(gemini.clone(), json!({"provider": "anthropic"})))).await;
    assert_eq!(clouds.state().await["issued"], 1);

    clouds.weather(json!({"revoked": 1000})).await;
    assert_contains(clouds.failure(gemini.clone()).await, "invalid authentication credentials");
    let issued = clouds.state().await["issued"].take();
    clouds.weather(json!({"revoked": issued})).await;
    clouds.converse(gemini.clone()).await;

    let credential = json!({"kind": "google_service_account", "origins": [origin], "env": "GOOGLE_KEY"});
    let model = with(gemini, json!({"credential": "applied", "prices": {"input": 3, "output": 0.075}}));
    let file = json!({"credentials": {"applied": credential}, "profiles": {"other": {"models": [model]}}});
    world.apply_twice(&file, &[("GOOGLE_KEY", &key)]).await;
    clouds.converse(model).await;
    assert_no_secret(&world.api.get("/v1/credentials").await.text);

    let secret: Value = serde_json::from_str(&key).unwrap();
    let credential = json!({"kind": "google_service_account", "origins": [world.shop.url], "secret": secret});
    world.api.put("/v1/credentials/for-shop", credential).await.is(201);
    let binding = with(world.setup.binding.clone(), json!({"credentials": {"api_key": "for-shop"}}));
    let refused = world.api.put("/v1/deployments/support-prod/bindings/more", binding).await;
    assert_contains(refused.fails(400, "validation.malformed"), "only a model");
}

const LISTED: (&str, &str) = ("COUNTERSIGN_BEDROCK_ROLE_TENANTS", "initech,acme");
const LAMBDA: [(&str, &str); 2] =
    [("AWS_ACCESS_KEY_ID", "ASIALAMBDA"), ("AWS_SESSION_TOKEN", "session/canary+2==")];
const SECRET: &str = "AWS_SECRET_ACCESS_KEY";

async fn the_role_signs(clouds: &mut Clouds) {
    clouds.serve_with(&[LISTED, LAMBDA[0], LAMBDA[1], (SECRET, "secret/canary+2")]).await;
    for model in [
        by_role("anthropic", CLAUDE),
        streamed(by_role("anthropic", CLAUDE_ARN)),
        with(by_role("openai_chat", "openai.gpt-mock-1:0"), json!({"headers": {"X-Amz-Note": "a  b"}})),
        streamed(by_role("openai_responses", "openai.gpt-mock-1:0")),
    ] {
        clouds.converse(model).await;
    }
    clouds.serve_with(&[LISTED, ("AWS_ACCESS_KEY_ID", "AKIAUSER"), (SECRET, "secret/canary+1")]).await;
    clouds.converse(by_role("anthropic", CLAUDE)).await;

    // AWS answers with the canonical request, which has the session token in it.
    clouds.serve_with(&[LISTED, LAMBDA[0], LAMBDA[1], (SECRET, "wrong-canary")]).await;
    assert_contains(clouds.failure(by_role("anthropic", CLAUDE)).await, "signature does not match");
}

async fn a_container_gives_the_role(clouds: &mut Clouds) {
    let (url, token) = (format!("{}/task", clouds.peer.url), tempfile::NamedTempFile::new().unwrap());
    let file = ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", token.path().to_str().unwrap());
    clouds.serve_with(&[LISTED, ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &url), file]).await;
    std::fs::write(&token, "container-canary").unwrap();
    // Those about to expire are fetched for each Turn, and the others once.
    for (lifetime, fetches) in [(5, 2), (3600, 1)] {
        let before = clouds.state().await["issued"].as_u64().unwrap();
        clouds.weather(json!({"lifetime": lifetime})).await;
        clouds.converse(by_role("anthropic", CLAUDE)).await;
        assert_eq!(clouds.state().await["issued"], before + fetches);
    }
}

async fn only_listed_tenants_have_the_role(clouds: &mut Clouds) {
    let (world, model) = (&clouds.world, by_role("anthropic", CLAUDE));
    let other = world.server.api(&world.database.create_key("acm", "user:gil", "admin").await);
    assert_contains(
        other.put(PROFILE, json!({"models": [model]})).await.is(403).to_string(),
        "bedrock-role-tenants",
    );

    // A profile that was saved while the tenant was listed stops working.
    let unlisted = ("COUNTERSIGN_BEDROCK_ROLE_TENANTS", "initech");
    clouds.serve_with(&[unlisted, LAMBDA[0], LAMBDA[1], (SECRET, "secret/canary+2")]).await;
    let (world, asked) = (&clouds.world, clouds.world.model.requests().len());
    assert_contains(world.ask("Hello").await["error"]["message"].text(), "bedrock-role-tenants");
    assert_eq!(world.api.post("/v1/model-routing-profiles/default/check", json!({})).await.ok()["ok"], false);
    assert_eq!(world.model.requests().len(), asked);
}

/// Nothing here is ever sent.
#[tokio::test]
async fn a_model_or_key_that_cannot_work_is_refused_when_saved() {
    let world = World::with(|setup| {
        let endpoint = ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME".into(), setup.models[0]["base_url"].text().into());
        setup.env.push(endpoint);
        setup.flags(&["--bedrock-role-tenants", "acme"]);
    })
    .await;
    let (role, origin) = (by_role("anthropic", CLAUDE), &world.shop.url);
    let keyed = json!({"provider": "gemini", "model": "m", "base_url": origin, "credential": "payments-key"});
    let vertex = with(keyed.clone(), json!({"cloud": "vertex", "project": "acme-prod", "region": "global"}));
    for (model, change, cause) in [
        (&role, json!({"base_url": origin}), "base_url"),
        (&role, json!({"credential": "payments-key"}), "credential"),
        (&role, json!({"region": null}), "region"),
        (&role, json!({"region": "eu-west-1.example.com/"}), "region"),
        (&role, json!({"region": "s3-eu-west-1"}), "region"),
        (&role, json!({"provider": "gemini"}), "gemini"),
        (&role, json!({"cloud": null, "region": null}), "aws_role"),
        (&vertex, json!({"project": null}), "project"),
        (&vertex, json!({"project": "a/../b"}), "project"),
        (&keyed, json!({"region": "eu-west-1"}), "cloud"),
        (&keyed, json!({"cloud": "azure", "provider": "openai_chat", "base_url": null}), "base_url"),
    ] {
        let reply = world.api.put(PROFILE, json!({"models": [with(model.clone(), change)]})).await;
        assert_contains(reply.fails(400, "validation.malformed"), cause);
    }
    let key = json!({"client_email": "a@example.com", "private_key": "canary", "token_uri": format!("{origin}/token")});
    let credential = json!({"kind": "google_service_account", "origins": [origin], "secret": key});
    let refusal =
        world.api.put("/v1/credentials/google", credential).await.fails(400, "validation.malformed");
    assert_contains(&refusal, "private_key");
    assert_no_secret(&refusal);
}

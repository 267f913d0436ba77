//! What Runs cost, `/v1/usage`, and budgets in dollars. At `priced`, each of the mock's Turns costs ten cents.

use crate::deployment::model_check;
use crate::support::model::Tokens;
use crate::support::routing::with;
use crate::support::work::fork;
use crate::support::*;

fn priced(world: &World, name: &str) -> Value {
    with(world.mock("openai_chat"), json!({"model": name, "prices": {"input": 500, "output": 2500}}))
}

#[track_caller]
fn assert_dollars(actual: &Value, expected: f64) {
    assert!(actual.as_f64().is_some_and(|it| (it - expected).abs() < 1e-9), "{actual} is not {expected}");
}

async fn cli(world: &World, arguments: &[&str]) -> String {
    let (code, printed) = model_check::cli(world, arguments, "").await;
    assert_eq!(code, 0);
    printed
}

async fn greet(api: &Api, deployment: &str) -> Reply {
    api.post("/v1/runs?wait=60", json!({"deployment": deployment, "input": "Hi"})).await
}

async fn roll_up(world: &World) {
    until("the usage is rolled up", async || {
        world.database.execute("UPDATE jobs SET due_at = now() WHERE kind = 'sweep'").await;
        world.database.number("SELECT count(*) FROM usage_entries").await == 0
    })
    .await;
}

/// A real model's list prices, and what genai-prices calls its provider, its format and itself.
fn listed(provider: &str) -> (Value, [&'static str; 3]) {
    let gpt = json!({"input": 1.25, "output": 10, "cached_input": 0.125});
    match provider {
        "openai_chat" => (gpt, ["openai", "chat", "gpt-5"]),
        "openai_responses" => (gpt, ["openai", "responses", "gpt-5"]),
        "gemini" => {
            let long =
                json!({"above_input_tokens": 200_000, "input": 2.5, "output": 15, "cached_input": 0.25});
            (with(gpt, json!({"long_context": long})), ["google", "default", "gemini-2.5-pro"])
        }
        _ => {
            let short = json!({"input": 3, "output": 15, "cached_input": 0.3, "cache_write_input": 3.75});
            let long = json!({"input": 6, "output": 22.5, "cached_input": 0.6, "cache_write_input": 7.5});
            let long = with(long, json!({"above_input_tokens": 200_000}));
            (with(short, json!({"long_context": long})), ["anthropic", "default", "claude-sonnet-4-5"])
        }
    }
}

#[tokio::test]
async fn every_format_costs_what_genai_prices_says() {
    let Some(mut judge) = peer::python("prices.py", "genai_prices").await else { return };
    let world = World::with(|setup| setup.limits = json!({"run_tokens": 1_000_000})).await;
    let (mut cases, mut costs) = (Vec::new(), Vec::new());
    let mut ask = async |model: Value, turn: Turn, [provider, flavor, name]: [&str; 3], answer: Value| {
        world.route_to([model]).await;
        world.model.script([turn]);
        let run = world.ask("Hi").await;
        cases.push(json!([
            provider,
            flavor,
            name,
            with(answer, json!({"model": name, "modelVersion": name}))
        ]));
        costs.push(run["usage"]["cost_usd"].clone());
    };
    for model in world.every_format() {
        let (prices, names) = listed(model["provider"].text());
        for input in [200_000, 200_001] {
            let tokens = Tokens { input, cached: 150_001, cache_write: 7_003, output: 1_207, reasoning: 901 };
            let answer = reported(model["provider"].text(), tokens);
            ask(
                with(model.clone(), json!({"prices": prices})),
                Turn::say("Hi.").with_tokens(tokens),
                names,
                answer,
            )
            .await;
        }
    }
    // xAI leaves reasoning out of `completion_tokens`.
    let usage = json!({
        "prompt_tokens": 900, "prompt_tokens_details": {"cached_tokens": 300}, "total_tokens": 1400,
        "completion_tokens": 100, "completion_tokens_details": {"reasoning_tokens": 400},
    });
    let choice = json!({"message": {"role": "assistant", "content": "Hi."}, "finish_reason": "stop"});
    let answer = json!({"choices": [choice], "usage": usage});
    let grok = with(
        world.mock("openai_chat"),
        json!({"prices": {"input": 0.3, "output": 0.5, "cached_input": 0.075}}),
    );
    ask(grok, Turn::error(200, answer.clone()), ["x-ai", "chat", "grok-3-mini"], answer).await;

    let output = judge.arg(json!(cases).to_string()).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let expected: Vec<f64> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(expected.len(), 17);
    for ((case, cost), expected) in cases.iter().zip(&costs).zip(&expected) {
        println!("{case}");
        assert_dollars(cost, *expected);
    }
    assert_dollars(&world.api.get("/v1/budget").await.ok()["used_usd"], expected.iter().sum());
}

/// The counts as the mock reports them in this format.
fn reported(provider: &str, tokens: Tokens) -> Value {
    let Tokens { input, cached, cache_write, output, reasoning } = tokens;
    let (read, wrote) = (
        json!({"cached_tokens": cached, "cache_write_tokens": cache_write}),
        json!({"reasoning_tokens": reasoning}),
    );
    match provider {
        "openai_chat" => json!({"usage": {
            "prompt_tokens": input, "prompt_tokens_details": read,
            "completion_tokens": output, "completion_tokens_details": wrote,
        }}),
        "openai_responses" => json!({"usage": {
            "input_tokens": input, "input_tokens_details": read, "output_tokens": output, "output_tokens_details": wrote,
        }}),
        "gemini" => json!({"usageMetadata": {
            "promptTokenCount": input, "cachedContentTokenCount": cached,
            "candidatesTokenCount": output - reasoning, "thoughtsTokenCount": reasoning,
        }}),
        _ => json!({"usage": {
            "input_tokens": input - cached - cache_write, "output_tokens": output,
            "cache_read_input_tokens": cached, "cache_creation_input_tokens": cache_write,
        }}),
    }
}

#[tokio::test]
async fn children_and_failed_attempts_count_and_unpriced_tokens_are_told_apart() {
    let world = World::working(|_| {}).await;
    assert!(world.ask("Hi").await["usage"].get("cost_usd").is_none());

    world.route_to([priced(&world, "dear")]).await;
    world.model.play([("Split it", vec![fork(&["One", "Two"])])]);
    let parent = world.ended(&world.begin("Split it").await).await;
    let children = world.children(&parent).await;
    assert_has(&children, json!([{"usage": {"cost_usd": 0.1}}, {"usage": {"cost_usd": 0.1}}]));
    assert_has(&parent["usage"], json!({"total_tokens": 480, "cost_usd": 0.4}));
    assert!(parent["usage"].get("unpriced_tokens").is_none());

    // The first model's refusal is paid for, and the model that answers has no prices.
    world.route_to([priced(&world, "dear"), world.mock("anthropic")]).await;
    world.model.script([Turn::say("No.").stopping_for("content_filter")]);
    let run = world.follow_up(&parent, "Again").await;
    let mixed = json!({"total_tokens": 240, "cost_usd": 0.1, "unpriced_tokens": 120});
    assert_has(&run, json!({"status": "completed", "usage": mixed}));
    let session = world.api.get(format!("/v1/sessions/{}", run["session"].text())).await.ok();
    assert_has(&session["usage"], json!({"cost_usd": 0.5, "unpriced_tokens": 120}));
    let events = world.events(&run).await;
    let first = |kind: &str| &events.items().iter().find(|event| event["type"] == kind).unwrap()["data"];
    assert_dollars(&first("turn.completed")["usage"]["cost_usd"], 0.1);
    assert_dollars(&first("run.completed")["usage"]["cost_usd"], 0.4);

    // New prices leave the past as it was.
    world.route_to([with(priced(&world, "dear"), json!({"prices": {"input": 0, "output": 0}}))]).await;
    assert_dollars(&world.ask("Hi").await["usage"]["cost_usd"], 0.0);
    let turns = world.api.list(format!("/v1/runs/{}/turns", parent.id())).await;
    assert_dollars(&turns[0]["usage"]["cost_usd"], 0.1);
    let by_model = json!([
        {"model": "dear", "total_tokens": 720, "cost_usd": 0.5},
        {"model": "mock", "total_tokens": 120},
        {"model": "mock-anthropic", "total_tokens": 120},
    ]);
    assert_has(&world.api.list("/v1/usage?group_by=model").await, by_model);
    assert_has(&world.api.get("/v1/budget").await.ok(), json!({"used_usd": 0.5, "unpriced_tokens": 240}));

    for prices in
        [json!({"input": -1, "output": 1}), json!({"input": 1}), json!({"input": 1e30, "output": 1})]
    {
        let models = [with(world.mock("gemini"), json!({"prices": prices}))];
        let reply = world.api.put("/v1/model-routing-profiles/other", json!({"models": models})).await;
        assert_contains(reply.fails(400, "validation.malformed"), "prices");
    }
}

#[tokio::test]
async fn usage_is_grouped_filtered_and_paged_alike_before_and_after_it_is_rolled_up() {
    let world = World::start().await;
    world.model.respond_with(|_| Turn::say("Hello."));
    world.api.post("/v1/deployments", json!({"name": "staging", "agent": "support"})).await.is(201);
    let (mo, viewer) = (world.key("user:mo", "member").await, world.key("user:vi", "viewer").await);
    world.ask("Hi").await;
    world.route_to([priced(&world, "dear")]).await;
    for (api, deployment) in [(&world.api, "support-prod"), (&mo, "support-prod"), (&mo, "staging")] {
        greet(api, deployment).await.is(201);
    }
    let read = async |query: &str| viewer.get(format!("/v1/usage?{query}")).await.ok();
    let queries = [
        "",
        "group_by=principal",
        "group_by=deployment&principal=user:mo",
        "deployment=staging",
        "model=mock",
    ];
    let read_all = async || futures_util::future::join_all(queries.map(read)).await;

    let before = read_all().await;

    let total = json!({"input_tokens": 400, "output_tokens": 80, "cost_usd": 0.3, "unpriced_tokens": 120});
    assert_has(&before[0], json!({"data": vec![json!({"total_tokens": 120}); 4], "usage": total}));
    let ana =
        json!({"principal": "user:ana", "day": null, "model": null, "cost_usd": 0.1, "unpriced_tokens": 120});
    assert_has(&before[1]["data"], json!([{"principal": "user:mo", "cost_usd": 0.2}, ana]));
    assert_has(&before[2]["data"], json!([{"cost_usd": 0.1}, {"cost_usd": 0.1}]));
    let staged = json!({"deployment_name": "staging", "model": "dear", "principal": "user:mo"});
    assert_has(&before[3], json!({"data": [staged], "usage": {"cost_usd": 0.1}}));
    assert!(before[4]["usage"]["total_tokens"] == 120 && before[4]["usage"].get("cost_usd").is_none());
    roll_up(&world).await;
    assert_eq!(read_all().await, before);

    let first = read("limit=3").await;
    let second = read(&format!("limit=3&cursor={}", first["next_cursor"].text())).await;
    assert_eq!([first["data"].items(), second["data"].items()].concat(), before[0]["data"].items());
    assert_has(&second, json!({"next_cursor": null, "usage": total}));

    let scoped = json!({"principal": "user:vi", "roles": ["viewer"], "deployments": ["staging"]});
    assert_eq!(world.key_from(scoped).await.get("/v1/usage").await.ok(), before[3]);

    world.database.execute("UPDATE usage_by_model SET day = '2020-02-29'").await;
    world.ask("Hi").await;
    assert_dollars(&read("").await["usage"]["cost_usd"], 0.1);
    let leap_day = read("since=2020-02-29&until=2020-02-29&group_by=day").await;
    assert_has(&leap_day["data"], json!([{"day": "2020-02-29", "cost_usd": 0.3}]));
    let printed =
        cli(&world, &["usage", "--by", "principal", "--since", "2020-02-01", "--until", "2020-03-01"]).await;
    assert!(printed.lines().any(|line| line.contains("user:mo") && line.contains("$0.20")));
    let (code, printed) = model_check::cli(&world, &["usage", "--deployment", "suport"], "").await;
    assert!(code != 0 && printed.contains("suport"));

    world.api.delete("/v1/principals/user:mo").await.ok();
    let erased = read("since=2020-02-29&until=2020-02-29&group_by=principal").await;
    assert_has(&erased["data"][0], json!({"principal": "erased:principal", "cost_usd": 0.2}));

    for query in ["group_by=colour", "since=yesterday", "since=2020-03-02&until=2020-03-01", "cursor=x"] {
        viewer.get(format!("/v1/usage?{query}")).await.is(400);
    }
    let other = world.server.api(&world.database.create_key("globex", "user:gil", "admin").await);
    assert_has(&other.get("/v1/usage").await.ok(), json!({"data": [], "usage": {"total_tokens": 0}}));
}

#[tokio::test]
async fn each_budget_in_dollars_stops_only_those_that_it_covers() {
    let world =
        World::with(|setup| setup.limits = json!({"principal_usd_per_day": 0.15, "monthly_usd": 0.3})).await;
    world.route_to([priced(&world, "dear")]).await;
    world.model.respond_with(|_| Turn::say("Hello."));
    world.api.post("/v1/deployments", json!({"name": "staging", "agent": "support"})).await.is(201);
    let mo = world.key("user:mo", "member").await;
    let assert_spent = async |api: &Api, deployment: &str, limit: &str| {
        assert_contains(greet(api, deployment).await.fails(429, "budget.exceeded"), limit);
    };

    world.model.script([get_order("1"), get_order("2")]);
    assert_has(&world.ask("Read on").await, json!({"turns": 2, "error": {"code": "budget_exceeded"}}));
    assert_spent(&world.api, "support-prod", "principal_usd_per_day").await;
    roll_up(&world).await;
    assert_spent(&world.api, "support-prod", "principal_usd_per_day").await;

    assert_eq!(greet(&mo, "support-prod").await.is(201)["reply"], "Hello.");
    assert_spent(&mo, "support-prod", "monthly_usd").await;
    roll_up(&world).await;
    assert_spent(&mo, "support-prod", "monthly_usd").await;

    let applied = world.apply_twice(&json!({"budget": {"monthly_usd": 0.4}}), &[]).await;
    assert_eq!(applied["changes"].items().len(), 1);
    assert_eq!(greet(&mo, "staging").await.is(201)["reply"], "Hello.");
    assert_spent(&mo, "staging", "monthly_usd").await;

    cli(&world, &["budget", "--monthly-tokens", "9000"]).await;
    let budget = json!({"monthly_usd": 0.4, "used_usd": 0.4, "monthly_tokens": 9000, "used_tokens": 480});
    assert_has(&world.api.get("/v1/budget").await.ok(), budget);
    assert_contains(cli(&world, &["budget"]).await, "$0.40");
    cli(&world, &["budget", "--monthly-usd", "none"]).await;
    assert_has(&world.api.get("/v1/budget").await.ok(), json!({"monthly_usd": null, "monthly_tokens": 9000}));
    assert_eq!(greet(&mo, "staging").await.is(201)["reply"], "Hello.");
    assert_contains(
        world.api.put("/v1/budget", json!({"monthly_usd": -1})).await.is(400).to_string(),
        "monthly_usd",
    );

    roll_up(&world).await;
    world.database.execute("UPDATE usage_days SET day = day - 31").await;
    assert_eq!(world.ask("Hi, next month").await["reply"], "Hello.");
}

//! Answers that must fit an `output_schema`.

use super::*;
use crate::support::runner::saved;
use crate::support::work::{delegate, fork};

const GOOD: &str = r#"{"verdict":"refund","cents":500}"#;
const NEGATIVE: &str = r#"{"verdict":"refund","cents":-5}"#;

fn good() -> Value {
    serde_json::from_str(GOOD).unwrap()
}

fn verdict() -> Value {
    json!({
        "type": "object", "required": ["verdict", "cents"], "additionalProperties": false,
        "properties": {"verdict": {"type": "string", "enum": ["refund", "decline"]}, "cents": {"type": "integer", "minimum": 0}}
    })
}

/// A closed object with the one field `it`.
fn holding(field: Value) -> Value {
    json!({"type": "object", "properties": {"it": field}, "required": ["it"], "additionalProperties": false})
}

async fn ask_for(world: &World, schema: &Value, turns: impl IntoIterator<Item = Turn>) -> Value {
    world.model.script(turns);
    send(world, json!({"output_schema": schema})).await.is(201)
}

async fn rejections(world: &World, run: &Value) -> Vec<Value> {
    let events = world.events(run).await;
    let rejected = events.items().iter().filter(|event| event["type"] == "reply.rejected");
    rejected.map(|event| event["data"]["message"].clone()).collect()
}

#[tokio::test]
async fn each_format_is_asked_natively_and_a_wrong_answer_is_corrected() {
    let world = answering(|_| {}).await;
    for model in world.every_format() {
        world.route_to([model]).await;
        let before = world.model.requests().len();
        let fenced = Turn::say(format!("```json\n{GOOD}\n```"));

        let run = ask_for(&world, &verdict(), [get_order("7"), Turn::say(NEGATIVE), fenced]).await;

        assert_has(&run, json!({"status": "completed", "output": good(), "reply": GOOD}));
        let sent = world.model.requests().split_off(before);
        assert!(sent.iter().all(|seen| seen.schema.as_ref().is_some_and(|it| it["required"][1] == "cents")));
        assert_contains(&sent[0].user_messages[0], "minimum");
        assert_contains(sent[2].user_messages.last().unwrap(), "cents");
        assert_contains(rejections(&world, &run).await[0].text(), "cents");
        let bodies: Vec<_> = sent.into_iter().map(|seen| seen.body).collect();
        assert_eq!(turns(&world, &run).await.each("request"), bodies);
        let messages = world.api.list(format!("/v1/sessions/{}/messages", run["session"].text())).await;
        assert_eq!(messages.each("text"), ["Look", GOOD]);

        let plain = world.follow_up(&run, "Thanks").await;
        assert_eq!((plain["reply"].text(), plain.get("output")), ("Seen.", None));
        assert_eq!(world.model.last_request().schema, None);
    }
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn after_two_corrections_the_run_fails_and_the_session_goes_on() {
    let world = answering(|_| {}).await;
    world.route_to([world.mock("anthropic")]).await;
    let wrong = [Turn::say("Refund it."), get_order("7"), Turn::say("[]"), Turn::say(NEGATIVE)];

    let run = ask_for(&world, &verdict(), wrong).await;

    assert_has(&run, json!({"status": "failed", "error": {"code": "invalid_output"}}));
    assert_contains(run["error"]["message"].text(), "cents");
    assert_eq!((run.get("output"), world.model.requests().len()), (None, 4));
    assert_eq!(run["usage"]["total_tokens"], 4 * 120);
    world.model.script([NEGATIVE, NEGATIVE, GOOD].map(Turn::say));
    let again = send(&world, json!({"session": run["session"], "output_schema": verdict()})).await.is(201);
    assert_eq!(again["output"], good());
}

#[tokio::test]
async fn a_string_that_breaks_its_format_is_corrected() {
    let world = World::start().await;
    let schema = holding(json!({"type": "string", "format": "date"}));

    let run = ask_for(&world, &schema, [r#"{"it": "soon"}"#, r#"{"it": "2030-01-31"}"#].map(Turn::say)).await;

    assert_eq!(run["output"], json!({"it": "2030-01-31"}));
    assert_contains(rejections(&world, &run).await[0].text(), "date");
}

#[tokio::test]
async fn schemas_as_pydantic_and_zod_write_them_get_an_answer_from_each_provider() {
    let world = World::start().await;
    let defining = |field: Value, item: Value| with(holding(field), json!({"$defs": {"Item": item}}));
    let item = json!({"$ref": "#/$defs/Item"});
    let cases = [
        (holding(json!({"type": "string", "format": "uri", "minLength": 1})), json!("https://a.example")),
        (holding(json!({"type": "string", "pattern": "^(?!x)\\w+$"})), json!("a")),
        (
            holding(
                json!({"type": "array", "items": {"type": "integer"}, "minItems": 2, "uniqueItems": true}),
            ),
            json!([1, 2]),
        ),
        (holding(json!({"anyOf": [{"type": "string"}, {"type": "null"}], "default": null})), Value::Null),
        (holding(json!({"oneOf": [holding(json!({"const": 1})), {"type": "string"}]})), json!({"it": 1})),
        (holding(json!({"type": "array", "prefixItems": [{"type": "string"}]})), json!(["a"])),
        (holding(json!({"title": "Anything"})), json!([1])),
        (defining(with(item.clone(), json!({"description": "One."})), verdict()), good()),
        (defining(item.clone(), holding(json!({"type": "array", "items": item}))), json!({"it": []})),
        (
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "properties": {"it": {"type": "integer"}, "minimum": {"type": "string"}}}),
            json!(1),
        ),
    ];
    for provider in ["openai_responses", "anthropic", "gemini"] {
        world.route_to([world.mock(provider)]).await;
        for (schema, it) in &cases {
            let answer = json!({"it": it});
            let run = ask_for(&world, schema, [Turn::say(answer.to_string())]).await;
            assert_eq!(run["output"], answer, "{schema} gave {run:#}");
        }
    }
    // These were sent again without the schema.
    let expected = ["array schema missing items", "Recursive schemas", "no other properties beside it"];
    let refusals = world.model.refusals();
    assert!(refusals.iter().all(|refusal| expected.iter().any(|it| refusal.contains(it))), "{refusals:?}");
}

#[tokio::test]
async fn a_provider_is_never_held_to_a_schema_that_forbids_a_right_answer() {
    let world = World::start().await;
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    for provider in PROVIDERS {
        world.route_to([world.mock(provider)]).await;
        for (schema, answer) in [
            (holding(map.clone()), json!({"it": {"mugs": 2}})),
            (json!({"type": "object"}), json!({"mugs": 2})),
            (json!({"type": "array", "items": {"type": "string"}}), json!(["mug"])),
            (json!({"type": ["boolean", "null"]}), Value::Null),
        ] {
            let run = ask_for(&world, &schema, [Turn::say(answer.to_string())]).await;

            assert_eq!(run.get("output"), Some(&answer), "{run:#}");
            let native = world.model.last_request().schema;
            assert!(native.iter().all(|it| jsonschema::is_valid(it, &answer)), "{schema} went as {native:?}");
        }
    }
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn a_model_without_structured_output_is_only_told_the_schema() {
    let world = World::start().await;
    for (provider, refusal) in [
        (
            "openai_chat",
            "Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model.",
        ),
        ("openai_responses", "Invalid parameter: 'text.format' of type 'json_schema' is not supported."),
        ("anthropic", "'claude-sonnet-4-20250514' does not support output format."),
        ("anthropic", "The compiled grammar is too large, which would cause performance issues."),
        ("anthropic", "Schema is too complex for compilation."),
        ("gemini", "Function calling with a response mime type: 'application/json' is unsupported"),
        ("gemini", "The specified schema produces a constraint that has too many states for serving."),
    ] {
        world.route_to([world.mock(provider)]).await;
        world.model.respond_with(move |seen| match seen.schema {
            Some(_) => Turn::error(400, json!({"error": {"message": refusal}})),
            None if seen.results.is_empty() => get_order("7"),
            None => Turn::say(GOOD),
        });
        assert_eq!(ask_for(&world, &verdict(), []).await["output"], good(), "{refusal}");
    }

    world.route_to([with(world.mock("openai_chat"), json!({"structured_output": false}))]).await;
    assert_eq!(ask_for(&world, &verdict(), [Turn::say(GOOD)]).await["output"], good());
    assert_eq!(world.model.last_request().schema, None);
    assert_contains(told(&world), "decline");
}

#[tokio::test]
async fn an_agents_schema_holds_for_requests_and_delegation_but_not_for_forks() {
    let world = World::working(|setup| setup.policy = allow_all()).await;
    let agent = |name: &str, schema: Value| json!({"agents": {name: {"instructions": "Judge.", "model_routing_profile_key": "default", "output_schema": schema}}});
    let deployed = json!({"deployments": {"support-prod": {"agent": "support", "policy": allow_all()}}});
    world.apply_twice(&with(agent("support", verdict()), deployed), &[]).await;

    world.model.script([fork(&["Check the stock"]), Turn::say("In stock."), Turn::say(GOOD)]);
    let run = world.ended(&world.begin("Judge").await).await;
    assert_eq!(run["output"], good(), "{run:#}");
    assert_eq!(world.children(&run).await.each("reply"), ["In stock."]);
    assert_eq!(ask_for(&world, &json!({"type": "integer"}), [Turn::say("7")]).await["output"], 7);

    let saved = world.api.get("/v1/agents/support").await.ok();
    let plain = json!({"output_schema": null, "expected_version": saved["version"]});
    assert!(world.api.put("/v1/agents/support", plain).await.ok()["output_schema"].is_null());

    world.apply_twice(&agent("judge", verdict()), &[]).await;
    let members = json!([{"agent": "support", "role": "Answers"}, {"agent": "judge", "role": "Judges"}]);
    let team = json!({"name": "desk", "instructions": "Be brief.", "lead": "support", "members": members});
    world.api.post("/v1/teams", team).await.is(201);
    world
        .api
        .post("/v1/deployments", json!({"name": "desk", "team": "desk", "policy": allow_all()}))
        .await
        .is(201);
    world.bind_built_ins("desk").await;
    world.model.script([
        delegate("judge", "Order 7"),
        Turn::say("Yes"),
        Turn::say(GOOD),
        Turn::say("Refund."),
    ]);
    let lead = world.ended(&send(&world, json!({"deployment": "desk"})).await.is(201)).await;
    assert_eq!((lead["reply"].text(), lead.get("output")), ("Refund.", None));
    assert_eq!(world.children(&lead).await.each("output"), [good()]);
    assert_contains(&world.last_tool_results()[0], "500");
}

#[tokio::test]
async fn a_bad_schema_is_refused_and_never_fetched() {
    let world = World::start().await;
    let remote = json!({"$ref": format!("{}/schema", world.shop.url)});
    for schema in
        [json!({"type": "text"}), json!("object"), json!({"pattern": "("}), json!({"$ref": "#"}), remote]
    {
        let refusal = send(&world, json!({"output_schema": schema})).await.fails(400, "validation.malformed");
        assert_contains(refusal, "output_schema");
        let agent = json!({"name": "judge", "instructions": "Judge.", "model_routing_profile_key": "default", "output_schema": schema});
        world.api.post("/v1/agents", agent).await.fails(400, "validation.malformed");
    }
    assert_eq!((world.shop.requests().len(), world.model.requests().len()), (0, 0));
}

#[tokio::test]
async fn a_typed_answer_outlasts_an_approval_and_a_restart_and_keeps_its_digits() {
    let mut world = World::start().await;
    let exact = r#"{"it":12345678901234567890.10}"#;
    let turns = [Turn::say("No."), refund("7", 500), Turn::say("Refunded."), Turn::say(exact)];
    let run = ask_for(&world, &holding(json!({"type": "number"})), turns).await;
    assert_eq!((run["status"].text(), run.get("output")), ("waiting", None));
    world.restart().await;

    let run = world.approve(&run).await;

    assert_eq!(run["output"].to_string(), exact);
    assert_eq!((rejections(&world, &run).await.len(), world.shop.writes().len()), (2, 1));
}

#[tokio::test]
async fn corrections_survive_summaries() {
    let world = World::start().await;
    world.route_to([with(world.mock("anthropic"), json!({"context_window": 8000}))]).await;
    world.model.limit_context(24_000);
    world.model.respond_with(|seen| match seen.user_messages.last().unwrap() {
        _ if seen.tools.is_empty() => {
            Turn::say(seen.schema.as_ref().map_or("They asked.", |_| "A typed summary."))
        }
        last if last.contains("word word") => Turn::say(NEGATIVE),
        _ => Turn::say(GOOD),
    });
    let first = ask_for(&world, &verdict(), []).await;

    for _ in 0..8 {
        let message =
            json!({"session": first["session"], "input": "word ".repeat(600), "output_schema": verdict()});
        let run = send(&world, message).await.is(201);
        assert_eq!(run["output"], good(), "{run:#}");
        assert_eq!(turns(&world, &run).await[1]["request"], world.model.last_request().body);
    }

    assert_contains(told(&world), "They asked.");
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn the_command_line_prints_a_typed_answer_as_json() {
    let world = answering(|_| {}).await;
    for text in [format!("\u{feff}{:#}", verdict()), yaml(&verdict())] {
        let file = saved(text);
        let arguments = ["Judge", "--output-schema", file.path().to_str().unwrap()];
        world.model.script([get_order("7").with_text("Looking."), Turn::say(NEGATIVE), Turn::say(GOOD)]);

        assert_eq!(printed(run_command(&world, &arguments).await), good());

        let failed = run_command(&world, &arguments).await;
        assert_eq!(failed.status.code(), Some(1));
        assert_contains(String::from_utf8(failed.stderr).unwrap(), "invalid_output");
    }
}

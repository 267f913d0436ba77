//! `countersign models check`: one tool exchange with each model of a profile.

use std::io::{Seek, Write};

use crate::support::model::{Seen, Tokens};
use crate::support::routing::with;
use crate::support::*;

const CHECK: &str = "/v1/model-routing-profiles/default/check";

/// Gives the exit code and all that was printed.
pub async fn cli(world: &World, arguments: &[&str], input: &str) -> (i32, String) {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
    let mut command = tokio::process::Command::from(countersign());
    command.env("COUNTERSIGN_URL", &world.server.url).env("COUNTERSIGN_API_KEY", &world.admin_key);
    let output = command.args(arguments).stdin(stdin).kill_on_drop(true).output().await.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    println!("{printed}");
    (output.status.code().unwrap(), printed)
}

/// Each model behaves as it is named.
fn play(seen: &Seen) -> Turn {
    let turn = match seen.results.last() {
        Some(result) => Turn::say(format!("I found {result}")),
        None => Turn::call("look_up_parcel", json!({"parcel": "P-1729"})),
    };
    match seen.body["model"].as_str() {
        Some("chatty") => Turn::say("I would look that parcel up."),
        Some("forgetful") if !seen.results.is_empty() => Turn::say("It is somewhere."),
        Some("uncounted") => turn.with_tokens(Tokens { input: 0, output: 0, ..Tokens::default() }),
        Some("locked") => {
            let message = format!("Incorrect API key provided: {:?}", seen.headers["authorization"]);
            Turn::error(401, json!({"error": {"message": message, "code": "invalid_api_key"}}))
        }
        _ => turn,
    }
}

#[tokio::test]
async fn a_good_model_passes_in_every_format_and_only_an_admin_may_ask() {
    let world = World::start().await;
    world.model.respond_with(play);
    let mut models = world.every_format();
    models[0]["prices"] = json!({"input": 10, "output": 50});
    world.route_to(models).await;

    let check = world.api.post(CHECK, json!({})).await.ok();

    let steps = ["answers", "calls_a_tool", "reads_its_result", "reports_usage"];
    let steps = steps.map(|step| json!({"step": step, "ok": true}));
    let passed = json!({"ok": true, "steps": steps, "usage": {"total_tokens": 240}});
    assert_has(&check, json!({"ok": true, "models": vec![passed; 8]}));
    assert_has(&check["models"][0], json!({"model": "mock-openai_chat", "usage": {"cost_usd": 0.004}}));
    assert_contains(check["models"][1]["warnings"].to_string(), "prices");
    assert_eq!(world.model.requests().len(), 16);
    assert_eq!(world.api.list("/v1/runs").await, json!([]));
    assert_has(&world.api.get("/v1/budget").await.ok(), json!({"used_tokens": 1920, "used_usd": 0.004}));

    for arguments in [&["models"][..], &["models", "list"], &["models", "check"]] {
        let (code, printed) = cli(&world, arguments, "").await;
        assert!(code == 0 && printed.contains("mock-gemini"));
    }
    assert_eq!(cli(&world, &["models", "check", "missing"], "").await.0, 4);
    world.key("user:mo", "member").await.post(CHECK, json!({})).await.is(403);
}

#[tokio::test]
async fn each_fault_is_put_down_to_its_step() {
    let world = World::start().await;
    world.model.respond_with(play);
    let origin = world.model.base_url().replace("/v1", "");
    let credential = json!({"kind": "token", "origins": [origin], "secret": {"token": "key-canary"}});
    world.api.put("/v1/credentials/model-key", credential).await.is(201);
    let names = ["good", "locked", "chatty", "forgetful", "uncounted"];
    let named = |name| with(world.mock("openai_chat"), json!({"model": name, "credential": "model-key"}));
    world.route_to(names.map(named)).await;

    let check = world.api.post(CHECK, json!({})).await.ok();

    let first_faults = check["models"].items().iter().map(|model| {
        let fault = model["steps"].items().iter().find(|step| step["ok"] == false);
        assert_eq!(model["ok"], fault.is_none(), "{model:#}");
        fault.map(|fault| fault["step"].clone())
    });
    let expected = json!([null, "answers", "calls_a_tool", "reads_its_result", "reports_usage"]);
    assert_eq!(Value::from_iter(first_faults), expected);
    assert_eq!(check["ok"], false);
    let (code, printed) = cli(&world, &["models", "check", "default"], "").await;
    assert_eq!(code, 1);
    assert_contains(&printed, "Incorrect API key");
    assert!(!format!("{check}{printed}{}", world.server.logs()).contains("canary"));
}

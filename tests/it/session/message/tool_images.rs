//! Images in the results of calls.

use tempfile::TempDir;

use super::*;
use crate::support::peer::{self, Peer};
use crate::support::runner::{RunnerProcess, by_runners, runner_command, saved};
use crate::support::work::BINDINGS;

fn trust_all(setup: &mut world::Setup) {
    setup.policy = json!({"rules": [{"when": "true", "decision": "allow", "even_if_tainted": true}]});
}

async fn bind(world: &World, id: &str, source: &str, actions: &[&str]) {
    let binding = json!({"skill": {"id": id, "source": source, "version": 1}, "actions": actions});
    world.api.put(format!("{BINDINGS}/{id}"), binding).await.is(201);
}

fn write(folder: &TempDir, name: &str, bytes: &[u8]) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path.to_str().unwrap().to_owned()
}

async fn download(world: &World, artifact: &Value) -> Vec<u8> {
    let response = world.api.request(Method::GET, artifact["url"].text()).send().await.unwrap();
    response.bytes().await.unwrap().into()
}

fn image(bytes: &[u8]) -> Value {
    json!({"type": "image", "mimeType": "image/png", "data": STANDARD.encode(bytes)})
}

/// A Run whose one call is answered with this MCP content.
async fn run_given(world: &World, runner: &Api, content: Value) -> Value {
    world.model.script([get_order("7")]);
    let run = world.begin("Go").await;
    runner.report(&runner.claim().await, json!({"mcp_result": {"content": content}})).await.ok();
    world.ended(&run).await
}

#[tokio::test]
async fn an_mcp_servers_images_reach_each_format() {
    let Some(python) = peer::python("mcp_app.py", "mcp.server.mcpserver").await else { return };
    let (server, world) = tokio::join!(Peer::start(python), answering(trust_all));
    let import = json!({"id": "mail", "mcp": {"url": format!("{}/mcp", server.url)}});
    let skill = world.api.post("/v1/skills/import", import).await.is(201);
    bind(&world, "mail", skill["source"].text(), &["scan"]).await;
    let folder = tempfile::tempdir().unwrap();
    let [front, back, stamp] = [1, 2, 3].map(|shade| write(&folder, &format!("{shade}.png"), &png(shade)));

    for provider in PROVIDERS {
        world.route_to([world.mock(provider)]).await;
        let both = Turn::call("mail__scan", json!({"paths": [front, back]}))
            .and_call("mail__scan", json!({"paths": [stamp]}));
        world.model.script([both, get_order("7")]);

        let run = world.ask("Scan the letter").await;

        assert_eq!(world.model.refusals(), [""; 0]);
        assert_eq!((run["reply"].text(), shown(&world)), ("Seen.", vec![png(1), png(2), png(3)]));
        let seen = world.model.last_request();
        assert_contains(&seen.results[0], "Scanned.");
        let is_inside = ["anthropic", "openai_responses"].contains(&provider);
        assert_eq!(seen.files[1].call_id != seen.files[2].call_id, is_inside);
        let calls = world.calls(&run).await;
        assert_eq!(download(&world, &calls[0]["images"][1]).await, png(2));
        assert_eq!(calls[2].get("images"), None);
        assert_eq!(run["artifacts"].as_array().map_or(0, Vec::len), 0);
        assert_lacks_bytes(&turns(&world, &run).await.to_string(), &png(1));
        assert_eq!(world.follow_up(&run, "Thanks").await["reply"], "Seen.");
    }
    assert!(!world.database.dump().await.contains(&STANDARD.encode(png(1))));

    let photo = heavy_png(4, 3_000_000);
    world.model.script([Turn::call("mail__scan", json!({"paths": [write(&folder, "4.png", &photo)]}))]);
    let run = world.ask("Scan the photo").await;
    assert!(shown(&world) == [photo], "{:#}", world.calls(&run).await);
}

#[tokio::test]
async fn a_runner_passes_on_the_images_of_a_stdio_server() {
    if peer::node("").is_none() {
        return;
    }
    let (world, folder) = (answering(|_| {}).await, tempfile::tempdir().unwrap());
    let script =
        format!("{}/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", peer::FOLDER);
    let config =
        saved(json!({"mcpServers": {"files": {"command": "node", "args": [script, folder.path()]}}}));
    let flags = ["--pool", "tools", "--mcp-config", config.path().to_str().unwrap()];
    let command = runner_command(&world.server.url, &world.runner_token("tools").await, &flags);
    let _runner = RunnerProcess::start(command).await;
    world.bind_served("files", json!({})).await;

    // This server gives an image twice: as content, and inside its structured content.
    for photo in [png(1), heavy_png(2, 2_500_000)] {
        let read = Turn::call("files__read_media_file", json!({"path": write(&folder, "photo.png", &photo)}));
        let calls = world.outcome_of(read).await;

        assert_eq!(calls[0]["status"], "succeeded", "{}", calls[0]["error"]);
        assert!(shown(&world) == [photo]);
        let result = &world.last_tool_results()[0];
        assert!(!result.contains("iVBORw0KGgo"), "the model was given base64 as text: {result:.300}");
    }
}

#[tokio::test]
async fn a_claim_gives_up_to_four_images_as_content_or_as_artifacts() {
    let world = answering(by_runners).await;
    let runner = world.runner_key("billing").await;
    world.route_to([world.mock("anthropic")]).await;

    let run = run_given(&world, &runner, (0..6).map(|shade| image(&png(shade))).collect()).await;
    assert_eq!(shown(&world), (0..4).map(png).collect::<Vec<_>>());
    assert_eq!(world.calls(&run).await[0]["images"].items().len(), 4);

    let not_base64 = json!({"type": "image", "mimeType": "image/png", "data": "?"});
    let mislabelled = with(image(&png(1)), json!({"mimeType": "image/jpeg"}));
    let run = run_given(&world, &runner, json!([not_base64, image(b"<svg/>"), mislabelled])).await;
    assert_eq!((run["reply"].text(), shown(&world)), ("Seen.", vec![png(1)]));

    world.model.script([get_order("7")]);
    let (run, claim) = (world.begin("Go").await, runner.claim().await);
    let mut made = Vec::new();
    for (name, bytes) in [("plot.png", png(7)), ("report.pdf", PDF.to_vec())] {
        let request =
            runner.request(Method::POST, format!("/v1/claims/{}/artifacts?name={name}", claim.id()));
        made.push(Reply::to(request.body(bytes)).await.is(201));
    }
    runner.report(&claim, json!({"output": "Plotted.", "artifacts": json!(made).each("id")})).await.ok();
    assert_eq!(world.ended(&run).await["artifacts"], json!(made));
    assert_eq!(world.calls(&run).await[0]["images"], json!([made[0]]));
    assert_eq!(shown(&world), [png(7)]);
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn a_run_goes_on_without_images_that_its_model_cannot_take() {
    let world = answering(by_runners).await;
    let runner = world.runner_key("billing").await;

    world.route_to([with(world.mock("openai_chat"), json!({"accepts": ["text"]}))]).await;
    let run = run_given(&world, &runner, json!([image(&png(1))])).await;
    assert_eq!((run["reply"].text(), shown(&world)), ("Seen.", vec![]));
    assert_contains(&world.last_tool_results()[0], "image");

    for provider in PROVIDERS {
        world.route_to([world.mock(provider)]).await;
        let run = run_given(&world, &runner, json!([image(&png(1)[..45])])).await;
        assert_eq!((run["reply"].text(), shown(&world)), ("Seen.", vec![]), "{run:#}");
        assert_eq!(world.follow_up(&run, "Thanks").await["reply"], "Seen.");
    }
}

#[tokio::test]
async fn an_action_that_names_its_output_fields_shows_no_images() {
    let world = answering(|setup| {
        by_runners(setup);
        setup.action("get_order")["output_fields"] = json!(["status"]);
    });
    let world = world.await;
    let content = json!([{"type": "text", "text": r#"{"status": "paid"}"#}, image(&png(1))]);

    let run = run_given(&world, &world.runner_key("billing").await, content).await;

    assert_eq!((run["reply"].text(), shown(&world)), ("Seen.", vec![]));
}

#[tokio::test]
async fn the_model_sees_its_screenshots_and_charts() {
    if !crate::shipped::is_installed("chromium") {
        return;
    }
    // Deleting the folder stops the server's Chromium.
    let folder = tempfile::tempdir().unwrap();
    let world =
        answering(|setup| setup.env.push(("TMPDIR".into(), folder.path().to_str().unwrap().into()))).await;
    bind(&world, "browser", "builtin", &["navigate", "screenshot"]).await;
    bind(&world, "chart", "builtin", &["draw"]).await;
    let site = json!({"host": world.shop.url.trim_start_matches("http://")});
    world.api.put("/v1/source-policy", json!({"allowed": [site]})).await.is(200);
    world.shop.script("GET /menu", [Answer::text(200, "<h1>Soup</h1>").header("content-type", "text/html")]);
    world.model.script([
        Turn::call("browser__navigate", json!({"url": format!("{}/menu", world.shop.url)})),
        Turn::call("browser__screenshot", json!({})),
        Turn::call(
            "chart__draw",
            json!({"type": "bar", "title": "Soup", "data": [["May", 12]], "x": "0", "y": ["1"]}),
        ),
    ]);

    let run = world.ended(&world.begin("Show me").await).await;

    let [screenshot, chart] = run["artifacts"].items() else { panic!("{:#}", world.calls(&run).await) };
    assert!(shown(&world) == [download(&world, screenshot).await, download(&world, chart).await]);
    assert_eq!(world.calls(&run).await[1]["images"], json!([screenshot]));
}

//! What a message can carry, and what an answer can be made to look like.

pub mod ag_ui;
mod attachments;
mod tool_images;
mod typed;

use std::process::Output;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Method;

use crate::support::model::{PDF, png};
use crate::support::routing::{PROVIDERS, with};
use crate::support::*;

/// With a model that says "Seen." once its script is empty.
async fn answering(change: impl FnOnce(&mut world::Setup)) -> World {
    let world = World::with(change).await;
    world.model.respond_with(|_| Turn::say("Seen."));
    world
}

async fn upload(world: &World, name: &str, bytes: impl Into<Vec<u8>>) -> Value {
    let request = world.api.request(Method::POST, format!("/v1/artifacts?name={name}"));
    Reply::to(request.body(bytes.into())).await.is(201)["id"].take()
}

/// Opens a Session unless the fields name one, and waits for the Run.
async fn send(world: &World, fields: Value) -> Reply {
    let mut message = with(json!({"input": "Look"}), fields);
    if message["session"].is_null() && message["deployment"].is_null() {
        message["deployment"] = "support-prod".into();
    }
    world.api.post("/v1/runs?wait=60", message).await
}

/// The images and PDFs of the model's last request.
fn shown(world: &World) -> Vec<Vec<u8>> {
    world.model.last_request().files.into_iter().map(|file| file.bytes).collect()
}

/// All that the user said in the model's last request.
fn told(world: &World) -> String {
    world.model.last_request().user_messages.join("\n")
}

async fn turns(world: &World, run: &Value) -> Value {
    world.api.list(format!("/v1/runs/{}/turns", run.id())).await
}

/// A sound PNG of this size. Decoders stop at its end mark.
fn heavy_png(shade: u8, bytes: usize) -> Vec<u8> {
    let mut picture = png(shade);
    picture.resize(bytes, 0);
    picture
}

#[track_caller]
fn assert_lacks_bytes(text: &str, file: &[u8]) {
    assert!(!text.contains(&STANDARD.encode(file)), "a file's bytes are in: {text}");
}

/// `countersign run support-prod`, with these arguments.
async fn run_command(world: &World, arguments: &[&str]) -> Output {
    let mut command = tokio::process::Command::from(countersign());
    command.args(["run", "support-prod"]).args(arguments).kill_on_drop(true);
    command.envs([("COUNTERSIGN_URL", &world.server.url), ("COUNTERSIGN_API_KEY", &world.admin_key)]);
    tokio::time::timeout(PATIENCE, command.output()).await.unwrap().unwrap()
}

#[track_caller]
fn printed(output: Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

//! Reply text on the event stream, as the model writes it.

use crate::support::*;

async fn read_until(stream: &mut reqwest::Response, part: &str) -> String {
    let mut text = String::new();
    while !text.contains(part) {
        text += str::from_utf8(&stream.chunk().await.unwrap().expect("the stream ended")).unwrap();
    }
    text
}

#[tokio::test]
async fn fragments_reach_readers_in_any_process_before_the_turn_ends_and_are_not_stored() {
    for provider in ["openai_chat", "openai_responses", "anthropic", "gemini"] {
        let world = World::with(|setup| {
            (setup.models[0]["provider"], setup.models[0]["stream"]) = (json!(provider), json!(true))
        })
        .await;
        let (other, pause) = (world.another_server(&["--role", "api"]).await, gate());
        let listeners = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'";
        until("both listen", async || world.database.number(listeners).await == 2).await;
        let session = world.api.post("/v1/sessions", json!({"deployment": "support-prod"})).await.is(201);
        let open = async |api: &Api| {
            api.request(reqwest::Method::GET, format!("/v1/sessions/{}/stream", session.id()))
                .send()
                .await
                .unwrap()
        };
        let mut readers = [open(&world.api).await, open(&other.api(&world.admin_key)).await];
        world
            .model
            .script([Turn::say("Early words arrive well before the very end of this reply.")
                .pausing(pause.clone())]);
        let run = world.api.post("/v1/runs", json!({"session": session["id"], "input": "Hi"})).await.is(201);
        for reader in &mut readers {
            let so_far = read_until(reader, "Early words").await;
            assert_contains(&so_far, "\n\nevent: reply.fragment\n");
            assert!(!so_far.contains("turn.completed"), "{provider}");
        }
        pause.add_permits(1);
        read_until(&mut readers[1], "very end of this reply.").await;
        world.ended(&run).await;
        assert!(!world.database.dump().await.contains("reply.fragment"));
    }
}

//! Reply text on the event stream, as the model writes it.

use crate::support::routing::{PROVIDERS, with};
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

#[tokio::test]
async fn a_late_reader_gets_a_turns_text_from_its_start_and_only_then_is_it_sent_between_processes() {
    let world = World::with(|setup| setup.models[0]["stream"] = json!(true)).await;
    let (other, pause) = (world.another_server(&["--role", "api"]).await, gate());
    let (listener, mut connection) =
        tokio_postgres::connect(&world.database.url, tokio_postgres::NoTls).await.unwrap();
    let (heard, mut payloads) = tokio::sync::mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(Ok(message)) = std::future::poll_fn(|task| connection.poll_message(task)).await {
            if let tokio_postgres::AsyncMessage::Notification(one) = message {
                heard.send(one.payload().to_owned()).ok();
            }
        }
    });
    listener.batch_execute("LISTEN countersign").await.unwrap();
    let listeners =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'";
    until("all listen", async || world.database.number(listeners).await == 3).await;
    let reply = Turn::say("Early words arrive well before the very end of this reply.");
    world.model.script([get_order("7"), reply.pausing(pause.clone())]);
    let run = world.begin("Hi").await;
    let path = format!("/v1/sessions/{}/stream", run["session"].text());

    let mut readers = Vec::new();
    for api in [&world.api, &world.api, &other.api(&world.admin_key), &other.api(&world.admin_key)] {
        let mut reader = api.request(reqwest::Method::GET, path.clone()).send().await.unwrap();
        let so_far = read_until(&mut reader, "Early words").await;
        assert_contains(so_far.split_once("turn.closed").unwrap().1, r#""offset":0,"text":"Early words"#);
        readers.push(reader);
    }

    pause.add_permits(1);
    for reader in &mut readers {
        assert!(!read_until(reader, "turn.completed").await.contains(r#""offset":0"#));
    }
    let mut is_asked_for = false;
    while let Some(payload) = payloads.recv().await.filter(|payload| !payload.contains("Early words")) {
        is_asked_for |= payload.contains(&format!("?{}", run["session"].text()));
    }
    assert!(is_asked_for);
}

#[tokio::test]
async fn commentary_is_not_streamed_as_the_reply() {
    let world = World::start().await;
    world.route_to([with(world.mock("openai_responses"), json!({"stream": true}))]).await;
    let session = world.api.post("/v1/sessions", json!({"deployment": "support-prod"})).await.is(201);
    let path = format!("/v1/sessions/{}/stream", session.id());
    let (mut reader, pause) = (world.api.request(reqwest::Method::GET, path).send().await.unwrap(), gate());
    world.model.script([Turn::say("It has shipped.").with_commentary("Checking it. ").pausing(pause)]);
    world.api.post("/v1/runs", json!({"session": session["id"], "input": "Hi"})).await.is(201);
    assert_contains(read_until(&mut reader, "It has").await, r#""offset":0,"text":"It has"#);
}

/// Each case would take minutes if what had come so far were read again for each piece.
async fn assert_refused_for_size(provider: &str, streams: impl IntoIterator<Item = Turn>) {
    let world = World::start().await;
    world.route_to([with(world.mock(provider), json!({"stream": true}))]).await;
    for endless in streams {
        world.model.script([endless]);
        let run = world.ended(&world.begin("Hello").await).await;
        assert_contains(run["error"]["message"].text(), "Its answer passed 8388608 bytes");
    }
}

fn event(data: Value) -> String {
    format!("data: {data}\n\n")
}

#[tokio::test]
async fn an_endless_line_or_event_is_refused() {
    for provider in PROVIDERS {
        let line = Turn::endless("data: ", "x".repeat(1000));
        assert_refused_for_size(provider, [line, Turn::endless("", "data: [0,0,0,0,0,0,0,0]\n".repeat(40))])
            .await;
    }
}

#[tokio::test]
async fn an_endless_word_is_refused() {
    let word = "x".repeat(2000);
    let chat = event(json!({"choices": [{"delta": {"content": word}}]}));
    assert_refused_for_size("openai_chat", [Turn::endless("", chat)]).await;
    let gemini = event(json!({"candidates": [{"content": {"parts": [{"text": word}]}}]}));
    assert_refused_for_size("gemini", [Turn::endless("", gemini)]).await;
    let start = event(json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text"}}));
    let more = event(json!({"type": "content_block_delta", "index": 0, "delta": {"text": word}}));
    assert_refused_for_size("anthropic", [Turn::endless(start, more)]).await;
    let responses = event(json!({"type": "response.output_text.delta", "delta": word}));
    assert_refused_for_size("openai_responses", [Turn::endless("", responses)]).await;
}

#[tokio::test]
async fn endless_arguments_and_lists_are_refused() {
    let delta = |delta: Value| event(json!({"choices": [{"delta": delta}]}));
    let call = |piece: &str| {
        delta(json!({"tool_calls": [{"index": 0, "function": {"name": "f", "arguments": piece}}]}))
    };
    let arguments = Turn::endless(call(r#"{"a":""#), call(&format!("{{{}}}", "x".repeat(1000))));
    let list = Turn::endless("", delta(json!({"annotations": vec![json!({"": 0}); 20]})));
    assert_refused_for_size("openai_chat", [arguments, list]).await;
}

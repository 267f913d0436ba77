//! Conversations over AG-UI, as the protocol's own client checks and assembles them.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::support::routing::with;
use crate::support::*;

const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/// One customer's chat page, which is `tests/peers/ag_ui_page.js`.
pub struct Page {
    pub url: String,
    token: String,
    thread: u32,
    /// Of the latest request.
    events: Vec<Value>,
    messages: Value,
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Page {
    /// None if the client is not installed.
    pub async fn open(world: &World) -> Option<Self> {
        let mut node = peer::node("ag_ui_page.js")?;
        let mut child = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let customer = json!({"principal": "customer:42"});
        let key = world.api.post("/v1/deployments/support-prod/end-user-keys", customer).await.is(201);
        let (url, token) = (key["url"].text().into(), key["token"].text().into());
        Some(Self { url, token, thread: 0, events: Vec::new(), messages: json!([]), child, lines })
    }

    async fn begin(&mut self, query: &str, request: Value) {
        let address = json!({"url": format!("{}{query}", self.url), "token": self.token});
        let page = json!({"threadId": format!("thread-{}", self.thread), "messages": self.messages});
        let line = format!("{}\n", with(with(address, page), request));
        self.events.clear();
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
    }

    async fn next(&mut self, kind: &str) -> Value {
        loop {
            let line = tokio::time::timeout(PATIENCE, self.lines.next_line()).await;
            let line = line.unwrap_or_else(|_| panic!("no {kind} came after {:#?}", self.events));
            let line = line.unwrap().expect("the page has exited");
            // Shown only if the test fails.
            println!("page: {line}");
            let mut event: Value = serde_json::from_str(&line).unwrap();
            if event["type"] == "END" {
                assert_eq!(kind, "END", "the stream ended early");
                self.messages = event["messages"].take();
                return event;
            }
            self.events.push(event.clone());
            if event["type"] == kind {
                return event;
            }
        }
    }

    /// Reads to the end of a stream that the client has no complaint about, and gives its last event.
    async fn finish(&mut self) -> Value {
        assert_eq!(self.next("END").await["complaints"], json!([]));
        self.events.last().unwrap().clone()
    }

    pub async fn send(&mut self, query: &str, request: Value) -> Value {
        self.begin(query, request).await;
        self.finish().await
    }

    fn new_thread(&mut self) {
        (self.thread, self.messages) = (self.thread + 1, json!([]));
    }

    /// A line for each text, call and result on the page. The notice that a call waits is `(waiting)`.
    pub fn screen(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for message in self.messages.items() {
            match message["content"].as_str().unwrap_or_default() {
                "" => {}
                text if text.to_lowercase().contains("waiting") => lines.push("(waiting)".into()),
                text => lines.push(format!("{}: {text}", message["role"].text())),
            }
            for call in message["toolCalls"].as_array().into_iter().flatten() {
                let function = &call["function"];
                lines.push(format!("{} {}", function["name"].text(), function["arguments"].text()));
            }
        }
        lines
    }

    /// What the page's activities say that it still waits for.
    fn waiting_for(&self) -> Vec<&str> {
        self.messages
            .items()
            .iter()
            .filter_map(|message| message["content"]["waiting_for"].as_str())
            .collect()
    }

    /// The Run that the latest request named last.
    pub fn run(&self) -> Value {
        let named = self.events.iter().rfind(|event| event["name"] == "countersign.run").unwrap();
        json!({"id": named["value"]["run"], "session": named["value"]["session"]})
    }

    /// Asserts that a page which has lost its messages gets the same ones back, less the notices.
    async fn assert_survives_a_reload(&mut self) {
        let without_notices =
            |page: &Self| Vec::from_iter(page.screen().into_iter().filter(|line| line != "(waiting)"));
        let before = without_notices(self);
        self.send("", json!({"messages": []})).await;
        assert_eq!(without_notices(self), before);
    }
}

async fn streaming_world() -> World {
    World::with(|setup| setup.models[0]["stream"] = json!(true)).await
}

async fn decide(world: &World, page: &Page, decision: &str) {
    world.api.decide(&world.read(&page.run()).await["wake"]["ids"][0], decision).await.is(200);
}

const SUCCEEDED: &str = r#"tool: {"status":"succeeded"}"#;
pub const REFUNDED: [&str; 5] =
    ["user: Refund order 7", "payments__refund {}", SUCCEEDED, "(waiting)", "assistant: Refunded."];

/// Scripts a refund that policy holds, and gives the request for it.
pub fn ask_for_refund(world: &World) -> Value {
    world.model.script([refund("7", 500), Turn::say("Refunded.")]);
    json!({"say": "Refund order 7"})
}

#[tokio::test]
async fn text_is_streamed_calls_are_shown_and_a_repeated_request_starts_no_second_run() {
    let world = streaming_world().await;
    let Some(mut page) = Page::open(&world).await else { return };
    let (pause, reply) = (gate(), "Zamówienie 7 📦 has shipped, and it should arrive on Monday.");
    world.model.script([get_order("7").with_text("Let me look."), Turn::say(reply).pausing(pause.clone())]);
    let question = json!([{"id": "m1", "role": "user", "content": "Where is order 7?"}]);

    page.begin("", json!({"messages": question, "runId": "r1"})).await;

    assert_has(&page.next("RUN_STARTED").await, json!({"threadId": "thread-0", "runId": "r1"}));
    page.next("TOOL_CALL_RESULT").await;
    page.next("TEXT_MESSAGE_CONTENT").await;
    assert_eq!(world.read(&page.run()).await["status"], "running");
    pause.add_permits(1);
    assert_has(&page.finish().await, json!({"type": "RUN_FINISHED", "runId": "r1"}));
    let (run, reply) = (page.run(), format!("assistant: {reply}"));
    let whole =
        ["user: Where is order 7?", "assistant: Let me look.", "payments__get_order {}", SUCCEEDED, &reply];
    assert_eq!(page.screen(), whole);

    // From a page that has it all, from one that got none of it, and from one that was reloaded.
    for messages in [page.messages.clone(), question, json!([])] {
        page.send("", json!({"messages": messages})).await;
        assert_eq!(page.screen(), whole);
    }
    assert_eq!(world.api.list("/v1/runs").await.each("id"), [run.id()]);

    world.model.script([Turn::say("You are welcome.")]);
    page.send("", json!({"say": "Thanks"})).await;
    assert_eq!(page.screen(), [&whole[..], &["user: Thanks", "assistant: You are welcome."]].concat());
    assert_eq!(world.model.requests()[2].user_messages.len(), 2);
    page.assert_survives_a_reload().await;

    page.new_thread();
    assert_eq!(page.send("", json!({})).await["type"], "RUN_FINISHED");
    assert_eq!(page.messages, json!([]));
    page.token.clone_from(&world.admin_key);
    world.model.script([get_order("7"), Turn::say("Shipped.")]);
    page.send("", json!({"say": "Where is order 7?"})).await;
    assert_eq!(page.screen()[1], r#"payments__get_order {"order_id":"7"}"#);
    assert_contains(&page.screen()[2], r#""total_cents":5000"#);
}

#[tokio::test]
async fn a_held_call_is_shown_as_waiting_and_the_same_stream_tells_how_it_ended() {
    let world = streaming_world().await;
    let Some(mut page) = Page::open(&world).await else { return };
    for (decision, result) in [("approve", SUCCEEDED), ("reject", r#"tool: {"status":"denied"}"#)] {
        page.new_thread();
        page.begin("", ask_for_refund(&world)).await;
        let waiting = json!({"activityType": "countersign.waiting", "content": {"waiting_for": "approval"}});
        assert_has(&page.next("ACTIVITY_SNAPSHOT").await, waiting);

        decide(&world, &page, decision).await;

        assert_eq!(page.finish().await["type"], "RUN_FINISHED");
        assert_eq!(page.screen(), REFUNDED.map(|line| if line == SUCCEEDED { result } else { line }));
        assert!(page.waiting_for().is_empty());
        page.assert_survives_a_reload().await;
    }

    page.new_thread();
    page.begin("", ask_for_refund(&world)).await;
    page.next("ACTIVITY_SNAPSHOT").await;
    world.api.post(format!("/v1/runs/{}/cancel", page.run().id()), json!({})).await.ok();
    assert_has(&page.finish().await, json!({"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}));
    assert_eq!(page.screen()[2], r#"tool: {"status":"canceled"}"#);
    assert_eq!((page.waiting_for().len(), world.shop.writes().len()), (0, 1));
}

#[tokio::test]
async fn the_next_request_brings_what_happened_to_a_held_call() {
    let world = streaming_world().await;
    let Some(mut page) = Page::open(&world).await else { return };
    let hold = async |page: &mut Page| {
        page.new_thread();
        page.send("", with(ask_for_refund(&world), json!({"hangUpAt": "ACTIVITY_SNAPSHOT"}))).await;
        let last = page.send("?wait=0", json!({})).await;
        assert!(last["type"] == "RUN_FINISHED" && last["outcome"]["type"] != "interrupt", "{last}");
        assert_eq!(page.screen(), ["user: Refund order 7", "payments__refund {}", "(waiting)"]);
        assert_eq!(page.waiting_for(), ["approval"]);
    };

    hold(&mut page).await;
    decide(&world, &page, "approve").await;
    page.send("", json!({})).await;
    assert_eq!((page.screen(), page.waiting_for()), (REFUNDED.map(String::from).into(), vec![]));

    hold(&mut page).await;
    page.begin("", json!({"messages": []})).await;
    page.next("ACTIVITY_SNAPSHOT").await;
    decide(&world, &page, "approve").await;
    page.finish().await;
    assert_eq!(page.screen(), REFUNDED);

    // A new message, after the decision and then before it.
    for is_decided in [true, false] {
        hold(&mut page).await;
        let held = world.read(&page.run()).await;
        world.model.script([Turn::say("It is done.")]);
        if is_decided {
            world.approve(&held).await;
        }
        page.begin("", json!({"say": "Any news?"})).await;
        if !is_decided {
            page.next("CUSTOM").await;
            world.approve(&held).await;
        }
        page.finish().await;
        let later = ["user: Any news?", "assistant: Refunded.", "assistant: It is done."];
        assert_eq!(page.screen(), [&REFUNDED[..4], &later].concat());
        assert!(page.waiting_for().is_empty());
    }

    // assistant-ui makes up a result for a call that was left open.
    hold(&mut page).await;
    decide(&world, &page, "approve").await;
    let call = world.calls(&page.run()).await[0]["id"].take();
    let made_up = json!({"id": "own", "role": "tool", "toolCallId": call, "content": "Cancelled"});
    page.messages.as_array_mut().unwrap().push(made_up);
    page.send("", json!({})).await;
    assert!(page.screen().contains(&SUCCEEDED.into()), "{:?}", page.screen());
    assert_eq!(world.shop.writes().len(), 5);
}

#[tokio::test]
async fn resuming_an_interrupt_follows_the_run_and_decides_nothing() {
    let world = World::start().await;
    let Some(mut page) = Page::open(&world).await else { return };
    let resume = |last: &Value, entry: Value| {
        assert_eq!(last["outcome"]["type"], "interrupt", "{last}");
        json!({"resume": [with(entry, json!({"interruptId": last["outcome"]["interrupts"][0]["id"]}))]})
    };
    let approved = json!({"status": "resolved", "payload": {"approved": true}});

    let mut last = page.send("?interrupts=true", ask_for_refund(&world)).await;
    for entry in [approved.clone(), json!({"status": "cancelled"})] {
        last = page.send("?interrupts=true", resume(&last, entry)).await;
    }

    assert_has(&world.calls(&page.run()).await, json!([{"status": "waiting_for_approval"}]));
    decide(&world, &page, "approve").await;
    page.send("?interrupts=true", resume(&last, approved)).await;
    assert_eq!(page.screen(), REFUNDED);
    assert_eq!((world.shop.writes().len(), world.model.requests().len()), (1, 2));
}

#[tokio::test]
async fn a_failed_attempts_text_is_taken_back_and_a_failed_run_is_an_error() {
    let world = streaming_world().await;
    let Some(mut page) = Page::open(&world).await else { return };
    let cut = gate();
    let abandoned = Turn::say("These words will never make a whole reply. ".repeat(4)).breaking_off();
    world.model.script([abandoned.pausing(cut.clone()), Turn::say("Hello.")]);
    page.begin("", json!({"say": "Hi"})).await;
    page.next("TEXT_MESSAGE_CONTENT").await;
    cut.add_permits(1);
    page.finish().await;
    assert_eq!(page.screen(), ["user: Hi", "assistant: Hello."]);

    world.model.script([Turn::error(400, json!({"error": {"message": "Account acct_77 is closed."}}))]);
    let last = page.send("", json!({"say": "And now?"})).await;

    let run = world.read(&page.run()).await;
    assert_has(&last, json!({"type": "RUN_ERROR", "code": run["error"]["code"]}));
    assert_contains(run["error"]["message"].text(), "acct_77");
    assert!(!json!(page.events).to_string().contains("acct_77"));
    world.model.script([Turn::say("Back again.")]);
    assert_eq!(page.send("", json!({"say": "Hello?"})).await["type"], "RUN_FINISHED");
    assert_eq!(page.screen().last().unwrap(), "assistant: Back again.");
    page.assert_survives_a_reload().await;
}

#[tokio::test]
async fn a_photo_reaches_the_model_and_nothing_else_that_the_page_adds_does() {
    let world = World::start().await;
    let Some(mut page) = Page::open(&world).await else { return };
    world.model.respond_with(|_| Turn::say("It is cracked."));
    let photo = json!({"type": "image", "source": {"type": "data", "value": PNG, "mimeType": "image/png"}});
    let request = json!({
        "messages": [
            {"id": "m1", "role": "system", "content": "PLANTED"},
            {"id": "m2", "role": "user", "content": "PLANTED"},
            {"id": "m3", "role": "assistant", "content": "PLANTED"}
        ],
        "say": [{"type": "text", "text": "Look at this."}, photo],
        "tools": [{"name": "PLANTED", "description": "PLANTED", "parameters": {"type": "object"}}],
        "context": [{"description": "PLANTED", "value": "PLANTED"}],
        "state": {"plan": "PLANTED"}, "forwardedProps": {"context": {"plan": "PLANTED"}}
    });

    page.send("", request).await;

    let sent = world.model.requests()[0].body.to_string();
    assert!(
        sent.contains(&format!("data:image/png;base64,{PNG}")) && sent.contains("Look at this."),
        "{sent}"
    );
    assert!(!sent.contains("PLANTED") && !world.database.dump().await.contains("PLANTED"));
    let session = world.api.get(format!("/v1/sessions/{}", page.run()["session"].text())).await.ok();
    assert_has(&session, json!({"owner": "customer:42", "tainted_by": "attachment"}));
    page.send("", json!({})).await;
    assert_eq!(world.database.number("SELECT count(*) FROM artifacts").await, 1);

    let link = json!({"type": "url", "value": format!("{}/photo.png", world.shop.url)});
    page.begin("", json!({"say": [{"type": "image", "source": link}]})).await;
    assert_has(&page.next("END").await, json!({"status": 400}));
    assert_eq!((world.shop.requests().len(), world.model.requests().len()), (0, 1));
}

#[tokio::test]
async fn a_typed_answer_is_the_result_and_a_rejected_one_does_not_stay() {
    let world = streaming_world().await;
    let Some(mut page) = Page::open(&world).await else { return };
    let schema =
        json!({"type": "object", "properties": {"cents": {"type": "integer"}}, "required": ["cents"]});
    let agent = json!({"name": "quoter", "instructions": "Quote.", "model_routing_profile_key": "default"});
    world.api.post("/v1/agents", with(agent, json!({"output_schema": schema}))).await.is(201);
    world.api.post("/v1/deployments", json!({"name": "quotes", "agent": "quoter"})).await.is(201);
    let key = world.api.post("/v1/deployments/quotes/end-user-keys", json!({"principal": "customer:42"}));
    let key = key.await.is(201);
    (page.url, page.token) = (key["url"].text().into(), key["token"].text().into());
    let pause = gate();
    world
        .model
        .script([Turn::say("About five dollars.").pausing(pause.clone()), Turn::say(r#"{"cents":500}"#)]);

    page.begin("", json!({"say": "How much?"})).await;
    page.next("TEXT_MESSAGE_CONTENT").await;
    pause.add_permits(1);

    assert_has(&page.next("END").await, json!({"result": {"cents": 500}, "complaints": []}));
    assert_eq!(page.screen(), ["user: How much?", r#"assistant: {"cents":500}"#]);
    page.assert_survives_a_reload().await;
}

#[tokio::test]
async fn a_childs_held_call_makes_the_page_wait_and_a_background_tasks_does_not() {
    let world = World::working(|_| {}).await;
    let Some(mut page) = Page::open(&world).await else { return };
    world.model.play([
        ("Later", vec![work::start_task("Refund 7")]),
        ("Refund 7", vec![refund("7", 500)]),
        ("Now", vec![work::fork(&["Refund 8"])]),
        ("Refund 8", vec![refund("8", 500)]),
    ]);
    page.send("", json!({"say": "Later"})).await;
    let approval = world.changed(&page.run(), "approvals").await[0].take();

    let last = page.send("?interrupts=true", json!({"say": "Hi"})).await;

    assert_ne!(last["outcome"]["type"], "interrupt");
    assert!(page.screen().last().unwrap().ends_with("Hi") && page.screen().last().unwrap().contains("Did: "));
    world.api.decide(&approval["id"], "approve").await.is(200);
    world.message(&page.run(), "Did: Refund 7").await;
    page.send("", json!({})).await;
    assert!(page.screen().contains(&"assistant: Did: Refund 7".into()), "{:?}", page.screen());

    page.new_thread();
    let last = page.send("?interrupts=true", json!({"say": "Now"})).await;
    assert_has(&last["outcome"], json!({"type": "interrupt", "interrupts": [{"reason": "approval"}]}));
}

#[tokio::test]
async fn a_long_thread_is_reloaded_whole_and_its_first_message_is_never_answered_again() {
    let world = World::start().await;
    let Some(mut page) = Page::open(&world).await else { return };
    world.model.respond_with(|_| Turn::say("Yes."));
    for number in 0..33 {
        page.send("", json!({"say": format!("Question {number}")})).await;
    }
    let first = page.messages[0].clone();
    page.assert_survives_a_reload().await;

    page.begin("", json!({"messages": [first]})).await;

    assert_has(&page.next("END").await, json!({"status": 409}));
    assert_eq!(world.model.requests().len(), 33);
}

//! What clients ask for, in each of the ways that a change can come to be sent.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use reqwest::Method;

use super::arena::Arena;
use super::checker::{Fact, HELD_ABOVE, VOID};
use crate::support::*;

/// The most orders that one play is about.
const ORDERS: u64 = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Play {
    One,
    Several,
    Children,
    Schedule,
    Undo,
    Cancel,
    Gateway,
    Outside,
}

const PLAYS: [Play; 10] = {
    use Play::*;
    [One, One, One, Several, Children, Schedule, Undo, Cancel, Gateway, Outside]
};

/// What the seed says of one order.
pub struct Order {
    pub number: u64,
    pub cents: u64,
    pub action: &'static str,
    /// From 0 to 9, for whoever must choose something about it.
    pub whim: u32,
}

impl Order {
    pub fn new(seed: u64, number: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed << 32 | number);
        let action = if random.random_bool(0.5) { "keyed" } else { "unkeyed" };
        Self {
            number,
            cents: random.random_range(1..=2 * HELD_ABOVE),
            action,
            whim: random.random_range(0..10),
        }
    }

    fn arguments(&self) -> Value {
        json!({"order": self.number, "cents": self.cents})
    }
}

/// A message that has the model make these calls in one Turn. Each is a tool's name and its arguments.
pub fn orders(calls: impl IntoIterator<Item = Value>) -> String {
    format!("CALL {}", Value::from_iter(calls))
}

pub fn follow_orders(request: &model::Seen) -> Turn {
    let last = request.body["messages"].items().last().filter(|last| last["role"] == "user");
    let given = last.and(request.user_messages.last()).and_then(|text| text.split_once("CALL "));
    let calls: Vec<(String, Value)> =
        given.and_then(|(_, calls)| serde_json::from_str(calls).ok()).unwrap_or_default();
    calls.into_iter().fold(Turn::say("Done."), |turn, (tool, arguments)| turn.and_call(tool, arguments))
}

impl Arena {
    pub async fn begin(&self, number: u64, mut request: Value) -> Value {
        request["deployment"] = "support-prod".into();
        let (status, run) = self.post("/v1/runs", &format!("play-{number}"), &request).await;
        assert_eq!(status, 201, "{run}");
        run
    }

    pub async fn see_through(&self, run: &Value) {
        let path = format!("/v1/runs/{}?wait=2&until=ended", run.id());
        until(&path, async || self.get(&path).await["ended_at"].is_string()).await;
    }

    /// `bindings` has `pooled` if there are Runners.
    pub async fn play(&self, seed: u64, number: u64, bindings: &[&str]) -> Play {
        let mut random = StdRng::seed_from_u64(!(seed << 32 | number));
        let play = *PLAYS.choose(&mut random).unwrap();
        let play = if play == Play::Outside && !bindings.contains(&"pooled") { Play::One } else { play };
        let binding = if play == Play::Undo { "payments" } else { bindings.choose(&mut random).unwrap() };
        let first = Order::new(seed, number * ORDERS);
        let call = |index: u64| {
            let order = Order::new(seed, first.number + index);
            self.log.note(order.number, Fact::Accepted { cents: order.cents });
            json!([format!("{binding}__{}", order.action), order.arguments()])
        };
        self.world.model.forget_requests();

        let history_is_kept = self.failovers.read().await;
        let input = match play {
            Play::Several => orders((0..ORDERS).map(call)),
            Play::Children => {
                orders([json!(["work__fork", {"tasks": [orders([call(0)]), orders([call(1)])]}])])
            }
            Play::Schedule => {
                orders([json!(["work__schedule", {"instructions": orders([call(0)]), "in_seconds": 1}])])
            }
            Play::Gateway => {
                self.call_gateway(number, call(0)).await;
                return play;
            }
            Play::Outside => {
                self.log.note(first.number, Fact::Accepted { cents: first.cents });
                let calls =
                    json!([{"binding": "pooled", "action": first.action, "arguments": first.arguments()}]);
                let run = self
                    .begin(
                        number,
                        json!({"executor": "caller", "conversation": number.to_string(), "calls": calls}),
                    )
                    .await;
                drop(history_is_kept);
                self.execute_outside(&run, &first).await;
                return play;
            }
            Play::One | Play::Undo | Play::Cancel => orders([call(0)]),
        };
        let run = self.begin(number, json!({"input": input})).await;
        if play == Play::Cancel {
            // Where in its life the Run is canceled, not a wait for anything.
            tokio::time::sleep(std::time::Duration::from_millis(random.random_range(0..40))).await;
            self.command(&run, "cancel").await;
        }
        drop(history_is_kept);
        self.see_through(&run).await;
        if play == Play::Undo {
            let _history_is_kept = self.failovers.read().await;
            self.log.note(VOID + first.number, Fact::Accepted { cents: 1 });
            self.command(&run, "compensate").await;
        }
        play
    }

    /// The Run may be past it.
    async fn command(&self, run: &Value, verb: &str) {
        let path = format!("/v1/runs/{}/{verb}", run.id());
        let (status, answer) = self.post(&path, &path, &json!({})).await;
        assert!(matches!(status, 200 | 201 | 409), "{path}: {answer}");
    }

    async fn call_gateway(&self, number: u64, call: Value) {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": call[0], "arguments": call[1]}});
        let (key, conversation) = (format!("play-{number}"), format!("gateway-{}", number / 100));
        let request = |api: Api| {
            let api = api.with("idempotency-key", &key).with("countersign-conversation", &conversation);
            api.request(Method::POST, "/v1/deployments/support-prod/mcp").json(&message)
        };
        until("the gateway takes the call", async || self.insist(request).await.1["result"].is_object())
            .await;
    }

    /// As a guard does, but one in five crashes once, before its function runs or after.
    async fn execute_outside(&self, run: &Value, order: &Order) {
        let (path, mine) = (format!("/v1/runs/{}", run.id()), json!({"run": run["id"], "runner": "agent"}));
        let (mut asks, mut crash) = (0, Some(order.whim));
        until(&path, async || {
            asks += 1;
            let asked = std::time::Instant::now();
            let (_, claims) = self.post("/v1/claims?wait=1", &format!("{}-{asks}", run.id()), &mine).await;
            if let Some(claim) = claims["data"].get(0) {
                let crash = crash.take();
                let is_in_time =
                    asked.elapsed().as_millis() < claim["start_within_ms"].as_u64().unwrap().into();
                if is_in_time && crash != Some(8) {
                    let service =
                        Api::new(&self.service, "").with("idempotency-key", claim["idempotency_key"].text());
                    service
                        .post(format!("/{}/{}", order.action, order.number), claim["arguments"].clone())
                        .await
                        .ok();
                    if crash != Some(9) {
                        self.post(
                            &format!("/v1/claims/{}/result", claim.id()),
                            claim.id(),
                            &json!({"output": {}}),
                        )
                        .await;
                    }
                }
            }
            let _history_is_kept = self.failovers.read().await;
            self.get(&path).await["ended_at"].is_string()
        })
        .await;
    }
}

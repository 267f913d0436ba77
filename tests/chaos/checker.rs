//! The judge. It knows nothing of Countersign's insides: only what clients did, what the service
//! received, and the order in which these happened.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::sync::oneshot;

/// Amounts above this need approval.
pub const HELD_ABOVE: u64 = 1000;

/// Added to an order's number for the facts of its undoing.
pub const VOID: u64 = 1 << 40;

#[derive(Debug, Clone)]
pub enum Fact {
    Accepted {
        cents: u64,
    },
    /// Noted before the decision is sent, so no honest write can come ahead of it.
    Approved {
        cents: u64,
    },
    Arrived {
        keyed: bool,
        key: String,
        cents: u64,
    },
    /// With the status or error code of each of its calls.
    Ended {
        calls: Vec<String>,
    },
}

/// Facts by order. Each write is about an order of its own.
#[derive(Clone, Default)]
pub struct Log(
    Arc<Mutex<BTreeMap<u64, Vec<Fact>>>>,
    Arc<Mutex<BTreeMap<String, oneshot::Sender<Unanswered>>>>,
);

/// A write that has arrived, and is answered once this is dropped.
pub type Unanswered = oneshot::Receiver<()>;

impl Log {
    pub fn note(&self, order: u64, fact: Fact) {
        self.0.lock().unwrap().entry(order).or_default().push(fact);
    }

    pub fn has_arrived(&self, order: u64) -> bool {
        let orders = self.0.lock().unwrap();
        orders.get(&order).is_some_and(|facts| facts.iter().any(|fact| matches!(fact, Fact::Arrived { .. })))
    }

    /// Once all is over, with the status or error code of every call, by order.
    pub fn close(&self, mut calls: BTreeMap<u64, Vec<String>>) {
        for (order, facts) in self.0.lock().unwrap().iter_mut() {
            facts.push(Fact::Ended { calls: calls.remove(order).unwrap_or_default() });
        }
    }

    /// Catches the next write from this Runner.
    pub fn catch(&self, runner: &str) -> oneshot::Receiver<Unanswered> {
        let (sprung, caught) = oneshot::channel();
        self.1.lock().unwrap().insert(runner.into(), sprung);
        caught
    }

    /// Starts a service that logs every write and deduplicates nothing. Returns its URL.
    pub async fn serve(&self) -> String {
        let receive = async |State(log): State<Log>,
                             Path((action, order)): Path<(String, u64)>,
                             headers: HeaderMap,
                             body: Json<Value>| {
            let key = headers["idempotency-key"].to_str().unwrap().to_owned();
            log.note(
                numbered(&action, order),
                Fact::Arrived { keyed: action == "keyed", key, cents: body["cents"].as_u64().unwrap() },
            );
            let trap =
                headers.get("x-runner").and_then(|name| log.1.lock().unwrap().remove(name.to_str().unwrap()));
            let (mut held, unanswered) = oneshot::channel();
            drop(trap.map(|trap| trap.send(unanswered)));
            held.closed().await;
            Json(json!({"ok": true}))
        };
        let find = async |State(log): State<Log>, Path((action, order)): Path<(String, u64)>| {
            Json(json!({"arrived": log.has_arrived(numbered(&action, order))}))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new()
            .route("/{action}/{order}", routing::post(receive).get(find))
            .with_state(self.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        url
    }

    pub fn violations(&self) -> Vec<String> {
        let orders = self.0.lock().unwrap();
        orders
            .iter()
            .filter_map(|(order, facts)| Some(format!("order {order}: {}: {facts:?}", judge(facts).err()?)))
            .collect()
    }

    /// How the calls ended, and how many keyed writes were sent again.
    pub fn tally(&self) -> BTreeMap<String, usize> {
        let mut tally = BTreeMap::new();
        for facts in self.0.lock().unwrap().values() {
            let arrivals = facts.iter().filter(|fact| matches!(fact, Fact::Arrived { .. })).count();
            *tally.entry("writes that arrived again".into()).or_default() += arrivals.saturating_sub(1);
            for fact in facts {
                if let Fact::Ended { calls } = fact {
                    calls
                        .iter()
                        .for_each(|outcome| *tally.entry(format!("calls {outcome}")).or_default() += 1);
                }
            }
        }
        tally
    }
}

pub fn numbered(action: &str, order: u64) -> u64 {
    if action.ends_with("void") { VOID + order } else { order }
}

fn judge(facts: &[Fact]) -> Result<(), &'static str> {
    let asked =
        facts.iter().find_map(|fact| if let Fact::Accepted { cents } = fact { Some(*cents) } else { None });
    // An edit of such a call, held after a restore, is refused if a worker may still be sending it.
    let free = asked.filter(|cents| *cents <= HELD_ABOVE);
    let mut allowed = free;
    let (mut keys, mut outcomes) = (BTreeSet::new(), None);
    for fact in facts {
        match fact {
            Fact::Accepted { .. } => {}
            Fact::Approved { cents } => allowed = Some(*cents),
            Fact::Arrived { .. } if allowed.is_none() => return Err("a write arrived unapproved"),
            Fact::Arrived { cents, .. } if allowed != Some(*cents) && free != Some(*cents) => {
                return Err("a write differs from what was approved");
            }
            Fact::Arrived { keyed: false, .. } if !keys.is_empty() => {
                return Err("an unkeyed write arrived twice");
            }
            Fact::Arrived { key, .. } => {
                keys.insert(key);
            }
            Fact::Ended { calls } => outcomes = Some(calls),
        }
    }
    let outcomes = outcomes.ok_or("the Run never ended")?;
    let any = |wanted: &str| outcomes.iter().any(|outcome| outcome == wanted);
    let took_effect = any("succeeded") || any("compensated");
    match keys.len() {
        _ if outcomes.len() > 1 => Err("one request made two calls"),
        _ if any("outcome_unknown") => Err("an outcome stayed unknown"),
        0 if took_effect => Err("a call succeeded, but nothing arrived"),
        1 if !took_effect => Err("a write arrived, but its call says that it did not"),
        0 | 1 => Ok(()),
        _ => Err("a keyed write arrived under two keys"),
    }
}

#[test]
fn the_checker_finds_each_kind_of_violation() {
    let arrived = |keyed, key: &str, cents| Fact::Arrived { keyed, key: key.into(), cents };
    let (free, held, approved) =
        (Fact::Accepted { cents: 5 }, Fact::Accepted { cents: 5000 }, Fact::Approved { cents: 4000 });
    let ended = Fact::Ended { calls: vec!["succeeded".into()] };
    let cases = [
        (vec![free.clone(), arrived(true, "a", 5), arrived(true, "a", 5)], Ok(())),
        (vec![held.clone(), approved.clone(), arrived(false, "a", 4000)], Ok(())),
        (
            vec![free.clone(), arrived(false, "a", 5), arrived(false, "a", 5)],
            Err("an unkeyed write arrived twice"),
        ),
        (
            vec![free.clone(), arrived(true, "a", 5), arrived(true, "b", 5)],
            Err("a keyed write arrived under two keys"),
        ),
        (vec![held.clone(), arrived(false, "a", 4000), approved.clone()], Err("a write arrived unapproved")),
        (vec![held, approved, arrived(false, "a", 5000)], Err("a write differs from what was approved")),
        (vec![free.clone()], Err("a call succeeded, but nothing arrived")),
    ];
    for (facts, verdict) in cases {
        assert_eq!(judge(&[facts, vec![ended.clone()]].concat()), verdict);
    }
    let endings = [
        (vec!["succeeded", "succeeded"], "one request made two calls"),
        (vec!["outcome_unknown"], "an outcome stayed unknown"),
        (vec!["not_applied"], "a write arrived, but its call says that it did not"),
    ];
    for (calls, verdict) in endings {
        let ended = Fact::Ended { calls: calls.into_iter().map(Into::into).collect() };
        assert_eq!(judge(&[free.clone(), arrived(false, "a", 5), ended]), Err(verdict));
    }
    assert_eq!(judge(&[free]), Err("the Run never ended"));
}

//! The person who decides what is held, and at the end reads what became of every call.

use std::collections::BTreeMap;

use futures_util::future::join_all;

use super::arena::Arena;
use super::checker::{Fact, numbered};
use super::play::Order;
use crate::support::*;

fn order_of(call: &Value) -> Option<u64> {
    Some(numbered(call["action"].text(), call["arguments"]["order"].as_u64()?))
}

impl Arena {
    /// One in ten is rejected, and one in ten edited.
    async fn decide(&self, seed: u64, approval: &Value) {
        let (number, mut decision) = (order_of(approval), json!({"decision": "approve"}));
        if let Some(number) = number {
            // Told that it may have been sent, they look. What did arrive is left to `reconcile`.
            if approval["reason"].text().contains("may already have been sent")
                && self.log.has_arrived(number)
            {
                return;
            }
            let Order { cents, whim, .. } = Order::new(seed, number);
            match whim {
                _ if approval["action"] == "void" => {}
                0 => decision["decision"] = "reject".into(),
                1 => {
                    decision["arguments"] = json!({"order": number, "cents": cents + 1});
                    self.log.note(number, Fact::Approved { cents: cents + 1 });
                }
                _ => self.log.note(number, Fact::Approved { cents }),
            }
        }
        let (status, answer) = self
            .post(&format!("/v1/action-approvals/{}/decisions", approval.id()), approval.id(), &decision)
            .await;
        assert!(matches!(status, 200 | 404 | 409), "{answer}");
    }

    pub async fn review(&self, seed: u64) {
        let pending = self.get("/v1/action-approvals?status=pending&limit=200").await["data"].take();
        join_all(pending.items().iter().map(|approval| self.decide(seed, approval))).await;
    }

    /// Reviews until no work is left, and tells the log how each call ended.
    pub async fn wind_up(&self, seed: u64) {
        let work = "SELECT count(*) FROM jobs WHERE kind IN ('run', 'errand')";
        until("every Run has ended", async || {
            self.review(seed).await;
            self.world.database.number(work).await == 0
        })
        .await;
        let (mut calls, mut after) = (BTreeMap::<_, Vec<_>>::new(), String::new());
        loop {
            let page = self.get(&format!("/v1/action-calls?limit=200{after}")).await;
            for call in page["data"].items().iter().filter(|call| !call["action"].text().starts_with("find"))
            {
                let outcome = call["error"]["code"].as_str().unwrap_or(call["status"].text()).to_owned();
                order_of(call)
                    .into_iter()
                    .for_each(|order| calls.entry(order).or_default().push(outcome.clone()));
            }
            let Some(cursor) = page["next_cursor"].as_str() else { return self.log.close(calls) };
            after = format!("&cursor={cursor}");
        }
    }
}

//! Follows a Run for an AG-UI client, until it ends or the stream's time does.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc::Sender;
use tokio::time::Instant;

use super::narrator::{Narrator, in_words};
use crate::api::session::event::Follower;
use crate::api::{Api, shown};
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::json;
use crate::domain::common::limits;
use crate::domain::session::call::tool_result::output_text;
use crate::domain::session::event::EventData;
use crate::domain::session::failure::as_shown;
use crate::domain::session::run::RunStatus;
use crate::store::queue::fragments::Reader;
use crate::store::session::call::action_call;
use crate::store::session::run;

pub struct Following {
    pub api: Api,
    pub tenant: TenantId,
    pub session: String,
    pub run: String,
    /// The Session's `last_seq` when the request came.
    pub stored_through: i64,
    pub follower: Follower,
    pub fragments: Reader,
    pub narrator: Narrator,
    /// How long to stay while the Run waits, if not for as long as the stream lasts.
    pub patience: Option<Duration>,
    pub interrupts: bool,
    pub is_reload: bool,
}

impl Following {
    /// `finished` is the last frame, as far as the request gives it.
    pub async fn tell(mut self, client: &Sender<Value>, mut finished: Value) {
        let ending = async {
            self.follow(client).await?;
            self.conclude(&mut finished).await
        };
        let last = match ending.await {
            Ok(()) => finished,
            Err(error) => json!({"type": "RUN_ERROR", "code": error.kind.name(), "message": shown(error)}),
        };
        self.narrator.screen.close();
        self.narrator.screen.frames.push(last);
        flush(&mut self.narrator, client).await;
    }

    async fn follow(&mut self, client: &Sender<Value>) -> Result<()> {
        let latest = self.follower.deadline;
        loop {
            let mut next = Box::pin(self.follower.next());
            let events = loop {
                tokio::select! {
                    biased;
                    fragment = self.fragments.next(), if !self.narrator.is_reloading => {
                        self.narrator.tell_fragment(fragment);
                        flush(&mut self.narrator, client).await;
                    }
                    events = &mut next => break events?,
                }
            };
            drop(next);
            let (is_out_of_time, may_have_more) =
                (events.is_empty(), events.len() == limits::PAGE_SIZE as usize);
            for event in events {
                let output = match &event.data {
                    EventData::CallEnded { action_call, error: None, .. }
                        if self.narrator.shows_details && self.narrator.screen.awaits_result(action_call) =>
                    {
                        Some(self.output_of(action_call).await?)
                    }
                    _ => None,
                };
                self.narrator.tell(event, output);
            }
            if may_have_more && self.follower.seq < self.stored_through {
                continue;
            }
            self.narrator.catch_up();
            flush(&mut self.narrator, client).await;
            if is_out_of_time || self.narrator.has_ended(&self.run) {
                return Ok(());
            }
            let patience = self.patience.filter(|_| self.narrator.wait().is_some());
            self.follower.deadline =
                patience.map_or(latest, |patience| latest.min(Instant::now() + patience));
        }
    }

    /// Cut, since the client sends it back with each later message.
    async fn output_of(&self, call: &str) -> Result<Value> {
        let output = action_call::in_session(&self.api.services.database, &self.tenant, &self.session, call)
            .await?
            .output;
        let text = output_text(&output);
        Ok(if text.len() > limits::RESULT_BYTES {
            json::clip(&text, limits::RESULT_BYTES).into()
        } else {
            output
        })
    }

    async fn conclude(&mut self, finished: &mut Value) -> Result<()> {
        if !self.narrator.has_ended(&self.run) {
            if let Some((run, condition, since)) = self.narrator.wait().filter(|_| self.interrupts) {
                let message = in_words(condition).unwrap_or("This is waiting.");
                let interrupt =
                    json!({"id": format!("{run}-at-{since}"), "reason": condition, "message": message});
                finished["outcome"] = json!({"type": "interrupt", "interrupts": [interrupt]});
            }
            self.narrator.screen.frames.push(
                json!({"type": "CUSTOM", "name": "countersign.unfinished", "value": {"run": self.run}}),
            );
            return Ok(());
        }
        let ended = run::by_ids(&self.api.services.database, &self.tenant, vec![&self.run]).await?.pop();
        let ended = ended.ok_or_else(|| Error::missing("Run", &self.run))?;
        match (ended.output, ended.error) {
            // Nothing has gone wrong for a page that only loads an old conversation.
            _ if self.is_reload && self.follower.seq <= self.stored_through => {}
            (_, Some(error)) => {
                let message = as_shown(error.reply(), self.narrator.shows_details);
                *finished = json!({"type": "RUN_ERROR", "code": error.code, "message": message})
            }
            (Some(output), _) if !output.is_null() => finished["result"] = output,
            _ if ended.status == RunStatus::Canceled => finished["outcome"] = json!({"type": "cancelled"}),
            _ => {}
        }
        Ok(())
    }
}

async fn flush(narrator: &mut Narrator, client: &Sender<Value>) {
    for frame in std::mem::take(&mut narrator.screen.frames) {
        client.send(frame).await.ok();
    }
}

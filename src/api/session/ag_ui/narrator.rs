//! Tells a Session's events to an AG-UI client. Ids follow from the events, so telling them again adds nothing.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::input::USER_SUFFIX;
use super::screen::Screen;
use crate::domain::deployment::binding::CONTEXT_BINDING;
use crate::domain::deployment::prompt::tool_name;
use crate::domain::session::call::approval::ApprovalStatus;
use crate::domain::session::event::{Event, EventData, MessageRole};
use crate::domain::session::failure::as_shown;
use crate::domain::session::fragment::{Fragment, Order};
use crate::domain::session::run::WakeCondition;

pub struct Narrator {
    pub screen: Screen,
    /// Whether calls are shown with their arguments and results, which an end user must not see.
    pub shows_details: bool,
    /// Whether the client lacks even its user's messages.
    pub is_reloading: bool,
    runs: BTreeMap<String, RunSoFar>,
    order: Order,
}

#[derive(Default)]
struct RunSoFar {
    turns: u32,
    /// Whether a message that comes now is the last Turn's own text.
    is_turn_unsaid: bool,
    /// What it waits for, and the `seq` at which it began to.
    wait: Option<(WakeCondition, i64)>,
    /// Whether that has changed since the client was told.
    is_wait_news: bool,
    awaits_children: bool,
    has_ended: bool,
}

impl RunSoFar {
    fn wait_for(&mut self, wait: Option<(WakeCondition, i64)>) {
        if self.wait.map(|(condition, _)| condition) != wait.map(|(condition, _)| condition) {
            (self.wait, self.is_wait_news) = (wait, true);
        }
    }
}

impl Narrator {
    pub fn new(messages: Vec<Value>, shows_details: bool) -> Self {
        let (is_reloading, screen) = (messages.is_empty(), Screen::new(messages));
        Self { screen, shows_details, is_reloading, runs: BTreeMap::new(), order: Order::default() }
    }

    pub fn has_ended(&self, run: &str) -> bool {
        self.runs.get(run).is_some_and(|run| run.has_ended)
    }

    /// The Run that waits, if one does, with what for and since when.
    pub fn wait(&self) -> Option<(&str, WakeCondition, i64)> {
        self.runs
            .iter()
            .find_map(|(id, run)| run.wait.map(|(condition, since)| (id.as_str(), condition, since)))
    }

    /// `output` is that of a call that has ended, where details are shown.
    pub fn tell(&mut self, event: Event, output: Option<Value>) {
        self.order.note(&event);
        let Event { seq, run: id, data, .. } = event;
        let (screen, id) = (&mut self.screen, id.unwrap_or_default());
        let run = self.runs.entry(id.clone()).or_default();
        let turn_id = format!("{id}-{}", run.turns);
        match data {
            EventData::TurnCompleted { turn, .. } => (run.turns, run.is_turn_unsaid) = (turn, true),
            EventData::TurnFailed { .. } | EventData::RunCancelRequested { .. } => {
                screen.take_back_unfinished()
            }
            EventData::ReplyRejected { .. } => {
                run.is_turn_unsaid = false;
                screen.take_back(&turn_id);
            }
            EventData::MessageCreated { role: MessageRole::User, text, artifacts, .. }
                if self.is_reloading =>
            {
                let names = artifacts.iter().map(|file| format!("\n[{}]", file.name));
                screen.add_user_message(
                    &format!("{id}{USER_SUFFIX}"),
                    names.fold(text, |text, name| text + &name).trim_start(),
                );
            }
            EventData::MessageCreated { role: MessageRole::Assistant, text, artifacts, .. } => {
                let text = as_shown(text, self.shows_details);
                let message =
                    if std::mem::take(&mut run.is_turn_unsaid) { turn_id } else { format!("{id}-at-{seq}") };
                let is_news = screen.content(&message) != Some(&text) || screen.is_streaming();
                screen.say(&message, &text);
                if is_news && !artifacts.is_empty() {
                    let value = json!({"messageId": message, "artifacts": artifacts});
                    screen
                        .frames
                        .push(json!({"type": "CUSTOM", "name": "countersign.artifacts", "value": value}));
                }
            }
            EventData::CallProposed { action_call, binding, action, arguments } => {
                run.is_turn_unsaid = false;
                if binding != CONTEXT_BINDING {
                    let arguments = if self.shows_details { arguments } else { json!({}) };
                    screen.call(
                        &turn_id,
                        &action_call,
                        &tool_name(&binding, &action),
                        &arguments.to_string(),
                    );
                }
            }
            EventData::CallEnded { action_call, status, error } if screen.awaits_result(&action_call) => {
                let result = match error.filter(|_| self.shows_details) {
                    Some(error) => json!({"status": status, "error": error}),
                    None => output.map_or(
                        json!({"status": status}),
                        |output| json!({"status": status, "output": output}),
                    ),
                };
                screen.result(&action_call, &result.to_string());
            }
            // Children and Runners are at work, and nobody thinks of that as waiting.
            EventData::RunWaiting { wake } => {
                run.awaits_children = wake.condition == WakeCondition::Children;
                run.wait_for(
                    (!run.awaits_children && wake.condition != WakeCondition::Runner)
                        .then_some((wake.condition, seq)),
                );
            }
            // A task's approval holds nothing up here.
            EventData::ApprovalRelayed { status, .. } => {
                let wait = (status == ApprovalStatus::Pending).then_some((WakeCondition::Approval, seq));
                self.runs
                    .values_mut()
                    .filter(|run| run.awaits_children && !run.has_ended)
                    .for_each(|run| run.wait_for(wait));
            }
            EventData::RunResumed {} => {
                run.awaits_children = false;
                run.wait_for(None);
            }
            EventData::RunCompleted { .. } | EventData::RunFailed { .. } | EventData::RunCanceled {} => {
                run.wait_for(None);
                run.has_ended = true;
            }
            _ => {}
        }
    }

    pub fn tell_fragment(&mut self, fragment: Fragment) {
        self.order.add(fragment);
        self.tell_due_fragments();
    }

    fn tell_due_fragments(&mut self) {
        for Fragment { run: id, offset, text, .. } in self.order.take_due() {
            if let Some(run) = self.runs.get(&id) {
                self.screen.stream(&format!("{id}-{}", run.turns + 1), offset, &text);
            }
        }
    }

    /// For when every stored event has been told, so that a wait which is already over is not announced.
    pub fn catch_up(&mut self) {
        let was_reloading = std::mem::take(&mut self.is_reloading);
        if was_reloading {
            self.screen.start_afresh();
        }
        for (id, run) in &mut self.runs {
            if !std::mem::take(&mut run.is_wait_news) || was_reloading && run.wait.is_none() {
                continue;
            }
            // A front end shows an activity only if it has been taught to.
            if let Some((words, since)) =
                run.wait.and_then(|(condition, since)| Some((in_words(condition)?, since)))
            {
                self.screen.say(&format!("{id}-at-{since}"), words);
            }
            // After the words, since some front ends update an activity only in the message that they are writing.
            self.screen.frames.push(json!({
                "type": "ACTIVITY_SNAPSHOT", "messageId": format!("{id}-waiting"), "activityType": "countersign.waiting",
                "content": {"waiting_for": run.wait.map(|(condition, _)| condition)},
            }));
        }
        self.tell_due_fragments();
    }
}

pub fn in_words(condition: WakeCondition) -> Option<&'static str> {
    match condition {
        WakeCondition::Approval => Some("This is waiting for approval."),
        WakeCondition::CredentialRequest => Some("This is waiting for a credential."),
        _ => None,
    }
}

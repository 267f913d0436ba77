//! Prints a Session's events for a person to read.

use std::collections::HashMap;

use crate::domain::event::{Event, EventData};
use crate::domain::json::word;

pub fn print(events: &[Event]) {
    let mut actions = HashMap::new();
    for event in events {
        let name = |call: &String| actions.get(call).cloned().unwrap_or_default();
        let detail = match &event.data {
            EventData::MessageCreated { role, text, .. } => format!("{}: {text}", word(role)),
            EventData::RunQueued { requester, .. } => format!("for {requester}"),
            EventData::TurnCompleted { model, .. } => format!("by {model}"),
            EventData::CallProposed { action_call, binding, action, arguments } => {
                actions.insert(action_call.clone(), format!("{binding}.{action}"));
                format!("{binding}.{action} {arguments}")
            }
            EventData::CallStarted { action_call, .. } => name(action_call),
            EventData::CallEnded { action_call, status, .. } => {
                format!("{} {}", name(action_call), word(status))
            }
            EventData::ApprovalRequested { reason, .. } => reason.clone(),
            EventData::ApprovalDecided { decision, .. } => {
                format!("{} by {}", word(&decision.decision), decision.principal)
            }
            EventData::ApprovalClosed { status, .. } => word(status),
            EventData::TurnFailed { message, .. } => message.clone(),
            _ => String::new(),
        };
        let (time, kind) =
            (event.created_at.time().format("%H:%M:%S%.3f"), word(&serde_json::json!(event)["type"]));
        println!("{}", format!("   {:>2}  {time}  {kind:<21} {}", event.seq, harmless(&detail)).trim_end());
    }
}

/// A model's text must not drive the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(char::is_control, " ")
}

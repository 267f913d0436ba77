//! The Approvals tab.

use ratatui::crossterm::event::KeyCode;
use serde_json::{Value, json};

use super::App;
use super::view::Page;
use crate::cli::client::{Client, text};
use crate::cli::describe;
use crate::cli::run::json_object;

impl App {
    pub(super) fn approvals_page(&self) -> Page {
        let list = &self.approvals;
        let rows = list
            .records
            .iter()
            .map(|each| format!("{}  {}", describe::action(each), text(&each["requester"])));
        let shown =
            list.selected().map(|approval| describe::approval(approval) + list.detail().unwrap_or_default());
        let keys = if self.powers.may_decide() {
            "a approve · e edit · c request changes · r reject · "
        } else {
            ""
        };
        Page {
            rows: Some(rows.collect()),
            detail: shown.unwrap_or("Nothing is waiting for approval.".into()),
            keys: keys.into(),
        }
    }

    pub(super) fn load_approval_context(&mut self) {
        let Some(approval) = self.approvals.selected().filter(|_| self.approvals.detail().is_none()).cloned()
        else {
            return;
        };
        let run = text(&approval["run"]).to_owned();
        let load = async move |api: Client| {
            let (run, events) = crate::cli::run::timeline(&api, &run).await?;
            let own = events.iter().filter(|event| event["run"] == run["id"]);
            let steps = own
                .filter(|event| matches!(text(&event["type"]), "message.created" | "action_call.proposed"));
            Ok(format!("\nWhat led to it\n{}", describe::timeline(steps)))
        };
        self.spawn(load, move |app, story| app.approvals.set_detail(&approval, story));
    }

    /// The decision is on the call as it was when the key was pressed, whatever the list does meanwhile.
    pub(super) fn on_approvals_key(&mut self, code: KeyCode) {
        let Some(approval) = self.approvals.selected().filter(|_| self.powers.may_decide()).cloned() else {
            return;
        };
        let (action, arguments) = (describe::action(&approval), approval["arguments"].to_string());
        let (decision, label) = match code {
            KeyCode::Char('a') => (
                "approve",
                format!("Approve {action} {}? Note, if any:", crate::domain::json::clip(&arguments, 120)),
            ),
            KeyCode::Char('r') => ("reject", format!("Reject {action}? Reason, if any:")),
            KeyCode::Char('c') => ("request_changes", format!("What should change in {action}?")),
            KeyCode::Char('e') => return self.edit(approval, arguments),
            _ => return,
        };
        self.ask(label, String::new(), move |app, reason| {
            app.decide(&approval, json!({"decision": decision, "reason": Some(reason).filter(|reason| !reason.trim().is_empty())}));
        });
    }

    fn edit(&mut self, approval: Value, typed: String) {
        self.ask("Approve with these arguments:", typed, move |app, typed| match json_object(&typed) {
            Ok(arguments) => app.decide(&approval, json!({"decision": "approve", "arguments": arguments})),
            Err(cause) => {
                app.notice = format!("Not sent: {cause}");
                app.edit(approval, typed);
            }
        });
    }

    fn decide(&mut self, approval: &Value, mut decision: Value) {
        decision["digest"] = approval["digest"].clone();
        let path = format!("/action-approvals/{}/decisions", text(&approval["id"]));
        self.spawn(
            async move |api: Client| api.post(&path, &decision).await,
            |app, outcome| {
                let approval = &outcome["approval"];
                app.notice = format!("{} is {}.", describe::action(approval), text(&approval["status"]));
                app.refresh();
            },
        );
    }
}

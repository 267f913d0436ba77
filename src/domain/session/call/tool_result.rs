//! What the model is told about a call that has ended.

use serde_json::{Value, json};

use super::action_call::{ActionCall, CallStatus};
use super::approval::Approval;
use crate::domain::common::json;
use crate::domain::deployment::binding::CONTEXT_BINDING;
use crate::domain::deployment::prompt::tool_name;
use crate::domain::deployment::setup::{Grant, READ_RESULT};
use crate::domain::session::attachment::Shown;
use crate::domain::session::failure::FailureCode;
use crate::domain::session::transcript::ToolResult;

const CORRECT_OR_EXPLAIN: &str = "Make one corrected call, or explain to the user what failed, why, and how to retry. Do not repeat the request unchanged.";
pub const VERIFY_FIRST: &str = "The change may have taken effect. Verify that before trying it again.";

/// `room` is how many bytes of output the model can be shown.
pub fn describe(
    call: &ActionCall,
    approval: Option<&Approval>,
    grant: Option<&Grant>,
    room: usize,
) -> ToolResult {
    let shown = |arguments: &Value| without_fixed(arguments, grant);
    let mut report = match &call.error {
        None => json::empty_object(),
        Some(error) => {
            let arguments = call.raw_arguments.as_deref().map_or_else(|| shown(&call.arguments), Value::from);
            let attempt = json!({"binding": call.binding, "action": call.action, "arguments": arguments, "error": error});
            let is_surely_undone =
                matches!(error.code, FailureCode::NotApplied | FailureCode::RunnerUnavailable);
            match call.status {
                CallStatus::Failed if call.settlement.is_some() => {
                    json!({"last_action": attempt, "guidance": "It did not take effect, so you may propose it again."})
                }
                CallStatus::Failed if call.changes_the_world() && !is_surely_undone => {
                    json!({"last_action": attempt, "guidance": format!("{VERIFY_FIRST} {CORRECT_OR_EXPLAIN}")})
                }
                CallStatus::Failed => json!({"last_action": attempt, "guidance": CORRECT_OR_EXPLAIN}),
                _ if error.code.is_rejected_proposal() => {
                    json!({"rejected_proposal": attempt, "guidance": format!("Nothing was sent. {CORRECT_OR_EXPLAIN}")})
                }
                _ if !call.children.is_empty() => {
                    json!({"status": call.status, "error": error, "children": call.children})
                }
                _ => json!({"status": call.status, "error": error, "guidance": after_refusal(error.code)}),
            }
        }
    };
    let editor = approval
        .and_then(|approval| approval.decisions.iter().rfind(|decision| decision.arguments.is_some()));
    if let (Some(editor), Some(original)) = (editor, &call.original_arguments) {
        report["edited"] = json!({
            "by": editor.principal, "reason": editor.reason, "from": shown(original), "to": shown(&call.arguments),
            "note": "A reviewer replaced your arguments. Theirs stand: do not send the original request.",
        });
    }
    if call.settlement.is_some() && call.error.is_none() {
        report["note"] =
            "Its answer was lost, but it has been found to have taken effect. Do not repeat it.".into();
    }
    if let Some(warning) = &call.warning {
        report["warning"] = json!(warning);
    }
    let is_error = call.error.is_some();
    let content = if is_error {
        report.to_string()
    } else if report == json::empty_object() {
        preview(call, room).unwrap_or_else(|| output_text(&call.output))
    } else {
        report["output"] = preview(call, room).map_or_else(|| call.output.clone(), Value::from);
        report.to_string()
    };
    ToolResult { content, is_error, images: Shown::all(&call.images, 0) }
}

fn after_refusal(code: FailureCode) -> &'static str {
    match code {
        FailureCode::ChangesRequested => {
            "Nothing was sent. Propose it again with the changes asked for, or explain why you cannot."
        }
        FailureCode::OneCorrectionOnly => {
            "Nothing was sent. You may propose this again once the correction has succeeded."
        }
        _ => "Nothing was sent. Do not propose it again unchanged. Tell the user.",
    }
}

fn without_fixed(arguments: &Value, grant: Option<&Grant>) -> Value {
    let mut shown = arguments.clone();
    if let (Some(fields), Some(grant)) = (shown.as_object_mut(), grant) {
        fields.retain(|name, _| !grant.fixed_arguments.contains_key(name));
    }
    shown
}

/// The text that offsets into a result count in.
pub fn output_text(output: &Value) -> String {
    match output {
        Value::Null => "(Done. There is no output.)".into(),
        Value::String(text) if text.trim().is_empty() => output.to_string(),
        _ => json::plain(output),
    }
}

fn preview(call: &ActionCall, room: usize) -> Option<String> {
    let whole = output_text(&call.output);
    if whole.len() > room && call.binding == CONTEXT_BINDING && call.action == READ_RESULT {
        return shorter_page(&call.output, room);
    }
    let start = json::clip(&whole, room);
    (start.len() < whole.len()).then(|| {
        format!(
            "[Preview, truncated: the first {shown} of {} bytes. For more, call {} with {}.]\n{start}",
            whole.len(),
            tool_name(CONTEXT_BINDING, READ_RESULT),
            json!({"call": call.id, "offset": start.len()}),
            shown = start.len(),
        )
    })
}

/// A preview of a page would show a `next_offset` beyond the text that the model saw.
fn shorter_page(page: &Value, room: usize) -> Option<String> {
    let (offset, mut text) = (page["offset"].as_u64()?, page["text"].as_str()?);
    let mut shorter = page.clone();
    while shorter.to_string().len() > room && !text.is_empty() {
        text = json::clip(text, text.len() * 3 / 4);
        shorter["text"] = text.into();
        shorter["next_offset"] = (offset + text.len() as u64).into();
    }
    Some(shorter.to_string())
}

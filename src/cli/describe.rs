//! Records in words, for the commands and the terminal client alike. Whoever prints them makes them harmless.

use std::collections::HashMap;

use serde_json::Value;

use super::client::{Client, items, text};
use super::output::cell;
use crate::domain::{DateTime, harmless};

pub fn action(record: &Value) -> String {
    format!("{}.{}", text(&record["binding"]), text(&record["action"]))
}

/// Each value stays on its line, so that none can pose as another field.
pub fn fields(pairs: &[(&str, &Value)]) -> String {
    let given = pairs
        .iter()
        .filter(|(_, value)| !value.is_null() && value.as_array().is_none_or(|all| !all.is_empty()));
    given.map(|(label, value)| format!("{label:<13} {}\n", harmless::line(&cell(value)))).collect()
}

pub fn approval(approval: &Value) -> String {
    let request = &approval["request"];
    let sends = request["url"].as_str().map(|url| format!("{} {url}", text(&request["method"])));
    let taint = approval["tainted_by"].as_str().map(|by| format!("untrusted content came in through {by}"));
    let decided = items(&approval["decisions"]).iter().map(|decision| {
        let lapsed = if decision["lapsed"] == true { " (lapsed)" } else { "" };
        format!("{} by {}{lapsed}", text(&decision["decision"]), text(&decision["principal"]))
    });
    let facts = fields(&[
        ("Approval", &approval["id"]),
        ("Status", &approval["status"]),
        ("Action", &format!("{} ({})", action(approval), cell(&approval["effect"])).into()),
        ("Requested by", &approval["requester"]),
        ("Held because", &approval["reason"]),
        ("Tainted", &taint.into()),
        ("Approvers", &approval["approvers"]),
        ("Quorum", &approval["quorum"].as_u64().filter(|quorum| *quorum > 1).into()),
        ("Decisions", &decided.collect()),
        ("Edited from", &approval["original_arguments"]),
        ("Expires", &approval["expires_at"]),
        ("Run", &approval["run"]),
        ("Will send", &sends.into()),
    ]);
    format!("{facts}Arguments\n{}\n", harmless::json(&approval["arguments"]))
}

/// A line for each event.
pub fn timeline<'a>(events: impl Iterator<Item = &'a Value>) -> String {
    let mut actions = HashMap::new();
    let lines = events.map(|each| {
        let call = text(&each["data"]["action_call"]);
        if each["type"] == "action_call.proposed" {
            actions.insert(call, action(&each["data"]) + " ");
        }
        event(
            each,
            actions
                .get(call)
                .filter(|_| text(&each["type"]).starts_with("action_call"))
                .map_or("", String::as_str),
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn event(event: &Value, action: &str) -> String {
    let (kind, data) = (text(&event["type"]), &event["data"]);
    let detail = match kind {
        "message.created" => format!("{}: {}", text(&data["role"]), text(&data["text"])),
        "action_call.proposed" => data["arguments"].to_string(),
        "approval.decided" => {
            format!("{} by {}", text(&data["decision"]["decision"]), text(&data["decision"]["principal"]))
        }
        _ => {
            let parts = [
                "/status",
                "/requester",
                "/model",
                "/reason",
                "/message",
                "/wake/condition",
                "/error/message",
            ];
            parts.iter().filter_map(|pointer| data.pointer(pointer)?.as_str()).collect::<Vec<_>>().join(": ")
        }
    };
    let time = text(&event["created_at"]).parse::<DateTime>().unwrap_or_default().format("%H:%M:%S%.3f");
    format!(
        "{:>3}  {time}  {kind:<21} {}",
        event["seq"].to_string(),
        harmless::line(&format!("{action}{detail}"))
    )
    .trim_end()
    .into()
}

pub fn run(run: &Value, events: &[Value]) -> String {
    let facts = fields(&[
        ("Run", &run["id"]),
        ("Status", &run["status"]),
        ("Waits for", &run["wake"]["ids"]),
        ("Session", &run["session"]),
        ("Requested by", &run["requester"]),
        ("Tokens", &run["usage"]["total_tokens"]),
        ("Error", &run["error"]["message"]),
    ]);
    let own = events.iter().filter(|each| each["run"] == run["id"]);
    format!("{facts}\n{}", timeline(own))
}

/// What a conversation shows of an event other than a message, if anything.
pub fn aside(api: &Client, session: &str, event: &Value) -> Option<String> {
    let (data, card) = (&event["data"], api.console("chat", &session.into()));
    let aside = match (text(&event["type"]), text(&data["status"])) {
        ("action_call.proposed", _) => format!("{} {}", action(data), data["arguments"]),
        ("action_call.ended", status) if status != "succeeded" => {
            format!("{status}: {}", text(&data["error"]["message"]))
        }
        ("approval.requested", _) | ("approval.relayed", "pending") => {
            format!("Held for approval: {}", api.console("approvals", &data["approval"]))
        }
        ("approval.closed", status) => format!("Approval: {status}"),
        ("credential_request.changed", "pending") => {
            format!("A credential is needed. Enter it in the console, never here: {card}")
        }
        ("setup_request.changed", "pending") => format!("A Skill needs setting up, in the console: {card}"),
        ("turn.failed", _) => format!("The model failed: {}", text(&data["message"])),
        ("run.canceled", _) => "Canceled.".into(),
        ("message.created", _) if !items(&data["artifacts"]).is_empty() => {
            let names: Vec<_> =
                items(&data["artifacts"]).iter().map(|artifact| text(&artifact["name"])).collect();
            format!("Made {}: {card}", names.join(", "))
        }
        _ => return None,
    };
    Some(harmless::line(&aside))
}

/// A ClawHub listing, verdict or install, with what to know before trusting it.
pub fn published(skill: &Value) -> String {
    let needs = &skill["requirements"];
    let programs = ["programs", "any_of_programs", "scripts"]
        .iter()
        .flat_map(|kind| items(&needs[kind]))
        .cloned()
        .collect();
    let facts = fields(&[
        ("Skill", &skill["reference"]),
        ("Summary", skill.get("summary").unwrap_or(&skill["description"])),
        (
            "Version",
            skill.pointer("/provenance/version").or(skill.get("latest_version")).unwrap_or(&skill["version"]),
        ),
        ("Passes", &skill["ok"]),
        ("Reasons", &skill["reasons"]),
        ("Flagged", &skill["flagged"]),
        ("Pinned", &skill["pinned"]),
        ("Cannot run", &programs),
        ("Not provided", &needs["environment"]),
    ]);
    let findings = items(&skill["findings"]).iter().map(|finding| {
        let place = format!("{}:{}", text(&finding["path"]), finding["line"]);
        fields(&[(
            "Warning",
            &format!("{place}: {} {}", text(&finding["message"]), text(&finding["excerpt"])).into(),
        )])
    });
    facts + &findings.collect::<String>()
}

//! Records in words, for the commands and the terminal client alike. Whoever prints them makes them harmless.

use std::collections::HashMap;

use serde_json::Value;

use super::client::{Client, items, text};
use super::output::cell;
use crate::domain::DateTime;
use crate::domain::common::{harmless, json, limits};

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
    let decisions = items(&approval["decisions"]).iter().map(|decision| {
        let lapsed = if decision["lapsed"] == true { " (lapsed)" } else { "" };
        decided(decision) + lapsed
    });
    let by_caller = Value::from("the agent that asked");
    let says = approval["agent_input"].as_str().map(|said| format!("{said:?} (its own words, unchecked)"));
    let facts = fields(&[
        ("Approval", &approval["id"]),
        ("Status", &approval["status"]),
        ("Canceled", &approval["canceled_because"]),
        ("Summary", &approval["summary"]),
        ("Action", &format!("{} ({})", action(approval), cell(&approval["effect"])).into()),
        ("Requested by", &approval["requester"]),
        ("Held because", &approval["reason"]),
        ("Tainted", &taint.into()),
        ("Approvers", &approval["approvers"]),
        (
            "Escalates to",
            &items(&approval["escalate"])
                .iter()
                .map(|step| format!("{} after {} s", cell(&step["approvers"]), step["after_seconds"]))
                .collect(),
        ),
        (
            "Standing",
            &(approval["allow_standing"] == true && approval["status"] == "pending")
                .then_some("allowed")
                .into(),
        ),
        ("Quorum", &approval["quorum"].as_u64().filter(|quorum| *quorum > 1).into()),
        ("Decisions", &decisions.collect()),
        ("Edited from", &approval["original_arguments"]),
        ("Expires", &approval["expires_at"]),
        ("Run", &approval["run"]),
        ("Follows", &approval["supersedes"]),
        ("Will send", &sends.into()),
        (
            "With files",
            &items(&request["upload"]["files"]).iter().map(|file| file["value"].clone()).collect(),
        ),
        if approval["executor"] == "caller" && approval["pool"].is_string() {
            ("Executed by", &by_caller)
        } else {
            ("Runner pool", &approval["pool"])
        },
        ("Conversation", &approval["conversation"]),
        ("Agent says", &says.into()),
    ]);
    let defaults = request.get("service_defaults").map(|defaults| {
        format!("Not sent, so the service will use its own defaults\n{}\n", harmless::json(defaults))
    });
    let evidence: String = items(&approval["evidence"]).iter().map(evidence).collect();
    format!(
        "{facts}Arguments\n{}\n{}{evidence}",
        harmless::json(&approval["arguments"]),
        defaults.unwrap_or_default()
    )
}

fn decided(decision: &Value) -> String {
    let groups = Some(&decision["groups"])
        .filter(|groups| !items(groups).is_empty())
        .map(|groups| format!(" for {}", cell(groups)));
    let standing = decision["standing_approval"].as_str().map(|id| format!(", through {id}"));
    format!(
        "{} by {}{}{}",
        text(&decision["decision"]),
        text(&decision["principal"]),
        groups.unwrap_or_default(),
        standing.unwrap_or_default()
    )
}

fn evidence(read: &Value) -> String {
    let heading = format!(
        "Evidence: {}, read {} ({})\n",
        text(&read["action"]),
        cell(&read["read_at"]),
        text(&read["action_call"])
    );
    let watched = read["unchanged"].as_object().into_iter().flatten();
    let watched: String = watched
        .map(|(field, value)| harmless::line(&format!("Sent only if {field} is still {value}")) + "\n")
        .collect();
    let output =
        Some(&read["output"]).filter(|output| !output.is_null()).map(|output| harmless::json(output) + "\n");
    heading + &watched + &output.unwrap_or_default()
}

/// For the answer to a decision.
pub fn fate(outcome: &Value) -> String {
    let call = &outcome["action_call"];
    let became = match (text(&call["status"]), call["error"]["message"].as_str()) {
        (_, Some(why)) if call["error"]["code"] == "outcome_unknown" => {
            format!("has an unknown outcome. {why}")
        }
        ("failed", Some(why)) => format!("failed. {why}"),
        (_, Some(why)) => format!("was not sent. {why}"),
        ("waiting_for_approval", _) if call["approval"] != outcome["approval"]["id"] => {
            format!(
                "was not sent, and is held again. See why with `countersign approvals show {}`.",
                text(&call["approval"])
            )
        }
        ("waiting_for_approval", _) => "waits for more approvers.".into(),
        ("ready", _) => "has yet to be sent.".into(),
        ("running", _) => "is being sent.".into(),
        _ => "succeeded.".into(),
    };
    harmless::line(&format!("{} {became}", action(call)))
}

/// What each of a Run's calls gave.
pub fn outputs(calls: &[Value]) -> String {
    let given = calls.iter().filter(|call| !call["output"].is_null()).map(|call| {
        let whole = harmless::json(&call["output"]);
        let start = json::clip(&whole, limits::SHOWN_EVIDENCE_BYTES);
        let more = if start.len() < whole.len() { "… (--json has all of it)" } else { "" };
        format!("\n\nOutput of {} ({})\n{start}{more}", action(call), text(&call["id"]))
    });
    given.collect()
}

pub fn turn(turn: &Value) -> String {
    let errors: String = items(&turn["errors"]).iter().map(|error| fields(&[("Failed", error)])).collect();
    let (request, answer) = (harmless::json(&turn["request"]), harmless::json(&turn["answer"]));
    format!(
        "\n\nTurn {}, to {}\n{errors}Request\n{request}\nAnswer\n{answer}",
        turn["turn"],
        text(&turn["model"])
    )
}

/// With the request as it was sent, for whoever is to check it.
pub fn sent_call(call: &Value) -> String {
    let request = &call["request"];
    let sent = request["url"].as_str().map(|url| format!("{} {url}", text(&request["method"])));
    let facts = fields(&[
        ("Call", &call["id"]),
        ("Status", &call["status"]),
        ("Action", &format!("{} ({})", action(call), cell(&call["effect"])).into()),
        ("Requested by", &call["principal"]),
        ("Run", &call["run"]),
        ("Sent at", &call["sent_at"]),
        ("Sent", &sent.into()),
        ("Body", &request["body"]),
        ("Runner pool", &call["pool"]),
        ("Error", &call["error"]["message"]),
        ("Read in", &call["reconciliation"]["run"]),
        ("Settled as", &call["settlement"]["outcome"]),
        ("Settled by", &call["settlement"]["principal"]),
    ]);
    format!("{facts}Arguments\n{}\n", harmless::json(&call["arguments"]))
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
        "approval.decided" => decided(&data["decision"]),
        "approval.escalated" => format!("to {}", cell(&data["approvers"])),
        _ => {
            let parts = [
                "/status",
                "/requester",
                "/model",
                "/reason",
                "/message",
                "/wake/condition",
                "/settlement/outcome",
                "/settlement/principal",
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

pub fn dollars(amount: &Value) -> Option<String> {
    amount.as_f64().map(|amount| {
        if amount == 0.0 || amount >= 1.0 {
            format!("${amount:.2}")
        } else if amount >= 0.01 {
            format!("${amount:.4}")
        } else {
            format!("${amount:.6}")
        }
    })
}

/// None if none of its models has prices.
pub fn cost(usage: &Value) -> Option<String> {
    let unpriced = usage["unpriced_tokens"].as_u64().map(|tokens| format!(" and {tokens} unpriced tokens"));
    Some(dollars(&usage["cost_usd"])? + &unpriced.unwrap_or_default())
}

pub fn usage(usage: &Value) -> String {
    format!("{} tokens, {}", usage["total_tokens"], cost(usage).unwrap_or("no prices".into()))
}

pub fn run(run: &Value, events: &[Value]) -> String {
    let facts = fields(&[
        ("Run", &run["id"]),
        ("Status", &run["status"]),
        ("Waits for", &run["wake"]["ids"]),
        ("Notice", &run["wake"]["notice"]),
        ("Session", &run["session"]),
        ("Requested by", &run["requester"]),
        ("Tokens", &run["usage"]["total_tokens"]),
        ("Cost", &cost(&run["usage"]).into()),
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
        ("approval.decided", _) if data["decision"]["standing_approval"].is_string() => {
            format!("Approval: {}", decided(&data["decision"]))
        }
        ("approval.closed", status) => format!("Approval: {status}"),
        ("credential_request.changed", "pending") => {
            format!("A credential is needed. Enter it in the console, never here: {card}")
        }
        ("setup_request.changed", "pending") => format!("A Skill needs setting up, in the console: {card}"),
        ("reply.rejected", _) => format!("The reply was rejected: {}", text(&data["message"])),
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
        ("Source digest", skill.pointer("/provenance/source_digest").unwrap_or(&skill["source_digest"])),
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

//! An evaluation for a person to read: each case's outcome, what changed in it, and the cost.

use serde_json::{Value, json};

use crate::cli::client::{items, text};
use crate::cli::describe;
use crate::cli::output::{Output, cell, say};
use crate::domain::common::{harmless, json, limits};

pub fn show(evaluation: &Value, output: Output) {
    if output.json {
        return output.record(evaluation, "");
    }
    let (results, has_change) = (items(&evaluation["results"]), !items(&evaluation["changed"]).is_empty());
    let rows = results.iter().map(|result| {
        let [live, candidate, without] = ["live", "candidate", "without_skill"].map(|side| passes(&result[side]));
        json!({"case": result["case"], "outcome": result["outcome"], "live": live, "candidate": candidate, "without": without, "differs": result["differs"]})
    });
    let mut columns = vec![("CASE", "/case"), ("OUTCOME", "/outcome"), ("LIVE", "/live")];
    columns.extend(
        [("CANDIDATE", "/candidate"), ("OTHER CALLS", "/differs")].into_iter().filter(|_| has_change),
    );
    columns.extend(
        results.iter().any(|result| !result["skill"].is_null()).then_some(("WITHOUT SKILL", "/without")),
    );
    output.table(&rows.collect::<Vec<_>>(), &columns, "");
    for result in results.iter().filter(|result| result["outcome"] != "passed" || result["differs"] == true) {
        say(details(result));
    }
    let if_changed = |value: Value| if has_change { value } else { Value::Null };
    say("\n".to_owned()
        + &describe::fields(&[
            ("Evaluation", &evaluation["id"]),
            (
                "Changed",
                &if has_change {
                    evaluation["changed"].clone()
                } else {
                    "nothing, so only the live deployment ran".into()
                },
            ),
            ("Live", &describe::usage(&evaluation["live_usage"]).into()),
            ("Candidate", &if_changed(describe::usage(&evaluation["candidate_usage"]).into())),
            ("In all", &describe::usage(&evaluation["usage"]).into()),
            ("Flagged", &flagged(results, if has_change { "candidate" } else { "live" })),
            ("Verdict", &evaluation["verdict"]),
        ]));
}

fn passed(replays: &Value) -> usize {
    items(replays).iter().filter(|replay| replay["passed"] == true).count()
}

fn passes(replays: &Value) -> Option<String> {
    (!items(replays).is_empty()).then(|| format!("{}/{}", passed(replays), items(replays).len()))
}

/// Each side's first replay that did not pass, or else its first.
fn details(result: &Value) -> String {
    let mut lines = vec![String::new(), format!("{}: {}", text(&result["case"]), cell(&result["outcome"]))];
    for side in ["live", "candidate"] {
        let replays = items(&result[side]);
        let Some(replay) = replays.iter().find(|replay| replay["passed"] != true).or(replays.first()) else {
            continue;
        };
        lines.push(format!("  {side} ({}): {}", text(&replay["session"]), text(&replay["explanation"])));
        lines.extend(items(&replay["calls"]).iter().map(|call| {
            let arguments =
                call.get("arguments").map(|arguments| format!(" {arguments}")).unwrap_or_default();
            format!(
                "    call   {}{arguments} ({})",
                describe::action(call),
                call["decision"].as_str().unwrap_or("refused")
            )
        }));
        lines.extend(
            replay["reply"]
                .as_str()
                .map(|reply| format!("    reply  {}", json::clip(reply, limits::SUMMARY_PART_BYTES))),
        );
    }
    lines.iter().map(|line| harmless::line(line)).collect::<Vec<_>>().join("\n")
}

/// The Skills that did no better than the baseline, over all their cases.
fn flagged(results: &[Value], with: &str) -> Value {
    let mut skills: Vec<_> = results.iter().filter_map(|result| result["skill"].as_str()).collect();
    skills.sort_unstable();
    skills.dedup();
    let flagged = skills.into_iter().filter(|skill| {
        let own = || results.iter().filter(|result| result["skill"] == *skill);
        let total = |side: &str| own().map(|result| passed(&result[side])).sum::<usize>();
        own().all(|result| !result["beats_baseline"].is_null()) && total(with) <= total("without_skill")
    });
    flagged.map(|skill| format!("the Skill `{skill}` no longer beats the baseline")).collect()
}

//! What the MCP gateway offers an outside agent, and what it tells that agent of a call.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::action_call::ActionCall;
use super::binding::CONTEXT_BINDING;
use super::card::SKILLS;
use super::manifest::Effect;
use super::prompt::Tool;
use super::run::{GivenCall, Run, WakeCondition};
use super::setup::{Grant, Setup};
use super::work::WORK;
use super::{arguments, json};

pub const COLLECT: &str = "countersign__collect";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Uncollected {
    pub fingerprint: String,
    pub run: String,
}

/// The others act on a conversation, which an outside agent does not have here.
fn is_offered(grant: &Grant) -> bool {
    let binding = &grant.binding;
    binding.name != CONTEXT_BINDING && !binding.skill.is_built_in(WORK) && !binding.skill.is_built_in(SKILLS)
}

pub fn offered(setup: &Setup) -> impl Iterator<Item = &Tool> {
    setup.prompt.tools.iter().filter(|tool| setup.grants.get(&tool.binding).is_some_and(is_offered))
}

pub fn tools(setup: &Setup) -> Vec<Value> {
    let bound = offered(setup).map(|tool| {
        let effect = setup.action(&tool.binding, &tool.action).map(|(_, action)| action.definition.effect);
        let hints = json!({
            "readOnlyHint": effect == Some(Effect::Read),
            "destructiveHint": effect == Some(Effect::Destructive),
        });
        json!({"name": tool.name, "description": tool.description, "inputSchema": tool.schema, "annotations": hints})
    });
    let collect = json!({
        "name": COLLECT,
        "description": "Gets the result of a call that was held for approval or was still running.",
        "inputSchema": {"type": "object", "properties": {"run": {"type": "string"}}, "required": ["run"]},
        "annotations": {"readOnlyHint": true},
    });
    bound.chain([collect]).collect()
}

pub fn instructions(setup: &Setup) -> String {
    let mut text = format!(
        "A call may be held until a person approves it. You then get a link: show it to the user, and \
         get the result later with `{COLLECT}`."
    );
    for (name, grant) in
        setup.grants.iter().filter(|(_, grant)| is_offered(grant) && !grant.actions.is_empty())
    {
        text.extend(grant.skill.instructions.as_ref().map(|own| format!("\n\n# {name}\n\n{}", own.trim())));
    }
    text
}

/// The same for two calls that differ only in key order, number spelling, defaults or fixed arguments.
pub fn fingerprint(setup: &Setup, call: &GivenCall) -> String {
    let mut given = call.arguments.clone();
    if let Some((grant, action)) = setup.action(&call.binding, &call.action)
        && arguments::apply_defaults(&action.definition.input_schema, &mut given).is_ok()
    {
        given
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, _| !grant.fixed_arguments.contains_key(name)));
    }
    // What cannot be normalised is refused at admission.
    arguments::normalise(&mut given).ok();
    json::digest(&(&call.binding, &call.action, given))
}

pub fn tool_result(texts: impl IntoIterator<Item = String>, is_error: bool) -> Value {
    let content: Value = texts.into_iter().map(|text| json!({"type": "text", "text": text})).collect();
    json!({"content": content, "isError": is_error})
}

/// The result of a Run that has ended.
pub fn outcome(run: &Run, call: Option<&ActionCall>, now: super::DateTime) -> Value {
    let Some(call) = call.filter(|call| call.error.is_none()) else {
        let error = call.and_then(|call| call.error.as_ref()).or(run.error.as_ref());
        let text = error.map_or("The call was canceled before it was sent.".into(), |error| {
            format!("{}: {}", json::word(&error.code), error.message)
        });
        return tool_result([text], true);
    };
    let dated = run
        .ended_at
        .filter(|at| now - *at > chrono::Duration::minutes(1))
        .map(|at| format!("This is the result of the call that ended at {}.", json::word(&at)));
    let edited = call
        .original_arguments
        .as_ref()
        .map(|_| format!("A reviewer changed the arguments to {}.", call.arguments));
    let mut result = tool_result(
        [json::plain(&call.output)].into_iter().chain(edited).chain(dated).chain(call.warning.clone()),
        false,
    );
    if call.output.is_object() {
        result["structuredContent"] = call.output.clone();
    }
    result
}

/// What is said of a Run that has not ended.
pub fn pending(run: &Run, base_url: &str) -> Value {
    let approval = run
        .wake
        .as_ref()
        .filter(|wake| wake.condition == WakeCondition::Approval)
        .and_then(|wake| wake.ids.first());
    let link = approval.map(|id| format!("{base_url}/console/approvals/{id}"));
    let state = link.as_ref().map_or("This call has not finished.".into(), |link| {
        format!("Nothing has been sent: this call waits for a person to approve it at {link}")
    });
    let advice = format!(
        "For its result, call `{COLLECT}` with {}, or make the same call again.",
        json!({"run": run.id})
    );
    let mut result = tool_result([format!("{state}\n{advice}")], false);
    let status = if approval.is_some() { "waiting_for_approval" } else { "running" };
    result["structuredContent"] =
        json!({"status": status, "run": run.id, "approval": approval, "approval_url": link});
    result
}

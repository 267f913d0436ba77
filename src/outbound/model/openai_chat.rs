//! OpenAI's Chat Completions, and the many servers that speak it.

use serde_json::{Value, json};

use super::calls::{CallIds, take_call};
use super::history::{self, Item};
use super::{Reply, Request, Wire, append_text, items, merge, objects_mut, tokens};
use crate::domain::profile::Model;
use crate::domain::usage::Usage;

pub struct OpenaiChat;

impl Wire for OpenaiChat {
    fn path(&self, _: &Model) -> String {
        "/chat/completions".into()
    }

    fn body(&self, request: &Request) -> Value {
        let (model, prompt) = (request.model, request.prompt);
        let mut messages = vec![json!({"role": "system", "content": prompt.system})];
        for item in history::items(request) {
            match item {
                Item::User(text) => messages.push(json!({"role": "user", "content": text})),
                Item::Original(message) => messages.push(message.clone()),
                Item::Plain { text, calls } if calls.is_empty() => messages.push(json!({"role": "assistant", "content": text})),
                Item::Plain { text, calls } => {
                    let calls = calls.iter().map(|each| {
                        let function = json!({"name": each.name(), "arguments": each.call.arguments.to_string()});
                        json!({"id": each.id(), "type": "function", "function": function})
                    });
                    messages.push(json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Value>()}));
                }
                Item::Results(results) => messages.extend(
                    results.iter().map(|(call, result)| json!({"role": "tool", "tool_call_id": call.id(), "content": result.content})),
                ),
            }
        }
        let mut body = json!({"model": model.model});
        body["messages"] = messages.into();
        if !prompt.tools.is_empty() {
            let tools = prompt.tools.iter().map(|tool| {
                json!({"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema}})
            });
            body["tools"] = tools.collect();
        }
        if let Some(most) = model.max_output_tokens {
            // OpenAI's newer models refuse the old name, and Ollama ignores the new one.
            let is_openai = model.api_root().starts_with("https://api.openai.com/");
            body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = most.into();
        }
        if model.stream {
            merge(&mut body, &json!({"stream": true, "stream_options": {"include_usage": true}}));
        }
        body
    }

    fn text_in(&self, event: &Value) -> Option<String> {
        event["choices"][0]["delta"]["content"].as_str().map(Into::into)
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let mut message = json!({"role": "assistant", "content": null});
        let (mut calls, mut finish_reason, mut usage) = (Vec::new(), None, &Value::Null);
        for event in &events {
            let choice = &event["choices"][0];
            finish_reason = choice["finish_reason"].as_str().or(finish_reason);
            usage = if event["usage"].is_object() { &event["usage"] } else { usage };
            for (field, piece) in choice["delta"].as_object().into_iter().flatten() {
                match (field.as_str(), piece) {
                    ("role", _) | (_, Value::Null) => {}
                    ("tool_calls", deltas) => {
                        items(deltas).for_each(|delta| add_call_delta(&mut calls, delta))
                    }
                    (_, Value::String(piece)) => append_text(&mut message[field], piece),
                    (_, Value::Array(more)) => {
                        message[field] = items(&message[field]).chain(more).cloned().collect()
                    }
                    (_, opaque) => merge(&mut message[field], opaque),
                }
            }
        }
        calls.dedup_by(|(_, later), (_, earlier)| only_repeats(later, earlier));
        message["tool_calls"] = calls.into_iter().map(|(_, call)| call).collect();
        Some(json!({"choices": [{"message": message, "finish_reason": finish_reason?}], "usage": usage}))
    }

    fn read(&self, answer: Value, mut ids: CallIds) -> Option<Reply> {
        let choice = &answer["choices"][0];
        let mut message = Value::from(choice["message"].as_object()?.clone());
        let mut calls = Vec::new();
        for call in objects_mut(&mut message["tool_calls"]) {
            let mut function = Value::from(call["function"].as_object()?.clone());
            calls.push(ids.assign(take_call(&mut function, "arguments", true), &mut call["id"]));
            call["function"] = function;
            call["type"] = "function".into();
        }
        if calls.is_empty() {
            // OpenAI refuses an empty list in the history.
            message.as_object_mut()?.shift_remove("tool_calls");
        }
        let text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
        };
        let counts = &answer["usage"];
        let usage = Usage {
            input_tokens: tokens(&counts["prompt_tokens"]),
            cached_input_tokens: tokens(&counts["prompt_tokens_details"]["cached_tokens"]),
            cache_write_input_tokens: tokens(&counts["prompt_tokens_details"]["cache_write_tokens"]),
            output_tokens: tokens(&counts["completion_tokens"]),
            reasoning_output_tokens: tokens(&counts["completion_tokens_details"]["reasoning_tokens"]),
            total_tokens: 0,
        };
        let cut_short =
            choice["finish_reason"].as_str().filter(|reason| matches!(*reason, "length" | "content_filter"));
        Some(Reply {
            message,
            text,
            calls,
            usage,
            cut_short: cut_short.map(|reason| format!("its finish reason is `{reason}`")),
        })
    }
}

/// Some servers end a call with a piece that gives its id and name again.
fn only_repeats(later: &Value, earlier: &Value) -> bool {
    let repeated = json!({"name": earlier["function"]["name"], "arguments": ""});
    later["id"].is_string() && later["id"] == earlier["id"] && later["function"] == repeated
}

/// Some servers give every call index 0, so a new id starts a new call whatever its index,
/// and so does a name that follows complete arguments.
fn add_call_delta(calls: &mut Vec<(Value, Value)>, delta: &Value) {
    let id = delta["id"].as_str().filter(|id| !id.is_empty());
    let names_a_function = delta["function"]["name"].as_str().is_some_and(|name| !name.is_empty());
    let continues = |(index, call): &(Value, Value)| {
        let finished = || {
            names_a_function
                && serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap_or_default())
                    .is_ok()
        };
        *index == delta["index"] && id.is_none_or(|id| call["id"] == id) && !finished()
    };
    let at = calls.iter().rposition(continues).unwrap_or_else(|| {
        calls.push((
            delta["index"].clone(),
            json!({"id": id, "type": "function", "function": {"name": "", "arguments": ""}}),
        ));
        calls.len() - 1
    });
    let call = &mut calls[at].1;
    if names_a_function {
        call["function"]["name"] = delta["function"]["name"].clone();
    }
    append_text(
        &mut call["function"]["arguments"],
        delta["function"]["arguments"].as_str().unwrap_or_default(),
    );
    let known = |field: &str| matches!(field, "index" | "id" | "type" | "function");
    for (field, opaque) in
        delta.as_object().into_iter().flatten().filter(|(field, value)| !known(field) && !value.is_null())
    {
        merge(&mut call[field], opaque);
    }
}

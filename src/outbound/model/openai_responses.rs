//! OpenAI's Responses API, used statelessly.

use serde_json::{Value, json};

use super::calls::{CallIds, take_call};
use super::history::{self, Item};
use super::{Reply, Request, Wire, items, objects_mut, tokens};
use crate::domain::profile::Model;
use crate::domain::usage::Usage;

pub struct OpenaiResponses;

impl Wire for OpenaiResponses {
    fn path(&self, _: &Model) -> String {
        "/responses".into()
    }

    fn body(&self, request: &Request) -> Value {
        let (model, prompt) = (request.model, request.prompt);
        let mut input = Vec::new();
        for item in history::items(request) {
            match item {
                Item::User(text) => input.push(json!({"role": "user", "content": text})),
                Item::Original(output) => input.extend(items(output).cloned()),
                Item::Plain { text, calls } => {
                    if !text.is_empty() {
                        input.push(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}));
                    }
                    input.extend(calls.iter().map(|each| {
                        json!({"type": "function_call", "call_id": each.id(), "name": each.name(), "arguments": each.call.arguments.to_string()})
                    }));
                }
                Item::Results(results) => input.extend(
                    results.iter().map(|(call, result)| json!({"type": "function_call_output", "call_id": call.id(), "output": result.content})),
                ),
            }
        }
        let mut body = json!({
            "model": model.model, "instructions": prompt.system, "store": false, "include": ["reasoning.encrypted_content"],
        });
        body["input"] = input.into();
        if !prompt.tools.is_empty() {
            // Strict mode takes only a subset of JSON Schema. Admission checks the whole of it.
            let tools = prompt.tools.iter().map(|tool| {
                json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": false})
            });
            body["tools"] = tools.collect();
        }
        if let Some(most) = model.max_output_tokens {
            body["max_output_tokens"] = most.into();
        }
        if model.stream {
            body["stream"] = true.into();
        }
        body
    }

    fn text_in(&self, event: &Value) -> Option<String> {
        event["delta"].as_str().filter(|_| event["type"] == "response.output_text.delta").map(Into::into)
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let is_last =
            |event: &Value| event["type"] == "response.completed" || event["type"] == "response.incomplete";
        Some(events.into_iter().rfind(is_last)?["response"].take())
    }

    fn read(&self, answer: Value, mut ids: CallIds) -> Option<Reply> {
        let mut message = Value::from(answer["output"].as_array()?.clone());
        let mut calls = Vec::new();
        for item in objects_mut(&mut message).filter(|item| item["type"] == "function_call") {
            calls.push(ids.assign(take_call(item, "arguments", true), &mut item["call_id"]));
        }
        let parts =
            items(&message).filter(|item| item["type"] == "message").flat_map(|item| items(&item["content"]));
        let text = parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect();
        let counts = &answer["usage"];
        let usage = Usage {
            input_tokens: tokens(&counts["input_tokens"]),
            cached_input_tokens: tokens(&counts["input_tokens_details"]["cached_tokens"]),
            cache_write_input_tokens: tokens(&counts["input_tokens_details"]["cache_write_tokens"]),
            output_tokens: tokens(&counts["output_tokens"]),
            reasoning_output_tokens: tokens(&counts["output_tokens_details"]["reasoning_tokens"]),
            total_tokens: 0,
        };
        let cut_short = answer["incomplete_details"]["reason"]
            .as_str()
            .map(|reason| format!("it is incomplete for `{reason}`"));
        Some(Reply { message, text, calls, usage, cut_short })
    }
}

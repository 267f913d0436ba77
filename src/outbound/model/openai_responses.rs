//! OpenAI's Responses API, used statelessly.

use serde_json::{Value, json};

use super::calls::{CallIds, take_call};
use super::errors::says;
use super::files::Media;
use super::history::Item;
use super::stream::Assembly;
use super::{Reply, Request, Stop, Wire, items, objects_mut, schema, tokens};
use crate::domain::common::json;
use crate::domain::common::usage::Usage;
use crate::domain::deployment::profile::Model;

pub struct OpenaiResponses;

impl Wire for OpenaiResponses {
    fn body(&self, request: &Request, history: Vec<Item>) -> Value {
        let (model, prompt) = (request.model, request.prompt);
        let mut input = Vec::new();
        for item in history {
            match item {
                Item::User(text, media) => input.push(json!({"role": "user", "content": content(&text, &media)})),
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
                    results.iter().map(|result| json!({"type": "function_call_output", "call_id": result.call.id(), "output": content(&result.content, &result.images)})),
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

    fn structured_output(&self, schema: &Value) -> Option<Value> {
        let (schema, strict) = schema::for_openai(schema);
        Some(
            json!({"text": {"format": {"type": "json_schema", "name": "answer", "schema": schema, "strict": strict}}}),
        )
    }

    /// A model that does not reason refuses to be asked for its reasoning.
    fn adapt(&self, _: &Model, body: &mut Value, complaint: &str) -> bool {
        says(
            complaint,
            &[
                "encrypted content is not supported",
                "reasoning.encrypted_content",
                "\"include\"",
                "'include'",
            ],
        ) && body.as_object_mut().and_then(|fields| fields.shift_remove("include")).is_some()
    }

    fn assembly(&self) -> Box<dyn Assembly> {
        Box::<ResponsesStream>::default()
    }

    fn read(&self, answer: Value, mut ids: CallIds) -> Option<Reply> {
        let mut message = Value::from(answer["output"].as_array()?.clone());
        let mut calls = Vec::new();
        for item in objects_mut(&mut message).filter(|item| item["type"] == "function_call") {
            calls.push(ids.assign(take_call(item, "arguments", true), &mut item["call_id"]));
        }
        let said = |as_commentary: bool| -> String {
            let messages = items(&message)
                .filter(|item| item["type"] == "message" && is_commentary(item) == as_commentary);
            let parts = messages.flat_map(|item| items(&item["content"]));
            parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect()
        };
        let text = Some(said(false)).filter(|answer| !answer.trim().is_empty()).unwrap_or_else(|| said(true));
        let counts = &answer["usage"];
        let usage = Usage {
            input_tokens: tokens(&counts["input_tokens"]),
            cached_input_tokens: tokens(&counts["input_tokens_details"]["cached_tokens"]),
            cache_write_input_tokens: tokens(&counts["input_tokens_details"]["cache_write_tokens"]),
            output_tokens: tokens(&counts["output_tokens"]),
            reasoning_output_tokens: tokens(&counts["output_tokens_details"]["reasoning_tokens"]),
            ..Usage::default()
        };
        let stopped = match (answer["incomplete_details"]["reason"].as_str(), answer["status"].as_str()) {
            (Some(reason), _) => Some((stop(reason), format!("it is incomplete for `{reason}`"))),
            (None, None | Some("completed")) => None,
            (None, Some(status)) => Some((Stop::Broken, format!("its status is `{status}`"))),
        };
        Some(Reply { message, text, calls, usage, stopped })
    }
}

fn content(text: &str, media: &[&Media]) -> Value {
    if media.is_empty() {
        return text.into();
    }
    let parts = media.iter().map(|media| match media.is_image {
        true => json!({"type": "input_image", "image_url": media.data_url(), "detail": "auto"}),
        false => json!({"type": "input_file", "filename": media.name, "file_data": media.data_url()}),
    });
    parts.chain([json!({"type": "input_text", "text": text})]).collect()
}

fn stop(reason: &str) -> Stop {
    match reason {
        "max_output_tokens" | "max_tokens" => Stop::OutputLimit,
        "content_filter" => Stop::Refused,
        _ => Stop::Broken,
    }
}

/// What the model says on its way to an answer.
fn is_commentary(item: &Value) -> bool {
    item["phase"] == "commentary"
}

/// The last event holds the whole answer.
#[derive(Default)]
struct ResponsesStream {
    in_commentary: bool,
    response: Option<Value>,
}

impl Assembly for ResponsesStream {
    fn add(&mut self, mut event: Value) -> Option<String> {
        match event["type"].as_str().unwrap_or_default() {
            "response.output_item.added" => self.in_commentary = is_commentary(&event["item"]),
            "response.output_text.delta" if !self.in_commentary => {
                return Some(event["delta"].as_str().unwrap_or_default().into());
            }
            "response.completed" | "response.incomplete" => self.response = Some(event["response"].take()),
            _ => {}
        }
        Some(String::new())
    }

    fn kept(&self) -> String {
        json::text(&self.response)
    }

    fn finish(self: Box<Self>) -> Option<Value> {
        self.response
    }
}

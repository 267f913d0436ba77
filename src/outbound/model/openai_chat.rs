//! OpenAI's Chat Completions, and the many servers that speak it.

use serde_json::{Map, Value, json};

use super::calls::{CallIds, take_call};
use super::chat_stream::ChatStream;
use super::errors::says;
use super::files::Media;
use super::gemini::FOREIGN_SIGNATURE;
use super::history::Item;
use super::stream::Assembly;
use super::{Reply, Request, Stop, Wire, merge, objects_mut, schema, tokens};
use crate::domain::common::usage::Usage;
use crate::domain::deployment::profile::Model;

pub struct OpenaiChat;

impl Wire for OpenaiChat {
    fn body(&self, request: &Request, history: Vec<Item>) -> Value {
        let (model, prompt) = (request.model, request.prompt);
        let mut messages = vec![json!({"role": "system", "content": prompt.system})];
        for item in history {
            let images = item.tool_images(|caption| json!({"type": "text", "text": caption}), part);
            match item {
                Item::User(text, media) if media.is_empty() => {
                    messages.push(json!({"role": "user", "content": text}))
                }
                Item::User(text, media) => {
                    let parts = media.into_iter().map(part).chain([json!({"type": "text", "text": text})]);
                    messages.push(json!({"role": "user", "content": parts.collect::<Value>()}));
                }
                Item::Original(message) => messages.push(message.clone()),
                Item::Plain { text, calls } if calls.is_empty() => {
                    messages.push(json!({"role": "assistant", "content": text}))
                }
                Item::Plain { text, calls } => {
                    let calls = calls.iter().map(|each| {
                        let function =
                            json!({"name": each.name(), "arguments": each.call.arguments.to_string()});
                        json!({"id": each.id(), "type": "function", "function": function})
                    });
                    messages.push(
                        json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Value>()}),
                    );
                }
                Item::Results(results) => {
                    messages.extend(results.iter().map(|result| json!({"role": "tool", "tool_call_id": result.call.id(), "content": result.content})));
                    messages.extend(images.map(|parts| json!({"role": "user", "content": parts})));
                }
            }
        }
        // A proxy may pass blank text on to a provider that refuses it.
        for message in messages.iter_mut().filter(|message| message["tool_calls"].is_array()) {
            if message["content"].as_str().is_some_and(|text| text.trim().is_empty()) {
                message["content"] = "".into();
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
            let is_openai = model.is_at("api.openai.com") || model.is_at_azure();
            body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = most.into();
        }
        if model.stream {
            merge(&mut body, &json!({"stream": true, "stream_options": {"include_usage": true}}));
        }
        body
    }

    fn structured_output(&self, schema: &Value) -> Option<Value> {
        let (schema, strict) = schema::for_openai(schema);
        Some(
            json!({"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema, "strict": strict}}}),
        )
    }

    fn adapt(&self, _: &Model, body: &mut Value, complaint: &str) -> bool {
        if complaint.contains("missing a thought_signature") {
            return mark_foreign_calls(body);
        }
        let is_unknown = says(complaint, &["unsupported", "not supported", "unrecognized", "unknown"]);
        let names = ["max_tokens", "max_completion_tokens"];
        let [sent, other] = if body[names[0]].is_null() { [names[1], names[0]] } else { names };
        let Some(fields) = body.as_object_mut().filter(|_| is_unknown && complaint.contains(sent)) else {
            return false;
        };
        let Some(most) = fields.shift_remove(sent) else { return false };
        fields.insert(other.into(), most);
        true
    }

    fn assembly(&self) -> Box<dyn Assembly> {
        Box::<ChatStream>::default()
    }

    fn read(&self, answer: Value, mut ids: CallIds) -> Option<Reply> {
        let choice = &answer["choices"][0];
        let stopped = choice["finish_reason"]
            .as_str()
            .and_then(|reason| Some((stop(reason)?, format!("its finish reason is `{reason}`"))));
        // A filtered choice may have no message.
        let mut message =
            Value::from(choice["message"].as_object().cloned().or(stopped.as_ref().map(|_| Map::new()))?);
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
        let input_tokens = tokens(&counts["prompt_tokens"]);
        let usage = Usage {
            input_tokens,
            cached_input_tokens: tokens(&counts["prompt_tokens_details"]["cached_tokens"]),
            cache_write_input_tokens: tokens(&counts["prompt_tokens_details"]["cache_write_tokens"]),
            // Gemini and xAI count reasoning only in the total.
            output_tokens: tokens(&counts["completion_tokens"])
                .max(tokens(&counts["total_tokens"]).saturating_sub(input_tokens)),
            reasoning_output_tokens: tokens(&counts["completion_tokens_details"]["reasoning_tokens"]),
            ..Usage::default()
        };
        Some(Reply { message, text, calls, usage, stopped })
    }
}

fn part(media: &Media) -> Value {
    match media.is_image {
        true => json!({"type": "image_url", "image_url": {"url": media.data_url()}}),
        false => json!({"type": "file", "file": {"filename": media.name, "file_data": media.data_url()}}),
    }
}

/// For Gemini behind this format. Says if any call lacked a signature.
fn mark_foreign_calls(body: &mut Value) -> bool {
    let mut marked = false;
    let first_calls =
        objects_mut(&mut body["messages"]).filter_map(|message| message.pointer_mut("/tool_calls/0"));
    for call in first_calls.filter(|call| call.is_object() && call["extra_content"].is_null()) {
        call["extra_content"] = json!({"google": {"thought_signature": FOREIGN_SIGNATURE}});
        marked = true;
    }
    marked
}

/// Compatible servers have words of their own.
fn stop(reason: &str) -> Option<Stop> {
    match reason.to_ascii_lowercase().as_str() {
        "" | "stop" | "stop_sequence" | "eos" | "eos_token" | "end_turn" | "complete" => None,
        "tool_calls" | "tool_call" | "tool_use" | "tool" | "function_call" => None,
        "length" | "max_tokens" => Some(Stop::OutputLimit),
        "model_length" | "model_context_window_exceeded" => Some(Stop::ContextFull),
        reason if reason == "refusal" || reason.starts_with("content_filter") => Some(Stop::Refused),
        _ => Some(Stop::Broken),
    }
}

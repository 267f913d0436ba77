//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::calls::{CallIds, take_call};
use super::history::{self, Item};
use super::{Reply, Request, Wire, append_text, items, merge, objects_mut, tokens};
use crate::domain::limits;
use crate::domain::profile::Model;
use crate::domain::usage::Usage;

pub struct Anthropic;

impl Wire for Anthropic {
    fn path(&self, _: &Model) -> String {
        "/messages".into()
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-api-key", "")
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn body(&self, request: &Request) -> Value {
        let (model, prompt) = (request.model, request.prompt);
        let mut messages: Vec<Value> = history::items(request).into_iter().map(message).collect();
        // One cache point after the tools and system prompt, which Sessions share, and one at the end.
        let cache = json!({"type": "ephemeral"});
        if let Some(last) =
            messages.last_mut().and_then(|message| objects_mut(&mut message["content"]).last())
        {
            last["cache_control"] = cache.clone();
        }
        let mut body = json!({
            "model": model.model,
            "max_tokens": model.max_output_tokens.unwrap_or(limits::DEFAULT_OUTPUT_TOKENS),
            "system": [{"type": "text", "text": prompt.system, "cache_control": cache}],
        });
        body["messages"] = messages.into();
        if !prompt.tools.is_empty() {
            let tools = prompt.tools.iter();
            body["tools"] = tools.map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})).collect();
        }
        if model.stream {
            body["stream"] = true.into();
        }
        body
    }

    fn text_in(&self, event: &Value) -> Option<String> {
        event["delta"]["text"].as_str().map(Into::into)
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let (mut answer, mut blocks) = (json!({}), Vec::<Value>::new());
        for event in &events {
            match event["type"].as_str()? {
                "message_start" => answer = event["message"].as_object()?.clone().into(),
                "content_block_start" => blocks.push(event["content_block"].as_object()?.clone().into()),
                "content_block_delta" => add_delta(
                    blocks.get_mut(usize::try_from(event["index"].as_u64()?).ok()?)?,
                    &event["delta"],
                ),
                "message_delta" => {
                    answer["stop_reason"] = event["delta"]["stop_reason"].clone();
                    let counts = event["usage"]
                        .as_object()
                        .into_iter()
                        .flatten()
                        .filter(|(_, count)| !count.is_null());
                    merge(
                        &mut answer["usage"],
                        &counts.map(|(name, count)| (name.clone(), count.clone())).collect(),
                    );
                }
                "message_stop" => {
                    answer["content"] = blocks.into();
                    return Some(answer);
                }
                _ => {}
            }
        }
        None
    }

    fn read(&self, answer: Value, mut ids: CallIds) -> Option<Reply> {
        let mut message = Value::from(answer["content"].as_array()?.clone());
        let mut calls = Vec::new();
        for block in objects_mut(&mut message).filter(|block| block["type"] == "tool_use") {
            calls.push(ids.assign(take_call(block, "input", false), &mut block["id"]));
        }
        // The API sends empty text blocks, and refuses to be sent them.
        message.as_array_mut()?.retain(|block| block["type"] != "text" || block["text"] != "");
        let text = items(&message)
            .filter(|block| block["type"] == "text")
            .filter_map(|block| block["text"].as_str())
            .collect();
        let counts = &answer["usage"];
        let (cached, written) =
            (tokens(&counts["cache_read_input_tokens"]), tokens(&counts["cache_creation_input_tokens"]));
        let usage = Usage {
            // Anthropic's own count leaves the cache out.
            input_tokens: tokens(&counts["input_tokens"]) + cached + written,
            cached_input_tokens: cached,
            cache_write_input_tokens: written,
            output_tokens: tokens(&counts["output_tokens"]),
            ..Usage::default()
        };
        let cut_short = answer["stop_reason"]
            .as_str()
            .filter(|reason| !matches!(*reason, "end_turn" | "tool_use" | "stop_sequence"));
        Some(Reply {
            message,
            text,
            calls,
            usage,
            cut_short: cut_short.map(|reason| format!("its stop reason is `{reason}`")),
        })
    }
}

fn message(item: Item) -> Value {
    let text_block = |text: &str| json!({"type": "text", "text": text});
    let (role, content): (_, Value) = match item {
        Item::User(text) => ("user", json!([text_block(&text)])),
        Item::Original(content) => ("assistant", content.clone()),
        Item::Plain { text, calls } => {
            let uses = calls.iter().map(|each| json!({"type": "tool_use", "id": each.id(), "name": each.name(), "input": each.call.arguments}));
            (
                "assistant",
                (!text.trim().is_empty()).then(|| text_block(text)).into_iter().chain(uses).collect(),
            )
        }
        Item::Results(results) => {
            let blocks = results.iter().map(|(call, result)| {
                json!({"type": "tool_result", "tool_use_id": call.id(), "content": result.content, "is_error": result.is_error})
            });
            ("user", blocks.collect())
        }
    };
    json!({"role": role, "content": content})
}

fn add_delta(block: &mut Value, delta: &Value) {
    for (from, to) in
        [("text", "text"), ("thinking", "thinking"), ("signature", "signature"), ("partial_json", "input")]
    {
        if let Some(piece) = delta[from].as_str() {
            append_text(&mut block[to], piece);
        }
    }
}

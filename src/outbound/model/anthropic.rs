//! Anthropic's Messages API.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::calls::{CallIds, take_call};
use super::files::Media;
use super::history::Item;
use super::stream::Assembly;
use super::{Reply, Request, Stop, Wire, append_text, items, merge, objects_mut, schema, tokens};
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::deployment::model_host::Cloud;
use crate::domain::deployment::profile::Model;

pub const BEDROCK_STREAM: &str = "/invoke-with-response-stream";
const NOT_IN_A_NAME: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':').remove(b'@');

pub struct Anthropic;

impl Wire for Anthropic {
    fn path(&self, model: &Model) -> String {
        let name = utf8_percent_encode(&model.model, NOT_IN_A_NAME);
        match (model.cloud, model.stream) {
            (Some(Cloud::Bedrock), false) => format!("/model/{name}/invoke"),
            (Some(Cloud::Bedrock), true) => format!("/model/{name}{BEDROCK_STREAM}"),
            (Some(Cloud::Vertex), false) => format!("/models/{name}:rawPredict"),
            (Some(Cloud::Vertex), true) => format!("/models/{name}:streamRawPredict"),
            _ => model.provider.endpoint().into(),
        }
    }

    fn headers(&self, model: &Model) -> &'static [(&'static str, &'static str)] {
        match model.cloud {
            Some(Cloud::Bedrock) => &[("accept", "application/json")],
            _ => &[("anthropic-version", "2023-06-01")],
        }
    }

    fn structured_output(&self, schema: &Value) -> Option<Value> {
        Some(
            json!({"output_config": {"format": {"type": "json_schema", "schema": schema::for_anthropic(schema)?}}}),
        )
    }

    fn body(&self, request: &Request, history: Vec<Item>) -> Value {
        let (model, prompt) = (request.model, request.prompt);
        let mut messages: Vec<Value> = history.into_iter().map(message).collect();
        // One cache point after the tools and system prompt, which Sessions share, and one at the end.
        let cache = json!({"type": "ephemeral"});
        if let Some(last) =
            messages.last_mut().and_then(|message| objects_mut(&mut message["content"]).last())
        {
            last["cache_control"] = cache.clone();
        }
        // A cloud has the model in the path, and the version here.
        let mut body = match model.cloud {
            Some(Cloud::Bedrock) => json!({"anthropic_version": "bedrock-2023-05-31"}),
            Some(Cloud::Vertex) => json!({"anthropic_version": "vertex-2023-10-16"}),
            _ => json!({"model": model.model}),
        };
        body["max_tokens"] = model.output_tokens().into();
        body["system"] = json!([{"type": "text", "text": prompt.system, "cache_control": cache}]);
        body["messages"] = messages.into();
        if !prompt.tools.is_empty() {
            let tools = prompt.tools.iter();
            body["tools"] = tools.map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})).collect();
        }
        if model.cloud == Some(Cloud::Bedrock) {
            if let Some((_, betas)) =
                model.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("anthropic-beta"))
            {
                body["anthropic_beta"] = betas.split(',').map(str::trim).collect();
            }
        } else if model.stream {
            body["stream"] = true.into();
        }
        body
    }

    /// An older model writes less than our default, and usually says how much.
    fn adapt(&self, model: &Model, body: &mut Value, complaint: &str) -> bool {
        let is_default = model.max_output_tokens.is_none() && body["max_tokens"] == model.output_tokens();
        let stated = complaint
            .split_once(", which is the maximum")
            .and_then(|(before, _)| before.rsplit(' ').next()?.parse::<u32>().ok());
        let most = stated.unwrap_or(limits::DEFAULT_OUTPUT_TOKENS);
        let helps = is_default && complaint.contains("max_tokens") && most < model.output_tokens();
        if helps {
            body["max_tokens"] = most.into();
        }
        helps
    }

    fn assembly(&self) -> Box<dyn Assembly> {
        Box::<MessagesStream>::default()
    }

    fn read(&self, answer: Value, mut ids: CallIds) -> Option<Reply> {
        let mut message = Value::from(answer["content"].as_array()?.clone());
        let mut calls = Vec::new();
        for block in objects_mut(&mut message).filter(|block| block["type"] == "tool_use") {
            calls.push(ids.assign(take_call(block, "input", false), &mut block["id"]));
        }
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
            reasoning_output_tokens: tokens(&counts["output_tokens_details"]["thinking_tokens"]),
            ..Usage::default()
        };
        let stopped = answer["stop_reason"]
            .as_str()
            .and_then(|reason| Some((stop(reason)?, format!("its stop reason is `{reason}`"))));
        Some(Reply { message, text, calls, usage, stopped })
    }
}

fn stop(reason: &str) -> Option<Stop> {
    match reason {
        "end_turn" | "tool_use" | "stop_sequence" => None,
        "max_tokens" => Some(Stop::OutputLimit),
        "model_context_window_exceeded" => Some(Stop::ContextFull),
        "refusal" => Some(Stop::Refused),
        _ => Some(Stop::Broken),
    }
}

fn media_block(media: &Media) -> Value {
    let source = json!({"type": "base64", "media_type": media.media_type, "data": media.base64});
    json!({"type": if media.is_image { "image" } else { "document" }, "source": source})
}

fn message(item: Item) -> Value {
    let text_block = |text: &str| json!({"type": "text", "text": text});
    let (role, content): (_, Value) = match item {
        Item::User(text, media) => {
            ("user", media.into_iter().map(media_block).chain([text_block(&text)]).collect())
        }
        Item::Original(content) => {
            // The API sends blank text blocks, and refuses to be sent them.
            let is_blank = |block: &Value| {
                block["type"] == "text" && block["text"].as_str().is_none_or(|text| text.trim().is_empty())
            };
            ("assistant", items(content).filter(|block| !is_blank(block)).cloned().collect())
        }
        Item::Plain { text, calls } => {
            let uses = calls.iter().map(|each| json!({"type": "tool_use", "id": each.id(), "name": each.name(), "input": each.call.arguments}));
            (
                "assistant",
                (!text.trim().is_empty()).then(|| text_block(text)).into_iter().chain(uses).collect(),
            )
        }
        Item::Results(results) => {
            let blocks = results.into_iter().map(|result| {
                let content: Value = match result.images.is_empty() {
                    true => result.content.into(),
                    false => [text_block(&result.content)].into_iter().chain(result.images.into_iter().map(media_block)).collect(),
                };
                json!({"type": "tool_result", "tool_use_id": result.call.id(), "content": content, "is_error": result.is_error})
            });
            ("user", blocks.collect())
        }
    };
    json!({"role": role, "content": content})
}

#[derive(Default)]
struct MessagesStream {
    /// Null or an object.
    answer: Value,
    blocks: Vec<Value>,
    ended: bool,
}

impl Assembly for MessagesStream {
    fn add(&mut self, event: Value) -> Option<String> {
        match event["type"].as_str().filter(|_| !self.ended).unwrap_or_default() {
            "message_start" => self.answer = event["message"].as_object()?.clone().into(),
            "content_block_start" => self.blocks.push(event["content_block"].as_object()?.clone().into()),
            "content_block_delta" => {
                let index = usize::try_from(event["index"].as_u64()?).ok()?;
                add_delta(self.blocks.get_mut(index)?, &event["delta"]);
                return Some(event["delta"]["text"].as_str().unwrap_or_default().into());
            }
            "message_delta" => {
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    self.answer["stop_reason"] = reason.into();
                }
                let counts =
                    event["usage"].as_object().into_iter().flatten().filter(|(_, count)| !count.is_null());
                merge(
                    &mut self.answer["usage"],
                    &counts.map(|(name, count)| (name.clone(), count.clone())).collect(),
                );
            }
            "message_stop" => self.ended = true,
            _ => {}
        }
        Some(String::new())
    }

    fn kept(&self) -> String {
        json::text(&(&self.answer, &self.blocks))
    }

    fn finish(self: Box<Self>) -> Option<Value> {
        let Self { mut answer, blocks, ended } = *self;
        answer["content"] = blocks.into();
        ended.then_some(answer)
    }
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

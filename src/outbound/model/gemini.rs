//! Google's Gemini API.

use percent_encoding::utf8_percent_encode;
use serde::Serialize;
use serde_json::{Value, json};

use super::calls::{CallIds, take_call};
use super::files::Media;
use super::history::Item;
use super::stream::Assembly;
use super::{Reply, Request, Stop, Wire, items, objects_mut, tokens};
use crate::domain::catalog::http_action::RESERVED;
use crate::domain::common::json;
use crate::domain::common::usage::Usage;
use crate::domain::deployment::profile::Model;
use crate::domain::session::transcript::ToolCall;

/// Gemini demands a signature on each step's first call, and takes this for a call it did not make.
pub const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

pub struct Gemini;

impl Wire for Gemini {
    fn path(&self, model: &Model) -> String {
        let name = utf8_percent_encode(model.model.trim_start_matches("models/"), RESERVED);
        format!(
            "/models/{name}:{}",
            if model.stream { "streamGenerateContent?alt=sse" } else { "generateContent" }
        )
    }

    fn body(&self, request: &Request, history: Vec<Item>) -> Value {
        let mut body = json!({"systemInstruction": {"parts": [{"text": request.prompt.system}]}});
        body["contents"] = history
            .into_iter()
            .flat_map(|item| {
                // Gemini refuses them beside the results, so they follow as the user's.
                let images = item.tool_images(|caption| json!({"text": caption}), inline);
                [content(item)].into_iter().chain(images.map(|parts| json!({"role": "user", "parts": parts})))
            })
            .collect();
        if !request.prompt.tools.is_empty() {
            let tools = request.prompt.tools.iter();
            let declarations = tools.map(|tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.schema}));
            body["tools"] = json!([{"functionDeclarations": declarations.collect::<Value>()}]);
        }
        if let Some(most) = request.model.max_output_tokens {
            body["generationConfig"] = json!({"maxOutputTokens": most});
        }
        body
    }

    fn structured_output(&self, schema: &Value) -> Option<Value> {
        Some(
            json!({"generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": schema}}),
        )
    }

    fn assembly(&self) -> Box<dyn Assembly> {
        Box::<GeminiStream>::default()
    }

    fn read(&self, answer: Value, _: CallIds) -> Option<Reply> {
        let counts = &answer["usageMetadata"];
        let thoughts = tokens(&counts["thoughtsTokenCount"]);
        let usage = Usage {
            input_tokens: tokens(&counts["promptTokenCount"]) + tokens(&counts["toolUsePromptTokenCount"]),
            cached_input_tokens: tokens(&counts["cachedContentTokenCount"]),
            // Gemini's own count leaves the thoughts out.
            output_tokens: tokens(&counts["candidatesTokenCount"]) + thoughts,
            reasoning_output_tokens: thoughts,
            ..Usage::default()
        };
        if let Some(reason) = answer["promptFeedback"]["blockReason"].as_str() {
            return Some(Reply {
                usage,
                stopped: Some((Stop::Refused, format!("the prompt was blocked for `{reason}`"))),
                ..Reply::default()
            });
        }
        let candidate = answer["candidates"].get(0)?;
        let mut message: Value = items(&candidate["content"]["parts"]).cloned().collect();
        let mut calls = Vec::new();
        for function in objects_mut(&mut message)
            .filter_map(|part| part.get_mut("functionCall").filter(|call| call.is_object()))
        {
            let provider_id = function["id"].as_str().map(str::to_owned);
            calls.push(ToolCall { provider_id, ..take_call(function, "args", false) });
        }
        let stopped = candidate["finishReason"]
            .as_str()
            .and_then(|reason| Some((stop(reason)?, format!("its finish reason is `{reason}`"))));
        Some(Reply { text: spoken(&message), message, calls, usage, stopped })
    }
}

fn stop(reason: &str) -> Option<Stop> {
    match reason {
        "STOP" => None,
        "MAX_TOKENS" => Some(Stop::OutputLimit),
        "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" => {
            Some(Stop::Refused)
        }
        _ => Some(Stop::Broken),
    }
}

fn spoken(parts: &Value) -> String {
    items(parts).filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str()).collect()
}

#[derive(Default, Serialize)]
struct GeminiStream {
    parts: Vec<Value>,
    finish_reason: Value,
    block_reason: Value,
    usage: Value,
}

impl Assembly for GeminiStream {
    fn add(&mut self, event: Value) -> Option<String> {
        let candidate = &event["candidates"][0];
        for (latest, given) in [
            (&mut self.finish_reason, &candidate["finishReason"]),
            (&mut self.block_reason, &event["promptFeedback"]["blockReason"]),
            (&mut self.usage, &event["usageMetadata"]),
        ] {
            if !given.is_null() {
                latest.clone_from(given);
            }
        }
        self.parts.extend(items(&candidate["content"]["parts"]).cloned());
        Some(spoken(&candidate["content"]["parts"]))
    }

    fn kept(&self) -> String {
        json::text(self)
    }

    fn finish(self: Box<Self>) -> Option<Value> {
        (self.finish_reason.is_string() || self.block_reason.is_string()).then(|| {
            json!({
                "candidates": [{"content": {"parts": self.parts}, "finishReason": self.finish_reason}],
                "promptFeedback": {"blockReason": self.block_reason},
                "usageMetadata": self.usage,
            })
        })
    }
}

fn inline(media: &Media) -> Value {
    json!({"inlineData": {"mimeType": media.media_type, "data": media.base64}})
}

fn content(item: Item) -> Value {
    let with_id = |mut function: Value, id: Option<&str>| {
        if let Some(id) = id {
            function["id"] = id.into();
        }
        function
    };
    let (role, parts): (_, Value) = match item {
        Item::User(text, media) => {
            ("user", media.into_iter().map(inline).chain([json!({"text": text})]).collect())
        }
        // A stream may end with an empty part, which is refused unless it carries a signature.
        Item::Original(parts) => {
            ("model", items(parts).filter(|part| **part != json!({"text": ""})).cloned().collect())
        }
        Item::Plain { text, calls } => {
            let calls = calls.iter().map(|each| {
                let function =
                    with_id(json!({"name": each.name(), "args": each.call.arguments}), each.provider_id);
                json!({"functionCall": function, "thoughtSignature": FOREIGN_SIGNATURE})
            });
            ("model", (!text.is_empty()).then(|| json!({"text": text})).into_iter().chain(calls).collect())
        }
        Item::Results(results) => {
            let parts = results.iter().map(|result| {
                let each = &result.call;
                let response = json!({if result.is_error { "error" } else { "output" }: result.content});
                json!({"functionResponse": with_id(json!({"name": each.name(), "response": response}), each.provider_id)})
            });
            ("user", parts.collect())
        }
    };
    json!({"role": role, "parts": parts})
}

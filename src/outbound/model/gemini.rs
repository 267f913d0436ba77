//! Google's Gemini API.

use percent_encoding::utf8_percent_encode;
use serde_json::{Value, json};

use super::calls::{CallIds, take_call};
use super::history::{self, Item};
use super::{Reply, Request, Wire, items, objects_mut, tokens};
use crate::domain::http_action::RESERVED;
use crate::domain::profile::Model;
use crate::domain::transcript::ToolCall;
use crate::domain::usage::Usage;

/// Gemini demands a signature on each step's first call, and takes this for a call it did not make.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

pub struct Gemini;

impl Wire for Gemini {
    fn path(&self, model: &Model) -> String {
        let name = utf8_percent_encode(model.model.trim_start_matches("models/"), RESERVED);
        format!(
            "/models/{name}:{}",
            if model.stream { "streamGenerateContent?alt=sse" } else { "generateContent" }
        )
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-goog-api-key", "")
    }

    fn body(&self, request: &Request) -> Value {
        let mut body = json!({"systemInstruction": {"parts": [{"text": request.prompt.system}]}});
        body["contents"] = history::items(request).into_iter().map(content).collect();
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

    fn text_in(&self, event: &Value) -> Option<String> {
        let spoken =
            items(&event["candidates"][0]["content"]["parts"]).filter(|part| part["thought"] != true);
        Some(spoken.filter_map(|part| part["text"].as_str()).collect())
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        let last = |pointer| events.iter().rev().find_map(|event| event.pointer(pointer));
        if last("/promptFeedback/blockReason").is_some() {
            return events.last().cloned();
        }
        let parts: Value = events
            .iter()
            .flat_map(|event| items(&event["candidates"][0]["content"]["parts"]))
            .cloned()
            .collect();
        let candidate =
            json!({"content": {"parts": parts}, "finishReason": last("/candidates/0/finishReason")?});
        Some(json!({"candidates": [candidate], "usageMetadata": last("/usageMetadata")}))
    }

    fn read(&self, answer: Value, _: CallIds) -> Option<Reply> {
        let counts = &answer["usageMetadata"];
        let thoughts = tokens(&counts["thoughtsTokenCount"]);
        let usage = Usage {
            input_tokens: tokens(&counts["promptTokenCount"]),
            cached_input_tokens: tokens(&counts["cachedContentTokenCount"]),
            // Gemini's own count leaves the thoughts out.
            output_tokens: tokens(&counts["candidatesTokenCount"]) + thoughts,
            reasoning_output_tokens: thoughts,
            ..Usage::default()
        };
        if let Some(reason) = answer["promptFeedback"]["blockReason"].as_str() {
            return Some(Reply {
                usage,
                cut_short: Some(format!("the prompt was blocked for `{reason}`")),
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
        let text = items(&message)
            .filter(|part| part["thought"] != true)
            .filter_map(|part| part["text"].as_str())
            .collect();
        let cut_short = candidate["finishReason"].as_str().filter(|reason| *reason != "STOP");
        Some(Reply {
            message,
            text,
            calls,
            usage,
            cut_short: cut_short.map(|reason| format!("its finish reason is `{reason}`")),
        })
    }
}

fn content(item: Item) -> Value {
    let with_id = |mut function: Value, id: Option<&str>| {
        if let Some(id) = id {
            function["id"] = id.into();
        }
        function
    };
    let (role, parts): (_, Value) = match item {
        Item::User(text) => ("user", json!([{"text": text}])),
        Item::Original(parts) => ("model", parts.clone()),
        Item::Plain { text, calls } => {
            let calls = calls.iter().map(|each| {
                let function =
                    with_id(json!({"name": each.name(), "args": each.call.arguments}), each.provider_id);
                json!({"functionCall": function, "thoughtSignature": FOREIGN_SIGNATURE})
            });
            ("model", (!text.is_empty()).then(|| json!({"text": text})).into_iter().chain(calls).collect())
        }
        Item::Results(results) => {
            let parts = results.iter().map(|(each, result)| {
                let response = json!({if result.is_error { "error" } else { "output" }: result.content});
                json!({"functionResponse": with_id(json!({"name": each.name(), "response": response}), each.provider_id)})
            });
            ("user", parts.collect())
        }
    };
    json!({"role": role, "parts": parts})
}

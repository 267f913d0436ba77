//! Anthropic's Messages API, for a model whose thinking is bound to everything before it.

use serde_json::{Value, json};

use super::file::{File, IMAGE_TYPES, PDF_TYPE};
use super::format::{
    Checked, Conversation, Format, Request, Step, check_distinct, check_fields, check_name, list,
    named_event, parts, pieces, require, text,
};
use super::schema;
use super::turn::Turn;

const THOUGHT: &str = "Let me think about that.";
const IMAGE_BASE64_BYTES: usize = 5 << 20;
const IMAGE_PIXELS: u32 = 8000;

pub struct Anthropic;

impl Format for Anthropic {
    fn read(&self, request: &Request) -> Checked<Conversation> {
        let body = &request.body;
        text(body, "model")?;
        let has_version = request.headers.get("anthropic-version").is_some_and(|date| date == "2023-06-01");
        require(has_version, "The `anthropic-version` header is required.")?;
        require(body["max_tokens"].is_u64(), "`max_tokens` is required.")?;
        require(
            remove_cache_points(&mut body.clone()) <= 4,
            "At most four blocks may have `cache_control`.",
        )?;
        let schema = body["output_config"].get("format").map(schema::read_anthropic).transpose()?;
        let mut conversation = Conversation { schema, ..Conversation::default() };
        for block in blocks(&body["system"]) {
            conversation.system += &text(&block, "text")?;
        }
        for tool in list(&body["tools"]) {
            conversation.tools.push((text(tool, "name")?, tool["input_schema"].clone()));
        }
        let mut every_call_id = Vec::new();
        for (index, message) in list(&body["messages"]).iter().enumerate() {
            let content = blocks(&message["content"]);
            require(!content.is_empty(), format!("messages.{index} has no content."))?;
            if message["role"] == "assistant" {
                let call_ids = read_assistant(request, index, &content)?;
                every_call_id.extend(call_ids.clone());
                conversation.steps.push(Step::Assistant { call_ids });
            } else {
                require(message["role"] == "user", format!("messages.{index} has an unknown role."))?;
                read_user(&content, &mut conversation.steps)?;
            }
        }
        check_distinct(&every_call_id)?;
        Ok(conversation)
    }

    fn whole(&self, request: &Request, turn: &Turn) -> Value {
        let signature = signature(request, list(&request.body["messages"]).len(), THOUGHT);
        let mut content = vec![json!({"type": "thinking", "thinking": THOUGHT, "signature": signature})];
        if !turn.text.is_empty() {
            content.push(json!({"type": "text", "text": turn.text}));
        }
        content.extend(turn.calls.iter().enumerate().map(|(index, call)| {
            let id = request.call_id(index, call);
            json!({"type": "tool_use", "id": id, "name": call.name, "input": call.parsed_arguments()})
        }));
        let stop_reason = turn.stop_reason.unwrap_or(match (turn.out_of_tokens, turn.calls.is_empty()) {
            (true, _) => "max_tokens",
            (false, true) => "end_turn",
            (false, false) => "tool_use",
        });
        let tokens = turn.tokens;
        let usage = json!({
            "input_tokens": tokens.input - tokens.cached - tokens.cache_write,
            "cache_read_input_tokens": tokens.cached,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
        });
        json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason, "usage": usage})
    }

    fn stream(&self, request: &Request, turn: &Turn) -> Vec<String> {
        let mut message = self.whole(request, turn);
        let content = std::mem::replace(&mut message["content"], json!([]));
        let stop_reason = message["stop_reason"].take();
        message["usage"]["output_tokens"] = 1.into();
        let mut events = vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
        let mut calls = turn.calls.iter();
        for (index, block) in list(&content).iter().enumerate() {
            let (emptied, kind, field, whole) = match block["type"].as_str().unwrap() {
                "thinking" => {
                    (json!({"thinking": "", "signature": ""}), "thinking_delta", "thinking", THOUGHT)
                }
                "text" => (json!({"text": ""}), "text_delta", "text", turn.text.as_str()),
                _ => (
                    json!({"input": {}}),
                    "input_json_delta",
                    "partial_json",
                    &*calls.next().unwrap().arguments,
                ),
            };
            let mut opened = block.as_object().unwrap().clone();
            opened.extend(emptied.as_object().unwrap().clone());
            events.push(json!({"type": "content_block_start", "index": index, "content_block": opened}));
            let signed = block.get("signature").map(|it| json!({"type": "signature_delta", "signature": it}));
            let deltas =
                pieces(whole).into_iter().map(|piece| json!({"type": kind, field: piece})).chain(signed);
            events.extend(
                deltas.map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
            );
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let usage = json!({"output_tokens": turn.tokens.output, "input_tokens": null});
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}));
        events.push(json!({"type": "message_stop"}));
        events.into_iter().map(named_event).collect()
    }

    fn refusal(&self, message: &str) -> Value {
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}})
    }

    fn too_long(&self) -> Value {
        self.refusal("prompt is too long: 200001 tokens > 200000 maximum")
    }
}

fn blocks(content: &Value) -> Vec<Value> {
    if content.is_string() { vec![json!({"type": "text", "text": content})] } else { list(content).to_vec() }
}

fn read_user(content: &[Value], steps: &mut Vec<Step>) -> Checked {
    let follows_assistant = matches!(steps.last(), Some(Step::Assistant { .. }));
    for block in content {
        steps.push(if block["type"] == "tool_result" {
            require(follows_assistant, "All results must be in the message right after their calls.")?;
            let parts = parts(block, "content", read_block)?;
            require(
                block["is_error"] != true || parts.iter().all(|part| matches!(part, Step::User(_))),
                "tool_result: all content must be type `text` if `is_error` is true",
            )?;
            Step::result(text(block, "tool_use_id")?, parts)
        } else {
            read_block(block)?
        });
    }
    Ok(())
}

fn read_block(block: &Value) -> Checked<Step> {
    let source = &block["source"];
    let decode = |supported| {
        check_fields(source, "type media_type data")?;
        require(source["type"] == "base64", "A source's `type` must be `base64`.")?;
        File::decode(&text(source, "media_type")?, &text(source, "data")?, supported)
    };
    match text(block, "type")?.as_str() {
        "text" => Ok(Step::User(text(block, "text")?)),
        "image" => {
            check_fields(block, "type source cache_control")?;
            let size = source["data"].as_str().map_or(0, str::len);
            require(size <= IMAGE_BASE64_BYTES, format!("image exceeds 5 MB maximum: {size} bytes"))?;
            let image = decode(IMAGE_TYPES)?;
            let fits = image.pixels().is_none_or(|pixels| pixels <= IMAGE_PIXELS);
            require(fits, "At least one of the image dimensions exceed max allowed size: 8000 pixels")?;
            Ok(Step::File(image))
        }
        "document" => {
            check_fields(block, "type source title context citations cache_control")?;
            Ok(Step::File(File { name: block["title"].as_str().map(Into::into), ..decode(PDF_TYPE)? }))
        }
        kind => Err(format!("The block type `{kind}` is unknown.")),
    }
}

fn read_assistant(request: &Request, index: usize, content: &[Value]) -> Checked<Vec<String>> {
    let is_results = |message: &Value| message["content"][0]["type"] == "tool_result";
    let later = &list(&request.body["messages"])[index..];
    let still_working = later.iter().all(|message| message["role"] == "assistant" || is_results(message));
    let mut call_ids = Vec::new();
    for block in content {
        match text(block, "type")?.as_str() {
            "thinking" => require(
                block["signature"] == signature(request, index, &text(block, "thinking")?),
                format!("messages.{index}: the thinking block is bound to a different conversation."),
            )?,
            "tool_use" => {
                let id = text(block, "id")?;
                check_name(&id)?;
                check_name(&text(block, "name")?)?;
                require(block["input"].is_object(), "A call's `input` must be an object.")?;
                require(
                    content[0]["type"] == "thinking" || !(still_working && request.issued(&id)),
                    format!("messages.{index} must start with its thinking block."),
                )?;
                call_ids.push(id);
            }
            _ => drop(text(block, "text")?),
        }
    }
    Ok(call_ids)
}

fn signature(request: &Request, earlier_messages: usize, thought: &str) -> String {
    let body = &request.body;
    let mut bound =
        json!([body["system"], body["tools"], list(&body["messages"])[..earlier_messages], thought]);
    remove_cache_points(&mut bound);
    request.sign(&bound.to_string())
}

/// Returns how many there were.
fn remove_cache_points(value: &mut Value) -> usize {
    match value {
        Value::Array(items) => items.iter_mut().map(remove_cache_points).sum(),
        Value::Object(fields) => {
            usize::from(fields.shift_remove("cache_control").is_some())
                + fields.values_mut().map(remove_cache_points).sum::<usize>()
        }
        _ => 0,
    }
}

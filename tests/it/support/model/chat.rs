//! Chat Completions, with the signature that Gemini's compatible endpoint puts on a Turn's first call.

use serde_json::{Value, json};

use super::file::{File, IMAGE_TYPES};
use super::format::{
    Checked, Conversation, Format, Request, Step, check_argument_text, check_distinct, check_fields,
    check_name, list, parts, pieces, require, text,
};
use super::gemini::FOREIGN_SIGNATURE;
use super::schema;
use super::turn::Turn;

pub struct Chat;

impl Format for Chat {
    fn read(&self, request: &Request) -> Checked<Conversation> {
        let body = &request.body;
        text(body, "model")?;
        require(
            body["stream_options"].is_null() || request.is_streamed(),
            "`stream_options` needs `stream`.",
        )?;
        let schema = body.get("response_format").map(read_response_format).transpose()?.flatten();
        let mut conversation = Conversation { schema, ..Conversation::default() };
        for tool in list(&body["tools"]) {
            require(tool["type"] == "function", "A tool's `type` must be `function`.")?;
            conversation
                .tools
                .push((text(&tool["function"], "name")?, tool["function"]["parameters"].clone()));
        }
        for message in list(&body["messages"]) {
            match text(message, "role")?.as_str() {
                "system" | "developer" => conversation.system += &text(message, "content")?,
                "user" => conversation.steps.extend(parts(message, "content", read_part)?),
                "assistant" => conversation.steps.push(read_assistant(request, message)?),
                "tool" => {
                    let parts = parts(message, "content", read_part)?;
                    let is_text = parts.iter().all(|part| matches!(part, Step::User(_)));
                    require(is_text, "Image URLs are only allowed for messages with role 'user'.")?;
                    conversation.steps.push(Step::result(text(message, "tool_call_id")?, parts));
                }
                role => return Err(format!("The role `{role}` is unknown.")),
            }
        }
        Ok(conversation)
    }

    fn whole(&self, request: &Request, turn: &Turn) -> Value {
        let content = (!turn.text.is_empty()).then_some(&turn.text);
        let mut message = json!({"role": "assistant", "content": content, "refusal": null});
        if !turn.calls.is_empty() {
            message["tool_calls"] = calls(request, turn).into();
        }
        if let Some(thought) = turn.thought {
            message["reasoning_details"] =
                json!([detail(thought, &request.sign(thought)), encrypted_detail()]);
        }
        let mut choice = json!({"index": 0, "message": message, "finish_reason": finish_reason(turn)});
        if let Some(error) = &turn.choice_error {
            choice["error"] = error.clone();
        }
        json!({"object": "chat.completion", "choices": [choice], "usage": usage(turn)})
    }

    fn stream(&self, request: &Request, turn: &Turn) -> Vec<String> {
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        if let Some(thought) = turn.thought {
            let unsigned = pieces(thought).into_iter().map(|piece| detail(&piece, ""));
            let details = unsigned.chain([detail("", &request.sign(thought)), encrypted_detail()]);
            deltas.extend(details.map(|detail| json!({"reasoning_details": [detail]})));
        }
        deltas.extend(pieces(&turn.text).iter().map(|piece| json!({"content": piece})));
        for (position, mut call) in calls(request, turn).into_iter().enumerate() {
            let index = if turn.reuses_index { 0 } else { position };
            call["index"] = index.into();
            call["function"]["arguments"] = "".into();
            deltas.push(json!({"tool_calls": [call]}));
            for piece in pieces(&turn.calls[position].arguments) {
                let mut delta = if turn.repeats_names { call.clone() } else { json!({"index": index}) };
                delta["function"]["arguments"] = piece.into();
                deltas.push(json!({"tool_calls": [delta]}));
            }
            deltas.extend(turn.repeats_names.then(|| json!({"tool_calls": [call]})));
        }
        let chunk = |delta: Value, finish_reason: Option<&str>| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}], "usage": null});
        let mut chunks: Vec<Value> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
        let mut last = chunk(json!({}), Some(finish_reason(turn)));
        if let Some(error) = &turn.choice_error {
            last["choices"][0]["error"] = error.clone();
        }
        chunks.push(last);
        if request.body["stream_options"]["include_usage"] == true {
            chunks.push(json!({"choices": [], "usage": usage(turn)}));
        }
        chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).chain(["data: [DONE]\n\n".into()]).collect()
    }
}

fn read_response_format(format: &Value) -> Checked<Option<Value>> {
    check_fields(format, "type json_schema")?;
    if format["type"] == "text" || format["type"] == "json_object" {
        return Ok(None);
    }
    require(format["type"] == "json_schema", "The format's `type` is unknown.")?;
    check_fields(&format["json_schema"], "name description schema strict")?;
    schema::read_openai(&format["json_schema"]).map(Some)
}

fn read_part(part: &Value) -> Checked<Step> {
    let kind = text(part, "type")?;
    check_fields(part, &format!("type {kind}"))?;
    let inner = &part[&kind];
    match kind.as_str() {
        "text" => Ok(Step::User(text(part, "text")?)),
        "image_url" => {
            check_fields(inner, "url detail")?;
            File::from_data_url(inner, "url", IMAGE_TYPES).map(Step::File)
        }
        "file" => {
            check_fields(inner, "filename file_data")?;
            File::from_file_data(inner).map(Step::File)
        }
        _ => Err(format!("The part type `{kind}` is unknown.")),
    }
}

fn read_assistant(request: &Request, message: &Value) -> Checked<Step> {
    require(message["tool_calls"] != json!([]), "`tool_calls` must not be empty.")?;
    let calls = list(&message["tool_calls"]);
    if calls.is_empty() {
        text(message, "content")?;
    }
    for detail in list(&message["reasoning_details"]).iter().filter(|it| it["type"] == "reasoning.text") {
        require(detail["signature"] == request.sign(&text(detail, "text")?), "Invalid `signature`.")?;
    }
    let mut call_ids = Vec::new();
    for call in calls {
        let id = text(call, "id")?;
        require(call["type"] == "function", "A call's `type` must be `function`.")?;
        check_name(&text(&call["function"], "name")?)?;
        check_argument_text(&call["function"])?;
        let signature = &call["extra_content"]["google"]["thought_signature"];
        if signature.is_null() {
            let needs_one = call_ids.is_empty() && request.issued(&id);
            require(!needs_one, "Function call is missing a thought_signature in functionCall parts.")?;
        } else if id.starts_with("mock_") {
            require(
                *signature == request.sign(&id) || signature == FOREIGN_SIGNATURE,
                "Corrupted thought signature.",
            )?;
        }
        call_ids.push(id);
    }
    check_distinct(&call_ids)?;
    Ok(Step::Assistant { call_ids })
}

fn detail(thought: &str, signature: &str) -> Value {
    json!({"type": "reasoning.text", "index": 0, "text": thought, "signature": signature})
}

fn encrypted_detail() -> Value {
    json!({"type": "reasoning.encrypted", "index": 0, "data": "sealed"})
}

fn opaque(request: &Request, call_id: &str) -> Value {
    json!({"google": {"thought_signature": request.sign(call_id)}})
}

fn calls(request: &Request, turn: &Turn) -> Vec<Value> {
    let calls = turn.calls.iter().enumerate().map(|(index, call)| {
        let id = request.call_id(index, call);
        let function = json!({"name": call.name, "arguments": call.arguments});
        let mut written = json!({"id": id, "type": "function", "function": function});
        if index == 0 {
            written["extra_content"] = opaque(request, &id);
        }
        written
    });
    calls.collect()
}

fn finish_reason(turn: &Turn) -> &'static str {
    turn.stop_reason.unwrap_or(match (turn.out_of_tokens, turn.calls.is_empty()) {
        (true, _) => "length",
        (false, true) => "stop",
        (false, false) => "tool_calls",
    })
}

fn usage(turn: &Turn) -> Value {
    let tokens = turn.tokens;
    json!({
        "prompt_tokens": tokens.input,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.output,
        "prompt_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.cache_write},
        "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
    })
}

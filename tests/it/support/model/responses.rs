//! OpenAI's Responses API. The mock stores nothing, so reasoning must come back encrypted.

use serde_json::{Value, json};

use super::file::{File, IMAGE_TYPES};
use super::format::{
    Checked, Conversation, Format, Request, Step, check_argument_text, check_distinct, check_fields,
    check_name, list, named_event, parts, pieces, require, text,
};
use super::schema;
use super::turn::Turn;

pub struct Responses;

impl Format for Responses {
    fn read(&self, request: &Request) -> Checked<Conversation> {
        let body = &request.body;
        text(body, "model")?;
        let system = body["instructions"].as_str().unwrap_or_default().to_owned();
        require(body["response_format"].is_null(), "This parameter has moved to 'text.format'.")?;
        let schema = body["text"].get("format").map(read_text_format).transpose()?.flatten();
        let mut conversation = Conversation { system, schema, ..Conversation::default() };
        for tool in list(&body["tools"]) {
            require(tool["type"] == "function", "A tool's `type` must be `function`.")?;
            conversation.tools.push((text(tool, "name")?, tool["parameters"].clone()));
        }
        let mut has_reasoning = false;
        for item in list(&body["input"]) {
            let steps = &mut conversation.steps;
            match (item["type"].as_str().unwrap_or("message"), item["role"].as_str()) {
                ("message", Some("user")) => {
                    let has_detail =
                        |part: &Value| part["type"] != "input_image" || part["detail"].is_string();
                    require(list(&item["content"]).iter().all(has_detail), "`detail` is required.")?;
                    steps.extend(parts(item, "content", read_part)?);
                    has_reasoning = false;
                }
                ("function_call_output", _) => {
                    steps.push(Step::result(text(item, "call_id")?, parts(item, "output", read_part)?));
                    has_reasoning = false;
                }
                ("reasoning", _) => {
                    let signature = request.sign(&text(item, "id")?);
                    require(item["encrypted_content"] == signature, "The reasoning could not be decrypted.")?;
                    has_reasoning = true;
                }
                _ => {
                    require(
                        has_reasoning || item["id"].is_null(),
                        "An item came without its reasoning item.",
                    )?;
                    read_output(item, steps)?;
                }
            }
        }
        Ok(conversation)
    }

    fn whole(&self, request: &Request, turn: &Turn) -> Value {
        let tokens = turn.tokens;
        json!({
            "object": "response",
            "status": status(turn),
            "error": null,
            "incomplete_details": why_incomplete(turn).map(|reason| json!({"reason": reason})),
            "output": output(request, turn),
            "usage": {
                "input_tokens": tokens.input,
                "output_tokens": tokens.output,
                "total_tokens": tokens.input + tokens.output,
                "input_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.cache_write},
                "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
            },
        })
    }

    fn stream(&self, request: &Request, turn: &Turn) -> Vec<String> {
        let started = json!({"status": "in_progress", "error": null, "output": []});
        let mut events = vec![json!({"type": "response.created", "response": started})];
        for (index, item) in output(request, turn).iter().enumerate() {
            let opened = json!({"type": item["type"], "id": item["id"], "phase": item["phase"], "status": "in_progress"});
            events.push(json!({"type": "response.output_item.added", "output_index": index, "item": opened}));
            for (kind, field) in [
                ("response.output_text.delta", &item["content"][0]["text"]),
                ("response.function_call_arguments.delta", &item["arguments"]),
            ] {
                let pieces = pieces(field.as_str().unwrap_or_default());
                events.extend(
                    pieces.iter().map(|piece| json!({"type": kind, "output_index": index, "delta": piece})),
                );
            }
            events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
        }
        events.push(
            json!({"type": format!("response.{}", status(turn)), "response": self.whole(request, turn)}),
        );
        events.into_iter().map(named_event).collect()
    }
}

fn read_text_format(format: &Value) -> Checked<Option<Value>> {
    check_fields(format, "type name description schema strict")?;
    if format["type"] == "text" || format["type"] == "json_object" {
        return Ok(None);
    }
    require(format["type"] == "json_schema", "The format's `type` is unknown.")?;
    schema::read_openai(format).map(Some)
}

fn read_part(part: &Value) -> Checked<Step> {
    match text(part, "type")?.as_str() {
        "input_text" => Ok(Step::User(text(part, "text")?)),
        "input_image" => {
            check_fields(part, "type image_url detail")?;
            File::from_data_url(part, "image_url", IMAGE_TYPES).map(Step::File)
        }
        "input_file" => {
            check_fields(part, "type filename file_data detail")?;
            File::from_file_data(part).map(Step::File)
        }
        kind => Err(format!("The part type `{kind}` is unknown.")),
    }
}

/// Neighbouring output items make up one step.
fn read_output(item: &Value, steps: &mut Vec<Step>) -> Checked {
    let mut call_ids = match steps.pop_if(|step| matches!(step, Step::Assistant { .. })) {
        Some(Step::Assistant { call_ids }) => call_ids,
        _ => Vec::new(),
    };
    if item["type"] == "function_call" {
        check_name(&text(item, "name")?)?;
        check_argument_text(item)?;
        call_ids.push(text(item, "call_id")?);
        check_distinct(&call_ids)?;
    } else {
        require(item["role"] == "assistant", format!("The input item {item} is unknown."))?;
        for part in list(&item["content"]) {
            require(part["type"] == "output_text", "The assistant's parts must be `output_text`.")?;
            text(part, "text")?;
        }
    }
    steps.push(Step::Assistant { call_ids });
    Ok(())
}

fn why_incomplete(turn: &Turn) -> Option<&'static str> {
    turn.stop_reason.or(turn.out_of_tokens.then_some("max_output_tokens"))
}

fn status(turn: &Turn) -> &'static str {
    if why_incomplete(turn).is_some() { "incomplete" } else { "completed" }
}

fn output(request: &Request, turn: &Turn) -> Vec<Value> {
    let id = format!("rs_{}", request.number);
    let mut output = vec![json!({"type": "reasoning", "id": id, "summary": []})];
    if list(&request.body["include"]).contains(&json!("reasoning.encrypted_content")) {
        output[0]["encrypted_content"] = request.sign(&id).into();
    }
    let said = [("commentary", turn.commentary.unwrap_or_default()), ("final_answer", &turn.text)];
    for (phase, text) in said.into_iter().filter(|(_, text)| !text.is_empty()) {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        let id = format!("msg_{}_{phase}", request.number);
        output.push(
            json!({"type": "message", "id": id, "role": "assistant", "phase": phase, "content": content}),
        );
    }
    output.extend(turn.calls.iter().enumerate().map(|(index, call)| {
        json!({
            "type": "function_call",
            "id": format!("fc_{}_{index}", request.number),
            "call_id": request.call_id(index, call),
            "name": call.name,
            "arguments": call.arguments,
        })
    }));
    output
}

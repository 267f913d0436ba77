//! Gemini's generateContent. Calls have no ids here, so results pair with them by name.

use serde_json::{Value, json};

use super::file::File;
use super::format::{
    Checked, Conversation, Format, Request, Step, check_fields, check_name, list, pieces, require, text,
};
use super::schema;
use super::turn::Turn;

pub const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";
const FILE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp", "application/pdf"];

pub struct Gemini;

impl Format for Gemini {
    fn read(&self, request: &Request) -> Checked<Conversation> {
        let (body, target) = (&request.body, request.uri.to_string());
        let is_known =
            target.ends_with(":generateContent") || target.ends_with(":streamGenerateContent?alt=sse");
        require(is_known, format!("`{target}` names no method."))?;
        require(body["stream"].is_null() && body["messages"].is_null(), "The request has unknown fields.")?;
        let config = &body["generationConfig"];
        let schema = config.get("responseJsonSchema").map(|_| schema::read_gemini(config)).transpose()?;
        let mut conversation = Conversation { schema, ..Conversation::default() };
        for part in list(&body["systemInstruction"]["parts"]) {
            conversation.system += &text(part, "text")?;
        }
        for tool in list(&body["tools"]).iter().flat_map(|tools| list(&tools["functionDeclarations"])) {
            let name = text(tool, "name")?;
            require(name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'), "A name starts badly.")?;
            conversation.tools.push((name, tool["parametersJsonSchema"].clone()));
        }
        for content in list(&body["contents"]) {
            let parts = list(&content["parts"]);
            require(!parts.is_empty(), "`parts` must not be empty.")?;
            match text(content, "role")?.as_str() {
                "model" => conversation.steps.push(read_model(request, parts)?),
                "user" => read_user(parts, &mut conversation.steps)?,
                role => return Err(format!("The role `{role}` is unknown.")),
            }
        }
        Ok(conversation)
    }

    fn whole(&self, request: &Request, turn: &Turn) -> Value {
        let said = (!turn.text.is_empty()).then(|| json!({"text": turn.text}));
        last_chunk(said.into_iter().chain(calls(request, turn)).collect(), turn)
    }

    fn stream(&self, request: &Request, turn: &Turn) -> Vec<String> {
        let said = pieces(&turn.text).into_iter().map(|piece| json!({"text": piece}));
        let mut parts: Vec<Value> = said.chain(calls(request, turn)).collect();
        // A real stream often ends with an empty part.
        let last = last_chunk(parts.pop().into_iter().chain([json!({"text": ""})]).collect(), turn);
        let chunks =
            parts.iter().map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}));
        chunks.chain([last]).map(|chunk| format!("data: {chunk}\r\n\r\n")).collect()
    }

    fn refusal(&self, message: &str) -> Value {
        json!({"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}})
    }

    fn too_long(&self) -> Value {
        self.refusal(
            "The input token count (1048577) exceeds the maximum number of tokens allowed (1048576).",
        )
    }
}

fn read_user(parts: &[Value], steps: &mut Vec<Step>) -> Checked {
    let follows_model = matches!(steps.last(), Some(Step::Assistant { .. }));
    let has = |field| parts.iter().any(|part| part.get(field).is_some());
    // Some models take the two together. Others refuse, and do not say why.
    require(!(has("functionResponse") && has("inlineData")), "Request contains an invalid argument.")?;
    for part in parts {
        let Some(result) = part.get("functionResponse") else {
            steps.push(read_part(part)?);
            continue;
        };
        require(follows_model, "All results must be in the content right after their calls.")?;
        let content = text(&result["response"], "output").or_else(|_| text(&result["response"], "error"))?;
        steps.push(Step::Result { call_id: text(result, "name")?, content, files: Vec::new() });
    }
    Ok(())
}

fn read_part(part: &Value) -> Checked<Step> {
    let Some(blob) = part.get("inlineData") else { return Ok(Step::User(text(part, "text")?)) };
    check_fields(part, "inlineData")?;
    check_fields(blob, "mimeType data")?;
    File::decode(&text(blob, "mimeType")?, &text(blob, "data")?, FILE_TYPES).map(Step::File)
}

fn read_model(request: &Request, parts: &[Value]) -> Checked<Step> {
    let mut call_ids = Vec::new();
    for part in parts {
        let Some(call) = part.get("functionCall") else {
            text(part, "text")?;
            continue;
        };
        let (name, signature) = (text(call, "name")?, &part["thoughtSignature"]);
        check_name(&name)?;
        require(call.get("args").is_none_or(Value::is_object), "A call's `args` must be an object.")?;
        require(
            !call_ids.is_empty() || *signature == sign(request, &name) || signature == FOREIGN_SIGNATURE,
            format!("The call of `{name}` is missing its thought signature."),
        )?;
        call_ids.push(name);
    }
    Ok(Step::Assistant { call_ids })
}

/// Tied to the call's name, but not to the punctuation that a client may have to mend.
fn sign(request: &Request, name: &str) -> String {
    request.sign(&name.replace(|c: char| !c.is_ascii_alphanumeric(), ""))
}

fn calls(request: &Request, turn: &Turn) -> Vec<Value> {
    let parts = turn.calls.iter().enumerate().map(|(index, call)| {
        let mut part = json!({"functionCall": {"name": call.name}});
        if !call.arguments.is_empty() {
            part["functionCall"]["args"] = call.parsed_arguments();
        }
        if index == 0 {
            part["thoughtSignature"] = sign(request, &call.name).into();
        }
        part
    });
    parts.collect()
}

fn last_chunk(parts: Vec<Value>, turn: &Turn) -> Value {
    let tokens = turn.tokens;
    let finish_reason = turn.stop_reason.unwrap_or(if turn.out_of_tokens { "MAX_TOKENS" } else { "STOP" });
    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish_reason}],
        "usageMetadata": {
            "promptTokenCount": tokens.input,
            "cachedContentTokenCount": tokens.cached,
            "candidatesTokenCount": tokens.output - tokens.reasoning,
            "thoughtsTokenCount": tokens.reasoning,
            "totalTokenCount": tokens.input + tokens.output,
        },
    })
}

//! Actions that are tools of an MCP server, each pinned to the definition that was imported.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::http_action::{HttpAction, HttpAuth, HttpMethod, check_header};
use super::manifest::{Action, Manifest};
use crate::domain::common::error::{Error, Result};
use crate::domain::common::{json, limits};
use crate::scrub::without_image_data;

const HEADER_MARK: &str = "x-mcp-header";
/// The field that is added to structured content for what else the result says.
const CONTENT_FIELD: &str = "mcp_content";

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct McpAction {
    pub url: String,
    /// The tool's name at the server.
    pub tool: String,
    /// Of its definition. A call is refused once the server's differs.
    pub digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth: Option<HttpAuth>,
    /// The server's annotations. They are shown, and decide nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub hints: Option<Value>,
}

impl McpAction {
    pub fn endpoint(&self) -> HttpAction {
        HttpAction::plain(HttpMethod::Post, &self.url, self.auth.clone())
    }

    pub fn params(&self, arguments: &Value) -> Value {
        json!({"name": self.tool, "arguments": arguments})
    }

    pub fn check(&self, field: &str, action: &Action, manifest: &Manifest) -> Result<()> {
        self.endpoint().check(field, action, manifest)?;
        marked_headers(&action.input_schema).map(drop)
    }
}

/// Covers all that the server says of a tool, but for icons and protocol metadata.
pub fn digest(tool: &Value) -> String {
    let fields = tool
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| !matches!(name.as_str(), "_meta" | "icons"));
    json::rounded_digest(&fields.collect::<std::collections::BTreeMap<_, _>>())
}

/// Each header that the schema asks for, with the JSON Pointer of its argument.
fn marked_headers(schema: &Value) -> Result<Vec<(String, String)>> {
    let invalid = || {
        Error::malformed(format!(
            "Each `{HEADER_MARK}` must be a distinct header name, on a string, integer or boolean property."
        ))
    };
    let (mut found, mut open) = (Vec::<(String, String)>::new(), vec![(String::new(), schema)]);
    while let Some((pointer, schema)) = open.pop() {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
            if let Some(mark) = property.get(HEADER_MARK) {
                let header = format!(
                    "mcp-param-{}",
                    mark.as_str().filter(|name| !name.is_empty()).ok_or_else(invalid)?.to_ascii_lowercase()
                );
                let is_primitive =
                    matches!(property["type"].as_str(), Some("string" | "integer" | "boolean"));
                if !is_primitive
                    || check_header("", &header, "").is_err()
                    || found.iter().any(|(known, _)| *known == header)
                {
                    return Err(invalid());
                }
                found.push((header, pointer.clone()));
            }
            open.push((pointer, property));
        }
    }
    let marks = schema.to_string().matches(&format!("\"{HEADER_MARK}\":")).count();
    if marks == found.len() { Ok(found) } else { Err(invalid()) }
}

/// The headers that the newest protocol repeats a call's name and marked arguments in.
pub fn call_headers(tool: &str, schema: &Value, arguments: &Value) -> Vec<(String, String)> {
    let marked = marked_headers(schema).unwrap_or_default().into_iter();
    let given = marked.filter_map(|(name, pointer)| {
        Some((name, json::plain(arguments.pointer(&pointer).filter(|value| !value.is_null())?)))
    });
    let safe = |text: String| {
        let is_plain = text.chars().all(|c| c.is_ascii_graphic() || c == ' ')
            && text.trim() == text
            && !text.starts_with("=?base64?");
        if is_plain { text } else { format!("=?base64?{}?=", STANDARD.encode(text)) }
    };
    given.chain([("mcp-name".into(), tool.into())]).map(|(name, text)| (name, safe(text))).collect()
}

/// A result's output, and any content that says more than its structured content does.
pub fn output(result: &Value) -> (Value, Option<Value>) {
    let parts = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    let Some(structured) = result.get("structuredContent").filter(|value| !value.is_null()) else {
        return (content(parts.to_vec()), None);
    };
    // SDKs wrap what is not an object in a single field, and give a list one part for each item.
    let wrapped =
        structured.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    let repeats = |at: usize, text: &str| {
        let parsed = json::parse_lossy(text).map(|(value, _)| value);
        let forms = [Some(structured), wrapped, wrapped.unwrap_or(structured).get(at)];
        text.trim().is_empty()
            || forms.into_iter().flatten().any(|form| *form == text || Some(form) == parsed.as_ref())
    };
    let more = parts
        .iter()
        .enumerate()
        .filter(|(at, part)| !part["text"].as_str().is_some_and(|text| repeats(*at, text)));
    // Our SDKs put a function's images beside its output, with no type. They are no part of it.
    let more = more.filter(|(_, part)| part["type"] != "image" || part.get("mimeType").is_some());
    let more: Vec<_> = more.map(|(_, part)| part.clone()).collect();
    let has_images = parts.iter().any(|part| part["type"] == "image");
    let structured = if has_images { without_image_data(structured.clone()) } else { structured.clone() };
    (structured, (!more.is_empty()).then(|| content(more)))
}

/// An object's own fields stay where they are, since an undo may point at them.
pub fn joined(mut output: Value, more: Option<Value>) -> Value {
    let Some(more) = more else { return output };
    if !output.is_object() || output.get(CONTENT_FIELD).is_some() {
        output = json!({"output": output});
    }
    output[CONTENT_FIELD] = more;
    output
}

/// The bytes of a result's images.
pub fn images(result: &Value) -> Vec<Vec<u8>> {
    let parts = result["content"].as_array().into_iter().flatten().filter(|_| result["isError"] != true);
    let images = parts.filter_map(|part| {
        let (holder, data) = part.get("resource").map_or((part, "data"), |resource| (resource, "blob"));
        let media_type = holder["mimeType"].as_str().unwrap_or_default();
        (part["type"] == "image" || media_type.starts_with("image/")).then_some(())?;
        STANDARD.decode(holder[data].as_str()?).ok()
    });
    images
        .filter(|bytes| (1..=limits::ARTIFACT_BYTES).contains(&bytes.len()))
        .take(limits::IMAGES_PER_CALL)
        .collect()
}

/// Images and sound are only named here. A model is given the images apart.
fn content(mut parts: Vec<Value>) -> Value {
    if let Some(texts) = parts.iter().map(|part| part["text"].as_str()).collect::<Option<Vec<_>>>() {
        let text = texts.join("\n");
        return json::parse_lossy(&text)
            .map(|(value, _)| value)
            .filter(|value| value.is_object() || value.is_array())
            .unwrap_or(text.into());
    }
    for part in &mut parts {
        for pointer in ["/data", "/resource/blob"] {
            part.pointer_mut(pointer).into_iter().for_each(|bytes| *bytes = "(binary, left out)".into());
        }
    }
    parts.into()
}

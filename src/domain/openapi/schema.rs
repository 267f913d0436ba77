//! Lifts schemas out of a document, as plain JSON Schema that carries its own definitions.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{follow, target};
use crate::domain::json::{self, Object};
use crate::domain::limits;
use crate::domain::tool_schema::{modernise, walk};

const NOT_FOR_MODELS: &[&str] =
    &["example", "examples", "xml", "discriminator", "externalDocs", "nullable", "$schema", "$id"];
/// Descriptions are dropped to fit the limit, so somewhat more than it is worth reading.
const MOST_READ_BYTES: usize = 8 * limits::SCHEMA_BYTES;

pub struct Lifter<'a> {
    document: &'a Value,
    /// In a partial update, a default would overwrite what the caller left alone.
    keeps_defaults: bool,
    /// The name in `$defs` of each reference met.
    names: BTreeMap<String, String>,
    unread: Vec<String>,
    bytes: usize,
}

impl<'a> Lifter<'a> {
    pub fn new(document: &'a Value, keeps_defaults: bool) -> Self {
        Self { document, keeps_defaults, names: BTreeMap::new(), unread: Vec::new(), bytes: 0 }
    }

    pub fn lift(&mut self, schema: &Value) -> Result<Value, String> {
        self.bytes += schema.to_string().len();
        if self.bytes > MOST_READ_BYTES {
            return Err(format!("Its input schema passes the limit of {} bytes.", limits::SCHEMA_BYTES));
        }
        let mut lifted = if schema.is_null() { json::empty_object() } else { schema.clone() };
        walk(&mut lifted, &mut |keywords| self.convert(keywords));
        Ok(lifted)
    }

    fn convert(&mut self, keywords: &mut Object) {
        modernise(keywords);
        let is_nullable = keywords.get("nullable") == Some(&Value::Bool(true));
        keywords.retain(|name, _| !NOT_FOR_MODELS.contains(&name.as_str()) && !name.starts_with("x-"));
        if keywords.get("required").is_some_and(|required| !required.is_array()) {
            keywords.shift_remove("required");
        }
        if !self.keeps_defaults || !has_usable_default(keywords) {
            keywords.shift_remove("default");
        }
        drop_read_only(keywords);
        if let Some(Value::String(link)) = keywords.get_mut("$ref") {
            *link = format!("#/$defs/{}", self.name_of(link));
        }
        if is_nullable {
            admit_null(keywords);
        }
    }

    fn name_of(&mut self, link: &str) -> String {
        if let Some(name) = self.names.get(link) {
            return name.clone();
        }
        let mut name =
            link.rsplit('/').next().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while self.names.values().any(|taken| *taken == name) {
            name.push('_');
        }
        self.names.insert(link.into(), name.clone());
        self.unread.push(link.into());
        name
    }

    /// Adds all that the schema refers to, each once however often it recurs.
    pub fn complete(mut self, mut schema: Value) -> Result<Value, String> {
        while let Some(link) = self.unread.pop() {
            let found = target(self.document, &link)?;
            follow(self.document, found)?;
            let definition = self.lift(found)?;
            schema["$defs"][&self.names[&link]] = definition;
        }
        for room in [limits::SHORT_TEXT_BYTES / 4, 0] {
            if schema.to_string().len() > limits::SCHEMA_BYTES {
                walk(&mut schema, &mut |keywords| shorten(keywords, room));
            }
        }
        Ok(schema)
    }
}

/// Documents often give a default that their own schema refuses, which would fail every call.
fn has_usable_default(keywords: &Object) -> bool {
    let Some(default) = keywords.get("default").filter(|default| !default.is_null()) else { return false };
    let is_listed =
        keywords.get("enum").and_then(Value::as_array).is_none_or(|listed| listed.contains(default));
    is_listed
        && match keywords.get("type").and_then(Value::as_str) {
            Some("string") => default.is_string(),
            Some("integer" | "number") => default.is_number(),
            Some("boolean") => default.is_boolean(),
            Some("array") => default.is_array(),
            Some("object") => default.is_object(),
            _ => true,
        }
}

fn drop_read_only(keywords: &mut Object) {
    let Some(Value::Object(properties)) = keywords.get_mut("properties") else { return };
    let read_only: Vec<Value> =
        properties.iter().filter(|(_, it)| it["readOnly"] == true).map(|(name, _)| json!(name)).collect();
    properties.retain(|_, property| property["readOnly"] != true);
    if let Some(Value::Array(required)) = keywords.get_mut("required") {
        required.retain(|name| !read_only.contains(name));
    }
}

fn admit_null(keywords: &mut Object) {
    let is_composed =
        ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|keyword| keywords.contains_key(*keyword));
    match keywords.get_mut("type") {
        Some(kind @ Value::String(_)) if !is_composed => {
            *kind = json!([kind, "null"]);
            if let Some(Value::Array(listed)) = keywords.get_mut("enum")
                && !listed.contains(&Value::Null)
            {
                listed.push(Value::Null);
            }
        }
        _ => *keywords = Object::from_iter([("anyOf".into(), json!([keywords, {"type": "null"}]))]),
    }
}

fn shorten(keywords: &mut Object, room: usize) {
    keywords.shift_remove("title");
    match keywords.get_mut("description") {
        Some(Value::String(text)) if room > 0 => text.truncate(text.floor_char_boundary(room)),
        _ => drop(keywords.shift_remove("description")),
    }
}

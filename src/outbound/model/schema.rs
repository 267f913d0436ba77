//! An `output_schema` as providers' own structured output takes it. The answer is checked against the original.

use serde_json::Value;

use super::items;

/// What OpenAI's strict mode and Anthropic both take.
const COMMON: &[&str] = &[
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "enum",
    "const",
    "anyOf",
    "$ref",
    "$defs",
    "definitions",
    "title",
    "description",
];
const BOUNDS: &[&str] = &[
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
];

/// Gives whether `visit` held for the schema and every one within it.
fn every(schema: &mut Value, visit: fn(&mut serde_json::Map<String, Value>) -> bool) -> bool {
    let Some(keywords) = schema.as_object_mut() else { return false };
    visit(keywords)
        && keywords.iter_mut().all(|(keyword, within)| match (keyword.as_str(), within) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().all(|one| every(one, visit))
            }
            ("anyOf", Value::Array(choices)) => choices.iter_mut().all(|one| every(one, visit)),
            ("items", one) => every(one, visit),
            _ => true,
        })
}

/// With each object closed, and only the keywords given. None if that would rule out what the schema is meant to allow.
fn narrowed(schema: &Value, visit: fn(&mut serde_json::Map<String, Value>) -> bool) -> Option<Value> {
    let mut copy = schema.clone();
    every(&mut copy, visit).then_some(copy)
}

fn close(keywords: &mut serde_json::Map<String, Value>, also_kept: &[&str]) -> bool {
    let is_open_map = keywords.contains_key("patternProperties")
        || keywords.get("additionalProperties").is_some_and(|more| *more != false);
    let has_lost_shape =
        ["allOf", "oneOf", "prefixItems"].iter().any(|keyword| keywords.contains_key(*keyword));
    keywords.retain(|keyword, _| COMMON.contains(&keyword.as_str()) || also_kept.contains(&keyword.as_str()));
    let is_object =
        keywords.get("type").is_some_and(|kind| kind == "object" || items(kind).any(|one| one == "object"));
    if is_object {
        keywords.insert("additionalProperties".into(), false.into());
    }
    let is_typed =
        ["type", "anyOf", "$ref", "enum", "const"].iter().any(|keyword| keywords.contains_key(*keyword));
    let is_mixed = keywords.contains_key("anyOf") && keywords.contains_key("type");
    is_typed
        && !is_mixed
        && !is_open_map
        && !has_lost_shape
        && is_object == keywords.contains_key("properties")
}

pub fn for_anthropic(schema: &Value) -> Option<Value> {
    narrowed(schema, |keywords| close(keywords, &[]))
}

/// Also says whether it is strict, which needs every property to be required.
pub fn for_openai(schema: &Value) -> (Value, bool) {
    let strict = narrowed(schema, |keywords| {
        let is_required =
            |name: &String| keywords.get("required").is_some_and(|names| items(names).any(|one| one == name));
        let mut names =
            keywords.get("properties").and_then(Value::as_object).into_iter().flat_map(|all| all.keys());
        let has_bare_link = !keywords.contains_key("$ref") || keywords.len() == 1;
        let has_items =
            keywords.get("type").is_none_or(|kind| kind != "array") || keywords.contains_key("items");
        names.all(is_required) && has_bare_link && has_items && close(keywords, BOUNDS)
    });
    strict.map_or_else(|| (schema.clone(), false), |strict| (strict, true))
}

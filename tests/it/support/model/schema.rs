//! The parts of JSON Schema that each provider takes for structured output.

use serde_json::Value;

use super::format::{Checked, check_fields, check_name, list, require, text};

const SHARED_KEYWORDS: &str = "$schema $id $comment $defs definitions $ref title description default examples \
    type enum const anyOf properties required additionalProperties items minItems format pattern";
const OPENAI_KEYWORDS: &str =
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength maxItems";
const SHARED_FORMATS: &str = "date-time time date duration email hostname ipv4 ipv6 uuid";

/// Reads the object that has `name`, `schema` and `strict`.
pub fn read_openai(format: &Value) -> Checked<Value> {
    let root = &format["schema"];
    let check = || {
        check_name(&text(format, "name")?)?;
        require(root["type"] == "object", "schema must be a JSON Schema of 'type: \"object\"'.")?;
        for schema in subschemas(root) {
            let has_items = !is_a(schema, "array") || schema.get("items").is_some();
            require(has_items, "array schema missing items.")?;
        }
        if format["strict"] != true {
            return Ok(());
        }
        require(root["anyOf"].is_null(), "'anyOf' is not permitted at the top level.")?;
        subschemas(root).into_iter().try_for_each(|schema| check_strict(root, schema))
    };
    check().map_err(|fault| format!("Invalid schema for response_format {}: {fault}", format["name"]))?;
    Ok(root.clone())
}

fn check_strict(root: &Value, schema: &Value) -> Checked {
    check_shared(root, schema, OPENAI_KEYWORDS, "")?;
    let is_alone = schema["$ref"].is_null() || keys(schema).count() == 1;
    require(is_alone, "$ref cannot have keywords.")?;
    let required = list(&schema["required"]);
    let is_listed = |name| required.iter().any(|it| it == name);
    require(
        keys(&schema["properties"]).all(is_listed) && keys(&schema["properties"]).count() == required.len(),
        "'required' is required to be supplied and to be an array including every key in properties.",
    )
}

pub fn read_anthropic(format: &Value) -> Checked<Value> {
    let root = &format["schema"];
    let check = || {
        check_fields(format, "type schema")?;
        require(format["type"] == "json_schema", "`type` must be `json_schema`.")?;
        subschemas(root).into_iter().try_for_each(|schema| check_anthropic(root, schema))?;
        require(!is_recursive(root, root, &[]), "Recursive schemas are not supported.")
    };
    check().map_err(|fault| format!("output_config.format.schema: {fault}"))?;
    Ok(root.clone())
}

fn check_anthropic(root: &Value, schema: &Value) -> Checked {
    check_shared(root, schema, "allOf", "uri")?;
    require(schema["minItems"].as_u64().is_none_or(|least| least <= 1), "'minItems' must be 0 or 1.")?;
    let is_mixed =
        schema["anyOf"].is_array() && !(schema["type"].is_null() && schema["properties"].is_null());
    require(!is_mixed, "'anyOf' is not supported beside 'type' or 'properties'.")?;
    let mut literals = list(&schema["enum"]).iter().chain(schema.get("const"));
    require(
        !literals.any(|it| it.is_object() || it.is_array()),
        "Complex types in enums are not supported.",
    )?;
    let pattern = schema["pattern"].as_str().unwrap_or_default();
    let is_complex =
        ["(?=", "(?!", "(?<=", "(?<!", r"\b", r"\B", r"\1"].iter().any(|it| pattern.contains(it));
    require(!is_complex, "The pattern uses an unsupported regex feature.")
}

/// Gemini ignores the keywords that it does not know.
pub fn read_gemini(config: &Value) -> Checked<Value> {
    let root = &config["responseJsonSchema"];
    require(
        config["responseMimeType"] == "application/json" && config["responseSchema"].is_null(),
        "response_json_schema needs the response mime type 'application/json', and no response_schema.",
    )?;
    for schema in subschemas(root).into_iter().filter(|schema| schema["$ref"].is_string()) {
        require(
            target(root, schema).is_some() && keys(schema).all(|keyword| keyword.starts_with('$')),
            "response_json_schema: a $ref must resolve, and have no other properties beside it.",
        )?;
    }
    Ok(root.clone())
}

fn check_shared(root: &Value, schema: &Value, more_keywords: &str, more_formats: &str) -> Checked {
    check_fields(schema, &format!("{SHARED_KEYWORDS} {more_keywords}"))?;
    let is_typed =
        ["type", "anyOf", "allOf", "$ref", "enum", "const"].iter().any(|it| schema.get(it).is_some());
    require(is_typed, "schema must have a 'type' key.")?;
    require(schema["$ref"].is_null() || target(root, schema).is_some(), "A $ref does not resolve.")?;
    require(
        !is_a(schema, "object") || schema["additionalProperties"] == false,
        "'additionalProperties' is required to be supplied and to be false.",
    )?;
    let mut formats = SHARED_FORMATS.split(' ').chain([more_formats]);
    let format = &schema["format"];
    require(format.is_null() || formats.any(|it| format == it), format!("{format} is not a valid format."))
}

fn is_recursive(root: &Value, from: &Value, followed: &[&Value]) -> bool {
    subschemas(from).into_iter().any(|schema| {
        target(root, schema).is_some_and(|next| {
            followed.contains(&&schema["$ref"])
                || is_recursive(root, next, &[followed, &[&schema["$ref"]]].concat())
        })
    })
}

/// The schema itself, and all those inside it.
fn subschemas(schema: &Value) -> Vec<&Value> {
    let named = ["properties", "$defs", "definitions"].into_iter().filter_map(|it| schema[it].as_object());
    let listed = ["anyOf", "allOf", "oneOf", "prefixItems"].into_iter().flat_map(|it| list(&schema[it]));
    let inner = named.flat_map(|by_name| by_name.values()).chain(listed).chain(schema.get("items"));
    std::iter::once(schema).chain(inner.flat_map(subschemas)).collect()
}

fn target<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

fn is_a(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind || list(&schema["type"]).iter().any(|it| it == kind)
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
}

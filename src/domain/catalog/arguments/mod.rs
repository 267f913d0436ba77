//! Turns a proposal's arguments into the one value that is shown, approved and sent.

pub mod defaults;
pub mod lenient;

use std::collections::HashSet;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::domain::common::error::{Error, Result};
use crate::domain::common::{json, limits};

const VIOLATIONS_SHOWN: usize = 5;

pub fn compile_schema(field: &str, schema: &Value) -> Result<Validator> {
    compile_schema_with(jsonschema::options(), field, schema)
}

pub fn compile_schema_with(
    options: jsonschema::ValidationOptions,
    field: &str,
    schema: &Value,
) -> Result<Validator> {
    json::check_object(field, schema, limits::SCHEMA_BYTES)?;
    check_numbers(schema)
        .and_then(|()| super::schema_cost::check_schema(schema))
        .map_err(|cause| Error::malformed(format!("`{field}` is not a usable JSON Schema: {cause}.")))?;
    options.offline().build(schema).map_err(|error| {
        Error::malformed(format!("`{field}` is not a usable JSON Schema: {}.", describe(&error)))
    })
}

/// The validator compares numbers as floats, so each must be within their range.
fn check_numbers(value: &Value) -> Result<(), String> {
    match value {
        Value::Number(number) if number.as_f64().is_none() => {
            Err(format!("the number {} is too large", json::clip(number.as_str(), limits::SHORT_TEXT_BYTES)))
        }
        Value::Array(items) => items.iter().try_for_each(check_numbers),
        Value::Object(fields) => fields.values().try_for_each(check_numbers),
        _ => Ok(()),
    }
}

/// A property written beside the schema's keywords, as when `properties` has been forgotten.
pub fn stray_property(schema: &Value) -> Option<&String> {
    const HOLD_SCHEMAS: &[&str] = &[
        "$defs",
        "additionalProperties",
        "const",
        "default",
        "definitions",
        "dependencies",
        "dependentSchemas",
        "else",
        "example",
        "if",
        "not",
        "patternProperties",
        "properties",
        "propertyNames",
        "then",
        "unevaluatedProperties",
    ];
    let is_stray = |name: &str, value: &Value| {
        value["type"].is_string() && !HOLD_SCHEMAS.contains(&name) && !name.starts_with("x-")
    };
    schema.as_object()?.iter().find(|(name, value)| is_stray(name, value)).map(|(name, _)| name)
}

fn describe(error: &jsonschema::ValidationError) -> String {
    let (place, cause) = (error.instance_path().to_string(), error.to_string());
    let cause = json::clip(&cause, limits::SHORT_TEXT_BYTES);
    if place.is_empty() { cause.to_owned() } else { format!("at {place}, {cause}") }
}

pub fn validate(schema: &Validator, value: &Value) -> Result<(), String> {
    check_numbers(value)?;
    let violations: Vec<_> =
        schema.iter_errors(value).take(VIOLATIONS_SHOWN).map(|error| describe(&error)).collect();
    if violations.is_empty() { Ok(()) } else { Err(violations.join("; ")) }
}

/// Leaves aside what is missing.
pub fn validate_given(schema: &Validator, value: &Value) -> Result<(), String> {
    let is_missing = |error: &ValidationError| matches!(error.kind(), ValidationErrorKind::Required { .. });
    check_numbers(value)?;
    schema.iter_errors(value).find(|error| !is_missing(error)).map_or(Ok(()), |error| Err(describe(&error)))
}

/// Reads what a model wrote. Nothing is repaired: a guess could run something nobody meant.
pub fn parse(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok(json::empty_object());
    }
    let value =
        json::parse(text).map_err(|error| error.message.replace("The text is", "The arguments are"))?;
    json::check_object("arguments", &value, limits::ARGUMENTS_BYTES).map_err(|error| error.message)?;
    Ok(value)
}

/// The schema, and those that always apply along with it.
pub fn parts<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let (mut found, mut seen, mut visited) = (vec![schema], HashSet::new(), 0);
    while let Some(&part) = found.get(visited) {
        let target = part["$ref"].as_str().and_then(|link| super::schema_cost::resolve(root, link).ok());
        let next = target.into_iter().chain(part["allOf"].as_array().into_iter().flatten());
        found.extend(
            next.filter(|next| !std::ptr::eq(*next, schema) && seen.insert(std::ptr::from_ref(*next))),
        );
        visited += 1;
    }
    found
}

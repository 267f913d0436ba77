//! Turns a proposal's arguments into the one value that is shown, approved and sent.

use std::collections::HashSet;

use jsonschema::Validator;
use serde_json::Value;

use super::error::{Error, Result};
use super::{json, limits};

/// Past this, a JSON number that is not a 64-bit integer has lost digits.
const EXACT_FLOATS: f64 = 9_007_199_254_740_992.0;
const VIOLATIONS_SHOWN: usize = 5;
/// How many `$ref` and `allOf` steps are followed in search of defaults.
const SCHEMA_HOPS: usize = 4;

pub fn compile_schema(field: &str, schema: &Value) -> Result<Validator> {
    json::check_object(field, schema, limits::SCHEMA_BYTES)?;
    super::schema_cost::check_schema(schema)
        .map_err(|cause| Error::malformed(format!("`{field}` is not a usable JSON Schema: {cause}.")))?;
    jsonschema::options().offline().build(schema).map_err(|error| {
        Error::malformed(format!("`{field}` is not a usable JSON Schema: {}.", describe(&error)))
    })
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
    let violations: Vec<_> =
        schema.iter_errors(value).take(VIOLATIONS_SHOWN).map(|error| describe(&error)).collect();
    if violations.is_empty() { Ok(()) } else { Err(violations.join("; ")) }
}

/// Reads what a model wrote. Nothing is repaired: a guess could run something nobody meant.
pub fn parse(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok(json::empty_object());
    }
    let value =
        serde_json::from_str(text).map_err(|error| format!("The arguments are not valid JSON: {error}."))?;
    json::check_object("arguments", &value, limits::ARGUMENTS_BYTES).map_err(|error| error.message)?;
    Ok(value)
}

/// Gives each number one spelling, so that `5`, `5.0` and `0.5e1` are the same request.
pub fn normalise(value: &mut Value) -> Result<(), String> {
    match value {
        Value::Number(number) if number.is_f64() => {
            let float = number.as_f64().unwrap_or_default();
            if float.abs() >= EXACT_FLOATS {
                return Err(format!("the number {number} is too large to be sent exactly"));
            }
            if float.fract() == 0.0 {
                *value = (float as i64).into();
            }
            Ok(())
        }
        Value::Array(items) => items.iter_mut().try_for_each(normalise),
        Value::Object(fields) => fields.values_mut().try_for_each(normalise),
        _ => Ok(()),
    }
}

/// Also refuses a value that would then cost too much to validate.
pub fn apply_defaults(schema: &Value, value: &mut Value) -> Result<(), String> {
    let mut steps_left = limits::SCHEMA_STEPS;
    fill(schema, vec![schema], value, &mut steps_left)
        .ok_or_else(|| format!("filling in defaults takes more than {} steps", limits::SCHEMA_STEPS))?;
    super::schema_cost::check(schema, value)
}

/// Visits each given value once, and never a default, which could ask for another without end.
fn fill<'a>(
    root: &'a Value,
    schemas: Vec<&'a Value>,
    value: &mut Value,
    steps_left: &mut usize,
) -> Option<()> {
    let mut all: Vec<_> = schemas.into_iter().flat_map(|schema| parts(root, schema)).collect();
    *steps_left = steps_left.checked_sub(all.len())?;
    let mut seen = HashSet::new();
    all.retain(|part| seen.insert(std::ptr::from_ref(*part)));
    match value {
        Value::Object(fields) => {
            for (name, given) in fields.iter_mut() {
                let own = all.iter().filter_map(|part| part["properties"].get(name));
                fill(root, own.collect(), given, steps_left)?;
            }
            for (name, property) in all.iter().filter_map(|part| part["properties"].as_object()).flatten() {
                let default = parts(root, property).into_iter().find_map(|part| part.get("default"));
                let default = default.filter(|_| !fields.contains_key(name));
                // Each byte that is added counts as a step.
                *steps_left =
                    steps_left.checked_sub(default.map_or(1, |it| name.len() + it.to_string().len()))?;
                fields.extend(default.map(|default| (name.clone(), default.clone())));
            }
        }
        Value::Array(items) => {
            let own: Vec<_> = all.iter().filter_map(|part| part.get("items")).collect();
            items.iter_mut().try_for_each(|item| fill(root, own.clone(), item, steps_left))?;
        }
        _ => {}
    }
    Some(())
}

/// The schema, and those that always apply along with it.
pub fn parts<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut found = vec![schema];
    let mut start = 0;
    for _ in 0..SCHEMA_HOPS {
        let reached = std::mem::replace(&mut start, found.len())..found.len();
        for index in reached {
            let part = found[index];
            let target = part["$ref"].as_str().and_then(|link| root.pointer(link.strip_prefix('#')?));
            for next in target.into_iter().chain(part["allOf"].as_array().into_iter().flatten()) {
                if !found.iter().any(|known| std::ptr::eq(*known, next)) {
                    found.push(next);
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_reach_nested_and_referenced_schemas() {
        let schema = json!({
            "properties": {"notify": {"default": true}, "lines": {"items": {"$ref": "#/$defs/line"}}},
            "$defs": {"line": {"properties": {"count": {"default": 1}, "next": {"$ref": "#/$defs/line"}}}}
        });
        let mut value = json!({"lines": [{}, {"count": 3, "next": {}}]});
        apply_defaults(&schema, &mut value).unwrap();
        assert_eq!(
            value,
            json!({"notify": true, "lines": [{"count": 1}, {"count": 3, "next": {"count": 1}}]})
        );
    }
}

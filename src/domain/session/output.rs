//! Typed answers: telling a model the schema, and reading what it writes.

use serde_json::Value;

use crate::domain::catalog::{arguments, schema_cost};
use crate::domain::common::{json, limits};

/// Follows the user's message. Not every provider has a field for a schema, and none has one for every schema.
pub fn request(schema: &Value) -> String {
    format!(
        "\n\n[Use tools as usual. Your final reply must be only JSON that is valid against this JSON Schema: {schema}]"
    )
}

pub fn correction(violations: &str) -> String {
    format!(
        "[That reply cannot be used: {violations}. Reply again, with only JSON that is valid against the schema. Repeat no call.]"
    )
}

/// The answer, and its text without any code fence.
pub fn read<'a>(schema: &Value, reply: &'a str) -> Result<(Value, &'a str), String> {
    let whole = reply.trim();
    let fenced = whole.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let text = fenced.map_or(whole, |code| code.trim_start_matches("json").trim_start_matches("JSON").trim());
    if text.len() > limits::OUTPUT_BYTES {
        return Err(format!("it passes the limit of {} bytes", limits::OUTPUT_BYTES));
    }
    let in_a_sentence =
        |message: String| message.replacen("The text", "it", 1).trim_end_matches('.').to_owned();
    let value = json::parse(text).map_err(|error| in_a_sentence(error.message))?;
    if json::depth(&value) > limits::JSON_DEPTH {
        return Err(format!("it has over {} levels", limits::JSON_DEPTH));
    }
    let options = jsonschema::options().should_validate_formats(true);
    let validator =
        arguments::compile_schema_with(options, "output_schema", schema).map_err(|error| error.message)?;
    schema_cost::check(schema, &value).and_then(|()| arguments::validate(&validator, &value))?;
    Ok((value, text))
}

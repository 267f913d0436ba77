//! JSON and text helpers: digests, tolerant reading and cutting.

use serde::Serialize;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::error::{Result, require};
use super::limits;
use super::names::check_size;

pub type Object = Map<String, Value>;

/// Our own types have string keys and no custom serializers, so they always serialize.
pub fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("domain types serialize")
}

/// For leaving a field out of a stored record. A Run's is written at each of its commits.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The API's spelling of a unit enum variant.
pub fn word(variant: &impl Serialize) -> String {
    text(variant).trim_matches('"').to_owned()
}

/// SHA-256 of the value with sorted keys, so that key order does not count.
pub fn digest(value: &impl Serialize) -> String {
    let mut value = serde_json::json!(value);
    value.sort_all_objects();
    sha256(value.to_string())
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A string as itself, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Checks free-form JSON from a request. Deeper values could not be read back from a record.
pub fn check_object(field: &str, value: &Value, limit: usize) -> Result<()> {
    require!(value.is_object(), "`{field}` must be an object.");
    require!(
        depth(value) <= limits::JSON_DEPTH,
        "`{field}` nests deeper than {} levels.",
        limits::JSON_DEPTH
    );
    check_size(field, value.to_string().len(), limit)
}

pub fn empty_object() -> Value {
    Value::Object(Object::new())
}

/// Cuts at a character boundary.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Reads JSON from outside, showing half a surrogate pair as U+FFFD. Also says if it had to.
pub fn parse_lossy(text: &str) -> Option<(Value, bool)> {
    let (value, replaced) = match serde_json::from_str(text) {
        Ok(value) => (value, false),
        Err(_) => (serde_json::from_str(&replace_lone_surrogates(text)).ok()?, true),
    };
    (depth(&value) <= 2 * limits::JSON_DEPTH).then_some((value, replaced))
}

fn replace_lone_surrogates(mut rest: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (kept, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (&rest[..12], 12),
            (Some(0xD800..=0xDFFF), _) => ("\\ufffd", 6),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended.push_str(kept);
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let read = parse_lossy(r#"["\ud83d", "\ud83d\ude00", "\\ud83d", "\u0000", "\ude00é"]"#);
        assert_eq!(read, Some((json!(["\u{fffd}", "😀", "\\ud83d", "\0", "\u{fffd}é"]), true)));
    }
}

//! JSON and text helpers: digests, bounded reading and cutting.

use std::convert::Infallible;

use serde::Serialize;
use serde_json::{Map, Number, Value};
use sha2::{Digest, Sha256};

use super::decimal::{as_double, nearest_double};
use super::error::{Error, Result, require};
use super::limits;
use super::names::check_size;

pub type Object = Map<String, Value>;

/// serde_json reads an object with such a key as a number, or as further JSON.
pub(super) const RESERVED_KEYS: &str = "$serde_json::private::";
/// serde_json reads no deeper than this.
const PARSER_DEPTH: usize = 128;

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

/// SHA-256 of the value, in which neither the order of keys nor the spelling of a decimal counts.
pub fn digest(value: &impl Serialize) -> String {
    into_digest(serde_json::json!(value))
}

/// The same, without a copy.
pub fn into_digest(value: Value) -> String {
    digest_with(value, as_double)
}

/// For definitions, whose stored digests take a number that 64 bits do not hold as the nearest double.
pub fn rounded_digest(value: &impl Serialize) -> String {
    digest_with(serde_json::json!(value), |number| {
        as_double(number).or_else(|| nearest_double(number).filter(|_| !number.is_i64() && !number.is_u64()))
    })
}

fn digest_with(mut value: Value, respell: impl Fn(&Number) -> Option<Number>) -> String {
    let Ok(()) = each_number::<Infallible>(&mut value, &mut |number| {
        if let Some(respelt) = respell(number) {
            *number = respelt;
        }
        Ok(())
    });
    value.sort_all_objects();
    sha256(value.to_string())
}

pub fn each_number<E>(
    value: &mut Value,
    visit: &mut impl FnMut(&mut Number) -> Result<(), E>,
) -> Result<(), E> {
    match value {
        Value::Number(number) => visit(number),
        Value::Array(items) => items.iter_mut().try_for_each(|item| each_number(item, visit)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| each_number(field, visit)),
        _ => Ok(()),
    }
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

/// Tells a field that is null from one that is left out.
pub fn even_null<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(
    given: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(given).map(Some)
}

pub fn empty_object() -> Value {
    Value::Object(Object::new())
}

/// Cuts at a character boundary.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The one reader of JSON from outside. A value in memory can be a hundred times the size of its text,
/// so the text is measured first.
///
/// Numbers keep their digits. A decimal that a double holds gets its shortest spelling, so that equal ones are equal.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Value> {
    parse_or(text.as_ref(), |error| Error::malformed(format!("The text is not valid JSON: {error}.")))
}

pub(super) fn parse_or(text: &[u8], bad_syntax: impl FnOnce(serde_json::Error) -> Error) -> Result<Value> {
    measure(text)?;
    let mut value = serde_json::from_slice(text).map_err(bad_syntax)?;
    each_number(&mut value, &mut |number| {
        require!(
            number.as_str().len() <= limits::NUMBER_CHARS,
            "A number has more than {} characters.",
            limits::NUMBER_CHARS
        );
        require!(number.as_f64().is_some(), "The number {number} is out of range.");
        if let Some(double) = as_double(number) {
            *number = double;
        }
        Ok(())
    })?;
    Ok(value)
}

/// How many keys and values a text of this length may have. Lists and objects take most memory, and count twice.
pub(super) fn most_nodes(bytes: usize) -> usize {
    (bytes / limits::BYTES_PER_NODE).clamp(limits::JSON_NODES, limits::DOCUMENT_NODES)
}

pub(super) fn too_many_nodes(bytes: usize) -> Error {
    Error::too_large(format!(
        "The text passes the limit of {} keys and values for its size. A list or object counts twice.",
        most_nodes(bytes)
    ))
}

/// Allocates next to nothing, and leaves bad syntax to the parser.
fn measure(text: &[u8]) -> Result<usize> {
    let (most, mut nodes, mut depth) = (most_nodes(text.len()), 0, 0_usize);
    let (mut at, mut last_string) = (0, &text[..0]);
    while at < text.len() && depth <= PARSER_DEPTH {
        match text[at] {
            b'"' => {
                let start = at;
                at += 1;
                while at < text.len() && text[at] != b'"' {
                    at += if text[at] == b'\\' { 2 } else { 1 };
                }
                last_string = text.get(start..=at).unwrap_or_default();
            }
            b'[' | b'{' => (nodes, depth) = (nodes + 2, depth + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => nodes += 1,
            b':' => {
                nodes += 1;
                require!(
                    !is_reserved(std::mem::take(&mut last_string)),
                    "Keys under `{RESERVED_KEYS}` are reserved."
                );
            }
            _ => {}
        }
        if nodes > most {
            return Err(too_many_nodes(text.len()));
        }
        at += 1;
    }
    Ok(nodes)
}

/// Whether parsing dropped anything, as it does the first of two equal keys.
pub fn drops_part_of(text: &str, parsed: &Value) -> bool {
    measure(text.as_bytes()).ok() != measure(parsed.to_string().as_bytes()).ok()
}

fn is_reserved(quoted_key: &[u8]) -> bool {
    matches!(quoted_key, [_, b'$' | b'\\', ..] if quoted_key.len() > RESERVED_KEYS.len())
        && serde_json::from_slice::<String>(quoted_key).is_ok_and(|key| key.starts_with(RESERVED_KEYS))
}

/// As `parse`, but showing half a surrogate pair as U+FFFD. Also says if it had to.
pub fn parse_lossy(text: &str) -> Option<(Value, bool)> {
    let (value, replaced) = match parse(text) {
        Ok(value) => (value, false),
        Err(_) if text.contains("\\u") => (parse(replace_lone_surrogates(text)).ok()?, true),
        Err(_) => return None,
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
    fn digests_spell_decimals_as_doubles_do() {
        let read = |text| serde_json::from_str::<Value>(text).unwrap();
        let long = "[-9223372036854776000,0.1234567890123456789]";
        assert_eq!(
            digest(&read("[1.50, 1E2, -0, 7, 0.10000000000000001]")),
            sha256("[1.5,100.0,-0.0,7,0.1]")
        );
        assert_eq!(digest(&read(long)), sha256(long));
        assert_eq!(rounded_digest(&read(long)), sha256("[-9.223372036854776e+18,0.12345678901234568]"));
    }

    #[test]
    fn only_keys_and_values_are_counted() {
        let zeros = |count| format!("[{}0]", "0,".repeat(count));
        assert!(
            parse(zeros(limits::JSON_NODES - 2)).is_ok() && parse(zeros(limits::JSON_NODES - 1)).is_err()
        );
        assert!(parse(text(&format!("\\\"{}{RESERVED_KEYS}\":", zeros(limits::JSON_NODES)))).is_ok());
        assert!(parse(format!(r#"["\\", {}]"#, zeros(limits::JSON_NODES))).is_err());
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let read = parse_lossy(r#"["\ud83d", "\ud83d\ude00", "\\ud83d", "\u0000", "\ude00é"]"#);
        assert_eq!(read, Some((json!(["\u{fffd}", "😀", "\\ud83d", "\0", "\u{fffd}é"]), true)));
    }
}

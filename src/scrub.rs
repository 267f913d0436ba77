//! Removes known secret values from text, however an echo has encoded them.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use serde_json::Value;

const REDACTED: &str = "[redacted]";
/// The longest spelling of one character, as in `\u002f`.
const ESCAPE_BYTES: usize = 6;
/// Shorter pieces of base64 would match innocent text.
const SHORTEST_FRAGMENT: usize = 6;

#[derive(Default)]
pub struct Scrubber {
    /// Longest first, so that a secret that contains another goes whole.
    patterns: Vec<Vec<u8>>,
}

impl Scrubber {
    pub fn add(&mut self, secret: &str) {
        if secret.is_empty() {
            return;
        }
        self.patterns.push(secret.into());
        // Inside a longer base64 text a secret has three spellings, by its offset.
        for offset in 0..3 {
            let shifted = [&[0; 2][..offset], secret.as_bytes()].concat();
            for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
                let encoded = engine.encode(&shifted);
                let own = &encoded[(offset * 8).div_ceil(6)..shifted.len() * 8 / 6];
                if own.len() >= SHORTEST_FRAGMENT {
                    self.patterns.push(own.into());
                    self.patterns.extend((offset == 0).then(|| encoded.into()));
                }
            }
        }
        self.patterns.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.patterns.dedup();
    }

    /// How far to read past a cut to see a secret that straddles it.
    pub fn reach(&self) -> usize {
        self.patterns.first().map_or(0, |longest| longest.len() * ESCAPE_BYTES)
    }

    pub fn text(&self, text: &str) -> String {
        self.text_up_to(text, text.len())
    }

    /// Scrubs the first `cut` bytes, and a secret that starts within them.
    pub fn text_up_to(&self, text: &str, cut: usize) -> String {
        let cut = text.floor_char_boundary(cut);
        let (mut clean, mut at) = (String::with_capacity(cut), 0);
        while let Some((start, length)) = self.find(text, at..cut) {
            clean.extend([&text[at..start], REDACTED]);
            at = text.ceil_char_boundary(start + length);
        }
        clean + &text[at.min(cut)..cut]
    }

    /// The start and length of the first secret that starts within a range.
    fn find(&self, text: &str, within: Range<usize>) -> Option<(usize, usize)> {
        let (bytes, shortest) = (text.as_bytes(), self.patterns.last()?.len());
        let starts = within.start..within.end.min((bytes.len() + 1).saturating_sub(shortest));
        starts.filter(|&at| text.is_char_boundary(at)).find_map(|at| {
            let (rest, escaped) = (&bytes[at..], unescape(&bytes[at..]).map(|(byte, _)| byte));
            let mut alike =
                self.patterns.iter().filter(|pattern| pattern[0] == rest[0] || Some(pattern[0]) == escaped);
            Some((at, alike.find_map(|pattern| spelled_length(pattern, rest))?))
        })
    }

    pub fn value(&self, mut value: Value) -> Value {
        if !self.patterns.is_empty() {
            self.clean(&mut value);
        }
        value
    }

    fn clean(&self, value: &mut Value) {
        let has_secret = |text: &str| self.find(text, 0..text.len()).is_some();
        match value {
            Value::String(text) if has_secret(text) => *text = self.text(text),
            Value::Number(number) if has_secret(number.as_str()) => {
                *value = self.text(number.as_str()).into()
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.clean(field));
                if fields.keys().any(|key| has_secret(key)) {
                    *fields = std::mem::take(fields)
                        .into_iter()
                        .map(|(key, field)| (self.text(&key), field))
                        .collect();
                }
            }
            _ => {}
        }
    }
}

/// How many bytes at the start of `text` spell `pattern`, each byte plain or escaped.
fn spelled_length(pattern: &[u8], text: &[u8]) -> Option<usize> {
    if text.starts_with(pattern) {
        return Some(pattern.len());
    }
    pattern.iter().try_fold(0, |at, &wanted| {
        let length = match (unescape(&text[at..]), text.get(at)) {
            (Some((byte, length)), _) if byte == wanted => length,
            (_, Some(&byte)) if byte == wanted => 1,
            _ => return None,
        };
        Some(at + length)
    })
}

/// Reads one URL, JSON or HTML escape.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |digits: [u8; 2], radix| u8::from_str_radix(str::from_utf8(&digits).ok()?, radix).ok();
    match *text {
        [b'%', high, low, ..] => Some((number([high, low], 16)?, 3)),
        [b'\\', b'u', b'0', b'0', high, low, ..] | [b'&', b'#', b'x', high, low, b';', ..] => {
            Some((number([high, low], 16)?, 6))
        }
        [b'&', b'#', tens, ones, b';', ..] => Some((number([tens, ones], 10)?, 5)),
        [b'&', b'a', b'm', b'p', b';', ..] => Some((b'&', 5)),
        [b'\\', byte @ (b'/' | b'"' | b'\\'), ..] => Some((byte, 2)),
        [b'+', ..] => Some((b' ', 1)),
        _ => None,
    }
}

/// Some servers repeat an image in their structured content, where a model would be given it as text.
pub fn without_image_data(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_image_data).collect(),
        Value::Object(fields) => {
            let is_image =
                fields.get("type").is_some_and(|kind| kind == "image") && fields.contains_key("mimeType");
            let kept = fields.into_iter().map(|(name, field)| match field {
                Value::String(_) if is_image && name == "data" => (name, Value::from("")),
                field => (name, without_image_data(field)),
            });
            kept.collect()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_spelling_survives_any_cut(
            secret in "Q[A-Z0-9/+=\"&_]{8,30}", before in "[a-zé ]{0,9}", cut in 0usize..120, form in 0..4,
        ) {
            let mut scrubber = Scrubber::default();
            scrubber.add(&secret);
            let echo = match form {
                0 => secret.clone(),
                1 => utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string(),
                2 => secret.replace('"', "\\\"").replace('/', "\\/").replace('+', "\\u002B"),
                _ => STANDARD.encode(&secret).trim_end_matches('=').to_owned(),
            };
            let clean = scrubber.text_up_to(&format!("{before}{echo} end"), cut);
            let whole = format!("{before}{REDACTED} end");
            prop_assert!(whole.starts_with(&clean), "{clean}");
        }

        #[test]
        fn base64_is_found_at_any_offset(secret in "[!-~]{8,30}", before in "[a-z]{0,5}") {
            let mut scrubber = Scrubber::default();
            scrubber.add(&secret);
            let echo = STANDARD.encode(format!("{before}{secret}tail"));
            prop_assert!(scrubber.text(&echo).contains(REDACTED));
        }
    }
}

//! `source`: feeds and pages, under the source policy.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde_json::json;

use super::invocation::{Invocation, Invoked, off_thread};
use crate::domain::{feed, html, json, limits};
use crate::outbound::source::fetch;
use crate::store::source_policy;

pub async fn invoke(
    invocation @ Invocation { services, state, call, time_left, .. }: &Invocation<'_>,
) -> Invoked {
    let policy = source_policy::get(&services.database, &state.tenant).await?;
    let (url, received) = fetch(&services.http, &policy, invocation.text("url"), time_left()).await?;
    let most_entries = call.arguments["limit"].as_u64().filter(|_| call.action == "read_feed");
    off_thread(move || {
        if let Some(most) = most_entries {
            let mut entries = feed::read(&received.body, &url)?;
            entries.truncate(most as usize);
            return Ok(json!({"url": url.as_str(), "entries": entries}));
        }
        let kind = received.header("content-type").unwrap_or("text/html");
        let body = decode(kind, &received.body);
        let text = if kind.contains("html") {
            html::to_text(&body, Some(&url))
        } else if ["text/", "json", "xml"].iter().any(|word| kind.contains(word)) {
            body.into_owned()
        } else {
            let kind = json::clip(kind, limits::SHORT_TEXT_BYTES);
            return Err(format!("The page is `{kind}`, which is not text."));
        };
        let shown = json::clip(&text, limits::OUTPUT_BYTES);
        Ok(json!({"url": url.as_str(), "text": shown, "truncated": shown.len() < text.len()}))
    })
    .await
}

/// By the charset that the header names, or else the start of the page.
fn decode<'a>(content_type: &str, body: &'a [u8]) -> Cow<'a, str> {
    let named_in = |text: &str| {
        let text = text.to_ascii_lowercase();
        let rest = text.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
        Encoding::for_label(rest.split(['"', '\'', ';', ' ', '/', '>']).next()?.as_bytes())
    };
    let in_page = || named_in(&String::from_utf8_lossy(&body[..body.len().min(1024)]));
    named_in(content_type).or_else(in_page).unwrap_or(UTF_8).decode(body).0
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn a_page_is_read_in_the_charset_that_it_names() {
        assert_eq!(decode("text/html; charset=ISO-8859-1", b"caf\xe9"), "café");
        assert!(decode("text/html", b"<meta charset='windows-1251'>\xe4\xe0").ends_with("да"));
        assert_eq!(decode("text/html; charset=unheard-of", "café".as_bytes()), "café");
    }
}

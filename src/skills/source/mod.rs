//! `source`: feeds and pages, under the source policy.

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
        let (kind, body) = (received.header("content-type").unwrap_or("text/html"), String::from_utf8_lossy(&received.body));
        let text = if kind.contains("html") { html::to_text(&body, Some(&url)) }
            else if ["text/", "json", "xml"].iter().any(|word| kind.contains(word)) { body.into_owned() }
            else { return Err(format!("The page is `{}`, which is not text.", json::clip(kind, limits::SHORT_TEXT_BYTES))); };
        Ok(json!({"url": url.as_str(), "text": json::clip(&text, limits::OUTPUT_BYTES), "truncated": text.len() > limits::OUTPUT_BYTES}))
    }).await
}

//! A Session's events as server-sent events, with the fragments of a reply among them.

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::sse::{self, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::StreamExt;
use futures_util::stream::{self, PollNext};
use serde::Serialize;
use serde_json::json;
use tokio::time::Instant;
use utoipa::ToSchema;

use super::event::{After, Follower};
use crate::api::Api;
use crate::api::http::throttle::Place;
use crate::api::http::wait;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::Result;
use crate::domain::common::{json, limits};
use crate::domain::session::event::Event;
use crate::domain::session::fragment::{Fragment, Order};

enum Item {
    Fragment(Fragment),
    Event(Box<Event>),
    End,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum StreamFrame {
    Event(Box<Event>),
    Fragment(ReplyFragment),
}

/// A piece of the text that a Turn is writing. `message.created` later has all of it.
#[derive(Serialize, ToSchema)]
struct ReplyFragment {
    r#type: ReplyFragmentType,
    run: String,
    data: ReplyFragmentData,
}

#[derive(Serialize, ToSchema)]
enum ReplyFragmentType {
    #[serde(rename = "reply.fragment")]
    Fragment,
}

#[derive(Serialize, ToSchema)]
struct ReplyFragmentData {
    /// How many Unicode characters of the Turn's text came before. At 0 the text starts afresh.
    offset: usize,
    text: String,
}

/// Stream a Session's events
///
/// Server-sent events, each with its `seq` as the id and its type as the name. The stream closes
/// after five minutes, and on Lambda after each batch: reconnect with `Last-Event-ID` to carry on without a gap.
/// While a model with `stream` on writes, `reply.fragment` frames come too. They have no id, and are not stored.
#[utoipa::path(
    get, path = "/v1/sessions/{id}/stream",
    params(
        ("id" = String, Path, description = "The Session's id."),
        ("Last-Event-ID" = Option<String>, Header, nullable = false, description = "Overrides `cursor`."),
        After,
    ),
    responses((status = 200, description = "Events.", body = StreamFrame, content_type = "text/event-stream")),
)]
pub async fn stream_session_events(
    State(api): State<Api>,
    caller: Caller,
    headers: HeaderMap,
    Extension(place): Extension<Place>,
    Path(id): Path<String>,
    Query(after): Query<After>,
) -> Result<Response> {
    let last_seen =
        headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let deadline = wait::host_deadline().unwrap_or_else(|| Instant::now() + limits::EVENT_STREAM_TIME);

    let cursor = last_seen.or(after.cursor);
    let follower =
        Follower::new(api.clone(), caller, headers, id.clone(), cursor.as_deref(), deadline).await?;
    let reader = api.services.signals.fragments(&id);
    let mut order = Order::after(follower.seq);
    // Any error ends the stream. The client reconnects, and gets the error as a status.
    let batches = stream::unfold(follower, async |mut follower| {
        let events = follower.next().await.ok().filter(|events| !events.is_empty())?;
        Some((stream::iter(events), follower))
    });
    // Where nothing reaches the client until the answer is whole, events must not wait for more.
    let most_batches = wait::host_deadline().map_or(usize::MAX, |_| 1);
    let events = batches
        .take(most_batches)
        .flatten()
        .map(|event| Item::Event(event.into()))
        .chain(stream::iter([Item::End]));
    let fragments =
        stream::unfold(reader, async |mut reader| Some((Item::Fragment(reader.next().await), reader)));
    let frames = stream::select_with_strategy(fragments, events, |(): &mut ()| PollNext::Left)
        .take_while(|item| std::future::ready(!matches!(item, Item::End)))
        .flat_map(move |item| stream::iter(frames_for(item, &mut order)))
        .map(move |frame| {
            // The stream outlives this handler, and is an open request until it ends.
            let _held = &place;
            let record = json!(frame);
            let named = record["seq"]
                .as_i64()
                .into_iter()
                .fold(sse::Event::default(), |named, seq| named.id(seq.to_string()));
            named.event(json::plain(&record["type"])).json_data(record)
        });
    let opening = stream::iter(
        wait::host_deadline().map(|_| Ok(sse::Event::default().retry(limits::BRISK_POLL_INTERVAL))),
    );
    Ok(Sse::new(opening.chain(frames)).keep_alive(KeepAlive::default()).into_response())
}

fn frames_for(item: Item, order: &mut Order) -> Vec<StreamFrame> {
    let mut frames = Vec::new();
    match item {
        Item::Event(event) => {
            order.note(&event);
            frames.push(StreamFrame::Event(event));
        }
        Item::Fragment(fragment) => order.add(fragment),
        Item::End => {}
    }
    frames.extend(order.take_due().into_iter().map(|Fragment { run, offset, text, .. }| {
        let data = ReplyFragmentData { offset, text };
        StreamFrame::Fragment(ReplyFragment { r#type: ReplyFragmentType::Fragment, run, data })
    }));
    frames
}

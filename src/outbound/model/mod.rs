//! Model calls. Each provider's wire format is a `Wire`; the rest is shared.
//!
//! The adapters are our own because a provider's message must go back to it with every opaque field.

mod anthropic;
mod calls;
mod errors;
mod gemini;
mod history;
mod openai_chat;
mod openai_responses;

use calls::CallIds;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;
use url::Url;

use super::action::sensitive;
use super::http::{Http, Received, event_data};
use super::keyring::Keyring;
use crate::domain::fragment::Cutter;
use crate::domain::profile::{Model, Provider};
use crate::domain::prompt::Prompt;
use crate::domain::transcript::{Answer, Assistant, Entry, ModelError, Original, ToolCall, Unusable};
use crate::domain::usage::Usage;
use crate::domain::{json, limits};

pub struct Request<'a> {
    pub model: &'a Model,
    pub prompt: &'a Prompt,
    /// Stands in for what came before the transcript.
    pub summary: Option<&'a str>,
    pub transcript: &'a [Entry],
}

trait Wire: Sync {
    /// What follows the API's root.
    fn path(&self, model: &Model) -> String;
    /// The header that carries the API key, and what goes before the key.
    fn key_header(&self) -> (&'static str, &'static str) {
        ("authorization", "Bearer ")
    }
    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
    fn body(&self, request: &Request) -> Value;
    /// The reply text that one of a stream's events adds.
    fn text_in(&self, event: &Value) -> Option<String>;

    /// Puts a stream's events together as the answer that would have come whole. None if it broke off.
    fn assemble(&self, events: Vec<Value>) -> Option<Value>;
    /// None if the answer is not of this format.
    fn read(&self, answer: Value, ids: CallIds) -> Option<Reply>;
}

#[derive(Default)]
struct Reply {
    /// The provider's own form, ready to be replayed.
    message: Value,
    text: String,
    calls: Vec<ToolCall>,
    usage: Usage,
    cut_short: Option<String>,
}

fn wire(provider: Provider) -> &'static dyn Wire {
    match provider {
        Provider::Anthropic => &anthropic::Anthropic,
        Provider::OpenaiResponses => &openai_responses::OpenaiResponses,
        Provider::OpenaiChat => &openai_chat::OpenaiChat,
        Provider::Gemini => &gemini::Gemini,
    }
}

/// Takes each piece of a streamed reply, with its offset.
pub type Listener<'a> = &'a (dyn Fn(usize, String) + Sync);

pub async fn call(
    http: &Http,
    keyring: &Keyring,
    request: &Request<'_>,
    listener: Option<Listener<'_>>,
) -> Result<Answer, ModelError> {
    let (model, scrubber) = (request.model, &keyring.scrubber);
    let received = send(http, keyring, request, listener.filter(|_| model.stream)).await?;
    let text = String::from_utf8_lossy(&received.body);
    if !received.status.is_success() {
        return Err(errors::from_status(&received, &scrubber.text_up_to(&text, limits::ERROR_BODY_BYTES)));
    }
    let streamed = received
        .headers
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
    let parsed = if streamed { event_data(&text) } else { json::parse_lossy(&text).into_iter().collect() };
    let altered = parsed.iter().any(|(_, altered)| *altered);
    let mut values: Vec<Value> = parsed.into_iter().map(|(value, _)| value).collect();
    if let Some(error) = values.iter().find_map(errors::reported_in) {
        return Err(errors::from_report(&scrubber.text_up_to(&error, limits::ERROR_BODY_BYTES)));
    }
    let wire = wire(model.provider);
    let whole = if streamed { wire.assemble(values) } else { values.pop() };
    let reply = whole
        .and_then(|whole| wire.read(scrubber.value(whole), CallIds::used_in(request.transcript)))
        .ok_or_else(|| errors::unreadable(model.provider))?;
    finish(reply, request, altered)
}

async fn send(
    http: &Http,
    keyring: &Keyring,
    request: &Request<'_>,
    listener: Option<Listener<'_>>,
) -> Result<Received, ModelError> {
    let (model, wire) = (request.model, wire(request.model.provider));
    let url = Url::parse(&(model.api_root() + &wire.path(model)))
        .map_err(|error| errors::lasting(error.to_string()))?;
    let secret = model
        .credential
        .as_ref()
        .map(|name| keyring.for_url(name, &url))
        .transpose()
        .map_err(errors::lasting)?;
    let mut body = wire.body(request);
    if let Some(options) = &model.provider_options {
        merge(&mut body, options);
    }
    let (mut passed_on, mut cutter) = (0, Cutter::default());
    let is_enough = |so_far: &[u8]| {
        if let Some(listener) = listener {
            // Providers put each event's JSON on one line.
            let fresh = &so_far[passed_on..];
            let lines = &fresh[..fresh.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1)];
            passed_on += lines.len();
            let text: String = event_data(&String::from_utf8_lossy(lines))
                .iter()
                .filter_map(|(event, _)| wire.text_in(event))
                .collect();
            cutter
                .push(&text, &keyring.scrubber)
                .into_iter()
                .for_each(|(offset, piece)| listener(offset, piece));
        }
        so_far.len() > limits::MODEL_RESPONSE_BYTES
    };
    let sent = http.send_until(Method::POST, url, limits::MODEL_TIME, is_enough, |mut builder| {
        let (name, prefix) = wire.key_header();
        if let Some(key) = secret.and_then(|secret| sensitive(&format!("{prefix}{}", secret.expose()))) {
            builder = builder.header(name, key);
        }
        wire.headers()
            .iter()
            .fold(builder, |builder, (name, value)| builder.header(*name, *value))
            .json(&body)
    });
    let received = sent.await.map_err(|error| errors::from_send(&error))?;
    match &received.interrupted {
        Some(error) => Err(errors::from_send(error)),
        None if received.body.len() > limits::MODEL_RESPONSE_BYTES => {
            Err(errors::lasting(format!("Its answer passed {} bytes.", limits::MODEL_RESPONSE_BYTES)))
        }
        None => Ok(received),
    }
}

/// Marks the calls that must not run as they stand. `altered` is whether half a surrogate pair was replaced.
fn finish(reply: Reply, request: &Request, altered: bool) -> Result<Answer, ModelError> {
    let Reply { message, text, mut calls, mut usage, mut cut_short } = reply;
    if calls.len() > limits::CALLS_PER_TURN {
        return Err(errors::lasting(format!(
            "It proposed more than {} calls in one Turn.",
            limits::CALLS_PER_TURN
        )));
    }
    let refuse = |call: &mut ToolCall, cause: String| {
        call.unusable.get_or_insert_with(|| Unusable { raw: call.arguments.to_string(), cause });
    };
    for call in calls.iter_mut().filter(|call| altered && call.arguments.to_string().contains('\u{fffd}')) {
        refuse(call, "The arguments hold half a surrogate pair, which cannot be sent as written.".into());
    }
    // The last call may have been cut off and still parse.
    if let Some(last) = calls.last_mut()
        && let Some(cause) = cut_short.take()
    {
        refuse(last, format!("The arguments may be incomplete, because the model stopped early: {cause}."));
    }
    usage.total_tokens = usage.input_tokens + usage.output_tokens;
    let (model, prompt_digest) = (request.model, request.prompt.digest.clone());
    let original = Original { provider: model.provider, model: model.model.clone(), prompt_digest, message };
    Ok(Answer { message: Assistant { text, calls, original: Some(original) }, usage, cut_short })
}

/// Objects merge, and anything else replaces.
fn merge(into: &mut Value, from: &Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            from.iter().for_each(|(key, value)| merge(into.entry(key).or_insert(Value::Null), value));
        }
        (into, from) => *into = from.clone(),
    }
}

/// Adds a streamed piece of text to a field.
fn append_text(field: &mut Value, piece: &str) {
    match field {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The objects in a list. Indexing anything else mutably would panic.
fn objects_mut(value: &mut Value) -> impl Iterator<Item = &mut Value> {
    value.as_array_mut().into_iter().flatten().filter(|item| item.is_object())
}

fn tokens(count: &Value) -> u64 {
    count.as_u64().unwrap_or(0).min(u32::MAX.into())
}

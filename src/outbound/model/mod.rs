//! Model calls. Each provider's wire format is a `Wire`; the rest is shared.
//!
//! The adapters are our own because a provider's message must go back to it with every opaque field.

mod anthropic;
mod calls;
mod chat_stream;
mod cloud;
mod errors;
mod exchange;
mod files;
mod gemini;
mod history;
mod openai_chat;
mod openai_responses;
mod schema;
mod stream;

use std::time::{Duration, Instant};

use calls::CallIds;
pub use cloud::{AwsRole, Clouds};
pub use files::Files;
use history::{Item, Without};
use serde_json::Value;
use stream::Assembly;

use super::http::Http;
use super::keyring::Keyring;
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::deployment::profile::{Model, Provider};
use crate::domain::deployment::prompt::Prompt;
use crate::domain::session::transcript::{
    Answer, Assistant, Entry, ModelError, ModelErrorKind, Original, ToolCall, Unusable,
};

pub struct Request<'a> {
    pub model: &'a Model,
    pub prompt: &'a Prompt,
    /// Stands in for what came before the transcript.
    pub summary: Option<&'a str>,
    pub transcript: &'a [Entry],
    pub files: &'a Files,
    pub output_schema: Option<&'a Value>,
}

impl<'a> Request<'a> {
    /// With no summary, files or schema.
    pub fn plain(model: &'a Model, prompt: &'a Prompt, transcript: &'a [Entry]) -> Self {
        Self { model, prompt, summary: None, transcript, files: &files::NO_FILES, output_schema: None }
    }

    /// Providers take only a schema of an object.
    fn native_schema(&self) -> Option<&'a Value> {
        self.output_schema
            .filter(|schema| schema["type"] == "object" && self.model.structured_output != Some(false))
    }
}

/// A model call that gave nothing to use.
pub struct Failed {
    pub error: ModelError,
    /// What the provider counted all the same.
    pub usage: Usage,
}

impl From<ModelError> for Failed {
    fn from(error: ModelError) -> Self {
        Self { error, usage: Usage::default() }
    }
}

trait Wire: Sync {
    /// What follows the API's root.
    fn path(&self, model: &Model) -> String {
        model.provider.endpoint().into()
    }
    fn headers(&self, _model: &Model) -> &'static [(&'static str, &'static str)] {
        &[]
    }
    fn body(&self, request: &Request, history: Vec<Item>) -> Value;
    /// The fields that ask for an answer in this schema, if the provider could take it.
    fn structured_output(&self, schema: &Value) -> Option<Value>;
    /// Changes a field of our choosing that the host's complaint, in lower case, names. Says if it did.
    fn adapt(&self, _model: &Model, _body: &mut Value, _complaint: &str) -> bool {
        false
    }
    fn assembly(&self) -> Box<dyn Assembly>;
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
    /// Set unless the model finished, with the cause in the provider's words.
    stopped: Option<(Stop, String)>,
}

enum Stop {
    OutputLimit,
    ContextFull,
    Refused,
    /// An error, or a reason that we do not know.
    Broken,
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
    (http, clouds): (&Http, &Clouds),
    mut keyring: Keyring,
    request: &Request<'_>,
    patience: Duration,
    listener: Option<Listener<'_>>,
) -> Result<Answer, Failed> {
    let (model, wire) = (request.model, wire(request.model.provider));
    let (started, listener) = (Instant::now(), listener.filter(|_| model.stream));
    let authority = clouds.authority(http, &mut keyring, model).await?;
    let host = exchange::Host { http, keyring: &keyring, authority: &authority, model };
    // A request that is refused as written gets each remedy once.
    let (mut adapted_to, mut without, mut with_reasoning) =
        (None::<String>, Without::default(), None::<ModelError>);
    let mut schema = request.native_schema();
    let (whole, altered) = loop {
        let history = history::items(request, without);
        let replays = history.iter().any(|item| matches!(item, Item::Original(_)));
        let has_other_files = history::has_other_files(request, &history);
        let mut body = write(request, history, schema);
        if let Some(complaint) = &adapted_to {
            wire.adapt(model, &mut body, complaint);
        }
        let time = limits::MODEL_TIME.saturating_sub(started.elapsed());
        let rejection = match exchange::send(&host, &body, (time, patience), listener).await {
            Ok(answer) => break answer,
            Err(rejection) => rejection,
        };
        match rejection.complaint {
            Some(said) if adapted_to.is_none() && wire.adapt(model, &mut body, &said) => {
                adapted_to = Some(said)
            }
            Some(said) if schema.is_some() && errors::says(&said, errors::SCHEMA_WORDS) => schema = None,
            Some(said) if has_other_files && errors::says(&said, errors::IMAGE_WORDS) => {
                without.other_files = true
            }
            // Reasoning that was signed over those files cannot stay, which is nobody's fault.
            Some(_) if replays && without.other_files => without.reasoning = true,
            Some(_) if replays => (without.reasoning, with_reasoning) = (true, Some(rejection.error)),
            // The reasoning was not at fault, so the first complaint is the one that names the cause.
            Some(_) => return Err(with_reasoning.unwrap_or(rejection.error).into()),
            None => return Err(rejection.error.into()),
        }
    };
    let reply = wire
        .read(keyring.scrubber.value(whole), CallIds::used_in(request.transcript))
        .ok_or_else(|| errors::unreadable(model.provider))?;
    finish(reply, request, altered, without.reasoning)
}

/// What `call` sends first. `afresh` is as in the answer that it got.
pub fn body(request: &Request, afresh: bool) -> Value {
    write(
        request,
        history::items(request, Without { reasoning: afresh, other_files: false }),
        request.native_schema(),
    )
}

fn write(request: &Request, history: Vec<Item>, schema: Option<&Value>) -> Value {
    let wire = wire(request.model.provider);
    let mut body = wire.body(request, history);
    let added = schema.and_then(|schema| wire.structured_output(schema));
    added.iter().chain(&request.model.provider_options).for_each(|fields| merge(&mut body, fields));
    body
}

/// Marks the calls that must not run as they stand. `altered` is whether half a surrogate pair was replaced.
fn finish(reply: Reply, request: &Request, altered: bool, afresh: bool) -> Result<Answer, Failed> {
    let Reply { message, text, mut calls, mut usage, stopped } = reply;
    usage.total_tokens = usage.input_tokens + usage.output_tokens;
    usage.cost_usd = request.model.prices.as_ref().map(|prices| prices.cost(&usage));
    let failed = |kind, message| Err(Failed { error: ModelError { kind, message }, usage });
    let mut cut_short = None;
    if let Some((stop, cause)) = stopped {
        let cause = json::clip(&cause, limits::SHORT_TEXT_BYTES);
        match stop {
            Stop::OutputLimit => cut_short = Some(cause.to_owned()),
            Stop::ContextFull => {
                return failed(ModelErrorKind::ContextExceeded, format!("Its context is full: {cause}."));
            }
            Stop::Refused => {
                return failed(ModelErrorKind::Refused, format!("It declined to answer: {cause}."));
            }
            Stop::Broken => {
                return failed(ModelErrorKind::Passing(None), format!("It did not finish: {cause}."));
            }
        }
    }
    if calls.len() > limits::CALLS_PER_TURN {
        let message = format!("It proposed more than {} calls in one Turn.", limits::CALLS_PER_TURN);
        return failed(ModelErrorKind::Lasting, message);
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
    let original = Original {
        provider: request.model.provider,
        model: request.model.model.clone(),
        prompt_digest: request.prompt.digest.clone(),
        account: Some(request.model.account()),
        afresh,
        message,
    };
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

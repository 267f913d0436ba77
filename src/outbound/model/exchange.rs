//! One request to a provider, and its answer as if it had come whole.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::Value;
use tokio::sync::Notify;
use url::Url;

use super::cloud::{Authority, header_name, header_value};
use super::errors::{self, Rejection};
use super::stream::{self, Flaw, Stream};
use super::{Listener, anthropic, wire};
use crate::domain::common::{json, limits};
use crate::domain::deployment::model_host::Cloud;
use crate::domain::deployment::profile::Model;
use crate::domain::session::transcript::ModelError;
use crate::outbound::http::Http;
use crate::outbound::keyring::Keyring;

/// One model's host, and what it takes to be let in.
pub struct Host<'a> {
    pub http: &'a Http,
    pub keyring: &'a Keyring,
    pub authority: &'a Authority<'a>,
    pub model: &'a Model,
}

/// `patience` is for the provider's silence. Also says whether half a surrogate pair in the answer had to be replaced.
pub async fn send(
    &Host { http, keyring, authority, model }: &Host<'_>,
    body: &Value,
    (time, patience): (Duration, Duration),
    listener: Option<Listener<'_>>,
) -> Result<(Value, bool), Rejection> {
    let (wire, scrubber) = (wire(model.provider), &keyring.scrubber);
    let mut url =
        Url::parse(&model.address(&wire.path(model))).map_err(|error| errors::lasting(error.to_string()))?;
    let (mut headers, body) = (headers(model)?, json::text(body).into_bytes());
    authority.apply(model, keyring, &mut url, &mut headers, &body)?;
    let is_framed = url.path().ends_with(anthropic::BEDROCK_STREAM);
    let (mut stream, mut flaw) = (Stream::new(wire.assembly(), is_framed, listener, scrubber), None);
    let heard = Notify::new();
    let is_enough = |so_far: &[u8]| {
        heard.notify_one();
        flaw = flaw.take().or_else(|| stream.read(so_far).err());
        flaw.is_some() || so_far.len() > limits::MODEL_RESPONSE_BYTES
    };
    let sent =
        http.send_until(Method::POST, url, time, is_enough, |builder| builder.headers(headers).body(body));
    let silence = async { while tokio::time::timeout(patience, heard.notified()).await.is_ok() {} };
    let received = tokio::select! {
        received = sent => received.map_err(|error| errors::from_send(&error))?,
        () = silence => return Err(errors::silent(patience).into()),
    };
    if let Some(error) = &received.interrupted {
        return Err(errors::from_send(error).into());
    }
    authority.note(received.status);
    if !received.status.is_success() {
        return Err(errors::from_status(&received, scrubber));
    }
    let too_large =
        |limit: usize| Rejection::from(errors::lasting(format!("Its answer passed {limit} bytes.")));
    let streamed = received.header("content-type").is_some_and(|kind| kind.starts_with("text/event-stream"));
    let read = match flaw {
        Some(flaw) => Err(flaw),
        None if received.body.len() > limits::MODEL_RESPONSE_BYTES => {
            return Err(too_large(limits::MODEL_RESPONSE_BYTES));
        }
        None if streamed || is_framed => stream.finish(&received.body),
        None => stream::parse(&received.body),
    };
    read.map_err(|flaw| match flaw {
        Flaw::TooLarge => too_large(limits::MODEL_MESSAGE_BYTES),
        Flaw::Reported(report) => errors::from_report(&report, scrubber),
        Flaw::Unreadable => errors::unreadable(model.provider).into(),
    })
}

/// The format's own, and then the profile's, which replace those.
fn headers(model: &Model) -> Result<HeaderMap, ModelError> {
    let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let own = model.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let usual: &[(&str, &str)] = wire(model.provider).headers(model);
    for (name, value) in usual.iter().copied().chain(own) {
        headers.insert(header_name(name)?, header_value(value)?);
    }
    if model.cloud == Some(Cloud::Bedrock) {
        // It goes in the body.
        headers.remove("anthropic-beta");
    }
    Ok(headers)
}

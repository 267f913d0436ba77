//! The HTTP transport: sends an admitted request, and says what came of it.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use super::http::{Http, Received, SendError};
use super::keyring::Keyring;
use crate::domain::catalog::http_action::{HttpMethod, HttpRequest};
use crate::domain::catalog::skill::CompiledAction;
use crate::domain::catalog::transport::Transport;
use crate::domain::common::{json, limits};
use crate::domain::session::call::action_call::Outcome;
use crate::domain::session::failure::{Failure, FailureCode};
use crate::store::session::artifact::File;

/// The field that is added to a result for the answer's `Location` header.
const LOCATION_FIELD: &str = "http_location";

/// Says why an address is out of bounds, if it is.
pub type Reach<'a> = dyn Fn(&Url) -> Result<(), String> + Send + Sync + 'a;

pub struct Sending<'a> {
    pub http: &'a Http,
    pub request: &'a HttpRequest,
    /// Those of the request's `upload`, in order.
    pub files: &'a [File],
    pub action: &'a CompiledAction,
    pub keyring: &'a Keyring,
    /// What an MCP server keeps in a session stays within one conversation.
    pub conversation: &'a str,
    /// Asked before each request, so that a process that was frozen sends nothing late.
    pub time_left: &'a (dyn Fn() -> Duration + Sync),
    /// Set where the model chose the address. The secret then goes only to the origins that it lists.
    pub reach: Option<&'a Reach<'a>>,
    /// Takes the bytes of the result's images.
    pub images: &'a OnceLock<Vec<Vec<u8>>>,
}

/// A result, with any warning about it.
pub type Output = (Value, Option<String>);

impl Sending<'_> {
    pub async fn send(&self) -> Outcome {
        let sent = match self.action.definition.transport() {
            Transport::Mcp(tool) => super::mcp::call(self, tool).await,
            _ => self
                .exchange()
                .await
                .and_then(|received| Ok(self.with_location(self.read(&received)?, &received))),
        };
        match sent {
            Ok((output, warning)) => Outcome::Succeeded { output, warning },
            Err(failure) => {
                Outcome::Failed(Failure { message: self.keyring.scrubber.text(&failure.message), ..failure })
            }
        }
    }

    pub(super) fn changes_the_world(&self) -> bool {
        self.action.definition.effect.changes_the_world()
    }

    /// Follows redirects for a read with GET, and for nothing else.
    async fn exchange(&self) -> Result<Received, Failure> {
        let mut url = Url::parse(&self.request.url)
            .map_err(|error| FailureCode::ConnectionFailed.because(error.to_string()))?;
        let follows = !self.changes_the_world() && self.request.method == HttpMethod::Get;
        let mut hops = 0;
        loop {
            if let Some(Err(cause)) = self.reach.map(|reach| reach(&url)) {
                return Err(FailureCode::AddressRefused.because(format!("The address was refused: {cause}.")));
            }
            let received = self.send_once(url.clone(), hops > 0).await?;
            match received.redirect(&url).filter(|_| follows && hops < limits::READ_REDIRECTS) {
                Some(next) => (url, hops) = (next, hops + 1),
                None => return Ok(received),
            }
        }
    }

    async fn send_once(&self, mut url: Url, redirected: bool) -> Result<Received, Failure> {
        let may_go_without = redirected || self.reach.is_some();
        let auth = self
            .request
            .auth
            .as_ref()
            .filter(|auth| !(may_go_without && self.keyring.is_for_elsewhere(&auth.credential, &url)));
        let secret_header = auth.map(|auth| self.keyring.authenticate(auth, &mut url)).transpose()?.flatten();
        let method = match self.request.method {
            HttpMethod::Get => Method::GET,
            HttpMethod::Post => Method::POST,
            HttpMethod::Put => Method::PUT,
            HttpMethod::Patch => Method::PATCH,
            HttpMethod::Delete => Method::DELETE,
        };
        let most_bytes = limits::OUTPUT_BYTES + self.keyring.scrubber.reach();
        let sent = self.http.send(method, url, (self.time_left)(), most_bytes, |mut builder| {
            for (name, value) in &self.request.headers {
                builder = builder.header(name, value);
            }
            if let Some((name, value)) = secret_header {
                builder = builder.header(name, value);
            }
            self.with_body(builder)
        });
        let received = sent.await.map_err(|error| no_answer(&error, self.changes_the_world()))?;
        if auth.is_some() {
            self.keyring.note(received.status);
        }
        Ok(received)
    }

    fn with_body(&self, builder: RequestBuilder) -> RequestBuilder {
        match (&self.request.body, &self.request.upload, self.files) {
            (Some(body), ..) => builder.body(body.clone()),
            (_, Some(upload), files) if upload.multipart => {
                let fields = upload.fields.iter().map(|field| (field, Part::text(field.value.clone())));
                let files = upload.files.iter().zip(files).map(|(field, (artifact, content))| {
                    let kind = HeaderValue::from_str(&artifact.media_type).map(|kind| (CONTENT_TYPE, kind));
                    let part = Part::bytes(content.clone()).file_name(artifact.name.clone());
                    (field, part.headers(kind.into_iter().collect()))
                });
                let all = fields.chain(files);
                builder.multipart(
                    all.fold(Form::new(), |form, (field, part)| form.part(field.name.clone(), part)),
                )
            }
            (_, _, [(_, content)]) if self.request.headers.contains_key(CONTENT_TYPE.as_str()) => {
                builder.body(content.clone())
            }
            (_, _, [(artifact, content)]) => {
                builder.header(CONTENT_TYPE, &artifact.media_type).body(content.clone())
            }
            _ => builder,
        }
    }

    fn read(&self, received: &Received) -> Result<Output, Failure> {
        let (text, scrubber) = (received.text(), &self.keyring.scrubber);
        if !received.status.is_success() {
            return Err(refusal(received, self.keyring, self.changes_the_world()));
        }
        let cut_because = match &received.interrupted {
            Some(error) if !self.changes_the_world() => return Err(no_answer(error, false)),
            Some(error) => Some(error.to_string()),
            None => (received.body.len().max(text.len()) > limits::OUTPUT_BYTES)
                .then(|| format!("it passed {} bytes", limits::OUTPUT_BYTES)),
        };
        if let Some(cause) = cut_because {
            return Ok((
                start_of(received, self.keyring, limits::OUTPUT_BYTES).into(),
                Some(format!("The service's answer was truncated: {cause}.")),
            ));
        }
        self.check_output(match json::parse_lossy(text.trim_start_matches('\u{feff}')) {
            Some((value, _)) => scrubber.value(value),
            None if text.is_empty() => Value::Null,
            None => scrubber.text(&text).into(),
        })
    }

    /// The header may be all that says where a new thing is.
    fn with_location(&self, (mut output, mut warning): Output, received: &Received) -> Output {
        let matters = self.changes_the_world() || received.status != StatusCode::OK;
        if let Some(location) = location(received, self.keyring).filter(|_| matters) {
            if output.is_null() || output.is_object() && output.get(LOCATION_FIELD).is_none() {
                output[LOCATION_FIELD] = location.into();
            } else {
                let earlier = warning.map(|earlier| earlier + " ").unwrap_or_default();
                warning = Some(format!("{earlier}The service also gave the location {location}"));
            }
        }
        (output, warning)
    }

    pub(super) fn check_output(&self, output: Value) -> Result<Output, Failure> {
        let warning =
            self.action.check_output(&output).map_err(|why| FailureCode::InvalidOutput.because(why))?;
        Ok((output, warning))
    }
}

fn location(received: &Received, keyring: &Keyring) -> Option<String> {
    Some(keyring.scrubber.text_up_to(received.location.as_ref()?.as_str(), limits::DESCRIPTION_BYTES))
}

fn start_of(received: &Received, keyring: &Keyring, bytes: usize) -> String {
    let (text, reach) = (received.text(), keyring.scrubber.reach());
    // A body that broke off or was cut may end in half a secret, which would match nothing.
    let is_partial = received.interrupted.is_some() || received.body.len() > limits::OUTPUT_BYTES + reach;
    let doubtful = if is_partial { reach } else { 0 };
    keyring.scrubber.text_up_to(&text, bytes.min(text.len().saturating_sub(doubtful)))
}

pub fn unknown(what: &str) -> Failure {
    FailureCode::OutcomeUnknown.because(format!("It is unknown whether the change took effect. {what}"))
}

pub fn no_answer(error: &SendError, is_change: bool) -> Failure {
    let what = format!("The request to the service failed: {error}.");
    match error {
        SendError::Refused(_) => FailureCode::AddressRefused.because(what),
        SendError::Unreachable(_) => FailureCode::ConnectionFailed.because(what),
        SendError::Late => FailureCode::Timeout.because(what),
        _ if is_change => unknown(&what),
        SendError::TimedOut => FailureCode::Timeout.because(what),
        _ => FailureCode::ConnectionFailed.because(what),
    }
}

pub fn refusal(received: &Received, keyring: &Keyring, is_change: bool) -> Failure {
    let (status, body) = (received.status, start_of(received, keyring, limits::ERROR_BODY_BYTES));
    let wait = received.header("retry-after").and_then(|value| value.parse::<u32>().ok());
    let wait = wait.map(|seconds| format!(" (retry after {seconds} s)")).unwrap_or_default();
    let body = if body.trim().is_empty() { ".".into() } else { format!(": {}", body.trim()) };
    let location = location(received, keyring).map(|url| format!(" (location: {url})")).unwrap_or_default();
    let what = format!("The service answered {status}{wait}{location}{body}");
    match status {
        StatusCode::TOO_MANY_REQUESTS => FailureCode::RateLimited.because(what),
        _ if is_change && !status.is_client_error() => unknown(&what),
        _ => FailureCode::HttpError.because(what),
    }
}

/// A header value that debug output hides.
pub fn sensitive(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(value).ok()?;
    value.set_sensitive(true);
    Some(value)
}

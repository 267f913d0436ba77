//! The HTTP transport: sends an admitted request, and says what came of it.

use std::time::{Duration, Instant};

use reqwest::header::{HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use super::http::{Http, Received, SendError};
use super::keyring::Keyring;
use crate::domain::action_call::Outcome;
use crate::domain::failure::{Failure, FailureCode};
use crate::domain::http_action::{HttpMethod, HttpRequest};
use crate::domain::skill::CompiledAction;
use crate::domain::{arguments, json, limits};

pub struct Sending<'a> {
    pub http: &'a Http,
    pub request: &'a HttpRequest,
    pub action: &'a CompiledAction,
    pub keyring: &'a Keyring,
    pub timeout: Duration,
}

impl Sending<'_> {
    pub async fn send(&self) -> Outcome {
        match self.exchange().await.and_then(|received| self.read(&received)) {
            Ok((output, warning)) => Outcome::Succeeded { output, warning },
            Err(failure) => {
                Outcome::Failed(Failure { message: self.keyring.scrubber.text(&failure.message), ..failure })
            }
        }
    }

    fn changes_the_world(&self) -> bool {
        self.action.definition.effect.changes_the_world()
    }

    /// Follows redirects for a read with GET, and for nothing else.
    async fn exchange(&self) -> Result<Received, Failure> {
        let deadline = Instant::now() + self.timeout;
        let mut url = Url::parse(&self.request.url)
            .map_err(|error| FailureCode::ConnectionFailed.because(error.to_string()))?;
        let follows = !self.changes_the_world() && self.request.method == HttpMethod::Get;
        let mut hops = 0;
        loop {
            let received = self.send_once(url.clone(), deadline, hops > 0).await?;
            let location =
                received.headers.get(LOCATION).and_then(|value| url.join(value.to_str().ok()?).ok());
            match location
                .filter(|_| follows && received.status.is_redirection() && hops < limits::READ_REDIRECTS)
            {
                Some(next) => (url, hops) = (next, hops + 1),
                None => return Ok(received),
            }
        }
    }

    async fn send_once(
        &self,
        mut url: Url,
        deadline: Instant,
        redirected: bool,
    ) -> Result<Received, Failure> {
        let mut secret_header = None;
        if let Some(auth) = &self.request.auth {
            match (self.keyring.for_url(&auth.credential, &url), &auth.query) {
                (Ok(secret), Some(parameter)) => {
                    url.query_pairs_mut().append_pair(parameter, &secret.expose());
                }
                (Ok(secret), None) => {
                    let name = auth.header.as_deref().unwrap_or("authorization");
                    let usual = if name.eq_ignore_ascii_case("authorization") { secret.scheme() } else { "" };
                    let value = format!("{}{}", auth.prefix.as_deref().unwrap_or(usual), secret.expose());
                    secret_header = sensitive(&value).map(|value| (name, value));
                }
                // A redirect to another origin goes on without the secret.
                (Err(_), _) if redirected => {}
                (Err(cause), _) => return Err(FailureCode::CredentialUnavailable.because(cause)),
            }
        }
        let method = match self.request.method {
            HttpMethod::Get => Method::GET,
            HttpMethod::Post => Method::POST,
            HttpMethod::Put => Method::PUT,
            HttpMethod::Patch => Method::PATCH,
            HttpMethod::Delete => Method::DELETE,
        };
        let timeout = deadline.saturating_duration_since(Instant::now());
        let most_bytes = limits::OUTPUT_BYTES + self.keyring.scrubber.reach();
        let sent = self.http.send(method, url, timeout, most_bytes, |mut builder| {
            for (name, value) in &self.request.headers {
                builder = builder.header(name, value);
            }
            if let Some((name, value)) = secret_header {
                builder = builder.header(name, value);
            }
            match &self.request.body {
                Some(body) => builder.body(body.clone()),
                None => builder,
            }
        });
        let received = sent.await.map_err(|error| self.no_answer(&error))?;
        if !redirected {
            self.keyring.note(received.status);
        }
        Ok(received)
    }

    fn no_answer(&self, error: &SendError) -> Failure {
        let code = match error {
            SendError::Refused(_) => FailureCode::AddressRefused,
            SendError::Unreachable(_) => FailureCode::ConnectionFailed,
            SendError::TimedOut | SendError::Broken(_) if self.changes_the_world() => {
                FailureCode::OutcomeUnknown
            }
            SendError::TimedOut => FailureCode::Timeout,
            SendError::Broken(_) => FailureCode::ConnectionFailed,
        };
        self.failure(code, &format!("The request to the service failed: {error}."))
    }

    fn failure(&self, code: FailureCode, what: &str) -> Failure {
        match code {
            FailureCode::OutcomeUnknown => {
                code.because(format!("It is unknown whether the change took effect. {what}"))
            }
            _ => code.because(what),
        }
    }

    fn read(&self, received: &Received) -> Result<(Value, Option<String>), Failure> {
        let (text, scrubber) = (String::from_utf8_lossy(&received.body), &self.keyring.scrubber);
        // A body that broke off may end in half a secret, which would match nothing.
        let trusted = if received.interrupted.is_some() {
            text.len().saturating_sub(scrubber.reach())
        } else {
            text.len()
        };
        if !received.status.is_success() {
            return Err(
                self.refusal(received, &scrubber.text_up_to(&text, limits::ERROR_BODY_BYTES.min(trusted)))
            );
        }
        let cut_because = match &received.interrupted {
            Some(error) if !self.changes_the_world() => return Err(self.no_answer(error)),
            Some(error) => Some(error.to_string()),
            None => (received.body.len() > limits::OUTPUT_BYTES)
                .then(|| format!("it passed {} bytes", limits::OUTPUT_BYTES)),
        };
        if let Some(cause) = cut_because {
            let start = scrubber.text_up_to(&text, limits::OUTPUT_BYTES.min(trusted));
            return Ok((start.into(), Some(format!("The service's answer was truncated: {cause}."))));
        }
        let output = match json::parse_lossy(text.trim_start_matches('\u{feff}')) {
            Some((value, _)) => scrubber.value(value),
            None if text.is_empty() => Value::Null,
            None => scrubber.text(&text).into(),
        };
        let checked =
            self.action.output.as_ref().map_or(Ok(()), |schema| arguments::validate(schema, &output));
        match checked
            .map_err(|cause| format!("The service's answer does not match `output_schema`: {cause}."))
        {
            Ok(()) => Ok((output, None)),
            // The change was made, whatever the answer looks like.
            Err(mismatch) if self.changes_the_world() => Ok((output, Some(mismatch))),
            Err(mismatch) => Err(FailureCode::InvalidOutput.because(mismatch)),
        }
    }

    fn refusal(&self, received: &Received, body: &str) -> Failure {
        let status = received.status;
        let code = match status {
            StatusCode::TOO_MANY_REQUESTS => FailureCode::RateLimited,
            _ if self.changes_the_world() && !status.is_client_error() => FailureCode::OutcomeUnknown,
            _ => FailureCode::HttpError,
        };
        let wait =
            received.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u32>().ok());
        let wait = wait.map(|seconds| format!(" (retry after {seconds} s)")).unwrap_or_default();
        let body = if body.trim().is_empty() { ".".into() } else { format!(": {}", body.trim()) };
        self.failure(code, &format!("The service answered {status}{wait}{body}"))
    }
}

/// A header value that debug output hides.
pub fn sensitive(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(value).ok()?;
    value.set_sensitive(true);
    Some(value)
}

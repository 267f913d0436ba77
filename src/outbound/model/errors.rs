//! Sorts a provider's failures into those that waiting may cure and those that it will not.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::domain::json;
use crate::domain::profile::Provider;
use crate::domain::transcript::{ModelError, ModelErrorKind};
use crate::outbound::http::{Received, SendError};

/// How OpenAI, vLLM, Anthropic, llama.cpp and Gemini say that the input is too long.
const CONTEXT_PHRASES: &[&str] = &[
    "context_length_exceeded",
    "maximum context length",
    "prompt is too long",
    "exceed_context_size",
    "exceeds the maximum number of tokens",
];

pub fn lasting(message: String) -> ModelError {
    ModelError { kind: ModelErrorKind::Lasting, message }
}

pub fn from_send(error: &SendError) -> ModelError {
    let kind = if matches!(error, SendError::Refused(_)) {
        ModelErrorKind::Lasting
    } else {
        ModelErrorKind::Passing(None)
    };
    ModelError { kind, message: format!("The request failed: {error}.") }
}

pub fn from_status(received: &Received, body: &str) -> ModelError {
    let otherwise = match received.status.as_u16() {
        408 | 409 | 429 | 500.. => ModelErrorKind::Passing(asked_wait(received)),
        413 => ModelErrorKind::ContextExceeded,
        _ => ModelErrorKind::Lasting,
    };
    let parsed = json::parse_lossy(body).map(|(value, _)| value).unwrap_or_default();
    let said = parsed["error"]["message"].as_str().unwrap_or(body).trim();
    ModelError {
        kind: kind(body, otherwise),
        message: format!("It answered {}: {said}", received.status.as_u16()),
    }
}

/// An error inside a 200, as a stream reports one.
pub fn reported_in(value: &Value) -> Option<String> {
    let error = [&value["error"], &value["response"]["error"]].into_iter().find(|error| !error.is_null());
    error.or((value["type"] == "error").then_some(value)).map(Value::to_string)
}

pub fn from_report(report: &str) -> ModelError {
    ModelError { kind: kind(report, ModelErrorKind::Passing(None)), message: format!("It reported {report}") }
}

pub fn unreadable(provider: Provider) -> ModelError {
    let message = format!("Its answer broke off, or is not in the `{}` format.", json::word(&provider));
    ModelError { kind: ModelErrorKind::Passing(None), message }
}

fn kind(body: &str, otherwise: ModelErrorKind) -> ModelErrorKind {
    if body.contains("insufficient_quota") {
        ModelErrorKind::Lasting
    } else if CONTEXT_PHRASES.iter().any(|phrase| body.contains(phrase)) {
        ModelErrorKind::ContextExceeded
    } else {
        otherwise
    }
}

fn asked_wait(received: &Received) -> Option<Duration> {
    let header = |name| received.headers.get(name)?.to_str().ok();
    let seconds = |text: &str, per_second: f64| {
        Duration::try_from_secs_f64(text.parse::<f64>().ok()? / per_second).ok()
    };
    let until = |text| {
        Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let precise = header("retry-after-ms").and_then(|text| seconds(text, 1000.0));
    precise.or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))))
}

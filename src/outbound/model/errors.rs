//! Sorts a provider's failures into those that waiting may cure and those that it will not.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::domain::common::{html, json, limits};
use crate::domain::deployment::profile::Provider;
use crate::domain::session::transcript::{ModelError, ModelErrorKind};
use crate::outbound::http::{Received, SendError};
use crate::scrub::Scrubber;

/// How providers say that the input is too long, in lower case.
const CONTEXT_PHRASES: &[&str] = &[
    // OpenAI
    "context_length_exceeded",
    "maximum context length",
    "exceeds the context window",
    // Anthropic
    "prompt is too long",
    "exceed context limit",
    // Bedrock
    "input is too long",
    "too many total text bytes",
    // Gemini
    "exceeds the maximum number of tokens",
    // vLLM and its kin
    "maximum model length",
    "model's context length",
    // llama.cpp
    "exceed_context_size",
];

/// A quota that waiting a minute will not refill: OpenAI's credit, and Gemini's for the day.
const QUOTA_PHRASES: &[&str] = &["insufficient_quota", "perdayperproject"];

/// Azure's filter refuses a prompt with an error, where others give a finish reason.
const FILTER_PHRASES: &[&str] = &["\"content_filter\"", "responsibleaipolicyviolation"];

/// Ollama and llama.cpp say this under 500.
const NO_VISION: &str = "image input";
/// A complaint with one of these may be about the images, or about the field for structured output.
pub const IMAGE_WORDS: &[&str] =
    &["image", "pdf", "vision", "multimodal", "multi-modal", "inline_data", "inlinedata"];
pub const SCHEMA_WORDS: &[&str] = &[
    "schema",
    "response_format",
    "output_config",
    "text.format",
    "mime type",
    "structured output",
    "output format",
    "grammar",
];

pub struct Rejection {
    pub error: ModelError,
    /// What the host said, in lower case, if it faults the request itself. It may hold a secret.
    pub complaint: Option<String>,
}

impl From<ModelError> for Rejection {
    fn from(error: ModelError) -> Self {
        Self { error, complaint: None }
    }
}

pub fn lasting(message: String) -> ModelError {
    ModelError { kind: ModelErrorKind::Lasting, message }
}

pub fn silent(patience: Duration) -> ModelError {
    ModelError {
        kind: ModelErrorKind::Silent,
        message: format!(
            "It sent nothing for {} s, and was given up. A slow model needs `stream`, or more `silence_seconds`.",
            patience.as_secs()
        ),
    }
}

pub fn from_send(error: &SendError) -> ModelError {
    let kind = if matches!(error, SendError::Refused(_)) {
        ModelErrorKind::Lasting
    } else {
        ModelErrorKind::Passing(None)
    };
    ModelError { kind, message: format!("The request failed: {error}.") }
}

pub fn from_status(received: &Received, scrubber: &Scrubber) -> Rejection {
    let (status, whole) = (received.status.as_u16(), String::from_utf8_lossy(&received.body));
    let body = json::clip(&whole, limits::MODEL_ERROR_BYTES);
    let parsed = json::parse_lossy(body).map(|(value, _)| value).unwrap_or_default();
    // Gemini may wrap its error in a list.
    let error = &parsed.get(0).unwrap_or(&parsed)["error"];
    let otherwise = match (status, asked_wait(received).or_else(|| retry_delay(error))) {
        (429 | 503 | 529, None) => ModelErrorKind::Busy,
        (408 | 409 | 429 | 500.., wait) => ModelErrorKind::Passing(wait),
        (413, _) => ModelErrorKind::ContextExceeded,
        _ => ModelErrorKind::Lasting,
    };
    let is_a_page = parsed.is_null() && body.trim_start().starts_with('<');
    // Scrubbed first as well, since turning a page into text could break a secret up.
    let plain = if is_a_page {
        html::to_text(&scrubber.text_up_to(&whole, body.len()), None).into()
    } else {
        whole.clone()
    };
    // AWS has no `error` around its message.
    let message =
        [&error["message"], &parsed["message"], &parsed["Message"]].into_iter().find_map(Value::as_str);
    let said = scrubber.text_up_to(message.unwrap_or(&plain), limits::ERROR_BODY_BYTES);
    let body = body.to_lowercase();
    let kind = kind(&body, otherwise);
    Rejection {
        error: ModelError { kind, message: format!("It answered {status}: {}", said.trim()) },
        complaint: (kind == ModelErrorKind::Lasting && matches!(status, 400 | 404 | 422 | 500))
            .then_some(body),
    }
}

/// An error inside a 200.
pub fn reported_in(value: &Value) -> Option<String> {
    let places = [&value["error"], &value["response"]["error"], &value["choices"][0]["error"]];
    let error = places.into_iter().find(|error| !error.is_null());
    error.or((value["type"] == "error").then_some(value)).map(Value::to_string)
}

pub fn from_report(report: &str, scrubber: &Scrubber) -> Rejection {
    let message = format!("It reported {}", scrubber.text_up_to(report, limits::ERROR_BODY_BYTES));
    let report = json::clip(report, limits::MODEL_ERROR_BYTES).to_lowercase();
    let is_busy = says(
        &report,
        &["overloaded", "rate_limit", r#""code":429"#, "throttlingexception", "serviceunavailableexception"],
    );
    let kind = kind(&report, if is_busy { ModelErrorKind::Busy } else { ModelErrorKind::Passing(None) });
    let complaint = says(&report, &["encrypted", "signature"]).then_some(report);
    Rejection { error: ModelError { kind, message }, complaint }
}

pub fn unreadable(provider: Provider) -> ModelError {
    let message = format!("Its answer broke off, or is not in the `{}` format.", json::word(&provider));
    ModelError { kind: ModelErrorKind::Passing(None), message }
}

pub fn says(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn kind(body: &str, otherwise: ModelErrorKind) -> ModelErrorKind {
    if says(body, QUOTA_PHRASES) || body.contains(NO_VISION) {
        ModelErrorKind::Lasting
    } else if says(body, FILTER_PHRASES) {
        ModelErrorKind::Refused
    } else if says(body, CONTEXT_PHRASES) {
        ModelErrorKind::ContextExceeded
    } else {
        otherwise
    }
}

/// Google's `RetryInfo`, which it gives in place of a header.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = super::items(&error["details"]).find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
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

//! What a model is shown of a Session. It only ever grows.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::profile::Provider;
use super::usage::Usage;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    User(String),
    Assistant(Assistant),
    /// One result for each call of the entry before, in the same order.
    Results(Vec<ToolResult>),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Assistant {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Absent where the kernel wrote the entry.
    pub original: Option<Original>,
}

/// A message as its provider sent it, with any signatures and other opaque fields.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Original {
    pub provider: Provider,
    pub model: String,
    pub prompt_digest: String,
    pub message: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolCall {
    /// Our id for it. A provider's ids can repeat or be missing.
    pub call: String,
    pub provider_id: Option<String>,
    pub name: String,
    /// An object in every case, so that it can be replayed.
    pub arguments: Value,
    /// Set if what the model wrote cannot be run.
    #[serde(skip)]
    pub unusable: Option<Unusable>,
}

#[derive(Debug, Clone)]
pub struct Unusable {
    pub raw: String,
    pub cause: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolResult {
    pub content: String,
    pub is_error: bool,
}

/// What one model call gave.
#[derive(Debug, Clone)]
pub struct Answer {
    pub message: Assistant,
    pub usage: Usage,
    /// Why the model stopped early, if it did.
    pub cut_short: Option<String>,
}

#[derive(Debug, Clone)]
pub struct ModelError {
    pub kind: ModelErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelErrorKind {
    /// Waiting may help, for as long as the provider says if it does.
    Passing(Option<Duration>),
    ContextExceeded,
    Lasting,
}

impl Entry {
    /// About how much of the model's context it takes.
    pub fn bytes(&self) -> usize {
        const FRAMING: usize = 32;
        FRAMING
            + match self {
                Self::User(text) => text.len(),
                Self::Assistant(Assistant { original: Some(original), .. }) => {
                    original.message.to_string().len()
                }
                Self::Assistant(assistant) => assistant.text.len(),
                Self::Results(results) => results.iter().map(|result| FRAMING + result.content.len()).sum(),
            }
    }
}

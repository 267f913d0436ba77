//! Model routing profiles.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::address::check_base_url;
use super::error::{Result, require};
use super::names::{check_count, check_text};
use super::{DateTime, json, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    Anthropic,
    OpenaiResponses,
    OpenaiChat,
    Gemini,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub provider: Provider,
    pub model: String,
    /// The API's root with its version, such as `http://127.0.0.1:9000/v1`. The default is the provider's own.
    pub base_url: Option<String>,
    /// The name of the credential that holds the API key.
    pub credential: Option<String>,
    /// In tokens. The default is 128,000.
    pub context_window: Option<u32>,
    pub max_output_tokens: Option<u32>,
    /// Fields to add to each request to the provider.
    #[schema(value_type = Option<Object>)]
    pub provider_options: Option<Value>,
    /// Whether to ask the provider for a streamed answer.
    #[serde(default)]
    pub stream: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ModelRoutingProfile)]
pub struct Profile {
    pub key: String,
    /// In order of preference.
    pub models: Vec<Model>,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "models": [{"provider": "openai_chat", "model": "local", "base_url": "http://127.0.0.1:9000/v1"}]
})))]
pub struct SaveProfile {
    pub models: Vec<Model>,
    pub expected_version: Option<i32>,
}

/// Fields that carry the conversation, or would give the model tools that pass no policy.
const RESERVED_OPTIONS: &[&str] = &[
    "model",
    "messages",
    "input",
    "contents",
    "system",
    "instructions",
    "systemInstruction",
    "tools",
    "functions",
    "mcp_servers",
    "stream",
    "previous_response_id",
    "conversation",
    "background",
];

/// Deliberately low: JSON and most languages other than English take more tokens than prose.
const BYTES_PER_TOKEN: usize = 3;

impl SaveProfile {
    pub fn check(&self) -> Result<()> {
        require!(!self.models.is_empty(), "`models` must list at least one model.");
        check_count("models", self.models.len(), limits::MODELS_PER_PROFILE)?;
        self.models.iter().enumerate().try_for_each(|(index, model)| model.check(&format!("models[{index}]")))
    }
}

impl Model {
    fn check(&self, field: &str) -> Result<()> {
        check_text(&format!("{field}.model"), &self.model, limits::SHORT_TEXT_BYTES)?;
        if let Some(base_url) = &self.base_url {
            check_base_url(&format!("{field}.base_url"), base_url)?;
        }
        require!(
            self.context_window.is_none_or(|tokens| tokens >= 1000),
            "`{field}.context_window` must be at least 1000."
        );
        require!(self.max_output_tokens != Some(0), "`{field}.max_output_tokens` must be at least 1.");
        if let Some(options) = &self.provider_options {
            json::check_object(&format!("{field}.provider_options"), options, limits::CONTEXT_BYTES)?;
            for name in RESERVED_OPTIONS {
                require!(
                    options.get(name).is_none(),
                    "`{field}.provider_options` must not set `{name}`, which Countersign writes."
                );
            }
        }
        Ok(())
    }

    /// The API's root. A `base_url` with no path gets the provider's usual one.
    pub fn api_root(&self) -> String {
        let (host, version) = match self.provider {
            Provider::Anthropic => ("https://api.anthropic.com", "v1"),
            Provider::OpenaiResponses | Provider::OpenaiChat => ("https://api.openai.com", "v1"),
            Provider::Gemini => ("https://generativelanguage.googleapis.com", "v1beta"),
        };
        let base = self.base_url.as_deref().unwrap_or(host).trim_end_matches('/');
        if base.matches('/').count() > 2 { base.into() } else { format!("{base}/{version}") }
    }

    /// About how many bytes of prompt and transcript leave room for an answer.
    pub fn input_bytes(&self) -> usize {
        let window = self.context_window.unwrap_or(limits::DEFAULT_CONTEXT_TOKENS);
        let output = self.max_output_tokens.unwrap_or(limits::DEFAULT_OUTPUT_TOKENS).min(window / 4);
        (window - output) as usize * BYTES_PER_TOKEN
    }
}

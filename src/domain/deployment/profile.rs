//! Model routing profiles.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::model_host::Cloud;
use super::prices::Prices;
use crate::domain::DateTime;
use crate::domain::catalog::http_action::check_header;
use crate::domain::common::address::parse_url;
use crate::domain::common::error::{Result, require};
use crate::domain::common::names::{check_count, check_size, check_text};
use crate::domain::common::{json, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    Anthropic,
    OpenaiResponses,
    OpenaiChat,
    Gemini,
}

impl Provider {
    /// What follows the API's root. Gemini's path names the model, so it has no fixed one.
    pub fn endpoint(self) -> &'static str {
        match self {
            Self::Anthropic => "/messages",
            Self::OpenaiResponses => "/responses",
            Self::OpenaiChat => "/chat/completions",
            Self::Gemini => "",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub provider: Provider,
    pub model: String,
    /// The API's root with its version, such as `http://127.0.0.1:9000/v1`, or the endpoint's whole
    /// address. It may have a query. The default is the provider's own.
    pub base_url: Option<String>,
    /// The name of the credential that holds the API key.
    pub credential: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth: Option<ModelAuth>,
    /// Sent with each request. They are not secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// In tokens. The default is 128,000.
    pub context_window: Option<u32>,
    pub max_output_tokens: Option<u32>,
    /// Fields to add to each request to the provider.
    #[schema(value_type = Option<Object>)]
    pub provider_options: Option<Value>,
    /// Whether to ask the provider for a streamed answer.
    #[serde(default)]
    pub stream: bool,
    /// How long the provider may send nothing before the attempt is given up. The default is 120.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silence_seconds: Option<u32>,
    /// Where the model is bought, if not from its maker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cloud: Option<Cloud>,
    /// For `bedrock` and `vertex`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// For `vertex`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// For `bedrock`, in place of a `credential`: signs with the server's own role, if the operator allows that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aws_role: Option<bool>,
    /// The kinds of file that it can be shown. The default is all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepts: Option<Vec<FileKind>>,
    /// False keeps an `output_schema` out of the provider's own field for it. The model is still told of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured_output: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prices: Option<Prices>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Image,
    Pdf,
    Text,
}

/// Where the API key goes, in place of the provider's usual header.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelAuth {
    pub header: String,
    /// What goes before the key. The default is `Bearer ` in `Authorization`, and nothing elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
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

#[derive(Debug, Clone, Deserialize, ToSchema)]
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

/// A header or query parameter with one of these words in its name is taken to hold a secret.
const SECRET_WORDS: &[&str] =
    &["apikey", "auth", "authorization", "cookie", "key", "password", "secret", "sig", "token"];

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
            let field = format!("{field}.base_url");
            let url = parse_url(&field, base_url)?;
            url.query_pairs().try_for_each(|(name, value)| check_not_secret(&field, &name, &value))?;
        }
        self.check_cloud(field)?;
        self.check_headers(field)?;
        check_count(
            &format!("{field}.accepts"),
            self.accepts.as_ref().map_or(0, Vec::len),
            limits::LIST_ITEMS,
        )?;
        require!(
            self.context_window.is_none_or(|tokens| tokens >= 1000),
            "`{field}.context_window` must be at least 1000."
        );
        require!(self.max_output_tokens != Some(0), "`{field}.max_output_tokens` must be at least 1.");
        let most = limits::MODEL_TIME.as_secs();
        require!(
            self.silence_seconds.is_none_or(|seconds| (1..=most).contains(&seconds.into())),
            "`{field}.silence_seconds` must be from 1 to {most}."
        );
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

    /// An answer that is not streamed is silent until it is whole, so the model may only be slow.
    pub fn patience(&self, is_slow: bool) -> Duration {
        let first =
            self.silence_seconds.map_or(limits::MODEL_SILENCE, |seconds| Duration::from_secs(seconds.into()));
        (first * if is_slow && !self.stream { 2 } else { 1 }).min(limits::MODEL_TIME)
    }

    fn check_headers(&self, field: &str) -> Result<()> {
        require!(self.auth.is_none() || self.credential.is_some(), "`{field}.auth` needs a `credential`.");
        let auth = self.http_auth();
        auth.iter().try_for_each(|auth| auth.check(&format!("{field}.auth")))?;
        check_size(&format!("{field}.auth"), json::text(&self.auth).len(), limits::SHORT_TEXT_BYTES)?;
        let (field, key_header) = (format!("{field}.headers"), auth.and_then(|auth| auth.header));
        check_count(&field, self.headers.len(), limits::LIST_ITEMS)?;
        check_size(&field, json::text(&self.headers).len(), limits::CONTEXT_BYTES)?;
        for (name, value) in &self.headers {
            check_header(&field, name, value)?;
            check_not_secret(&field, name, value)?;
            let mut written = ["content-type", "accept-encoding"].into_iter().chain(key_header.as_deref());
            require!(
                !written.any(|own| own.eq_ignore_ascii_case(name)),
                "`{field}` must not set `{name}`, which Countersign writes."
            );
        }
        Ok(())
    }

    pub fn accepts(&self, kind: FileKind) -> bool {
        self.accepts.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    /// The room for an answer. Only Anthropic must be told it, and counts reasoning against it.
    pub fn output_tokens(&self) -> u32 {
        let quarter = self.context_window.unwrap_or(limits::DEFAULT_CONTEXT_TOKENS) / 4;
        self.max_output_tokens.unwrap_or(match self.provider {
            Provider::Anthropic => {
                quarter.clamp(limits::DEFAULT_OUTPUT_TOKENS, limits::ANTHROPIC_OUTPUT_TOKENS)
            }
            _ => limits::DEFAULT_OUTPUT_TOKENS,
        })
    }

    /// About how many bytes of prompt and transcript leave room for an answer.
    pub fn input_bytes(&self) -> usize {
        let window = self.context_window.unwrap_or(limits::DEFAULT_CONTEXT_TOKENS);
        let output = self.output_tokens().min(window / 4);
        (window - output) as usize * BYTES_PER_TOKEN
    }
}

fn check_not_secret(field: &str, name: &str, value: &str) -> Result<()> {
    let (lower, value) = (name.to_ascii_lowercase(), value.trim_start().to_ascii_lowercase());
    let looks_secret =
        lower.split(['-', '_', '.']).any(|word| SECRET_WORDS.iter().any(|secret| word.ends_with(secret)))
            || matches!(&*lower, "code" | "sig" | "signature")
            || ["bearer ", "basic ", "sk-"].iter().any(|start| value.starts_with(start));
    require!(
        !looks_secret,
        "`{field}` must not hold `{name}`, since profiles are not secret. Name a `credential`, and place it with `auth`."
    );
    Ok(())
}

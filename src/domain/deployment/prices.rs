//! What a model's tokens cost.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::common::dollars::Usd;
use crate::domain::common::usage::Usage;

/// In US dollars for a million tokens.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ModelPrices)]
pub struct Prices {
    #[schema(value_type = f64, minimum = 0)]
    pub input: Usd,
    /// Reasoning is output.
    #[schema(value_type = f64, minimum = 0)]
    pub output: Usd,
    /// For input read from the provider's cache. The default is `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pub cached_input: Option<Usd>,
    /// For input written to it. The default is `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pub cache_write_input: Option<Usd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_context: Option<LongContextPrices>,
}

/// They replace the others for the whole of a request with more input than `above_input_tokens`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LongContextPrices {
    pub above_input_tokens: u32,
    #[schema(value_type = f64, minimum = 0)]
    pub input: Usd,
    #[schema(value_type = f64, minimum = 0)]
    pub output: Usd,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pub cached_input: Option<Usd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pub cache_write_input: Option<Usd>,
}

impl Prices {
    /// `usage` is that of one request.
    pub fn cost(&self, usage: &Usage) -> Usd {
        let long =
            self.long_context.as_ref().filter(|long| usage.input_tokens > long.above_input_tokens.into());
        let (input, output, cached, written) = match long {
            Some(long) => (long.input, long.output, long.cached_input, long.cache_write_input),
            None => (self.input, self.output, self.cached_input, self.cache_write_input),
        };
        let parts = [
            (
                usage.input_tokens.saturating_sub(usage.cached_input_tokens + usage.cache_write_input_tokens),
                input,
            ),
            (usage.cached_input_tokens, cached.unwrap_or(input)),
            (usage.cache_write_input_tokens, written.unwrap_or(input)),
            (usage.output_tokens, output),
        ];
        let sum: i128 =
            parts.iter().map(|(tokens, price)| i128::from(*tokens) * i128::from(price.billionths())).sum();
        Usd::from_billionths((sum + 500_000) / 1_000_000)
    }
}

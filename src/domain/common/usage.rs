//! Token counts and their cost, with one meaning across providers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::dollars::Usd;
use super::json::is_default;

/// Cached and cache-write tokens are part of the input; reasoning tokens are part of the output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub cache_write_input_tokens: u64,
    pub output_tokens: u64,
    pub reasoning_output_tokens: u64,
    pub total_tokens: u64,
    /// In US dollars. Absent if no model that was used has `prices`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>, nullable = false)]
    pub cost_usd: Option<Usd>,
    /// The tokens that `cost_usd` leaves out, since their model has no `prices`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schema(value_type = Option<u64>, nullable = false)]
    pub unpriced_tokens: u64,
}

impl Usage {
    pub fn unpriced(&self) -> u64 {
        if self.cost_usd.is_some() { self.unpriced_tokens } else { self.total_tokens }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        let unpriced = self.unpriced() + other.unpriced();
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(Usd::plus);
        self.unpriced_tokens = self.cost_usd.map_or(0, |_| unpriced);
        self.input_tokens += other.input_tokens;
        self.cached_input_tokens += other.cached_input_tokens;
        self.cache_write_input_tokens += other.cache_write_input_tokens;
        self.output_tokens += other.output_tokens;
        self.reasoning_output_tokens += other.reasoning_output_tokens;
        self.total_tokens += other.total_tokens;
    }
}

//! Budgets in tokens and in dollars, and what is charged to them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::access::identity::Principal;
use crate::domain::common::dollars::Usd;
use crate::domain::common::json;
use crate::domain::common::usage::Usage;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Budget {
    /// Null means no limit.
    pub monthly_tokens: Option<i64>,
    /// Tokens used in this calendar month, in UTC.
    pub used_tokens: i64,
    /// In US dollars. Null means no limit.
    #[serde(default)]
    #[schema(value_type = Option<f64>)]
    pub monthly_usd: Option<Usd>,
    #[serde(default)]
    #[schema(value_type = f64)]
    pub used_usd: Usd,
    /// The tokens that `used_usd` leaves out, since their models have no `prices`.
    #[serde(default)]
    pub unpriced_tokens: i64,
    /// 0 until a budget is first saved.
    pub version: i32,
}

impl Budget {
    pub fn spent(&self) -> Option<&'static str> {
        if self.monthly_tokens.is_some_and(|most| self.used_tokens >= most) {
            Some(
                "This month's token budget is spent. Raise `monthly_tokens` with PUT /v1/budget, or wait for next month.",
            )
        } else if self.monthly_usd.is_some_and(|most| self.used_usd >= most) {
            Some(
                "This month's dollar budget is spent. Raise `monthly_usd` with PUT /v1/budget, or wait for next month.",
            )
        } else {
            None
        }
    }
}

/// A limit that is left out stays as it is, and null removes one.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"monthly_tokens": 50000000, "monthly_usd": 500})))]
pub struct SaveBudget {
    #[serde(default, deserialize_with = "json::even_null")]
    #[schema(value_type = Option<i64>, minimum = 0)]
    pub monthly_tokens: Option<Option<i64>>,
    #[serde(default, deserialize_with = "json::even_null")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pub monthly_usd: Option<Option<Usd>>,
    pub expected_version: Option<i32>,
}

/// What one model call used, and for whom.
#[derive(Debug, Clone)]
pub struct Charge {
    pub principal: Principal,
    pub model: String,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy)]
pub struct Used {
    pub tokens: i64,
    pub cost: Usd,
}

/// What a Run may still do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Allowance {
    /// Says which budget is spent, if one is.
    pub spent: Option<&'static str>,
    /// The Run's own limit on actions, where sharing with a parent or children has lowered it.
    pub run_actions: Option<u64>,
}

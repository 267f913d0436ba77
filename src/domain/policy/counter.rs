//! Counters: totals across Sessions, and what a ruling takes for granted about them.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use utoipa::ToSchema;

use super::policy::Source;
use crate::domain::DateTime;
use crate::domain::common::{json, limits};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Counter {
    /// A CEL condition for the calls that it counts. The default is all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub when: Option<Source>,
    /// A call's amount, in CEL. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub sum: Option<Source>,
    /// In CEL. Each of its values has a total. Without it, the deployment has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub per: Option<Source>,
    /// How long an amount counts once its call is sent. The default is for ever.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window_seconds: Option<u32>,
}

/// What one call adds to one counter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Counted {
    pub counter: String,
    /// A digest of the counter's name and its `per`, which names the total.
    pub key: String,
    #[schema(value_type = f64)]
    pub amount: Number,
    pub window_seconds: Option<u32>,
    /// What a rule took the total to be before this call. It is exact only as far as rules can tell the difference.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>)]
    pub after: Option<Number>,
}

/// An amount as Postgres keeps it.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub key: String,
    pub amount: Decimal,
    pub expires_at: Option<DateTime>,
}

/// A counter's value as a rule read it.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub key: String,
    pub value: Decimal,
    /// The only numbers that rules compare it with. None if they use it in any other way.
    pub bounds: Option<Vec<Decimal>>,
}

pub fn key(counter: &str, per: Option<&Value>) -> String {
    let spelt =
        |per: &Value| if per.is_object() || per.is_array() { json::digest(per) } else { json::plain(per) };
    json::clip(&json::digest(&(counter, per.map(spelt))), 32).into()
}

pub fn decimal(number: &Number) -> Option<Decimal> {
    let text = number.as_str();
    if text.contains(['e', 'E']) { Decimal::from_scientific(text) } else { text.parse() }.ok()
}

pub fn number(decimal: Decimal) -> Number {
    decimal.normalize().to_string().parse().unwrap_or(0.into())
}

pub fn amount(value: &Value) -> Result<Decimal, String> {
    let given = value.as_number().ok_or_else(|| format!("its `sum` is {value}, and not a number"))?;
    let exact =
        decimal(given).filter(|exact| *exact >= Decimal::ZERO && *exact <= limits::COUNTER_AMOUNT.into());
    let exact = exact
        .ok_or_else(|| format!("its `sum` is {given}, and must be from 0 to {}", limits::COUNTER_AMOUNT))?;
    // First the noise of doubles goes, as in 0.1 + 0.2. Then up, so that no run of tiny amounts is free.
    let denoised = Some(exact.round_dp(12)).filter(|rounded| !rounded.is_zero()).unwrap_or(exact);
    Ok(denoised.round_dp_with_strategy(6, RoundingStrategy::AwayFromZero))
}

/// By key: what calls other than those in hand have added.
pub type Known = BTreeMap<String, Decimal>;

/// A total that has not been read is taken to be 0, and the commit checks that no ruling would differ.
/// So a call that stays within a counter's bounds costs no read, and no other call sends it back.
#[derive(Default)]
pub struct Totals {
    known: Known,
    readings: Mutex<Vec<Reading>>,
    /// Whether `known` is all that there is, and no stored total matters.
    is_whole: bool,
}

/// A commit holds only if the stored total is `taken`, or on the same side of each of the `edges`.
#[derive(PartialEq)]
pub struct Premise {
    pub key: String,
    pub taken: Decimal,
    pub edges: Option<Vec<Decimal>>,
    pub is_guess: bool,
}

impl Totals {
    pub fn new(known: Known) -> Self {
        Self { known, ..Self::default() }
    }

    pub fn whole(known: Known) -> Self {
        Self { known, is_whole: true, ..Self::default() }
    }

    pub fn of(&self, key: &str) -> Decimal {
        self.known.get(key).copied().unwrap_or_default()
    }

    pub fn note(&self, readings: &[Reading]) {
        let mut noted = self.readings.lock().unwrap_or_else(PoisonError::into_inner);
        for reading in readings.iter().filter(|_| !self.is_whole) {
            if !noted.contains(reading) {
                noted.push(reading.clone());
            }
        }
    }

    pub fn premises(&self) -> Vec<Premise> {
        let readings = self.readings.lock().unwrap_or_else(PoisonError::into_inner);
        let premises = readings.iter().map(|Reading { key, value, bounds }| {
            let (taken, in_hand) = (self.of(key), value.saturating_sub(self.of(key)));
            let edges = bounds
                .as_ref()
                .map(|bounds| bounds.iter().map(|bound| bound.saturating_sub(in_hand)).collect());
            Premise { key: key.clone(), taken, edges, is_guess: !self.known.contains_key(key) }
        });
        premises.collect()
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CounterTotals {
    /// Without `per`, the counters that have none. With it, the others.
    pub data: Vec<CounterTotal>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CounterTotal {
    pub counter: String,
    /// With the calls that are held.
    #[schema(value_type = f64)]
    pub total: Number,
    pub window_seconds: Option<u32>,
}

//! Amounts of money, as whole billionths of a US dollar so that sums are exact.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;

const PER_DOLLAR: f64 = 1e9;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(i64);

impl Usd {
    /// A billion dollars. Sums stop there, whatever a provider claims to have counted.
    pub const MOST: Self = Self(1_000_000_000_000_000_000);

    pub fn from_billionths(amount: i128) -> Self {
        Self(amount.clamp(0, Self::MOST.0.into()) as i64)
    }

    pub fn billionths(self) -> i64 {
        self.0
    }

    pub fn plus(self, other: Self) -> Self {
        Self((self.0 + other.0).min(Self::MOST.0))
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(self.0 as f64 / PER_DOLLAR)
    }
}

impl<'de> Deserialize<'de> for Usd {
    /// By way of `Number`, since a plain float cannot be read from within a tagged enum.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let dollars = Number::deserialize(from)?.as_f64().filter(|dollars| (0.0..=1e9).contains(dollars));
        let dollars = dollars.ok_or_else(|| D::Error::custom("expected dollars, from 0 to a billion"))?;
        Ok(Self((dollars * PER_DOLLAR).round() as i64))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn an_amount_below_a_million_dollars_survives_being_stored(billionths in 0..1_000_000_000_000_000_i64) {
            let stored = serde_json::to_string(&Usd(billionths)).unwrap();
            prop_assert_eq!(serde_json::from_str::<Usd>(&stored).unwrap(), Usd(billionths));
        }
    }
}

//! Where a model call stands in its profile's list: backing off, then falling to the next model.

use serde::{Deserialize, Serialize};

use super::profile::{Model, Profile};
use super::transcript::{ModelError, ModelErrorKind};
use super::{DateTime, limits};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Route {
    model: usize,
    /// Failed attempts on that model since the last answer.
    attempts: u32,
    /// Models given up on since the last answer.
    abandoned: usize,
    pub retry_at: Option<DateTime>,
}

impl Route {
    pub fn model<'a>(&self, profile: &'a Profile) -> Option<&'a Model> {
        profile.models.get(self.model.checked_rem(profile.models.len())?)
    }

    /// Stays with the model that answered, whose reasoning the next call can build on.
    pub fn answered(&mut self) {
        *self = Self { model: self.model, ..Self::default() };
    }

    /// Returns whether any of the profile's `models` is left to try. `jitter` is from 0 to 1.
    pub fn failed(&mut self, error: &ModelError, models: usize, now: DateTime, jitter: f64) -> bool {
        self.attempts += 1;
        let backoff = match error.kind {
            ModelErrorKind::Passing(asked) if self.attempts < limits::MODEL_ATTEMPTS => {
                let own =
                    limits::FIRST_MODEL_BACKOFF.mul_f64(f64::from(1 << (self.attempts - 1)) * (1.0 + jitter));
                Some(asked.unwrap_or(own)).filter(|wait| *wait <= limits::MODEL_BACKOFF)
            }
            _ => None,
        };
        self.retry_at = backoff.map(|wait| now + wait);
        if backoff.is_none() {
            *self = Self { model: self.model + 1, abandoned: self.abandoned + 1, ..Self::default() };
        }
        self.abandoned < models
    }
}

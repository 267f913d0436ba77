//! Where a model call stands in its profile's list: backing off, then falling to the next model.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::transcript::{ModelError, ModelErrorKind};
use crate::domain::DateTime;
use crate::domain::common::limits;
use crate::domain::deployment::profile::{Model, Profile};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Route {
    model: usize,
    /// Failed attempts on that model since the last answer.
    attempts: u32,
    /// Whether that model has been silent for too long in this Run, and so gets more time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_slow: bool,
    /// Models given up on since the last answer.
    abandoned: usize,
    pub retry_at: Option<DateTime>,
}

impl Route {
    pub fn model<'a>(&self, profile: &'a Profile) -> Option<&'a Model> {
        self.among(&profile.models)
    }

    pub fn among<'a, T>(&self, models: &'a [T]) -> Option<&'a T> {
        models.get(self.model.checked_rem(models.len())?)
    }

    /// Stays with the model that answered, whose reasoning the next call can build on.
    pub fn answered(&mut self) {
        *self = Self { model: self.model, is_slow: self.is_slow, ..Self::default() };
    }

    /// Returns whether any of the profile's `models` is left to try. `jitter` is from 0 to 1.
    pub fn failed(&mut self, error: &ModelError, models: usize, now: DateTime, jitter: f64) -> bool {
        self.attempts += 1;
        let doubled = |first: Duration| first.mul_f64(f64::from(1 << (self.attempts - 1)) * (1.0 + jitter));
        // While another model is left, it is the quicker way to an answer.
        let is_last = self.abandoned + 1 >= models;
        let busy_attempts = if is_last { limits::BUSY_MODEL_ATTEMPTS } else { limits::MODEL_ATTEMPTS };
        let backoff = match error.kind {
            ModelErrorKind::Passing(asked) if self.attempts < limits::MODEL_ATTEMPTS => {
                Some(asked.unwrap_or_else(|| doubled(limits::FIRST_MODEL_BACKOFF)))
                    .filter(|wait| *wait <= limits::MODEL_BACKOFF)
            }
            ModelErrorKind::Busy if self.attempts < busy_attempts => {
                Some(doubled(limits::FIRST_BUSY_BACKOFF))
            }
            ModelErrorKind::Silent if is_last && self.attempts == 1 => Some(Duration::ZERO),
            _ => None,
        };
        self.is_slow |= error.kind == ModelErrorKind::Silent;
        self.retry_at = backoff.map(|wait| now + wait);
        if backoff.is_none() {
            *self = Self { model: self.model + 1, abandoned: self.abandoned + 1, ..Self::default() };
        }
        self.abandoned < models
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_model_left_is_waited_for_about_a_minute_while_it_is_busy() {
        let busy = ModelError { kind: ModelErrorKind::Busy, message: String::new() };
        let (mut route, mut now) = (Route::default(), DateTime::UNIX_EPOCH);
        while route.failed(&busy, 1, now, 0.5) {
            now = route.retry_at.unwrap();
        }
        assert_eq!(now.timestamp(), 66);
    }

    #[test]
    fn a_silent_model_gives_way_at_once_and_the_last_gets_one_longer_try() {
        let silent = ModelError { kind: ModelErrorKind::Silent, message: String::new() };
        let mut route = Route::default();
        let steps = [(); 3]
            .map(|()| (route.failed(&silent, 2, DateTime::UNIX_EPOCH, 0.5), route.model, route.is_slow));
        assert_eq!(steps, [(true, 1, false), (true, 1, true), (false, 2, false)]);
    }
}

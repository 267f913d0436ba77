//! The totals that were lately found to be past a rule's bound.
//! They are read before a commit, since a wrong guess would undo a whole batch. Forgetting one does no harm.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::domain::policy::counter::Premise;

const MEMORY: Duration = Duration::from_secs(60);
const MOST_KEPT: usize = 4096;

/// By the total's key.
#[derive(Default)]
pub struct Miscounts(Mutex<HashMap<String, Instant>>);

impl Miscounts {
    fn noted(&self) -> MutexGuard<'_, HashMap<String, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn note(&self, premises: Vec<Premise>) {
        let mut noted = self.noted();
        if noted.len() >= MOST_KEPT {
            noted.clear();
        }
        noted.extend(premises.into_iter().map(|premise| (premise.key, Instant::now())));
    }

    pub(super) fn has(&self, premise: &Premise) -> bool {
        self.noted().get(&premise.key).is_some_and(|at| at.elapsed() < MEMORY)
    }
}

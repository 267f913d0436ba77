//! Runners of one pool. Like workers, each does one small thing at a time, and is frozen while it is not picked.

use serde_json::json;

use super::World;
use super::scene::from;
use super::storage::Verdict;
use crate::domain::DateTime;
use crate::domain::access::caller::{Caller, Role};
use crate::domain::common::names::new_id;
use crate::domain::session::call::action_call::{Outcome, Report};
use crate::domain::session::call::claim::{Claim, ClaimResult, Taker};
use crate::domain::session::state::SessionState;

pub enum Runner {
    /// Its answer was lost, so it will ask again under the same key.
    Asking {
        run: String,
        call: String,
        request: String,
    },
    Holding {
        claim: Claim,
        start_by: DateTime,
    },
    Reporting {
        claim: Claim,
        result: ClaimResult,
    },
}

fn key() -> Caller {
    Caller {
        end_user: None,
        roles: vec![Role::Runner],
        pools: vec!["shop".into(), "moved".into()],
        ..super::people::customer()
    }
}

impl World {
    /// Says whether there was anything to do.
    pub fn run_a_runner(&mut self) -> bool {
        let offered =
            self.storage.sessions.iter().flat_map(|stored| &stored.calls).filter(|call| call.is_offered());
        let asking = offered.map(|call| Runner::Asking {
            run: call.run.clone(),
            call: call.id.clone(),
            request: new_id("req"),
        });
        let (new, busy): (Vec<_>, _) = (asking.collect(), self.runners.len());
        let runner = match self.pick(0..busy + new.len()) {
            Some(at) if at < busy => self.runners.swap_remove(at),
            Some(at) => new.into_iter().nth(at - busy).unwrap(),
            None => return false,
        };
        let next = self.step(runner);
        self.runners.extend(next);
        true
    }

    pub fn lose_a_runner(&mut self) {
        if let Some(runner) = self.pick(0..self.runners.len()) {
            self.runners.swap_remove(runner);
        }
    }

    fn loses_the_answer(&mut self) -> bool {
        !self.is_closing && self.roll(5) == 0
    }

    fn commit_for_runner(&mut self, mut state: SessionState) {
        assert_eq!(self.storage.commit(&mut state, None), Verdict::Committed);
    }

    fn step(&mut self, runner: Runner) -> Option<Runner> {
        match runner {
            Runner::Asking { run, call, request } => {
                let (mut state, runner) = (self.storage.load(&run), format!("web-{}", self.roll(2)));
                let claim = state
                    .claim(&call, &Taker { runner, principal: key().principal, request: request.clone() });
                self.commit_for_runner(state);
                let start_by =
                    self.storage.now + std::time::Duration::from_millis(claim.as_ref()?.start_within_ms);
                Some(if self.loses_the_answer() {
                    Runner::Asking { run, call, request }
                } else {
                    Runner::Holding { claim: claim?, start_by }
                })
            }
            Runner::Holding { claim, start_by } if self.roll(4) == 0 => {
                let mut state = self.storage.load_with_ended_calls(&claim.run);
                state.beat(&claim.id, &key()).unwrap();
                self.commit_for_runner(state);
                Some(Runner::Holding { claim, start_by })
            }
            Runner::Holding { claim, start_by } => {
                let result = match self.roll(10) {
                    _ if self.storage.now >= start_by => {
                        json!({"error": {"message": "Late.", "applied": false, "code": "not_started"}})
                    }
                    0 => json!({"error": {"message": "No.", "applied": false}}),
                    roll => {
                        self.storage.checker.executed(&claim);
                        if roll == 1 {
                            json!({"error": {"message": "Oops."}})
                        } else {
                            json!({"output": {"ok": true}})
                        }
                    }
                };
                Some(Runner::Reporting { claim, result: from(result) })
            }
            Runner::Reporting { claim, result } => {
                let mut state = self.storage.load_with_ended_calls(&claim.run);
                state.report(&claim.id, &key(), &result, (&[], &[])).unwrap();
                self.commit_for_runner(state);
                if let Some(output) = result.output.clone() {
                    let report = Report {
                        images: Vec::new(),
                        call: claim.action_call.clone(),
                        send_by: None,
                        outcome: Outcome::done(output),
                        untrusted: false,
                    };
                    super::checker::is_kept(&report, self.storage.session(&claim.run));
                }
                self.loses_the_answer().then_some(Runner::Reporting { claim, result })
            }
        }
    }
}

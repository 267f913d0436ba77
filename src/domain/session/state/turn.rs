//! Records what a model said, or that it did not answer, and hands results back to it.

use std::time::Duration;

use serde_json::Value;

use super::SessionState;
use super::finish::Ending;
use crate::domain::common::names::listed;
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::deployment::checks::Ask;
use crate::domain::deployment::profile::Model;
use crate::domain::policy::budget::Charge;
use crate::domain::session::artifact::Artifact;
use crate::domain::session::call::tool_result;
use crate::domain::session::event::{EventData, MessageRole};
use crate::domain::session::failure::{Failure, FailureCode, LASTING};
use crate::domain::session::transcript::{Answer, Assistant, Entry, ModelError, ModelErrorKind, ToolCall};
use crate::domain::session::{attachment, output};

const AWAITING_SETUP: &str =
    "I need a Skill to be set up first. Once its card is complete, send me a message.";

impl SessionState {
    /// The model that the active Run's next Turn goes to.
    pub fn model(&self) -> Option<&Model> {
        self.active()?.progress.route.among(&self.eligible_models()).copied()
    }

    /// A model that cannot be shown the active Run's attachments is passed over.
    fn eligible_models(&self) -> Vec<&Model> {
        let models = self.surroundings.profile.iter().flat_map(|profile| &profile.models);
        models.filter(|model| attachment::unfit(model, self.shown_attachments()).is_none()).collect()
    }

    pub(super) fn shown_attachments(&self) -> &[Artifact] {
        self.active()
            .filter(|active| active.progress.shows_attachments)
            .map_or(&[], |active| &active.run.attachments)
    }

    pub fn output_schema(&self) -> Option<&Value> {
        self.active()?.output_schema(&self.surroundings.offered)
    }

    /// Ends the Run with its reply, or has the model correct a typed one.
    fn conclude(&mut self, run: usize, reply: String) {
        let violations = match self.output_schema().map(|schema| output::read(schema, &reply)) {
            None => return self.finish(run, Ending::Completed(reply)),
            Some(Ok((value, text))) => {
                self.change_run(run).run.output = Some(value);
                return self.finish(run, Ending::Completed(text.into()));
            }
            Some(Err(violations)) => violations,
        };
        self.emit(Some(run), EventData::ReplyRejected { message: violations.clone() });
        let rejected = &mut self.change_run(run).progress.rejected_replies;
        *rejected += 1;
        if *rejected <= limits::REPLY_CORRECTIONS {
            return self.append(Entry::Correction(output::correction(&violations)));
        }
        let cause = format!(
            "The model gave no reply that is valid against the `output_schema`. In its last, {violations}."
        );
        self.finish(run, Ending::Failed(FailureCode::InvalidOutput.because(cause)));
    }

    pub fn record_answer(&mut self, model: &Model, answer: Answer, took: Duration) {
        let Some(run) = self.active_index() else { return };
        let Answer { message, usage, cut_short } = answer;
        self.charge(run, model, usage, took);
        let record = self.change_run(run);
        record.run.turns += 1;
        let turn = record.run.turns;
        self.emit(
            Some(run),
            EventData::TurnCompleted { turn, provider: model.provider, model: model.model.clone(), usage },
        );

        let text = message.text.clone();
        if let Some(cause) = cut_short {
            self.note_interim(run, text);
            let failure =
                FailureCode::ModelOutputIncomplete.because(format!("The model stopped early: {cause}."));
            return self.finish(run, Ending::Failed(failure));
        }
        if message.calls.is_empty() {
            // Providers refuse an empty message in the history.
            let empty = || Assistant { text: "(No reply.)".into(), ..Assistant::default() };
            self.append(Entry::Assistant(if text.trim().is_empty() { empty() } else { message }));
            return self.conclude(run, text);
        }
        if self.runs[run].progress.awaits_setup {
            let reply = if text.trim().is_empty() { AWAITING_SETUP.into() } else { text };
            return match self.output_schema() {
                Some(_) => self.finish(run, Ending::Failed(FailureCode::NotPossible.because(reply))),
                None => self.finish(run, Ending::Completed(reply)),
            };
        }
        self.note_interim(run, text);
        let allowed = self.runs[run].progress.failures.corrections_allowed().unwrap_or(usize::MAX);
        for (index, proposal) in message.calls.iter().enumerate() {
            self.propose(run, proposal, index < allowed);
        }
        self.append(Entry::Assistant(message));
        self.change_run(run).progress.results_due = true;
    }

    /// Counts a model call that succeeded.
    pub(super) fn charge(&mut self, run: usize, model: &Model, usage: Usage, took: Duration) {
        self.count_usage(model, usage);
        self.changes.model_milliseconds = took.as_millis() as u64;
        let progress = &mut self.change_run(run).progress;
        progress.working_milliseconds += took.as_millis() as u64;
        progress.route.answered();
    }

    /// Counts tokens against the active Run, whether or not their answer could be used.
    pub fn count_usage(&mut self, model: &Model, usage: Usage) {
        let Some(run) = self.active_index() else { return };
        self.record.session.usage += usage;
        let record = self.change_run(run);
        record.run.usage += usage;
        let principal = record.run.requester.clone();
        self.changes.usage.push(Charge { principal, model: model.model.clone(), usage });
    }

    fn note_interim(&mut self, run: usize, text: String) {
        if !text.trim().is_empty() {
            self.change_run(run).run.interim_reply = Some(text.clone());
            self.say(run, MessageRole::Assistant, text, true);
        }
    }

    fn propose(&mut self, run: usize, proposal: &ToolCall, within_corrections: bool) {
        let offered = self.surroundings.offered.clone();
        let tool = offered.prompt.tool(&proposal.name);
        let name = json::clip(&proposal.name, limits::SHORT_TEXT_BYTES).replace('\0', "\u{fffd}");
        let (binding, action) = match tool {
            Some(tool) => (tool.binding.as_str(), tool.action.as_str()),
            None => name.split_once("__").unwrap_or(("", &name)),
        };
        let mut call = self.new_call(run, proposal.call.clone(), binding, action, proposal.arguments.clone());
        call.raw_arguments =
            proposal.unusable.as_ref().map(|unusable| json::clip(&unusable.raw, limits::RESULT_BYTES).into());
        let defers = offered
            .grants
            .get(binding)
            .is_some_and(|grant| grant.checks.ask(action).is_some_and(Ask::defers));
        let refusal = if !within_corrections {
            Some(
                FailureCode::OneCorrectionOnly
                    .because("After a failure, a Turn may propose only one corrected action for it."),
            )
        } else if defers && self.runs[run].progress.failures.corrections_allowed().is_some() {
            Some(
                FailureCode::NotACorrection.because(
                    "After a failure, a Turn cannot wait, schedule, fork, delegate or start a task.",
                ),
            )
        } else if tool.is_none() {
            let tools = listed(offered.prompt.tools.iter().map(|tool| &tool.name));
            Some(
                FailureCode::UnknownAction
                    .because(format!("There is no tool `{name}`. The tools are {tools}.")),
            )
        } else {
            proposal.unusable.as_ref().map(|unusable| FailureCode::InvalidArguments.because(&unusable.cause))
        };
        self.admit(run, call, refusal);
    }

    /// Backs off, falls to the next model, or fails the Run. `jitter` is from 0 to 1.
    pub fn record_model_error(&mut self, model: &Model, error: &ModelError, took: Duration, jitter: f64) {
        let Some(run) = self.active_index() else { return };
        if error.kind == ModelErrorKind::ContextExceeded && self.learn_capacity(run) {
            let (model, message) = (model.model.clone(), error.message.clone());
            return self.emit(Some(run), EventData::TurnFailed { model, message, retry_at: None });
        }
        self.changes.model_milliseconds = took.as_millis() as u64;
        let (now, models) = (self.now, self.eligible_models().len());
        let progress = &mut self.change_run(run).progress;
        progress.working_milliseconds += took.as_millis() as u64;
        let exhausted = !progress.route.failed(error, models, now, jitter);
        let retry_at = progress.route.retry_at;
        self.emit(
            Some(run),
            EventData::TurnFailed { model: model.model.clone(), message: error.message.clone(), retry_at },
        );
        if exhausted {
            let code = match error.kind {
                ModelErrorKind::ContextExceeded => FailureCode::ContextExceeded,
                ModelErrorKind::Refused => {
                    self.append(Entry::refusal());
                    FailureCode::ModelOutputIncomplete
                }
                _ => FailureCode::ModelUnavailable,
            };
            let mut cause = format!(
                "No model in the profile gave an answer. The last was `{}`: {}",
                model.model, error.message
            );
            if error.kind == ModelErrorKind::Lasting {
                cause = format!("{}. {LASTING}", cause.trim_end_matches('.'));
            }
            self.finish(run, Ending::Failed(code.because(cause)));
        }
    }

    /// Hands the last Turn's results to the model, if its failures are within bounds.
    pub(super) fn close_turn(&mut self, run: usize) -> Result<(), Failure> {
        if !self.runs[run].progress.results_due {
            return Ok(());
        }
        self.append_results(run);
        let turn = self.runs[run].run.turns;
        let failed = self.calls_where(run, |call| call.is_of_turn(turn) && call.is_failure());
        let verdict = self.change_run(run).progress.failures.after_turn(failed.len() as u32);
        verdict.map_err(|exceeded| {
            let last = failed.last().map(|&index| &self.calls[index]);
            let what = last.and_then(|call| {
                Some(format!("`{}` failed: {} ", call.label(), call.error.as_ref()?.message))
            });
            FailureCode::TooManyFailures.because(format!("{}{exceeded}", what.unwrap_or_default()))
        })
    }

    /// Gives each call of the last Turn its one result.
    pub(super) fn append_results(&mut self, run: usize) {
        let turn = self.runs[run].run.turns;
        let calls = self.calls_where(run, |call| call.is_of_turn(turn));
        // Results never shrink once written, so each Turn takes at most half of the room that is left.
        let free = self.capacity().saturating_sub(self.context_bytes());
        let room = ((free / 2).min(limits::TURN_RESULTS_BYTES) / calls.len().max(1))
            .clamp(limits::SMALLEST_PREVIEW_BYTES, limits::RESULT_BYTES);
        let results = calls.into_iter().map(|index| {
            let call = &self.calls[index];
            let mut own = self.approvals.iter().filter(|approval| approval.action_call == call.id);
            let approval = own.rfind(|approval| approval.original_arguments.is_some());
            tool_result::describe(call, approval, self.surroundings.offered.grants.get(&call.binding), room)
        });
        let mut results: Vec<_> = results.collect();
        // No provider takes anything between calls and their results, so these ride on the last.
        if let Some(last) = results.last_mut() {
            last.content.extend(self.record.findings.drain(..).map(|finding| format!("\n\n[{finding}]")));
        }
        self.append(Entry::Results(results));
        self.change_run(run).progress.results_due = false;
        self.emit(Some(run), EventData::TurnClosed { turn });
    }
}

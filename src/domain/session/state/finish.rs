//! The one way that a Run ends.

use super::SessionState;
use crate::domain::session::event::{EventData, MessageRole};
use crate::domain::session::failure::{Failure, FailureCode};
use crate::domain::session::run::RunStatus;
use crate::domain::session::transcript::{Assistant, Entry};

pub(super) enum Ending {
    Completed(String),
    Failed(Failure),
    Canceled,
}

impl SessionState {
    /// Ends a Run that has no call in flight, and lets the Session's next one start.
    pub(super) fn finish(&mut self, run: usize, ending: Ending) {
        let was_active = self.active_index() == Some(run);
        let unsent = match &ending {
            Ending::Failed(failure) => {
                format!("The Run stopped before this call was sent. {}", failure.message)
            }
            _ => "The Run was canceled before this call was sent.".into(),
        };
        let unsent = FailureCode::Canceled.because(unsent);
        self.cancel_unsent(run, &unsent);
        self.report_the_rest(run, &unsent);
        if self.runs[run].progress.results_due {
            self.append_results(run);
        }
        let (status, reply, error, event) = match ending {
            Ending::Completed(reply) => (
                RunStatus::Completed,
                Some(reply),
                None,
                EventData::RunCompleted { usage: self.runs[run].run.usage },
            ),
            Ending::Failed(error) => {
                (RunStatus::Failed, Some(error.reply()), Some(error.clone()), EventData::RunFailed { error })
            }
            Ending::Canceled => (RunStatus::Canceled, None, None, EventData::RunCanceled {}),
        };
        // The transcript keeps alternating, and the model learns how its last reply ended.
        if was_active
            && matches!(
                self.transcript.last(),
                Some(Entry::User(_) | Entry::Results(_) | Entry::Correction(_))
            )
        {
            let text = reply.clone().unwrap_or_else(|| "(This reply was canceled.)".into());
            self.append(Entry::Assistant(Assistant { text, ..Assistant::default() }));
        }
        if let Some(text) = reply.clone() {
            self.say(run, MessageRole::Assistant, text, false);
        }
        let now = self.now;
        let ended = &mut self.change_run(run).run;
        (ended.status, ended.reply, ended.error) = (status, reply, error);
        (ended.wake, ended.blocked_by, ended.ended_at) = (None, None, Some(now));
        let id = &self.runs[run].run.id;
        self.record
            .uncollected
            .iter_mut()
            .filter(|known| known.run == *id)
            .for_each(|known| known.ended_at = Some(now));
        if let Some(replay) = self.record.simulation.as_mut().filter(|simulation| simulation.is_replay) {
            replay.count(self.calls.iter().filter(|call| call.run == *id));
        }
        self.emit(Some(run), event);
        self.report_back(run);
        if was_active {
            self.unblock_next();
        }
    }

    fn unblock_next(&mut self) {
        let Some(next) = self.active_index() else { return };
        self.changes.wake = true;
        let id = self.runs[next].run.id.clone();
        for index in next..self.runs.len() {
            if !self.runs[index].run.status.has_ended() {
                self.change_run(index).run.blocked_by = (index != next).then(|| id.clone());
            }
        }
    }
}

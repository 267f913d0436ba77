//! Keeps a Session within its model's context, by summarising earlier Runs before a new one starts.

use std::ops::Range;
use std::time::Duration;

use super::SessionState;
use crate::domain::common::{json, limits};
use crate::domain::deployment::profile::Model;
use crate::domain::session::event::EventData;
use crate::domain::session::transcript::{self, Answer, Entry};

/// Below this many bytes, no summary could help.
const SMALLEST_CAPACITY: usize = 1024;

/// The oldest whole Runs that fit in one request, as text.
pub struct Excerpt {
    pub text: String,
    /// The transcript position that follows them.
    pub through: i64,
}

impl SessionState {
    /// About how many bytes the model can be sent.
    pub(super) fn capacity(&self) -> usize {
        let learned = self.active().and_then(|active| active.progress.capacity);
        self.model().map(Model::input_bytes).into_iter().chain(learned).min().unwrap_or(usize::MAX)
    }

    pub(super) fn context_bytes(&self) -> usize {
        let summary = self.record.summary.as_ref().map_or(0, String::len);
        self.surroundings.offered.prompt.bytes + summary + self.record.transcript_bytes
    }

    /// The positions that come before `transcript`, and that no summary covers.
    pub fn entries_not_loaded(&self) -> Range<i64> {
        self.record.transcript_from..self.record.transcript_length - self.transcript.len() as i64
    }

    /// It must be loaded whole.
    pub fn measure_transcript(&mut self) {
        self.record.transcript_bytes = self.transcript.iter().map(Entry::bytes).sum();
    }

    /// Only before a Run's first Turn: reasoning is signed over everything that came before it.
    fn can_summarise(&self, run: usize) -> bool {
        self.runs[run].run.turns == 0 && self.transcript.len() > 1
    }

    pub(super) fn should_summarise(&self, run: usize) -> bool {
        let crowded = self.context_bytes() > self.capacity() / 100 * limits::SUMMARY_AT_PERCENT;
        self.can_summarise(run) && (crowded || self.record.summary_is_partial)
    }

    /// The provider refused a request as too long, so its real context is smaller than we were told.
    /// Returns whether a summary may help.
    pub(super) fn learn_capacity(&mut self, run: usize) -> bool {
        let refused =
            if self.should_summarise(run) { self.excerpt().text.len() } else { self.context_bytes() };
        let capacity = refused.min(self.capacity() / 2);
        let may_help = self.can_summarise(run) && capacity >= SMALLEST_CAPACITY;
        if may_help {
            self.change_run(run).progress.capacity = Some(capacity);
        }
        may_help
    }

    pub fn excerpt(&self) -> Excerpt {
        let room = self.capacity() / 2;
        let earlier = &self.transcript[..self.transcript.len().saturating_sub(1)];
        let (mut text, mut taken) = (String::new(), 0);
        for run in transcript::runs(earlier) {
            let written: String = transcript::without_refused(run).iter().map(as_text).collect();
            if taken > 0 && text.len() + written.len() > room {
                break;
            }
            text += &keep_both_ends(&written, room);
            taken += run.len();
        }
        let before = self
            .record
            .summary
            .as_ref()
            .map(|summary| format!("Summary of what came before:\n{summary}\n\n"));
        Excerpt {
            text: before.unwrap_or_default() + &text,
            through: self.record.transcript_from + taken as i64,
        }
    }

    pub fn record_summary(&mut self, model: &Model, through: i64, answer: &Answer, took: Duration) {
        // A worker that was frozen may bring a summary that another has since passed.
        let Some(run) = self.active_index().filter(|_| through >= self.record.transcript_from) else {
            return;
        };
        let summary =
            json::clip(answer.message.text.trim(), limits::SUMMARY_BYTES.min(self.capacity() / 5)).to_owned();
        self.charge(run, model, answer.usage, took);
        self.transcript.drain(..(through - self.record.transcript_from) as usize);
        self.record.transcript_from = through;
        self.measure_transcript();
        self.record.summary = Some(summary.clone());
        // What is left was written after other words, and could not be replayed after these.
        self.record.summary_is_partial = self.transcript.len() > 1;
        self.emit(Some(run), EventData::SessionSummarised { summary, usage: answer.usage });
    }
}

fn as_text(entry: &Entry) -> String {
    match entry {
        Entry::User(said) => format!("User: {}\n", said.text()),
        Entry::Correction(_) => String::new(),
        Entry::Assistant(assistant) => {
            let said = (!assistant.text.is_empty()).then(|| format!("Assistant: {}\n", assistant.text));
            let calls =
                assistant.calls.iter().map(|call| format!("Call: {} {}\n", call.name, call.arguments));
            said.into_iter().chain(calls).collect()
        }
        Entry::Results(results) => results
            .iter()
            .map(|result| format!("Result: {}\n", keep_both_ends(&result.content, limits::ERROR_BODY_BYTES)))
            .collect(),
    }
}

fn keep_both_ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    format!(
        "{} […] {}",
        json::clip(text, bytes / 2),
        &text[text.ceil_char_boundary(text.len() - bytes / 2)..]
    )
}

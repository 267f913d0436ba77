//! Pieces of a reply as the model writes it. They are passed on and never stored.

use serde::{Deserialize, Serialize};

use super::event::{Event, EventData};
use crate::domain::common::{json, limits};
use crate::scrub::Scrubber;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fragment {
    pub session: String,
    pub run: String,
    /// The Session's `last_seq` when the Turn began.
    pub after_seq: i64,
    /// Differs for each time that a text is begun.
    #[serde(default)]
    pub attempt: u32,
    /// How many characters of the Turn's text came before.
    pub offset: usize,
    pub text: String,
}

/// How far a reader has got. What is sent again for a later reader reaches it too.
#[derive(Default)]
pub struct Place {
    text: (i64, u32),
    offset: usize,
}

impl Place {
    /// Leaves out what the reader has had, and a text whose start is yet to come.
    pub fn news_in(&mut self, mut fragment: Fragment) -> Option<Fragment> {
        let text = (fragment.after_seq, fragment.attempt);
        if text != self.text {
            *self = (fragment.offset == 0).then_some(Self { text, offset: 0 })?;
        }
        let had = self.offset.saturating_sub(fragment.offset);
        let (start, _) = fragment.text.char_indices().nth(had)?;
        fragment.text.drain(..start);
        fragment.offset += had;
        self.offset = fragment.offset + fragment.text.chars().count();
        Some(fragment)
    }
}

/// Puts each fragment after the events that came before its Turn, and drops one that comes after the Turn's end.
#[derive(Default)]
pub struct Order {
    seq: i64,
    turn_ended_at: i64,
    early: Vec<Fragment>,
}

impl Order {
    /// For a reader who has had the events up to `seq`.
    pub fn after(seq: i64) -> Self {
        Self { seq, ..Self::default() }
    }

    pub fn note(&mut self, event: &Event) {
        self.seq = event.seq;
        if let EventData::TurnCompleted { .. }
        | EventData::TurnFailed { .. }
        | EventData::RunCancelRequested { .. } = event.data
        {
            self.turn_ended_at = event.seq;
        }
    }

    pub fn add(&mut self, fragment: Fragment) {
        self.early.push(fragment);
    }

    pub fn take_due(&mut self) -> Vec<Fragment> {
        let due = self.early.extract_if(.., |fragment| fragment.after_seq <= self.seq);
        due.filter(|fragment| fragment.after_seq >= self.turn_ended_at).collect()
    }
}

/// Cuts arriving text into pieces that end between words, so that a secret is scrubbed whole.
#[derive(Default)]
pub struct Cutter {
    held: String,
    offset: usize,
}

impl Cutter {
    /// Each piece that is ready, with its offset.
    pub fn push(&mut self, text: &str, scrubber: &Scrubber) -> Vec<(usize, String)> {
        // What is held is all one word, so only the new text is searched for an end.
        let ended = text.trim_end_matches(|c: char| c.is_ascii_graphic()).len();
        let ready = if ended == 0 { 0 } else { self.held.len() + ended };
        self.held.push_str(text);
        let clean = scrubber.text(self.held.drain(..ready).as_str());
        let (mut rest, mut pieces) = (clean.as_str(), Vec::new());
        while !rest.is_empty() {
            let piece = json::clip(rest, limits::FRAGMENT_BYTES);
            pieces.push((self.offset, piece.to_owned()));
            self.offset += piece.chars().count();
            rest = &rest[piece.len()..];
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn pieces_join_to_the_scrubbed_text_wherever_it_is_split(before in "[a-zé ]{0,20}", size in 1..9usize) {
            let (mut scrubber, mut cutter, mut joined) = (Scrubber::default(), Cutter::default(), String::new());
            scrubber.add("sk-canary-123");
            let whole: Vec<char> = format!("{before}sk-canary-123 done ").chars().collect();
            for (offset, piece) in whole.chunks(size).flat_map(|chunk| cutter.push(&String::from_iter(chunk), &scrubber)) {
                prop_assert_eq!(offset, joined.chars().count());
                joined += &piece;
            }
            prop_assert_eq!(joined, format!("{before}[redacted] done "));
        }

        #[test]
        fn a_reader_gets_each_character_once_whatever_is_sent_again(
            text in "[a-zé]{1,20}", joins_at in 0..20usize, resent_every in 1..5usize,
        ) {
            let whole: Vec<char> = text.chars().collect();
            let piece = |from: usize, to: usize| Fragment {
                session: String::new(), run: String::new(), after_seq: 3, attempt: 7, offset: from, text: String::from_iter(&whole[from..to]),
            };
            let (mut place, mut read) = (Place::default(), String::new());
            let live = (joins_at..whole.len()).flat_map(|at| [Some(piece(at, at + 1)), (at % resent_every == 0).then(|| piece(0, at + 1))]);
            for news in live.flatten().chain([piece(0, whole.len())]).filter_map(|sent| place.news_in(sent)) {
                prop_assert_eq!(news.offset, read.chars().count());
                read += &news.text;
            }
            prop_assert_eq!(read, text);
        }
    }
}

//! Passes a reply that is being written to its readers, from its start however late they come.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use tokio::sync::broadcast::{self, error::RecvError};

use crate::domain::common::limits;
use crate::domain::session::fragment::{Fragment, Place};

/// For a reader that is late, or slow to take them.
const FRAGMENTS_KEPT: usize = 64;

/// Each map is by Session id.
#[derive(Default)]
pub(super) struct Fragments {
    /// The start of each reply that this process is writing.
    written: HashMap<String, Vec<Fragment>>,
    readers: HashMap<String, broadcast::Sender<Fragment>>,
    /// When another process last said that it has a reader.
    wanted: HashMap<String, Instant>,
}

impl Fragments {
    pub fn read(&mut self, session: &str) -> Reader {
        self.readers.retain(|_, sender| sender.receiver_count() > 0);
        let sender =
            self.readers.entry(session.into()).or_insert_with(|| broadcast::Sender::new(2 * FRAGMENTS_KEPT));
        Reader { rest: sender.subscribe(), start: self.so_far(session).into(), place: Place::default() }
    }

    pub fn sessions_read_here(&self) -> Vec<String> {
        let read = self.readers.iter().filter(|(_, sender)| sender.receiver_count() > 0);
        read.map(|(session, _)| session.clone()).collect()
    }

    /// Gives what that process has missed.
    pub fn note_reader_elsewhere(&mut self, session: &str) -> Vec<Fragment> {
        self.wanted.insert(session.into(), Instant::now());
        self.so_far(session)
    }

    pub fn forget_readers_elsewhere(&mut self, silent_for: Duration) {
        self.wanted.retain(|_, at| at.elapsed() < silent_for);
    }

    pub fn is_read_elsewhere(&self, session: &str) -> bool {
        self.wanted.contains_key(session)
    }

    fn so_far(&self, session: &str) -> Vec<Fragment> {
        self.written.get(session).cloned().unwrap_or_default()
    }

    pub fn keep(&mut self, fragment: &Fragment) {
        let kept = self.written.entry(fragment.session.clone()).or_default();
        kept.retain(|earlier| earlier.attempt == fragment.attempt);
        match kept.as_mut_slice() {
            all if all.len() >= FRAGMENTS_KEPT => {}
            [.., last] if last.text.len() + fragment.text.len() <= limits::FRAGMENT_BYTES => {
                last.text += &fragment.text
            }
            _ => kept.push(fragment.clone()),
        }
    }

    pub fn end(&mut self, session: &str) {
        self.written.remove(session);
    }

    pub fn show(&self, fragment: Fragment) {
        if let Some(readers) = self.readers.get(&fragment.session) {
            readers.send(fragment).ok();
        }
    }
}

pub struct Reader {
    start: VecDeque<Fragment>,
    rest: broadcast::Receiver<Fragment>,
    place: Place,
}

impl Reader {
    pub async fn next(&mut self) -> Fragment {
        loop {
            let fragment = match self.start.pop_front() {
                Some(fragment) => fragment,
                None => match self.rest.recv().await {
                    Ok(fragment) => fragment,
                    // It shows as a gap in the offsets.
                    Err(RecvError::Lagged(_)) => continue,
                    Err(RecvError::Closed) => std::future::pending().await,
                },
            };
            if let Some(news) = self.place.news_in(fragment) {
                return news;
            }
        }
    }
}

//! Wakes whoever waits for a Session, a job or a call, in this process or another.
//!
//! A signal only says "look again". Polls cover any that are lost.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::fragments::{Fragments, Reader};
use super::idle_runners::{IdleRunners, Ready};
use super::watch::{Progress, Watch, Watches};
use crate::domain::access::identity::TenantId;
use crate::domain::common::{json, limits};
use crate::domain::session::fragment::Fragment;
use crate::domain::session::session::Session;
use crate::store::db::database::{Database, Sql};

pub const CHANNEL: &str = "countersign";
/// Each process greets the others this often, and hearing itself proves that LISTEN works.
pub const HELLO_INTERVAL: Duration = Duration::from_secs(10);
const HELLO_LIFE: Duration = Duration::from_secs(25);
/// Keeps a payload under Postgres's 8,000 bytes.
const WORDS_PER_NOTIFICATION: usize = 120;
const PAYLOAD_BYTES: usize = 8000;
const FRAGMENT_MARK: char = '~';
/// Sorts before `job`, so that a hint is there when the worker wakes.
const HINT_MARK: char = '!';
const READY_MARK: char = '#';
const READER_MARK: char = '?';

pub struct Signals {
    process: String,
    inner: Mutex<Inner>,
    watches: Watches,
    outbox_filled: Notify,
    /// A job may be due.
    pub jobs: Notify,
    /// Whether processes tell each other things through Postgres.
    notifies: bool,
    /// Where they do not: a job is due, and some other worker must be started for it.
    pub worker_wanted: Notify,
    pub idle_runners: IdleRunners,
}

#[derive(Default)]
struct Inner {
    outbox: Vec<String>,
    fragments: Fragments,
    fragments_out: Vec<Fragment>,
    /// Whether this process has stopped claiming jobs.
    handing_over: bool,
    hint: Option<(TenantId, String)>,
    heard_self: Option<Instant>,
    heard_other: Option<Instant>,
}

fn recent(heard: Option<Instant>) -> bool {
    heard.is_some_and(|at| at.elapsed() < HELLO_LIFE)
}

impl Signals {
    pub fn new(notifies: bool) -> Arc<Self> {
        let process = format!("{:x}", rand::random::<u64>());
        Arc::new(Self {
            process,
            inner: Mutex::default(),
            watches: Watches::default(),
            outbox_filled: Notify::new(),
            jobs: Notify::new(),
            notifies,
            worker_wanted: Notify::new(),
            idle_runners: IdleRunners::default(),
        })
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Start watching before reading, so that nothing falls between the two.
    pub fn watch(&self, tenant: &TenantId, session: &str) -> Watch {
        self.watches.add(tenant, session)
    }

    /// Call after the commit: a notification inside it would serialise every commit in the cluster.
    pub fn session_changed(&self, session: &str, progress: Progress) {
        self.tell_others(format!("{session}:{}", progress.seq));
        self.watches.advance(session, progress);
    }

    /// Other processes are told the id, so it must be that of a Session.
    pub fn fragments(&self, session: &str) -> Reader {
        let reader = self.inner().fragments.read(session);
        self.tell_others(format!("{READER_MARK}{session}"));
        reader
    }

    pub fn reply<'a>(&'a self, session: &'a Session, run: &'a str) -> Reply<'a> {
        Reply { signals: self, session, run, attempt: AtomicU32::default() }
    }

    fn send_out(&self, inner: &mut Inner, fragments: Vec<Fragment>) {
        if !fragments.is_empty() {
            inner.fragments_out.extend(fragments);
            self.outbox_filled.notify_one();
        }
    }

    pub fn job_due(&self, here: bool) {
        if here && !self.inner().handing_over {
            self.jobs.notify_one();
        } else if self.notifies {
            self.tell_others("job".into());
        } else {
            self.worker_wanted.notify_one();
        }
    }

    /// As `job_due`, and says which Run it is, so that another process can load it while it claims.
    pub fn run_due(&self, here: bool, tenant: &TenantId, run: &str) {
        if !here {
            self.tell_others(format!("{HINT_MARK}{tenant}/{run}"));
        }
        self.job_due(here);
    }

    /// Where workers are started for their jobs, one must learn of it now. Others poll.
    pub fn job_due_later(&self) {
        if !self.notifies {
            self.job_due(false);
        }
    }

    pub fn call_ready(&self, ready: Ready) {
        if !self.idle_runners.wake(ready) {
            self.tell_others(format!("{READY_MARK}{}", ready.word()));
        }
    }

    /// The tenant and id of the Run that another process last said was due.
    pub fn take_hint(&self) -> Option<(TenantId, String)> {
        self.inner().hint.take()
    }

    pub fn hand_over(&self, handing_over: bool) {
        self.inner().handing_over = handing_over;
    }

    /// A function is invoked for each new job, so its worker has no need to look briskly.
    pub fn job_poll_interval(&self) -> Duration {
        if self.notifies { self.poll_interval() } else { limits::POLL_INTERVAL }
    }

    pub fn poll_interval(&self) -> Duration {
        if recent(self.inner().heard_self) { limits::POLL_INTERVAL } else { limits::BRISK_POLL_INTERVAL }
    }

    fn has_company(&self) -> bool {
        let inner = self.inner();
        let alone = recent(inner.heard_self) && !recent(inner.heard_other);
        self.notifies && !alone
    }

    fn tell_others(&self, word: String) {
        if self.has_company() {
            self.post(word);
        }
    }

    /// Also says again which Sessions have a reader here.
    pub fn greet(&self, greeting: &str) {
        self.post(greeting.into());
        self.inner().fragments.forget_readers_elsewhere(HELLO_LIFE);
        let read = self.inner().fragments.sessions_read_here();
        read.iter().for_each(|session| self.tell_others(format!("{READER_MARK}{session}")));
    }

    fn post(&self, word: String) {
        self.inner().outbox.push(word);
        self.outbox_filled.notify_one();
    }

    pub fn listener_lost(&self) {
        self.inner().heard_self = None;
    }

    /// Takes in a notification: the sender, then its words.
    pub fn hear(&self, payload: &str) {
        let mut words = payload.split(' ');
        if words.next() == Some(&self.process) {
            self.inner().heard_self = Some(Instant::now());
            return;
        }
        self.inner().heard_other = Some(Instant::now());
        if let Some((_, fragment)) =
            payload.split_once(' ').and_then(|(_, rest)| rest.split_once(FRAGMENT_MARK))
        {
            return serde_json::from_str(fragment)
                .into_iter()
                .for_each(|fragment| self.inner().fragments.show(fragment));
        }
        for word in words {
            match word.split_once(':') {
                Some((session, seq)) => self
                    .watches
                    .advance(session, Progress { seq: seq.parse().unwrap_or(0), ..Progress::default() }),
                None if word == "job" => self.jobs.notify_one(),
                None if let Some(ready) = word.strip_prefix(READY_MARK).and_then(Ready::parse) => {
                    self.idle_runners.wake(ready);
                }
                None if let Some(session) = word.strip_prefix(READER_MARK) => {
                    let mut inner = self.inner();
                    let missed = inner.fragments.note_reader_elsewhere(session);
                    self.send_out(&mut inner, missed);
                }
                None if word == "new" => self.greet("hello"),
                None => {
                    if let Some((tenant, run)) =
                        word.strip_prefix(HINT_MARK).and_then(|hint| hint.split_once('/'))
                    {
                        self.inner().hint = Some((TenantId::new(tenant), run.into()));
                    }
                }
            }
        }
    }

    /// Sends what has gathered in the outbox, one statement at a time, which coalesces under load.
    pub async fn send_notifications(&self, database: &Database) {
        loop {
            self.outbox_filled.notified().await;
            self.flush(database).await;
        }
    }

    pub async fn flush(&self, database: &Database) {
        let mut words = std::mem::take(&mut self.inner().outbox);
        words.sort();
        words.dedup();
        // A worker takes only one.
        words.dedup_by(|one, other| one.starts_with(HINT_MARK) && other.starts_with(HINT_MARK));
        let fragments = std::mem::take(&mut self.inner().fragments_out);
        // Escapes can take a fragment past what Postgres carries. Readers notice the gap.
        let fragments = fragments
            .iter()
            .map(|fragment| format!("{} {FRAGMENT_MARK}{}", self.process, json::text(fragment)))
            .filter(|payload| payload.len() < PAYLOAD_BYTES);
        let of_words =
            words.chunks(WORDS_PER_NOTIFICATION).map(|words| format!("{} {}", self.process, words.join(" ")));
        let payloads: Vec<_> = fragments.chain(of_words).collect();
        if !payloads.is_empty()
            && let Err(error) = database
                .execute("SELECT pg_notify($1, payload) FROM unnest($2) payload", &[&CHANNEL, &payloads])
                .await
        {
            tracing::debug!(%error, "a notification was lost");
        }
    }

    /// Looks at every watched Session in one statement, and every pool in another, however many waiters there are.
    pub async fn poll_sessions(&self, database: &Database) {
        loop {
            tokio::time::sleep(self.poll_interval()).await;
            self.idle_runners.poll(database).await.ok();
            self.watches.poll(database).await.ok();
        }
    }
}

/// A Turn's text, for as long as the model is writing it.
pub struct Reply<'a> {
    signals: &'a Signals,
    session: &'a Session,
    run: &'a str,
    attempt: AtomicU32,
}

impl Reply<'_> {
    /// Gives a piece to the Session's readers, here and in other processes.
    pub fn pass_on(&self, offset: usize, text: String) {
        if offset == 0 {
            self.attempt.store(rand::random(), Ordering::Relaxed);
        }
        let fragment = Fragment {
            session: self.session.id.clone(),
            run: self.run.into(),
            after_seq: self.session.last_seq,
            attempt: self.attempt.load(Ordering::Relaxed),
            offset,
            text,
        };
        let mut inner = self.signals.inner();
        inner.fragments.keep(&fragment);
        // A process that cannot listen does not learn of readers.
        if inner.fragments.is_read_elsewhere(&fragment.session)
            || self.signals.notifies && !recent(inner.heard_self)
        {
            self.signals.send_out(&mut inner, vec![fragment.clone()]);
        }
        inner.fragments.show(fragment);
    }
}

impl Drop for Reply<'_> {
    fn drop(&mut self) {
        self.signals.inner().fragments.end(&self.session.id);
    }
}

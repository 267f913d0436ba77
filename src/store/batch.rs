//! Joins statements that are asked for at about the same time into one round trip.
//!
//! A request goes at once if there is a free lane, and otherwise with whatever else has gathered by
//! the time one is free. So an answer is never older than its request.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::database::Database;
use crate::domain::error::{Error, Result};
use crate::domain::limits;

/// Gives one answer for each request, in order.
pub type Sender<R, A> = for<'a> fn(&'a Database, Vec<R>) -> BoxFuture<'a, Result<Vec<A>>>;

pub struct Batcher<R, A> {
    queue: Mutex<Queue<R, A>>,
    send: Sender<R, A>,
}

struct Queue<R, A> {
    waiting: Vec<(R, oneshot::Sender<Result<A>>)>,
    lanes_in_use: usize,
}

impl<R: Send + 'static, A: Send + 'static> Batcher<R, A> {
    pub fn new(send: Sender<R, A>) -> Self {
        Self { queue: Mutex::new(Queue { waiting: Vec::new(), lanes_in_use: 0 }), send }
    }

    fn queue(&self) -> MutexGuard<'_, Queue<R, A>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `pick` finds the batcher within the database, for a task that outlives the caller.
    pub async fn ask(database: &Database, pick: fn(&Database) -> &Self, request: R) -> Result<A> {
        let (answer, mut answered) = oneshot::channel();
        pick(database).queue().waiting.push((request, answer));
        // Another lane opens only for a crowd, since two small batches cost more than one.
        Self::open_lane(database, pick, limits::BATCH_SIZE / 4);
        let answer = match tokio::time::timeout(limits::BATCH_PATIENCE, &mut answered).await {
            Err(_) => {
                // Or for whoever is behind a slow one.
                Self::open_lane(database, pick, 0);
                tokio::time::timeout(limits::STATEMENT_TIME, answered).await
            }
            prompt => prompt,
        };
        answer
            .ok()
            .and_then(Result::ok)
            .unwrap_or_else(|| Err(Error::unavailable("the database did not answer in time")))
    }

    fn open_lane(database: &Database, pick: fn(&Database) -> &Self, waiting_per_lane: usize) {
        let mut queue = pick(database).queue();
        if queue.lanes_in_use < limits::BATCH_LANES
            && queue.waiting.len() > queue.lanes_in_use * waiting_per_lane
        {
            queue.lanes_in_use += 1;
            let database = database.clone();
            tokio::spawn(async move { pick(&database).run_lane(&database).await });
        }
    }

    async fn run_lane(&self, database: &Database) {
        loop {
            let (requests, callers): (Vec<_>, Vec<_>) = {
                let mut queue = self.queue();
                queue.waiting.retain(|(_, caller)| !caller.is_closed());
                if queue.waiting.is_empty() {
                    queue.lanes_in_use -= 1;
                    return;
                }
                let size = queue.waiting.len().min(limits::BATCH_SIZE);
                queue.waiting.drain(..size).unzip()
            };
            match (self.send)(database, requests).await {
                Ok(answers) => callers
                    .into_iter()
                    .zip(answers)
                    .for_each(|(caller, answer)| drop(caller.send(Ok(answer)))),
                Err(error) => callers.into_iter().for_each(|caller| drop(caller.send(Err(error.clone())))),
            }
        }
    }
}

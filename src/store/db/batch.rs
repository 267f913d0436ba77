//! Joins statements that are asked for at about the same time into one round trip.
//!
//! A request goes at once if there is a free lane, and otherwise with whatever else has gathered by
//! the time one is free. So an answer is never older than its request.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;
use tokio_postgres::Row;

use super::clock::Moment;
use super::database::Database;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;

/// One request of a statement that can answer many.
pub trait Batched: Send + Sized + 'static {
    type Answer: Send + 'static;

    /// Gives one answer for each request, in order.
    fn send(
        database: &Database,
        requests: Vec<Self>,
    ) -> impl Future<Output = Result<Vec<Self::Answer>>> + Send;
}

/// The row for each of `count` requests, by its column `place`. Each caller reads its own, so that a damaged record fails nobody else.
pub fn in_places(asked: Moment, rows: Vec<Row>, count: usize) -> Result<Vec<Option<(Moment, Row)>>> {
    let mut found = HashMap::<i32, _>::new();
    for row in rows {
        found.insert(row.try_get("place")?, (asked, row));
    }
    Ok((1..).take(count).map(|place| found.remove(&place)).collect())
}

/// A batcher for each type of request, made when it is first asked for.
#[derive(Default)]
pub(super) struct Batchers(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Batchers {
    fn of<R: Batched>(&self) -> Arc<Batcher<R>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || Arc::new(Batcher::<R>(Mutex::new(Queue { waiting: Vec::new(), lanes_in_use: 0 }))) as _;
        all.entry(TypeId::of::<R>())
            .or_insert_with(new)
            .clone()
            .downcast()
            .expect("it is kept under its own type")
    }
}

struct Batcher<R: Batched>(Mutex<Queue<R>>);

struct Queue<R: Batched> {
    waiting: Vec<(R, oneshot::Sender<Result<R::Answer>>)>,
    lanes_in_use: usize,
}

impl Database {
    pub async fn ask<R: Batched>(&self, request: R) -> Result<R::Answer> {
        let (batcher, (answer, mut answered)) = (self.batchers.of::<R>(), oneshot::channel());
        batcher.queue().waiting.push((request, answer));
        // Another lane opens only for a crowd, since two small batches cost more than one.
        batcher.open_lane(self, limits::BATCH_SIZE / 4);
        let answer = match tokio::time::timeout(limits::BATCH_PATIENCE, &mut answered).await {
            Err(_) => {
                // Or for whoever is behind a slow one.
                batcher.open_lane(self, 0);
                tokio::time::timeout(limits::STATEMENT_TIME, answered).await
            }
            prompt => prompt,
        };
        answer
            .ok()
            .and_then(Result::ok)
            .unwrap_or_else(|| Err(Error::unavailable("the database did not answer in time")))
    }
}

impl<R: Batched> Batcher<R> {
    fn queue(&self) -> MutexGuard<'_, Queue<R>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open_lane(self: &Arc<Self>, database: &Database, waiting_per_lane: usize) {
        let mut queue = self.queue();
        if queue.lanes_in_use < limits::BATCH_LANES
            && queue.waiting.len() > queue.lanes_in_use * waiting_per_lane
        {
            queue.lanes_in_use += 1;
            let (batcher, database) = (self.clone(), database.clone());
            tokio::spawn(async move { batcher.run_lane(&database).await });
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
            match R::send(database, requests).await {
                Ok(answers) => callers
                    .into_iter()
                    .zip(answers)
                    .for_each(|(caller, answer)| drop(caller.send(Ok(answer)))),
                Err(error) => callers.into_iter().for_each(|caller| drop(caller.send(Err(error.clone())))),
            }
        }
    }
}

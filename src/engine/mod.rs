//! The worker: claims jobs, and carries Runs from Turn to call to Turn.

mod authoring;
mod browser_context;
mod deadline;
mod dispatch;
mod erasure;
mod errand;
mod late;
mod monitor;
mod run;
mod schedule;
mod skill_source;
mod slack;
mod sweep;
mod turn;
mod webhook;
mod worker;

pub use deadline::Deadline;
pub use worker::{ESSENTIAL_JOBS, Worker};

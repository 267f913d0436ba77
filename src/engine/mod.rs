//! The worker: claims jobs, and carries Runs from Turn to call to Turn.

mod agent_draft;
mod deadline;
mod dispatch;
mod errand;
mod proposal;
mod run;
mod skill_source;
mod sweep;
mod turn;
mod worker;

pub use deadline::Deadline;
pub use worker::{ESSENTIAL_JOBS, Worker};

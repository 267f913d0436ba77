//! The worker: claims jobs, and carries Runs from Turn to call to Turn.

mod dispatch;
mod run;
mod sweep;
mod turn;
mod worker;

pub use worker::Worker;

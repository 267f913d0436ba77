//! The one queue of background work, the deliveries that a change leaves in it,
//! and the signals that wake its workers and waiters.

pub mod fragments;
pub mod idle_runners;
pub mod job;
pub mod listener;
pub mod notice;
pub mod pool;
pub mod signals;
pub mod watch;

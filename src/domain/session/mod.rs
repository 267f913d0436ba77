//! Sessions and their Runs, events and transcripts. `call/` has what a Run may send,
//! and `state/` every transition that a Session can make.

pub mod artifact;
pub mod attachment;
pub mod call;
pub mod card;
pub mod event;
pub mod failure;
pub mod failure_bounds;
pub mod fragment;
pub mod gateway;
pub mod output;
pub mod route;
pub mod run;
pub mod schedule;
pub mod session;
pub mod state;
pub mod task;
pub mod transcript;
pub mod turn;
pub mod work;

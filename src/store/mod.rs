//! Every SQL statement, a file per noun.

pub mod action_call;
pub mod agent;
pub mod approval;
pub mod binding;
pub mod budget;
pub mod clock;
pub mod commit;
pub mod connection;
pub mod credential;
pub mod database;
pub mod deployment;
pub mod event;
pub mod idempotency;
pub mod job;
pub mod key;
pub mod listener;
pub mod migrations;
pub mod profile;
pub mod proposal;
pub mod run;
mod select;
pub mod session;
pub mod signals;
pub mod skill;
pub mod skill_source;
pub mod tenant;

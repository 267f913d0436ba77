//! A Session's life: messages, children, tasks and cards, the gateway,
//! and workers that are lost on the way.

mod call;
mod cancel;
mod credential_cards;
mod finding;
mod forks;
mod gateway;
mod late_outcomes;
mod lost_workers;
mod main_job;
pub mod message;
mod outside;
mod schedules;
mod sessions;
mod setup_cards;
mod storage_growth;
mod streaming;
mod summaries;
mod tasks;
mod turns;

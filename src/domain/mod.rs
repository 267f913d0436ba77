//! Types and pure rules. Nothing here does I/O.

pub mod access;
pub mod action_call;
pub mod address;
pub mod admit;
pub mod agent;
pub mod approval;
pub mod arguments;
pub mod binding;
pub mod budget;
pub mod credential;
pub mod deployment;
pub mod document;
pub mod error;
pub mod event;
pub mod expression;
pub mod failure;
pub mod failure_bounds;
pub mod http_action;
pub mod json;
pub mod key;
pub mod limits;
pub mod manifest;
pub mod names;
pub mod observation;
pub mod page;
pub mod policy;
pub mod policy_trial;
pub mod profile;
pub mod prompt;
pub mod proposal;
pub mod route;
pub mod run;
pub mod scrub;
pub mod session;
pub mod setup;
pub mod skill;
pub mod skill_archive;
pub mod skill_folder;
pub mod skill_source;
pub mod state;
pub mod tool_result;
pub mod transcript;
pub mod usage;

#[cfg(test)]
mod testing;

pub type DateTime = chrono::DateTime<chrono::Utc>;

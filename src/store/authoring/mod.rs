//! Skill proposals and Agent drafts.
//! Each row has a job while a model works on it.

pub mod agent_draft;
pub mod case;
pub mod evaluation;
pub mod proposal;

//! The jobs in which models write or judge: Skill proposals, Agent drafts and evaluations.

pub mod agent_draft;
pub mod evaluation;
pub mod proposal;
mod trial;

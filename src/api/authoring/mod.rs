//! Routes for Skill proposals
//! and Agent drafts.

pub mod agent_draft;
pub mod case;
pub mod evaluation;
pub mod proposal;

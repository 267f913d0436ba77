//! Starting Skill proposals and Agent drafts,
//! and acting on what comes of them.

pub mod agent_draft;
pub mod candidate;
pub mod case;
pub mod evaluation;
pub mod proposal;

//! What a model writes for people to adopt:
//! Skill proposals with their trials, and drafts of Agents.

pub mod agent_draft;
pub mod evaluation;
pub mod proposal;

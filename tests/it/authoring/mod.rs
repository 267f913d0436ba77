//! Skill proposals, from a Session to a merged branch,
//! drafts of Agents, and evaluations.

mod cases;
mod creator;
mod eval_command;
mod evaluations;
mod proposal_authoring;
mod proposal_lifecycle;
mod proposal_requests;
mod proposal_trials;
mod proposal_verdicts;
mod skill_delivery;

//! One action call: its record, the door that admits it,
//! its approval, its claims, and its result as a model reads it.

pub mod action_call;
pub mod admit;
pub mod approval;
pub mod change_plan;
pub mod claim;
pub mod edit_preview;
pub mod evidence;
pub mod policy_trial;
pub mod settlement;
pub mod simulation;
pub mod standing;
pub mod terms;
pub mod tool_result;

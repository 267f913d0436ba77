//! Reads of calls and approvals, the history that admission looks at included.
//! Only a commit writes them.

pub mod action_call;
pub mod approval;
pub mod counter;
pub mod earlier;
pub mod standing;
pub mod total;
pub mod unsettled;

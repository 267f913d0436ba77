//! Token budgets with the usage that counts against them,
//! and the source policy.

pub mod budget;
pub mod source_policy;
pub mod usage;

//! Changing Agents, Teams, profiles, deployments and bindings,
//! and the cache of compiled revisions.

pub mod agent;
pub mod binding;
pub mod deployment;
pub mod model_check;
pub mod profile;
pub mod setups;
pub mod team;
pub mod upgrade;

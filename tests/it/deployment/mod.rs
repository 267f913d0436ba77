//! Agents, Teams, deployments and upgrades, and what reaches a model:
//! the prompt, routing and each provider's format.

mod changes;
mod clouds;
mod deployments;
pub mod model_check;
mod model_endings;
mod model_hosts;
mod model_replay;
mod model_routing;
mod prompt;
mod providers;
mod teams;
mod upgrades;

//! Agents, Teams and the bindings that grant them actions, and all of that
//! compiled into the `Setup` that admission and the prompt are made from.

pub mod agent;
pub mod binding;
pub mod checks;
pub mod deployment;
pub mod model_host;
pub mod origins;
pub mod prices;
pub mod profile;
pub mod prompt;
pub mod setup;
pub mod team;
pub mod upgrade;

//! Routes that start, follow and cancel Runs, and those for a Session's
//! events, cards, tasks and artifacts. The MCP gateway is one of them.

pub mod ag_ui;
pub mod artifact;
pub mod call;
pub mod card;
pub mod event;
pub mod gateway;
pub mod run;
pub mod session;
pub mod stream;
pub mod task;
pub mod wait;

//! A file for each command that needs no folder:
//! its flags, and what it asks of the server.

pub mod admin;
pub mod approval;
pub mod artifact;
pub mod audit;
pub mod catalog;
pub mod chat;
pub mod clawhub;
pub mod credential;
#[cfg(feature = "private-postgres")]
pub mod dev;
pub mod key;
pub mod policy;
pub mod proposal;
pub mod run;
pub mod runner;
pub mod serve;
pub mod settlement;
pub mod skill;
pub mod starter;
pub mod usage;

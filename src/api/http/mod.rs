//! What every route shares: its description, the gate in front of it, extractors,
//! errors and waiting, and the pages that need no key.

pub mod capabilities;
pub mod cors;
pub mod error;
pub mod extract;
pub mod gate;
pub mod openapi;
pub mod operation;
pub mod pages;
pub mod request_log;
pub mod resource;
pub mod throttle;
pub mod wait;

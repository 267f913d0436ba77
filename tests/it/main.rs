//! Tests of the real binary, through its HTTP API, on a real Postgres.

mod approvals;
mod awkward_text;
mod cancel;
mod catalog;
mod conventions;
mod deployments;
mod idempotency;
mod keys;
mod main_job;
mod openapi;
mod private_network;
mod processes;
mod secrets;
mod sessions;
mod support;
mod transactions;

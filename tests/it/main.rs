//! Tests of the real binary, through its HTTP API, on a real Postgres.

mod approvals;
mod awkward_text;
mod cancel;
mod catalog;
mod chaos;
mod conventions;
mod demo;
mod deployments;
mod dev;
mod http_transport;
mod idempotency;
mod keys;
mod main_job;
mod model_routing;
mod openapi;
mod postgres_download;
mod postgres_tls;
mod private_network;
mod processes;
mod prompt;
mod providers;
mod secrets;
mod sessions;
mod support;
mod tool_calls;
mod transactions;

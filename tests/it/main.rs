//! Tests of the real binary, through its HTTP API, on a real Postgres.

mod access;
mod authoring;
mod catalog;
mod clients;
mod common;
mod db;
mod deployment;
mod lambda;
mod layout;
mod operations;
mod policy;
mod session;
mod shipped;
mod support;

//! Tests of the real binary, through its HTTP API, on a real Postgres.

mod support;

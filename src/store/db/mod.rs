//! Reaching Postgres: the pool, statements and their batches, the clock,
//! migrations and idempotency keys.

pub mod batch;
pub mod clock;
pub mod connection;
pub mod database;
pub mod idempotency;
pub mod migrations;
pub mod pool;
pub mod restore;
pub mod select;
mod tls;
pub mod words;

//! Every change to a Session: its live state, the one loop that commits it,
//! and the requests that go through that loop.

pub mod artifact;
pub mod call;
pub mod card;
pub mod change;
pub mod commit;
pub mod gateway;
pub mod live;
pub mod miscounts;
pub mod outside;
pub mod run;
pub mod schedule;
pub mod session;
pub mod thread;
pub mod turn;
pub mod write_off;

//! The Runner's own bounds. `docs/runners.md` gives those that a user can meet.

use std::time::Duration;

pub const MIB: usize = 1024 * 1024;

/// With the margin, under the default lease: an answer that vanished is fetched in time.
pub const WAIT_SECONDS: u64 = 20;
pub const WAIT_MARGIN_SECONDS: u64 = 5;
/// After a wait in which nothing came. Under the minute that most proxies allow.
pub const IDLE_WAIT_SECONDS: u64 = 55;
pub const CLAIMS_AT_ONCE: usize = 64;
pub const REQUEST_TIME: Duration = Duration::from_secs(60);
pub const FIRST_PAUSE: Duration = Duration::from_millis(100);
pub const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a stopping Runner tries to learn what its last request claimed.
pub const LAST_REQUEST_TIME: Duration = Duration::from_secs(5);
/// What the server takes in one request, less room for the envelope.
pub const RESULT_BYTES: usize = 5 * MIB - 4096;
/// Of that, for the images of an MCP result, in base64.
pub const IMAGE_BYTES: usize = 4 * MIB;
/// What is sent in place of a result that the server would refuse.
pub const CUT_RESULT_BYTES: usize = 256 * 1024;

/// A first start may have a package to download.
pub const SERVER_START_TIME: Duration = Duration::from_secs(120);
pub const SERVER_EXIT_TIME: Duration = Duration::from_secs(2);
pub const SERVER_MESSAGE_BYTES: usize = 32 * MIB;
/// How long past its timeout a change's answer is still waited for.
pub const LATE_ANSWER_TIME: Duration = Duration::from_secs(60);
/// Scrubbing `1` or `true` would ruin every result, and hide nothing.
pub const SHORTEST_SECRET: usize = 6;

pub const SCRATCH_BYTES: usize = 64 * MIB;
pub const KEPT_OUTPUT_BYTES: usize = 64 * 1024;
pub const PRINTED_BYTES: usize = 8 * MIB;
pub const OPEN_FILES: usize = 256;
pub const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(100);
pub const FILES: usize = 16;
pub const FILE_BYTES: usize = 4 * MIB;
/// For fetching and returning files, on top of a script's own time.
pub const TRANSFER_SECONDS: u64 = 30;

//! Every bound in one place. `docs/limits.md` lists them, and a test keeps the two in step.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

// Requests
pub const REQUEST_BYTES: usize = 2 * MIB;
pub const REQUEST_READ_TIME: Duration = Duration::from_secs(30);
pub const INPUT_BYTES: usize = 256 * KIB;
pub const AGENT_INPUT_BYTES: usize = 16 * KIB;
pub const WAIT_SECONDS: u32 = 120;
pub const EVENT_STREAM_TIME: Duration = Duration::from_secs(300);
pub const PAGE_SIZE: u32 = 200;
pub const DEFAULT_PAGE_SIZE: u32 = 50;
pub const COUNTED_RECORDS: i64 = 10_000;
pub const SEARCHED_TEXT_BYTES: usize = 4 * KIB;
pub const SEARCHED_WORDS: usize = 128;
pub const SOUGHT_WORDS: usize = 16;
pub const IDEMPOTENCY_KEY_CHARS: usize = 255;
pub const IDEMPOTENCY_DAYS: i32 = 7;
pub const METADATA_KEYS: usize = 16;
pub const SHORT_TEXT_BYTES: usize = 512;
pub const DESCRIPTION_BYTES: usize = 4 * KIB;
pub const CONTEXT_BYTES: usize = 16 * KIB;
pub const LIST_ITEMS: usize = 64;
pub const JSON_DEPTH: usize = 48;
pub const JSON_NODES: usize = 250_000;
pub const BYTES_PER_NODE: usize = 8;
pub const DOCUMENT_NODES: usize = 1_600_000;
pub const NUMBER_CHARS: usize = 400;

// Definitions
pub const INSTRUCTIONS_BYTES: usize = 128 * KIB;
pub const ACTIONS_PER_SKILL: usize = 256;
pub const FILES_PER_SKILL: usize = 256;
pub const SCHEMA_BYTES: usize = 64 * KIB;
pub const BINDINGS_PER_DEPLOYMENT: usize = 64;
pub const ACTIONS_PER_DEPLOYMENT: usize = 120;
pub const MODELS_PER_PROFILE: usize = 8;
pub const SECRET_BYTES: usize = 16 * KIB;
pub const POLICY_RULES: usize = 100;
pub const EXPRESSION_BYTES: usize = 2 * KIB;
pub const EXPRESSION_DEPTH: u16 = 32;
pub const EXPANDED_NODES: usize = 2000;
pub const EXPANDED_DEPTH: usize = 96;
pub const POLICY_COUNTERS: usize = 16;
pub const COUNTER_AMOUNT: i64 = 1_000_000_000_000_000_000;
pub const POLICY_HISTORY_CALLS: usize = 5000;
pub const POLICY_TRIAL_CALLS: u32 = 1000;
pub const PRINCIPAL_CALLS_DAYS: i64 = 30;
pub const DEFAULT_APPROVAL_SECONDS: u32 = 24 * 3600;
pub const APPROVAL_SECONDS: u32 = 90 * 24 * 3600;
pub const ESCALATIONS: usize = 8;
pub const REMINDERS: u32 = 24;
pub const DEFAULT_STANDING_CALLS: u32 = 10;
pub const STANDING_CALLS: u32 = 1000;
pub const DEFAULT_STANDING_SECONDS: u32 = 3600;
pub const STANDING_SECONDS: u32 = 30 * 24 * 3600;
pub const STANDING_CONSIDERED: i64 = 64;
pub const REPORTED_APPROVALS: i64 = 10_000;
pub const DEFAULT_REPORT_DAYS: u32 = 30;
pub const USAGE_DAYS: i64 = 366;
pub const SUMMARY_PART_BYTES: usize = 200;
pub const SHOWN_EVIDENCE_BYTES: usize = 4 * KIB;
pub const FRESH_EVIDENCE: Duration = Duration::from_secs(5);
pub const READS_BEFORE_SENDING: usize = 64;
pub const PLANNED_RUNS: usize = 500;
pub const RUNS_REVIEWED_AT_ONCE: i64 = 64;

// Runs
pub const UNFINISHED_RUNS_PER_SESSION: usize = 32;
pub const DEFAULT_RUN_TURNS: u32 = 50;
pub const DEFAULT_RUN_ACTIONS: u32 = 100;
pub const DEFAULT_RUN_TOKENS: u64 = 5_000_000;
pub const DEFAULT_RUN_SECONDS: u32 = 3600;
pub const RUN_STEPS: u32 = 1000;
pub const CALLS_PER_TURN: usize = 128;
pub const TURN_PAGE_BYTES: usize = 2 * MIB;
pub const CORRECTIONS_PER_FAILURE: u32 = 2;
pub const FAILURES_PER_RUN: u32 = 4;

// Teams, work and requests
pub const TEAM_MEMBERS: usize = 16;
pub const CHILD_DEPTH: u32 = 2;
pub const CHILDREN_PER_CALL: usize = 8;
pub const CHILDREN_PER_RUN: usize = 16;
pub const OPEN_TASKS: usize = 8;
pub const SCHEDULES_PER_SESSION: usize = 16;
pub const SCHEDULES_PER_DEPLOYMENT: usize = 64;
pub const TIMER_DAYS: i64 = 366;
pub const UNREAD_NOTES: usize = 16;
pub const PENDING_REQUESTS: i64 = 16;
pub const CREDENTIAL_WAIT: Duration = Duration::from_secs(24 * 3600);
pub const PARKED_RECHECK: Duration = Duration::from_secs(24 * 3600);
pub const DISCOVERY_RESULTS: usize = 10;
pub const SEARCHED_SKILLS: i64 = 5000;
pub const DRAFT_CATALOG_BYTES: usize = 96 * KIB;
pub const BINDING_HISTORY: usize = 100;
pub const AUTHORIZATION_TIME: Duration = Duration::from_secs(600);
pub const TOKEN_REQUEST_TIME: Duration = Duration::from_secs(10);
pub const REFRESH_ATTEMPTS: u32 = 3;
pub const REFRESH_MARGIN: Duration = Duration::from_secs(60);

// Action calls
pub const ARGUMENTS_BYTES: usize = 256 * KIB;
pub const ARGUMENT_DIGITS: usize = 80;
pub const SERVICE_DEFAULTS: usize = 2048;
pub const DEFAULT_ACTION_SECONDS: u32 = 30;
pub const ACTION_SECONDS: u32 = 600;
pub const SEND_WINDOW: Duration = Duration::from_secs(5);
pub const SENDS_PER_CALL: u32 = 4;
pub const RESEND_TIME: Duration = Duration::from_secs(6 * 3600);
pub const LATE_OUTCOME_TIME: Duration = Duration::from_secs(24 * 3600);
pub const DOUBTS_PER_ACTION: usize = 32;
pub const DEFAULT_RECONCILE_SECONDS: u32 = 5;
pub const RECONCILE_SECONDS: u32 = 24 * 3600;
pub const AWAITED_RECONCILE_SECONDS: u32 = 60;
pub const RECONCILE_RETRY_SECONDS: [u64; 4] = [1, 5, 30, 300];
pub const RECONCILE_LOSSES: i32 = 20;
pub const RECONCILE_WAIT: Duration = Duration::from_secs(10);
pub const READS_AT_ONCE: usize = 8;
pub const READ_REDIRECTS: usize = 5;
pub const OUTPUT_BYTES: usize = MIB;
pub const ERROR_BODY_BYTES: usize = 2 * KIB;
pub const RESULT_BYTES: usize = 24 * KIB;
pub const TURN_RESULTS_BYTES: usize = 64 * KIB;
pub const SMALLEST_PREVIEW_BYTES: usize = 256;
pub const RESULT_PAGE_BYTES: usize = 8 * KIB;

// Runners
pub const DEFAULT_RUNNER_WAIT_SECONDS: u32 = 300;
pub const RUNNER_WAIT_SECONDS: u32 = 7 * 24 * 3600;
pub const APPROVED_CALLER_WAIT: Duration = Duration::from_secs(24 * 3600);
pub const CLAIMS_AT_ONCE: u32 = 64;
pub const CLAIMS_PER_CALL: usize = 16;
pub const RESERVATION_TIME: Duration = Duration::from_secs(1);
pub const RUNNER_PATIENCE: Duration = Duration::from_secs(1);
pub const RUNNER_ABSENCE: Duration = Duration::from_secs(15);
pub const LISTED_RUNNERS: i64 = 2000;
pub const ARTIFACTS_PER_CALL: usize = 16;
pub const ATTACHMENTS: usize = 16;
pub const CLAIM_RESULT_BYTES: usize = 5 * MIB;
pub const UNATTACHED_UPLOADS: i64 = 256;
pub const UPLOAD_DAYS: i64 = 7;

// Models
pub const CONNECT_TIME: Duration = Duration::from_secs(10);
pub const MODEL_TIME: Duration = Duration::from_secs(600);
pub const MODEL_SILENCE: Duration = Duration::from_secs(120);
pub const MODEL_RESPONSE_BYTES: usize = 32 * MIB;
pub const MODEL_MESSAGE_BYTES: usize = 8 * MIB;
pub const MODEL_ERROR_BYTES: usize = 64 * KIB;
pub const MODEL_ATTEMPTS: u32 = 3;
pub const FIRST_MODEL_BACKOFF: Duration = Duration::from_millis(500);
pub const MODEL_BACKOFF: Duration = Duration::from_secs(60);
pub const BUSY_MODEL_ATTEMPTS: u32 = 7;
pub const FIRST_BUSY_BACKOFF: Duration = Duration::from_millis(700);
pub const DEFAULT_CONTEXT_TOKENS: u32 = 128_000;
pub const SUMMARY_AT_PERCENT: usize = 60;
pub const SUMMARY_BYTES: usize = 16 * KIB;
pub const DEFAULT_OUTPUT_TOKENS: u32 = 8192;
pub const ANTHROPIC_OUTPUT_TOKENS: u32 = 32_000;
pub const MODEL_CHECK_TIME: Duration = Duration::from_secs(100);
pub const SHOWN_FILES: usize = 20;
pub const SHOWN_FILE_BYTES: usize = 12 * MIB;
pub const SHOWN_TEXT_BYTES: usize = 64 * KIB;
pub const IMAGES_PER_CALL: usize = 4;
pub const REPLY_CORRECTIONS: u32 = 2;

// Skill sources and proposals
pub const SKILL_FOLDER_BYTES: usize = 8 * MIB;
pub const SKILLS_PER_SOURCE: usize = 500;
pub const GIT_BYTES: usize = 64 * MIB;
pub const GIT_UNPACKED_BYTES: usize = 256 * MIB;
pub const GIT_OBJECTS: usize = 100_000;
pub const GIT_REFS: usize = 500_000;
pub const GIT_UNPACKS_AT_ONCE: usize = 2;
pub const GIT_TIME: Duration = Duration::from_secs(60);
pub const SYNC_INTERVAL: Duration = Duration::from_secs(300);
pub const PUSH_ATTEMPTS: u32 = 5;
pub const FIRST_PUSH_BACKOFF: Duration = Duration::from_millis(500);
pub const PROPOSAL_SESSIONS: usize = 8;
pub const PROPOSAL_INSTRUCTIONS_CHARS: usize = 4096;
pub const LOGGED_EVENTS: usize = 20_000;
pub const LOGGED_OUTPUT_BYTES: usize = 4 * KIB;
pub const AUTHORED_SKILL_BYTES: usize = 20 * KIB;
pub const DRAFT_REPAIRS: u32 = 2;
pub const TASK_BYTES: usize = 16 * KIB;
pub const VERIFICATIONS: usize = 8;
pub const VERIFICATION_TASKS: usize = 8;
pub const DEFAULT_TRIALS: u32 = 3;
pub const TRIALS_PER_TASK: u32 = 10;
pub const GRADES_AT_ONCE: usize = 8;
pub const TRIAL_POLL_INTERVAL: Duration = Duration::from_millis(250);
pub const VERIFICATION_TIME: Duration = Duration::from_secs(2 * 3600);
pub const CASES_PER_DEPLOYMENT: usize = 200;
pub const CASE_MESSAGES: usize = 16;
pub const CASE_BYTES: usize = 512 * KIB;
pub const RECORDED_BYTES: usize = 256 * KIB;
pub const EVALUATION_REPLAYS: usize = 600;
pub const REPLAYS_AT_ONCE: usize = 8;
pub const EVALUATION_DAYS: i32 = 90;

// Imports and ClawHub
pub const IMPORT_BYTES: usize = 32 * MIB;
pub const IMPORT_TIME: Duration = Duration::from_secs(60);
pub const LARGE_DOCUMENTS_AT_ONCE: usize = 1;
pub const MCP_TOOL_PAGES: usize = 100;
pub const MCP_TOOLS: usize = 10_000;
pub const MCP_LIST_VALUES: usize = 500_000;
pub const MCP_SESSIONS: usize = 1024;
pub const MCP_SESSIONS_PER_TENANT: usize = 64;
pub const MCP_SESSION_IDLE_TIME: Duration = Duration::from_secs(1800);
pub const REGISTRY_ANSWER_BYTES: usize = 10 * MIB;
pub const REGISTRY_SEARCH_RESULTS: usize = 100;
pub const ARCHIVE_BYTES: usize = 64 * MIB;
pub const ARCHIVE_ENTRIES: usize = 100_000;

// Sources, outreach, documents and the browser
pub const ARTIFACT_BYTES: usize = 4 * MIB;
pub const ATTACHMENT_BYTES: usize = 16 * MIB;
pub const IMAGE_PIXELS: u64 = 25_000_000;
pub const DOCUMENT_PAGES: usize = 200;
pub const CHART_POINTS: usize = 10_000;
pub const CHART_SERIES: usize = 8;
pub const SOURCE_BYTES: usize = 8 * MIB;
pub const PAGE_MARKUP_BYTES: usize = 2 * MIB;
pub const PAGE_DEPTH: usize = 16;
pub const PAGE_TABLE_COLUMNS: usize = 32;
pub const SOURCE_TIME: Duration = Duration::from_secs(30);
pub const SOURCE_RULES: usize = 500;
pub const FEED_ENTRIES: usize = 200;
pub const SHORTEST_MONITOR_SECONDS: u32 = 60;
pub const MESSAGE_BYTES: usize = 64 * KIB;
pub const PAGE_ELEMENTS: usize = 200;
pub const PAGE_TEXT_BYTES: usize = 32 * KIB;
pub const PAGE_REQUESTS: usize = 1000;
pub const PAGE_REQUESTS_AT_ONCE: usize = 16;
pub const PAGE_SETTLE_TIME: Duration = Duration::from_secs(8);
pub const BROWSER_IDLE_TIME: Duration = Duration::from_secs(1800);

// Workers and the database
pub const JOB_LOSSES: i32 = 5;
pub const CLAIM_BATCH: usize = 64;
pub const OVERDUE_TIME: Duration = Duration::from_secs(2);
pub const SLOTS_FOR_EACH_LEFT: usize = 7;
pub const COMMIT_CONFLICTS: u32 = 100;
pub const CONFLICT_TIME: Duration = Duration::from_secs(15);
pub const COMMIT_RETRY_TIME: Duration = Duration::from_secs(120);
pub const REQUEST_RETRY_TIME: Duration = Duration::from_secs(2);
pub const SWEEP_ROWS: i64 = 10_000;
pub const DATABASE_CONNECT_TIME: Duration = Duration::from_secs(3);
pub const STATEMENT_TIME: Duration = Duration::from_secs(5);
pub const POLL_INTERVAL: Duration = Duration::from_secs(1);
pub const BRISK_POLL_INTERVAL: Duration = Duration::from_millis(100);
pub const PAUSE_RECHECK: Duration = Duration::from_secs(60);
pub const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
pub const SHUTDOWN_TURN_TIME: Duration = Duration::from_secs(3);
pub const CACHED_SETUPS: usize = 256;

// Lambda
pub const FUNCTION_WAIT: Duration = Duration::from_secs(25);
pub const FUNCTION_LINGER: Duration = Duration::from_secs(10);
pub const FUNCTION_API_CONNECTIONS: usize = 2;
pub const FUNCTION_WORKER_CONNECTIONS: usize = 4;
pub const CONNECTION_CHECK_TIME: Duration = Duration::from_millis(500);
pub const DATABASE_RESUME_TIME: Duration = Duration::from_secs(60);

// Console, notifications and the gateway
pub const CONSOLE_SESSION_TIME: Duration = Duration::from_secs(12 * 3600);
pub const DEFAULT_SIGN_IN_SECONDS: u32 = 3600;
pub const SIGN_IN_DAYS: u32 = 30;
pub const DEFAULT_SLACK_TRUST_DAYS: u32 = 7;
pub const SIGN_IN_GROUPS: usize = 256;
pub const PROVIDER_TIME: Duration = Duration::from_secs(10);
pub const PROVIDER_CACHE_TIME: Duration = Duration::from_secs(300);
pub const PROVIDER_RECHECK_TIME: Duration = Duration::from_secs(5);
pub const SLACK_ANSWER_TIME: Duration = Duration::from_secs(2);
pub const NAMED_REVIEWERS: usize = 1000;
pub const MARKDOWN_NODES: usize = 50_000;
pub const STEADY_TIME: Duration = Duration::from_millis(700);
pub const DEFAULT_OVERVIEW_DAYS: u32 = 14;
pub const OVERVIEW_DAYS: u32 = 31;
pub const COUNTED_RUNS_A_DAY: i64 = 100_000;
pub const WEBHOOKS: usize = 16;
pub const TRIGGERS_PER_DEPLOYMENT: usize = 64;
pub const TRIGGER_TOLERANCE: Duration = Duration::from_secs(300);
pub const WEBHOOK_TIME: Duration = Duration::from_secs(15);
pub const WEBHOOK_RETRY_SECONDS: [u64; 9] = [1, 5, 60, 300, 1800, 7200, 18_000, 36_000, 86_400];
pub const GATEWAY_WAIT: Duration = Duration::from_secs(15);
pub const GATEWAY_HELD_WAIT: Duration = Duration::from_secs(2);
pub const GATEWAY_REPEAT_TIME: Duration = Duration::from_secs(300);
pub const UNCOLLECTED_CALLS: usize = 256;
pub const GATEWAY_SESSION_EVENTS: i64 = 2000;
pub const AG_UI_BYTES: usize = 16 * MIB;
pub const DEFAULT_END_USER_SECONDS: u32 = 900;
pub const END_USER_SECONDS: u32 = 24 * 3600;
pub const FRAGMENT_BYTES: usize = 2 * KIB;

// Operations
pub const BATCH_SIZE: usize = 64;
pub const BATCH_LANES: usize = 4;
pub const BATCH_PATIENCE: Duration = Duration::from_millis(50);
pub const BATCHED_CHANGE_BYTES: usize = 64 * KIB;
pub const WAITING_STATEMENTS: usize = 2048;
pub const QUEUE_TIME: Duration = Duration::from_secs(300);
pub const EXPRESSION_STEPS: usize = 2_000_000;
pub const SCHEMA_STEPS: usize = 2_000_000;
pub const SCHEMA_DEPTH: usize = 512;
pub const AUDITED_RESULT_BYTES: usize = 64 * KIB;
pub const RUNS_WOKEN_BY_RESTORE: i64 = 50_000;
pub const FUNCTION_EXPORT_BYTES: usize = 4 * MIB;
pub const AUDIT_BATCH: i64 = 256;
pub const RETENTION_DAYS: u32 = 3650;
pub const DELIVERY_LOG_DAYS: i32 = 30;
pub const ERASED_AT_ONCE: usize = 200;

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    fn names<'a>(text: &'a str, before: &str, after: char) -> BTreeSet<&'a str> {
        let names = text.lines().filter_map(|line| Some(line.strip_prefix(before)?.split_once(after)?.0));
        names.filter(|name| *name == name.to_uppercase()).collect()
    }

    #[test]
    fn the_manual_lists_exactly_these_limits() {
        let defined = names(include_str!("limits.rs"), "pub const ", ':');
        let documented = names(include_str!("../../../docs/limits.md"), "| `", '`');
        assert!(defined.contains("REQUEST_BYTES"));
        assert_eq!(defined.symmetric_difference(&documented).collect::<Vec<_>>(), [&""; 0]);
    }
}

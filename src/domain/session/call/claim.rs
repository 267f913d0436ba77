//! Claims: each is one attempt at one call, held by one Runner.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::action_call::{ActionCall, Outcome};
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::catalog::manifest::{Effect, Idempotency};
use crate::domain::catalog::mcp;
use crate::domain::catalog::skill::{CompiledAction, SkillRef};
use crate::domain::common::error::{Result, require};
use crate::domain::common::names::{self, check_count, check_name_pattern};
use crate::domain::common::{json, limits};
use crate::domain::session::failure::{Failure, FailureCode};
use crate::domain::session::run::Executor;

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"pool": "billing", "runner": "web-1", "limit": 8})))]
pub struct NewClaims {
    /// Give this or `run`.
    pub pool: Option<String>,
    /// A Run that you started with `executor`: `caller`.
    pub run: Option<String>,
    /// This process's name, in at most 94 letters, digits and `._-:@`.
    pub runner: String,
    /// How many calls it has room for. The default is 1 for a pool, and all that are ready for a Run.
    #[schema(minimum = 1, maximum = 64)]
    pub limit: Option<u32>,
    /// The ids of the Skills that it can execute. The default is all of the pool's.
    pub skills: Option<Vec<String>>,
}

impl NewClaims {
    pub fn check(&self) -> Result<()> {
        require!(self.pool.is_some() != self.run.is_some(), "Send either `pool` or `run`.");
        self.pool.iter().try_for_each(|pool| check_name_pattern("pool", pool))?;
        require!(
            self.limit.is_none_or(|limit| (1..=limits::CLAIMS_AT_ONCE).contains(&limit)),
            "`limit` must be from 1 to {}.",
            limits::CLAIMS_AT_ONCE
        );
        let Some(skills) = &self.skills else { return Ok(()) };
        require!(self.pool.is_some(), "`skills` goes only with `pool`.");
        require!(!skills.is_empty(), "`skills` is empty. Leave it out to take all.");
        check_count("skills", skills.len(), limits::LIST_ITEMS)?;
        skills.iter().try_for_each(|id| check_name_pattern("skills", id))
    }
}

/// Who is claiming.
#[derive(Clone)]
pub struct Taker {
    pub runner: String,
    pub principal: Principal,
    /// The same for each repeat of a request.
    pub request: String,
}

impl Taker {
    /// `key` is what the request is repeated under, if anything.
    pub fn new(principal: &Principal, pool: Option<&str>, runner: &str, key: Option<&str>) -> Result<Self> {
        require!(
            (1..=94).contains(&runner.len())
                && runner.chars().all(|c| c.is_ascii_alphanumeric() || "._-:@".contains(c)),
            "The name of a `runner` must have 1 to 94 letters, digits, `.`, `_`, `-`, `:` or `@`."
        );
        let key = key.map_or_else(|| names::new_id("req"), Into::into);
        let request = json::digest(&(principal, pool, runner, key))[..32].into();
        Ok(Self { runner: runner.into(), principal: principal.clone(), request })
    }
}

/// What a Runner is given.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Claim {
    pub id: String,
    pub action_call: String,
    pub run: String,
    pub session: String,
    pub deployment: String,
    pub binding: String,
    pub skill: SkillRef,
    pub action: String,
    pub effect: Effect,
    pub idempotency: Idempotency,
    /// From 1. Only a read or a keyed change has a second.
    pub attempt: u32,
    /// As admitted and approved.
    #[schema(value_type = Object)]
    pub arguments: Value,
    /// The same for each attempt.
    pub idempotency_key: String,
    /// The Run's requester.
    #[schema(value_type = String)]
    pub principal: Principal,
    /// The Session's.
    #[schema(value_type = Object)]
    pub context: Value,
    /// After this long, do not start: report `not_started`.
    pub start_within_ms: u64,
    pub heartbeat_ms: u64,
    pub timeout_ms: u64,
}

/// What a call keeps of a claim.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ClaimRecord {
    pub id: String,
    pub runner: String,
    /// The Runner's key's.
    #[schema(value_type = String)]
    pub principal: Principal,
    pub claimed_at: DateTime,
    /// A Runner that has not started by this time never will.
    pub start_by: DateTime,
    /// Each heartbeat moves it, as far as the action's timeout.
    pub lapses_at: DateTime,
    /// Of the request that made it, which a repeat is known by.
    pub request_digest: String,
    /// Of its result, once that has come.
    pub result_digest: Option<String>,
}

/// It carries its Run's id, so that finding it takes no index.
pub fn new_id(run: &str) -> String {
    format!("{}{:016x}", run.replace("run_", "clm_"), rand::random::<u64>())
}

pub fn run_of(claim: &str) -> String {
    format!("run_{}", claim.strip_prefix("clm_").and_then(|digits| digits.get(..32)).unwrap_or_default())
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Heartbeat {
    /// True once the Run is canceled, or the claim has lapsed or timed out. Report a result all the same.
    pub cancel_requested: bool,
}

/// Give one of `output`, `error` and `mcp_result`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"output": {"refund_id": "re_1"}})))]
pub struct ClaimResult {
    /// Any JSON, null too.
    #[serde(default, deserialize_with = "json::even_null", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Value, required = false)]
    pub output: Option<Value>,
    pub error: Option<ClaimError>,
    /// What an MCP server answered to `tools/call`.
    #[schema(value_type = Option<Object>)]
    pub mcp_result: Option<Value>,
    /// Files that were uploaded under this claim, to go with the Run's reply. The model is shown the images.
    #[serde(default)]
    pub artifacts: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ClaimError {
    pub message: String,
    /// False says that the call definitely had no effect. Otherwise a change's outcome is unknown.
    pub applied: Option<bool>,
    /// Only with `applied`: false.
    pub code: Option<ClaimErrorCode>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClaimErrorCode {
    /// Hands the call back, for another claim.
    NotStarted,
    /// The call no longer fits what the Runner has.
    DefinitionChanged,
}

impl ClaimResult {
    pub fn check(&self) -> Result<()> {
        let given = [self.output.is_some(), self.error.is_some(), self.mcp_result.is_some()];
        require!(
            given.into_iter().filter(|given| *given).count() == 1,
            "Send one of `output`, `error` and `mcp_result`."
        );
        require!(
            self.error.as_ref().is_none_or(|error| error.code.is_none() || error.applied == Some(false)),
            "`error.code` says that nothing was done, so it needs `error.applied`: false."
        );
        check_count("artifacts", self.artifacts.len(), limits::ARTIFACTS_PER_CALL)
    }

    /// `action` is the call's, if that is still bound.
    pub fn outcome(&self, call: &ActionCall, action: Option<&CompiledAction>) -> Outcome {
        if let Some(error) = &self.error {
            return error.failure(call).map_or(Outcome::NotSent, Outcome::Failed);
        }
        let (output, more) = match &self.mcp_result {
            Some(result) => mcp::output(result),
            None => (self.output.clone().unwrap_or_default(), None),
        };
        let checked = action.map_or(Ok(None), |action| action.check_output(&output));
        let output = mcp::joined(output, more);
        let text = json::plain(&output);
        match checked {
            _ if self.mcp_result.as_ref().is_some_and(|result| result["isError"] == true) => {
                Outcome::Failed(FailureCode::ToolError.because(format!(
                    "The tool reported an error: {}",
                    json::clip(&text, limits::ERROR_BODY_BYTES)
                )))
            }
            _ if text.len() > limits::OUTPUT_BYTES => Outcome::Succeeded {
                output: json::clip(&text, limits::OUTPUT_BYTES).into(),
                warning: Some(format!("The output was truncated: it passed {} bytes.", limits::OUTPUT_BYTES)),
            },
            _ if json::depth(&output) > limits::JSON_DEPTH => Outcome::Succeeded {
                output: text.into(),
                warning: Some(format!(
                    "The output is kept as text: it has over {} levels.",
                    limits::JSON_DEPTH
                )),
            },
            Ok(warning) => Outcome::Succeeded { output, warning },
            Err(mismatch) => Outcome::Failed(FailureCode::InvalidOutput.because(mismatch)),
        }
    }
}

impl ClaimError {
    /// None if the call was only handed back.
    fn failure(&self, call: &ActionCall) -> Option<Failure> {
        let message = json::clip(&self.message, limits::ERROR_BODY_BYTES);
        let who = if call.executor == Executor::Caller { "The function" } else { "The Runner" };
        Some(match self.code {
            Some(ClaimErrorCode::NotStarted) => return None,
            Some(ClaimErrorCode::DefinitionChanged) => FailureCode::DefinitionChanged.because(format!(
                "{who} did not execute this call, which no longer fits it. An admin must upgrade the binding. {message}"
            )),
            None if !call.changes_the_world() => {
                FailureCode::ToolError.because(format!("{who} reported an error: {message}"))
            }
            None if self.applied == Some(false) => FailureCode::NotApplied.because(format!("Nothing was changed: {message}")),
            None => FailureCode::OutcomeUnknown
                .because(format!("It is unknown whether the change took effect. {who} reported an error: {message}")),
        })
    }
}

/// The Runners that can stand in for each other, and their calls.
#[derive(Debug, Serialize, ToSchema)]
pub struct Pool {
    pub pool: String,
    /// Calls that no Runner has claimed yet.
    pub waiting: i64,
    pub oldest_waiting_since: Option<DateTime>,
    /// Calls that Runners hold.
    pub running: i64,
    /// Those that asked lately.
    pub runners: Vec<Runner>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = PoolRunner)]
pub struct Runner {
    pub name: String,
    /// Null means all of the pool's.
    pub skills: Option<Vec<String>>,
    pub seen_at: DateTime,
}

//! Deployments: a version of an Agent or a Team, put to work under a policy and limits.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::error::{Result, require};
use super::names::check_name;
use super::policy::Policy;
use super::{DateTime, limits};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Deployment {
    pub id: String,
    pub name: String,
    /// The Agent that answers: for a Team, its lead.
    pub agent: String,
    /// Later versions of the Agent change nothing here until this is moved.
    pub agent_version: i32,
    pub team: Option<String>,
    pub team_version: Option<i32>,
    pub policy: Policy,
    pub limits: DeploymentLimits,
    /// A paused deployment starts no Runs and sends nothing.
    pub paused: bool,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DeploymentLimits {
    pub run_turns: u32,
    pub run_actions: u32,
    pub run_tokens: u64,
    /// Time spent on Turns and calls. Waiting for a person does not count.
    pub run_seconds: u32,
    pub principal_runs_per_minute: Option<u32>,
    /// By calendar day, in UTC.
    pub principal_tokens_per_day: Option<u32>,
}

impl Default for DeploymentLimits {
    fn default() -> Self {
        Self {
            run_turns: limits::DEFAULT_RUN_TURNS,
            run_actions: limits::DEFAULT_RUN_ACTIONS,
            run_tokens: limits::DEFAULT_RUN_TOKENS,
            run_seconds: limits::DEFAULT_RUN_SECONDS,
            principal_runs_per_minute: None,
            principal_tokens_per_day: None,
        }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "name": "support-prod", "agent": "support",
    "policy": {"rules": [{"when": "action == 'refund' && arguments.cents <= 2000", "decision": "allow"}]}
})))]
pub struct NewDeployment {
    pub name: String,
    /// An Agent's id or name. Give this or `team`.
    pub agent: Option<String>,
    /// The default is the Agent's latest version.
    pub agent_version: Option<i32>,
    /// A Team's id or name.
    pub team: Option<String>,
    /// The default is the Team's latest version.
    pub team_version: Option<i32>,
    #[serde(default)]
    pub policy: Policy,
    #[serde(default)]
    pub limits: DeploymentLimits,
}

/// Fields left out keep their values, so that a save never drops a policy by accident.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"agent_version": 2, "expected_version": 1})))]
pub struct SaveDeployment {
    pub name: Option<String>,
    /// If given, it must be the deployment's own Agent.
    pub agent: Option<String>,
    pub agent_version: Option<i32>,
    /// If given, it must be the deployment's own Team.
    pub team: Option<String>,
    pub team_version: Option<i32>,
    pub policy: Option<Policy>,
    pub limits: Option<DeploymentLimits>,
    pub paused: Option<bool>,
    pub expected_version: Option<i32>,
}

impl Deployment {
    pub fn check(&self) -> Result<()> {
        check_name("name", &self.name)?;
        self.policy.compile()?;
        self.limits.check()
    }
}

impl DeploymentLimits {
    pub fn check(&self) -> Result<()> {
        for (field, steps) in [("run_turns", self.run_turns), ("run_actions", self.run_actions)] {
            require!(
                (1..=limits::RUN_STEPS).contains(&steps),
                "`limits.{field}` must be from 1 to {}.",
                limits::RUN_STEPS
            );
        }
        require!(self.run_tokens > 0, "`limits.run_tokens` must be at least 1.");
        require!(self.run_seconds > 0, "`limits.run_seconds` must be at least 1.");
        Ok(())
    }
}

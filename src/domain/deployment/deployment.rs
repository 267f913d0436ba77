//! Deployments: a version of an Agent or a Team, put to work under a policy and limits.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::DateTime;
use crate::domain::common::dollars::Usd;
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::limits;
use crate::domain::common::names::{check_label, check_name};
use crate::domain::policy::budget::Used;
use crate::domain::policy::policy::Policy;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Deployment {
    pub id: String,
    pub name: String,
    /// The Agent that answers: for a Team, its lead. Null where only outside agents make calls.
    #[schema(required)]
    pub agent: Option<String>,
    /// Later versions of the Agent change nothing here until this is moved.
    #[schema(required)]
    pub agent_version: Option<i32>,
    pub team: Option<String>,
    pub team_version: Option<i32>,
    pub policy: Policy,
    /// What in the policy is likely to be a mistake. Given when the deployment is saved or read, and not in lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub limits: DeploymentLimits,
    #[serde(default)]
    pub mode: Mode,
    /// A paused deployment starts no Runs and sends nothing.
    pub paused: bool,
    /// A retired one has had its Runs and schedules canceled, and takes no more. Its history stays.
    #[serde(default)]
    pub retired: bool,
    /// The `apply` file that lists it.
    pub managed_by: Option<String>,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = DeploymentMode)]
pub enum Mode {
    #[default]
    Enforce,
    /// Outside agents' calls are let through, and each records what policy would have decided.
    Observe,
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
    /// In US dollars, by calendar day. Models with no `prices` count for nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pub principal_usd_per_day: Option<Usd>,
    /// For the whole deployment, by calendar month.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pub monthly_usd: Option<Usd>,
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
            principal_usd_per_day: None,
            monthly_usd: None,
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
    /// An Agent's id or name. Give this or `team`, or neither if only outside agents will make calls.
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
    #[serde(default)]
    pub mode: Mode,
    pub managed_by: Option<String>,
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
    pub mode: Option<Mode>,
    /// False brings a retired deployment back.
    pub retired: Option<bool>,
    pub managed_by: Option<String>,
}

impl Deployment {
    pub fn check(&self) -> Result<()> {
        check_name("name", &self.name)?;
        self.policy.compile()?;
        self.managed_by.iter().try_for_each(|label| check_label("managed_by", label))?;
        self.limits.check()
    }

    /// For work that will start by itself, when nobody is there to be told.
    pub fn check_answers(&self) -> Result<()> {
        let why = match self {
            Self { retired: true, .. } => "is retired",
            Self { agent: None, .. } => "has no Agent to answer a message",
            _ => return Ok(()),
        };
        Err(Error::state_conflict(format!("The deployment `{}` {why}.", self.name)))
    }
}

impl DeploymentLimits {
    pub fn has_budgets(&self) -> bool {
        self.principal_tokens_per_day.is_some() || self.principal_usd_per_day.or(self.monthly_usd).is_some()
    }

    /// Says which is spent, given a principal's use today and the deployment's this month.
    pub fn spent(&self, today: Option<Used>, this_month: Usd) -> Option<&'static str> {
        let budgets = [
            (
                self.monthly_usd.is_some_and(|most| this_month >= most),
                "This month's dollars for this deployment are spent. Raise its `limits.monthly_usd`, or wait for next month.",
            ),
            (
                self.principal_tokens_per_day
                    .zip(today)
                    .is_some_and(|(most, today)| today.tokens >= most.into()),
                "Today's tokens for this principal are spent. Raise the deployment's `limits.principal_tokens_per_day`, or wait for midnight UTC.",
            ),
            (
                self.principal_usd_per_day.zip(today).is_some_and(|(most, today)| today.cost >= most),
                "Today's dollars for this principal are spent. Raise the deployment's `limits.principal_usd_per_day`, or wait for midnight UTC.",
            ),
        ];
        budgets.into_iter().find_map(|(is_spent, message)| is_spent.then_some(message))
    }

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

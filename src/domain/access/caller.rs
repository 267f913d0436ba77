//! Who is asking, and what their roles reach.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::end_user::EndUser;
use super::identity::{Principal, TenantId};
use super::key::Key;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::names::{check_principal, listed};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Does everything.
    Admin,
    /// Reads approvals with their context, and decides.
    Approver,
    /// Starts Runs and reads its own Sessions.
    Member,
    /// Reads.
    Viewer,
    /// Claims calls from its `pools`, and registers their Skills.
    Runner,
}

/// Who may decide approvals on this installation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Authorizer {
    None,
    Keys,
    StandaloneOperator,
}

/// Who a request speaks for.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Caller {
    #[schema(value_type = String)]
    pub tenant: TenantId,
    #[schema(value_type = String)]
    pub principal: Principal,
    /// The key's id, when it acts on behalf of `principal`.
    pub via: Option<String>,
    pub roles: Vec<Role>,
    /// The deployments that the key is limited to, if any.
    pub deployments: Option<Vec<String>>,
    /// The pools that a `runner` key serves.
    #[schema(required = false)]
    pub pools: Vec<String>,
    /// Empty on someone's behalf, since the key's are not theirs.
    #[schema(required = false)]
    pub groups: Vec<String>,
    #[serde(skip)]
    pub end_user: Option<Box<EndUser>>,
}

impl Caller {
    pub fn new(tenant: TenantId, key: Key, on_behalf_of: Option<&str>) -> Result<Self> {
        let (principal, via) = match on_behalf_of {
            None => (key.principal, key.end_user.as_ref().map(|end_user| end_user.made_by.clone())),
            Some(principal) => {
                check_principal("countersign-on-behalf-of", principal)?;
                let principal = Principal::new(principal);
                if !key.may_act_for(&principal) {
                    return Err(Error::forbidden(format!(
                        "This key's `acts_for` does not cover `{principal}`."
                    )));
                }
                (principal, Some(key.id))
            }
        };
        let groups = if via.is_none() { key.groups } else { Vec::new() };
        Ok(Self {
            tenant,
            principal,
            via,
            roles: key.roles,
            deployments: key.deployments,
            pools: key.pools,
            groups,
            end_user: key.end_user.map(Box::new),
        })
    }

    /// Stands for the person whom the engine is working for. It has no roles.
    pub fn on_behalf(tenant: &TenantId, principal: &Principal, via: Option<String>) -> Self {
        Self {
            tenant: tenant.clone(),
            principal: principal.clone(),
            via,
            roles: Vec::new(),
            deployments: None,
            pools: Vec::new(),
            groups: Vec::new(),
            end_user: None,
        }
    }

    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role) || self.roles.contains(&Role::Admin)
    }

    /// A key that acts for someone reaches that person's Sessions only, whatever its roles. Approvals
    /// are not held to this, since relaying a reviewer's decision is about someone else's call.
    pub fn has_for_others(&self, role: Role) -> bool {
        self.via.is_none() && self.has(role)
    }

    pub fn reaches(&self, deployment: &str) -> bool {
        self.deployments.as_ref().is_none_or(|ids| ids.iter().any(|id| id == deployment))
    }

    pub fn serves(&self, pool: &str) -> bool {
        self.has_for_others(Role::Admin)
            || self.has_for_others(Role::Runner) && self.pools.iter().any(|own| own == pool)
    }

    pub fn check_serves(&self, pool: &str) -> Result<()> {
        if self.serves(pool) {
            return Ok(());
        }
        Err(Error::forbidden(match self.has_for_others(Role::Runner) {
            true => format!("This key's `pools` are {}, and not `{pool}`.", listed(&self.pools)),
            false => {
                "Serving a pool needs a key with the role `runner`, that acts on nobody's behalf.".into()
            }
        }))
    }

    pub fn check_reaches(&self, deployment: &str) -> Result<()> {
        if self.reaches(deployment) {
            return Ok(());
        }
        Err(Error::forbidden("This key is limited to other `deployments`."))
    }
}

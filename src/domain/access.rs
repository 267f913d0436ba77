//! Who is asking, and what their roles reach.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::error::{Error, Result};
use super::key::Key;
use super::names::check_principal;
use super::session::Session;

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
    pub tenant: String,
    pub principal: String,
    /// The key's id, when it acts on behalf of `principal`.
    pub via: Option<String>,
    pub roles: Vec<Role>,
    /// The deployments that the key is limited to, if any.
    pub deployments: Option<Vec<String>>,
}

impl Caller {
    pub fn new(tenant: String, key: Key, on_behalf_of: Option<&str>) -> Result<Self> {
        let (principal, via) = match on_behalf_of {
            None => (key.principal, None),
            Some(principal) => {
                check_principal("countersign-on-behalf-of", principal)?;
                if !key.may_act_for(principal) {
                    return Err(Error::forbidden(format!(
                        "This key's `acts_for` does not cover `{principal}`."
                    )));
                }
                (principal.to_owned(), Some(key.id))
            }
        };
        Ok(Self { tenant, principal, via, roles: key.roles, deployments: key.deployments })
    }

    /// Stands for the person whom the engine is working for. It has no roles.
    pub fn on_behalf(tenant: &str, principal: &str, via: Option<String>) -> Self {
        Self { tenant: tenant.into(), principal: principal.into(), via, roles: Vec::new(), deployments: None }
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

    pub fn check_reaches(&self, deployment: &str) -> Result<()> {
        if self.reaches(deployment) {
            return Ok(());
        }
        Err(Error::forbidden("This key is limited to other `deployments`."))
    }

    pub fn may_drive(&self, session: &Session) -> bool {
        self.reaches(&session.deployment)
            && (session.owner == self.principal || self.has_for_others(Role::Admin))
    }
}

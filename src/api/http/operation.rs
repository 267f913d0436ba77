//! One route, with who may call it and what its gate checks.

use axum::routing::MethodRouter;
use serde_json::{Value, json};
use utoipa::openapi::{RefOr, Schema};
use utoipa_axum::router::UtoipaMethodRouter;

use crate::api::{Api, ApiState};
use crate::domain::access::caller::{Caller, Role};
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::json::word;
use crate::domain::common::limits;
use crate::domain::common::names::listed;
use crate::store::session::session::Locator;

/// Who may call an operation. An admin always may.
#[derive(Clone, Copy)]
pub struct Access {
    pub roles: &'static [Role],
    /// Whether it concerns the whole tenant, which a key limited to some deployments does not reach.
    tenant_wide: bool,
    /// Whether it shows what other people said, or gives a way to see that.
    spans_people: bool,
    /// Whether an end user's key may call it too.
    admits_end_users: bool,
}

impl Access {
    pub const ANY_ROLE: Self = Self { roles: &[Role::Approver, Role::Member, Role::Viewer], ..Self::ADMIN };
    pub const MEMBER: Self = Self { roles: &[Role::Member], ..Self::ADMIN };
    pub const MEMBER_OR_VIEWER: Self = Self { roles: &[Role::Member, Role::Viewer], ..Self::ADMIN };
    pub const APPROVER: Self = Self { roles: &[Role::Approver], ..Self::ADMIN };
    pub const APPROVER_OR_VIEWER: Self = Self { roles: &[Role::Approver, Role::Viewer], ..Self::ADMIN };
    pub const VIEWER: Self = Self { roles: &[Role::Viewer], ..Self::ADMIN };
    pub const ADMIN: Self =
        Self { roles: &[], tenant_wide: false, spans_people: false, admits_end_users: false };
    pub const TENANT_VIEWER: Self = Self { tenant_wide: true, ..Self::VIEWER };
    pub const TENANT_ADMIN: Self = Self { tenant_wide: true, ..Self::ADMIN };

    /// The handler holds a `runner` key to its pools, and a member to its own Runs.
    pub const EXECUTOR: Self = Self { roles: &[Role::Member, Role::Runner], ..Self::ADMIN };
    /// The handler holds a `runner` key to its pools.
    pub const RUNNER_SKILLS: Self = Self { roles: &[Role::Runner], ..Self::TENANT_ADMIN };

    pub const fn spanning_people(self) -> Self {
        Self { spans_people: true, ..self }
    }

    pub const fn and_end_users(self) -> Self {
        Self { admits_end_users: true, ..self }
    }

    pub fn check(self, caller: &Caller) -> Result<()> {
        if caller.end_user.is_some() {
            return match self.admits_end_users {
                true => Ok(()),
                false => Err(Error::forbidden(
                    "An end user's key reaches only AG-UI, and that user's own messages and files.",
                )),
            };
        }
        if !self.roles.iter().chain([&Role::Admin]).any(|role| caller.has(*role)) {
            return Err(Error::forbidden(format!(
                "This needs a key with one of these roles: {}.",
                self.role_names()
            )));
        }
        // Its Skills grant nothing, and it could not start without them.
        let registers = self.roles == [Role::Runner] && !caller.has(Role::Admin);
        if self.tenant_wide && caller.deployments.is_some() && !registers {
            return Err(Error::forbidden(
                "This concerns the whole tenant, and the key is limited to some `deployments`.",
            ));
        }
        if self.spans_people && caller.via.is_some() {
            return Err(Error::forbidden(
                "This reaches other people's records, so it cannot be done on someone's behalf. Leave `countersign-on-behalf-of` out.",
            ));
        }
        Ok(())
    }

    pub fn role_names(self) -> String {
        listed([&Role::Admin].into_iter().chain(self.roles).map(word))
    }
}

pub struct Operation {
    pub path: String,
    pub method: String,
    /// Its OpenAPI operation object, as the handler's annotation gives it.
    pub documented: Value,
    pub schemas: Vec<(String, RefOr<Schema>)>,
    pub handler: MethodRouter<Api>,
    pub access: Access,
    /// Errors beyond those that any operation of its shape can give.
    pub errors: &'static [ErrorKind],
    pub most_body_bytes: usize,
    /// False where the client speaks another protocol, and cannot be asked for our header.
    pub needs_version: bool,
    /// Whether an access token of the tenant's provider will do, for the deployment in its path.
    pub takes_tokens: bool,
    /// Whether it goes in the audit log though the rest of its capability does not.
    pub is_audited: bool,
    /// From the id in its path, finds the Session that is read along with the key.
    pub locate: Option<fn(&str) -> Locator<'_>>,
    /// Says what the installation lacks for it, if anything.
    pub(super) obstacle: Option<fn(&ApiState) -> Option<&'static str>>,
}

impl Operation {
    pub fn new((schemas, paths, handler): UtoipaMethodRouter<Api>, access: Access) -> Self {
        let first = |value: Value| match value {
            Value::Object(fields) => fields.into_iter().next().unwrap_or_default(),
            _ => Default::default(),
        };
        let (path, item) = first(json!(paths));
        let (method, documented) = first(item);
        Self {
            path,
            method,
            documented,
            schemas,
            handler,
            access,
            errors: &[],
            most_body_bytes: limits::REQUEST_BYTES,
            locate: None,
            obstacle: None,
            needs_version: true,
            takes_tokens: false,
            is_audited: false,
        }
    }

    pub fn id(&self) -> String {
        word(&self.documented["operationId"])
    }

    pub fn errors(self, errors: &'static [ErrorKind]) -> Self {
        Self { errors, ..self }
    }

    pub fn loads_ahead(self, locate: fn(&str) -> Locator<'_>) -> Self {
        Self { locate: Some(locate), ..self }
    }

    pub fn unless(self, obstacle: fn(&ApiState) -> Option<&'static str>) -> Self {
        Self { obstacle: Some(obstacle), ..self }
    }

    pub fn audited(self) -> Self {
        Self { is_audited: true, ..self }
    }

    pub fn for_mcp_clients(self) -> Self {
        Self { needs_version: false, takes_tokens: true, ..self }
    }

    pub fn for_ag_ui_clients(self) -> Self {
        Self { needs_version: false, ..self }
    }

    pub fn takes_bytes(self, most_body_bytes: usize) -> Self {
        Self { most_body_bytes, ..self }
    }

    pub fn query_parameters(&self) -> Vec<String> {
        let parameters = self.documented["parameters"].as_array().into_iter().flatten();
        parameters
            .filter(|each| each["in"] == "query")
            .filter_map(|each| each["name"].as_str().map(str::to_owned))
            .collect()
    }
}

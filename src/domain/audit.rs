//! The audit log: who changed a tenant's keys, bindings, policy, credentials and other definitions.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::DateTime;

/// Stands for whoever ran `countersign admin`, or invoked the worker function directly.
pub const OPERATOR: &str = "operator:direct";

/// A request for a change, as the log tells of it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditedRequest)]
pub struct Act {
    pub principal: String,
    /// The key that was used. Null for the operator.
    pub key: Option<String>,
    pub capability: String,
    /// The operation's id, such as `save_binding`.
    pub operation: String,
    /// The path of the request, which names its subject.
    pub path: Option<String>,
    /// As in the server's log.
    pub request_id: Option<String>,
    #[serde(skip)]
    pub keeps_result: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditEntry)]
pub struct Entry {
    pub id: String,
    #[serde(flatten)]
    pub act: Act,
    /// The record as the change left it, without secrets. Null for a deletion, or a very large record.
    #[serde(default)]
    pub result: Value,
    pub created_at: DateTime,
}

impl Act {
    pub fn of_operator(capability: &str, operation: &str) -> Self {
        Self {
            principal: OPERATOR.into(),
            key: None,
            capability: capability.into(),
            operation: operation.into(),
            path: None,
            request_id: None,
            keeps_result: true,
        }
    }
}

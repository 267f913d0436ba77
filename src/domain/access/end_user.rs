//! Short-lived keys for one end user's browser, in one deployment.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::identity::Principal;
use super::key::{Key, NewKey, forget};
use crate::domain::DateTime;
use crate::domain::common::error::{Result, require};
use crate::domain::common::names::check_principal;
use crate::domain::common::{json, limits};

/// Such a key has no roles, so it reaches only the routes that are open to end users.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EndUser {
    /// The key that made it, and that it ends with.
    pub made_by: String,
    /// That of the Sessions that it opens.
    #[schema(value_type = Object)]
    pub context: Value,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"principal": "customer:42", "context": {"customer_id": "42"}})))]
pub struct NewEndUserKey {
    /// One that your key's `acts_for` covers.
    #[schema(value_type = String)]
    pub principal: Principal,
    /// Facts for policy and fixed arguments. The browser can neither read nor change them.
    #[serde(default = "json::empty_object")]
    #[schema(value_type = Object)]
    pub context: Value,
    /// The default is 900.
    #[schema(minimum = 1, maximum = 86400)]
    pub expires_in_seconds: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EndUserKey {
    pub id: String,
    /// The bearer token. It is shown once, and is null in a replay.
    #[serde(default, deserialize_with = "forget")]
    pub token: Option<String>,
    #[schema(value_type = String)]
    pub principal: Principal,
    pub deployment: String,
    pub expires_at: DateTime,
    /// Where an AG-UI client sends its requests.
    pub url: String,
}

impl NewEndUserKey {
    pub fn into_key(self, maker: &Key, deployment: &str, now: DateTime) -> Result<Key> {
        check_principal("principal", &self.principal)?;
        json::check_object("context", &self.context, limits::CONTEXT_BYTES)?;
        let seconds = self.expires_in_seconds.unwrap_or(limits::DEFAULT_END_USER_SECONDS);
        require!(
            (1..=limits::END_USER_SECONDS).contains(&seconds),
            "`expires_in_seconds` must be from 1 to {}.",
            limits::END_USER_SECONDS
        );
        let expires_at =
            maker.expires_at.into_iter().chain([now + chrono::Duration::seconds(seconds.into())]).min();
        let new = NewKey {
            principal: self.principal,
            deployments: Some(vec![deployment.into()]),
            expires_at,
            ..NewKey::default()
        };
        Ok(Key {
            end_user: Some(EndUser { made_by: maker.id.clone(), context: self.context }),
            ..new.into_key(now)
        })
    }
}

//! Bearer keys.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::caller::Role;
use super::end_user::EndUser;
use super::identity::Principal;
use crate::domain::DateTime;
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::limits;
use crate::domain::common::names::{check_count, check_name_pattern, check_principal, check_size, new_id};

/// How a rule names a group.
pub const GROUP_PREFIX: &str = "group:";

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub id: String,
    #[schema(value_type = String)]
    pub principal: Principal,
    pub roles: Vec<Role>,
    pub label: Option<String>,
    /// The deployments that the key is limited to. Null means all.
    pub deployments: Option<Vec<String>>,
    /// Principals that the key may name in `countersign-on-behalf-of`.
    pub acts_for: Vec<String>,
    /// The pools that a `runner` key serves.
    #[serde(default)]
    pub pools: Vec<String>,
    /// What a rule's `approvers` can name as `group:NAME`.
    #[serde(default)]
    pub groups: Vec<String>,
    /// Whether signing in with the tenant's provider made it.
    #[serde(default)]
    pub sign_in: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_user: Option<EndUser>,
    pub expires_at: Option<DateTime>,
    pub revoked_at: Option<DateTime>,
    pub created_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedKey {
    #[serde(flatten)]
    pub key: Key,
    /// The bearer token. It is shown once, and is null in a replay.
    #[serde(default, deserialize_with = "forget")]
    pub token: Option<String>,
}

/// Keeps the token out of what is stored for a replay. `skip_deserializing` would do that too, but
/// it also drops the field from the OpenAPI document.
pub fn forget<'de, D: serde::Deserializer<'de>>(token: D) -> std::result::Result<Option<String>, D::Error> {
    serde::de::IgnoredAny::deserialize(token).map(|_| None)
}

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"principal": "user:bo", "roles": ["approver"]})))]
pub struct NewKey {
    #[schema(value_type = String)]
    pub principal: Principal,
    pub roles: Vec<Role>,
    pub label: Option<String>,
    /// Limits the key to these deployments, by id or name.
    pub deployments: Option<Vec<String>>,
    /// Principals, or prefixes that end in `*` such as `customer:*`.
    #[serde(default)]
    pub acts_for: Vec<String>,
    /// With the role `runner`: the pools that it may serve.
    #[serde(default)]
    pub pools: Vec<String>,
    /// What a rule's `approvers` can name as `group:NAME`.
    #[serde(default)]
    pub groups: Vec<String>,
    pub expires_at: Option<DateTime>,
}

impl NewKey {
    pub fn check(&self, now: DateTime) -> Result<()> {
        check_principal("principal", &self.principal)?;
        require!(!self.roles.is_empty(), "`roles` must name at least one role.");
        check_count("roles", self.roles.len(), limits::LIST_ITEMS)?;
        check_size("label", self.label.as_ref().map_or(0, String::len), limits::SHORT_TEXT_BYTES)?;
        if let Some(deployments) = &self.deployments {
            require!(!deployments.is_empty(), "`deployments` is empty. Leave it out to allow all.");
            check_count("deployments", deployments.len(), limits::LIST_ITEMS)?;
        }
        check_count("acts_for", self.acts_for.len(), limits::LIST_ITEMS)?;
        for pattern in &self.acts_for {
            let sample = pattern.strip_suffix('*').map(|prefix| format!("{prefix}x"));
            check_principal("acts_for", sample.as_ref().unwrap_or(pattern))?;
        }
        require!(
            self.roles.contains(&Role::Runner) != self.pools.is_empty(),
            "The role `runner` and `pools` go together. Give both, or neither."
        );
        check_count("pools", self.pools.len(), limits::LIST_ITEMS)?;
        self.pools.iter().try_for_each(|pool| check_name_pattern("pools", pool))?;
        check_count("groups", self.groups.len(), limits::SIGN_IN_GROUPS)?;
        self.groups.iter().try_for_each(|group| check_group("groups", group))?;
        require!(self.expires_at.is_none_or(|at| at > now), "`expires_at` must be in the future.");
        Ok(())
    }

    pub fn into_key(self, now: DateTime) -> Key {
        let Self { principal, roles, label, deployments, acts_for, pools, groups, expires_at } = self;
        let (id, revoked_at, sign_in) = (new_id("key"), None, false);
        Key {
            id,
            principal,
            roles,
            label,
            deployments,
            acts_for,
            pools,
            groups,
            sign_in,
            end_user: None,
            expires_at,
            revoked_at,
            created_at: now,
            version: 1,
        }
    }
}

/// Providers allow spaces and any script in a group's name.
pub fn check_group(field: &str, name: &str) -> Result<()> {
    require!(
        (1..=255).contains(&name.len()) && name.trim() == name && !name.contains(char::is_control),
        "`{field}` must name a group such as `finance`, in 1 to 255 bytes, with no space around it."
    );
    Ok(())
}

impl Key {
    pub fn may_act_for(&self, principal: &Principal) -> bool {
        self.acts_for.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => principal.starts_with(prefix),
            None => **principal == *pattern,
        })
    }

    pub fn check_current(&self, now: DateTime) -> Result<()> {
        match (self.revoked_at, self.expires_at) {
            (Some(_), _) => Err(Error::invalid_key("This key was revoked. Use another.")),
            (_, Some(at)) if at <= now => Err(Error::invalid_key("This key has expired. Use another.")),
            _ => Ok(()),
        }
    }
}

pub fn new_token() -> String {
    format!("csk_{}", hex::encode(rand::random::<[u8; 32]>()))
}

/// Tokens are 256 random bits, so a fast hash is enough.
pub fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

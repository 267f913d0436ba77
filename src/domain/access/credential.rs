//! Credentials: everything about them that may be shown.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::identity::Principal;
use super::oauth::{Client, Grant};
use crate::domain::DateTime;
use crate::domain::common::address::parse_origin;
use crate::domain::common::error::{Result, require};
use crate::domain::common::limits;
use crate::domain::common::names::{check_count, check_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CredentialKind {
    Token,
    Basic,
    Oauth,
    /// Belongs to the principal who saved it.
    WebsiteLogin,
    /// Belongs to the principal who saved it.
    PaymentCard,
    /// For models on Vertex AI.
    GoogleServiceAccount,
}

impl CredentialKind {
    pub fn is_personal(self) -> bool {
        matches!(self, Self::WebsiteLogin | Self::PaymentCard)
    }
}

/// In a binding's `credentials`: the login that the Session's owner has saved for the origin being called.
pub const PERSONAL_LOGIN: &str = "personal:website_login";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CredentialSource {
    Vault,
    Operator,
}

/// Everything about a credential except its secret.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Credential {
    pub name: String,
    pub kind: CredentialKind,
    pub label: String,
    /// The only origins that the secret is ever sent to.
    pub origins: Vec<String>,
    pub source: CredentialSource,
    /// Set for a login or a card. Only this principal's Sessions can use it.
    #[schema(value_type = Option<String>)]
    pub owner: Option<Principal>,
    pub oauth: Option<Client>,
    /// Null until an `oauth` credential has been authorized.
    pub grant: Option<Grant>,
    /// When the secret was last given, or the grant last authorized.
    pub saved_at: Option<DateTime>,
    /// Null for an operator's reference.
    pub updated_at: Option<DateTime>,
    pub version: i32,
}

impl Credential {
    pub fn is_usable(&self, now: DateTime) -> bool {
        self.oauth.is_none() || self.grant.as_ref().is_some_and(|grant| grant.is_valid(now))
    }

    pub fn is_fresh_since(&self, since: DateTime, now: DateTime) -> bool {
        self.saved_at.is_some_and(|at| at > since) && self.is_usable(now)
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "kind": "token", "label": "Payments API key",
    "origins": ["https://pay.example.com"], "secret": {"token": "sk-example"}
})))]
pub struct SaveCredential {
    pub kind: CredentialKind,
    pub label: Option<String>,
    pub origins: Vec<String>,
    /// Required for kind `oauth`.
    pub oauth: Option<Client>,
    /// By kind: `{"token"}`; `{"username", "password"}` for `basic` and `website_login`; `{"name", "number",
    /// "exp_month", "exp_year"}`; for `oauth`, `{"client_secret"}` if there is one; or a Google key file's object. Leave it out to change only the label.
    // Untyped, because a parser's complaint about the wrong shape would quote the secret.
    #[schema(value_type = Option<Object>, write_only)]
    pub secret: Option<Value>,
    pub expected_version: Option<i32>,
}

pub fn parse_origins(origins: &[String]) -> Result<Vec<String>> {
    require!(!origins.is_empty(), "`origins` must list where the secret may be sent.");
    check_count("origins", origins.len(), limits::LIST_ITEMS)?;
    let mut parsed = origins.iter().map(|text| parse_origin("origins", text)).collect::<Result<Vec<_>>>()?;
    parsed.sort();
    parsed.dedup();
    Ok(parsed)
}

/// A token that the operator keeps in an environment variable or a file.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    pub name: String,
    pub label: Option<String>,
    pub env: Option<String>,
    pub file: Option<PathBuf>,
    pub tenants: Vec<String>,
    pub origins: Vec<String>,
}

impl Reference {
    pub fn checked(mut self) -> Result<Self> {
        check_name("name", &self.name)?;
        require!(self.env.is_some() != self.file.is_some(), "`{}` needs one of `env` and `file`.", self.name);
        require!(!self.tenants.is_empty(), "`{}` must list its `tenants`.", self.name);
        self.origins = parse_origins(&self.origins)?;
        Ok(self)
    }

    pub fn credential(&self) -> Credential {
        Credential {
            name: self.name.clone(),
            kind: CredentialKind::Token,
            label: self.label.clone().unwrap_or_else(|| self.name.clone()),
            origins: self.origins.clone(),
            source: CredentialSource::Operator,
            owner: None,
            oauth: None,
            grant: None,
            saved_at: None,
            updated_at: None,
            version: 1,
        }
    }
}

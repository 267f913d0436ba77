//! Credentials: what may be shown of them, and the secret that may not.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::address::parse_origin;
use super::error::{Error, Result, require};
use super::names::{check_count, check_name, check_size, listed};
use super::scrub::Scrubber;
use super::{DateTime, json, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CredentialKind {
    Token,
    Basic,
}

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
    /// Null for an operator's reference.
    pub updated_at: Option<DateTime>,
    pub version: i32,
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
    /// `{"token"}`, or `{"username", "password"}` for `basic`. May be left out only to change the label.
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

#[derive(Debug)]
pub enum Secret {
    Token(SecretString),
    Basic { username: String, password: SecretString },
}

impl Secret {
    pub fn parse(kind: CredentialKind, secret: &Value) -> Result<Self> {
        let fields: &[&str] = match kind {
            CredentialKind::Token => &["token"],
            CredentialKind::Basic => &["username", "password"],
        };
        let wrong_shape = || {
            Error::malformed(format!(
                "For kind `{}`, `secret` must be an object with just these strings: {}.",
                json::word(&kind),
                listed(fields)
            ))
        };
        if secret.as_object().is_none_or(|given| given.len() != fields.len()) {
            return Err(wrong_shape());
        }
        let field = |name: &str| secret[name].as_str().ok_or_else(wrong_shape);
        check_size("secret", secret.to_string().len(), limits::SECRET_BYTES)?;
        match kind {
            CredentialKind::Token => Self::token(field("token")?),
            CredentialKind::Basic => {
                Ok(Self::Basic { username: field("username")?.into(), password: field("password")?.into() })
            }
        }
    }

    /// Drops what an editor or a paste puts around a token.
    pub fn token(text: &str) -> Result<Self> {
        let token = text.trim_start_matches('\u{feff}').trim();
        require!(
            !token.is_empty() && token.chars().all(|c| c.is_ascii_graphic() || c == ' '),
            "`secret.token` must be one line of printable ASCII, and not blank."
        );
        Ok(Self::Token(token.into()))
    }

    /// The word before the value in an `Authorization` header.
    pub fn scheme(&self) -> &'static str {
        match self {
            Self::Token(_) => "Bearer ",
            Self::Basic { .. } => "Basic ",
        }
    }

    pub fn expose(&self) -> String {
        match self {
            Self::Token(token) => token.expose_secret().to_owned(),
            Self::Basic { username, password } => {
                STANDARD.encode(format!("{username}:{}", password.expose_secret()))
            }
        }
    }

    /// Git hosts take a token as the password of any user.
    pub fn expose_as_basic(&self) -> String {
        match self {
            Self::Token(token) => STANDARD.encode(format!("x-access-token:{}", token.expose_secret())),
            Self::Basic { .. } => self.expose(),
        }
    }

    pub fn teach(&self, scrubber: &mut Scrubber) {
        scrubber.add(&self.expose());
        if let Self::Basic { username, password } = self {
            // Some services take the API key as the user name, with no password.
            let password = password.expose_secret();
            scrubber.add(if password.is_empty() { username } else { password });
        }
    }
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
            updated_at: None,
            version: 1,
        }
    }
}

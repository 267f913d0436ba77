//! The part of a credential that may not be shown.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::Datelike;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::credential::CredentialKind;
use super::service_account::ServiceAccount;
use crate::domain::DateTime;
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::names::{check_size, listed};
use crate::domain::common::{json, limits};
use crate::scrub::Scrubber;

#[derive(Debug)]
pub enum Secret {
    Token(SecretString),
    Basic { username: String, password: SecretString },
    Card(PaymentCard),
    Oauth(OauthSecret),
    ServiceAccount(ServiceAccount),
}

#[derive(Debug)]
pub struct PaymentCard {
    pub number: SecretString,
    pub name: String,
    pub exp_month: u16,
    pub exp_year: u16,
}

#[derive(Debug, Clone)]
pub struct OauthSecret {
    pub client_secret: Option<SecretString>,
    pub access_token: Option<SecretString>,
    pub refresh_token: Option<SecretString>,
}

impl OauthSecret {
    pub fn to_seal(&self) -> Value {
        let text = |secret: &Option<SecretString>| json!(secret.as_ref().map(ExposeSecret::expose_secret));
        json!({"client_secret": text(&self.client_secret), "access_token": text(&self.access_token), "refresh_token": text(&self.refresh_token)})
    }
}

impl Secret {
    /// Checks a secret as a request gives it.
    pub fn check(kind: CredentialKind, secret: &Value) -> Result<()> {
        check_size("secret", secret.to_string().len(), limits::SECRET_BYTES)?;
        let fields: &[&str] = match kind {
            CredentialKind::GoogleServiceAccount => return ServiceAccount::read(secret).check(),
            CredentialKind::Token => &["token"],
            CredentialKind::Basic | CredentialKind::WebsiteLogin => &["username", "password"],
            CredentialKind::PaymentCard => &["name", "number", "exp_month", "exp_year"],
            CredentialKind::Oauth => &["client_secret"],
        };
        require!(
            ["cvc", "cvv", "security_code"].iter().all(|code| secret.get(code).is_none()),
            "A card's security code is never stored. Leave it out of `secret`."
        );
        let is_given =
            |name: &&str| secret[name].is_string() || name.starts_with("exp_") && secret[name].is_u64();
        require!(
            secret.as_object().is_some_and(|given| given.len() == fields.len())
                && fields.iter().all(is_given),
            "For kind `{}`, `secret` must be an object with just these strings: {}.",
            json::word(&kind),
            listed(fields)
        );
        Self::read(kind, secret).map(drop)
    }

    /// A card is good through the last day of its month.
    pub fn check_current(kind: CredentialKind, secret: &Value, now: DateTime) -> Result<()> {
        if let Self::Card(PaymentCard { exp_month, exp_year, .. }) = Self::read(kind, secret)? {
            require!(
                (i32::from(exp_year), u32::from(exp_month)) >= (now.year(), now.month()),
                "The card expired in {exp_month:02}/{exp_year}. Check its date, or use another."
            );
        }
        Ok(())
    }

    /// Whether the two have the same password, card number or token.
    pub fn is_typed_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Token(one), Self::Token(other))
            | (Self::Basic { password: one, .. }, Self::Basic { password: other, .. })
            | (Self::Card(PaymentCard { number: one, .. }), Self::Card(PaymentCard { number: other, .. })) => {
                one.expose_secret() == other.expose_secret()
            }
            _ => std::ptr::eq(self, other),
        }
    }

    /// Reads a secret that has passed `check`, or that we sealed ourselves.
    pub fn read(kind: CredentialKind, secret: &Value) -> Result<Self> {
        let field = |name: &str| secret[name].as_str().unwrap_or_default();
        let optional = |name: &str| secret[name].as_str().map(SecretString::from);
        Ok(match kind {
            CredentialKind::Token => Self::token(field("token"))?,
            CredentialKind::Basic | CredentialKind::WebsiteLogin => {
                Self::Basic { username: field("username").into(), password: field("password").into() }
            }
            CredentialKind::GoogleServiceAccount => Self::ServiceAccount(ServiceAccount::read(secret)),
            CredentialKind::PaymentCard => Self::Card(PaymentCard::read(secret)?),
            CredentialKind::Oauth => Self::Oauth(OauthSecret {
                client_secret: optional("client_secret"),
                access_token: optional("access_token"),
                refresh_token: optional("refresh_token"),
            }),
        })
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
        if matches!(self, Self::Basic { .. }) { "Basic " } else { "Bearer " }
    }

    /// What authenticates a request. A card or a private key authenticates none.
    pub fn expose(&self) -> String {
        match self {
            Self::Token(token) | Self::Oauth(OauthSecret { access_token: Some(token), .. }) => {
                token.expose_secret().to_owned()
            }
            Self::Basic { username, password } => {
                STANDARD.encode(format!("{username}:{}", password.expose_secret()))
            }
            Self::Card(_) | Self::Oauth(_) | Self::ServiceAccount(_) => String::new(),
        }
    }

    /// Git hosts take a token as the password of any user.
    pub fn expose_as_basic(&self) -> String {
        match self {
            Self::Basic { .. } => self.expose(),
            _ => STANDARD.encode(format!("x-access-token:{}", self.expose())),
        }
    }

    pub fn teach(&self, scrubber: &mut Scrubber) {
        scrubber.add(&self.expose());
        match self {
            Self::Token(_) => {}
            Self::ServiceAccount(account) => scrubber.add(account.private_key.expose_secret()),
            // Some services take the API key as the user name, with no password.
            Self::Basic { username, password } => scrubber
                .add(Some(password.expose_secret()).filter(|text| !text.is_empty()).unwrap_or(username)),
            Self::Card(card) => {
                let digits = card.number.expose_secret();
                let groups: Vec<_> =
                    (0..digits.len()).step_by(4).map(|at| json::clip(&digits[at..], 4)).collect();
                ["", " ", "-"].iter().for_each(|gap| scrubber.add(&groups.join(gap)));
            }
            Self::Oauth(oauth) => oauth
                .client_secret
                .iter()
                .chain(&oauth.refresh_token)
                .for_each(|secret| scrubber.add(secret.expose_secret())),
        }
    }
}

impl PaymentCard {
    fn read(secret: &Value) -> Result<Self> {
        let number = json::plain(&secret["number"]).replace([' ', '-'], "");
        require!(
            (12..=19).contains(&number.len()) && number.chars().all(|c| c.is_ascii_digit()),
            "`secret.number` must have 12 to 19 digits."
        );
        let within = |name: &str, least: u16, most: u16| {
            let given =
                json::plain(&secret[name]).trim().parse().ok().filter(|given| (least..=most).contains(given));
            given.ok_or_else(|| Error::malformed(format!("`secret.{name}` must be from {least} to {most}.")))
        };
        Ok(Self {
            number: number.into(),
            name: json::plain(&secret["name"]),
            exp_month: within("exp_month", 1, 12)?,
            exp_year: within("exp_year", 2000, 2099)?,
        })
    }
}

//! What the clouds that sell models ask for beyond an API key.

mod aws;
mod google;

use std::time::Duration;

pub use aws::AwsRole;
use reqwest::StatusCode;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::errors;
use crate::domain::access::secret::Secret;
use crate::domain::deployment::profile::Model;
use crate::domain::session::transcript::ModelError;
use crate::outbound::http::Http;
use crate::outbound::keyring::Keyring;

/// A token is replaced this long before it ends, so that it outlasts a slow clock.
const EXPIRY_MARGIN: Duration = Duration::from_secs(300);

pub struct Clouds {
    pub aws: AwsRole,
    google: google::Tokens,
}

/// What proves a request to its host.
pub enum Authority<'a> {
    /// The model's credential as it is, if it has one.
    Key,
    /// With where it is kept.
    Token(String, &'a google::Tokens),
    Role(aws::Signer<'a>),
}

impl Clouds {
    pub fn new(aws: AwsRole) -> Self {
        Self { aws, google: google::Tokens::default() }
    }

    /// Also teaches the keyring's scrubber whatever it obtains, since hosts echo what they refuse.
    pub(super) async fn authority(
        &self,
        http: &Http,
        keyring: &mut Keyring,
        model: &Model,
    ) -> Result<Authority<'_>, ModelError> {
        if model.uses_role() {
            return self.aws.signer(keyring).await.map(Authority::Role);
        }
        let secret = model.credential.as_ref().zip(Url::parse(&model.api_root()).ok());
        let Some(Ok(Secret::ServiceAccount(account))) = secret.map(|(name, url)| keyring.for_url(name, &url))
        else {
            return Ok(Authority::Key);
        };
        let token = self.google.of(http, account).await?;
        keyring.scrubber.add(&token);
        Ok(Authority::Token(token, &self.google))
    }
}

impl Authority<'_> {
    /// A token that is turned away is not used again.
    pub fn note(&self, status: StatusCode) {
        if let (Self::Token(token, kept), StatusCode::UNAUTHORIZED) = (self, status) {
            kept.forget(token);
        }
    }

    pub fn apply(
        &self,
        model: &Model,
        keyring: &Keyring,
        url: &mut Url,
        headers: &mut HeaderMap,
        body: &[u8],
    ) -> Result<(), ModelError> {
        match (self, model.http_auth()) {
            (Self::Role(signer), _) => signer.sign(model, url, headers, body)?,
            (Self::Token(token, _), _) => {
                drop(headers.insert(AUTHORIZATION, header_value(&format!("Bearer {token}"))?))
            }
            (Self::Key, Some(auth)) => {
                let placed =
                    keyring.authenticate(&auth, url).map_err(|failure| errors::lasting(failure.message))?;
                if let Some((name, key)) = placed {
                    headers.insert(header_name(name)?, key);
                }
            }
            (Self::Key, None) => {}
        }
        Ok(())
    }
}

pub fn header_name(name: &str) -> Result<HeaderName, ModelError> {
    HeaderName::try_from(name).map_err(|_| errors::lasting(format!("The header `{name}` cannot be sent.")))
}

pub fn header_value(text: &str) -> Result<HeaderValue, ModelError> {
    crate::outbound::action::sensitive(text)
        .ok_or_else(|| errors::lasting("A header's value cannot be sent.".into()))
}

//! Access tokens for Google's service accounts.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use url::{Url, form_urlencoded};

use super::EXPIRY_MARGIN;
use crate::domain::access::service_account::ServiceAccount;
use crate::domain::common::{json, limits};
use crate::domain::session::transcript::{ModelError, ModelErrorKind};
use crate::outbound::http::Http;
use crate::outbound::model::errors;

const GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const LONGEST_LIFE: u64 = 3600;

/// By a digest of the key, which is read for each call. So a credential that is replaced or deleted bites at once.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, (String, SystemTime)>>);

impl Tokens {
    pub fn forget(&self, refused: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, (token, _)| token != refused);
    }

    pub async fn of(&self, http: &Http, account: &ServiceAccount) -> Result<String, ModelError> {
        let (known, now, digest) =
            (|| self.0.lock().unwrap_or_else(PoisonError::into_inner), SystemTime::now(), account.digest());
        if let Some((token, _)) = known().get(&digest).filter(|(_, until)| now < *until) {
            return Ok(token.clone());
        }
        let (token, life) = request(http, account).await?;
        let mut known = known();
        known.retain(|_, (_, until)| now < *until);
        known.insert(digest, (token.clone(), now + life.saturating_sub(EXPIRY_MARGIN)));
        Ok(token)
    }
}

async fn request(http: &Http, account: &ServiceAccount) -> Result<(String, Duration), ModelError> {
    let url = Url::parse(&account.token_uri).map_err(|error| errors::lasting(error.to_string()))?;
    let assertion = account.assertion(chrono::Utc::now()).map_err(|error| errors::lasting(error.message))?;
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("grant_type", GRANT), ("assertion", &assertion)])
        .finish();
    let sent = http.send(Method::POST, url, limits::TOKEN_REQUEST_TIME, limits::SECRET_BYTES, |builder| {
        builder.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form)
    });
    let received = sent.await.map_err(|error| errors::from_send(&error))?;
    let (status, answer) = (received.status, json::parse(&received.body).unwrap_or_default());
    if let Some(token) = answer["access_token"].as_str().filter(|_| status.is_success()) {
        let seconds = answer["expires_in"].as_u64().unwrap_or(0).min(LONGEST_LIFE);
        return Ok((token.into(), Duration::from_secs(seconds)));
    }
    let said: Vec<_> =
        ["error", "error_description"].into_iter().filter_map(|field| answer[field].as_str()).collect();
    let said = said.join(": ").replace(&assertion, "[redacted]");
    Err(ModelError {
        kind: if status.is_server_error() || status == 429 {
            ModelErrorKind::Passing(None)
        } else {
            ModelErrorKind::Lasting
        },
        message: format!(
            "Google gave the service account no token. It answered {status}: {}",
            json::clip(&said, limits::SHORT_TEXT_BYTES)
        ),
    })
}

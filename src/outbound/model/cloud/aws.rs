//! Signing requests to Bedrock with the server's own role.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use tokio::sync::Mutex;
use url::Url;

use super::{EXPIRY_MARGIN, header_name, header_value};
use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::common::address::Network;
use crate::domain::common::{json, limits};
use crate::domain::deployment::profile::Model;
use crate::domain::session::transcript::{ModelError, ModelErrorKind};
use crate::outbound::http::Http;
use crate::outbound::keyring::Keyring;
use crate::outbound::model::errors;

/// Where ECS serves a task's credentials.
const CONTAINER_HOST: &str = "http://169.254.170.2";

pub struct AwsRole {
    tenants: Vec<String>,
    /// The operator's replacement for Bedrock's address.
    endpoint: Option<Url>,
    from_container: Mutex<Option<Credentials>>,
}

pub struct Signer<'a> {
    credentials: Credentials,
    endpoint: Option<&'a Url>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl AwsRole {
    pub fn new(tenants: Vec<String>, endpoint: Option<Url>) -> Self {
        Self { tenants, endpoint, from_container: Mutex::default() }
    }

    pub fn check_allows(&self, tenant: &TenantId) -> Result<(), String> {
        match self.tenants.iter().any(|allowed| **tenant == *allowed) {
            true => Ok(()),
            false => Err(format!(
                "`aws_role` needs the operator to list the tenant `{tenant}` in --bedrock-role-tenants."
            )),
        }
    }

    pub(super) async fn signer(&self, keyring: &mut Keyring) -> Result<Signer<'_>, ModelError> {
        self.check_allows(&keyring.tenant).map_err(errors::lasting)?;
        let credentials = match variable("AWS_ACCESS_KEY_ID").zip(variable("AWS_SECRET_ACCESS_KEY")) {
            Some((id, secret)) => {
                Credentials::new(id, secret, variable("AWS_SESSION_TOKEN"), None, "environment")
            }
            None => {
                let mut kept = self.from_container.lock().await;
                match kept.as_ref().filter(|kept| kept.expiry() > Some(SystemTime::now() + EXPIRY_MARGIN)) {
                    Some(fresh) => fresh.clone(),
                    None => kept.insert(ask_container().await?).clone(),
                }
            }
        };
        let secrets = [credentials.access_key_id(), credentials.secret_access_key()].into_iter();
        secrets.chain(credentials.session_token()).for_each(|secret| keyring.scrubber.add(secret));
        Ok(Signer { credentials, endpoint: self.endpoint.as_ref() })
    }
}

/// The address is the operator's, so the guard does not apply.
async fn ask_container() -> Result<Credentials, ModelError> {
    let relative =
        variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI").map(|path| format!("{CONTAINER_HOST}{path}"));
    let url =
        relative.or(variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")).and_then(|url| Url::parse(&url).ok());
    let url = url.ok_or_else(|| {
        errors::lasting("The server has no AWS credentials, in its environment or from its container.".into())
    })?;
    let token = match variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") {
        Some(path) => tokio::fs::read_to_string(path).await.ok(),
        None => variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
    };
    let (token, http) = (token.map(|token| header_value(token.trim())).transpose()?, Http::new(Network::Any));
    let sent = http.send(Method::GET, url, limits::TOKEN_REQUEST_TIME, limits::SECRET_BYTES, |builder| {
        builder.headers(token.map(|token| (AUTHORIZATION, token)).into_iter().collect())
    });
    let answer = sent.await.ok().and_then(|received| json::parse(&received.body).ok()).unwrap_or_default();
    let field = |name: &str| answer[name].as_str().map(str::to_owned);
    let expiry = field("Expiration").and_then(|time| time.parse::<DateTime>().ok()).map(SystemTime::from);
    let (id, secret) = field("AccessKeyId").zip(field("SecretAccessKey")).ok_or_else(|| ModelError {
        kind: ModelErrorKind::Passing(None),
        message: "The server's container gave it no AWS credentials.".into(),
    })?;
    Ok(Credentials::new(id, secret, field("Token"), expiry, "container"))
}

impl Signer<'_> {
    pub fn sign(
        &self,
        model: &Model,
        url: &mut Url,
        headers: &mut HeaderMap,
        body: &[u8],
    ) -> Result<(), ModelError> {
        let failed = |error: &dyn std::error::Error| {
            errors::lasting(format!("The request could not be signed: {error}."))
        };
        if let Some(endpoint) = self.endpoint {
            *url = endpoint.join(url.path()).map_err(|error| failed(&error))?;
        }
        let identity = self.credentials.clone().into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(model.region.as_deref().unwrap_or_default())
            .name("bedrock");
        let params = params
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()
            .map_err(|error| failed(&error))?;
        let named = headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let signable = SignableRequest::new("POST", url.as_str(), named, SignableBody::Bytes(body));
        let signed =
            signable.and_then(|signable| sign(signable, &params.into())).map_err(|error| failed(&error))?;
        for (name, value) in signed.output().headers() {
            headers.insert(header_name(name)?, header_value(value)?);
        }
        Ok(())
    }
}

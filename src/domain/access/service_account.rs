//! A Google service account's key, and the signed claim that it trades for an access token.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use crate::domain::DateTime;
use crate::domain::common::address::parse_url;
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::json;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const CLAIM_SECONDS: i64 = 600;

#[derive(Debug)]
pub struct ServiceAccount {
    email: String,
    key_id: Option<String>,
    pub private_key: SecretString,
    pub token_uri: String,
}

impl ServiceAccount {
    /// `file` is the key file as Google gives it.
    pub fn read(file: &Value) -> Self {
        let field = |name: &str| file[name].as_str().map(str::to_owned);
        Self {
            email: field("client_email").unwrap_or_default(),
            key_id: field("private_key_id"),
            private_key: field("private_key").unwrap_or_default().into(),
            token_uri: field("token_uri").unwrap_or_else(|| "https://oauth2.googleapis.com/token".into()),
        }
    }

    pub fn check(&self) -> Result<()> {
        require!(
            self.email.contains('@'),
            "`secret` must be the object in a service account's JSON key file, with its `client_email`."
        );
        parse_url("secret.token_uri", &self.token_uri)?;
        self.key().map(drop)
    }

    fn key(&self) -> Result<RsaKeyPair> {
        let der = PrivatePkcs8KeyDer::from_pem_slice(self.private_key.expose_secret().as_bytes()).ok();
        der.and_then(|der| RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok()).ok_or_else(|| {
            Error::malformed("`secret.private_key` must be an RSA key in PEM, as the key file has it.")
        })
    }

    /// Changes with anything that a token depends on.
    pub fn digest(&self) -> String {
        json::digest(&(&self.email, self.private_key.expose_secret(), &self.token_uri))
    }

    pub fn assertion(&self, now: DateTime) -> Result<String> {
        let mut head = json!({"alg": "RS256", "typ": "JWT"});
        self.key_id.iter().for_each(|id| head["kid"] = id.as_str().into());
        let (issued, key) = (now.timestamp(), self.key()?);
        let claims = json!({"iss": self.email, "scope": SCOPE, "aud": self.token_uri, "iat": issued, "exp": issued + CLAIM_SECONDS});
        let signed = [head, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| Error::internal("a service account's key could not sign"))?;
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }
}

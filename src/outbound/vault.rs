//! Seals secrets for storage, and opens them for one call.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use hmac::{Hmac, Mac};
use secrecy::zeroize::Zeroizing;
use serde_json::Value;
use sha2::Sha256;
use url::Url;

use crate::domain::address::origin;
use crate::domain::credential::{Credential, Reference, Secret};
use crate::domain::error::{Error, Result};
use crate::domain::json;
use crate::domain::names::listed;
use crate::domain::scrub::Scrubber;
use crate::store::credential::{self, Sealed};
use crate::store::database::Database;

const NONCE_BYTES: usize = 24;

#[derive(Clone)]
pub struct MasterKey(Zeroizing<[u8; 32]>);

impl MasterKey {
    pub fn parse(base64: &str) -> Option<Self> {
        Some(Self(Zeroizing::new(STANDARD.decode(base64.trim()).ok()?.try_into().ok()?)))
    }

    #[cfg(feature = "private-postgres")]
    pub fn generate_text() -> String {
        STANDARD.encode(rand::random::<[u8; 32]>())
    }

    /// Each use gets a key of its own.
    fn derive(&self, purpose: &str) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(hmac(&*self.0, &[purpose.as_bytes()]))
    }
}

fn hmac(key: &[u8], parts: &[&[u8]]) -> [u8; 32] {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    for part in parts {
        mac.update(&part.len().to_be_bytes());
        mac.update(part);
    }
    mac.finalize().into_bytes().into()
}

pub struct Vault {
    cipher: XChaCha20Poly1305,
    request_key: Zeroizing<[u8; 32]>,
    references: Vec<Reference>,
}

/// The secrets that one call may use.
#[derive(Default)]
pub struct Keyring {
    secrets: Vec<(Credential, Result<Secret, String>)>,
    pub scrubber: Scrubber,
}

impl Keyring {
    /// The only way to a secret: by naming where it is going.
    pub fn for_url(&self, name: &str, url: &Url) -> Result<&Secret, String> {
        let found = self.secrets.iter().find(|(credential, _)| credential.name == name);
        let (credential, secret) = found.ok_or_else(|| format!("There is no credential `{name}`."))?;
        check_origin(credential, &origin(url))?;
        secret.as_ref().map_err(|cause| format!("The credential `{name}` cannot be read: {cause}."))
    }
}

pub fn check_origin(credential: &Credential, origin: &str) -> Result<(), String> {
    if credential.origins.iter().any(|listed| listed == origin) {
        return Ok(());
    }
    Err(format!(
        "The credential `{}` may go only to {}, not to `{origin}`.",
        credential.name,
        listed(&credential.origins)
    ))
}

impl Vault {
    pub fn new(master: &MasterKey, references: Vec<Reference>) -> Self {
        let cipher = XChaCha20Poly1305::new(&(*master.derive("vault")).into());
        Self { cipher, request_key: master.derive("requests"), references }
    }

    /// A hash that tells nothing of a secret in the request to someone who has only the database.
    pub fn request_hash(&self, parts: &[&[u8]]) -> String {
        hex::encode(hmac(&*self.request_key, parts))
    }

    pub fn references(&self, tenant: &str) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(move |reference| reference.tenants.iter().any(|named| named == tenant))
    }

    pub fn reference(&self, tenant: &str, name: &str) -> Option<&Reference> {
        self.references(tenant).find(|reference| reference.name == name)
    }

    pub fn seal(&self, tenant: &str, credential: &Credential, secret: &Value) -> Result<Vec<u8>> {
        let nonce = rand::random::<[u8; NONCE_BYTES]>();
        let (plain, bound_to) = (Zeroizing::new(secret.to_string()), bound_to(tenant, credential));
        let sealed = self
            .cipher
            .encrypt(&XNonce::from(nonce), Payload { msg: plain.as_bytes(), aad: bound_to.as_bytes() });
        Ok([&nonce[..], &sealed.map_err(|_| Error::internal("a secret could not be sealed"))?].concat())
    }

    fn open(&self, tenant: &str, sealed: &Sealed) -> Option<Secret> {
        let (nonce, ciphertext) = sealed.ciphertext.split_first_chunk::<NONCE_BYTES>()?;
        let bound_to = bound_to(tenant, &sealed.credential);
        let plain =
            self.cipher.decrypt(&XNonce::from(*nonce), Payload { msg: ciphertext, aad: bound_to.as_bytes() });
        Secret::parse(sealed.credential.kind, &serde_json::from_slice(&Zeroizing::new(plain.ok()?)).ok()?)
            .ok()
    }

    /// Knows every secret of the tenant, and gives none out.
    pub async fn scrubber(&self, database: &Database, tenant: &str) -> Result<Scrubber> {
        let stored = credential::names(database, tenant).await?;
        let names = stored.iter().chain(self.references(tenant).map(|reference| &reference.name));
        Ok(self.keyring(database, tenant, names.map(String::as_str).collect()).await?.scrubber)
    }

    pub async fn keyring(&self, database: &Database, tenant: &str, names: Vec<&str>) -> Result<Keyring> {
        let mut keyring = Keyring::default();
        let mut stored = Vec::new();
        for name in names {
            match self.reference(tenant, name) {
                Some(reference) => keyring.secrets.push((reference.credential(), resolve(reference).await)),
                None => stored.push(name),
            }
        }
        if !stored.is_empty() {
            for sealed in credential::sealed(database, tenant, stored).await? {
                let secret = self
                    .open(tenant, &sealed)
                    .ok_or_else(|| "it was saved under another master key".to_owned());
                keyring.secrets.push((sealed.credential, secret));
            }
        }
        for secret in keyring.secrets.iter().filter_map(|(_, secret)| secret.as_ref().ok()) {
            secret.teach(&mut keyring.scrubber);
        }
        Ok(keyring)
    }
}

/// Moving a row to another tenant, or editing its origins in the database, makes it unreadable.
fn bound_to(tenant: &str, credential: &Credential) -> String {
    json::text(&(tenant, &credential.name, credential.kind, &credential.origins))
}

/// Read for each call, so that a rotated file takes effect at once.
async fn resolve(reference: &Reference) -> Result<Secret, String> {
    let text = match (&reference.env, &reference.file) {
        (Some(name), _) => {
            std::env::var(name).map_err(|_| "the worker does not have its environment variable".to_owned())?
        }
        (_, Some(path)) => tokio::fs::read_to_string(path)
            .await
            .map_err(|error| format!("its file gives {}", error.kind()))?,
        (None, None) => String::new(),
    };
    Secret::token(&Zeroizing::new(text)).map_err(|_| "it is blank, or not one line of printable ASCII".into())
}

//! Reads a database URL, with libpq's `sslmode` and `sslrootcert`.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::domain::limits;

#[derive(Debug, thiserror::Error)]
pub enum UrlError {
    #[error("it is not a Postgres URL such as postgres://user:password@host/database: {0}")]
    Syntax(String),
    #[error("`sslmode={0}` is not one of disable, prefer, require, verify-ca and verify-full")]
    Mode(String),
    #[error("`sslrootcert={path}` gives no certificates: {cause}")]
    Roots { path: String, cause: String },
    #[error("TLS could not be set up: {0}")]
    Tls(#[from] rustls::Error),
}

#[derive(Clone)]
pub struct Target {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Target {
    pub fn parse(url: &str) -> Result<Self, UrlError> {
        // tokio-postgres knows neither the verifying modes nor `sslrootcert`.
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (own, theirs): (Vec<_>, Vec<_>) = query
            .split('&')
            .partition(|pair| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert="));
        let setting = |name: &str| {
            let value = own.iter().rev().find_map(|pair| pair.strip_prefix(name))?;
            Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        let rest = format!("{base}?{}", theirs.join("&"));
        let mut config: Config = rest
            .trim_end_matches('?')
            .parse()
            .map_err(|error| UrlError::Syntax(super::database::cause(&error)))?;
        let root_file = setting("sslrootcert=");
        let mode = setting("sslmode=")
            .or_else(|| (root_file.as_deref() == Some("system")).then(|| "verify-full".into()));
        let check_chain = match mode.as_deref() {
            None => false,
            Some(mode @ ("disable" | "prefer")) => {
                config.ssl_mode(if mode == "disable" { SslMode::Disable } else { SslMode::Prefer });
                false
            }
            Some(mode @ ("require" | "verify-ca" | "verify-full")) => {
                config.ssl_mode(SslMode::Require);
                mode != "require" || root_file.is_some()
            }
            Some(other) => return Err(UrlError::Mode(other.into())),
        };
        let roots = check_chain.then(|| roots(root_file.as_deref())).transpose()?;
        if config.get_application_name().is_none() {
            config.application_name("countersign");
        }
        config.connect_timeout(limits::DATABASE_CONNECT_TIME);

        let provider = Arc::new(aws_lc_rs::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = match roots {
            Some(roots) if mode.as_deref() == Some("verify-full") => builder.with_root_certificates(roots),
            roots => {
                builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyName { roots, algorithms }))
            }
        };
        Ok(Self { config, tls: MakeRustlsConnect::new(builder.with_no_client_auth()) })
    }
}

fn roots(file: Option<&str>) -> Result<RootCertStore, UrlError> {
    let path = file.unwrap_or("system");
    let unusable = |cause: String| UrlError::Roots { path: path.into(), cause };
    let certificates = match path {
        "system" => rustls_native_certs::load_native_certs().certs,
        _ => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| unusable(error.to_string()))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() { Err(unusable("none was found".into())) } else { Ok(roots) }
}

/// The modes below `verify-full`: any host name, and with no roots, any issuer.
#[derive(Debug)]
struct AnyName {
    roots: Option<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

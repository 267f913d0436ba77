//! The settings of a server, each a flag and a `COUNTERSIGN_*` variable.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::{Parser, ValueEnum, value_parser};

use crate::api::capability_ids;
use crate::domain::access::caller::Authorizer;
use crate::domain::access::credential::Reference;
use crate::domain::common::address::{Network, check_base_url, parse_origin, parse_url};
use crate::domain::common::document;
use crate::outbound::browser::Browser;
use crate::outbound::model::AwsRole;
use crate::outbound::vault::MasterKey;
use crate::server::{Config, Host, ProcessRole};
use crate::store::db::connection::Target;

const BEDROCK_ENDPOINT: &str = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME";

#[derive(Clone, Copy, ValueEnum)]
enum Approvers {
    /// Keys with the approver or admin role decide, and are recorded
    Keys,
}

#[derive(Parser)]
pub struct Settings {
    #[arg(long, env = "COUNTERSIGN_ROLE", default_value = "all")]
    pub role: ProcessRole,
    /// The address that clients use, for links in answers
    #[arg(long, env = "COUNTERSIGN_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// Who may decide approvals. Without this or --standalone-operator, nobody can
    #[arg(long, env = "COUNTERSIGN_APPROVERS")]
    approvers: Option<Approvers>,
    /// Record every decision as made by user:local
    #[arg(long, env = "COUNTERSIGN_STANDALONE_OPERATOR", value_parser = BoolishValueParser::new())]
    standalone_operator: bool,
    /// Let admins install, update, pin and uninstall Skills from ClawHub
    #[arg(long, env = "COUNTERSIGN_CLAWHUB_MUTATIONS", value_parser = BoolishValueParser::new())]
    clawhub_mutations: bool,
    /// The ClawHub registry to read from
    #[arg(long, env = "CLAWHUB_REGISTRY", value_name = "URL")]
    clawhub_registry: Option<String>,
    /// Let Skills and models be at private, loopback and link-local addresses
    #[arg(long, env = "COUNTERSIGN_ALLOW_PRIVATE_NETWORK", value_parser = BoolishValueParser::new())]
    allow_private_network: bool,
    /// The origins of web pages that may call the API from a browser, as for AG-UI
    #[arg(long, env = "COUNTERSIGN_CORS_ORIGINS", value_delimiter = ',', value_name = "ORIGIN")]
    cors_origins: Vec<String>,
    /// The tenants whose models may call Amazon Bedrock with this process's own AWS role
    #[arg(long, env = "COUNTERSIGN_BEDROCK_ROLE_TENANTS", value_delimiter = ',', value_name = "TENANT")]
    bedrock_role_tenants: Vec<String>,
    /// The DevTools address of a Chromium for the Skill `browser` [default: start one on this machine]
    #[arg(long, env = "COUNTERSIGN_BROWSER_URL", value_name = "URL", hide_env_values = true)]
    browser_url: Option<String>,
    /// The Chromium to start [default: the first on PATH]
    #[arg(long, env = "COUNTERSIGN_CHROMIUM", value_name = "FILE")]
    chromium: Option<PathBuf>,
    /// How long a silent worker keeps a job before another takes over
    #[arg(long, env = "COUNTERSIGN_LEASE_SECONDS", default_value = "30", value_parser = value_parser!(u16).range(1..))]
    lease_seconds: u16,
    /// Capabilities to turn off
    #[arg(long, env = "COUNTERSIGN_DISABLE", value_delimiter = ',', value_name = "CAPABILITY", value_parser = PossibleValuesParser::new(capability_ids()))]
    disable: Vec<String>,
    /// How many jobs to work on at once
    #[arg(long, env = "COUNTERSIGN_CONCURRENCY", default_value = "1280", value_parser = value_parser!(u16).range(1..))]
    concurrency: u16,
    /// The size of the connection pool. The listener takes one more [default: 10]
    #[arg(long, env = "COUNTERSIGN_DATABASE_CONNECTIONS", value_parser = value_parser!(u16).range(1..))]
    database_connections: Option<u16>,
    /// Take a restored or promoted database to have lost nothing, as with synchronous replication
    #[arg(long, env = "COUNTERSIGN_IGNORE_RESTORES", value_parser = BoolishValueParser::new())]
    ignore_restores: bool,
    /// A YAML list of credentials that are kept in environment variables or files
    #[arg(long, env = "COUNTERSIGN_CREDENTIAL_REFERENCES", value_name = "FILE")]
    credential_references: Option<PathBuf>,
    #[command(flatten)]
    rates: crate::api::Rates,
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        Ok(Self::try_parse_from(["countersign"])?)
    }

    pub fn config(&self, database: Target, master_key: MasterKey) -> Result<Config> {
        if let Some(url) = &self.public_url {
            check_base_url("--public-url", url)?;
        }
        let clawhub_registry = self
            .clawhub_registry
            .as_deref()
            .map(str::trim)
            .filter(|url| !url.is_empty())
            .unwrap_or("https://clawhub.ai");
        check_base_url("CLAWHUB_REGISTRY", clawhub_registry)?;
        let authorizer = match (self.approvers, self.standalone_operator) {
            (Some(_), true) => anyhow::bail!("use --approvers or --standalone-operator, not both"),
            (Some(Approvers::Keys), false) => Authorizer::Keys,
            (None, true) => Authorizer::StandaloneOperator,
            (None, false) => Authorizer::None,
        };
        let references = self.credential_references.as_deref().map(|path| {
            read_references(path)
                .with_context(|| format!("--credential-references {} cannot be used", path.display()))
        });
        let browser = match self.browser_url.as_deref().map(str::trim).filter(|url| !url.is_empty()) {
            Some(url) => Browser::Remote(
                url::Url::parse(url)
                    .ok()
                    .filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"))
                    .context("--browser-url must start with http://, https://, ws:// or wss://")?,
            ),
            None => Browser::Local {
                program: self.chromium.clone(),
                folder: std::env::temp_dir()
                    .join(format!("countersign-browser-{}", master_key.fingerprint())),
            },
        };
        let bedrock =
            variable(BEDROCK_ENDPOINT).map(|url| parse_url(BEDROCK_ENDPOINT, url.trim())).transpose()?;
        let given = |list: &[String]| {
            Vec::from_iter(list.iter().map(|one| one.trim().to_owned()).filter(|one| !one.is_empty()))
        };
        let cors_origins =
            given(&self.cors_origins).into_iter().map(|origin| parse_origin("--cors-origins", &origin));
        Ok(Config {
            aws_role: AwsRole::new(given(&self.bedrock_role_tenants), bedrock),
            cors_origins: cors_origins.collect::<Result<_, _>>()?,
            database,
            browser,
            listen_database: database_target("DATABASE_LISTEN_URL")?,
            database_connections: self.database_connections.map(Into::into),
            ignores_restores: self.ignore_restores,
            master_key,
            references: references.transpose()?.unwrap_or_default(),
            host: Host::Process,
            clawhub_registry: clawhub_registry.into(),
            clawhub_mutations: self.clawhub_mutations || self.standalone_operator,
            role: self.role,
            concurrency: self.concurrency.into(),
            lease: Duration::from_secs(self.lease_seconds.into()),
            authorizer,
            network: if self.allow_private_network { Network::Any } else { Network::Public },
            public_url: self.public_url.clone(),
            disabled_capabilities: self.disable.clone(),
            rates: self.rates,
        })
    }
}

fn read_references(path: &Path) -> Result<Vec<Reference>> {
    let references: Vec<Reference> = document::from_yaml(document::text(&std::fs::read(path)?)?)?;
    for (index, reference) in references.iter().enumerate() {
        let clashes = |other: &Reference| {
            other.name == reference.name
                && other.tenants.iter().any(|tenant| reference.tenants.contains(tenant))
        };
        ensure!(
            !references[..index].iter().any(clashes),
            "`{}` is declared twice for one tenant",
            reference.name
        );
    }
    Ok(references.into_iter().map(Reference::checked).collect::<Result<_, _>>()?)
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn database_target(name: &str) -> Result<Option<Target>> {
    variable(name)
        .map(|url| Target::parse(url.trim()).with_context(|| format!("{name} cannot be used")))
        .transpose()
}

//! `countersign apply`: makes the server's records match a file.
//!
//! The file is gone through twice. The first pass changes nothing, so that a mistake near the end
//! does not leave the beginning applied.

mod binding;
mod budget;
mod candidate;
mod cases;
mod change;
mod definitions;
mod file;
pub mod granted;
mod held;
mod owner;
mod sign_in;
mod skill;
mod starters;
mod variables;
mod webhook;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use candidate::candidate;
use change::{Change, Verb};
use clap::Args;
pub use file::File;
use serde_json::{Value, json};

use super::client::Client;
use super::commands::credential;
use super::exit::{Code, Exit, bad_input};
use super::output::{Output, say, while_busy};
use super::{prompt, skill_files};
use crate::domain::catalog::skill::Skill;
use crate::domain::common::document::line_at_fault;
use crate::domain::common::json::Object;
use crate::domain::common::{harmless, limits};

#[derive(Args)]
pub struct Options {
    file: PathBuf,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    choices: Choices,
}

#[derive(Args)]
pub struct Variables {
    /// A value for one of the file's `variables`. May be given more than once
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = name_and_value, requires = "file")]
    variables: Vec<(String, String)>,
    /// A YAML or JSON file of such values. --var overrides it
    #[arg(long, value_name = "FILE", requires = "file")]
    var_file: Option<PathBuf>,
}

impl Variables {
    fn given(self) -> Result<Object> {
        let mut given: Object =
            self.var_file.as_deref().map(skill_files::read_document).transpose()?.unwrap_or_default();
        given.extend(self.variables.into_iter().map(|(name, value)| (name, value.into())));
        Ok(given)
    }
}

fn name_and_value(given: &str) -> Result<(String, String), &'static str> {
    given.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

#[derive(Args, Clone, Copy, Default)]
pub struct Choices {
    /// Say that you have read the findings of the upgrades, as --dry-run shows them
    #[arg(long)]
    reviewed: bool,
    /// Where an upgrade would end calls that are unfinished, wait for them instead
    #[arg(long)]
    drain: bool,
    /// Retire the deployments that the file no longer lists, and take away bindings, schedules, triggers and webhooks likewise
    #[arg(long)]
    prune: bool,
}

pub struct Pass<'a> {
    api: &'a Client,
    /// What the file's paths are relative to.
    folder: &'a Path,
    choices: Choices,
    is_dry: bool,
    /// By credential. A dry pass leaves a null for each that the real one will need.
    pub secrets: BTreeMap<String, Value>,
    /// The file's records as the pass has left them or would leave them, by their place in it.
    records: BTreeMap<String, Value>,
    /// What the dry pass found in the catalog already, and the real one need not send.
    unchanged_skills: BTreeMap<String, Value>,
    changes: Vec<Change>,
    /// The findings that need review, by binding.
    findings: BTreeMap<String, Value>,
    /// Those that a person was shown and accepted.
    accepted: BTreeMap<String, Value>,
    /// Of the ClawHub Skills that the dry pass verified, by record.
    source_digests: BTreeMap<String, Value>,
    /// What marks a record as this file's.
    owner: Option<String>,
    /// By deployment, the changes that could touch its calls.
    drafts: BTreeMap<String, Value>,
    held_calls: Vec<Value>,
    /// By record: each binding as the file has it, with its Skill.
    wanted_bindings: BTreeMap<String, (Value, Skill)>,
    /// Says which environment variables the real pass would lack.
    unset: Vec<String>,
    /// By the bindings of the deployment in hand.
    granted: granted::Known,
}

pub async fn run(Options { file: path, dry_run, variables, choices }: Options, output: Output) -> Result<()> {
    let given = variables.given()?;
    let text = skill_files::read_text(&path, limits::IMPORT_BYTES)?;
    let located = |error: anyhow::Error| {
        // The record, and then the field within it.
        let fields: Vec<_> = error
            .chain()
            .filter_map(|cause| {
                Some(
                    cause
                        .to_string()
                        .trim_start_matches("At ")
                        .strip_prefix('`')?
                        .split('`')
                        .next()?
                        .to_owned(),
                )
            })
            .collect();
        let fault = if fields.is_empty() { error.to_string() } else { format!("`{}`", fields.join(".")) };
        let at = format!("{}, line {}", path.display(), line_at_fault(&text, &fault));
        error.context(at)
    };
    let file = File::read(&text, &given).map_err(|error| located(error.into()))?;
    let (api, folder) = (Client::find()?, path.parent().unwrap_or(Path::new(".")));
    let owner = Some(owner::label(&api, &path, &file).await?);
    let mut plan = Pass { owner: owner.clone(), ..Pass::new(&api, folder, choices, true) };
    while_busy("Comparing", plan.make(&file)).await.map_err(located)?;
    while_busy("Looking at the calls that wait", plan.plan_held_calls()).await?;
    if dry_run {
        plan.report(output);
        return Ok(());
    }
    if let Some(unset) = plan.unset.pop() {
        return Err(bad_input(unset));
    }
    plan.settle_upgrades().await?;
    let mut real = Pass {
        owner,
        held_calls: std::mem::take(&mut plan.held_calls),
        unchanged_skills: std::mem::take(&mut plan.unchanged_skills),
        accepted: std::mem::take(&mut plan.findings),
        source_digests: std::mem::take(&mut plan.source_digests),
        ..Pass::new(&api, folder, choices, false)
    };
    for (name, declared) in file.credentials.iter().filter(|(name, _)| plan.secrets.contains_key(*name)) {
        real.secrets.insert(name.clone(), secret(name, declared)?);
    }
    let made = while_busy("Applying", real.make(&file)).await;
    real.report(output);
    made.map_err(located).context("the changes listed were made, and the rest were not")
}

fn secret(name: &str, declared: &file::Credential) -> Result<Value> {
    let kind = declared.kind.as_deref().unwrap_or("token");
    match declared.env.as_ref().map(|variable| (variable, crate::settings::variable(variable))) {
        Some((_, Some(value))) if kind == credential::SERVICE_ACCOUNT => credential::key_file(&value),
        Some((_, Some(value))) => {
            Ok(json!({if kind == "oauth" { "client_secret" } else { "token" }: value.trim()}))
        }
        Some((variable, None)) if !prompt::is_interactive() => {
            Err(bad_input(format!("set {variable} to the secret of `credentials.{name}`")))
        }
        _ => credential::ask_for_secret(name, kind),
    }
}

impl<'a> Pass<'a> {
    pub fn new(api: &'a Client, folder: &'a Path, choices: Choices, is_dry: bool) -> Self {
        let (secrets, records, unchanged_skills) = Default::default();
        Self {
            api,
            folder,
            choices,
            is_dry,
            secrets,
            records,
            unchanged_skills,
            changes: Vec::new(),
            findings: BTreeMap::new(),
            accepted: BTreeMap::new(),
            source_digests: BTreeMap::new(),
            owner: None,
            drafts: BTreeMap::new(),
            held_calls: Vec::new(),
            wanted_bindings: BTreeMap::new(),
            unset: Vec::new(),
            granted: Default::default(),
        }
    }

    /// In the order in which records name each other.
    pub async fn make(&mut self, file: &File) -> Result<()> {
        let within = |section: &str, name: &str| format!("`{section}.{name}`");
        for (name, credential) in &file.credentials {
            self.credential(name, credential).await.context(within("credentials", name))?;
        }
        for (name, profile) in &file.profiles {
            self.profile(name, profile).await.context(within("profiles", name))?;
        }
        for (name, skill) in &file.skills {
            self.skill(name, skill).await.context(within("skills", name))?;
        }
        for (name, agent) in &file.agents {
            self.agent(name, agent).await.context(within("agents", name))?;
        }
        for (name, team) in &file.teams {
            self.team(name, team).await.context(within("teams", name))?;
        }
        for (name, deployment) in &file.deployments {
            self.deployment(name, deployment).await.context(within("deployments", name))?;
            self.granted = granted::Known::built_in();
            self.bindings(name, deployment).await?;
            self.warn_of_policy(name, deployment).await?;
        }
        // Before anything can start, so that it is told of the first Run.
        self.webhooks(file).await?;
        for (name, deployment) in &file.deployments {
            self.starters(name, deployment).await?;
            self.cases(name, deployment).await?;
        }
        if let Some(declared) = &file.budget {
            self.budget(declared).await.context("`budget`")?;
        }
        self.retire_dropped().await?;
        // Last, since it may end the sign-in that this very command is using.
        match &file.sign_in {
            Some(declared) => self.sign_in(declared).await.context("`sign_in`"),
            None => Ok(()),
        }
    }

    /// A list that is empty if the server withholds it, or the key does not reach it. A file may have no use for it.
    async fn offered(&self, path: &str) -> Result<Vec<Value>> {
        match self.api.list(path, usize::MAX).await {
            Err(error) if super::exit::code(&error) == Code::NotAllowed => Ok(Vec::new()),
            listed => listed,
        }
    }

    /// Notes the change, and makes it unless the pass is dry. A new record is posted to `collection`, if it has one.
    async fn save(
        &mut self,
        change: Change,
        path: &str,
        collection: Option<&str>,
        current: Option<Value>,
        mut body: Value,
    ) -> Result<()> {
        let version = current.as_ref().and_then(|current| current["version"].as_i64());
        let saved = match (current, collection) {
            (Some(current), _) if change.change == Verb::Unchanged => current,
            _ if self.is_dry => {
                body["version"] = (version.unwrap_or(0) + 1).into();
                body
            }
            (None, Some(collection)) => self.api.post(collection, &body).await?,
            _ => {
                body["expected_version"] = version.into();
                self.api.put(path, &body).await?
            }
        };
        self.records.insert(change.record.clone(), saved);
        self.changes.push(change);
        Ok(())
    }

    /// A record that another names: the file's own, or else the server's.
    async fn named(&self, section: &str, collection: &str, name: &str) -> Result<Value> {
        if let Some(own) = self.records.get(&format!("{section}.{name}")) {
            return Ok(own.clone());
        }
        let found = self.api.find_record(&format!("{collection}/{}", super::client::encoded(name))).await?;
        found.ok_or_else(|| bad_input(format!("neither the file's `{section}` nor the server has `{name}`")))
    }

    async fn settle_upgrades(&self) -> Result<()> {
        let choices = self.choices;
        if !self.findings.is_empty() && !choices.reviewed {
            let upgrades = self.changes.iter().filter(|change| change.change == Verb::Upgrade);
            upgrades.for_each(|upgrade| eprintln!("{}", harmless::text(&upgrade.describe(true))));
            self.held_calls.iter().for_each(|call| eprintln!("{}", held::describe(call)));
            if !prompt::is_interactive() || !prompt::confirm("Upgrade with these findings?").await? {
                return Err(Exit(
                    Code::Conflict,
                    "these findings need review, so nothing was changed. Read them, and add --reviewed"
                        .into(),
                )
                .into());
            }
        }
        Ok(())
    }

    fn report(&self, output: Output) {
        let changed = self.changes.iter().filter(|change| change.change != Verb::Unchanged).count();
        if output.json {
            return output
                .record(&json!({"dry_run": self.is_dry, "changed": changed, "changes": self.changes, "held_calls": self.held_calls}), "");
        }
        self.changes.iter().for_each(|change| say(change.describe(self.is_dry)));
        if !self.held_calls.is_empty() {
            say("Calls that wait, and that this touches:");
            self.held_calls.iter().for_each(|call| say(held::describe(call)));
        }
        say(format!(
            "{changed} {}, {} unchanged.",
            if self.is_dry { "to change" } else { "changed" },
            self.changes.len() - changed
        ));
    }
}

//! `countersign policy test`: a table of cases, decided by the server's own code with no server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Number, Value, json};

use super::apply::{self, granted};
use super::exit::{Code, Exit, bad_input};
use super::output::Output;
use super::skill_files::read_text;
use crate::domain::DateTime;
use crate::domain::catalog::manifest::Effect;
use crate::domain::catalog::numbers;
use crate::domain::common::document::{from_yaml, line_at_fault};
use crate::domain::common::json::Object;
use crate::domain::common::names::listed;
use crate::domain::common::{json, limits};
use crate::domain::policy::compiled::{CompiledPolicy, Facts};
use crate::domain::policy::counter;
use crate::domain::policy::policy::{Policy, PolicyDecision};
use crate::domain::policy::warnings::Granted;

#[derive(Args)]
pub struct Options {
    file: PathBuf,
    /// Fail if the policy has warnings, too
    #[arg(long)]
    strict: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    policy: Option<Policy>,
    /// An `apply` file.
    file: Option<PathBuf>,
    deployment: Option<String>,
    /// For that file's.
    #[serde(default)]
    variables: Object,
    cases: Vec<Case>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Expected {
    Allow,
    Deny,
    RequireApproval,
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: Option<String>,
    action: String,
    binding: Option<String>,
    skill: Option<String>,
    effect: Option<Effect>,
    principal: Option<String>,
    now: Option<DateTime>,
    #[serde(default)]
    arguments: Object,
    #[serde(default)]
    context: Object,
    #[serde(default)]
    evidence: Object,
    #[serde(default)]
    tainted: bool,
    #[serde(default)]
    calls: Vec<Value>,
    #[serde(default)]
    principal_calls: Vec<Value>,
    /// Before the call.
    #[serde(default)]
    counters: BTreeMap<String, Number>,
    expect: Expected,
    rule: Option<usize>,
    approvers: Option<Vec<String>>,
}

impl Facts for Case {
    fn variable(&self, name: &str) -> Value {
        match name {
            "skill" => json!(self.skill.as_deref().unwrap_or_default()),
            "binding" => json!(self.binding.as_deref().unwrap_or_default()),
            "action" => json!(self.action),
            "effect" => json!(self.effect),
            "arguments" => json!(self.arguments),
            "principal" => json!(self.principal.as_deref().unwrap_or("user:test")),
            "tainted" => json!(self.tainted),
            "context" => json!(self.context),
            "evidence" => json!(self.evidence),
            "calls" => json!(self.calls),
            _ => json!(self.principal_calls),
        }
    }

    fn total(&self, counter: &str, _: &str) -> Decimal {
        self.counters.get(counter).and_then(counter::decimal).unwrap_or_default()
    }
}

impl Case {
    /// What is wrong, if anything.
    fn fault(
        &mut self,
        policy: &Policy,
        compiled: &CompiledPolicy,
        granted: &granted::Known,
    ) -> Option<String> {
        if let Some(name) = self.counters.keys().find(|name| !policy.counters.contains_key(*name)) {
            return Some(format!("the policy has no counter `{name}`"));
        }
        let is_meant = |one: &&Granted| {
            one.action == self.action && self.binding.as_ref().is_none_or(|name| *name == one.binding)
        };
        let (found, mut arguments) = (granted.actions.iter().find(is_meant), json!(self.arguments));
        let (context, principal) = (self.variable("context"), self.variable("principal"));
        let completed = numbers::normalise(&mut arguments).and_then(|()| {
            found.map_or(Ok(()), |one| granted.complete(one, &mut arguments, &context, &principal))
        });
        if let Err(cause) = completed {
            return Some(format!("the server would refuse these arguments before it asked policy: {cause}"));
        }
        self.arguments = arguments.as_object().cloned().unwrap_or_default();
        match found {
            Some(one) => {
                self.binding = Some(one.binding.clone());
                (self.skill, self.effect) =
                    (self.skill.take().or(Some(one.skill.clone())), self.effect.or(Some(one.effect)));
            }
            None if granted.is_whole => {
                return Some(format!("the deployment does not grant `{}`", self.action));
            }
            None => {}
        }
        let effect = *self.effect.get_or_insert(Effect::Write);
        let ruling = compiled.decide(effect, self.now.unwrap_or_else(chrono::Utc::now), self);
        let strays =
            effect == Effect::Read && found.is_some_and(|one| granted.has_unnamed_origin(one, &arguments));
        let is_held_for_taint =
            self.tainted && (effect.changes_the_world() || strays) && !ruling.even_if_tainted();
        let (got, reason) = match ruling.decision {
            _ if ruling.is_broken => (Expected::Error, &*ruling.reason),
            PolicyDecision::Allow if is_held_for_taint => {
                (Expected::RequireApproval, "The Session is tainted.")
            }
            PolicyDecision::Allow => (Expected::Allow, &*ruling.reason),
            PolicyDecision::Deny => (Expected::Deny, &*ruling.reason),
            PolicyDecision::RequireApproval => (Expected::RequireApproval, &*ruling.reason),
        };
        let (index, mut approvers) = ruling
            .rule
            .as_ref()
            .map_or((None, Vec::new()), |(index, rule)| (Some(*index), rule.approvers.clone()));
        approvers.sort();
        self.approvers.iter_mut().for_each(|wanted| wanted.sort());
        let by = index.map_or("no rule".into(), |index| format!("rule {index}"));
        match (self.rule, &self.approvers) {
            _ if got != self.expect => Some(format!(
                "expected {}, and got {} from {by}. {reason}",
                json::word(&self.expect),
                json::word(&got)
            )),
            (Some(wanted), _) if Some(wanted) != index => {
                Some(format!("expected rule {wanted} to decide, and {by} did"))
            }
            (_, Some(wanted)) if *wanted != approvers => {
                Some(format!("expected the approvers {}, and got {}", listed(wanted), listed(&approvers)))
            }
            _ => None,
        }
    }
}

fn read<T>(path: &Path, parse: impl FnOnce(&str) -> crate::domain::common::error::Result<T>) -> Result<T> {
    let text = read_text(path, limits::IMPORT_BYTES)?;
    parse(&text).map_err(|error| {
        let at = format!("{}, line {}", path.display(), line_at_fault(&text, &error.message));
        anyhow::Error::from(error).context(at)
    })
}

fn policy_of(table: &mut Table, folder: &Path) -> Result<(Policy, granted::Known)> {
    let path = match (table.policy.take(), &table.file) {
        (Some(policy), None) => return Ok((policy, granted::Known::default())),
        (None, Some(file)) => folder.join(file),
        _ => return Err(bad_input("give one of `policy` and `file`")),
    };
    let file = read(&path, |text| apply::File::read(text, &table.variables))?;
    let chosen = match &table.deployment {
        Some(name) => file.deployments.get(name),
        None => file.deployments.values().next().filter(|_| file.deployments.len() == 1),
    };
    let chosen = chosen.ok_or_else(|| {
        bad_input(format!(
            "set `deployment` to one of {}'s: {}",
            path.display(),
            listed(file.deployments.keys())
        ))
    })?;
    Ok((chosen.policy.clone(), granted::offline(&file, chosen, path.parent().unwrap_or(folder))))
}

pub fn run(Options { file: path, strict }: Options, output: Output) -> Result<()> {
    let mut table: Table = read(&path, from_yaml)?;
    let in_file = || path.display().to_string();
    if table.cases.is_empty() {
        return Err(bad_input("`cases` is empty, so nothing would be tested")).with_context(in_file);
    }
    let (policy, granted) =
        policy_of(&mut table, path.parent().unwrap_or(Path::new("."))).with_context(in_file)?;
    let compiled = policy.compile().with_context(in_file)?;
    let (warnings, mut lines, mut cases) = (granted.warnings(&compiled), Vec::new(), Vec::new());
    for (at, case) in table.cases.iter_mut().enumerate() {
        let name = case
            .name
            .clone()
            .unwrap_or_else(|| format!("cases[{at}]: {} {}", case.action, json::text(&case.arguments)));
        let fault = case.fault(&policy, &compiled, &granted);
        lines.push(
            fault
                .as_ref()
                .map_or_else(|| format!("ok    {name}"), |fault| format!("FAIL  {name}\n      {fault}")),
        );
        cases.push(json!({"name": name, "passed": fault.is_none(), "fault": fault}));
    }
    let failed = cases.iter().filter(|case| case["passed"] == false).count();
    lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
    lines.push(format!("{} passed, {failed} failed.", cases.len() - failed));
    output.record(&json!({"cases": cases, "failed": failed, "warnings": warnings}), lines.join("\n"));
    match failed {
        0 if !strict || warnings.is_empty() => Ok(()),
        0 => Err(Exit(Code::Failed, "the policy has warnings".into()).into()),
        _ => Err(Exit(Code::Failed, "the policy does not do what its cases expect".into()).into()),
    }
}

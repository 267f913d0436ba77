//! Applies bindings. One moves to another version of its Skill only by an upgrade plan.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::change::{Change, Verb};
use super::{Pass, file};
use crate::cli::client::{items, text};
use crate::cli::exit::{Code, Exit, bad_input};
use crate::domain::binding::Binding;
use crate::domain::credential::PERSONAL_LOGIN;
use crate::domain::document::typed;
use crate::domain::names::check_name;
use crate::domain::skill::Skill;
use crate::domain::upgrade::UpgradePlan;

impl Pass<'_> {
    pub(super) async fn bindings(&mut self, deployment: &str, declared: &file::Deployment) -> Result<()> {
        let collection = format!("/deployments/{deployment}/bindings");
        let exists = self.api.find_record(&format!("/deployments/{deployment}")).await?.is_some();
        let mut current = if exists { self.api.list(&collection, usize::MAX).await? } else { Vec::new() };
        for (name, binding) in &declared.bindings {
            let record = format!("deployments.{deployment}.bindings.{name}");
            check_name(&record, name)?;
            let own = current.iter().position(|bound| bound["name"] == *name).map(|at| current.remove(at));
            let (path, plain) = (format!("{collection}/{name}"), file::Binding::default());
            self.binding(&record, &path, name, binding.as_ref().unwrap_or(&plain), own)
                .await
                .with_context(|| format!("`{record}`"))?;
        }
        for name in
            current.iter().filter(|bound| bound["disabled"] == false).map(|bound| text(&bound["name"]))
        {
            if self.choices.prune && !self.is_dry {
                self.api.post(&format!("{collection}/{name}/disable"), &json!({})).await?;
            }
            let (verb, note) = match self.choices.prune {
                true => (Verb::Disable, "It is not in the file."),
                false => (
                    Verb::Unchanged,
                    "It is not in the file, and still grants its actions. --prune disables it.",
                ),
            };
            self.changes.push(Change::new(
                verb,
                &format!("deployments.{deployment}.bindings.{name}"),
                vec![note.into()],
            ));
        }
        Ok(())
    }

    async fn binding(
        &mut self,
        record: &str,
        path: &str,
        name: &str,
        declared: &file::Binding,
        mut current: Option<Value>,
    ) -> Result<()> {
        let id = declared.skill.as_deref().unwrap_or(name);
        let skill = match self
            .records
            .get(&format!("skills.{id}"))
            .filter(|_| declared.source.is_none() && declared.version.is_none())
        {
            Some(Value::Null) => {
                let verb = if current.is_some() { Verb::Update } else { Verb::Create };
                self.changes.push(Change::new(
                    verb,
                    record,
                    vec!["It can be checked only once its Skill is in the catalog.".into()],
                ));
                return Ok(());
            }
            Some(own) => own.clone(),
            None => {
                self.catalog_entry(id, declared.source.as_deref(), declared.version.map(Into::into)).await?
            }
        };
        let skill: Skill = typed(skill)?;
        let mut wanted = Binding {
            credentials: declared.credentials.clone(),
            base_url: declared.base_url.clone(),
            config: declared.config.clone().into(),
            fixed_arguments: declared.fixed_arguments.clone(),
            disabled: declared
                .disabled
                .unwrap_or(current.as_ref().is_some_and(|current| current["disabled"] == true)),
            ..Binding::implied(name, "", &skill, declared.actions.clone())
        };
        for (slot, default) in
            skill.credentials.iter().filter_map(|(slot, about)| Some((slot, about.default.as_ref()?)))
        {
            wanted.credentials.entry(slot.clone()).or_insert_with(|| default.clone());
        }
        wanted.check(&skill)?;
        for credential in wanted.credentials.values().filter(|credential| *credential != PERSONAL_LOGIN) {
            self.named("credentials", "/credentials", credential).await?;
        }
        if let Some(bound) = current.as_mut() {
            self.end_unwanted_drain(record, path, bound, &wanted).await?;
            if bound["skill"] != json!(wanted.skill) {
                *bound = self.upgrade(record, path, typed(bound.clone())?, &skill).await?;
            }
        }
        let (whole, fields) = (
            json!(wanted),
            ["skill", "actions", "credentials", "base_url", "config", "fixed_arguments", "disabled"],
        );
        let body = fields.into_iter().map(|field| (field, whole[field].clone())).collect();
        if let Some(draining) = current.as_ref().filter(|bound| !bound["pending_upgrade"].is_null()) {
            let upgraded = json!(typed::<Binding>(draining.clone())?.moved_to(&skill));
            if self.is_dry || Change::between(record, Some(&upgraded), &body).change == Verb::Unchanged {
                return Ok(());
            }
            return Err(Exit(
                Code::Conflict,
                "it is draining, so its other changes must wait. Apply again once it has upgraded".into(),
            )
            .into());
        }
        let mut change = Change::between(record, current.as_ref(), &body);
        if wanted.actions.is_empty() && !skill.actions.is_empty() {
            change.notes.push("It lists no `actions`, so it grants only the Skill's instructions.".into());
        }
        if change.change == Verb::Unchanged
            && self.changes.last().is_some_and(|upgrade| upgrade.record == record)
        {
            return Ok(());
        }
        self.save(change, path, None, current, body).await
    }

    /// A drain would otherwise land a version that the file no longer has, or hold up a disabling.
    async fn end_unwanted_drain(
        &mut self,
        record: &str,
        path: &str,
        bound: &mut Value,
        wanted: &Binding,
    ) -> Result<()> {
        let (route, verb) = match &bound["pending_upgrade"] {
            _ if wanted.disabled && bound["disabled"] == false => ("disable", Verb::Disable),
            pending if !pending.is_null() && pending["to"] != json!(wanted.skill) => {
                ("cancel-upgrade", Verb::Update)
            }
            _ => return Ok(()),
        };
        let notes = bound["pending_upgrade"].as_object().map(|_| "Its pending upgrade is canceled.".into());
        match self.is_dry {
            true => {
                (bound["pending_upgrade"], bound["disabled"]) =
                    (Value::Null, (bound["disabled"] == true || wanted.disabled).into())
            }
            false => *bound = self.api.post(&format!("{path}/{route}"), &json!({})).await?,
        }
        self.changes.push(Change::new(verb, record, notes.into_iter().collect()));
        Ok(())
    }

    /// Gives the binding as the upgrade leaves it.
    async fn upgrade(&mut self, record: &str, path: &str, bound: Binding, to: &Skill) -> Result<Value> {
        if !bound.skill.is_same_skill(&to.reference()) {
            return Err(bad_input(format!(
                "it is bound to `{}` from `{}`. Bind another Skill under another name",
                bound.skill.id, bound.skill.source
            )));
        }
        if bound.pending_upgrade.as_ref().is_some_and(|pending| pending.to == to.reference()) {
            self.changes.push(Change::new(Verb::Unchanged, record, vec![DRAINING.into()]));
            return Ok(json!(bound));
        }
        let plan = self.plan(path, &bound, to).await?;
        let findings = items(&plan["findings"]).iter().map(|finding| {
            format!(
                "{} {}",
                if finding["needs_review"] == true { "Review:" } else { "Note:  " },
                text(&finding["message"])
            )
        });
        let mut notes: Vec<_> = [format!("From version {} to {}.", bound.skill.version, to.version)]
            .into_iter()
            .chain(findings)
            .collect();
        if plan["review_required"] == true {
            self.findings.insert(record.into(), plan["findings"].clone());
        }
        self.busy.extend(items(&plan["unfinished_calls"]).first().map(|_| record.to_owned()));
        let mut moved = json!(bound.moved_to(to));
        if !self.is_dry {
            // A "yes" covers only what was shown, and a server may have changed its tools since.
            let reviewed = self.choices.reviewed || self.accepted.get(record) == Some(&plan["findings"]);
            if plan["review_required"] == true && !reviewed {
                return Err(Exit(
                    Code::Conflict,
                    format!("its upgrade needs review. Read this, and add --reviewed:\n{}", notes.join("\n")),
                )
                .into());
            }
            let request = json!({"to": {"version": to.version}, "digest": plan["digest"], "reviewed": reviewed, "drain": self.choices.drain});
            moved = self.api.post(&format!("{path}/upgrade"), &request).await?;
            notes.extend((!moved["pending_upgrade"].is_null()).then(|| DRAINING.into()));
        }
        self.changes.push(Change::new(Verb::Upgrade, record, notes));
        Ok(moved)
    }

    /// The server's plan. Where it lacks the new version so far, the same rule is applied here.
    async fn plan(&self, path: &str, bound: &Binding, to: &Skill) -> Result<Value> {
        let is_stored = self.catalog_entry(&to.id, Some(&to.source), Some(to.version.into())).await.is_ok();
        if is_stored {
            return self
                .api
                .post(&format!("{path}/upgrade-plan"), &json!({"to": {"version": to.version}}))
                .await;
        }
        let from =
            typed(self.catalog_entry(&to.id, Some(&to.source), Some(bound.skill.version.into())).await?)?;
        let mut unfinished = Vec::new();
        for status in ["ready", "waiting_for_approval", "running"] {
            let route = format!(
                "/action-calls?deployment={}&binding={}&status={status}",
                bound.deployment, bound.name
            );
            unfinished
                .extend(self.api.list(&route, 1).await?.iter().map(|call| text(&call["id"]).to_owned()));
        }
        let gap = bound.moved_to(to).check(to).err().map(|error| error.message);
        Ok(json!(UpgradePlan::new(bound, &from, to, gap, unfinished)))
    }
}

const DRAINING: &str = "It upgrades once its unfinished calls have ended.";

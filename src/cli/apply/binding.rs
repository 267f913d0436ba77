//! Applies bindings. One moves to another version of its Skill only by an upgrade plan.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::change::{Change, Verb};
use super::{Pass, file};
use crate::cli::client::{items, text};
use crate::cli::exit::{Code, Exit, bad_input};
use crate::cli::skill_files;
use crate::domain::access::credential::PERSONAL_LOGIN;
use crate::domain::catalog::skill::Skill;
use crate::domain::common::document::typed;
use crate::domain::common::names::check_name;
use crate::domain::deployment::binding::Binding;
use crate::domain::deployment::upgrade::UpgradePlan;

#[derive(Clone, Copy)]
struct Place<'a> {
    /// In the file.
    record: &'a str,
    /// In the API.
    path: &'a str,
    deployment: &'a str,
    name: &'a str,
}

impl Pass<'_> {
    pub(super) async fn bindings(&mut self, deployment: &str, declared: &file::Deployment) -> Result<()> {
        let collection = format!("/deployments/{deployment}/bindings");
        let exists = self.api.find_record(&format!("/deployments/{deployment}")).await?.is_some();
        let mut current = if exists { self.api.list(&collection, usize::MAX).await? } else { Vec::new() };
        for (name, binding) in &declared.bindings {
            let record = format!("deployments.{deployment}.bindings.{name}");
            check_name(&record, name)?;
            let own = current.iter().position(|bound| bound["name"] == *name).map(|at| current.remove(at));
            let place = Place { record: &record, path: &format!("{collection}/{name}"), deployment, name };
            self.binding(place, binding.as_ref().unwrap_or(&file::Binding::default()), own)
                .await
                .with_context(|| format!("`{record}`"))?;
        }
        for bound in current.iter().filter(|bound| bound["disabled"] == false) {
            let name = text(&bound["name"]);
            self.granted.is_whole &= self.choices.prune;
            if self.choices.prune {
                self.draft(deployment)["bindings"][name] = json!({"skill": bound["skill"], "disabled": true});
            }
            let record = format!("deployments.{deployment}.bindings.{name}");
            if self.prunes(Verb::Disable, &record, "still grants its actions. --prune disables it.") {
                self.api.post(&format!("{collection}/{name}/disable"), &json!({})).await?;
            }
        }
        Ok(())
    }

    async fn binding(
        &mut self,
        place: Place<'_>,
        declared: &file::Binding,
        mut current: Option<Value>,
    ) -> Result<()> {
        let Place { record, path, deployment, name } = place;
        let id = declared.skill.as_deref().unwrap_or(name);
        let is_meant = |own: &&Value| {
            declared.version.is_none()
                && declared.source.as_ref().is_none_or(|source| own.is_null() || own["source"] == *source)
        };
        let skill = match self.records.get(&format!("skills.{id}")).filter(is_meant) {
            Some(Value::Null) => {
                self.granted.bind(name, None, &declared.actions);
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
        self.granted.bind(name, Some(&skill), &declared.actions);
        let mut wanted = Binding {
            credentials: declared.credentials.clone(),
            base_url: declared.base_url.clone(),
            pool: declared.pool.clone(),
            runner_wait_seconds: declared.runner_wait_seconds,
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
        wanted.check(&skill, crate::skills::checks_of(&wanted.skill))?;
        for credential in wanted.credentials.values().filter(|credential| *credential != PERSONAL_LOGIN) {
            self.named("credentials", "/credentials", credential).await?;
        }
        let (whole, fields) = (
            json!(wanted),
            ["skill", "actions", "credentials", "base_url", "config", "fixed_arguments", "disabled"],
        );
        // Left out where neither side has them, since an older server would refuse them.
        let is_set = |field: &&str| {
            [Some(&whole), current.as_ref()].iter().flatten().any(|side| !side[*field].is_null())
        };
        let for_runners = ["pool", "runner_wait_seconds"].into_iter().filter(is_set);
        let body: Value =
            fields.into_iter().chain(for_runners).map(|field| (field, whole[field].clone())).collect();
        self.wanted_bindings.insert(record.into(), (body.clone(), skill.clone()));
        if let Some(bound) = current.as_mut() {
            // The drain goes on as it was planned, and its calls are not ended.
            if bound["pending_upgrade"]["to"] != body["skill"]
                && Change::between(record, Some(bound), &body).change != Verb::Unchanged
            {
                self.draft(deployment)["bindings"][name] = body.clone();
            }
            self.end_unwanted_drain(record, path, bound, &wanted).await?;
            if bound["skill"] != body["skill"] {
                return self.upgrade(place, typed(bound.clone())?, &skill, body).await;
            }
        }
        let mut change = Change::between(record, current.as_ref(), &body);
        if wanted.disabled && declared.disabled.is_none() {
            change.notes.push("It is disabled, and stays so. `disabled: false` enables it.".into());
        }
        if wanted.actions.is_empty() && !skill.actions.is_empty() {
            change.notes.push("It lists no `actions`, so it grants only the Skill's instructions.".into());
        }
        if change.change == Verb::Unchanged
            && self.changes.last().is_some_and(|earlier| earlier.record == record)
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

    /// `settings` go along with the upgrade, so that no call meets one without the other.
    async fn upgrade(&mut self, place: Place<'_>, bound: Binding, to: &Skill, settings: Value) -> Result<()> {
        let Place { record, path, .. } = place;
        if !bound.skill.is_same_skill(&to.reference()) {
            return Err(bad_input(format!(
                "it is bound to `{}` from `{}`. Bind another Skill under another name",
                bound.skill.id, bound.skill.source
            )));
        }
        let pending = bound.pending_upgrade.as_ref().filter(|pending| pending.to == to.reference());
        let after = pending
            .map_or_else(|| bound.moved_to(to), |pending| bound.upgraded(to, pending, bound.updated_at));
        let rest = Change::between(record, Some(&json!(after)), &settings);
        if pending.is_some() && rest.change == Verb::Unchanged {
            self.changes.push(Change::new(Verb::Unchanged, record, vec![DRAINING.into()]));
            return Ok(());
        }
        let plan = self.plan(place, &bound, to).await?;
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
            let request = json!({
                "to": {"version": to.version}, "digest": plan["digest"], "reviewed": reviewed,
                "carry_over": true, "drain": self.choices.drain || pending.is_some(), "then": settings,
            });
            let moved = self.api.post(&format!("{path}/upgrade"), &request).await?;
            notes.extend((!moved["pending_upgrade"].is_null()).then(|| DRAINING.into()));
        }
        self.changes.push(Change::new(Verb::Upgrade, record, notes));
        self.changes.extend((rest.change != Verb::Unchanged).then_some(rest));
        Ok(())
    }

    /// The server's plan. Where it lacks the new version so far, the same rule is applied here.
    async fn plan(&mut self, place: Place<'_>, bound: &Binding, to: &Skill) -> Result<Value> {
        let is_stored = self.catalog_entry(&to.id, Some(&to.source), Some(to.version.into())).await.is_ok();
        if is_stored {
            return self
                .api
                .post(&format!("{}/upgrade-plan", place.path), &json!({"to": {"version": to.version}}))
                .await;
        }
        self.draft(place.deployment)["manifests"][place.name] = skill_files::manifest(&json!(to));
        let from =
            typed(self.catalog_entry(&to.id, Some(&to.source), Some(bound.skill.version.into())).await?)?;
        let gap = bound
            .moved_to(to)
            .check(to, crate::skills::checks_of(&to.reference()))
            .err()
            .map(|error| error.message);
        Ok(json!(UpgradePlan::new(bound, &from, to, gap, Vec::new())))
    }
}

const DRAINING: &str =
    "It upgrades by itself, with the rest of its changes, once the calls that it affects have ended.";

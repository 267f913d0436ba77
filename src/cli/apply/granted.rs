//! What a file's deployment grants, as far as is known before it is applied. Its policy's warnings depend on that.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::file::{self, File};
use crate::cli::skill_files::read_text;
use crate::domain::DateTime;
use crate::domain::catalog::arguments;
use crate::domain::catalog::skill::{CompiledAction, LOCAL, Skill};
use crate::domain::common::document::{from_yaml, typed};
use crate::domain::common::expression::Scope;
use crate::domain::common::limits;
use crate::domain::deployment::binding::{CONTEXT_BINDING, compile_fixed};
use crate::domain::deployment::origins::unnamed_origin;
use crate::domain::policy::compiled::CompiledPolicy;
use crate::domain::policy::warnings::Granted;
use crate::skills::{bundle, checks_of, context};

#[derive(Default)]
pub struct Known {
    pub actions: Vec<Granted>,
    /// Whether those are all.
    pub is_whole: bool,
    /// By binding, of those that were read with no server.
    skills: BTreeMap<String, (Skill, file::Binding)>,
}

impl Known {
    /// Of a deployment with no bindings.
    pub fn built_in() -> Self {
        let skill = context::skill();
        let actions = Vec::from_iter(skill.actions.keys().cloned());
        Self {
            actions: Granted::all(CONTEXT_BINDING, &skill, &actions, None),
            is_whole: true,
            ..Self::default()
        }
    }

    /// None stands for a Skill that could not be read.
    pub fn bind(&mut self, binding: &str, skill: Option<&Skill>, actions: &[String]) {
        match skill {
            Some(skill) => {
                self.actions.extend(Granted::all(binding, skill, actions, checks_of(&skill.reference()).adds))
            }
            None => self.is_whole &= actions.is_empty(),
        }
    }

    /// Makes of a case's arguments what the server would, though the case may leave out what it has no need of.
    pub fn complete(
        &self,
        one: &Granted,
        given: &mut Value,
        context: &Value,
        principal: &Value,
    ) -> Result<(), String> {
        let Some((skill, binding)) = self.skills.get(&one.binding) else { return Ok(()) };
        let action =
            CompiledAction::new(&skill.actions[&one.action], &skill.source).map_err(|error| error.message)?;
        let config = Value::from(binding.config.clone());
        let scope = Scope::new([("context", context), ("principal", principal), ("config", &config)]);
        for (name, fixed) in compile_fixed(&binding.fixed_arguments).map_err(|error| error.message)? {
            if let Some(value) = scope.evaluate(&fixed).ok().filter(|_| action.definition.takes(&name)) {
                given[name] = value;
            }
        }
        action.apply_defaults(given)?;
        arguments::validate_given(&action.input, given)
    }

    /// False where that rests on a manifest or a source policy that only the server has.
    pub fn has_unnamed_origin(&self, one: &Granted, arguments: &Value) -> bool {
        self.skills.get(&one.binding).is_some_and(|(skill, binding)| {
            checks_of(&skill.reference()).sources.is_none()
                && unnamed_origin(
                    arguments,
                    skill,
                    binding.base_url.as_deref(),
                    &binding.config.clone().into(),
                )
                .is_some()
        })
    }

    /// None from a part, since any name might be in the rest.
    pub fn warnings(&self, policy: &CompiledPolicy) -> Vec<String> {
        if self.is_whole { policy.warnings(&self.actions) } else { Vec::new() }
    }
}

/// From the manifests that the file has, or names by path.
pub fn offline(file: &File, deployment: &file::Deployment, folder: &Path) -> Known {
    let (mut known, usual) = (Known::built_in(), file::Binding::default());
    for (name, binding) in &deployment.bindings {
        let binding = binding.as_ref().unwrap_or(&usual);
        let id = binding.skill.as_deref().unwrap_or(name);
        let skill = file.skills.get(id).filter(|_| binding.version.is_none()).and_then(|declared| {
            let mut manifest = Value::from(declared.clone());
            let source =
                if manifest["bundled"] == true { crate::domain::catalog::skill::BUNDLED } else { LOCAL };
            if let Some(path) = manifest["path"].as_str() {
                manifest = from_yaml(&read_text(&folder.join(path), limits::REQUEST_BYTES).ok()?).ok()?;
            } else if source != LOCAL {
                manifest = from_yaml(bundle().find(|shipped| shipped.id == id)?.manifest).ok()?;
            }
            manifest.as_object_mut()?.entry("id").or_insert(id.into());
            Some(Skill::new(typed(manifest).ok()?, source, 1, DateTime::UNIX_EPOCH))
        });
        known.bind(name, skill.as_ref(), &binding.actions);
        known.skills.extend(skill.map(|skill| (name.clone(), (skill, binding.clone()))));
    }
    known
}

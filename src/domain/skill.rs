//! Catalog entries: a manifest with its identity.

use std::collections::BTreeMap;

use jsonschema::Validator;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::DateTime;
use super::arguments::compile_schema;
use super::error::Result;
use super::manifest::{Action, CredentialSlot, Manifest};

pub const LOCAL: &str = "local";
pub const BUILTIN: &str = "builtin";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillRef {
    pub id: String,
    pub source: String,
    pub version: i32,
}

/// An immutable catalog entry. Being in the catalog grants nothing.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Skill {
    pub id: String,
    pub source: String,
    pub version: i32,
    /// SHA-256 of the manifest's content.
    pub digest: String,
    pub description: String,
    pub instructions: Option<String>,
    pub files: BTreeMap<String, String>,
    pub credentials: BTreeMap<String, CredentialSlot>,
    pub actions: BTreeMap<String, Action>,
    pub created_at: DateTime,
}

impl Skill {
    pub fn new(manifest: Manifest, source: &str, version: i32, created_at: DateTime) -> Self {
        let digest = super::json::digest(&manifest);
        let Manifest { id, description, instructions, files, credentials, actions } = manifest;
        Self {
            id,
            source: source.into(),
            version,
            digest,
            description,
            instructions,
            files,
            credentials,
            actions,
            created_at,
        }
    }

    pub fn reference(&self) -> SkillRef {
        SkillRef { id: self.id.clone(), source: self.source.clone(), version: self.version }
    }
}

/// An action with its schemas compiled.
#[derive(Debug)]
pub struct CompiledAction {
    pub definition: Action,
    pub input: Validator,
    pub output: Option<Validator>,
}

impl CompiledAction {
    pub fn new(action: &Action) -> Result<Self> {
        let output = action.output_schema.as_ref().map(|schema| compile_schema("output_schema", schema));
        Ok(Self {
            definition: action.clone(),
            input: compile_schema("input_schema", &action.input_schema)?,
            output: output.transpose()?,
        })
    }
}

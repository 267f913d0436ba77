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
pub const BUNDLED: &str = "bundled";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillRef {
    pub id: String,
    pub source: String,
    pub version: i32,
}

impl SkillRef {
    pub fn is_built_in(&self, id: &str) -> bool {
        self.is_in_the_binary() && self.id == id
    }

    /// Built-in or bundled, so that its actions are our own code.
    pub fn is_in_the_binary(&self) -> bool {
        matches!(self.source.as_str(), BUILTIN | BUNDLED)
    }

    /// Whether the two differ in version at most.
    pub fn is_same_skill(&self, other: &Self) -> bool {
        (&self.id, &self.source) == (&other.id, &other.source)
    }
}

/// An immutable catalog entry. Being in the catalog grants nothing.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Skill {
    pub id: String,
    pub source: String,
    pub version: i32,
    /// SHA-256 of the manifest's content, or of a folder's original bytes.
    pub digest: String,
    pub description: String,
    pub instructions: Option<String>,
    pub files: BTreeMap<String, String>,
    pub credentials: BTreeMap<String, CredentialSlot>,
    pub actions: BTreeMap<String, Action>,
    /// Set if it was read from a `SKILL.md` folder.
    pub folder: Option<Folder>,
    pub created_at: DateTime,
}

/// What a `SKILL.md` folder has beyond the Skill that it was read as.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = SkillFolder)]
pub struct Folder {
    /// `SKILL.md`, byte for byte.
    pub entry: String,
    /// Of `entry`.
    pub content_sha256: String,
    /// Files that are not text, in base64. A model cannot load them.
    pub binary_files: BTreeMap<String, String>,
    /// What was forgiven or ignored in reading it.
    pub warnings: Vec<String>,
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
            folder: None,
            created_at,
        }
    }

    /// Just what a model can be shown.
    pub fn without_original(self) -> Self {
        Self { folder: None, ..self }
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

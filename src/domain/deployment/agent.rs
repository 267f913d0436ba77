//! Agents: versioned definitions that hold no authority.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::DateTime;
use crate::domain::catalog::arguments::compile_schema;
use crate::domain::common::error::Result;
use crate::domain::common::names::{check_name, check_size};
use crate::domain::common::{json, limits};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Agent {
    pub id: String,
    pub name: String,
    pub description: String,
    pub instructions: String,
    pub model_routing_profile_key: String,
    /// A JSON Schema that its replies are valid against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Value>,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "name": "support", "instructions": "Help customers with their orders.", "model_routing_profile_key": "default"
})))]
pub struct NewAgent {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub instructions: String,
    pub model_routing_profile_key: String,
    /// A JSON Schema for its replies. Each completed Run then has `output`.
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Value>,
}

/// Fields left out keep their values.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"instructions": "Help customers, briefly.", "expected_version": 1})))]
pub struct SaveAgent {
    pub name: Option<String>,
    pub description: Option<String>,
    pub instructions: Option<String>,
    pub model_routing_profile_key: Option<String>,
    /// Null removes it.
    #[serde(default, deserialize_with = "json::even_null")]
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Option<Value>>,
    pub expected_version: Option<i32>,
}

impl Agent {
    pub fn check(&self) -> Result<()> {
        check_name("name", &self.name)?;
        check_name("model_routing_profile_key", &self.model_routing_profile_key)?;
        self.output_schema.iter().try_for_each(|schema| compile_schema("output_schema", schema).map(drop))?;
        check_size("description", self.description.len(), limits::DESCRIPTION_BYTES)?;
        check_size("instructions", self.instructions.len(), limits::INSTRUCTIONS_BYTES)
    }
}

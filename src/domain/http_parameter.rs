//! Where an argument goes in a request, and how a list or an object is written there.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::json;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = HttpParameter)]
pub struct Parameter {
    #[serde(rename = "in")]
    pub place: Place,
    /// What the service calls it. The default is the argument's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default)]
    pub style: Style,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = HttpParameterPlace)]
pub enum Place {
    Query,
    Header,
    Body,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = HttpParameterStyle)]
pub enum Style {
    /// `a=1&a=2`, and `a[key]=1` for an object.
    #[default]
    Repeat,
    /// `a[0]=1&a[1]=2`.
    Indexed,
    /// An object's fields stand by themselves: `key=1`.
    Spread,
    Comma,
    Space,
    Pipe,
}

/// Nulls are left out.
pub fn encode(name: String, value: &Value, style: Style) -> Vec<(String, String)> {
    let separator = match style {
        Style::Comma => Some(","),
        Style::Space => Some(" "),
        Style::Pipe => Some("|"),
        _ => None,
    };
    match (value, separator) {
        (Value::Null, _) => Vec::new(),
        (Value::Array(items), Some(separator)) => {
            vec![(name, items.iter().map(json::plain).collect::<Vec<_>>().join(separator))]
        }
        (Value::Object(fields), Some(separator)) => {
            let words: Vec<_> =
                fields.iter().flat_map(|(key, field)| [key.clone(), json::plain(field)]).collect();
            vec![(name, words.join(separator))]
        }
        (Value::Array(items), None) => {
            let pairs = items.iter().enumerate().flat_map(|(index, item)| {
                let indexed = style == Style::Indexed || item.is_object() || item.is_array();
                encode(if indexed { format!("{name}[{index}]") } else { name.clone() }, item, style)
            });
            pairs.collect()
        }
        (Value::Object(fields), None) if style == Style::Spread => {
            fields.iter().flat_map(|(key, field)| encode(key.clone(), field, Style::Repeat)).collect()
        }
        (Value::Object(fields), None) => {
            fields.iter().flat_map(|(key, field)| encode(format!("{name}[{key}]"), field, style)).collect()
        }
        (scalar, _) => vec![(name, json::plain(scalar))],
    }
}

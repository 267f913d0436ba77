//! What admission and storage know of the Skill `browser`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const BROWSER: &str = "browser";
pub const CLICK: &str = "click";
/// The argument that admission adds, to tie a call to the page that the model saw.
pub const TARGET: &str = "target";

/// A Session's place in the browser, which any worker can attach to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Context {
    pub context_id: String,
    pub target_id: String,
    /// The Run that used it last.
    pub run: String,
    /// From then on, any click may be the one that pays.
    pub card_filled: bool,
}

/// What an approver is shown, and what must still be so when the call is carried out.
pub fn target(observation: &Value, reference: &Value) -> Value {
    let elements = observation["elements"].as_array().map(Vec::as_slice).unwrap_or_default();
    let mut target = json!({"url": observation["url"], "page": observation["page"]});
    if let Some(element) = elements.iter().find(|element| element["ref"] == *reference) {
        let filled =
            elements.iter().filter(|field| field["value"].as_str().is_some_and(|value| !value.is_empty()));
        (target["role"], target["name"]) = (element["role"].clone(), element["name"].clone());
        target["payment"] = (element["flags"]["payment"] == true).into();
        target["fields"] =
            filled.map(|field| json!({"name": field["name"], "value": field["value"]})).collect();
    }
    target
}

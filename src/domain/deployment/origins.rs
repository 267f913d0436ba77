//! The origins that a binding names, beyond which a tainted Session reads nothing unapproved.

use serde_json::Value;
use url::Url;

use crate::domain::catalog::skill::Skill;
use crate::domain::common::address::origin;

/// The origin of a URL among the arguments, if neither the Skill nor its binding's `base_url` and `config` name it.
pub fn unnamed_origin(
    arguments: &Value,
    skill: &Skill,
    base_url: Option<&str>,
    config: &Value,
) -> Option<String> {
    let within = |part| unnamed_origin(part, skill, base_url, config);
    match arguments {
        Value::Array(items) => items.iter().find_map(within),
        Value::Object(fields) => fields.values().find_map(within),
        Value::String(text) => {
            let of = |text: &str| Url::parse(text).ok().filter(Url::has_host).map(|url| origin(&url));
            let chosen = of(text)?;
            let own = skill.actions.values().filter_map(|action| action.transport().origin(base_url));
            let configured = config["origins"].as_array().into_iter().flatten();
            let mut named = own.chain(configured.filter_map(|text| of(text.as_str()?)));
            (!named.any(|named| named == chosen)).then_some(chosen)
        }
        _ => None,
    }
}

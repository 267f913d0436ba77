//! `api`: any HTTP service within the binding's origins. `domain::api_skill` makes its requests.

use serde_json::Value;
use url::Url;

use super::Invocation;
use crate::domain::api_skill::Config;
use crate::domain::error::Result;
use crate::domain::html;
use crate::domain::setup::Grant;
use crate::outbound::action::Reach;

pub fn reach(grant: &Grant) -> Result<Box<Reach<'static>>> {
    let config = Config::read(&grant.binding.config)?;
    Ok(Box::new(move |url| config.check_reaches(url)))
}

/// Markdown, YAML and JSON are left as they are.
pub fn as_text(invocation: &Invocation, output: Value) -> Value {
    match output.as_str().filter(|text| text.trim_start_matches('\u{feff}').trim_start().starts_with('<')) {
        Some(page) => html::to_text(page, Url::parse(invocation.text("url")).ok().as_ref()).into(),
        None => output,
    }
}

//! Where a model is reached, and where its key goes.

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::profile::{Model, Provider};
use crate::domain::catalog::http_action::HttpAuth;
use crate::domain::common::error::{Result, require};
use crate::domain::common::json;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ModelCloud)]
pub enum Cloud {
    Azure,
    Bedrock,
    Vertex,
}

impl Model {
    pub(super) fn check_cloud(&self, field: &str) -> Result<()> {
        let (cloud, is_regional) = (self.cloud, matches!(self.cloud, Some(Cloud::Bedrock | Cloud::Vertex)));
        let is_sold =
            !matches!((cloud, self.provider), (Some(Cloud::Azure | Cloud::Bedrock), Provider::Gemini));
        require!(
            is_sold,
            "`{field}.cloud`: `{}` has no `{}` API.",
            json::word(&cloud),
            json::word(&self.provider)
        );
        require!(
            self.region.is_some() == is_regional,
            "`{field}.region` goes with the clouds `bedrock` and `vertex`, which need it."
        );
        require!(
            self.project.is_some() == (cloud == Some(Cloud::Vertex)),
            "`{field}.project` goes with the cloud `vertex`, which needs it."
        );
        // They become parts of an address.
        for (name, value, marks) in [("region", &self.region, "-"), ("project", &self.project, "-.:")] {
            let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
            require!(
                value.as_ref().is_none_or(|value| {
                    value.len() <= 94
                        && value.starts_with(is_plain)
                        && value.chars().all(|c| is_plain(c) || marks.contains(c))
                }),
                "`{field}.{name}` must be an id, in lowercase letters, digits and `-`."
            );
        }
        // Under amazonaws.com, a name such as `s3-eu-west-1` would lead to a stranger's bucket.
        let is_a_region = |name: &String| {
            let (place, number) = name.rsplit_once('-').unwrap_or_default();
            place.contains('-')
                && !place.contains(|c: char| c.is_ascii_digit())
                && number.parse::<u8>().is_ok()
        };
        require!(
            cloud != Some(Cloud::Bedrock) || self.region.iter().all(is_a_region),
            "`{field}.region` must be one such as `us-east-1`."
        );
        require!(
            !is_regional || !matches!(&*self.model, "." | ".."),
            "`{field}.model` must be a model's id."
        );
        require!(
            !is_regional
                || self.base_url.is_none()
                || self.base().1.is_none() && self.base().0.matches('/').count() == 2,
            "With this `cloud`, `{field}.base_url` replaces only the scheme and host. Leave its path out."
        );
        require!(
            cloud != Some(Cloud::Azure) || self.base_url.is_some(),
            "`{field}.base_url` must be the Azure resource's, as in https://NAME.openai.azure.com."
        );
        if self.uses_role() {
            require!(
                cloud == Some(Cloud::Bedrock) && self.base_url.is_none() && self.credential.is_none(),
                "`{field}.aws_role` needs the cloud `bedrock`, and takes no `base_url` or `credential`."
            );
        } else {
            require!(cloud.is_none() || self.credential.is_some(), "`{field}.cloud` needs a `credential`.");
        }
        Ok(())
    }

    pub fn uses_role(&self) -> bool {
        self.aws_role == Some(true)
    }

    fn usual_origin(&self) -> String {
        match (self.cloud, self.region.as_deref().unwrap_or_default(), self.provider) {
            (Some(Cloud::Bedrock), region, _) => {
                let ending = match region.split('-').next() {
                    Some("cn") => "com.cn",
                    Some("eusc") => "eu",
                    _ => "com",
                };
                format!("https://bedrock-runtime.{region}.amazonaws.{ending}")
            }
            (Some(Cloud::Vertex), "global", _) => "https://aiplatform.googleapis.com".into(),
            (Some(Cloud::Vertex), area @ ("us" | "eu"), _) => {
                format!("https://aiplatform.{area}.rep.googleapis.com")
            }
            (Some(Cloud::Vertex), region, _) => format!("https://{region}-aiplatform.googleapis.com"),
            (.., Provider::Anthropic) => "https://api.anthropic.com".into(),
            (.., Provider::OpenaiResponses | Provider::OpenaiChat) => "https://api.openai.com".into(),
            (.., Provider::Gemini) => "https://generativelanguage.googleapis.com".into(),
        }
    }

    /// The `base_url` up to its query, and the query.
    fn base(&self) -> (String, Option<&str>) {
        let Some(base) = &self.base_url else { return (self.usual_origin(), None) };
        let (base, query) = base.split_once('?').unwrap_or((base, ""));
        (base.trim_end_matches('/').into(), Some(query).filter(|query| !query.is_empty()))
    }

    /// Whether its host is this domain, or within it.
    pub fn is_at(&self, domain: &str) -> bool {
        let is_within = |host: &str| format!(".{host}").ends_with(&format!(".{domain}"));
        Url::parse(&self.base().0).is_ok_and(|url| url.host_str().is_some_and(is_within))
    }

    pub fn is_at_azure(&self) -> bool {
        self.cloud == Some(Cloud::Azure) || self.is_at("openai.azure.com")
    }

    /// The API's root, without the query. A `base_url` that stops short of it gets the usual path.
    pub fn api_root(&self) -> String {
        let (base, _) = self.base();
        let has_path = base.matches('/').count() > 2;
        match (self.cloud, self.provider) {
            (Some(Cloud::Bedrock), Provider::Anthropic) => base,
            (Some(Cloud::Bedrock), _) => format!("{base}/openai/v1"),
            (Some(Cloud::Vertex), provider) => {
                let [project, region] =
                    [&self.project, &self.region].map(|id| id.as_deref().unwrap_or_default());
                let seller = match provider {
                    Provider::Gemini => "publishers/google",
                    Provider::Anthropic => "publishers/anthropic",
                    Provider::OpenaiResponses => "publishers/openai/v1",
                    Provider::OpenaiChat => "endpoints/openapi",
                };
                format!("{base}/v1/projects/{project}/locations/{region}/{seller}")
            }
            (_, Provider::Anthropic) if base.ends_with("/anthropic") => format!("{base}/v1"),
            _ if has_path => base.strip_suffix(self.provider.endpoint()).unwrap_or(&base).into(),
            (_, Provider::Gemini) => format!("{base}/v1beta"),
            (Some(Cloud::Azure), Provider::Anthropic) => format!("{base}/anthropic/v1"),
            _ if self.is_at_azure() => format!("{base}/openai/v1"),
            _ => format!("{base}/v1"),
        }
    }

    /// `path` follows the API's root, and may have a query of its own.
    pub fn address(&self, path: &str) -> String {
        let joint = if path.contains('?') { '&' } else { '?' };
        let query = self.base().1.map(|query| format!("{joint}{query}"));
        self.api_root() + path + &query.unwrap_or_default()
    }

    /// The credential, and where it goes.
    pub fn http_auth(&self) -> Option<HttpAuth> {
        let is_dated_azure = self.base().1.is_some_and(|query| query.contains("api-version="));
        let header = match (&self.auth, self.cloud, self.provider) {
            (Some(auth), ..) => auth.header.as_str(),
            (_, Some(Cloud::Bedrock | Cloud::Vertex), _) => "authorization",
            (.., Provider::Anthropic) => "x-api-key",
            (.., Provider::Gemini) => "x-goog-api-key",
            (_, cloud, _) if cloud.is_some() || is_dated_azure => "api-key",
            _ => "authorization",
        };
        let prefix = self.auth.as_ref().and_then(|auth| auth.prefix.clone());
        Some(HttpAuth { header: Some(header.into()), prefix, ..HttpAuth::usual(self.credential.as_ref()?) })
    }

    /// A short digest of its address and credential, which tells whose reasoning it can read.
    pub fn account(&self) -> String {
        json::clip(&json::digest(&(self.api_root(), &self.credential)), 12).into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn chat_at(base_url: &str) -> Model {
        serde_json::from_value(json!({"provider": "openai_chat", "model": "m", "base_url": base_url}))
            .unwrap()
    }

    #[test]
    fn a_bare_azure_host_gets_its_usual_path() {
        assert_eq!(
            chat_at("https://acme.openai.azure.com/").api_root(),
            "https://acme.openai.azure.com/openai/v1"
        );
    }

    #[test]
    fn a_regional_host_is_within_its_domain_and_a_lookalike_is_not() {
        assert!(chat_at("https://eu.api.openai.com/v1").is_at("api.openai.com"));
        assert!(!chat_at("https://myapi.openai.com/api.openai.com").is_at("api.openai.com"));
    }

    #[test]
    fn each_cloud_has_its_own_address_for_a_region() {
        let root = |cloud: &str, provider: &str, region: &str| {
            let model =
                json!({"provider": provider, "model": "m", "cloud": cloud, "region": region, "project": "p"});
            serde_json::from_value::<Model>(model).unwrap().api_root()
        };
        assert_eq!(
            root("bedrock", "anthropic", "eu-west-1"),
            "https://bedrock-runtime.eu-west-1.amazonaws.com"
        );
        assert_eq!(
            root("vertex", "gemini", "global"),
            "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/google"
        );
        assert_eq!(
            root("vertex", "anthropic", "us-east5"),
            "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic"
        );
    }
}

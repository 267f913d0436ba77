//! Sets up the Agent in `examples/refunds`, through the API as anyone would.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::shop::Shop;
use crate::cli::client::Client;
use crate::domain::address::{origin, parse_url};
use crate::domain::document::from_yaml;
use crate::domain::profile::Model;
use crate::settings::variable;

pub struct RealModel {
    pub model: Model,
    key: String,
}

impl RealModel {
    pub fn choose(name: &str) -> Result<Self> {
        let (provider, key, base_url) = match (variable("ANTHROPIC_API_KEY"), variable("OPENAI_API_KEY")) {
            (Some(key), other) if other.is_none() || name.starts_with("claude") => {
                ("anthropic", key, variable("ANTHROPIC_BASE_URL"))
            }
            (_, Some(key)) => ("openai_responses", key, variable("OPENAI_BASE_URL")),
            _ => bail!(
                "--model needs ANTHROPIC_API_KEY or OPENAI_API_KEY. Leave it out to use a scripted model"
            ),
        };
        let model =
            json!({"provider": provider, "model": name, "base_url": base_url, "credential": "model-key"});
        Ok(Self { model: serde_json::from_value(model)?, key })
    }
}

pub async fn install(api: &Client, shop: &Shop, real: Option<&RealModel>) -> Result<()> {
    let token =
        |origin: &str, token: &str| json!({"kind": "token", "origins": [origin], "secret": {"token": token}});
    api.put("/credentials/payments-key", &token(&shop.url, &shop.token)).await?;
    let model = match real {
        Some(RealModel { model, key }) => {
            api.put(
                "/credentials/model-key",
                &token(&origin(&parse_url("base URL", &model.api_root())?), key),
            )
            .await?;
            json!(model)
        }
        None => {
            json!({"provider": "openai_chat", "model": "scripted", "base_url": format!("{}/v1", shop.url)})
        }
    };
    api.put("/model-routing-profiles/default", &json!({"models": [model]})).await?;
    api.post("/skills", &from_yaml(include_str!("../../../examples/refunds/skill.yaml"))?).await?;
    api.post("/agents", &from_yaml(include_str!("../../../examples/refunds/agent.yaml"))?).await?;
    api.post("/deployments", &from_yaml(include_str!("../../../examples/refunds/deployment.yaml"))?).await?;
    let mut binding: Value = from_yaml(include_str!("../../../examples/refunds/binding.yaml"))?;
    binding["base_url"] = json!(shop.url);
    api.put("/deployments/support-prod/bindings/payments", &binding).await?;
    Ok(())
}

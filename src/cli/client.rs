//! A small client of the HTTP API.

use anyhow::{Result, bail};
use reqwest::Method;
use serde_json::Value;

use crate::api::API_VERSION;
use crate::domain::json;

pub struct Client {
    http: reqwest::Client,
    pub url: String,
    key: String,
}

impl Client {
    pub fn new(url: String, key: String) -> Result<Self> {
        Ok(Self { http: reqwest::Client::builder().no_proxy().build()?, url, key })
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, None).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.send(Method::POST, path, Some(body)).await
    }

    pub async fn put(&self, path: &str, body: &Value) -> Result<Value> {
        self.send(Method::PUT, path, Some(body)).await
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let mut request = self.http.request(method.clone(), format!("{}/v1{path}", self.url));
        if let Some(body) = body {
            request = request.json(body);
        }
        let response =
            request.bearer_auth(&self.key).header("countersign-version", API_VERSION).send().await?;
        let (status, answer) = (response.status(), response.json::<Value>().await?);
        if !status.is_success() {
            bail!("{method} /v1{path} answered {status}: {}", json::plain(&answer["error"]["message"]));
        }
        Ok(answer)
    }
}

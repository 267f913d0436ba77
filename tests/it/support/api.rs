//! A terse client for the HTTP API.

use std::fmt::Display;
use std::sync::LazyLock;

use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use super::PATIENCE;

/// Keeps no connections, since each would belong to the runtime of the test that opened it.
static HTTP: LazyLock<Client> = LazyLock::new(|| {
    let builder = Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
    builder.timeout(PATIENCE).build().unwrap()
});

#[derive(Clone)]
pub struct Api {
    url: String,
    headers: HeaderMap,
}

impl Api {
    pub fn new(url: &str, key: &str) -> Self {
        Self { url: url.into(), headers: HeaderMap::new() }
            .with("countersign-version", "2026-08-27")
            .with("authorization", &format!("Bearer {key}"))
    }

    pub fn with(&self, header: &'static str, value: &str) -> Self {
        let mut api = self.clone();
        api.headers.insert(HeaderName::from_static(header), value.parse().unwrap());
        api
    }

    pub fn without(&self, header: &str) -> Self {
        let mut api = self.clone();
        api.headers.remove(header);
        api
    }

    pub fn request(&self, method: Method, path: impl Display) -> RequestBuilder {
        HTTP.request(method, format!("{}{path}", self.url)).headers(self.headers.clone())
    }

    pub async fn get(&self, path: impl Display) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: impl Display, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    /// Posts a body exactly as given.
    pub async fn post_text(&self, path: impl Display, content_type: &str, body: impl Into<String>) -> Reply {
        Reply::to(self.request(Method::POST, path).header("content-type", content_type).body(body.into()))
            .await
    }

    pub async fn put(&self, path: impl Display, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn delete(&self, path: impl Display) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    /// The `data` of a list's first page.
    pub async fn list(&self, path: impl Display) -> Value {
        self.get(path).await.ok()["data"].take()
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the text is not JSON.
    pub body: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self { status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// Asserts success, and gives the body.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.text);
        self.body
    }

    /// Asserts the status, and gives the body.
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.body
    }

    /// Asserts the status and the error's type, and gives its message.
    #[track_caller]
    pub fn fails(self, status: u16, kind: &str) -> String {
        let error = &self.body["error"];
        assert_eq!((self.status, error["type"].as_str()), (status, Some(kind)), "{}", self.text);
        error["message"].text().to_owned()
    }
}

/// Reads JSON that a test knows the shape of.
pub trait Fields {
    fn text(&self) -> &str;
    fn id(&self) -> &str;
    fn items(&self) -> &[Value];
    /// One field of each item of an array.
    fn each(&self, field: &str) -> Vec<Value>;
}

impl Fields for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Some(text) = self.as_str() else { panic!("not a string: {self}") };
        text
    }

    #[track_caller]
    fn id(&self) -> &str {
        self["id"].text()
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        let Some(items) = self.as_array() else { panic!("not an array: {self}") };
        items
    }

    #[track_caller]
    fn each(&self, field: &str) -> Vec<Value> {
        self.items().iter().map(|item| item[field].clone()).collect()
    }
}

//! Points a World's profile at the mock's other formats.

use super::{Value, World, json};

pub const PROVIDERS: [&str; 4] = ["openai_chat", "openai_responses", "anthropic", "gemini"];

impl World {
    /// A profile's entry for this World's mock.
    pub fn mock(&self, provider: &str) -> Value {
        json!({"provider": provider, "model": format!("mock-{provider}"), "base_url": self.model.base_url()})
    }

    /// Each provider, answering whole and then streamed.
    pub fn every_format(&self) -> Vec<Value> {
        let both_ways = |provider| [self.mock(provider), with(self.mock(provider), json!({"stream": true}))];
        PROVIDERS.into_iter().flat_map(both_ways).collect()
    }

    pub async fn route_to(&self, models: impl IntoIterator<Item = Value>) {
        let models = Value::from_iter(models);
        // Shown only if the test fails, to say which model it had come to.
        println!("routing to {models}");
        self.change("/v1/model-routing-profiles/default", json!({"models": models})).await;
    }

    /// Replaces a record, whatever its version.
    pub async fn change(&self, path: &str, record: Value) {
        let version = self.api.get(path).await.ok()["version"].take();
        self.api.put(path, with(record, json!({"expected_version": version}))).await.is(200);
    }

    /// The bodies of the last requests that the mock got.
    pub fn last_model_bodies<const COUNT: usize>(&self) -> [Value; COUNT] {
        self.model.requests().last_chunk().expect("too few requests").clone().map(|request| request.body)
    }

    pub fn last_tool_results(&self) -> Vec<String> {
        self.model.requests().pop().expect("no request").results
    }
}

/// The object with more fields.
pub fn with(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

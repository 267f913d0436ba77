//! Turns the operations of an OpenAPI 3.0 or 3.1 document into actions.

mod operation;
mod schema;

use operation::Operation;
use serde_json::Value;
use url::Url;

use super::address::check_base_url;
use super::error::{Result, require};
use super::import::{Draft, OpenApiImport};
use super::json;

const METHODS: &[&str] = &["get", "put", "post", "delete", "patch", "head", "options", "trace"];
/// A longer chain of references is a loop.
const REFERENCE_HOPS: usize = 16;

pub fn draft(id: &str, document: &Value, import: &OpenApiImport) -> Result<Draft> {
    require!(
        document.get("swagger").is_none(),
        "The document is Swagger 2.0. Convert it to OpenAPI 3.0 or 3.1."
    );
    require!(
        ["3.0", "3.1"].iter().any(|version| json::plain(&document["openapi"]).starts_with(version)),
        "The document's `openapi` field must give version 3.0 or 3.1."
    );
    import.base_url.iter().try_for_each(|url| check_base_url("openapi.base_url", url))?;
    let info = &document["info"];
    let about = [&info["title"], &info["summary"]]
        .map(Value::as_str)
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(": ");
    let mut draft = Draft::new(id, if about.trim().is_empty() { id } else { &about });

    let mut all = Vec::new();
    for (path, item) in
        document["paths"].as_object().into_iter().flatten().filter(|(path, _)| path.starts_with('/'))
    {
        match follow(document, item) {
            Ok(item) => all.extend(METHODS.iter().filter_map(|method| {
                Some(Operation { document, path, method, item, fields: item.get(method)? })
            })),
            Err(reason) => draft.skip(path, reason),
        }
    }
    if let Some(chosen) = &import.operations {
        for name in chosen {
            require!(
                all.iter().any(|operation| operation.answers_to(name)),
                "`openapi.operations` has `{name}`, which is no `operationId` of the document, nor a method and path such as `GET /orders`."
            );
        }
        all.retain(|operation| chosen.iter().any(|name| operation.answers_to(name)));
    }
    for operation in all {
        let base = import.base_url.clone().map_or_else(|| server(&operation, import.url.as_deref()), Ok);
        draft.offer(&operation.name(), |manifest| operation.action(&base?, manifest));
    }
    Ok(draft)
}

/// What a value that may be a reference stands for.
fn follow<'a>(document: &'a Value, mut value: &'a Value) -> Result<&'a Value, String> {
    for _ in 0..REFERENCE_HOPS {
        let Some(link) = value["$ref"].as_str() else { return Ok(value) };
        value = target(document, link)?;
    }
    Err("Its references go round in a circle.".into())
}

fn target<'a>(document: &'a Value, link: &str) -> Result<&'a Value, String> {
    let pointer = link
        .strip_prefix('#')
        .ok_or_else(|| format!("It refers to `{link}`, outside the document. Bundle the document first."))?;
    document
        .pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())
        .ok_or_else(|| format!("It refers to `{link}`, which the document lacks."))
}

fn server(operation: &Operation, document_url: Option<&str>) -> Result<String, String> {
    let server = [operation.fields, operation.item, operation.document]
        .into_iter()
        .find_map(|level| level["servers"].get(0))
        .unwrap_or(&Value::Null);
    let variables = server["variables"].as_object().into_iter().flatten();
    let text = variables.fold(server["url"].as_str().unwrap_or("/").to_owned(), |url, (name, about)| {
        url.replace(&format!("{{{name}}}"), &json::plain(&about["default"]))
    });
    let base = document_url.and_then(|url| Url::parse(url).ok());
    Url::options()
        .base_url(base.as_ref())
        .parse(&text)
        .map(Into::into)
        .map_err(|_| "The document gives no whole address for its server. Send `openapi.base_url`.".into())
}

//! Builds the OpenAPI document: each handler's annotation, plus what the gate adds to all of them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use utoipa::{PartialSchema, ToSchema};

use super::capabilities::Capability;
use super::error::{ErrorResponse, status};
use super::gate::API_VERSION;
use super::operation::Operation;
use crate::domain::common::error::ErrorKind::{self, *};
use crate::domain::common::json::{Object, plain};
use crate::domain::common::limits;

const EXAMPLE_SERVER: &str = "http://127.0.0.1:8080";

pub fn document(capabilities: &[Capability]) -> Value {
    let mut schemas = vec![(ErrorResponse::name().into_owned(), ErrorResponse::schema())];
    ErrorResponse::schemas(&mut schemas);
    let (mut paths, mut responses) = (json!({}), Object::new());
    for capability in capabilities {
        for operation in (capability.operations)() {
            paths[&operation.path][&operation.method] = describe(&operation, capability.id, &mut responses);
            schemas.extend(operation.schemas);
        }
    }
    let mut schemas = json!(schemas.into_iter().collect::<BTreeMap<_, _>>());
    name_page_items(&mut schemas);
    let examples: Object =
        serde_json::from_str(include_str!("examples.json")).expect("the examples are JSON");
    for (name, example) in examples {
        schemas[name]["examples"] = json!([example]);
    }
    responses.sort_keys();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Countersign",
            "version": API_VERSION,
            "description": "Runs AI agents whose actions have real consequences. Every route also answers under `/api`. \
                Responses may gain fields, and their enums may gain values.",
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "servers": [{"url": "/"}],
        "security": [{"bearer": []}],
        "tags": capabilities.iter().map(|capability| json!({"name": capability.id})).collect::<Value>(),
        "paths": paths,
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
            "parameters": shared_parameters(),
            "responses": responses,
            "schemas": schemas,
        },
    })
}

/// utoipa copies the item's schema into each page, and generators would make a second type of it.
fn name_page_items(schemas: &mut Value) {
    let names: Vec<_> = schemas.as_object().into_iter().flat_map(Object::keys).cloned().collect();
    for page in &names {
        if let Some(item) = page.strip_prefix("Page_") {
            let reference = json!({"$ref": format!("#/components/schemas/{item}")});
            let copy = std::mem::replace(&mut schemas[page]["properties"]["data"]["items"], reference);
            if schemas.get(item).is_none() {
                schemas[item] = copy;
            }
        }
    }
}

fn shared_parameters() -> Value {
    json!({
        "Version": {
            "name": "countersign-version", "in": "header", "required": true,
            "description": "The API's version. `checkfu-version` is accepted in its place.",
            "schema": {"type": "string", "enum": [API_VERSION], "default": API_VERSION},
        },
        "OnBehalfOf": {
            "name": "countersign-on-behalf-of", "in": "header",
            "description": "A principal that the key's `acts_for` covers.", "schema": {"type": "string"},
        },
        "IdempotencyKey": {
            "name": "Idempotency-Key", "in": "header",
            "description": "The same request again gives the same resource, with the header `idempotent-replayed: true`.",
            "schema": {"type": "string", "minLength": 1, "maxLength": limits::IDEMPOTENCY_KEY_CHARS},
        },
    })
}

fn describe(operation: &Operation, capability: &str, responses: &mut Object) -> Value {
    let mut described = operation.documented.clone();
    let own =
        described.get("description").map_or_else(|| format!("{}.", plain(&described["summary"])), plain);
    described["description"] = format!("{own}\n\nRoles: {}.", operation.access.role_names()).into();
    described["tags"] = json!([capability]);
    described["x-capability"] = capability.into();
    described["x-roles"] = json!(operation.access.roles);
    if let Some(schema) = described.pointer_mut("/responses/200/content/text~1event-stream/schema") {
        *schema = event_frame(schema.take());
    }

    let shared = [
        ("Version", operation.needs_version),
        ("OnBehalfOf", true),
        ("IdempotencyKey", operation.needs_version && operation.method == "post"),
    ]
    .into_iter()
    .filter_map(|(name, applies)| applies.then_some(name));
    let shared = shared.map(|name| json!({"$ref": format!("#/components/parameters/{name}")}));
    described["parameters"] =
        described["parameters"].as_array().into_iter().flatten().cloned().chain(shared).collect();

    let mut by_status = BTreeMap::<_, Vec<_>>::new();
    for kind in ErrorKind::ALL.iter().filter(|kind| can_give(operation, **kind)) {
        by_status.entry(status(*kind).as_u16()).or_default().push(*kind);
    }
    for (status, kinds) in by_status {
        // A handler's own account of a status stands.
        if described["responses"].get(status.to_string()).is_some() {
            continue;
        }
        let name = kinds.iter().map(|kind| format!("{kind:?}")).collect::<Vec<_>>().join("Or");
        described["responses"][status.to_string()] =
            json!({"$ref": format!("#/components/responses/{name}")});
        responses.insert(name, error_response(&kinds));
    }
    described
}

/// Tools take a stream's schema to describe each server-sent event, not the JSON in its `data`.
fn event_frame(data: Value) -> Value {
    json!({
        "type": "object",
        "required": if data["$ref"] == "#/components/schemas/AgUiEvent" { json!(["data"]) } else { json!(["event", "data"]) },
        "properties": {
            "id": {"type": "string"},
            "event": {"type": "string"},
            "data": {"type": "string", "contentMediaType": "application/json", "contentSchema": data},
        },
    })
}

fn can_give(operation: &Operation, kind: ErrorKind) -> bool {
    let method = operation.method.as_str();
    operation.errors.contains(&kind)
        || match kind {
            Malformed
            | InvalidKey
            | DisabledTenancy
            | Forbidden
            | Internal
            | RateLimited
            | CapabilityUnavailable
            | Unavailable => true,
            NotFound => operation.path.contains('{'),
            TooLarge => method != "get",
            IdempotencyConflict => method == "post",
            VersionConflict => method != "get" && (method != "post" || operation.path.contains('{')),
            _ => false,
        }
}

fn error_response(kinds: &[ErrorKind]) -> Value {
    let meanings: Vec<_> =
        kinds.iter().map(|kind| format!("`{}`: {}", kind.name(), kind.meaning())).collect();
    let examples = kinds.iter().map(|kind| {
        (kind.name(), json!({"value": ErrorResponse::new(*kind, kind.meaning().into(), EXAMPLE_SERVER)}))
    });
    json!({
        "description": meanings.join("\n\n"),
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorResponse"}, "examples": examples.collect::<Value>()}},
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_resolves_and_every_example_fits_its_schema() {
        let document = document(crate::api::CAPABILITIES);
        for piece in document.to_string().split("\"$ref\":\"#").skip(1) {
            let pointer = piece.split('"').next().unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
        for (name, schema) in document["components"]["schemas"].as_object().unwrap() {
            for example in schema["examples"].as_array().into_iter().flatten() {
                let rooted = json!({"$ref": format!("#/components/schemas/{name}"), "components": document["components"]});
                let validator = jsonschema::options().offline().build(&rooted).unwrap();
                assert_eq!(
                    crate::domain::catalog::arguments::validate(&validator, example),
                    Ok(()),
                    "{name}"
                );
            }
        }
    }
}

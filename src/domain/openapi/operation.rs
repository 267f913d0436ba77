//! One operation as an action: its parameters, its body and how it authenticates.

use serde_json::{Value, json};

use super::follow;
use super::schema::Lifter;
use crate::domain::arguments::parts;
use crate::domain::http_action::{BodyFormat, HttpAction, HttpAuth, HttpMethod};
use crate::domain::http_parameter::{Parameter, Place, Style};
use crate::domain::json::{self, Object};
use crate::domain::manifest::{Action, CredentialSlot, Effect, Manifest};
use crate::domain::names::listed;
use crate::domain::tool_schema::is_legal_argument;

pub struct Operation<'a> {
    pub document: &'a Value,
    pub path: &'a str,
    pub method: &'a str,
    /// What the operations of its path share.
    pub item: &'a Value,
    pub fields: &'a Value,
}

/// The action as far as it has been read.
struct Reading<'a> {
    http: HttpAction,
    lifter: Lifter<'a>,
    properties: Object,
    required: Vec<Value>,
    /// The schema of arguments that are not listed.
    others: Value,
}

impl<'a> Operation<'a> {
    pub fn name(&self) -> String {
        let words = self.path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let from_path = || [self.method].into_iter().chain(words).collect::<Vec<_>>().join("_");
        self.fields["operationId"].as_str().filter(|id| !id.is_empty()).map_or_else(from_path, Into::into)
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let is_route = |(method, path): (&str, &str)| {
            method.eq_ignore_ascii_case(self.method) && path.trim() == self.path
        };
        name.split_once(' ').is_some_and(is_route) || name == self.name()
    }

    pub fn action(&self, base: &str, manifest: &mut Manifest) -> Result<Action, String> {
        let (method, effect) = match self.method {
            "get" => (HttpMethod::Get, Effect::Read),
            "post" => (HttpMethod::Post, Effect::Write),
            "put" => (HttpMethod::Put, Effect::Write),
            "patch" => (HttpMethod::Patch, Effect::Write),
            "delete" => (HttpMethod::Delete, Effect::Destructive),
            other => return Err(format!("The method {} is not supported.", other.to_uppercase())),
        };
        let url = format!("{}{}", base.trim_end_matches('/'), self.path);
        let mut reading = Reading {
            http: HttpAction {
                body: BodyFormat::None,
                ..HttpAction::plain(method, &url, self.auth(manifest)?)
            },
            lifter: Lifter::new(self.document, method != HttpMethod::Patch),
            properties: Object::new(),
            required: Vec::new(),
            others: false.into(),
        };
        self.parameters()?.into_iter().try_for_each(|parameter| reading.parameter(parameter))?;
        // Some documents give every GET an empty form as its body.
        let body = follow(self.document, &self.fields["requestBody"])?;
        match method {
            HttpMethod::Get if body["required"] == true => {
                return Err("A GET with a body is not supported.".into());
            }
            HttpMethod::Get => {}
            _ => reading.body(self.document, body)?,
        }

        let Reading { http, lifter, properties, required, others } = reading;
        let schema = lifter.complete(json!({"type": "object", "properties": properties, "required": required, "additionalProperties": others}))?;
        let words: Vec<_> = ["summary", "description"]
            .iter()
            .filter_map(|field| self.fields[field].as_str())
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .collect();
        let description = if words.is_empty() {
            format!("{} {}", self.method.to_uppercase(), self.path)
        } else {
            words.join("\n\n")
        };
        Ok(Action { http: Some(http), ..Action::plain(&description, effect, schema) })
    }

    /// Its own, and those of its path that it does not replace. Those in the path come first, to keep their names.
    fn parameters(&self) -> Result<Vec<&'a Value>, String> {
        let mut found: Vec<&Value> = Vec::new();
        for listed in
            [self.fields, self.item].into_iter().filter_map(|level| level["parameters"].as_array()).flatten()
        {
            let parameter = follow(self.document, listed)?;
            if !found
                .iter()
                .any(|known| (&known["in"], &known["name"]) == (&parameter["in"], &parameter["name"]))
            {
                found.push(parameter);
            }
        }
        found.sort_by_key(|parameter| parameter["in"] != "path");
        Ok(found)
    }

    /// The first way to authenticate that takes a single credential.
    fn auth(&self, manifest: &mut Manifest) -> Result<Option<HttpAuth>, String> {
        let ways = self.fields.get("security").unwrap_or(&self.document["security"]).as_array();
        let ways: Vec<_> = ways.into_iter().flatten().filter_map(Value::as_object).collect();
        for name in ways.iter().filter(|way| way.len() == 1).flat_map(|way| way.keys()) {
            let scheme = follow(self.document, &self.document["components"]["securitySchemes"][name])?;
            let word = |field: &str| scheme[field].as_str().unwrap_or_default().to_ascii_lowercase();
            let (usual, key) = (HttpAuth::usual(name), json::plain(&scheme["name"]));
            let (auth, label) = match (word("type").as_str(), word("scheme").as_str(), word("in").as_str()) {
                ("http", "bearer", _) => (usual, "A bearer token"),
                ("http", "basic", _) => (usual, "A user name and password, of kind `basic`"),
                ("oauth2" | "openidconnect", ..) => (usual, "An OAuth credential, or its access token"),
                ("apikey", _, "header") => {
                    (HttpAuth { header: Some(key), prefix: Some(String::new()), ..usual }, "An API key")
                }
                ("apikey", _, "cookie") => (
                    HttpAuth { header: Some("Cookie".into()), prefix: Some(key + "="), ..usual },
                    "An API key",
                ),
                ("apikey", _, "query") => (HttpAuth { query: Some(key), ..usual }, "An API key"),
                _ => continue,
            };
            manifest.credentials.insert(name.clone(), CredentialSlot { label: label.into(), default: None });
            return Ok(Some(auth));
        }
        if ways.is_empty() || ways.iter().any(|way| way.is_empty()) {
            return Ok(None);
        }
        Err(format!(
            "It needs {}. Only one bearer token, key or password at a time is supported.",
            listed(ways.iter().flat_map(|way| way.keys()))
        ))
    }
}

impl Reading<'_> {
    /// Adds an argument under the service's name for it, or the nearest that is free and legal.
    fn add(&mut self, name: &str, place: &str, schema: &Value, about: &Value) -> Result<String, String> {
        let legal = name.replace(|c: char| !is_legal_argument(c.encode_utf8(&mut [0; 4])), "_");
        let mut argument = if is_legal_argument(name) {
            name.into()
        } else {
            json::clip(legal.trim_matches('_'), 56).to_owned()
        };
        while argument.is_empty() || self.properties.contains_key(&argument) {
            argument += &format!("_{place}");
        }
        let mut schema = self.lifter.lift(schema)?;
        if let (Some(keywords), Some(description)) =
            (schema.as_object_mut(), about.get("description").filter(|text| text.is_string()))
        {
            keywords.insert("description".into(), description.clone());
        }
        self.required.extend((about["required"] == true || place == "path").then(|| json!(argument)));
        self.properties.insert(argument.clone(), schema);
        Ok(argument)
    }

    fn parameter(&mut self, parameter: &Value) -> Result<(), String> {
        let (name, place) = (json::plain(&parameter["name"]), json::plain(&parameter["in"]));
        let is_supported = parameter.get("content").is_none()
            && match place.as_str() {
                "path" => parameter.get("style").is_none_or(|style| style == "simple"),
                other => matches!(other, "query" | "header"),
            };
        if !is_supported && (parameter["required"] == true || place == "path") {
            return Err(format!("The way that it takes the {place} parameter `{name}` is not supported."));
        }
        let is_the_key = place == "query"
            && self.http.auth.as_ref().is_some_and(|auth| auth.query.as_ref() == Some(&name));
        if !is_supported
            || is_the_key
            || place == "header" && (self.http.sets_header(&name) || name.eq_ignore_ascii_case("accept"))
        {
            return Ok(());
        }

        let argument = self.add(&name, &place, &parameter["schema"], parameter)?;
        let place = match place.as_str() {
            "path" => {
                self.http.url = self.http.url.replace(&format!("{{{name}}}"), &format!("{{{argument}}}"));
                return Ok(());
            }
            "query" => Place::Query,
            _ => Place::Header,
        };
        let name = (name != argument).then_some(name);
        self.http.parameters.insert(argument, Parameter { place, name, style: style(parameter) });
        Ok(())
    }

    fn body(&mut self, document: &Value, body: &Value) -> Result<(), String> {
        let Some(content) = body["content"].as_object().filter(|content| !content.is_empty()) else {
            return Ok(());
        };
        let offered = |test: fn(&str) -> bool| {
            content.iter().find(|(kind, _)| test(kind.split(';').next().unwrap_or_default().trim()))
        };
        let as_json = offered(|kind| matches!(kind, "application/json" | "*/*"))
            .or_else(|| offered(|kind| kind.ends_with("+json")));
        let (kind, media) =
            as_json.or_else(|| offered(|kind| kind == "application/x-www-form-urlencoded")).ok_or_else(
                || format!("Its body is {}. Only JSON and forms are supported.", listed(content.keys())),
            )?;
        let is_form = as_json.is_none();
        let object = parts(document, &media["schema"]);
        let fields: Vec<_> =
            object.iter().filter_map(|part| part["properties"].as_object()).flatten().collect();
        if is_form && fields.is_empty() && object.iter().any(|part| part["additionalProperties"] == false) {
            return Ok(());
        }
        self.http.body = if is_form { BodyFormat::Form } else { BodyFormat::Json };
        if kind.contains("+json") && !kind.contains('*') {
            self.http.headers.insert("Content-Type".into(), kind.clone());
        }

        let is_plain =
            |part: &&Value| ["oneOf", "anyOf", "not", "if"].iter().all(|keyword| part.get(keyword).is_none());
        let is_free =
            |(name, _): &(&String, &Value)| is_legal_argument(name) && !self.properties.contains_key(*name);
        if fields.is_empty()
            || self.http.method == HttpMethod::Delete
            || !object.iter().all(is_plain)
            || !fields.iter().all(is_free)
        {
            self.http.body_argument = Some(self.add("body", "body", &media["schema"], body)?);
            return Ok(());
        }

        // The body's fields become arguments of their own, where policy and fixed arguments reach them.
        let is_writable =
            |name: &str| fields.iter().all(|(other, schema)| *other != name || schema["readOnly"] != true);
        for (name, schema) in fields.iter().filter(|(name, _)| is_writable(name)) {
            let lifted = self.lifter.lift(schema)?;
            let both = self.properties.get(*name).map(|first| json!({"allOf": [first, lifted]}));
            self.properties.insert((*name).clone(), both.unwrap_or(lifted));
            if let Some(encoding) = media["encoding"].get(name).filter(|_| is_form) {
                self.http.parameters.insert(
                    (*name).clone(),
                    Parameter { place: Place::Body, name: None, style: style(encoding) },
                );
            }
        }
        for name in object.iter().filter_map(|part| part["required"].as_array()).flatten() {
            if name.as_str().is_some_and(|name| self.properties.contains_key(name))
                && !self.required.contains(name)
            {
                self.required.push(name.clone());
            }
        }
        if let Some(others) = object.iter().find_map(|part| part.get("additionalProperties")) {
            self.others = self.lifter.lift(others)?;
        }
        Ok(())
    }
}

fn style(parameter: &Value) -> Style {
    let named = parameter["style"].as_str().unwrap_or("form");
    match (named, parameter["explode"].as_bool().unwrap_or(named == "form")) {
        ("deepObject", _) => Style::Indexed,
        (_, true) => Style::Spread,
        ("spaceDelimited", _) => Style::Space,
        ("pipeDelimited", _) => Style::Pipe,
        _ => Style::Comma,
    }
}

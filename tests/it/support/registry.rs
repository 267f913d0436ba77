//! A ClawHub registry, with the habits of the real one that a careless client trips over.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Nothing can listen on port 0. Servers get this in place of the real registry's address.
pub const NO_REGISTRY: &str = "http://127.0.0.1:0";
pub const TIDES: &str = "---\nname: tides\ndescription: Tide tables.\n---\nSee references/ports.md.";
const CARD: &str = "skill-card.md";

#[derive(Clone, Default)]
pub struct Release {
    pub owner: String,
    pub slug: String,
    pub version: String,
    pub files: Vec<(String, Vec<u8>)>,
    /// Of the security review.
    pub status: &'static str,
    pub has_card: bool,
    /// Sent by `/download` in place of an honest archive.
    pub archive: Option<Vec<u8>>,
    /// Makes it a Skill that is kept on GitHub, which has no versions.
    pub hand_off: Option<Value>,
    pub former_slug: Option<String>,
}

impl Release {
    /// `reference` is `owner/slug`.
    pub fn new(reference: &str, version: &str, files: &[(&str, &str)]) -> Self {
        let (owner, slug) = reference.split_once('/').unwrap();
        Self {
            owner: owner.into(),
            slug: slug.into(),
            version: version.into(),
            files: files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().into())).collect(),
            status: "clean",
            has_card: true,
            ..Self::default()
        }
    }

    pub fn tides(version: &str) -> Self {
        let ports = format!("Brest, as of {version}.\r\n");
        Self::new("ana/tides", version, &[("SKILL.md", TIDES), ("references/ports.md", &ports)])
    }

    /// For the tests' paths, lowercase order is the registry's.
    pub fn hash(&self, line: impl Fn(&str, &[u8]) -> String) -> String {
        let mut files = self.files.clone();
        files.sort_by_key(|(path, _)| path.to_lowercase());
        sha256(files.iter().map(|(path, bytes)| line(path, bytes)).collect::<Vec<_>>().join("\n"))
    }

    pub fn fingerprint(&self) -> String {
        self.hash(|path, bytes| format!("{path}:{}", sha256(bytes)))
    }

    fn served(&self) -> Vec<(String, Vec<u8>)> {
        self.files.iter().cloned().chain(self.has_card.then(|| (CARD.into(), b"# Card".into()))).collect()
    }

    fn listed(&self) -> Value {
        let entry = |(path, bytes): (String, Vec<u8>)| json!({"path": path, "size": bytes.len(), "sha256": sha256(bytes)});
        self.served().into_iter().map(entry).collect()
    }

    fn skill(&self) -> Value {
        json!({"slug": self.slug, "displayName": "A Skill", "summary": "From the registry.", "tags": {}, "stats": {"downloads": 7754}, "createdAt": 1, "updatedAt": 2})
    }

    fn about(&self) -> Value {
        json!({"version": self.version, "createdAt": 1_700_000_000_000_i64, "changelog": ""})
    }

    fn verdict(&self) -> Value {
        let reasons =
            [(!self.has_card, "card.missing"), (self.status != "clean", "security.status_not_clean")];
        let reasons: Vec<_> = reasons.iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason).collect();
        json!({
            "schema": "clawhub.skill.verify.v1", "ok": reasons.is_empty(), "reasons": reasons,
            "decision": if reasons.is_empty() { "pass" } else { "fail" },
            "slug": self.slug, "displayName": "A Skill", "pageUrl": "", "version": self.version,
            "publisherHandle": self.owner, "publisherDisplayName": null, "publisherProfileUrl": null,
            "resolvedFrom": "version", "tag": null, "createdAt": 1, "card": {}, "provenance": {},
            "artifact": {"sourceFingerprint": self.fingerprint(), "bundleFingerprints": [], "files": self.listed()},
            "security": {"status": self.status, "passed": self.status == "clean"}, "signature": {"status": "unsigned"},
        })
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn zip(files: &[(String, Vec<u8>)], link: Option<&str>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    if let Some(path) = link {
        zip.add_symlink(path, "SKILL.md", SimpleFileOptions::default()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[derive(Default)]
struct Shelf {
    releases: Vec<Release>,
    outage: Option<u16>,
    downloads: usize,
}

#[derive(Clone)]
pub struct Registry {
    pub url: String,
    shelf: Arc<Mutex<Shelf>>,
}

impl Registry {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let registry =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), shelf: Arc::default() };
        let router = Router::new().fallback(handle).with_state(registry.shelf.clone());
        tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        registry
    }

    /// It becomes the latest, and replaces any release of the same version.
    pub fn publish(&self, new: Release) {
        let releases = &mut self.shelf.lock().unwrap().releases;
        releases.retain(|old| (&old.owner, &old.slug, &old.version) != (&new.owner, &new.slug, &new.version));
        releases.insert(0, new);
    }

    pub fn answer_only(&self, status: u16) {
        self.shelf.lock().unwrap().outage = Some(status);
    }

    pub fn downloads(&self) -> usize {
        self.shelf.lock().unwrap().downloads
    }
}

type Parameters = BTreeMap<String, String>;

async fn handle(
    State(shelf): State<Arc<Mutex<Shelf>>>,
    uri: Uri,
    Query(query): Query<Parameters>,
) -> Response {
    let mut shelf = shelf.lock().unwrap();
    let route: Vec<_> = uri.path().split('/').skip(1).collect();
    let answer = match (shelf.outage, &route[..]) {
        (Some(status), _) => Err(status),
        (_, ["api", "v1", route @ ..]) => shelf.answer(route, &query),
        _ => Err(404),
    };
    answer.unwrap_or_else(|status| {
        (StatusCode::from_u16(status).unwrap(), [("retry-after", "7")], "No, clh_internal").into_response()
    })
}

impl Shelf {
    fn answer(&mut self, route: &[&str], query: &Parameters) -> Result<Response, u16> {
        let given = |name: &str| query.get(name).map(String::as_str);
        let mut latest: Vec<&Release> = self.releases.iter().collect();
        latest.sort_by_key(|it| (&it.slug, &it.owner));
        latest.dedup_by_key(|it| (&it.slug, &it.owner));
        let (slug, rest) = match route {
            ["search"] if given("limit").is_some_and(|limit| limit.parse::<u32>().unwrap() > 100) => {
                return Err(400);
            }
            ["search"] => return Ok(search(&latest, given("q").ok_or(400_u16)?)),
            ["skills"] => return page(latest.iter().map(|it| it.skill()).collect(), query),
            ["skills", slug, rest @ ..] => (*slug, rest),
            ["download"] => (given("slug").ok_or(400_u16)?, route),
            _ => return Err(404),
        };

        let owner = given("ownerHandle").or(given("owner"));
        latest.retain(|it| {
            (it.slug == slug || it.former_slug.as_deref() == Some(slug))
                && owner.is_none_or(|owner| owner == it.owner)
        });
        let newest = match latest[..] {
            [] => return Err(404),
            [one] => one,
            _ if rest == ["download"] => {
                return Ok((StatusCode::CONFLICT, "Ambiguous skill slug").into_response());
            }
            _ => {
                let found = |it: &&Release| json!({"ownerHandle": it.owner, "slug": slug, "ref": format!("@{}/{slug}", it.owner), "url": ""});
                let matches: Value = latest.iter().map(found).collect();
                let body = json!({"code": "AMBIGUOUS_SKILL_SLUG", "message": "Choose.", "slug": slug, "matches": matches});
                return Ok((StatusCode::CONFLICT, Json(body)).into_response());
            }
        };
        let is_version =
            |it: &&Release| (&it.owner, &it.slug) == (&newest.owner, &newest.slug) && it.hand_off.is_none();
        let versions: Vec<_> = self.releases.iter().filter(is_version).collect();
        let find = |version: Option<&str>| {
            versions.iter().find(|it| version.is_none_or(|version| version == it.version)).ok_or(404_u16)
        };
        let body = match rest {
            [] => json!({
                "skill": newest.skill(), "latestVersion": versions.first().map(|it| it.about()), "metadata": null,
                "owner": {"handle": newest.owner},
                "moderation": (newest.status != "clean").then(|| json!({"isSuspicious": true, "isMalwareBlocked": false})),
            }),
            ["versions"] => return page(versions.iter().map(|it| it.about()).collect(), query),
            ["versions", version] => {
                let release = find(Some(version))?;
                let mut about = release.about();
                about["files"] = release.listed();
                json!({"skill": release.skill(), "version": about})
            }
            ["verify"] if given("tag").is_some() && given("version").is_some() => return Err(400),
            ["verify"] if given("tag").is_some_and(|tag| tag != "latest") => return Err(404),
            ["verify"] => find(given("version"))?.verdict(),
            // Here and in `/download`, an unknown `tag` quietly gives the latest version.
            ["file"] => {
                let files = find(given("version"))?.served();
                let (_, bytes) =
                    files.into_iter().find(|(path, _)| Some(&**path) == given("path")).ok_or(404_u16)?;
                return Ok(([("x-content-sha256", sha256(&bytes))], bytes).into_response());
            }
            ["download"] if newest.hand_off.is_some() && given("version").is_none() => json!(newest.hand_off),
            ["download"] => {
                let release = find(given("version"))?;
                self.downloads += 1;
                let meta = json!({"ownerId": "u1", "slug": slug, "version": release.version, "publishedAt": self.downloads});
                let files = [release.served(), vec![("_meta.json".into(), meta.to_string().into())]].concat();
                let archive = release.archive.clone().unwrap_or_else(|| zip(&files, None));
                return Ok(([("content-type", "application/zip")], archive).into_response());
            }
            _ => return Err(404),
        };
        Ok(Json(body).into_response())
    }
}

fn search(latest: &[&Release], words: &str) -> Response {
    let found = latest.iter().filter(|it| it.slug.contains(words)).map(|it| {
        json!({"source": "clawhub", "score": 3.1, "slug": it.slug, "ownerHandle": it.owner, "displayName": "A Skill", "version": null})
    });
    let mirrored = json!({"source": "skills-sh", "score": 1, "slug": "mirrored", "version": null});
    Json(json!({"results": found.chain([mirrored]).collect::<Value>()})).into_response()
}

/// Pages are short, whatever the `limit`. Only a null cursor ends them.
fn page(items: Vec<Value>, query: &Parameters) -> Result<Response, u16> {
    let start: usize = query.get("cursor").map_or(Ok(0), |cursor| cursor.parse()).map_err(|_| 400_u16)?;
    let next = (start + 2 < items.len()).then(|| (start + 2).to_string());
    let items: Value = items.into_iter().skip(start).take(2).collect();
    Ok(Json(json!({"items": items, "nextCursor": next})).into_response())
}

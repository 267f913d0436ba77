//! A World whose Agent has the Skill `browser`, on real Chromium.

use std::process::Stdio;

use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::*;

/// A Chromium of the operator's, for `COUNTERSIGN_BROWSER_URL`. Unlike ours, it can reach loopback by itself.
pub struct Remote {
    pub url: String,
    pub child: Child,
    _profile: TempDir,
}

impl Remote {
    pub async fn start(first_page: &str) -> Option<Self> {
        is_installed("chromium").then_some(())?;
        let profile = tempfile::tempdir().unwrap();
        let child = Command::new("chromium")
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-port=0"])
            .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
            .args([
                "--disable-quic",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ])
            .args([&format!("--user-data-dir={}", profile.path().display()), first_page])
            .envs([("HOME", profile.path()), ("TMPDIR", profile.path())])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let port = eventually("Chromium listens", async || {
            let address = std::fs::read_to_string(profile.path().join("DevToolsActivePort")).ok()?;
            Some(address.split_once('\n')?.0.to_owned())
        });
        Some(Self { url: format!("http://127.0.0.1:{}", port.await), child, _profile: profile })
    }

    pub async fn world(&self, policy: Value) -> World {
        world("COUNTERSIGN_BROWSER_URL", &self.url, policy).await
    }
}

/// The server starts Chromium itself, in the folder. Deleting the folder is what stops it.
pub async fn local(policy: Value) -> Option<(World, TempDir)> {
    is_installed("chromium").then_some(())?;
    let folder = tempfile::tempdir().unwrap();
    Some((world("TMPDIR", folder.path().to_str().unwrap(), policy).await, folder))
}

/// The shop is the site, and the only one that the source policy allows.
pub async fn world(variable: &str, value: &str, policy: Value) -> World {
    let world = World::working(|setup| {
        setup.policy = policy;
        setup.env.push((variable.into(), value.into()));
    })
    .await;
    bind(&world, "browser", json!({})).await;
    save_source_policy(&world, json!({"allowed": [whole(&world.shop)]})).await;
    world
}

pub fn browse(action: &str, arguments: Value) -> Turn {
    Turn::call(format!("browser__{action}"), arguments)
}

pub fn navigate(site: &Shop, path: &str) -> Turn {
    browse("navigate", json!({"url": format!("{}{path}", site.url)}))
}

pub fn click(element: &str) -> Turn {
    browse("click", json!({"ref": element}))
}

/// The cookies that came with each request for this path.
pub fn cookies(site: &Shop, path: &str) -> Vec<String> {
    let requests = site.requests().into_iter().filter(|request| request.path == path);
    requests.map(|mut request| request.headers.remove("cookie").unwrap_or_default()).collect()
}

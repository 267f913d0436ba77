//! Other people's programs, from `tests/peers`. `.ci/run` installs them.

use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::PATIENCE;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers");

/// With none of the developer's settings.
fn command(program: &str, is_installed: bool, remedy: &str) -> Option<Command> {
    if !is_installed {
        assert!(std::env::var_os("CI").is_none(), "CI must run `{remedy}`");
        eprintln!("skipped: it needs `{remedy}`");
        return None;
    }
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.current_dir(FOLDER).stdin(Stdio::null()).kill_on_drop(true);
    Some(command)
}

pub fn node(script: &str) -> Option<Command> {
    let mut node =
        command("node", Path::new(FOLDER).join("node_modules").exists(), "npm ci --prefix tests/peers")?;
    node.arg(script);
    Some(node)
}

pub async fn python(script: &str) -> Option<Command> {
    let probe =
        Command::new("python3").args(["-c", "import fastapi, uvicorn, python_multipart"]).output().await;
    let is_installed = probe.is_ok_and(|probe| probe.status.success());
    let mut python = command("python3", is_installed, "pip install -r tests/peers/requirements.txt")?;
    python.args(["-u", "-B", script]);
    Some(python)
}

/// A server that prints `listening on URL`. Killed on drop.
pub struct Peer {
    pub url: String,
    _child: Child,
}

impl Peer {
    pub async fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = loop {
            let line = tokio::time::timeout(PATIENCE, lines.next_line()).await.unwrap().unwrap();
            if let Some(url) = line.expect("the peer did not start").strip_prefix("listening on ") {
                break url.to_owned();
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        Self { url, _child: child }
    }
}

//! Reads what a person types, or a script pipes in.

use std::io::{IsTerminal, Read};

use anyhow::Result;
use nix::sys::termios::{self, FlushArg};

use super::exit::bad_input;
use crate::domain::{document, limits};

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal()
}

/// None at the end of the input.
pub async fn line(prompt: &str) -> Result<Option<String>> {
    if is_interactive() {
        eprint!("{prompt}");
    }
    let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().transpose()).await??;
    Ok(line.map(|line| line.trim_start_matches('\u{feff}').trim().into()))
}

/// In lower case. Whatever was typed before the question is no answer to it.
pub async fn answer(question: &str) -> Result<String> {
    termios::tcflush(std::io::stdin(), FlushArg::TCIFLUSH).ok();
    Ok(line(question).await?.unwrap_or_default().to_ascii_lowercase())
}

pub async fn confirm(question: &str) -> Result<bool> {
    Ok(matches!(answer(&format!("{question} [y/N] ")).await?.as_str(), "y" | "yes"))
}

pub fn all_input() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(limits::REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::REQUEST_BYTES {
        return Err(bad_input(format!("standard input passes the limit of {} bytes", limits::REQUEST_BYTES)));
    }
    Ok(document::text(&bytes)?.into())
}

/// Asked for without an echo, or else the next line of standard input.
pub fn secret(name: &str) -> Result<String> {
    let typed = match is_interactive() {
        true => Some(rpassword::prompt_password(format!("{name} (hidden): "))?),
        false => std::io::stdin().lines().next().transpose()?,
    };
    let typed = typed.map(|line| line.trim_start_matches('\u{feff}').to_owned());
    typed
        .filter(|line| !line.is_empty())
        .ok_or_else(|| bad_input(format!("{name} is missing: give it as a line of standard input")))
}

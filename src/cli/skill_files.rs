//! A Skill on disk: packing one to send, and writing one out.

use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::client::{Client, text};
use super::exit::bad_input;
use crate::cli::client::query;
use crate::domain::catalog::manifest::check_path;
use crate::domain::catalog::skill_folder::ENTRY;
use crate::domain::common::names::{check_count, check_size};
use crate::domain::common::{document, limits};

/// Refuses a file past `most_bytes` without reading it.
pub fn read(file: &Path, most_bytes: usize) -> Result<Vec<u8>> {
    let unreadable = |error| bad_input(format!("cannot read {}: {error}", file.display()));
    check_size(&file.to_string_lossy(), file.metadata().map_err(unreadable)?.len() as usize, most_bytes)?;
    std::fs::read(file).map_err(unreadable)
}

/// YAML or JSON.
pub fn read_document<T: serde::de::DeserializeOwned>(file: &Path) -> Result<T> {
    document::from_yaml(&read_text(file, limits::REQUEST_BYTES)?).with_context(|| file.display().to_string())
}

pub fn read_text(file: &Path, most_bytes: usize) -> Result<String> {
    Ok(document::text(&read(file, most_bytes)?).with_context(|| file.display().to_string())?.into())
}

/// The request that registers a folder, a zip, a `SKILL.md` or a manifest.
pub fn registration(
    api: &Client,
    path: &Path,
    source: Option<&str>,
    dry_run: bool,
) -> Result<RequestBuilder> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let (media_type, body) = match extension.to_str() {
        _ if path.is_dir() => ("application/zip", pack(path)?),
        Some("zip") => ("application/zip", read(path, limits::REQUEST_BYTES)?),
        Some("md") => ("text/markdown", read(path, limits::REQUEST_BYTES)?),
        _ => ("application/yaml", read(path, limits::REQUEST_BYTES)?),
    };
    let options = query(&[("source", source), ("dry_run", Some(&dry_run.to_string()))]);
    Ok(api.request(Method::POST, &format!("/skills?{options}")).header("content-type", media_type).body(body))
}

/// Leaves out hidden files, such as `.env` and `.git`, and refuses links, which could lead anywhere.
fn pack(folder: &Path) -> Result<Vec<u8>> {
    let folder = folder.canonicalize()?;
    let (mut zip, mut unvisited, mut files, mut bytes) =
        (ZipWriter::new(Cursor::new(Vec::new())), vec![folder.clone()], 0, 0);
    while let Some(path) = unvisited.pop() {
        if path.is_symlink() {
            return Err(bad_input(format!("{} is a link. Put the file itself there", path.display())));
        } else if path.is_dir() {
            let entries = path.read_dir()?.collect::<Result<Vec<_>, _>>()?;
            unvisited.extend(
                entries
                    .iter()
                    .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
                    .map(|entry| entry.path()),
            );
        } else {
            let content = read(&path, limits::SKILL_FOLDER_BYTES)?;
            (files, bytes) = (files + 1, bytes + content.len());
            check_count("the folder", files, limits::FILES_PER_SKILL + 1)?;
            check_size("the folder", bytes, limits::SKILL_FOLDER_BYTES)?;
            zip.start_file(
                path.strip_prefix(folder.parent().unwrap_or(&folder))?.to_string_lossy(),
                SimpleFileOptions::default(),
            )?;
            zip.write_all(&content)?;
        }
    }
    Ok(zip.finish()?.into_inner())
}

/// What `skill add` would take to make this Skill again.
pub fn manifest(skill: &Value) -> Value {
    let parts = ["id", "description", "instructions", "files", "credentials", "actions"];
    parts
        .into_iter()
        .map(|part| (part, skill[part].clone()))
        .filter(|(_, value)| !value.is_null() && *value != json!({}))
        .collect()
}

pub fn write_folder(skill: &Value, folder: &Path) -> Result<()> {
    let of = |files: &Value| files.as_object().cloned().unwrap_or_default();
    let mut files = vec![(ENTRY.to_owned(), text(&skill["folder"]["entry"]).as_bytes().to_vec())];
    files.extend(of(&skill["files"]).into_iter().map(|(path, content)| (path, text(&content).into())));
    for (path, content) in of(&skill["folder"]["binary_files"]) {
        files.push((path, STANDARD.decode(text(&content))?));
    }
    for (path, content) in files {
        check_path(&path)?;
        let file = folder.join(path);
        std::fs::create_dir_all(file.parent().unwrap_or(folder))?;
        std::fs::write(&file, content).with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}

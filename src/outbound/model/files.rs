//! The content of the files that one request shows.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::domain::common::json;
use crate::domain::deployment::profile::FileKind;
use crate::domain::session::attachment::Shown;

/// By the place of their entry, and their id.
#[derive(Default)]
pub struct Files(BTreeMap<(usize, String), Content>);

pub static NO_FILES: Files = Files(BTreeMap::new());

pub enum Content {
    /// Ready to follow the user's words.
    Text(String),
    Media(Media),
}

pub struct Media {
    pub is_image: bool,
    pub name: String,
    pub media_type: String,
    pub base64: String,
}

impl Media {
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

impl Files {
    pub fn add(&mut self, at: usize, file: &Shown, bytes: &[u8]) {
        let content = match file.kind {
            FileKind::Text => text(file, &encoding_rs::UTF_8.decode(bytes).0),
            _ => media(file, STANDARD.encode(bytes)),
        };
        self.0.insert((at, file.id.clone()), content);
    }

    /// For a request that is shown to a person.
    pub fn add_stand_in(&mut self, at: usize, file: &Shown) {
        let stand_in = format!("(the content of {})", file.id);
        let content = match file.kind {
            FileKind::Text => text(&Shown { bytes: usize::MAX, ..file.clone() }, &stand_in),
            _ => media(file, stand_in),
        };
        self.0.insert((at, file.id.clone()), content);
    }

    pub(super) fn get(&self, at: usize, file: &Shown) -> Option<&Content> {
        self.0.get(&(at, file.id.clone()))
    }
}

fn media(file: &Shown, base64: String) -> Content {
    Content::Media(Media {
        is_image: file.kind == FileKind::Image,
        name: file.name.clone(),
        media_type: file.media_type.clone(),
        base64,
    })
}

fn text(file: &Shown, whole: &str) -> Content {
    let start = json::clip(whole, file.bytes);
    let cut = (start.len() < whole.len())
        .then(|| format!("\n[Cut: this is the first {} of {} bytes.]", start.len(), whole.len()));
    // So that the file cannot pass the rest of itself off as the user's words.
    let start = start.replace("</attachment", "<\\/attachment");
    Content::Text(format!(
        "\n\n<attachment id=\"{}\">\n{start}\n</attachment>{}",
        file.id,
        cut.unwrap_or_default()
    ))
}

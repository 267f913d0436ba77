//! Images and PDFs in a request, checked as providers check them, and samples that pass.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use tiny_skia::{Color, Pixmap};

use super::format::{Checked, require, text};

pub const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/gif", "image/webp"];
pub const PDF_TYPE: &[&str] = &["application/pdf"];

pub const PDF: &[u8] = b"%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 72 72]>> endobj
trailer <</Root 1 0 R>>
%%EOF
";

/// A small grey square.
pub fn png(shade: u8) -> Vec<u8> {
    let mut picture = Pixmap::new(8, 8).unwrap();
    picture.fill(Color::from_rgba8(shade, shade, shade, 255));
    picture.encode_png().unwrap()
}

#[derive(Clone, PartialEq)]
pub struct File {
    pub media_type: String,
    pub bytes: Vec<u8>,
    /// Only PDFs have one, and not in Gemini's format.
    pub name: Option<String>,
    /// The call whose result it is inside. Chat Completions and Gemini carry files only beside results.
    pub call_id: Option<String>,
}

impl std::fmt::Debug for File {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(to, "{} of {} bytes", self.media_type, self.bytes.len())
    }
}

impl File {
    pub(super) fn decode(media_type: &str, base64: &str, supported: &[&str]) -> Checked<Self> {
        require(supported.contains(&media_type), format!("Unsupported MIME type: {media_type}"))?;
        let bytes = STANDARD.decode(base64).map_err(|_| "The file's data is not valid base64.")?;
        let (kind, is_sound) = match bytes.as_slice() {
            [0x89, b'P', b'N', b'G', ..] => ("image/png", Pixmap::decode_png(&bytes).is_ok()),
            [0xff, 0xd8, 0xff, ..] => ("image/jpeg", true),
            [b'G', b'I', b'F', b'8', ..] => ("image/gif", true),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ("image/webp", true),
            [b'%', b'P', b'D', b'F', ..] => ("application/pdf", true),
            _ => ("something else", false),
        };
        require(
            kind == media_type,
            format!("The file was given as {media_type}, but appears to be {kind}."),
        )?;
        require(is_sound, "Could not process image")?;
        Ok(Self { media_type: media_type.into(), bytes, name: None, call_id: None })
    }

    pub(super) fn from_data_url(object: &Value, field: &str, supported: &[&str]) -> Checked<Self> {
        let url = text(object, field)?;
        let parts = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
        let (media_type, base64) = parts.ok_or(format!("`{field}` must be a base64-encoded data URL."))?;
        Self::decode(media_type, base64, supported)
    }

    /// A PDF, in either of OpenAI's formats.
    pub(super) fn from_file_data(object: &Value) -> Checked<Self> {
        let name = Some(text(object, "filename")?);
        Ok(Self { name, ..Self::from_data_url(object, "file_data", PDF_TYPE)? })
    }

    /// The longer side of a PNG.
    pub(super) fn pixels(&self) -> Option<u32> {
        let side = |at: usize| u32::from_be_bytes(self.bytes[at..at + 4].try_into().unwrap());
        (self.media_type == "image/png").then(|| side(16).max(side(20)))
    }
}

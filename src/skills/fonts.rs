//! The fonts in the binary, so that a document or a chart looks the same on every machine.

use std::sync::LazyLock;

use rustybuzz::{GlyphBuffer, UnicodeBuffer};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Face {
    Regular,
    Bold,
    Italic,
    BoldItalic,
    Mono,
    /// Has the arrows, marks and symbols that the others lack.
    Fallback,
}

static PARSED: LazyLock<[rustybuzz::Face<'static>; 6]> = LazyLock::new(|| {
    Face::ALL.map(|face| rustybuzz::Face::from_slice(face.bytes(), 0).expect("a font in the binary is valid"))
});

impl Face {
    pub const ALL: [Self; 6] =
        [Self::Regular, Self::Bold, Self::Italic, Self::BoldItalic, Self::Mono, Self::Fallback];

    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::Regular => notosans::REGULAR_TTF,
            Self::Bold => notosans::BOLD_TTF,
            Self::Italic => notosans::ITALIC_TTF,
            Self::BoldItalic => notosans::BOLD_ITALIC_TTF,
            Self::Mono => dejavu::sans_mono::regular(),
            Self::Fallback => dejavu::sans::regular(),
        }
    }

    pub fn parsed(self) -> &'static rustybuzz::Face<'static> {
        &PARSED[self as usize]
    }

    /// The face to draw a character in. None if no font has it.
    pub fn having(self, c: char) -> Option<Self> {
        [self, Self::Fallback].into_iter().find(|face| face.parsed().glyph_index(c).is_some())
    }

    pub fn scale(self, size: f32) -> f32 {
        size / self.parsed().units_per_em() as f32
    }

    /// Without kerning, which only ever tightens a line.
    pub fn width(self, text: &str, size: f32) -> f32 {
        let advance = |c: char| {
            let face = self.having(c).unwrap_or(self);
            f32::from(
                face.parsed()
                    .glyph_hor_advance(face.parsed().glyph_index(c).unwrap_or_default())
                    .unwrap_or(0),
            ) * face.scale(size)
        };
        text.chars().map(advance).sum()
    }

    /// The text in stretches of one face each, with their glyphs.
    pub fn shape(self, text: &str) -> Vec<(Self, String, GlyphBuffer)> {
        let (chars, face_of) = (text.chars().collect::<Vec<_>>(), |c: &char| self.having(*c).unwrap_or(self));
        let stretches = chars.chunk_by(|a, b| face_of(a) == face_of(b)).map(|stretch| {
            let (face, text, mut buffer) =
                (face_of(&stretch[0]), stretch.iter().collect::<String>(), UnicodeBuffer::new());
            buffer.push_str(&text);
            (face, text, rustybuzz::shape(face.parsed(), &[], buffer))
        });
        stretches.collect()
    }
}

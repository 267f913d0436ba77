//! Breaks styled text into lines that fit.

use super::blocks::{Spans, Style};
use crate::skills::fonts::Face;

#[derive(Clone, Default)]
pub struct Line {
    pub spans: Spans,
    pub width: f32,
}

impl Style {
    pub fn font(&self, size: f32) -> (Face, f32) {
        match (self.code, self.bold, self.italic) {
            (true, ..) => (Face::Mono, size * 0.88),
            (_, true, true) => (Face::BoldItalic, size),
            (_, true, _) => (Face::Bold, size),
            (_, _, true) => (Face::Italic, size),
            _ => (Face::Regular, size),
        }
    }
}

pub fn plain(text: &str, style: Style) -> Spans {
    vec![(text.into(), style)]
}

pub fn bold(spans: &Spans) -> Spans {
    spans.iter().map(|(text, style)| (text.clone(), Style { bold: true, ..style.clone() })).collect()
}

type Letter<'a> = (char, &'a Style, f32);

fn letters(spans: &Spans, size: f32) -> Vec<Letter<'_>> {
    let each = spans.iter().flat_map(|(text, style)| {
        let (face, size) = style.font(size);
        text.chars().filter(|c| *c == '\n' || *c == '\t' || !c.is_control()).map(move |c| {
            let c = if c == '\t' { ' ' } else { c };
            (c, style, if c == '\n' { 0.0 } else { face.width(c.encode_utf8(&mut [0; 4]), size) })
        })
    });
    each.collect()
}

fn width(letters: &[Letter]) -> f32 {
    letters.iter().map(|(_, _, width)| width).sum()
}

/// The width of its longest word, and of its longest line if nothing were wrapped.
pub fn measure(spans: &Spans, size: f32) -> (f32, f32) {
    let letters = letters(spans, size);
    let longest =
        |breaks: &[char]| letters.split(|(c, ..)| breaks.contains(c)).map(width).fold(0.0, f32::max);
    (longest(&[' ', '\n']), longest(&['\n']))
}

/// Breaks after spaces and hyphens, and within a word only if it is wider than a line.
pub fn wrap(spans: &Spans, size: f32, room: f32) -> Vec<Line> {
    let (letters, mut lines) = (letters(spans, size), Vec::new());
    for mut rest in letters.split(|(c, ..)| *c == '\n') {
        loop {
            let mut used = 0.0;
            let fits = rest
                .iter()
                .take_while(|(_, _, width)| {
                    used += width;
                    used <= room + 0.01
                })
                .count();
            let at_a_gap = || {
                rest[..=fits]
                    .iter()
                    .enumerate()
                    .rposition(|(at, (c, ..))| *c == ' ' || *c == '-' && at < fits)
                    .map(|at| at + 1)
            };
            let (taken, left) =
                rest.split_at(if fits == rest.len() { fits } else { at_a_gap().unwrap_or(fits.max(1)) });
            let shown = &taken[..taken.iter().rposition(|(c, ..)| *c != ' ').map_or(0, |at| at + 1)];
            let spans = shown
                .chunk_by(|a, b| a.1 == b.1)
                .map(|same| (same.iter().map(|(c, ..)| c).collect(), same[0].1.clone()));
            lines.push(Line { spans: spans.collect(), width: width(shown) });
            rest = left;
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

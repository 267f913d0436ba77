//! The few things that a chart draws.

use rustybuzz::ttf_parser::{GlyphId, OutlineBuilder};
use tiny_skia::{Color, FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};

use crate::skills::fonts::Face;

pub type Rgb = [u8; 3];

pub struct Canvas(Pixmap);

#[derive(Clone, Copy)]
pub struct Pen {
    pub face: Face,
    pub size: f32,
    pub colour: Rgb,
}

impl Pen {
    pub fn width(self, text: &str) -> f32 {
        self.face.width(text, self.size)
    }

    pub fn shorten(self, text: &str, room: f32) -> String {
        let mut shown: String =
            text.chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect();
        if self.width(&shown) <= room {
            return shown;
        }
        while self.width(&shown) + self.size > room && shown.pop().is_some() {}
        shown + "…"
    }
}

fn paint([red, green, blue]: Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}

impl Canvas {
    pub fn new(width: f32, height: f32) -> Option<Self> {
        let mut pixels = Pixmap::new(width as u32, height as u32)?;
        pixels.fill(Color::WHITE);
        Some(Self(pixels))
    }

    pub fn png(&self) -> Option<Vec<u8>> {
        self.0.encode_png().ok()
    }

    fn fill(&mut self, path: PathBuilder, colour: Rgb, transform: Transform) {
        if let Some(path) = path.finish() {
            self.0.fill_path(&path, &paint(colour), FillRule::Winding, transform, None);
        }
    }

    pub fn rectangle(&mut self, (x1, y1): (f32, f32), (x2, y2): (f32, f32), colour: Rgb) {
        let mut path = PathBuilder::new();
        Rect::from_ltrb(x1.min(x2), y1.min(y2), x1.max(x2), y1.max(y2))
            .into_iter()
            .for_each(|rect| path.push_rect(rect));
        self.fill(path, colour, Transform::identity());
    }

    pub fn dot(&mut self, (x, y): (f32, f32), radius: f32, colour: Rgb) {
        let mut path = PathBuilder::new();
        path.push_circle(x, y, radius);
        self.fill(path, colour, Transform::identity());
    }

    pub fn line(&mut self, points: &[(f32, f32)], width: f32, colour: Rgb) {
        let mut path = PathBuilder::new();
        for &(x, y) in points {
            if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        let stroke =
            Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
        if let Some(path) = path.finish() {
            self.0.stroke_path(&path, &paint(colour), &stroke, Transform::identity(), None);
        }
    }

    /// `anchor` is how much of the text comes before the point: 0, a half or 1.
    pub fn text(&mut self, text: &str, (x, y): (f32, f32), anchor: f32, degrees: f32, pen: Pen) {
        let mut along = -anchor * pen.width(text);
        for (face, _, glyphs) in pen.face.shape(text) {
            let scale = face.scale(pen.size);
            for (glyph, place) in glyphs.glyph_infos().iter().zip(glyphs.glyph_positions()) {
                let mut outline = Outline(PathBuilder::new());
                face.parsed().outline_glyph(GlyphId(glyph.glyph_id as u16), &mut outline);
                let placed = Transform::from_translate(x, y)
                    .pre_rotate(degrees)
                    .pre_translate(along, 0.0)
                    .pre_scale(scale, -scale);
                self.fill(
                    outline.0,
                    pen.colour,
                    placed.pre_translate(place.x_offset as f32, place.y_offset as f32),
                );
                along += place.x_advance as f32 * scale;
            }
        }
    }
}

struct Outline(PathBuilder);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

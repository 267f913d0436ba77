//! Writes laid-out pages as a PDF, with its fonts embedded.

use krilla::Document;
use krilla::action::{Action, LinkAction};
use krilla::annotation::{Annotation, LinkAnnotation, Target};
use krilla::color::rgb;
use krilla::geom::{PathBuilder, Point, Rect, Size, Transform};
use krilla::metadata::Metadata;
use krilla::page::PageSettings;
use krilla::paint::Fill;
use krilla::surface::Surface;
use krilla::text::{Font, TextDirection};

use super::layout::{Area, Mark, Rgb};
use crate::skills::fonts::Face;

const LINK: Rgb = [0x0b, 0x5c, 0xc4];

pub fn write(title: &str, (width, height): (f32, f32), pages: Vec<Vec<Mark>>) -> Result<Vec<u8>, String> {
    let failed = || "The PDF could not be written. One of its images may be damaged.".to_owned();
    let fonts = Face::ALL
        .iter()
        .map(|face| Font::new(face.bytes().into(), 0))
        .collect::<Option<Vec<_>>>()
        .ok_or_else(failed)?;
    let mut document = Document::new();
    document.set_metadata(Metadata::new().title(title.into()).creator("Countersign".into()));
    for marks in pages {
        let mut page = document.start_page_with(PageSettings::from_wh(width, height).ok_or_else(failed)?);
        let (mut surface, mut links) = (page.surface(), Vec::new());
        marks.into_iter().for_each(|mark| draw(&mut surface, &fonts, mark, &mut links));
        surface.finish();
        links.into_iter().for_each(|link| page.add_annotation(link));
        page.finish();
    }
    document.finish().map_err(|_| failed())
}

fn dip(surface: &mut Surface, [red, green, blue]: Rgb) {
    surface.set_fill(Some(Fill { paint: rgb::Color::new(red, green, blue).into(), ..Fill::default() }));
}

fn fill(surface: &mut Surface, [x, y, width, height]: Area) {
    let mut path = PathBuilder::new();
    Rect::from_xywh(x, y, width, height).into_iter().for_each(|rect| path.push_rect(rect));
    path.finish().iter().for_each(|path| surface.draw_path(path));
}

fn draw(surface: &mut Surface, fonts: &[Font], mark: Mark, links: &mut Vec<Annotation>) {
    match mark {
        Mark::Fill(area, colour) => {
            dip(surface, colour);
            fill(surface, area);
        }
        Mark::Image([x, y, width, height], image) => {
            let Some(size) = Size::from_wh(width, height) else { return };
            surface.push_transform(&Transform::from_translate(x, y));
            surface.draw_image(image, size);
            surface.pop();
        }
        Mark::Text { mut x, baseline, size, colour, line } => {
            for (text, style) in line.spans {
                let ((face, size), start) = (style.font(size), x);
                dip(surface, if style.link.is_some() { LINK } else { colour });
                for (face, text, glyphs) in face.shape(&text) {
                    surface.draw_text(
                        Point::from_xy(x, baseline),
                        fonts[face as usize].clone(),
                        size,
                        &text,
                        false,
                        TextDirection::Auto,
                    );
                    x += glyphs.glyph_positions().iter().map(|place| place.x_advance as f32).sum::<f32>()
                        * face.scale(size);
                }
                if style.struck {
                    fill(surface, [start, baseline - size * 0.3, x - start, 0.6]);
                }
                if let Some((url, rect)) =
                    style.link.zip(Rect::from_xywh(start, baseline - size, x - start, size * 1.3))
                {
                    links.push(Annotation::new_link(
                        LinkAnnotation::new(rect, Target::Action(Action::Link(LinkAction::new(url)))),
                        None,
                    ));
                }
            }
        }
    }
}

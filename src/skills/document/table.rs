//! Lays a table out, repeating its header on each page.

use pulldown_cmark::Alignment;

use super::blocks::Spans;
use super::layout::{HAIRLINE, INK, LEADING, SHADE, Sheet};
use super::lines::{Line, bold, measure, wrap};

const PADDING: f32 = 5.0;
const MOST_COLUMNS: usize = 16;
/// A row up to this many lines is never split between pages.
const KEPT_LINES: usize = 12;

struct Columns<'a> {
    widths: Vec<f32>,
    alignments: &'a [Alignment],
    size: f32,
}

impl Columns<'_> {
    fn wrap(&self, row: &[Spans]) -> Vec<Vec<Line>> {
        row.iter()
            .zip(&self.widths)
            .map(|(cell, width)| wrap(cell, self.size, width - 2.0 * PADDING))
            .collect()
    }
}

fn height_in_lines(cells: &[Vec<Line>]) -> usize {
    cells.iter().map(Vec::len).max().unwrap_or(1)
}

/// Each column gets its longest word. Narrow ones then get their whole lines, and wide ones wrap.
fn widths(rows: &[Vec<Spans>], count: usize, size: f32, room: f32) -> Vec<f32> {
    let mut needs = vec![(size, size); count];
    for (need, cell) in rows.iter().flat_map(|row| row.iter().enumerate()).filter(|(at, _)| *at < count) {
        let ((word, line), need) = (measure(cell, size), &mut needs[need]);
        *need = (need.0.max(word.min(room / 3.0)), need.1.max(line));
    }
    let room = room - 2.0 * PADDING * count as f32;
    let (least, most) = needs.iter().fold((0.0, 0.0), |sum, need| (sum.0 + need.0, sum.1 + need.1));
    let capped = |cap: f32, (word, line): (f32, f32)| cap.min(line).max(word);
    let fits = |cap: &f32| needs.iter().map(|need| capped(*cap, *need)).sum::<f32>() <= room;
    let cap = (0..=room as u16).map(f32::from).take_while(fits).last().unwrap_or_default();
    let share = |(word, line): &(f32, f32)| {
        if most <= room {
            line * room / most
        } else if least >= room {
            word * room / least
        } else {
            capped(cap, (*word, *line))
        }
    };
    needs.iter().map(|need| share(need) + 2.0 * PADDING).collect()
}

impl Sheet {
    pub fn table(&mut self, alignments: &[Alignment], rows: &[Vec<Spans>]) -> Result<(), String> {
        if alignments.len() > MOST_COLUMNS {
            return Err(format!("A table may have at most {MOST_COLUMNS} columns, to fit the page."));
        }
        let mut rows = rows.to_vec();
        rows.iter_mut().take(1).flatten().for_each(|cell| *cell = bold(cell));
        let size = if alignments.len() > 7 { 7.5 } else { 9.5 };
        let columns = Columns {
            widths: widths(&rows, alignments.len(), size, self.right - self.left),
            alignments,
            size,
        };
        let Some((header, body)) = rows.split_first() else { return Ok(()) };
        let mut header = columns.wrap(header);
        header.iter_mut().for_each(|cell| cell.truncate(KEPT_LINES));
        self.y += PADDING / 2.0;
        self.need((height_in_lines(&header) + 3) as f32 * size * LEADING + 4.0 * PADDING)?;
        self.header(&columns, &header);
        for row in body {
            let cells = columns.wrap(row);
            for start in (0..height_in_lines(&cells)).step_by(KEPT_LINES) {
                let part: Vec<Vec<_>> = cells
                    .iter()
                    .map(|cell| cell.iter().skip(start).take(KEPT_LINES).cloned().collect())
                    .collect();
                if self.need(height_in_lines(&part) as f32 * size * LEADING + 2.0 * PADDING)? {
                    self.header(&columns, &header);
                }
                self.y += if start == 0 { PADDING * 0.8 } else { 0.0 };
                self.cells(&columns, &part);
            }
            self.y += PADDING * 0.8;
            self.band(0.5, HAIRLINE);
        }
        self.y += PADDING;
        Ok(())
    }

    fn header(&mut self, columns: &Columns, cells: &[Vec<Line>]) {
        self.band(height_in_lines(cells) as f32 * columns.size * LEADING + 2.0 * PADDING, SHADE);
        self.y += PADDING;
        self.cells(columns, cells);
        self.y += PADDING;
        self.band(0.75, HAIRLINE);
    }

    fn cells(&mut self, columns: &Columns, cells: &[Vec<Line>]) {
        let (top, mut left) = (self.y, self.left);
        for ((cell, width), alignment) in cells.iter().zip(&columns.widths).zip(columns.alignments) {
            self.y = top;
            for line in cell {
                let before = match alignment {
                    Alignment::Right => 1.0,
                    Alignment::Center => 0.5,
                    _ => 0.0,
                };
                self.line(
                    left + PADDING + before * (width - 2.0 * PADDING - line.width),
                    line.clone(),
                    columns.size,
                    INK,
                );
                self.y += columns.size * LEADING;
            }
            left += width;
        }
        self.y = top + height_in_lines(cells) as f32 * columns.size * LEADING;
    }
}

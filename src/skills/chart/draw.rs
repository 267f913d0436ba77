//! Lays a chart out: title, legend, axes and marks.

use super::axis::Axis;
use super::canvas::{Canvas, Pen, Rgb};
use super::data::{Scale, Table};
use super::{Chart, Kind};
use crate::skills::fonts::Face;

const WIDTH: f32 = 1400.0;
const HEIGHT: f32 = 800.0;
const MARGIN: f32 = 44.0;
const TITLE: Pen = Pen { face: Face::Bold, size: 32.0, colour: [0x1c, 0x24, 0x30] };
const LABEL: Pen = Pen { face: Face::Regular, size: 21.0, colour: [0x4a, 0x54, 0x62] };
const GRID: Rgb = [0xe4, 0xe7, 0xec];
const BASELINE: Rgb = [0x8b, 0x94, 0xa1];
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const SERIES: [Rgb; 8] = [
    [0, 114, 178],
    [230, 159, 0],
    [0, 158, 115],
    [213, 94, 0],
    [86, 180, 233],
    [204, 121, 167],
    [60, 60, 60],
    [200, 190, 40],
];
const SLANT: f32 = 35.0;
const LONGEST_LABEL: f32 = 300.0;

struct Plot {
    x: Axis,
    y: Axis,
    left: f32,
    right: f32,
    top: f32,
    bottom: f32,
}

impl Plot {
    fn at(&self, x: f64, y: f64) -> (f32, f32) {
        (
            self.left + self.x.share(x) * (self.right - self.left),
            self.bottom - self.y.share(y) * (self.bottom - self.top),
        )
    }
}

fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

pub fn png(chart: &Chart, table: &Table) -> Result<Vec<u8>, String> {
    let failed = || "The chart could not be drawn.".to_owned();
    let mut canvas = Canvas::new(WIDTH, HEIGHT).ok_or_else(failed)?;
    let (first, last) = extent(table.rows.iter().map(|(x, _)| *x));
    let mut x = match table.scale {
        Scale::Category => Axis::of_categories(&table.categories),
        Scale::Date => Axis::of_dates(first, last),
        _ => Axis::of_numbers(first, last, table.rows.iter().all(|(x, _)| x.fract() == 0.0)),
    };
    x.ticks.iter_mut().for_each(|(_, label)| *label = LABEL.shorten(label, LONGEST_LABEL));
    // A bar's length only means something from zero.
    let values = table.rows.iter().flat_map(|(_, values)| values.iter().flatten().copied());
    let is_whole = values.clone().all(|value| value.fract() == 0.0);
    let (least, most) = extent(values.chain((chart.kind == Kind::Bar).then_some(0.0)));
    let y = Axis::of_numbers(least, most, is_whole);

    let widest = |axis: &Axis| axis.ticks.iter().map(|(_, label)| LABEL.width(label)).fold(0.0, f32::max);
    // A field's position in a row would say nothing.
    let is_a_name = |field: &&String| field.parse::<u8>().is_err() && *field != "$key";
    let y_label = chart.y_label.as_ref().or(chart.y.first().filter(is_a_name).filter(|_| chart.y.len() == 1));
    let x_label =
        chart.x_label.as_ref().or(Some(&chart.x).filter(is_a_name).filter(|_| table.scale == Scale::Number));
    let (mut left, right) =
        (MARGIN + widest(&y) + if y_label.is_some() { 54.0 } else { 14.0 }, WIDTH - MARGIN - 24.0);
    let every = (x.ticks.len() as f32 * 2.0 * LABEL.size / (right - left)).ceil().max(1.0);
    x.ticks = x.ticks.into_iter().step_by(every as usize).collect();
    let is_slanted = (widest(&x) + 12.0) * x.ticks.len() as f32 > right - left;
    let (rise, run) = SLANT.to_radians().sin_cos();
    if is_slanted {
        left = left.max(widest(&x) * run);
    }
    let under =
        if is_slanted { 24.0 + widest(&x) * rise } else { 34.0 } + if x_label.is_some() { 44.0 } else { 0.0 };
    let plot = Plot {
        x,
        y,
        left,
        right,
        top: if chart.y.len() > 1 { 150.0 } else { 116.0 },
        bottom: HEIGHT - MARGIN - under,
    };

    canvas.text(&TITLE.shorten(&chart.title, WIDTH - 2.0 * MARGIN), (MARGIN, MARGIN + 26.0), 0.0, 0.0, TITLE);
    if let Some(label) = y_label {
        canvas.text(
            &LABEL.shorten(label, plot.bottom - plot.top),
            (MARGIN + 14.0, (plot.top + plot.bottom) / 2.0),
            0.5,
            -90.0,
            LABEL,
        );
    }
    if let Some(label) = x_label {
        canvas.text(
            &LABEL.shorten(label, right - left),
            ((left + right) / 2.0, HEIGHT - MARGIN),
            0.5,
            0.0,
            LABEL,
        );
    }
    if chart.y.len() > 1 {
        legend(&mut canvas, &chart.y);
    }
    axes(&mut canvas, &plot, is_slanted);
    marks(&mut canvas, &plot, chart, table);
    canvas.png().ok_or_else(failed)
}

fn legend(canvas: &mut Canvas, names: &[String]) {
    let mut x = MARGIN;
    for (name, colour) in names.iter().zip(SERIES) {
        let name = LABEL.shorten(name, (WIDTH - 2.0 * MARGIN) / names.len() as f32 - 50.0);
        canvas.dot((x + 8.0, 104.0), 8.0, colour);
        canvas.text(&name, (x + 24.0, 111.0), 0.0, 0.0, LABEL);
        x += 50.0 + LABEL.width(&name);
    }
}

fn axes(canvas: &mut Canvas, plot: &Plot, is_slanted: bool) {
    for (value, label) in &plot.y.ticks {
        let y = plot.at(0.0, *value).1.round();
        canvas.rectangle((plot.left, y), (plot.right, y + 1.0), if *value == 0.0 { BASELINE } else { GRID });
        canvas.text(label, (plot.left - 14.0, y + 7.0), 1.0, 0.0, LABEL);
    }
    let base = plot.bottom.round();
    canvas.rectangle((plot.left, base), (plot.right, base + 1.0), BASELINE);
    for (value, label) in &plot.x.ticks {
        let x = plot.at(*value, 0.0).0.round();
        canvas.rectangle((x, base), (x + 1.0, base + 8.0), BASELINE);
        if is_slanted {
            canvas.text(label, (x + 6.0, base + 26.0), 1.0, -SLANT, LABEL);
        } else {
            canvas.text(label, (x, base + 34.0), 0.5, 0.0, LABEL);
        }
    }
}

fn marks(canvas: &mut Canvas, plot: &Plot, chart: &Chart, table: &Table) {
    let bar = 0.76 / chart.y.len() as f64;
    for (series, colour) in SERIES.into_iter().enumerate().take(chart.y.len()) {
        let values: Vec<_> =
            table.rows.iter().filter_map(|(x, values)| Some((*x, values[series]?))).collect();
        let points: Vec<_> = values.iter().map(|(x, y)| plot.at(*x, *y)).collect();
        match chart.kind {
            Kind::Bar => {
                for (x, y) in values {
                    let start = x - 0.38 + bar * series as f64;
                    canvas.rectangle(plot.at(start, 0.0), plot.at(start + bar * 0.94, y), colour);
                }
            }
            Kind::Scatter => points
                .iter()
                .for_each(|point| canvas.dot(*point, if points.len() > 500 { 3.0 } else { 6.0 }, colour)),
            Kind::Line => {
                canvas.line(&points, 3.5, colour);
                points
                    .iter()
                    .filter(|_| points.len() <= 40)
                    .for_each(|point| canvas.dot(*point, 5.0, colour));
            }
        }
    }
}

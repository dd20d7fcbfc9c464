//! Horizontal bars, which leave room for long names.

use fitwright_core::{Result, bail};

use crate::draw::{
    Anchor, Axis, Canvas, GRID, INK, MARGIN, MUTED, Pen, Px, Text, colour, marker, short_number,
};
use crate::{Picture, check_lengths};

const MOST: usize = 30;
const ROW: f64 = 22.0;
const LENGTH: f64 = 380.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Amounts,
    Ratios,
    /// For values whose distance from zero means nothing.
    Dots,
}

struct Bar<'a> {
    name: &'a str,
    value: f64,
    /// The ends of the whiskers.
    low: f64,
    high: f64,
}

/// A bar for each column, the most important first, with whiskers of `spreads` on either side.
/// The first thirty are shown.
pub fn importances(
    names: &[impl AsRef<str>],
    values: &[f64],
    spreads: Option<&[f64]>,
) -> Result<Picture> {
    let mut bars = collect(names, values, spreads)?;
    bars.sort_by(|a, b| b.value.total_cmp(&a.value));
    Ok(first_of(&bars, "Importances", "importance", Style::Amounts))
}

/// A bar for each of some signed values, such as coefficients, the largest in size first. The
/// first thirty are shown.
pub fn bars(title: &str, axis: &str, names: &[impl AsRef<str>], values: &[f64]) -> Result<Picture> {
    let mut bars = collect(names, values, None)?;
    bars.sort_by(|a, b| b.value.abs().total_cmp(&a.value.abs()));
    Ok(first_of(&bars, title, axis, Style::Amounts))
}

/// A bar from 1 to each ratio, in the order given, on a logarithmic axis: twice as much and half
/// as much are equally long.
pub fn ratios(
    title: &str,
    axis: &str,
    names: &[impl AsRef<str>],
    ratios: &[f64],
) -> Result<Picture> {
    let bars = collect(names, ratios, None)?;
    if let Some(Bar { name, value, .. }) = bars.iter().find(|bar| bar.value <= 0.0) {
        bail!(Data, "a ratio must be positive, but that of `{name}` is {value}");
    }
    Ok(draw(&bars, title, axis, Style::Ratios))
}

/// A dot for each value, the highest first.
pub(crate) fn dots(
    title: &str,
    axis: &str,
    names: &[impl AsRef<str>],
    values: &[f64],
    whiskers: &[(f64, f64)],
) -> Result<Picture> {
    let mut bars = collect(names, values, None)?;
    bars.iter_mut().zip(whiskers).for_each(|(bar, &ends)| (bar.low, bar.high) = ends);
    bars.sort_by(|a, b| b.value.total_cmp(&a.value));
    Ok(first_of(&bars, title, axis, Style::Dots))
}

fn collect<'a>(
    names: &'a [impl AsRef<str>],
    values: &[f64],
    spreads: Option<&[f64]>,
) -> Result<Vec<Bar<'a>>> {
    check_lengths((names.len(), "names"), (values.len(), "values"))?;
    check_lengths((values.len(), "values"), (spreads.unwrap_or(values).len(), "spreads"))?;
    let bar = |k: usize| {
        let (name, value, spread) =
            (names[k].as_ref(), values[k], spreads.map_or(0.0, |s| s[k].abs()));
        if !(value.abs() + spread).is_finite() {
            bail!(Data, "the bar of `{name}` must be finite, but is {value} ± {spread}");
        }
        Ok(Bar { name, value, low: value - spread, high: value + spread })
    };
    (0..names.len()).map(bar).collect()
}

fn first_of(bars: &[Bar<'_>], title: &str, axis: &str, style: Style) -> Picture {
    let caption = (bars.len() > MOST).then(|| format!("The first {MOST} of {}.", bars.len()));
    draw(&bars[..bars.len().min(MOST)], title, axis, style).with_caption(caption)
}

fn draw(bars: &[Bar<'_>], title: &str, axis_title: &str, style: Style) -> Picture {
    let (base, unit) = match style {
        Style::Amounts => (Some(0.0), ""),
        Style::Ratios => (Some(1.0), "×"),
        Style::Dots => (None, ""),
    };
    let ends = bars.iter().flat_map(|bar| [bar.low, bar.value, bar.high]);
    let axis = Axis::around(ends.chain(base), style == Style::Ratios);
    let names: Vec<Text> = bars.iter().map(|bar| Text::new(bar.name).within(260.0)).collect();
    let values: Vec<Text> =
        bars.iter().map(|bar| Text::new(short_number(bar.value, 3) + unit)).collect();
    let (left, bottom) =
        (MARGIN + Text::widest(&names).max(20.0) + 4.0, ROW * bars.len() as f64 + 4.0);
    let right = left + LENGTH + 8.0 + Text::widest(&values).max(20.0);
    let x = |value: f64| left + axis.share(value) * LENGTH;

    let mut canvas = Canvas::default();
    for (share, label) in axis.ticks(LENGTH, |label| label.width() + 14.0) {
        let at = left + share * LENGTH;
        canvas.segment((at, 0.0), (at, bottom), Pen::thin(GRID));
        canvas.text(at, bottom + 12.0, Anchor::Middle, &label.colour(MUTED));
    }
    for (k, &Bar { value, low, high, .. }) in bars.iter().enumerate() {
        let y = 2.0 + ROW * (k as f64 + 0.5);
        let from = base.unwrap_or(value);
        let shape = match style {
            Style::Dots => format!("M{} {y}{}", Px(x(value)), marker(0)),
            _ => Canvas::rectangle(x(from), y - 7.5, x(value) - x(from), 15.0),
        };
        canvas.fill(&shape, colour(usize::from(value < from)), 1.0);
        if high > low {
            canvas.segment((x(low), y), (x(high), y), Pen::thin(INK));
        }
        canvas.text(left - 4.0, y, Anchor::End, &names[k]);
        canvas.text(x(high.max(value).max(from)) + 8.0, y, Anchor::Start, &values[k]);
    }
    if let Some(base) = base {
        canvas.segment((x(base), 0.0), (x(base), bottom), Pen::thin(MUTED));
    }
    canvas.text(
        left + LENGTH / 2.0,
        bottom + 32.0,
        Anchor::Middle,
        &Text::new(axis_title).within(LENGTH),
    );
    Picture::new(title, canvas, right + MARGIN, bottom + 38.0 + MARGIN)
}

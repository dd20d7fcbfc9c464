//! Two axes with their labels, a legend, and the area between them.

use super::{Anchor, Axis, Canvas, FAINT, GRID, MARGIN, MUTED, Pen, Px, Text, colour, marker};
use crate::Picture;

const TOP: f64 = 4.0;
const LEGEND_LINE: f64 = 19.0;

/// What stands beside a name in the legend.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Key {
    Line(Pen),
    Marker(usize),
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub(crate) canvas: Canvas,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) left: f64,
    pub(crate) top: f64,
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// How far the last label of the horizontal axis reaches beyond the area.
    overhang: f64,
}

impl Frame {
    /// Draws the grid and the labels around an area of this size.
    pub(crate) fn new(
        (x, x_title): (Axis, &str),
        (y, y_title): (Axis, &str),
        width: f64,
        height: f64,
    ) -> Self {
        let x_ticks = x.ticks(width, |label| label.width() + 14.0);
        let y_ticks = y.ticks(height, |_| 32.0);
        let reach = |side: fn(f64) -> f64| {
            x_ticks
                .iter()
                .map(|(share, label)| label.width() / 2.0 - side(*share) * width)
                .fold(0.0, f64::max)
        };
        let left = MARGIN
            + (28.0 + Text::widest(y_ticks.iter().map(|tick| &tick.1))).max(reach(|share| share));
        let (left, bottom) = (left.ceil(), TOP + height);
        let mut canvas = Canvas::default();
        for (share, label) in &x_ticks {
            let at = left + share * width;
            canvas.segment((at, TOP), (at, bottom), Pen::thin(GRID));
            canvas.text(at, bottom + 13.0, Anchor::Middle, &label.clone().colour(MUTED));
        }
        for (share, label) in &y_ticks {
            let at = bottom - share * height;
            canvas.segment((left, at), (left + width, at), Pen::thin(GRID));
            canvas.text(left - 6.0, at, Anchor::End, &label.clone().colour(MUTED));
        }
        canvas.text(
            left + width / 2.0,
            bottom + 33.0,
            Anchor::Middle,
            &Text::new(x_title).within(width),
        );
        canvas.text(
            MARGIN + 6.0,
            TOP + height / 2.0,
            Anchor::Middle,
            &Text::new(y_title).within(height).turned(90.0),
        );
        Self { canvas, x, y, left, top: TOP, width, height, overhang: reach(|share| 1.0 - share) }
    }

    /// The place of a point, unless it has none on these axes.
    #[inline]
    pub(crate) fn place(&self, x: f64, y: f64) -> Option<(f64, f64)> {
        let (x, y) = (self.x.share(x), self.y.share(y));
        (x.is_finite() && y.is_finite())
            .then_some((self.left + x * self.width, self.top + (1.0 - y) * self.height))
    }

    pub(crate) fn finish(mut self, title: &str, legend: &[(Key, &str)]) -> Picture {
        let canvas = &mut self.canvas;
        canvas.stroke(
            &Canvas::rectangle(self.left, self.top, self.width, self.height),
            Pen::thin(FAINT),
        );
        let edge = self.left + self.width;
        let (x, mut right) = (edge + 14.0, edge + self.overhang);
        let room = (self.height / LEGEND_LINE) as usize;
        let listed = if legend.len() > room { room - 1 } else { room };
        let y = |line: usize| self.top + (line as f64 + 0.5) * LEGEND_LINE;
        for (line, &(key, name)) in legend.iter().take(listed).enumerate() {
            match key {
                Key::Line(pen) => canvas.segment((x, y(line)), (x + 24.0, y(line)), pen),
                Key::Marker(series) => {
                    let path = format!("M{} {}{}", Px(x + 12.0), Px(y(line)), marker(series));
                    canvas.outlined(&path, colour(series), "#fff");
                }
            }
            let name = Text::new(name).within(220.0);
            canvas.text(x + 30.0, y(line), Anchor::Start, &name);
            right = right.max(x + 30.0 + name.width());
        }
        if legend.len() > listed {
            let more = Text::new(format!("and {} more", legend.len() - listed)).colour(MUTED);
            canvas.text(x, y(listed), Anchor::Start, &more);
            right = right.max(x + more.width());
        }
        Picture::new(title, self.canvas, right + MARGIN, self.top + self.height + 38.0 + MARGIN)
    }
}

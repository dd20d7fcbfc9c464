//! Lines and points on two axes.

use fitwright_core::Result;

use crate::draw::{self, Axis, FAINT, Frame, INK, Key, MUTED, Pen, Px, marker};
use crate::{Picture, check_lengths};

/// A line of no more points than this has a marker on each.
const MOST_MARKERS: usize = 24;

#[derive(Debug, Clone)]
struct Series {
    name: String,
    x: Vec<f64>,
    y: Vec<f64>,
    /// The lower and upper edges of a band.
    band: Option<[Vec<f64>; 2]>,
}

impl Series {
    fn new(name: impl Into<String>, x: &[f64], y: &[f64]) -> Self {
        Self { name: name.into(), x: x.to_vec(), y: y.to_vec(), band: None }
    }
}

/// Lines and points on two axes, for a picture that no function here draws.
///
/// A value that is not finite, or not positive on a logarithmic axis, is left out.
///
/// ```
/// let picture = fitwright_plot::Chart::new("Time to fit", "rows", "seconds")
///     .log_x()
///     .line("forest", &[1e3, 1e4, 1e5], &[0.02, 0.2, 2.4])
///     .draw()?;
/// assert!(picture.to_string().starts_with("<svg"));
/// # Ok::<(), fitwright_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Chart {
    titles: [String; 3],
    is_log: [bool; 2],
    has_dates: bool,
    x_names: Option<Vec<String>>,
    /// Values that both axes must hold.
    shared: Option<Vec<f64>>,
    lines: Vec<Series>,
    background: Vec<Series>,
    points: Option<Series>,
    mark: Option<(String, f64)>,
    level: Option<f64>,
    has_diagonal: bool,
    is_bare: bool,
    caption: Option<String>,
}

impl Chart {
    /// An empty chart with a title, and one for each axis.
    pub fn new(title: impl Into<String>, x: impl Into<String>, y: impl Into<String>) -> Self {
        Self { titles: [title.into(), x.into(), y.into()], ..Self::default() }
    }

    /// Makes the horizontal axis logarithmic.
    pub fn log_x(self) -> Self {
        Self { is_log: [true, self.is_log[1]], ..self }
    }

    /// Whether to label the horizontal axis with dates. Its values are then days, as a table holds
    /// them.
    pub fn dates_x(self, has_dates: bool) -> Self {
        Self { has_dates, ..self }
    }

    /// Makes the vertical axis logarithmic.
    pub fn log_y(self) -> Self {
        Self { is_log: [self.is_log[0], true], ..self }
    }

    /// Adds a line through these points in order of `x`. An empty name keeps it out of the legend.
    pub fn line(mut self, name: impl Into<String>, x: &[f64], y: &[f64]) -> Self {
        self.lines.push(Series::new(name, x, y));
        self
    }

    /// Adds a [`line`](Self::line) in a band that reaches `spread` above and below it.
    pub fn band(self, name: impl Into<String>, x: &[f64], y: &[f64], spread: &[f64]) -> Self {
        // Each edge is as long as `spread`, so that `draw` sees any difference in length.
        let edge = |side: f64| -> Vec<f64> {
            let centres = y.iter().chain(std::iter::repeat(&0.0));
            centres.zip(spread).map(|(y, spread)| y + side * spread).collect()
        };
        self.between(name, x, y, [&edge(-1.0), &edge(1.0)])
    }

    /// Adds a [`line`](Self::line) in a band with these lower and upper edges.
    pub fn between(
        mut self,
        name: impl Into<String>,
        x: &[f64],
        y: &[f64],
        edges: [&[f64]; 2],
    ) -> Self {
        self.lines
            .push(Series { band: Some(edges.map(<[f64]>::to_vec)), ..Series::new(name, x, y) });
        self
    }

    /// Sets the points under the lines. Many points are drawn as squares shaded by their number.
    pub fn points(self, x: &[f64], y: &[f64]) -> Self {
        Self { points: Some(Series::new("", x, y)), ..self }
    }

    /// Sets a vertical line, named in the legend, such as at a chosen setting.
    pub fn mark(self, name: impl Into<String>, x: f64) -> Self {
        Self { mark: Some((name.into(), x)), ..self }
    }

    /// Adds a thin grey line behind the others. Those of one name share an entry in the legend.
    pub(crate) fn background(mut self, name: &str, x: &[f64], y: &[f64]) -> Self {
        self.background.push(Series::new(name, x, y));
        self
    }

    /// Labels the horizontal positions 0, 1 and so on.
    pub(crate) fn x_names(self, names: Vec<String>) -> Self {
        Self { x_names: Some(names), ..self }
    }

    /// Gives both axes one range, which holds these values too.
    pub(crate) fn square(self, held: &[f64]) -> Self {
        Self { shared: Some(held.to_vec()), ..self }
    }

    /// Draws the line on which a [`square`](Self::square) chart's two values are equal.
    pub(crate) fn diagonal(self) -> Self {
        Self { has_diagonal: true, ..self }
    }

    /// Draws a horizontal line.
    pub(crate) fn level(self, y: f64) -> Self {
        Self { level: Some(y), ..self }
    }

    /// Leaves the markers off lines of few points, whose corners are no measurements.
    pub(crate) fn without_markers(self) -> Self {
        Self { is_bare: true, ..self }
    }

    pub(crate) fn caption(self, caption: Option<String>) -> Self {
        Self { caption, ..self }
    }

    /// The picture.
    ///
    /// # Errors
    /// If the lists of a series differ in length.
    pub fn draw(&self) -> Result<Picture> {
        for Series { x, y, band, .. } in self.series() {
            check_lengths((x.len(), "horizontal values"), (y.len(), "vertical values"))?;
            for edge in band.iter().flatten() {
                check_lengths((y.len(), "values"), (edge.len(), "spreads"))?;
            }
        }
        let mut frame = self.frame();
        let cloud_caption = self.points.as_ref().and_then(|p| draw::cloud(&mut frame, &p.x, &p.y));
        for series in &self.background {
            let path = draw::line(&frame, &series.x, &series.y);
            frame.canvas.stroke(&path, Pen::thin(FAINT));
        }
        self.draw_references(&mut frame);
        for (number, series) in self.lines.iter().enumerate() {
            draw_line(&mut frame, series, number, !self.is_bare && series.x.len() <= MOST_MARKERS);
        }
        let lines =
            self.lines.iter().enumerate().map(|(k, line)| (Key::Line(Pen::series(k)), &line.name));
        let background =
            self.background.first().map(|line| (Key::Line(Pen::thin(FAINT)), &line.name));
        let mark = self.mark.as_ref().map(|(name, _)| (Key::Line(Pen::dashed(INK)), name));
        let entries = lines.chain(background).chain(mark).map(|(key, name)| (key, name.as_str()));
        let legend: Vec<_> = entries.filter(|(_, name)| !name.is_empty()).collect();
        Ok(frame
            .finish(&self.titles[0], &legend)
            .with_caption(self.caption.clone().or(cloud_caption)))
    }

    fn series(&self) -> impl Iterator<Item = &Series> {
        self.lines.iter().chain(&self.background).chain(&self.points)
    }

    fn frame(&self) -> Frame {
        let xs = self
            .series()
            .flat_map(|s| s.x.iter().copied())
            .chain(self.mark.iter().map(|mark| mark.1));
        let ys = self
            .series()
            .flat_map(|s| s.y.iter().chain(s.band.iter().flatten().flatten()).copied());
        let ys = ys.chain(self.level);
        let [_, x_title, y_title] = &self.titles;
        if let Some(held) = &self.shared {
            let axis = Axis::around(xs.chain(ys).chain(held.iter().copied()), false);
            return Frame::new((axis.clone(), x_title), (axis, y_title), 340.0, 340.0);
        }
        let x =
            self.x_names.as_deref().map_or_else(|| Axis::around(xs, self.is_log[0]), Axis::named);
        let x = if self.has_dates { x.of_dates() } else { x };
        Frame::new((x, x_title), (Axis::around(ys, self.is_log[1]), y_title), 480.0, 300.0)
    }

    fn draw_references(&self, frame: &mut Frame) {
        let [x0, x1] = [0.0, 1.0].map(|share| frame.x.value(share));
        let [y0, y1] = [0.0, 1.0].map(|share| frame.y.value(share));
        let references = [
            self.has_diagonal.then_some(((x0, y0), (x1, y1), MUTED)),
            self.level.map(|y| ((x0, y), (x1, y), MUTED)),
            self.mark.as_ref().map(|&(_, x)| ((x, y0), (x, y1), INK)),
        ];
        for (from, to, colour) in references.into_iter().flatten() {
            if let Some((from, to)) = frame.place(from.0, from.1).zip(frame.place(to.0, to.1)) {
                frame.canvas.segment(from, to, Pen::dashed(colour));
            }
        }
    }
}

fn draw_line(frame: &mut Frame, series: &Series, number: usize, has_markers: bool) {
    let (Series { x, y, band, .. }, pen) = (series, Pen::series(number));
    if let Some([low, high]) = band {
        // Where the lower edge falls off a logarithmic axis, the band reaches the bottom.
        let low: Vec<f64> =
            low.iter().map(|low| low.clamp(frame.y.value(0.0), f64::INFINITY)).collect();
        let path = draw::band(frame, x, &low, high);
        frame.canvas.fill(&path, pen.colour, 0.18);
    }
    let path = draw::line(frame, x, y);
    frame.canvas.stroke(&path, pen);
    if has_markers {
        let places = x.iter().zip(y).filter_map(|(&x, &y)| frame.place(x, y));
        let path: String =
            places.map(|(x, y)| format!("M{} {}{}", Px(x), Px(y), marker(number))).collect();
        frame.canvas.outlined(&path, pen.colour, "#fff");
    }
}

//! Lines and points, with no more detail than the picture can show.

use super::{Canvas, Frame, Px, colour, shade};

type Point = (f64, f64);

/// The path through points from left to right, broken wherever a `y` has no place.
pub(crate) fn line(frame: &Frame, x: &[f64], y: &[f64]) -> String {
    stretches(frame, x, y).iter().map(|points| trace(points.iter())).collect()
}

/// The path around the area between two lines that have values at the same places.
pub(crate) fn band(frame: &Frame, x: &[f64], low: &[f64], high: &[f64]) -> String {
    let sides = stretches(frame, x, low).into_iter().zip(stretches(frame, x, high));
    sides.map(|(low, high)| trace(low.iter().chain(high.iter().rev())) + "z").collect()
}

fn trace<'a>(points: impl Iterator<Item = &'a Point>) -> String {
    let step = |(k, &(x, y)): (usize, &Point)| {
        format!("{}{} {}", if k == 0 { 'M' } else { 'L' }, Px(x), Px(y))
    };
    points.enumerate().map(step).collect()
}

/// Of the points in each column of pixels, only the first, highest, lowest and last show.
fn stretches(frame: &Frame, x: &[f64], y: &[f64]) -> Vec<Vec<Point>> {
    let place = |(&x, &y): (&f64, &f64)| {
        let across = frame.left + frame.x.share(x) * frame.width;
        across.is_finite().then(|| frame.place(x, y).unwrap_or((across, f64::NAN)))
    };
    let mut points: Vec<Point> = x.iter().zip(y).filter_map(place).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut stretches = vec![Vec::new()];
    for column in points.chunk_by(|a, b| a.0 as i64 == b.0 as i64) {
        let present = || (0..column.len()).filter(|&k| !column[k].1.is_nan());
        let by_height = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
        let shown = [
            present().next(),
            present().min_by(by_height),
            present().max_by(by_height),
            present().next_back(),
        ];
        let mut shown: Vec<usize> = shown.into_iter().flatten().collect();
        shown.sort_unstable();
        shown.dedup();
        match stretches.last_mut() {
            Some(stretch) if !shown.is_empty() => stretch.extend(shown.iter().map(|&k| column[k])),
            _ => stretches.push(Vec::new()),
        }
    }
    stretches.retain(|stretch| !stretch.is_empty());
    stretches
}

/// Draws a dot for each point or, if there are many, squares shaded by how many they hold, so that
/// a lone outlier still shows. It returns a caption if one is needed.
pub(crate) fn cloud(frame: &mut Frame, x: &[f64], y: &[f64]) -> Option<String> {
    const MOST_DOTS: usize = 1500;
    const SHADES: usize = 6;
    let mut counts = Raster::over(frame, 4.0, 0usize);
    let places = || x.iter().zip(y).filter_map(|(&x, &y)| frame.place(x, y));
    places().for_each(|place| *counts.at(place) += 1);
    let (shown, most) =
        (counts.cells.iter().sum::<usize>(), counts.cells.iter().copied().max().unwrap_or(0));
    let mut caption = Vec::new();
    if shown <= MOST_DOTS {
        let dot = |(x, y)| format!("M{} {}m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", Px(x), Px(y));
        let dots: Vec<String> = places().map(dot).collect();
        dots.iter().for_each(|dot| frame.canvas.fill(dot, colour(0), 0.55));
    } else {
        let level = |&n: &usize| {
            (n > 0).then(|| ((n as f64).ln() / (most as f64 + 1.0).ln() * SHADES as f64) as usize)
        };
        for (level, path) in counts.paths(SHADES, level).iter().enumerate() {
            frame.canvas.tiles(path, &shade(0.3 + 0.7 * level as f64 / (SHADES - 1) as f64));
        }
        caption.push(format!("{shown} rows; darker squares hold more, up to {most}."));
    }
    if shown < x.len() {
        caption.push(format!("Not finite, and so left out: {}.", x.len() - shown));
    }
    (!caption.is_empty()).then(|| caption.join(" "))
}

/// A value for each square of a frame's area, row by row from the top.
pub(crate) struct Raster<T> {
    pub(crate) cells: Vec<T>,
    pub(crate) n_across: usize,
    side: f64,
    corner: Point,
}

impl<T: Clone> Raster<T> {
    pub(crate) fn over(frame: &Frame, side: f64, value: T) -> Self {
        let [n_across, n_down] =
            [frame.width, frame.height].map(|length| (length / side).ceil() as usize);
        Self {
            cells: vec![value; n_across * n_down],
            n_across,
            side,
            corner: (frame.left, frame.top),
        }
    }

    /// The square that holds a place, or the nearest.
    #[inline]
    pub(crate) fn at(&mut self, (x, y): Point) -> &mut T {
        let across = (((x - self.corner.0) / self.side) as usize).min(self.n_across - 1);
        let down =
            (((y - self.corner.1) / self.side) as usize).min(self.cells.len() / self.n_across - 1);
        &mut self.cells[down * self.n_across + across]
    }

    /// The path along every side that parts two squares with different values.
    pub(crate) fn borders(&self) -> String
    where
        T: PartialEq,
    {
        let (mut path, side) = (String::new(), self.side);
        for (at, cell) in self.cells.iter().enumerate() {
            let (across, down) = (at % self.n_across, at / self.n_across);
            let (x, y) = (self.corner.0 + across as f64 * side, self.corner.1 + down as f64 * side);
            if across > 0 && *cell != self.cells[at - 1] {
                path += &format!("M{x} {y}v{side}");
            }
            if down > 0 && *cell != self.cells[at - self.n_across] {
                path += &format!("M{x} {y}h{side}");
            }
        }
        path
    }

    /// For each of `n_groups`, the path around its squares, with neighbours in a row joined.
    pub(crate) fn paths(
        &self,
        n_groups: usize,
        group: impl Fn(&T) -> Option<usize>,
    ) -> Vec<String> {
        let mut paths = vec![String::new(); n_groups];
        for (down, row) in self.cells.chunks(self.n_across).enumerate() {
            let (mut x, y) = (self.corner.0, self.corner.1 + down as f64 * self.side);
            for run in row.chunk_by(|a, b| group(a) == group(b)) {
                let width = run.len() as f64 * self.side;
                if let Some(path) = group(&run[0]).and_then(|group| paths.get_mut(group)) {
                    *path += &Canvas::rectangle(x, y, width, self.side);
                }
                x += width;
            }
        }
        paths
    }
}

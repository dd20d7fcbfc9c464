//! Laying the training rows out in panels.

use fitwright_core::{Float, Result};
use fitwright_kernel::vectorized;
use rayon::prelude::*;

use super::{COLUMN_BLOCK, Line, MAX_SIZE, PANEL, Scaling, Scan};
use crate::Distance;
use crate::index::aligned::Lines;
use crate::index::rows::{CELLS_PER_TASK, Dense};

impl Scan {
    pub(in crate::index) fn new<F: Float>(x: Dense<'_, F>, distance: Distance) -> Result<Self> {
        let (scaling, n_columns) = (Scaling::of(x), x.n_columns);
        // Each block but the last is summed on its own, so few roundings follow one another.
        let roundings = n_columns.min(2 * COLUMN_BLOCK) + n_columns / COLUMN_BLOCK + 8;
        let tolerance = 2.0 * roundings as f64 * f64::from(f32::EPSILON);
        let mut panels = Lines::zeros(x.n_rows().div_ceil(PANEL) * (n_columns + 2))?;
        (panels.get_mut().par_chunks_mut(n_columns + 2).zip(x.cells.par_chunks(PANEL * n_columns)))
            .with_min_len(CELLS_PER_TASK.div_ceil(PANEL * n_columns))
            .for_each(|(panel, cells)| {
                vectorized(
                    #[inline(always)]
                    || pack(Dense { cells, n_columns }, &scaling, distance, tolerance, panel),
                );
            });
        Ok(Self { distance, scaling, tolerance, panels })
    }
}

impl Scaling {
    /// From the medians and spreads of a sample, which outliers do not move.
    fn of<F: Float>(x: Dense<'_, F>) -> Self {
        let rows = (0..x.n_rows()).step_by(x.n_rows().div_ceil(32));
        let rows: Vec<&[F]> = rows.map(|row| x.row(row)).collect();
        let summarize = |sample: &mut Vec<f64>, column: usize| {
            sample.clear();
            sample.extend(rows.iter().map(|row| row[column].into()));
            sample.sort_unstable_by(f64::total_cmp);
            let tenth = |count: usize| sample[sample.len() * count / 10];
            (tenth(5), tenth(9) - tenth(1))
        };
        let columns = (0..x.n_columns).into_par_iter().with_min_len(128);
        let (centre, spreads): (_, Vec<f64>) = columns.map_init(Vec::new, summarize).unzip();
        let reach = spreads.into_iter().fold(0.0, f64::max);
        Self { centre, scale: if reach > 1e-100 { reach.recip() } else { 1.0 } }
    }
}

#[inline(always)]
fn pack<F: Float>(
    x: Dense<'_, F>,
    scaling: &Scaling,
    distance: Distance,
    tolerance: f64,
    panel: &mut [Line],
) {
    let [starts, widths, columns @ ..] = panel else { return };
    let (mut sizes, mut rounded) = ([0.0; PANEL], [0.0; COLUMN_BLOCK]);
    for (at, lines) in columns.chunks_mut(COLUMN_BLOCK).enumerate() {
        for lane in 0..x.n_rows().min(PANEL) {
            scaling.round(x.row(lane), at * COLUMN_BLOCK, &mut rounded);
            lines.iter_mut().zip(&rounded).for_each(|(line, &cell)| line[lane] = cell);
        }
        for line in lines {
            for (size, &cell) in sizes.iter_mut().zip(&*line) {
                *size += distance.term(cell.into());
            }
        }
    }
    // No limit admits the lanes beyond the last row.
    starts.fill(f32::INFINITY);
    for (lane, &size) in sizes.iter().enumerate().take(x.n_rows()) {
        (starts[lane], widths[lane]) = if size <= MAX_SIZE {
            let start = (distance.own_share() - tolerance) * size;
            (start as f32, (2.0 * tolerance * size) as f32)
        } else {
            columns.iter_mut().for_each(|line| line[lane] = 0.0);
            (f32::NEG_INFINITY, f32::INFINITY)
        };
    }
}

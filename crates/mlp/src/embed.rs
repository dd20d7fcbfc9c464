//! Learning the embeddings of the columns.
//!
//! A number gets a piecewise linear embedding (Gorishniy, Rubachev and Babenko, 2022). Its
//! parameters are the rises from knot to knot, so that a step of the optimizer moves whole stretches
//! of a curve. They start at zero, on top of fixed smooth shapes with a learnt gain.

use std::array::from_fn;

use fitwright_core::network::{Embedded, Embedding};
use fitwright_core::{Features, Levels, Random, Result, check_memory};

const ZERO: Embedded = [0.0; Embedding::WIDTH];
/// The most rows that knots and counts of levels are taken from.
const MOST_SAMPLED: usize = 20_000;
/// The most levels of a category that get parameters of their own. The others share one row.
const MOST_LEVELS: usize = 1000;
/// The fewest rows that such a level must have.
const LEAST_ROWS: usize = 5;
/// The factors on the parameters of rises, gains and levels, by which each kind learns faster.
const RISE: f32 = 1.5;
const GAIN: f32 = 6.0;
const LEVEL: f32 = 3.0;

/// How the parameters of one embedding make its table.
#[derive(Debug, Clone)]
enum Form {
    /// The parameters are the rises, the gain and the missing value's row.
    Curves { shapes: Vec<Embedded>, median: usize },
    /// The parameters are the rows. Each entry of the fitted table is one of them.
    Levels { row_of_entry: Vec<u16> },
}

#[derive(Debug, Clone)]
struct Input {
    /// The fitted form, whose table is yet to be filled.
    blank: Embedding,
    form: Form,
    /// Its rows among those of all tables, which are also its parameters.
    rows: std::ops::Range<usize>,
}

/// The embeddings of all columns that vary, whose tables stand end to end.
#[derive(Debug, Clone)]
pub(crate) struct Inputs {
    all: Vec<Input>,
}

impl Inputs {
    pub(crate) fn new(x: &Features<'_>, n_knots: usize) -> Result<Self> {
        let step = x.n_rows().div_ceil(MOST_SAMPLED);
        let x = x.take_rows(&Vec::from_iter((0..x.n_rows()).step_by(step)))?;
        let (mut all, mut end) = (Vec::new(), 0);
        for column in 0..x.n_columns() {
            let (cells, n_levels) = (x.column(column)?, x.schema().levels(column).map(Levels::len));
            let found = match n_levels {
                Some(n_levels) => levels(&cells, n_levels),
                None => curves(cells, n_knots),
            };
            let Some((knots, form, n_rows)) = found else { continue };
            let table = vec![ZERO; n_levels.map_or(knots.len() + 1, |count| count + 2)];
            // Many levels need more room than one embedding has.
            let copies = n_levels.map_or(1, |_| (n_rows.ilog2() - 1).clamp(1, 3));
            for _ in 0..copies {
                let blank =
                    Embedding { column, knots: knots.clone(), table: table.clone(), mean: ZERO };
                all.push(Input { blank, form: form.clone(), rows: end..end + n_rows });
                end += n_rows;
            }
        }
        Ok(Self { all })
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// The rows of all tables, and a spare one for the last to interpolate towards.
    pub(crate) fn n_table_rows(&self) -> usize {
        self.all.last().map_or(0, |input| input.rows.end) + 1
    }

    /// The parameters to start from.
    pub(crate) fn start(&self, random: &mut Random) -> Vec<f32> {
        let mut parameters = vec![ZERO; self.n_table_rows()];
        for Input { form, rows, .. } in &self.all {
            match form {
                Form::Curves { .. } => {
                    parameters[rows.end - 2] = [0.4, 0.2, 0.3, 0.0].map(|gain| gain / GAIN)
                }
                Form::Levels { .. } => {
                    let size = 0.1 / LEVEL * (4.0 / rows.len() as f32).min(1.0);
                    let own = &mut parameters[rows.start + 1..rows.end];
                    own.fill_with(|| from_fn(|_| size * random.normal() as f32));
                }
            }
        }
        parameters.into_flattened()
    }

    /// For each row and embedding, a row of its table plus the share of the way to the next.
    pub(crate) fn locate(&self, x: &Features<'_>) -> Result<Vec<f32>> {
        check_memory::<f32>("a table of embedded cells", &[x.n_rows(), self.len()])?;
        let mut places = Vec::with_capacity(x.n_rows() * self.len());
        let mut cells = vec![0.0; x.n_columns()];
        for row in 0..x.n_rows() {
            x.copy_row(row, &mut cells);
            places.extend(self.all.iter().map(|Input { blank, form, .. }| {
                match (form, blank.locate(cells[blank.column])) {
                    (Form::Curves { .. }, (knot, share)) => knot as f32 + share as f32,
                    (Form::Levels { row_of_entry }, (entry, _)) => row_of_entry[entry].into(),
                }
            }));
        }
        Ok(places)
    }

    /// Makes the tables from the parameters.
    pub(crate) fn fill_tables(&self, parameters: &[f32], tables: &mut [Embedded]) {
        for Input { form, rows, .. } in &self.all {
            let own: &[Embedded] = &parameters.as_chunks().0[rows.clone()];
            let table = &mut tables[rows.clone()];
            let Form::Curves { shapes, median } = form else {
                table.iter_mut().zip(own).for_each(|(row, own)| *row = scaled(LEVEL, own));
                continue;
            };
            table[*median] = ZERO;
            for knot in median + 1..shapes.len() {
                table[knot] = plus(table[knot - 1], RISE, &own[knot - 1]);
            }
            for knot in (0..*median).rev() {
                table[knot] = plus(table[knot + 1], -RISE, &own[knot]);
            }
            let gain = scaled(GAIN, &own[shapes.len() - 1]);
            for (row, shape) in table.iter_mut().zip(shapes) {
                *row = from_fn(|at| row[at] + gain[at] * shape[at]);
            }
            table[shapes.len()] = scaled(LEVEL, &own[shapes.len()]);
        }
    }

    /// Turns the gradient of the tables into that of the parameters.
    pub(crate) fn pull_back(&self, of_tables: &[Embedded], gradient: &mut [f32]) {
        for Input { form, rows, .. } in &self.all {
            let own: &mut [Embedded] = &mut gradient.as_chunks_mut().0[rows.clone()];
            let table = &of_tables[rows.clone()];
            own.iter_mut().zip(table).for_each(|(own, row)| *own = scaled(LEVEL, row));
            let Form::Curves { shapes, median } = form else { continue };
            let (mut above, mut below, mut gain) = (ZERO, ZERO, ZERO);
            for knot in (median + 1..shapes.len()).rev() {
                above = plus(above, RISE, &table[knot]);
                own[knot - 1] = above;
            }
            for knot in 0..*median {
                below = plus(below, -RISE, &table[knot]);
                own[knot] = below;
            }
            for (row, shape) in table.iter().zip(shapes) {
                gain = from_fn(|at| gain[at] + row[at] * shape[at]);
            }
            own[shapes.len() - 1] = scaled(GAIN, &gain);
        }
    }

    /// Writes the outputs for one row's `places`.
    #[inline(always)]
    pub(crate) fn look_up(&self, tables: &[Embedded], places: &[f32], out: &mut [f32]) {
        for ((input, &place), out) in self.all.iter().zip(places).zip(out.as_chunks_mut().0) {
            let (row, share) = input.split(place);
            *out = plus(scaled(1.0 - share, &tables[row]), share, &tables[row + 1]);
        }
    }

    /// Adds the gradient of one row's outputs to that of the tables.
    #[inline(always)]
    pub(crate) fn add_gradient(&self, of_tables: &mut [Embedded], places: &[f32], of_out: &[f32]) {
        for ((input, &place), of_out) in self.all.iter().zip(places).zip(of_out.as_chunks().0) {
            let (row, share) = input.split(place);
            of_tables[row] = plus(of_tables[row], 1.0 - share, of_out);
            of_tables[row + 1] = plus(of_tables[row + 1], share, of_out);
        }
    }

    /// The fitted embeddings with these tables. Their means are yet to be found.
    pub(crate) fn fitted(&self, tables: &[Embedded]) -> Vec<Embedding> {
        let fitted = |Input { blank, form, rows }: &Input| {
            let table = match form {
                Form::Curves { .. } => tables[rows.clone()].to_vec(),
                Form::Levels { row_of_entry } => {
                    row_of_entry.iter().map(|&row| tables[rows.start + usize::from(row)]).collect()
                }
            };
            Embedding { table, knots: blank.knots.clone(), ..*blank }
        };
        self.all.iter().map(fitted).collect()
    }
}

impl Input {
    #[inline(always)]
    fn split(&self, place: f32) -> (usize, f32) {
        let row = place as u16;
        (self.rows.start + usize::from(row), place - f32::from(row))
    }
}

#[inline(always)]
fn scaled(factor: f32, row: &Embedded) -> Embedded {
    from_fn(|at| factor * row[at])
}

#[inline(always)]
fn plus(sum: Embedded, factor: f32, row: &Embedded) -> Embedded {
    from_fn(|at| sum[at] + factor * row[at])
}

/// The knots, the form and the rows of the table for a number, unless it is constant.
fn curves(mut cells: Vec<f64>, n_knots: usize) -> Option<(Vec<f64>, Form, usize)> {
    let n_cells = cells.len();
    cells.retain(|cell| cell.is_finite());
    cells.sort_unstable_by(f64::total_cmp);
    let (last, knots) = (cells.len().checked_sub(1)?, knots(&cells, n_knots));
    if knots.len() == 1 && cells.len() == n_cells {
        return None;
    }
    let reach = cells[last].abs().max(cells[0].abs()).max(f64::MIN_POSITIVE);
    let distance = |cell: f64| cell / reach - cells[last / 2] / reach;
    let squares: f64 = cells.iter().map(|&cell| distance(cell).powi(2)).sum();
    let deviation = (squares / cells.len() as f64).sqrt().max(1e-150);
    let interquartile = distance(cells[last - last / 4]) - distance(cells[last / 4]);
    let spread = if interquartile > 1e-150 { interquartile } else { f64::MAX }.min(2.0 * deviation);
    // The value squeezed into ±3, its rank, the standardized value, and a wave of the rank.
    let shape = |&knot: &f64| {
        let below = cells.partition_point(|&cell| cell < knot);
        let up_to = cells.partition_point(|&cell| cell <= knot);
        let (rank, z) =
            ((below + up_to) as f64 / cells.len() as f64 - 1.0, distance(knot) / spread);
        let wave = (1.5 * std::f64::consts::PI * rank).sin();
        [z / (z / 3.0).hypot(1.0), 1.7 * rank, distance(knot) / deviation, wave].map(|y| y as f32)
    };
    let median = knots.partition_point(|&knot| knot < cells[last / 2]).min(knots.len() - 1);
    let (shapes, n_rows) = (knots.iter().map(shape).collect(), knots.len() + 1);
    Some((knots, Form::Curves { shapes, median }, n_rows))
}

/// Every value of the `sorted` ones if few differ, and otherwise about so many quantiles.
fn knots(sorted: &[f64], n_knots: usize) -> Vec<f64> {
    let mut distinct = sorted.to_vec();
    distinct.dedup();
    if distinct.len() <= 2 * n_knots {
        return distinct;
    }
    let tidy = |mut knots: Vec<f64>| {
        knots.sort_unstable_by(f64::total_cmp);
        knots.dedup();
        knots
    };
    // The tails get knots of their own, so that an outlier does not flatten the last stretch.
    let shares = (0..n_knots).map(|knot| knot as f64 / (n_knots - 1) as f64).chain([0.01, 0.99]);
    let mut knots =
        tidy(shares.map(|q| sorted[(q * (sorted.len() - 1) as f64) as usize]).collect());
    // Where one value fills most quantiles, the other values get knots too.
    let half = n_knots / 2;
    if knots.len() < half {
        knots.extend((1..half).map(|knot| distinct[knot * distinct.len() / half]));
    }
    tidy(knots)
}

/// The same for a category. Rare and new levels share the first row.
fn levels(cells: &[f64], n_levels: usize) -> Option<(Vec<f64>, Form, usize)> {
    let mut counts = vec![0_usize; n_levels + 2];
    for &cell in cells {
        counts[if cell.is_nan() { n_levels } else { cell as usize }] += 1;
    }
    let least = (cells.len() / 20).clamp(1, LEAST_ROWS);
    let mut common: Vec<usize> = (0..counts.len()).filter(|&at| counts[at] >= least).collect();
    common.sort_by_key(|&entry| std::cmp::Reverse(counts[entry]));
    common.truncate(MOST_LEVELS);
    let mut row_of_entry = vec![0; counts.len()];
    common.iter().zip(1..).for_each(|(&entry, row)| row_of_entry[entry] = row);
    let varies = counts[*common.first()?] < cells.len();
    varies.then(|| (Vec::new(), Form::Levels { row_of_entry }, common.len() + 1))
}

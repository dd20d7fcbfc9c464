//! Rows to fit on, and more awkward rows to predict.

use fitwright_core::ndarray::Array2;
use fitwright_core::prelude::*;
use fitwright_core::{Levels, Random, Schema, Task};

/// Two columns are called what outputs are.
const NAMES: [&str; 6] = ["prediction", "size (m²)", "when", "label", "shop", "zip"];
pub(crate) const ALL: &[usize] = &[0, 1, 2, 3, 4, 5];
pub(crate) const SIZE: usize = 1;
const COLOUR: usize = 3;
const SHOP: usize = 4;
const ZIP: usize = 5;
/// Training lists five colours and has rows of four.
const COLOURS: [&str; 7] = ["red", "grün", "null", "blue", "listed", "new", "unknown"];
const N_SHOPS: usize = 80;
/// Single precision cannot tell apart the seconds after this.
const EPOCH: f64 = 1.7e9;

type Row = [f64; 6];

/// Some columns of a made-up table.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub(crate) columns: &'static [usize],
    pub(crate) named: bool,
    /// The share of training cells that are missing.
    pub(crate) missing: f64,
}

impl Source {
    /// Training rows whose targets are `target` of a signal of about −4 to 4.
    pub(crate) fn regression(self, target: fn(f64) -> f64) -> Result<Dataset<'static, Regression>> {
        let (x, signal) = self.training()?;
        Dataset::new(x, signal.into_iter().map(target).collect::<Vec<_>>())
    }

    pub(crate) fn classes(self, count: usize) -> Result<Dataset<'static, Classification<String>>> {
        let (x, signal) = self.training()?;
        let class = |signal: f64| format!("class {}", (count as f64 / (1.0 + signal.exp())) as u8);
        Dataset::new(x, signal.into_iter().map(class).collect::<Vec<_>>())
    }

    fn training(self) -> Result<(Features<'static>, Vec<f64>)> {
        let mut random = Random::new(1, 0);
        let (mut rows, mut signal) = (Vec::new(), Vec::new());
        for _ in 0..600 {
            let row = draw(&mut random, false);
            let [x, size, when, colour, shop, zip] = row;
            let by_level = colour.cos() + (7.0 * shop).sin() + 0.5 * zip.cos();
            signal.push(x + 0.5 * size.ln() + (when - EPOCH) / 60.0 + by_level - 1.0);
            rows.push(
                row.map(|cell| if random.uniform() < self.missing { f64::NAN } else { cell }),
            );
        }
        let mut x = self.features(&rows, false)?;
        if self.columns.contains(&ZIP) {
            x = x.with_categories([NAMES[ZIP]])?;
        }
        Ok((x, signal))
    }

    /// New rows, with missing values, new levels, markers and extremes.
    pub(crate) fn new_rows(self) -> Result<Features<'static>> {
        let mut random = Random::new(2, 0);
        let mut rows: Vec<Row> = (0..300).map(|at| draw(&mut random, at % 3 == 0)).collect();
        for row in &mut rows[..90] {
            row[random.below(6)] = f64::NAN;
        }
        for (row, value) in rows[100..].iter_mut().zip([0.0, -0.0, 1e-20, 1e-9, -0.5, -999.0, 1e9])
        {
            row[SIZE] = value;
        }
        (rows[110][0], rows[112][0]) = (f64::INFINITY, f64::NEG_INFINITY);
        (rows[113][ZIP], rows[115][ZIP], rows[116][ZIP]) = (-0.0, -999.0, 16_777_217.0);
        self.features(&rows, true)
    }

    fn features(self, rows: &[Row], is_new: bool) -> Result<Features<'static>> {
        let (n_colours, n_shops) = if is_new { (7, N_SHOPS + 9) } else { (5, N_SHOPS) };
        let schema = (if self.named { Schema::named(NAMES)? } else { Schema::new(NAMES.len()) })
            .with_levels(COLOUR, Levels::text(COLOURS[..n_colours].iter().copied()))?
            .with_levels(SHOP, Levels::text((0..n_shops).map(|shop| format!("shop {shop}"))))?;
        Features::from(Array2::from(rows.to_vec())).with_schema(schema)?.take_columns(self.columns)
    }
}

fn draw(random: &mut Random, has_new_levels: bool) -> Row {
    let extra = usize::from(has_new_levels);
    [
        random.normal(),
        random.normal().exp(),
        EPOCH + random.below(120) as f64,
        random.below(4 + 3 * extra) as f64,
        random.below(N_SHOPS + 9 * extra) as f64,
        [0.0, 10_115.0, 16_777_216.0, 2.5, 99.0][random.below(4 + extra)],
    ]
}

/// The same rows and classes, but with no weight on the second class.
pub(crate) fn without_a_class<T: Task<Code = u32>>(
    data: &Dataset<'static, T>,
) -> Result<Dataset<'static, T>> {
    let weights: Vec<f64> = data.y().iter().map(|&class| f64::from(class != 1)).collect();
    data.clone().with_weights(weights)
}

//! The data that the checks run on.

use fitwright_core::ndarray::{Array2, Axis};
use fitwright_core::{Features, Levels, Needs, Random, Result, Schema};

/// A noisy, nearly linear signal in positive columns that `f32` holds exactly.
#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub(crate) x: Array2<f64>,
    pub(crate) schema: Schema,
    /// Positive, so that it suits Poisson and gamma losses too.
    pub(crate) y: Vec<f64>,
    /// The signal cut into classes, of which the last is the smallest.
    pub(crate) classes: Vec<u32>,
    pub(crate) labels: Vec<&'static str>,
    pub(crate) weights: Option<Vec<f64>>,
}

impl Problem {
    const CATEGORY: usize = 3;
    const INCOMPLETE: usize = 2;

    /// Rows that have missing values and a category unless `needs` rules them out.
    pub(crate) fn new(n_rows: usize, n_classes: usize, needs: Needs, seed: u64) -> Result<Self> {
        let mut random = Random::new(seed, 0);
        let mut x = Array2::from_shape_simple_fn((n_rows, 4), || {
            f64::from((0.5 + 4.0 * random.uniform()) as f32)
        });
        let mut schema = Schema::named(["a", "b", "c", "d"])?;
        if !needs.encoding {
            x.column_mut(Self::CATEGORY).mapv_inplace(|value| (value - 0.5).floor().min(3.0));
            schema = schema.with_levels(Self::CATEGORY, Levels::text(["n", "e", "s", "w"]))?;
        }
        if !needs.imputing {
            x.column_mut(Self::INCOMPLETE).iter_mut().step_by(7).for_each(|cell| *cell = f64::NAN);
        }
        let signal = |row: usize| 10.0 + 2.0 * x[[row, 0]] - x[[row, 1]] + 0.4 * random.normal();
        let y: Vec<f64> = (0..n_rows).map(signal).collect();
        let cuts: &[f64] = if n_classes == 2 { &[13.3] } else { &[11.7, 14.5] };
        let classes = y.iter().map(|&y| cuts.partition_point(|&cut| cut < y) as u32).collect();
        let labels = ["ash", "elm", "oak"][..n_classes].to_vec();
        Ok(Self { x, schema, y, classes, labels, weights: None })
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.y.len()
    }

    pub(crate) fn features(&self) -> Result<Features<'_>> {
        self.described(self.x.view())
    }

    /// Other storage of the same values, under this problem's schema.
    pub(crate) fn described<'a>(&self, x: impl Into<Features<'a>>) -> Result<Features<'a>> {
        x.into().with_schema(self.schema.clone())
    }

    pub(crate) fn weighted(&self, weight: impl Fn(usize) -> f64) -> Self {
        Self { weights: Some((0..self.n_rows()).map(weight).collect()), ..self.clone() }
    }

    /// The same rows, in which the category's second and last levels have each other's codes.
    pub(crate) fn with_codes_exchanged(&self) -> Self {
        let mut exchanged = self.clone();
        let codes = [0.0, 3.0, 2.0, 1.0];
        exchanged.x.column_mut(Self::CATEGORY).mapv_inplace(|code| codes[code as usize]);
        exchanged
    }

    /// These rows, without weights.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        Self {
            x: self.x.select(Axis(0), rows),
            y: rows.iter().map(|&row| self.y[row]).collect(),
            classes: rows.iter().map(|&row| self.classes[row]).collect(),
            weights: None,
            ..self.clone()
        }
    }
}

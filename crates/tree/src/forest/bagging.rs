//! Drawing the rows of each tree.

use fitwright_core::{ClassWeight, Random, Result, ensure};

use crate::settings::Settings;

/// How bootstrap samples are drawn. Every row is equally likely, and keeps its weight.
pub(crate) struct Bagging {
    n_rows: usize,
    n_draws: usize,
    /// The rows of each class, if classes are weighted. Each class is then drawn on its own: no
    /// weight could make up for a rare class that a sample left out.
    by_class: Vec<Vec<u32>>,
}

impl Bagging {
    pub(crate) fn new(settings: &Settings, n_rows: usize, classes: Option<&[u32]>) -> Result<Self> {
        let n_draws = settings.max_samples.map_or(n_rows, |rows| rows.of(n_rows));
        ensure!(
            n_draws <= n_rows,
            Setting,
            "max_samples must be at most the {n_rows} rows, but is {n_draws}"
        );
        let mut by_class = Vec::new();
        let classes = classes.filter(|_| settings.class_weight != ClassWeight::Uniform);
        for (&class, row) in classes.unwrap_or_default().iter().zip(0..) {
            by_class.resize(by_class.len().max(class as usize + 1), Vec::new());
            by_class[class as usize].push(row);
        }
        Ok(Self { n_rows, n_draws, by_class })
    }

    /// The share of the rows that a sample is expected to hold.
    pub(crate) fn coverage(&self) -> f64 {
        -(-(self.n_draws as f64) / self.n_rows as f64).exp_m1()
    }

    /// How many times each row is drawn.
    pub(crate) fn draw(&self, random: &mut Random) -> Vec<u32> {
        let mut copies = vec![0; self.n_rows];
        if self.by_class.is_empty() {
            (0..self.n_draws).for_each(|_| copies[random.below(self.n_rows)] += 1);
        }
        for rows in &self.by_class {
            let n_draws = (rows.len() as u64 * self.n_draws as u64).div_ceil(self.n_rows as u64);
            (0..n_draws).for_each(|_| copies[rows[random.below(rows.len())] as usize] += 1);
        }
        copies
    }
}

//! Choosing the crosses that tell something new on held-out rows.
//!
//! Single categories are judged first, then pairs, and then the best pairs with a third category.
//! Each must predict what the other columns and the smaller crosses leave over, or it would only
//! give the trees more noise to split on.

use fitwright_core::view::Derivation;
use fitwright_core::{Context, Dataset, Result, Schema, Task};
use ndarray::Array2;
use rayon::prelude::*;

use super::Crosses;
use super::statistics::{Combinations, Order, Statistics};
use super::unexplained::Unexplained;
use crate::steps::statistics::descending;
use crate::steps::targets::{Targets, sample};

/// Only this many categories are paired, those with the most levels.
const MOST_PAIRED: usize = 14;
/// Only this many of the chosen pairs are tried with a third category.
const MOST_EXTENDED: usize = 4;
/// The most rows that judge the candidates.
const MOST_ROWS: usize = 50_000;
/// The t statistic that a cross must reach.
const LEAST_T: f64 = 4.0;

/// The columns of a cross, in ascending order.
type Columns = Vec<usize>;

/// The categories of a table, each with its number of levels, those with the most first.
struct Categories(Vec<(usize, usize)>);

impl Categories {
    fn of(schema: &Schema) -> Self {
        let mut all = Vec::from_iter(schema.categories().map(|(at, levels)| (at, levels.len())));
        all.sort_by_key(|&(_, n_levels)| std::cmp::Reverse(n_levels));
        Self(all)
    }

    fn paired(&self) -> &[(usize, usize)] {
        &self.0[..self.0.len().min(MOST_PAIRED)]
    }

    /// Those with so many levels or more.
    fn singles(&self, min_levels: usize) -> Vec<Columns> {
        self.0.iter().filter(|one| one.1 >= min_levels).map(|one| vec![one.0]).collect()
    }

    /// The pairs that could have so many combinations or more.
    fn pairs(&self, min_levels: usize) -> Vec<Columns> {
        let mut all = Vec::new();
        for (position, a) in self.paired().iter().enumerate() {
            let others = self.paired()[..position].iter();
            let others = others.filter(|b| a.1.saturating_mul(b.1) >= min_levels);
            all.extend(others.map(|b| vec![a.0.min(b.0), a.0.max(b.0)]));
        }
        all
    }

    /// The first of the `chosen` pairs, each with each other category, where one key can hold all three.
    fn triples(&self, chosen: &[Columns]) -> Vec<Columns> {
        let fits = |&&(_, n_levels): &&(usize, usize)| Derivation::key_holds(3, n_levels);
        let thirds = Vec::from_iter(self.paired().iter().filter(fits).map(|one| one.0));
        let pairs = chosen.iter().filter(|c| c.len() == 2 && c.iter().all(|c| thirds.contains(c)));
        let mut all = Vec::new();
        for pair in pairs.take(MOST_EXTENDED) {
            all.extend(thirds.iter().filter(|third| !pair.contains(third)).map(|&third| {
                let mut triple = vec![pair[0], pair[1], third];
                triple.sort_unstable();
                triple
            }));
        }
        all.sort_unstable();
        all.dedup();
        all
    }
}

impl Crosses {
    /// The crosses that pass the test, in the order of their columns.
    pub(super) fn choose<T: Task>(
        &self,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Vec<Columns>> {
        let categories = Categories::of(data.schema());
        let (singles, pairs) =
            (categories.singles(self.min_levels), categories.pairs(self.min_levels));
        if singles.is_empty() && pairs.is_empty() {
            return Ok(Vec::new());
        }
        let mut data = data.without_validation().present_rows()?;
        if data.n_rows() > MOST_ROWS {
            data = data.take_rows(&sample(data.n_rows(), MOST_ROWS))?;
        }
        let paired = Vec::from_iter(categories.paired().iter().map(|one| one.0));
        let mut unexplained = Unexplained::new(&data, &paired, &singles.concat(), cx)?;
        let (y, order) = (Targets::new(&data), Order::new(&data)?);
        let means = |columns: &Columns| -> Result<Option<Array2<f64>>> {
            cx.check()?;
            let combinations = Combinations::of(data.features(), columns)?;
            let means = || Ok(Statistics::new(&combinations, &y, &order, self.smoothing)?.of_rows);
            (combinations.keys.len() >= self.min_levels).then(means).transpose()
        };

        let mut chosen = Vec::new();
        let mut choose_among = |candidates: Vec<Columns>,
                                chosen: &mut Vec<Columns>|
         -> Result<()> {
            let judge = |columns| Ok(means(columns)?.map_or(0.0, |own| unexplained.evidence(&own)));
            let ts = candidates.par_iter().map(judge).collect::<Result<Vec<f64>>>()?;
            let passed = descending(&ts).into_iter().filter(|&at| ts[at] >= LEAST_T);
            for at in passed.take(self.max_crosses - chosen.len()) {
                if let Some(own) = means(&candidates[at])? {
                    unexplained.remove(&own);
                }
                chosen.push(candidates[at].clone());
            }
            Ok(())
        };
        choose_among(singles, &mut chosen)?;
        choose_among(pairs, &mut chosen)?;
        choose_among(categories.triples(&chosen), &mut chosen)?;
        chosen.sort_unstable();
        Ok(chosen)
    }
}

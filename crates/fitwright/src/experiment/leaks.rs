//! Columns that may make a score look better than new rows will get. Only the user can know
//! whether they do, so they are named and kept.

use fitwright_core::{Dataset, Random, Result, Task};
use fitwright_table::{Column, Table};
use rayon::prelude::*;

use super::identifiers::names_a_subject;

/// The most columns that one caution names.
const MOST_NAMED: usize = 5;
/// The fewest values to sort or rank that are worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 11;

/// A caution that names the columns from which the target can be read off.
pub(super) fn giveaways<T: Task>(train: &Dataset<'_, T>, target: &str) -> Result<Option<String>> {
    // With one column there is nothing that it could be hiding.
    if train.n_columns() < 2 {
        return Ok(None);
    }
    let n_rows = (1_000_000 / train.n_columns()).clamp(200, 10_000);
    let rows: Vec<usize> = (0..train.n_rows()).step_by(train.n_rows().div_ceil(n_rows)).collect();
    let x = train.features().take_rows(&rows)?;
    let y = Target::of::<T>(&rows.iter().map(|&row| train.y()[row]).collect::<Vec<_>>());
    // A fine measurement explains most of a number's rank too, so numbers are held to more.
    let most_left = if y.are_classes { 0.02 } else { 0.002 };
    let tells = |&column: &usize| {
        let is_category = x.schema().levels(column).is_some();
        x.column(column).is_ok_and(|values| y.left_by(&values, is_category) < most_left)
    };
    let columns: Vec<usize> = (0..x.n_columns())
        .into_par_iter()
        .with_min_len(VALUES_PER_TASK.div_ceil(rows.len()))
        .filter(tells)
        .collect();
    let names = columns.iter().take(MOST_NAMED).map(|&at| format!("`{}`", x.schema().name(at)));
    let names = names.collect::<Vec<_>>().join(", ");
    Ok(match columns.len() {
        0 => None,
        1 => Some(format!(
            "Column {names} alone gives `{target}` away. Drop it if it is not known beforehand."
        )),
        count => Some(format!(
            "{count} columns each give `{target}` away, such as {names}. Drop any that is not \
             known beforehand."
        )),
    })
}

/// A caution that names a column of subjects who recur, and whose rows have similar targets.
/// `rows` gives the table's row for each training row.
pub(super) fn repeated_subject<T: Task>(
    table: &Table,
    rows: &[usize],
    train: &Dataset<'_, T>,
    is_free: impl Fn(&str) -> bool,
) -> Option<String> {
    let y = std::cell::LazyCell::new(|| Target::of::<T>(train.y()));
    let recurs = |column: &&Column| {
        let (n_subjects, n_rows) = (column.n_distinct(), column.n_rows() - column.n_missing());
        n_subjects >= 10
            && 10 * n_subjects <= 9 * n_rows
            && column.text().is_ok_and(|text| {
                let codes: Vec<f64> = rows.iter().map(|&row| text.codes()[row].into()).collect();
                y.left_by(&codes, true) < 0.75
            })
    };
    let named = |column: &&Column| is_free(column.name()) && names_a_subject(column);
    let name = table.columns().iter().filter(named).find(recurs)?.name();
    Some(format!(
        "Rows with the same `{name}` are alike, and fall on both sides of the split. If the model \
         is for new ones, give that column as the groups."
    ))
}

/// Targets, with a distance between any two: 0 or 1 for classes, and for numbers the squared
/// difference of their ranks, which no outlier can dominate.
struct Target {
    /// Each row with its target. They are in random order, which decides ties in a column, since
    /// the file may be sorted by its target.
    rows: Vec<(usize, f64)>,
    are_classes: bool,
    /// The mean distance between two rows drawn at random.
    typical: f64,
}

impl Target {
    fn of<T: Task>(y: &[T::Code]) -> Self {
        let n_rows = y.len() as f64;
        if let Some(classes) = T::as_classes(y) {
            let mut counts: Vec<f64> =
                vec![0.0; classes.iter().max().map_or(0, |&c| c as usize + 1)];
            classes.iter().for_each(|&class| counts[class as usize] += 1.0);
            let typical = 1.0 - counts.iter().map(|count| (count / n_rows).powi(2)).sum::<f64>();
            let values = classes.iter().map(|&class| class.into()).collect();
            return Self::shuffled(values, true, typical);
        }
        let numbers = T::as_numbers(y).unwrap_or_default();
        let mut sorted = numbers.to_vec();
        sorted.par_sort_unstable_by(f64::total_cmp);
        let rank = |&value: &f64| sorted.partition_point(|&other| other < value) as f64;
        let values: Vec<f64> = numbers.par_iter().with_min_len(VALUES_PER_TASK).map(rank).collect();
        let mean = values.iter().sum::<f64>() / n_rows;
        let typical = 2.0 * values.iter().map(|rank| (rank - mean).powi(2)).sum::<f64>() / n_rows;
        Self::shuffled(values, false, typical)
    }

    fn shuffled(values: Vec<f64>, are_classes: bool, typical: f64) -> Self {
        let mut rows: Vec<_> = values.into_iter().enumerate().collect();
        Random::new(0, 0).shuffle(&mut rows);
        Self { rows, are_classes, typical }
    }

    /// The share of the target's variation that is left between rows that are neighbours in a
    /// column: 0 if the column determines it, and about 1 if it says nothing or the rows are few.
    fn left_by(&self, column: &[f64], is_category: bool) -> f64 {
        const ENOUGH_PAIRS: f64 = 40.0;
        let mut cells: Vec<(f64, f64)> =
            self.rows.iter().map(|&(row, target)| (column[row], target)).collect();
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        let are_neighbours =
            |pair: &&[(f64, f64)]| !is_category || pair[0].0.total_cmp(&pair[1].0).is_eq();
        let (mut n_pairs, mut total) = (0.0, 0.0);
        for pair in cells.windows(2).filter(are_neighbours) {
            let gap = pair[0].1 - pair[1].1;
            n_pairs += 1.0;
            total += if self.are_classes { f64::from(gap != 0.0) } else { gap * gap };
        }
        let expected = n_pairs * self.typical;
        if n_pairs < ENOUGH_PAIRS || expected < ENOUGH_PAIRS / 2.0 {
            return 1.0;
        }
        // Even a perfect column of numbers has to change class once.
        (total - f64::from(self.are_classes && !is_category)) / expected
    }
}

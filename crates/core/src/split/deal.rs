//! Dealing rows into parts of given sizes, by class.

use super::Rows;
use crate::Random;

/// The rows of each distinct number in `ids`, in ascending order of the number.
pub(super) fn rows_by_id(ids: &[u32]) -> Vec<Vec<usize>> {
    let mut counts = vec![0; ids.iter().max().map_or(0, |&max| max as usize + 1)];
    ids.iter().for_each(|&id| counts[id as usize] += 1);
    let mut rows: Vec<Vec<usize>> = counts.into_iter().map(Vec::with_capacity).collect();
    ids.iter().enumerate().for_each(|(row, &id)| rows[id as usize].push(row));
    rows.retain(|rows| !rows.is_empty());
    rows
}

/// The rows of each class in random order, or all rows as one stratum.
///
/// The strata are ordered by their first rows, so that renaming the classes changes no fold.
pub(super) fn shuffled_strata(rows: &Rows<'_>, random: &mut Random) -> Vec<Vec<usize>> {
    let mut strata = rows.classes.map_or_else(|| vec![(0..rows.count).collect()], rows_by_id);
    strata.sort_unstable_by_key(|stratum| stratum.first().copied());
    strata.iter_mut().for_each(|stratum| random.shuffle(stratum));
    strata
}

/// How many rows of each stratum to test, `n_test` in all, as near to proportional as can be.
pub(super) fn apportion(sizes: &[usize], n_test: usize) -> Vec<usize> {
    let n_rows: usize = sizes.iter().sum();
    let quota = |stratum: usize| sizes[stratum] as f64 * n_test as f64 / n_rows as f64;
    // Each stratum keeps a training row, and then gives a test row, wherever there is room.
    let keep = usize::from(n_rows - n_test >= sizes.len());
    let give = usize::from(n_test >= sizes.iter().filter(|&&size| size > keep).count());
    let most = |stratum: usize| sizes[stratum] - keep;
    let least = |stratum: usize| give.min(most(stratum));
    let mut counts: Vec<usize> =
        (0..sizes.len()).map(|s| (quota(s) as usize).clamp(least(s), most(s))).collect();
    let mut total: usize = counts.iter().sum();
    while total != n_test {
        let (before, adding) = (counts.clone(), total < n_test);
        let lack = |&s: &usize| (quota(s) - before[s] as f64) * if adding { 1.0 } else { -1.0 };
        let mut open: Vec<usize> = (0..sizes.len())
            .filter(|&s| if adding { before[s] < most(s) } else { before[s] > least(s) })
            .collect();
        open.sort_by(|a, b| lack(b).total_cmp(&lack(a)));
        for stratum in open.into_iter().take(total.abs_diff(n_test)) {
            counts[stratum] = if adding { before[stratum] + 1 } else { before[stratum] - 1 };
        }
        total = counts.iter().sum();
    }
    counts
}

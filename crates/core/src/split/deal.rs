//! Dealing rows into parts of given sizes, by class and by group.

use super::Rows;
use crate::Random;

/// The rows of each distinct number in `ids`, in ascending order of the number.
pub(super) fn rows_by_id(ids: &[u32]) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); ids.iter().max().map_or(0, |&max| max as usize + 1)];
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

/// Deals whole groups into parts that should hold these `shares` of the rows of every class, and
/// gives each part's rows. With at least as many groups as parts, no part is empty.
///
/// Groups are taken in random order, but those too large to be evened out later go first. Each
/// joins the part that is least full of the classes it brings, relative to that part's share.
pub(super) fn deal_groups(
    mut groups: Vec<Vec<usize>>,
    classes: Option<&[u32]>,
    shares: &[f64],
    random: &mut Random,
) -> Vec<Vec<usize>> {
    let class_of = |row: usize| classes.map_or(0, |classes| classes[row] as usize);
    let n_classes = groups.iter().flatten().map(|&row| class_of(row) + 1).max().unwrap_or(0);
    let mut totals = vec![0.0_f64; n_classes];
    groups.iter().flatten().for_each(|&row| totals[class_of(row)] += 1.0);

    let large = 2 * groups.iter().map(Vec::len).sum::<usize>() / groups.len().max(1);
    random.shuffle(&mut groups);
    groups.sort_by_key(|group| std::cmp::Reverse(group.len().max(large)));

    let mut parts = vec![Vec::<usize>::new(); shares.len()];
    let mut held = vec![vec![0.0; n_classes]; shares.len()];
    let mut brought = vec![0.0; n_classes];
    for (dealt, group) in groups.iter().enumerate() {
        group.iter().for_each(|&row| brought[class_of(row)] += 1.0);
        // The growth of Σ held² / (total² · share), which is least when all parts are in step.
        let cost = |part: usize| {
            let classes = group.iter().map(|&row| class_of(row));
            let growth = classes.map(|c| (2.0 * held[part][c] + brought[c]) / totals[c].powi(2));
            let size = parts[part].len() as f64;
            (growth.sum::<f64>() / shares[part], size / shares[part])
        };
        let n_empty = parts.iter().filter(|part| part.is_empty()).count();
        let must_fill = n_empty >= groups.len() - dealt;
        let best = (0..parts.len())
            .filter(|&part| !must_fill || parts[part].is_empty())
            .map(|part| (cost(part), part))
            .min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map_or(0, |(_, part)| part);
        for &row in group {
            held[best][class_of(row)] += 1.0;
            brought[class_of(row)] = 0.0;
        }
        parts[best].extend(group);
    }
    parts
}

//! Sharing the last places of a vote among the rows that tie for them.
//!
//! A table of categories can have most of its rows at one distance. So equal rows are indexed once,
//! as a *point*, and their votes are added up beforehand.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use fitwright_core::{Features, Result};
use foldhash::HashMap;
use foldhash::fast::FixedState;
use ndarray::Array2;
use rayon::prelude::*;

use crate::index::{Index, Neighbor, nonzero_values};

/// Distances tie if they differ by less than this share, which is what scaling a column rounds away.
const TOLERANCE: f64 = 1e-12;

/// Whether the farther of two distances ties with the nearer.
#[inline]
pub(crate) fn are_tied(nearer: f64, farther: f64) -> bool {
    farther <= nearer * (1.0 + TOLERANCE)
}

/// What one or more training rows add to a prediction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vote {
    /// The class, or 0 in regression.
    pub(crate) output: usize,
    /// The rows' mean target, or 1 for a class.
    pub(crate) value: f64,
    pub(crate) weight: f64,
    pub(crate) n_rows: usize,
    pub(crate) distance: f64,
}

impl Vote {
    fn plus(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        let share = other.weight / weight;
        let value = self.value + (share * other.value - share * self.value);
        Self { value, weight, n_rows: self.n_rows + other.n_rows, ..self }
    }

    fn minus(self, other: Self) -> Self {
        let sum = self.plus(Self { weight: -other.weight, ..other });
        Self { n_rows: self.n_rows - other.n_rows, ..sum }
    }
}

/// Gives the vote of one row of the index.
pub(crate) type VoteOf<'a> = &'a (dyn Fn(u32) -> Vote + Sync);

/// The distinct training rows, with the total vote of each. Rows that differ only in which rare
/// columns they have make one point.
#[derive(Debug)]
pub(crate) struct Points {
    of_rows: Arc<Index>,
    of_points: Arc<Index>,
    point_of_row: Vec<u32>,
    /// The rows in order of their point, and then of the output that they vote for.
    rows: Vec<u32>,
    /// Each run of `rows` with one point and output, and its total vote.
    runs: Vec<(Range<usize>, Vote)>,
    /// Where each point's runs start, and then their number.
    first_runs: Vec<usize>,
}

impl Points {
    pub(crate) fn new(index: &Arc<Index>, vote_of: VoteOf<'_>) -> Result<Self> {
        let rare = index.rare_columns();
        let x = index.features(rare)?;
        let (point_of_row, first_rows) = distinct_rows(&x)?;
        let of_points = match rare.is_none() && first_rows.len() == x.n_rows() {
            true => index.clone(),
            false => Arc::new(index.like_this(&x, &first_rows)?),
        };
        let key = |&row: &u32| (point_of_row[row as usize], vote_of(row).output);
        let mut rows: Vec<u32> = (0..x.n_rows() as u32).collect();
        rows.par_sort_by_key(key);
        let (mut runs, mut first_runs, mut start) = (Vec::new(), Vec::new(), 0);
        for run in rows.chunk_by(|a, b| key(a) == key(b)) {
            first_runs.resize(key(&run[0]).0 as usize + 1, runs.len());
            let total = run[1..].iter().fold(vote_of(run[0]), |sum, &row| sum.plus(vote_of(row)));
            runs.push((start..start + run.len(), total));
            start += run.len();
        }
        first_runs.push(runs.len());
        Ok(Self { of_rows: index.clone(), of_points, point_of_row, rows, runs, first_runs })
    }

    /// How many of so many queries to ask for at a time.
    pub(crate) fn block_length(&self, n_queries: usize, k: usize) -> usize {
        self.of_points.block_length(n_queries, k + 1)
    }

    /// Calls `each` with the position of every one of these rows of `x`, and the votes of its `k`
    /// neighbours. Rows that tie for the last places have an equal share of those places.
    pub(crate) fn vote(
        &self,
        x: &Features<'_>,
        rows: &[usize],
        (k, vote_of): (usize, VoteOf<'_>),
        mut each: impl FnMut(usize, &mut [Vote]),
    ) -> Result<()> {
        let (queries, rare_parts) = self.queries(x, rows)?;
        let (n_points, mut votes) = (self.of_points.n_rows(), Vec::new());
        let (mut open, mut wanted): (Vec<usize>, _) = ((0..rows.len()).collect(), k + 1);
        // A query stays open until the search reaches a point beyond all of its ties.
        while !open.is_empty() {
            wanted = wanted.min(n_points);
            let length = self.of_points.block_length(open.len(), wanted);
            for block in std::mem::take(&mut open).chunks(length) {
                let found =
                    self.of_points.search(&queries.take_rows(block)?, 0..block.len(), wanted)?;
                for (&query, points) in block.iter().zip(found.chunks_exact(wanted)) {
                    let farthest = self.gather(points, rare_parts.get(query), vote_of, &mut votes);
                    match share_last_places(&mut votes, k) {
                        Some(last) if wanted == n_points || !are_tied(last, farthest) => {
                            each(query, &mut votes);
                        }
                        _ => open.push(query),
                    }
                }
            }
            wanted *= 4;
        }
        Ok(())
    }

    /// These rows as the points are searched for them and, if there are rare columns, the rest.
    fn queries(
        &self,
        x: &Features<'_>,
        rows: &[usize],
    ) -> Result<(Features<'static>, Vec<RarePart>)> {
        let Some(rare) = self.of_rows.rare_columns() else {
            return Ok((x.take_rows(rows)?, Vec::new()));
        };
        let (mut points, mut parts) = (Array2::zeros((rows.len(), rare.width())), Vec::new());
        let lines = points.as_slice_mut().unwrap_or_default().chunks_exact_mut(rare.width());
        for (&row, point) in rows.iter().zip(lines) {
            let values = nonzero_values(x, row)?;
            rare.project(values.iter().copied(), point);
            let mut sharing = self.of_rows.rows_sharing(rare, &values);
            sharing.sort_by_key(|neighbor| self.point_of_row[neighbor.row as usize]);
            parts.push(RarePart { length: std::mem::take(&mut point[rare.width() - 1]), sharing });
        }
        Ok((points.into(), parts))
    }

    /// Lists the votes of the rows of these points, and of those that share a rare column with the
    /// query. Gives the distance of the last point.
    fn gather(
        &self,
        points: &[Neighbor],
        rare: Option<&RarePart>,
        vote_of: VoteOf<'_>,
        votes: &mut Vec<Vote>,
    ) -> f64 {
        let sharing = rare.map_or(&[][..], |rare| &rare.sharing);
        votes.clear();
        votes.extend(
            sharing.iter().map(|near| Vote { distance: near.distance, ..vote_of(near.row) }),
        );
        let mut distance = 0.0;
        for &Neighbor { distance: to_point, row: point } in points {
            let across = |rare: &RarePart| self.of_rows.distance().across(to_point, rare.length);
            distance = rare.map_or(to_point, across);
            let point_of = |near: &Neighbor| self.point_of_row[near.row as usize];
            let counted = &sharing[sharing.partition_point(|near| point_of(near) < point)..];
            let counted = &counted[..counted.partition_point(|near| point_of(near) == point)];
            let runs = self.first_runs[point as usize]..self.first_runs[point as usize + 1];
            let rest = self.runs[runs].iter().filter_map(|run| self.without(run, counted, vote_of));
            votes.extend(rest.map(|vote| Vote { distance, ..vote }));
        }
        distance
    }

    /// The vote of a run's rows other than those `counted`, which are in ascending order.
    fn without(
        &self,
        (rows, total): &(Range<usize>, Vote),
        counted: &[Neighbor],
        vote_of: VoteOf<'_>,
    ) -> Option<Vote> {
        let own = counted.iter().map(|near| vote_of(near.row));
        match own.filter(|vote| vote.output == total.output).reduce(Vote::plus) {
            None => Some(*total),
            Some(part) if part.weight < total.weight / 2.0 => Some(total.minus(part)),
            // Subtracting most of the weight would lose the digits of the rest.
            Some(_) => {
                let is_left =
                    |row: &&u32| counted.binary_search_by_key(*row, |near| near.row).is_err();
                let rest = self.rows[rows.clone()].iter().filter(is_left);
                rest.map(|&row| vote_of(row)).reduce(Vote::plus)
            }
        }
    }
}

/// What a query has in the rare columns.
struct RarePart {
    length: f64,
    /// The rows that have any of those columns too, in order of their point and then of row.
    sharing: Vec<Neighbor>,
}

/// Keeps the votes of the nearest `k` rows and of all that tie with the last, whose weights shrink
/// to the places that are left for them. Gives the last distance, or `None` for too few rows.
fn share_last_places(votes: &mut Vec<Vote>, k: usize) -> Option<f64> {
    votes.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut n_rows = 0;
    let reaches_k = |vote: &&Vote| {
        n_rows += vote.n_rows;
        n_rows >= k
    };
    let last = votes.iter().find(reaches_k)?.distance;
    votes.retain(|vote| are_tied(last, vote.distance));
    let n_nearer = votes.partition_point(|vote| !are_tied(vote.distance, last));
    let (nearer, tied) = votes.split_at_mut(n_nearer);
    let rows_of = |votes: &[Vote]| votes.iter().map(|vote| vote.n_rows).sum::<usize>();
    let share = (k - rows_of(nearer)) as f64 / rows_of(tied) as f64;
    tied.iter_mut().for_each(|vote| vote.weight *= share);
    Some(last)
}

/// The number of each row among the distinct ones, and the first row of each of those.
fn distinct_rows(x: &Features<'_>) -> Result<(Vec<u32>, Vec<usize>)> {
    let hash = |row: usize| {
        let mut hasher = FixedState::default().build_hasher();
        for (column, value) in nonzero_values(x, row)? {
            (column, value.to_bits()).hash(&mut hasher);
        }
        Ok(hasher.finish())
    };
    let hashes = (0..x.n_rows()).into_par_iter().map(hash).collect::<Result<Vec<u64>>>()?;
    let (mut numbers, mut first_rows) = (Vec::with_capacity(hashes.len()), Vec::new());
    let mut by_hash = HashMap::default();
    for (row, hash) in hashes.into_iter().enumerate() {
        let next = first_rows.len();
        let mut number = *by_hash.entry(hash).or_insert(next);
        if number == next || nonzero_values(x, row)? != nonzero_values(x, first_rows[number])? {
            number = next;
            first_rows.push(row);
        }
        numbers.push(number as u32);
    }
    Ok((numbers, first_rows))
}

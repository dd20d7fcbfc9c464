//! The training rows as voters: what the classifier and the regressor share.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fitwright_core::{
    Context, Dataset, Features, Matrix, Result, Schema, Task, check_memory, check_weights, ensure,
    group_alike,
};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::NeighborWeights;
use crate::index::{Index, Neighbor, WHO};
use crate::settings::Settings;
use crate::ties::{Points, Vote, are_tied};

/// The nearest training rows of some rows: one line for each, with the nearest first.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Neighbors {
    /// The position of each neighbour in the training data.
    pub rows: Array2<usize>,
    /// Its distance.
    pub distances: Array2<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Voters {
    k: usize,
    by_distance: bool,
    /// Otherwise the earlier row wins a tie, as in files from before this field.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    share_ties: bool,
    /// The rows that have any weight.
    index: Arc<Index>,
    /// The weight of every training row, if they have weights.
    weights: Option<Arc<[f64]>>,
    /// The training row of each indexed row, if some were left out.
    rows: Option<Arc<[usize]>>,
    #[serde(skip)]
    memo: Option<Arc<Memo>>,
    /// Built when the first tie is met.
    #[serde(skip)]
    points: Arc<OnceLock<Points>>,
}

/// Gives the output that a training row votes for, and the value that it adds to it.
type Ballot<'a> = &'a (dyn Fn(usize) -> (usize, f64) + Sync);

impl Voters {
    /// Calls `each` with the voters of every one of `all`. Those that differ only in how they
    /// vote share an index, and the neighbours that it finds.
    pub(crate) fn gather<T: Task>(
        all: &[Settings],
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
        mut each: impl FnMut(usize, Result<Self>),
    ) {
        for group in group_alike(all, |a, b| (a.distance, a.search) == (b.distance, b.search)) {
            let n_neighbors = group.iter().map(|&at| all[at].n_neighbors).max().unwrap_or(1).max(1);
            let mut shared = cx
                .check()
                .and_then(|()| Self::new(Settings { n_neighbors, ..all[group[0]] }, data));
            if let Ok(shared) = &mut shared {
                let k = shared.index.n_rows().min(shared.k + 1);
                shared.memo =
                    (group.len() > 1).then(|| Arc::new(Memo { k, found: Mutex::default() }));
            }
            for at in group {
                each(at, cx.check().and(shared.clone()).and_then(|shared| shared.voting(all[at])));
            }
        }
    }

    pub(crate) fn new<T: Task>(settings: Settings, data: &Dataset<'_, T>) -> Result<Self> {
        data.schema().check_numeric(WHO)?;
        let present: Vec<usize> =
            (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).collect();
        let index = Index::new(data.features(), &present, settings.distance, settings.search)?;
        let (k, rows) = (present.len(), (present.len() < data.n_rows()).then(|| present.into()));
        let weights = data.weights().map(Arc::from);
        let (index, points) = (Arc::new(index), Arc::default());
        Self { k, by_distance: false, share_ties: true, index, weights, rows, memo: None, points }
            .voting(settings)
    }

    fn voting(self, settings: Settings) -> Result<Self> {
        ensure!(
            settings.n_neighbors > 0,
            Setting("n_neighbors"),
            "n_neighbors must be at least 1, but is 0"
        );
        let by_distance = settings.weights == NeighborWeights::Distance;
        let k = settings.n_neighbors.min(self.index.n_rows());
        Ok(Self { k, by_distance, share_ties: settings.share_ties, ..self })
    }

    /// Checks saved voters against their model's columns and its number of targets.
    pub(crate) fn validate(&self, schema: &Schema, n_targets: usize) -> Result<()> {
        let n_rows = self.index.n_rows();
        self.weights.iter().try_for_each(|weights| check_weights(weights, n_targets))?;
        ensure!(
            (1..=n_rows).contains(&self.k)
                && self.index.n_columns() == schema.n_columns()
                && self.rows.as_ref().map_or(n_targets, |rows| rows.len()) == n_rows
                && (0..n_rows)
                    .map(|at| self.row(at))
                    .all(|row| row < n_targets && self.weight(row) > 0.0),
            Format,
            "the rows do not match the columns, targets and weights"
        );
        Ok(())
    }

    fn row(&self, indexed: usize) -> usize {
        self.rows.as_ref().map_or(indexed, |rows| rows[indexed])
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// For each row of `x`, the weighted mean of its neighbours' ballots for each of `width` outputs.
    pub(crate) fn vote(
        &self,
        x: &Features<'_>,
        width: usize,
        ballot: Ballot<'_>,
    ) -> Result<Array2<f64>> {
        self.count_votes(x, width, ballot, |votes, means| {
            let mut total = 0.0;
            for vote in votes {
                means[vote.output] += vote.weight * vote.value;
                total += vote.weight;
            }
            means.iter_mut().for_each(|sum: &mut f64| *sum /= total);
        })
    }

    /// For each row of `x`, the first class that [`vote`](Self::vote) gives the greatest share.
    /// Only the neighbours' classes are counted, so it does not matter how many others there are.
    pub(crate) fn elect(&self, x: &Features<'_>, classes: &[u32]) -> Result<Vec<u32>> {
        let ballot = |row: usize| (classes[row] as usize, 1.0);
        let winners = self.count_votes(x, 1, &ballot, |votes, winner| {
            let weight_of = |votes: &[Vote]| votes.iter().map(|vote| vote.weight).sum::<f64>();
            let (total, mut most) = (weight_of(votes), 0.0);
            votes.sort_by_key(|vote| vote.output);
            for of_class in votes.chunk_by(|a, b| a.output == b.output) {
                let share = weight_of(of_class) / total;
                if share > most {
                    (winner[0], most) = (of_class[0].output as u32, share);
                }
            }
        })?;
        Ok(winners.into_raw_vec_and_offset().0)
    }

    /// The matrix in which `count(votes, line)` fills the line of each row of `x`.
    ///
    /// One neighbour beyond the last shows whether there is a tie. Only rows that have one are
    /// searched again, among the [`Points`].
    fn count_votes<C: Copy + Default + Send>(
        &self,
        x: &Features<'_>,
        width: usize,
        ballot: Ballot<'_>,
        count: impl Fn(&mut [Vote], &mut [C]) + Sync,
    ) -> Result<Array2<C>> {
        let vote_of = |indexed: u32| {
            let row = self.row(indexed as usize);
            let (output, value) = ballot(row);
            Vote { output, value, weight: self.weight(row), n_rows: 1, distance: 0.0 }
        };
        let count = |votes: &mut [Vote], line: &mut [C]| {
            self.weigh(votes);
            count(votes, line);
        };
        let mut lines = zeros(x.n_rows(), width)?;
        let all = lines.as_slice_mut().unwrap_or_default();
        // The points are also the quick way to search rows with rare columns.
        let tied = if self.share_ties && self.index.rare_columns().is_some() {
            (0..x.n_rows()).collect()
        } else {
            let wanted = self.index.n_rows().min(self.k + usize::from(self.share_ties));
            self.for_each_row(x, wanted, (all, width), |neighbors, line, votes| {
                let (nearest, beyond) = neighbors.split_at(self.k);
                if beyond.iter().any(|next| are_tied(nearest[self.k - 1].distance, next.distance)) {
                    return false;
                }
                votes.clear();
                votes.extend(
                    nearest.iter().map(|n| Vote { distance: n.distance, ..vote_of(n.row) }),
                );
                count(votes, line);
                true
            })?
        };
        if tied.is_empty() {
            return Ok(lines);
        }
        // Not `get_or_init`: a thread that waits in the build may take on a job that needs it.
        let points = match self.points.get() {
            Some(points) => points,
            None => {
                Points::new(&self.index, &vote_of).map(|new| self.points.get_or_init(|| new))?
            }
        };
        let mut rest = tied.iter().peekable();
        let open = all.chunks_exact_mut(width).enumerate();
        let open = open.filter_map(|(row, line)| rest.next_if_eq(&&row).map(|_| line));
        let (mut open, length) = (Vec::from_iter(open), points.block_length(tied.len(), self.k));
        let blocks = open.par_chunks_mut(length).zip(tied.par_chunks(length)).with_max_len(1);
        let failure = blocks.find_map_first(|(lines, rows)| {
            points.vote(x, rows, (self.k, &vote_of), |at, votes| count(votes, lines[at])).err()
        });
        failure.map_or(Ok(lines), Err)
    }

    /// Gives votes their final weights. The nearest comes first.
    fn weigh(&self, votes: &mut [Vote]) {
        // Relative to the nearest, so that a distance of 0 needs no case of its own.
        let nearest = votes[0].distance;
        for vote in votes.iter_mut().filter(|vote| self.by_distance && vote.distance > nearest) {
            vote.weight *= nearest / vote.distance;
        }
        // Relative to the heaviest, so that weights of any size leave the sums in range.
        let heaviest = votes.iter().fold(0.0, |most: f64, vote| most.max(vote.weight));
        votes.iter_mut().for_each(|vote| vote.weight /= heaviest);
    }

    pub(crate) fn neighbors(&self, x: &Features<'_>) -> Result<Neighbors> {
        check_memory::<[Neighbor; 2]>("a table of neighbours", &[x.n_rows(), self.k])?;
        let mut found = zeros(x.n_rows(), self.k)?;
        self.for_each_row(x, self.k, (found.as_slice_mut().unwrap_or_default(), self.k), copy)?;
        let rows = found.map(|neighbor| self.row(neighbor.row as usize));
        Ok(Neighbors { rows, distances: found.map(|neighbor| neighbor.distance) })
    }

    /// As [`search`], but from the memo if there is one.
    fn for_each_row<C: Send>(
        &self,
        x: &Features<'_>,
        k: usize,
        (lines, width): (&mut [C], usize),
        write: impl Fn(&[Neighbor], &mut [C], &mut Vec<Vote>) -> bool + Sync,
    ) -> Result<Vec<usize>> {
        let memo = self.memo.as_ref();
        let Some(memo) = memo.filter(|memo| x.n_rows().saturating_mul(memo.k) <= Memo::LIMIT)
        else {
            return search(&self.index, x, k, (lines, width), write);
        };
        let found = memo.recall(&self.index, x)?;
        let found = found.as_slice().unwrap_or_default().par_chunks(memo.k);
        let rows = lines.par_chunks_mut(width).zip(found).enumerate().with_min_len(1 << 10);
        let left = rows.map_init(Vec::new, |votes, (row, (line, neighbors))| {
            (!write(&neighbors[..k], line, votes)).then_some(row)
        });
        Ok(left.flatten_iter().collect())
    }
}

/// Calls `write` with the `k` neighbours of each row of `x`, its line, and room for its votes.
/// Gives the rows for which that returns false.
///
/// It searches block by block, so that the neighbours of all rows are never held at once.
fn search<C: Send>(
    index: &Index,
    x: &Features<'_>,
    k: usize,
    (lines, width): (&mut [C], usize),
    write: impl Fn(&[Neighbor], &mut [C], &mut Vec<Vote>) -> bool + Sync,
) -> Result<Vec<usize>> {
    let length = index.block_length(x.n_rows(), k);
    let blocks = lines.par_chunks_mut(length * width).with_max_len(1).enumerate();
    let left = blocks.map(|(block, lines)| {
        let (rows, mut votes) = (block * length..block * length + lines.len() / width, Vec::new());
        let found = index.search(x, rows.clone(), k)?;
        let each = rows.zip(found.chunks_exact(k).zip(lines.chunks_exact_mut(width)));
        Ok(each
            .filter_map(|(row, (near, line))| (!write(near, line, &mut votes)).then_some(row))
            .collect())
    });
    // In order, so that an error is about the first bad row.
    let left: Vec<Result<Vec<usize>>> = left.collect();
    Ok(left.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

fn copy(neighbors: &[Neighbor], line: &mut [Neighbor], _: &mut Vec<Vote>) -> bool {
    line.copy_from_slice(neighbors);
    true
}

fn zeros<C: Clone + Default>(n_rows: usize, width: usize) -> Result<Array2<C>> {
    check_memory::<C>("a table of predictions", &[n_rows, width])?;
    Ok(Array2::from_elem((n_rows, width), C::default()))
}

/// The neighbours of the latest rows, for the largest k among some models that were fitted
/// together. A search scores each of them on the same rows.
#[derive(Debug)]
struct Memo {
    k: usize,
    found: Mutex<Vec<(Features<'static>, Arc<Array2<Neighbor>>)>>,
}

impl Memo {
    /// Neighbours that are worth holding: a gigabyte of them.
    const LIMIT: usize = 1 << 26;
    /// A search may score both the test rows and the training rows.
    const SETS: usize = 2;

    fn recall(&self, index: &Index, x: &Features<'_>) -> Result<Arc<Array2<Neighbor>>> {
        // The lock is not held while searching: a thread that waits there may take on a job that
        // needs it.
        let lock = || self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, found)) = lock().iter().find(|(known, _)| same_values(known, x)) {
            return Ok(found.clone());
        }
        let mut found = zeros(x.n_rows(), self.k)?;
        search(index, x, self.k, (found.as_slice_mut().unwrap_or_default(), self.k), copy)?;
        let found = Arc::new(found);
        let mut sets = lock();
        sets.truncate(Self::SETS - 1);
        sets.insert(0, (x.clone().into_owned(), found.clone()));
        Ok(found)
    }
}

fn same_values(a: &Features<'_>, b: &Features<'_>) -> bool {
    match (a.matrix(), b.matrix()) {
        (Matrix::F32(a), Matrix::F32(b)) => a == b,
        (Matrix::F64(a), Matrix::F64(b)) => a == b,
        (Matrix::Sparse(a), Matrix::Sparse(b)) => {
            (a.offsets(), a.columns(), a.values()) == (b.offsets(), b.columns(), b.values())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_fitted_together_find_neighbours_once() {
        let data = Dataset::new([[0.0], [1.0], [5.0]], [0.0; 3]).unwrap();
        let all = [1, 3].map(|n_neighbors| Settings { n_neighbors, ..Settings::default() });
        let mut found = Vec::new();
        Voters::gather(&all, &data, &Context::new(), |_, voters| {
            let (voters, x) = (voters.unwrap(), Features::new([[0.9], [4.0]]).unwrap());
            voters.neighbors(&x).unwrap();
            found.push(voters.memo.unwrap().found.lock().unwrap()[0].1.clone());
        });
        assert!(Arc::ptr_eq(&found[0], &found[1]));
    }
}

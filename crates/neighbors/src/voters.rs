//! The training rows as voters: what the classifier and the regressor share.

use std::sync::{Arc, Mutex, PoisonError};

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
    /// The rows that have any weight.
    index: Arc<Index>,
    /// The weight of every training row, if they have weights.
    weights: Option<Arc<[f64]>>,
    /// The training row of each indexed row, if some were left out.
    rows: Option<Arc<[usize]>>,
    #[serde(skip)]
    memo: Option<Arc<Memo>>,
}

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
                shared.memo = (group.len() > 1)
                    .then(|| Arc::new(Memo { k: shared.k, found: Mutex::default() }));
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
        Self { k, by_distance: false, index: Arc::new(index), weights, rows, memo: None }
            .voting(settings)
    }

    fn voting(self, settings: Settings) -> Result<Self> {
        ensure!(settings.n_neighbors > 0, Setting, "n_neighbors must be at least 1, but is 0");
        let by_distance = settings.weights == NeighborWeights::Distance;
        Ok(Self { k: settings.n_neighbors.min(self.index.n_rows()), by_distance, ..self })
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

    /// For each row of `x`, `width` weighted means over its neighbours. `ballot(training row)`
    /// gives the one of them that a neighbour adds to, and what it adds.
    pub(crate) fn vote(
        &self,
        x: &Features<'_>,
        width: usize,
        ballot: &(dyn Fn(usize) -> (usize, f64) + Sync),
    ) -> Result<Array2<f64>> {
        self.map_rows(x, width, |neighbors, means| {
            let mut total = 0.0;
            for (row, weight) in self.votes(neighbors) {
                let (at, value) = ballot(row);
                means[at] += weight * value;
                total += weight;
            }
            means.iter_mut().for_each(|sum: &mut f64| *sum /= total);
        })
    }

    /// For each row of `x`, the first class that [`vote`](Self::vote) gives the greatest share.
    /// Only the neighbours' classes are counted, so it does not matter how many others there are.
    pub(crate) fn elect(&self, x: &Features<'_>, classes: &[u32]) -> Result<Vec<u32>> {
        let winners = self.map_rows(x, 1, |neighbors, winner| {
            let votes = self.votes(neighbors).map(|(row, weight)| (classes[row], weight));
            let mut votes: Vec<(u32, f64)> = votes.collect();
            let (total, mut most) = (votes.iter().map(|vote| vote.1).sum::<f64>(), 0.0);
            votes.sort_by_key(|vote| vote.0);
            for of_class in votes.chunk_by(|a, b| a.0 == b.0) {
                let share = of_class.iter().map(|vote| vote.1).sum::<f64>() / total;
                if share > most {
                    (winner[0], most) = (of_class[0].0, share);
                }
            }
        })?;
        Ok(winners.into_raw_vec_and_offset().0)
    }

    /// The training row of each neighbour, and the weight of its vote.
    fn votes(&self, neighbors: &[Neighbor]) -> impl Iterator<Item = (usize, f64)> {
        let nearest = neighbors[0].distance;
        let votes = neighbors.iter().map(move |&Neighbor { distance, row }| {
            let row = self.row(row as usize);
            // Relative to the nearest, so that a distance of 0 needs no case of its own.
            let is_farther = self.by_distance && distance > nearest;
            (row, self.weight(row) * if is_farther { nearest / distance } else { 1.0 })
        });
        // Relative to the heaviest, so that weights of any size leave the sums in range.
        let heaviest = votes.clone().fold(0.0, |most: f64, vote| most.max(vote.1));
        votes.map(move |(row, weight)| (row, weight / heaviest))
    }

    pub(crate) fn neighbors(&self, x: &Features<'_>) -> Result<Neighbors> {
        check_memory::<[Neighbor; 2]>("a table of neighbours", &[x.n_rows(), self.k])?;
        let found = self.map_rows(x, self.k, |neighbors, out| out.copy_from_slice(neighbors))?;
        let rows = found.map(|neighbor| self.row(neighbor.row as usize));
        Ok(Neighbors { rows, distances: found.map(|neighbor| neighbor.distance) })
    }

    /// The matrix in which `write(neighbours, cells)` fills the line of each row of `x`.
    fn map_rows<C: Clone + Default + Send>(
        &self,
        x: &Features<'_>,
        width: usize,
        write: impl Fn(&[Neighbor], &mut [C]) + Sync,
    ) -> Result<Array2<C>> {
        match self.memo.as_ref().filter(|memo| x.n_rows().saturating_mul(memo.k) <= Memo::LIMIT) {
            Some(memo) => {
                let found = memo.recall(&self.index, x)?;
                let mut cells = zeros(x.n_rows(), width)?;
                let lines = cells.as_slice_mut().unwrap_or_default().par_chunks_mut(width);
                let found = found.as_slice().unwrap_or_default().par_chunks(memo.k);
                (lines.zip(found).with_min_len(1 << 10))
                    .for_each(|(out, neighbors)| write(&neighbors[..self.k], out));
                Ok(cells)
            }
            None => search(&self.index, x, self.k, width, write),
        }
    }
}

/// Searches block by block, so that the neighbours of all rows are never held at once.
fn search<C: Clone + Default + Send>(
    index: &Index,
    x: &Features<'_>,
    k: usize,
    width: usize,
    write: impl Fn(&[Neighbor], &mut [C]) + Sync,
) -> Result<Array2<C>> {
    let (mut cells, length) = (zeros(x.n_rows(), width)?, index.block_length(x.n_rows(), k));
    let blocks = cells.as_slice_mut().unwrap_or_default().par_chunks_mut(length * width);
    let failure = blocks.with_max_len(1).enumerate().find_map_first(|(at, out)| {
        let found = index.search(x, at * length..at * length + out.len() / width, k);
        let write_all = |found: Vec<Neighbor>| {
            found.chunks_exact(k).zip(out.chunks_exact_mut(width)).for_each(|(a, b)| write(a, b));
        };
        found.map(write_all).err()
    });
    failure.map_or(Ok(cells), Err)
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
        if let Some((_, found)) = lock().iter().find(|(known, _)| same_cells(known, x)) {
            return Ok(found.clone());
        }
        let found =
            Arc::new(search(index, x, self.k, self.k, |from, to| to.copy_from_slice(from))?);
        let mut sets = lock();
        sets.truncate(Self::SETS - 1);
        sets.insert(0, (x.clone().into_owned(), found.clone()));
        Ok(found)
    }
}

fn same_cells(a: &Features<'_>, b: &Features<'_>) -> bool {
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

//! Dealing a dataset to workers, to compare a fit over partitions with the ordinary one.

use fitwright_core::partitioned::{MergeTask, Partitions, Visit, Workers};
use fitwright_core::{Context, Dataset, Fit, Predict, Random, Result, Task, ensure};

/// One worker's partitions.
#[derive(Debug, Clone)]
pub struct Share<T: Task> {
    partitions: Vec<(usize, Dataset<'static, T>)>,
    /// Whether it behaves as a source that reads its partitions anew for every pass.
    is_streamed: bool,
}

impl<T: Task> Partitions<T> for Share<T> {
    fn for_each(&self, visit: &mut Visit<'_, T>) -> Result<()> {
        self.partitions.for_each(visit)
    }

    fn in_memory(&self) -> Option<Vec<Dataset<'_, T>>> {
        self.partitions.in_memory().filter(|_| !self.is_streamed)
    }

    fn numbers_groups_alike(&self) -> bool {
        true
    }
}

/// Cuts the rows at random, and deals the partitions at random to some workers. One partition has
/// a single row, one is empty, and one worker gets none.
pub fn deal<T: Task>(data: &Dataset<'_, T>, random: &mut Random) -> Vec<Share<T>> {
    let (n_workers, n_rows) = (2 + random.below(4), data.n_rows());
    let mut cuts = Vec::from_iter((0..1 + random.below(9)).map(|_| random.below(n_rows)));
    cuts.extend([0, 1, n_rows, cuts[0]]);
    cuts.sort_unstable();
    let mut shares = vec![Vec::new(); n_workers];
    for (position, ends) in cuts.windows(2).enumerate() {
        // A partition with no rows or no weight is no dataset.
        if let Ok(rows) = data.take_rows(&Vec::from_iter(ends[0]..ends[1])) {
            shares[random.below(n_workers)].push((position, rows.into_owned()));
        }
    }
    shares.insert(random.below(n_workers + 1), Vec::new());
    let share = |partitions| Share { partitions, is_streamed: random.below(2) == 0 };
    shares.into_iter().map(share).collect()
}

/// The model of workers on threads, to whom the rows were [dealt](deal).
///
/// # Errors
/// As the fit, and if the workers' models differ in any bit of their files.
pub fn fit_dealt<T: MergeTask, E: Fit<T>>(
    estimator: &E,
    data: &Dataset<'_, T>,
    random: &mut Random,
) -> Result<E::Model> {
    let (shares, cx) = (deal(data, random), Context::new());
    let mut models = Workers::on_threads(shares.len(), |workers| {
        estimator.fit_partitions(&shares[workers.index()], workers, &cx)
    })?;
    let parts = Vec::from_iter(models.iter().map(|model| model.to_part().ok()));
    ensure!(parts.iter().all(|part| *part == parts[0]), Other, "the workers' models differ");
    Ok(models.swap_remove(0))
}

//! The first pass over partitions, which finds what they hold and checks that they agree.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::signature::SignatureUnion;
use super::{MergeTask, Partitions, Workers};
use crate::{Context, Progress, Result, Signature, bail, ensure};

pub(super) struct Survey<T> {
    pub(super) signature: Signature<T>,
    /// The position of each of this worker's partitions, and its number of rows.
    pub(super) sizes: Vec<(usize, usize)>,
    pub(super) extras: Extras,
}

/// What a partition has besides features, targets and weights. All must agree in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extras {
    pub(super) times: bool,
    pub(crate) offsets: bool,
    pub(super) groups: bool,
    pub(super) numbers_groups_alike: bool,
    pub(super) folds: bool,
    pub(super) looks_for_copies: bool,
}

impl<T: MergeTask> Survey<T> {
    pub(super) fn read(
        partitions: &dyn Partitions<T>,
        workers: Workers<'_>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (mut union, mut sizes, mut extras, mut n_rows) =
            (SignatureUnion::default(), Vec::new(), Vec::new(), 0);
        partitions.for_each(&mut |position, data| {
            let is_in_order = sizes.last().is_none_or(|&(last, _)| last < position);
            ensure!(is_in_order, Setting, "partition {position} is not in ascending order");
            union
                .add(data.signature())
                .map_err(|e| e.within(format_args!("partition {position}")))?;
            extras.push(Extras {
                times: data.rows().times.is_some(),
                offsets: data.offsets().is_some(),
                groups: data.rows().groups.is_some(),
                numbers_groups_alike: data.rows().groups.is_some()
                    && partitions.numbers_groups_alike(),
                folds: data.rows().folds.is_some(),
                looks_for_copies: data.rows().looks_for_copies(),
            });
            extras.dedup();
            sizes.push((position, data.n_rows()));
            n_rows += data.n_rows();
            cx.report(Progress::new("rows read", n_rows, None))
        })?;
        let signature = union.finish(workers)?;
        let mut extras = workers.gather(extras)?.concat();
        extras.dedup();
        let [extras] = extras[..] else {
            bail!(
                Data,
                "either all partitions or none must have times, offsets, groups, folds or `splitting_copies`"
            );
        };
        Ok(Self { signature, sizes, extras })
    }
}

/// Given the position and size of each own partition: its rows among those of all workers, and the
/// number of those.
pub(super) fn number_rows(
    sizes: &[(usize, usize)],
    workers: Workers<'_>,
) -> Result<(Vec<Range<usize>>, usize)> {
    let own = sizes.iter().map(|&(position, n_rows)| (position, n_rows, workers.index()));
    let mut all = workers.gather(Vec::from_iter(own))?.concat();
    all.sort_unstable();
    if let Some(pair) = all.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        bail!(Setting, "two workers both hold partition {}", pair[0].0);
    }
    let (mut own, mut n_all) = (Vec::new(), 0);
    for (_, n_rows, worker) in all {
        if worker == workers.index() {
            own.push(n_all..n_all + n_rows);
        }
        n_all += n_rows;
    }
    ensure!(n_all > 0, Shape, "the data has 0 rows");
    Ok((own, n_all))
}

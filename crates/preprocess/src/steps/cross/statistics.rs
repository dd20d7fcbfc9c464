//! The mean target and the weight of each combination of levels, from all rows and from earlier ones.
//!
//! A training row gets its mean from the rows before it in some order, as in CatBoost (Prokhorenkova
//! et al., 2018). A mean over all other folds would fall as the targets of the row's own fold rise,
//! and trees learn to read those back from it.

use fitwright_core::{Dataset, Features, Result, Task, check_memory};
use foldhash::HashMap;
use ndarray::Array2;
use rayon::prelude::*;

use crate::fitted::crosses::keys;
use crate::fitted::matrix::shaped;
use crate::steps::targets::{Targets, fold_of_each_row, partition};

/// The most blocks that the rows are put in order by.
const N_BLOCKS: usize = 64;

/// The combinations of levels that some rows have.
pub(super) struct Combinations {
    /// Each distinct key, in order of appearance.
    pub(super) keys: Vec<u64>,
    of_row: Vec<u32>,
}

impl Combinations {
    pub(super) fn of(x: &Features<'_>, columns: &[usize]) -> Result<Self> {
        let (mut positions, mut distinct) = (HashMap::default(), Vec::new());
        let position = |key: u64| {
            *positions.entry(key).or_insert_with(|| {
                distinct.push(key);
                distinct.len() as u32 - 1
            })
        };
        let of_row = keys(x, x.schema(), columns)?.into_iter().map(position).collect();
        Ok(Self { keys: distinct, of_row })
    }
}

/// The rows in blocks, each of which is encoded from those before it.
pub(super) struct Order {
    blocks: Vec<Vec<usize>>,
    /// Whether later blocks are the future, of which not even the counts are known.
    is_of_time: bool,
}

impl Order {
    /// The order of time if there is one. Otherwise it is random, with groups and copies whole.
    pub(super) fn new<T: Task>(data: &Dataset<'_, T>) -> Result<Self> {
        let mut blocks = vec![Vec::new(); N_BLOCKS];
        if let Some(times) = data.rows().times {
            let mut rows: Vec<usize> = (0..times.len()).collect();
            rows.par_sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            let mut before = 0;
            for alike in rows.chunk_by(|&a, &b| times[a] == times[b]) {
                blocks[before * N_BLOCKS / rows.len()].extend(alike);
                before += alike.len();
            }
            blocks.retain(|block| !block.is_empty());
            if blocks.len() > 1 {
                return Ok(Self { blocks, is_of_time: true });
            }
            blocks = vec![Vec::new(); N_BLOCKS];
        }
        let block_of = fold_of_each_row(&partition(data, N_BLOCKS)?);
        block_of.into_iter().enumerate().for_each(|(row, block)| blocks[block as usize].push(row));
        blocks.retain(|block| !block.is_empty());
        Ok(Self { blocks, is_of_time: false })
    }
}

/// The smoothed means of the targets and then the share of the weight.
pub(super) struct Statistics {
    /// For each training row, without its own block.
    pub(super) of_rows: Array2<f64>,
    /// For each combination from all rows, and then for an unseen one.
    pub(super) table: Array2<f64>,
}

impl Statistics {
    pub(super) fn new(
        combinations: &Combinations,
        y: &Targets<'_>,
        order: &Order,
        smoothing: f64,
    ) -> Result<Self> {
        let (last, count) = (y.width(), combinations.keys.len());
        let (width, of_row) = (last + 1, |row: usize| combinations.of_row[row] as usize);
        check_memory::<f64>(
            "a table of target statistics",
            &[2 * count + combinations.of_row.len(), width],
        )?;
        let add = |sums: &mut [f64], row: usize| {
            let ((output, value), weight) = (y.of(row), y.weight(row));
            sums[output] += weight * value;
            sums[last] += weight;
        };
        let encode = |sums: &[f64], prior: &[f64], out: &mut [f64]| {
            let total = prior[last].max(f64::MIN_POSITIVE);
            for ((out, sum), prior) in out.iter_mut().zip(sums).zip(&prior[..last]) {
                let mean = prior / total;
                *out = if sums[last] > 0.0 {
                    (sum + smoothing * mean) / (sums[last] + smoothing)
                } else {
                    mean
                };
            }
            out[last] = sums[last] / total;
        };
        let (mut sums, mut totals) = (vec![0.0; (count + 1) * width], vec![0.0; width]);
        let mut of_rows = vec![0.0; combinations.of_row.len() * width];
        for (at, block) in order.blocks.iter().enumerate() {
            // With no weight before it, a block gets the overall mean of those after it.
            let mut prior = totals.clone();
            if totals[last] == 0.0 {
                order.blocks[at + 1..].iter().flatten().for_each(|&row| add(&mut prior, row));
            }
            for &row in block {
                encode(
                    &sums[of_row(row) * width..][..width],
                    &prior,
                    &mut of_rows[row * width..][..width],
                );
            }
            for &row in block {
                add(&mut sums[of_row(row) * width..], row);
                add(&mut totals, row);
            }
        }
        // Weights give no target away, so a share may count the later blocks too.
        let mut own = vec![0.0; count];
        for block in order.blocks.iter().filter(|_| !order.is_of_time) {
            block.iter().for_each(|&row| own[of_row(row)] += y.weight(row));
            for &row in block {
                let others = sums[of_row(row) * width + last] - own[of_row(row)];
                of_rows[row * width + last] = others.max(0.0) / totals[last];
            }
            block.iter().for_each(|&row| own[of_row(row)] = 0.0);
        }
        let mut table = vec![0.0; sums.len()];
        for (sums, out) in sums.chunks_exact(width).zip(table.chunks_exact_mut(width)) {
            encode(sums, &totals, out);
        }
        let in_rows = |values: Vec<f64>| shaped((values.len() / width, width), values);
        Ok(Self { of_rows: in_rows(of_rows)?, table: in_rows(table)? })
    }
}

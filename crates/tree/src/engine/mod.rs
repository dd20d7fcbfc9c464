//! Taking rows down the trees of an ensemble.

use std::ops::Range;

use fitwright_core::Features;
use rayon::prelude::*;

use crate::ensemble::Member;

#[derive(Debug, Default)]
pub(crate) struct Engine {}

impl Engine {
    pub(crate) fn accumulate(
        &self,
        members: &[Member],
        trees: Range<usize>,
        x: &Features<'_>,
        sums: &mut [f64],
    ) {
        let rows = sums.par_chunks_mut(sums.len() / x.n_rows()).enumerate().with_min_len(1024);
        rows.for_each_init(
            || vec![0.0; x.n_columns()],
            |cells, (row, out)| {
                x.copy_row(row, cells);
                self.accumulate_row(&members[trees.clone()], cells, out);
            },
        );
    }

    pub(crate) fn accumulate_row(&self, members: &[Member], row: &[f64], out: &mut [f64]) {
        for Member { tree, output } in members {
            let value = tree.leaf(|column| row[column]).value();
            out[*output..].iter_mut().zip(value).for_each(|(sum, value)| *sum += value);
        }
    }
}

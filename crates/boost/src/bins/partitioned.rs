//! Choosing and applying bins when the rows come a partition at a time.
//!
//! The workers gather the sample that one machine would draw, and so find the same bins.

use fitwright_core::{Features, Result, Schema, check_memory};
use ndarray::{Array2, ShapeBuilder};
use rayon::prelude::*;

use super::learn::{self, Known};
use super::quantiles::{self, Mass};
use super::{Bins, Codes, ColumnBins};
use crate::own_rows::OwnRows;

/// A worker's dense features, which can be read any number of times.
pub(crate) trait Parts {
    fn schema(&self) -> &Schema;

    fn own_rows(&self) -> &OwnRows<'_>;

    /// Visits each part in order, with the position of its first row among the own rows.
    fn for_each(&self, visit: &mut dyn FnMut(usize, &Features<'_>) -> Result<()>) -> Result<()>;
}

/// The features of the rows with these ascending numbers, whichever workers hold them.
pub(crate) fn gather_rows(parts: &dyn Parts, numbers: &[usize]) -> Result<Array2<f64>> {
    let (own, n_columns) = (parts.own_rows(), parts.schema().n_columns());
    check_memory::<f64>("a sample of the rows", &[numbers.len(), n_columns])?;
    let (mut bits, mut values) = (vec![0; numbers.len() * n_columns], vec![0.0; n_columns]);
    let wanted =
        numbers.iter().enumerate().filter_map(|(at, &number)| Some((at, own.find(number)?)));
    let mut wanted = wanted.peekable();
    parts.for_each(&mut |first, x| {
        while let Some((at, row)) = wanted.next_if(|&(_, row)| row < first + x.n_rows()) {
            x.copy_row(row - first, &mut values);
            let places = bits[at..].iter_mut().step_by(numbers.len());
            places.zip(&values).for_each(|(bits, value)| *bits = value.to_bits());
        }
        Ok(())
    })?;
    own.workers.sum(&mut bits)?;
    let values = bits.into_iter().map(f64::from_bits).collect();
    Array2::from_shape_vec((numbers.len(), n_columns).f(), values)
        .map_err(fitwright_core::Error::other)
}

/// What is known of a column after the sample.
enum Column {
    Done(ColumnBins),
    /// The sample's distinct values, which are so few that each of the others matters, and the
    /// number, value and weight of each own row that has another.
    FewValues(Vec<Mass>, Vec<(usize, f64, f64)>),
    /// The rows of each level.
    Levels(Vec<u64>),
}

impl Bins {
    /// What [`learn`](Self::learn) gives for the rows of all workers together.
    pub(crate) fn learn_from_parts(
        parts: &dyn Parts,
        weights: Option<&[f64]>,
        max_bins: usize,
    ) -> Result<Self> {
        let (own, is_weighted) = (parts.own_rows(), weights.is_some());
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let numbers = learn::sample(0..own.n_all, max_bins);
        let of_sampled = |&number: &usize| own.find(number).map_or(0, |row| weight(row).to_bits());
        let mut sample_weights: Vec<u64> = numbers.iter().map(of_sampled).collect();
        own.workers.sum(&mut sample_weights)?;
        let (sample, schema) = (gather_rows(parts, &numbers)?, parts.schema());
        let from_sample = |column: usize| {
            if let Some(levels) = schema.levels(column) {
                return Column::Levels(vec![0; levels.len()]);
            }
            let weights = sample_weights.iter().map(|&bits| f64::from_bits(bits));
            let distinct = quantiles::distinct(
                sample.column(column).iter().copied().zip(weights),
                is_weighted,
            );
            match distinct.len() <= max_bins && numbers.len() < own.n_all {
                true => Column::FewValues(distinct, Vec::new()),
                false => Column::Done(quantiles::bins(&distinct, max_bins)),
            }
        };
        let mut columns: Vec<Column> =
            (0..schema.n_columns()).into_par_iter().map(from_sample).collect();
        drop(sample);
        if columns.iter().any(|column| !matches!(column, Column::Done(_))) {
            parts.for_each(&mut |first, x| {
                let row = |at: usize| (own.number(first + at), weight(first + at));
                columns
                    .par_iter_mut()
                    .enumerate()
                    .try_for_each(|(at, column)| column.scan(x, at, row))
            })?;
        }
        let (mut counts, mut missed) = (Vec::new(), Vec::new());
        for column in &mut columns {
            match column {
                Column::Done(_) => {}
                Column::FewValues(_, own) => missed.push(std::mem::take(own)),
                Column::Levels(own) => counts.extend_from_slice(own),
            }
        }
        own.workers.sum(&mut counts)?;
        let mut missed: Vec<_> =
            own.workers.gather(missed)?.into_iter().map(Vec::into_iter).collect();
        let mut counts = &counts[..];
        let finish = |column| match column {
            Column::Done(bins) => bins,
            Column::Levels(own) => {
                learn::of_level_counts(counts.split_off(..own.len()).unwrap_or_default())
            }
            Column::FewValues(mut distinct, _) => {
                let mut rows: Vec<_> =
                    missed.iter_mut().filter_map(Iterator::next).flatten().collect();
                rows.sort_unstable_by_key(|&(number, ..)| number);
                let rows = rows.into_iter().map(|(_, value, weight)| (value, weight));
                let share = numbers.len() as f64 / own.n_all as f64;
                learn::add_missed(&mut distinct, quantiles::distinct(rows, is_weighted), share);
                quantiles::bins(&distinct, max_bins)
            }
        };
        Ok(Self { columns: columns.into_iter().map(finish).collect() })
    }

    /// The bins of all of this worker's rows, in each column.
    pub(crate) fn encode_parts(&self, parts: &dyn Parts) -> Result<Vec<Codes>> {
        let n_own = parts.own_rows().n_own;
        let mut all: Vec<Codes> =
            self.columns.iter().map(|bins| Codes::zeros(bins, n_own)).collect();
        parts.for_each(&mut |first, x| {
            for pair in all.iter_mut().zip(self.encode(x, 0..self.columns.len())?) {
                match pair {
                    (Codes::Bytes(all), Codes::Bytes(part)) => {
                        all[first..][..part.len()].copy_from_slice(&part)
                    }
                    (Codes::Shorts(all), Codes::Shorts(part)) => {
                        all[first..][..part.len()].copy_from_slice(&part)
                    }
                    _ => unreachable!("the bins of a dense column decide how it is stored"),
                }
            }
            Ok(())
        })?;
        Ok(all)
    }
}

impl Column {
    /// Takes in a `column` of one part. `row` gives the number and weight of one of its rows.
    fn scan(
        &mut self,
        x: &Features<'_>,
        column: usize,
        row: impl Fn(usize) -> (usize, f64),
    ) -> Result<()> {
        match self {
            Self::Done(_) => {}
            Self::FewValues(distinct, missed) => {
                let known = Known::new(distinct);
                for (at, value) in x.column(column)?.into_iter().enumerate() {
                    if !value.is_nan() && !known.holds(value) {
                        let (number, weight) = row(at);
                        missed.push((number, value, weight));
                    }
                }
            }
            Self::Levels(counts) => {
                let codes = x.column(column)?.into_iter().filter(|code| !code.is_nan());
                codes.for_each(|code| counts[code as usize] += 1);
            }
        }
        Ok(())
    }
}

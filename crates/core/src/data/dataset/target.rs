//! Encoding the targets that a caller gives.

use std::hash::Hash;

use foldhash::HashMap;

use crate::data::dense;
use crate::{Buffer, Classification, Label, Regression, Result, Task, bail};

/// A type of target, which decides the task: floats are regressed and labels are classified.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a target for `{T}`",
    note = "regression takes `f64` or `f32` targets: convert integer counts with `as f64`",
    note = "classification takes labels that are `Ord + Hash`, such as strings and integers"
)]
pub trait Target<T: Task>: Clone {
    /// Checks and encodes the targets, and gives the task that decodes them.
    fn encode<'a>(values: Buffer<'a, Self>) -> Result<(T, Buffer<'a, T::Code>)>;
}

impl Target<Regression> for f64 {
    fn encode<'a>(values: Buffer<'a, f64>) -> Result<(Regression, Buffer<'a, f64>)> {
        let column = ndarray::aview1(&values).insert_axis(ndarray::Axis(1));
        if let Some((row, _)) = dense::find(column, |value| !value.is_finite()) {
            bail!(
                Data { row: row },
                "the target must be finite, but is {} in row {row}",
                values[row]
            );
        }
        Ok((Regression, values))
    }
}

impl Target<Regression> for f32 {
    fn encode<'a>(values: Buffer<'a, f32>) -> Result<(Regression, Buffer<'a, f64>)> {
        f64::encode(values.iter().map(|&value| f64::from(value)).collect::<Vec<_>>().into())
    }
}

#[diagnostic::do_not_recommend]
impl<L: Label> Target<Classification<L>> for L {
    fn encode<'a>(values: Buffer<'a, L>) -> Result<(Classification<L>, Buffer<'a, u32>)> {
        let (labels, codes) = sorted_codes(&values);
        Ok((Classification::new(labels.into_iter().cloned())?, codes.into()))
    }
}

/// The distinct values in ascending order, and each value's position among them.
pub(super) fn sorted_codes<L: Ord + Hash>(values: &[L]) -> (Vec<&L>, Vec<u32>) {
    // Most targets have a few classes, for which a scan is several times faster than hashing.
    const SCANNED: usize = 8;
    let mut seen: Vec<&L> = Vec::new();
    let mut beyond: HashMap<&L, usize> = HashMap::default();
    let mut codes = Vec::with_capacity(values.len());
    for value in values {
        let mut code = usize::MAX;
        for (position, &known) in seen.iter().enumerate().take(SCANNED) {
            code = std::hint::select_unpredictable(known == value, position, code);
        }
        if code == usize::MAX {
            code = *beyond.entry(value).or_insert_with(|| {
                seen.push(value);
                seen.len() - 1
            });
        }
        codes.push(code as u32);
    }
    let mut order: Vec<usize> = (0..seen.len()).collect();
    order.sort_unstable_by_key(|&code| seen[code]);
    let mut rank = vec![0; seen.len()];
    for (position, &code) in order.iter().enumerate() {
        rank[code] = position as u32;
    }
    codes.iter_mut().for_each(|code| *code = rank[*code as usize]);
    (order.iter().map(|&code| seen[code]).collect(), codes)
}

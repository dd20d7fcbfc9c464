//! A column as one of a model's categories.

use fitwright_cells::{Level, LevelReader, is_usual_marker};
use rayon::prelude::*;

use crate::{Column, Text};

/// Writes each row's code, and gives the unseen levels, whose codes follow the known ones.
pub(super) fn read(
    reader: &LevelReader,
    column: &Column,
    cells: &Text,
    out: &mut [f64],
) -> Vec<String> {
    let (conventions, is_typed) = (&column.conventions, column.is_typed());
    // Whether `NA` is a level is for the model to say, not for the rows that happen to be here.
    let is_marker = |cell: &str| match is_usual_marker(cell) {
        true => conventions.separator.is_some() && reader.exact(cell).is_none(),
        false => conventions.markers.is_given(cell),
    };
    let levels = cells.levels().par_iter().with_min_len(1 << 10);
    let levels: Vec<Level<'_>> = levels
        .map(|cell| if is_marker(cell) { Level::Missing } else { reader.read(cell, is_typed) })
        .collect();
    let (mut unseen, mut positions) = (Vec::new(), foldhash::HashMap::<&str, usize>::default());
    let mut codes = Vec::with_capacity(levels.len());
    for level in &levels {
        codes.push(match level {
            Level::Missing => f64::NAN,
            Level::Known(code) => f64::from(*code),
            Level::Unseen(name) => {
                let position = positions.entry(name).or_insert_with(|| {
                    unseen.push(name.to_string());
                    unseen.len() - 1
                });
                (reader.known().len() + *position) as f64
            }
        });
    }
    cells.spread_into(&codes, out);
    unseen
}

//! The few shapes that every typed column is brought to.

use crate::cells::Doubt;
use crate::column::Values;
use crate::{Column, Text};

/// The seconds in a day.
pub(super) const DAY: i64 = 86_400;

/// A stretch of a column, in which `None` is missing.
pub(super) enum Cells<'a> {
    Numbers(Vec<Option<f64>>),
    /// Integers that may be too long for an `f64`.
    Integers(Vec<Option<i128>>),
    Booleans(Vec<Option<bool>>),
    /// Ticks since 1970, and the number of ticks in a second.
    Times(Vec<Option<i64>>, i64),
    Text(Vec<Option<&'a str>>),
    /// The name of the type, and the number of rows.
    Unsupported(String, usize),
}

impl Cells<'_> {
    /// The cells at these positions.
    #[cfg(feature = "arrow")]
    pub(super) fn take(self, at: impl ExactSizeIterator<Item = Option<usize>>) -> Self {
        fn take<T: Copy>(
            cells: &[Option<T>],
            at: impl Iterator<Item = Option<usize>>,
        ) -> Vec<Option<T>> {
            at.map(|at| *cells.get(at?)?).collect()
        }
        match self {
            Self::Numbers(cells) => Self::Numbers(take(&cells, at)),
            Self::Integers(cells) => Self::Integers(take(&cells, at)),
            Self::Booleans(cells) => Self::Booleans(take(&cells, at)),
            Self::Times(cells, ticks) => Self::Times(take(&cells, at), ticks),
            Self::Text(cells) => Self::Text(take(&cells, at)),
            Self::Unsupported(name, _) => Self::Unsupported(name, at.len()),
        }
    }

    /// A column of stretches that all come from one type.
    pub(super) fn join(name: &str, parts: impl IntoIterator<Item = Self>) -> Column {
        let joined = parts.into_iter().reduce(|mut all, part| {
            match (&mut all, part) {
                (Self::Numbers(all), Self::Numbers(part)) => all.extend(part),
                (Self::Integers(all), Self::Integers(part)) => all.extend(part),
                (Self::Booleans(all), Self::Booleans(part)) => all.extend(part),
                (Self::Times(all, _), Self::Times(part, _)) => all.extend(part),
                (Self::Text(all), Self::Text(part)) => all.extend(part),
                (Self::Unsupported(_, all), Self::Unsupported(_, part)) => *all += part,
                _ => unreachable!("the stretches of a column have one type"),
            }
            all
        });
        joined.unwrap_or(Self::Numbers(Vec::new())).into_column(name)
    }

    fn into_column(self, name: &str) -> Column {
        match self {
            Self::Numbers(cells) => {
                Column::from_numbers(name, cells.into_iter().map(|c| c.unwrap_or(f64::NAN)))
            }
            // As in a CSV file, integers that an `f64` would round are codes.
            Self::Integers(cells)
                if cells.iter().flatten().any(|&c| c.abs() >> 53 > 0 && c as f64 as i128 != c) =>
            {
                Column::from_optional_text(
                    name,
                    cells.into_iter().map(|cell| cell.map(|c| c.to_string())),
                )
            }
            Self::Integers(cells) => Column::from_numbers(
                name,
                cells.into_iter().map(|c| c.map_or(f64::NAN, |c| c as f64)),
            ),
            Self::Booleans(cells) => Column::from_booleans(name, cells),
            Self::Times(cells, ticks) => {
                let seconds = |at: i64| (at / ticks) as f64 + (at % ticks) as f64 / ticks as f64;
                Column::from_unix_times(
                    name,
                    cells.into_iter().map(|cell| cell.map_or(f64::NAN, seconds)),
                )
            }
            Self::Text(cells) => Column::from_optional_text(name, cells),
            Self::Unsupported(kind, n_rows) => {
                let why = format!(
                    "its type, {kind}, is not a number, text, boolean or date; convert it or leave it out"
                );
                let cells = Text::ordered(vec![kind], vec![0; n_rows]);
                Column::new(name, Values::Unclear(cells, Doubt { row: None, why }))
            }
        }
    }
}

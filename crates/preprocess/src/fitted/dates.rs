//! Adding the calendar parts of dates, and the days between them.

use std::collections::{BTreeMap, BTreeSet};

use fitwright_core::view::{DatePart, Derivation, StepView};
use fitwright_core::{Features, Levels, Part, Persist, Result, Schema, Transform};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::matrix::dense_rows;

/// A part of a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unit {
    Month,
    Day,
    DayOfYear,
    Weekday,
    Hour,
    Minute,
}

impl Unit {
    pub(crate) fn part(self) -> DatePart {
        use DatePart::{Day, DayOfYear, Hour, Minute, Month, Weekday};
        [Month, Day, DayOfYear, Weekday, Hour, Minute][self as usize]
    }

    /// The first value and the last, if the part can be a category.
    fn range(self) -> Option<(u8, u8)> {
        match self {
            Self::Month => Some((1, 12)),
            Self::Weekday => Some((1, 7)),
            Self::Hour => Some((0, 23)),
            Self::Day | Self::DayOfYear | Self::Minute => None,
        }
    }

    pub(crate) fn levels(self) -> Option<Levels> {
        self.range().map(|(first, last)| Levels::Numbers((first..=last).map(f64::from).collect()))
    }
}

/// A column that is added.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Derived {
    Part { column: usize, unit: Unit },
    Difference { from: usize, to: usize },
}

impl Derived {
    fn sources(&self) -> Vec<usize> {
        match *self {
            Self::Part { column, .. } => vec![column],
            Self::Difference { from, to } => vec![from, to],
        }
    }
}

/// A fitted [`DateParts`](crate::DateParts).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct DatePartsModel {
    pub(crate) layout: Layout,
    pub(crate) added: Vec<Derived>,
    pub(crate) categories: bool,
}

fitwright_core::validated!(DatePartsModel);

impl Transform for DatePartsModel {
    fn schema(&self) -> &Schema {
        &self.layout.input
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let columns: BTreeSet<usize> = self.added.iter().flat_map(Derived::sources).collect();
        let dates = columns.into_iter().map(|column| Ok((column, x.column(column)?)));
        let dates = dates.collect::<Result<BTreeMap<_, _>>>()?;
        let mut schema = Schema::new(self.added.len());
        let mut first_levels = vec![0.0; self.added.len()];
        for (at, derived) in self.added.iter().enumerate() {
            if let (true, Derived::Part { unit, .. }) = (self.categories, derived)
                && let Some((levels, (first, _))) = unit.levels().zip(unit.range())
            {
                (schema, first_levels[at]) = (schema.with_levels(at, levels)?, first.into());
            }
        }
        let write = |(): &mut (), row: usize, out: &mut [f64]| {
            for ((out, derived), first) in out.iter_mut().zip(&self.added).zip(&first_levels) {
                *out = match derived {
                    Derived::Part { column, unit } => unit.part().of(dates[column][row]) - first,
                    Derived::Difference { from, to } => dates[to][row] - dates[from][row],
                };
            }
            Ok(())
        };
        let added = dense_rows((x.n_rows(), self.added.len()), false, || (), write)?;
        self.layout.join(x, vec![added.with_schema(schema)?])
    }

    fn view(&self) -> StepView<'_> {
        let derivation = |derived: &Derived| match *derived {
            Derived::Part { column, unit } => {
                let first = unit.range().filter(|_| self.categories).map_or(0, |range| range.0);
                Derivation::DatePart { column, part: unit.part(), offset: first.into() }
            }
            Derived::Difference { from, to } => Derivation::Difference { from, to },
        };
        match self.added.is_empty() {
            true => StepView::Identity,
            false => StepView::Derive {
                kept: &self.layout.kept,
                added: self.added.iter().map(derivation).collect(),
            },
        }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for DatePartsModel {
    const KIND: &'static str = "date_parts";

    fn validate(&self) -> Result<()> {
        self.layout.validate(self.added.iter().flat_map(Derived::sources), self.added.len())
    }
}

//! Choosing the calendar parts of dates.

use fitwright_core::view::DatePart;
use fitwright_core::{
    ColumnRef, FeatureKind, Features, Learns, Levels, Needs, Result, Schema, ensure, settings,
};
use serde::{Deserialize, Serialize};

use super::layout::chosen;
use super::step;
use super::training::TrainingRows;
use crate::fitted::dates::{DatePartsModel, Derived, Unit};
use crate::fitted::layout::Layout;
use crate::fitted::matrix::weight;

/// With more date columns than this, their differences would outnumber their parts.
const MOST_DIFFERENCED: usize = 6;
/// The rows that a part needs for each of its levels, to be a category.
const ROWS_PER_LEVEL: usize = 10;

/// Adds the calendar parts of each date column: `month(name)`, `day(name)`, `day_of_year(name)`,
/// `weekday(name)`, `hour(name)` and `minute(name)`. The date itself stays, for the trend.
///
/// A part is added only if it varies, and if the training rows span more than its cycle, so that
/// it tells something that the date does not. Parts are in UTC, and Monday is weekday 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DateParts {
    columns: Option<Vec<ColumnRef>>,
    categories: bool,
    differences: bool,
}

impl DateParts {
    /// The step that adds parts as numbers, which suits trees.
    pub fn new() -> Self {
        Self::default()
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<DatePartsModel> {
        let schema = rows.schema();
        let dates = chosen(schema, self.columns.as_deref(), &[FeatureKind::Date])?;
        let mut added = Vec::new();
        for &column in &dates {
            let name = schema.describe(column);
            ensure!(schema.levels(column).is_none(), Column, "{name} is a category, not a date");
            let spread =
                rows.reduce(|x, weights| Spread::of(x, column, weights), Spread::merged)?;
            let units = Unit::ALL.into_iter().filter(|&unit| self.suits(unit, &spread));
            added.extend(units.map(|unit| Derived::Part { column, unit }));
        }
        if self.differences && dates.len() <= MOST_DIFFERENCED {
            for (position, &to) in dates.iter().enumerate() {
                added
                    .extend(dates[..position].iter().map(|&from| Derived::Difference { from, to }));
            }
        }
        let names = added.iter().map(|derived| derived.name(schema)).collect();
        let layout = Layout::new(schema.clone(), &[], names)?;
        Ok(DatePartsModel { layout, added, categories: self.categories })
    }

    fn suits(&self, unit: Unit, spread: &Spread) -> bool {
        let has_rows = |levels: Levels| spread.count >= ROWS_PER_LEVEL * levels.len();
        spread.last - spread.first > unit.cycle()
            && (!self.categories || unit.levels().is_some_and(has_rows))
            && spread.parts.iter().any(|&(of, part)| of == unit && part.is_none())
    }
}

/// How the dates of a column are spread.
#[derive(Serialize, Deserialize)]
struct Spread {
    count: usize,
    first: f64,
    last: f64,
    /// Each unit, with its value if all dates have the same. It is empty if there are none.
    parts: Vec<(Unit, Option<f64>)>,
}

impl Spread {
    fn of(x: &Features<'_>, column: usize, weights: Option<&[f64]>) -> Result<Self> {
        let days = x.column(column)?.into_iter().enumerate();
        let days = days
            .filter(|&(row, days)| weight(weights, row) > 0.0 && days.abs() < DatePart::MOST_DAYS);
        let days: Vec<f64> = days.map(|(_, days)| days).collect();
        let (first, last) =
            days.iter().fold((f64::MAX, f64::MIN), |(a, b), &d| (a.min(d), b.max(d)));
        let shared = |unit: Unit| {
            let part = unit.part().of(*days.first()?);
            Some((unit, days.iter().all(|&day| unit.part().of(day) == part).then_some(part)))
        };
        let parts = Unit::ALL.into_iter().filter_map(shared).collect();
        Ok(Self { count: days.len(), first, last, parts })
    }

    fn merged(self, other: Self) -> Self {
        let (mut all, more) = if self.count == 0 { (other, self) } else { (self, other) };
        for ((_, part), (_, theirs)) in all.parts.iter_mut().zip(more.parts) {
            *part = part.filter(|_| *part == theirs);
        }
        let (first, last) = (all.first.min(more.first), all.last.max(more.last));
        Self { count: all.count + more.count, first, last, ..all }
    }
}

settings! {
    impl DateParts as "date-parts", "Adds the month, weekday, hour and other parts of each date" {
        /// The columns, which hold days since 30 December 1899. The default is every date column.
        columns: impl IntoIterator<Item = impl Into<ColumnRef>> => columns = Some(columns.into_iter().map(Into::into).collect());
        /// Whether the parts are categories, which suits a linear model. They are then the month,
        /// weekday and hour alone, each only if there are ten rows for each of its levels.
        categories: bool => categories;
        /// Whether to add the days between each two of up to six dates, as `to - from`.
        differences: bool => differences;
    }
}

step!(DateParts => DatePartsModel, |_, _| Needs::AS_GIVEN, |_| Learns::Nothing);

impl Unit {
    const ALL: [Self; 6] =
        [Self::Month, Self::Day, Self::DayOfYear, Self::Weekday, Self::Hour, Self::Minute];

    fn name(self) -> &'static str {
        ["month", "day", "day_of_year", "weekday", "hour", "minute"][self as usize]
    }

    /// The days after which the part comes round again.
    fn cycle(self) -> f64 {
        [365.0, 31.0, 365.0, 7.0, 1.0, 1.0 / 24.0][self as usize]
    }
}

impl Derived {
    fn name(self, schema: &Schema) -> String {
        match self {
            Self::Part { column, unit } => format!("{}({})", unit.name(), schema.name(column)),
            Self::Difference { from, to } => format!("{} - {}", schema.name(to), schema.name(from)),
        }
    }
}

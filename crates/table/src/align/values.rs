//! A column as a model's numbers, booleans, dates or times.

use fitwright_cells::{Mark, Side, ValueReader, shortened};
use fitwright_core::{FeatureKind, Result};

use crate::cells::{Evidence, Survey};
use crate::column::Values;
use crate::{Column, Text};

/// What the model's other columns say of decimal marks and date orders.
#[derive(Clone, Copy)]
pub(super) struct Sides {
    /// The sides that earlier rows were read on without showing them.
    pub(super) assumed: Evidence,
    /// The sides that columns show here, and did not have in training.
    pub(super) changed: Evidence,
}

pub(super) struct ValueColumn {
    reader: ValueReader,
    /// The sides that earlier rows of this column were read on, and those that no cell showed.
    taken: Evidence,
    pub(super) assumed: Evidence,
    /// The largest number without a unit so far, where percentages are expected.
    largest_bare: f64,
}

impl ValueColumn {
    pub(super) fn new(reader: ValueReader) -> Self {
        Self { reader, taken: Evidence::default(), assumed: Evidence::default(), largest_bare: 0.0 }
    }

    pub(super) fn note_change(&self, column: &Column, changed: &mut Evidence) {
        let kind = column.kind().feature();
        if let Some(side) = column.reading.side.filter(|_| column.reading.is_shown)
            && self.reader.remembered(kind) != Some(side)
        {
            changed.show(kind, side);
        }
    }

    /// The side to read on: the caller's, that of earlier rows, the column's `own`, and then
    /// training's, unless the file is plainly written otherwise.
    fn side(
        &self,
        column: &Column,
        kind: FeatureKind,
        own: Option<Side>,
        has_commas: bool,
        sides: Sides,
    ) -> Option<Side> {
        let (conventions, file) = (&column.conventions, column.reading.file);
        // Commas between cells go with a decimal point, and semicolons with a decimal comma.
        let before = self.reader.notation().map(|notation| notation.separator.unwrap_or(','));
        let hinted = match conventions
            .separator
            .filter(|&now| Some(now) != before && kind != FeatureKind::Date)
        {
            Some(',') => Some(Mark::Point as Side),
            Some(';') => Some(Mark::Comma as Side),
            _ => None,
        };
        let remembered =
            self.reader.remembered(kind).filter(|&side| hinted.is_none_or(|hint| hint == side));
        let settled =
            conventions.given(kind).or(self.taken.only(kind)).or(sides.assumed.only(kind));
        settled.or(own).or(match (remembered, file.only(kind)) {
            // A column that the model does not use may be written otherwise, as a version is.
            (Some(before), Some(now)) if before != now => {
                sides.changed.only(kind).filter(|&side| side == now)
            }
            (Some(before), _) => Some(before),
            (None, _) => conventions.usual(kind, file, has_commas),
        })
    }

    /// Whether the column's values will not do, so that its cells must be read again.
    pub(super) fn needs_text(&self, column: &Column, sides: Sides) -> bool {
        let reading = &column.reading;
        let own = reading.side.filter(|_| reading.is_shown);
        if column.is_typed() {
            return false;
        }
        !matches!(column.values, Values::Numeric(..) | Values::Single(_))
            || reading.has_short_years
            || (self.reader.style().magnitudes && !reading.unit.is_empty())
            || (reading.side.is_some()
                && reading.side != self.side(column, column.kind().feature(), own, false, sides))
    }

    /// Writes each row's value, from the column's `cells` if it [needs them](Self::needs_text).
    pub(super) fn read(
        &mut self,
        column: &Column,
        cells: Option<Text>,
        sides: Sides,
        out: &mut [f64],
    ) -> Result<()> {
        let told = &column.conventions;
        let reader =
            self.reader.clone().told(&told.markers, told.coerces, told.as_text == Some(false));
        let mut is_bare = column.reading.unit.is_empty();
        if let Some(cells) = cells {
            let survey = Survey::in_style(cells.clone(), reader.style(), |cell| {
                reader.markers().is_missing_value(cell)
            });
            let (kind, own) = (survey.kind(), survey.shown());
            let side = self.side(column, kind, own, survey.has_commas(), sides);
            let value = |(level, cell): (usize, &String)| {
                let parsed = survey.parsed(level);
                is_bare &= parsed.is_none_or(|parsed| parsed.unit.is_empty());
                reader.value(
                    cell,
                    parsed,
                    side.filter(|_| parsed.is_some_and(|cell| cell.kind == kind)),
                )
            };
            let values: Vec<_> = cells.levels().iter().enumerate().map(value).collect();
            let refused = survey.refuse(
                |level| values[level].is_err(),
                |level| values[level].clone().err().unwrap_or_default(),
            );
            refused.map_err(|doubt| column.error_in_row(doubt.row.unwrap_or(0), &doubt.why))?;
            cells.spread_into(&Vec::from_iter(values.into_iter().flatten()), out);
            self.keep_to(kind, side.filter(|_| survey.needs_side()), own.is_some());
        } else {
            convert(&reader, column, out)?;
            self.keep_to(column.kind().feature(), column.reading.side, column.reading.is_shown);
        }
        if reader.expects_percentages() && is_bare {
            self.largest_bare =
                out.iter().fold(self.largest_bare, |largest, value| value.abs().max(largest));
            let row = || out.iter().position(|value| value.abs() > 0.0).unwrap_or(0);
            reader.check_bare(self.largest_bare).map_err(|why| refusal(column, row(), &why))?;
        }
        Ok(())
    }

    fn keep_to(&mut self, kind: FeatureKind, side: Option<Side>, is_shown: bool) {
        let Some(side) = side else { return };
        if !is_shown && self.taken.only(kind).is_none() {
            self.assumed.show(kind, side);
        }
        self.taken.show(kind, side);
    }
}

/// Takes the values that a column already has.
fn convert(reader: &ValueReader, column: &Column, out: &mut [f64]) -> Result<()> {
    let (kind, unit) = (column.kind().feature(), &column.reading.unit);
    if let Values::Single(values) = &column.values {
        let widen =
            |&value: &f32| if reader.markers().is_single(value) { f64::NAN } else { value.into() };
        out.iter_mut().zip(values.iter().map(widen)).for_each(|(out, value)| *out = value);
    } else {
        out.copy_from_slice(&column.numbers()?);
    }
    if reader.takes_as_is(kind, unit) {
        reader.markers().blank(kind, out);
        return Ok(());
    }
    for (row, value) in out.iter_mut().enumerate() {
        *value = reader.convert(kind, unit, *value).map_err(|why| refusal(column, row, &why))?;
    }
    Ok(())
}

fn refusal(column: &Column, row: usize, why: &str) -> fitwright_core::Error {
    let spelling = column.spelling().ok();
    let cell = spelling.as_ref().and_then(|cells| cells.get(row)).map(shortened);
    column.error_in_row(row, &format!("`{}` {why}", cell.unwrap_or_default()))
}

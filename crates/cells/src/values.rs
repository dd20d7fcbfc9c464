//! New cells as the values of a model's column of numbers, booleans, dates or times.

use std::sync::Arc;

use fitwright_core::{FeatureKind, InputColumn, Notation};

use crate::date::{century_around, days_from_digits, digits_from_days};
use crate::{Cell, Mark, Markers, Parsed, Side, Style, ambiguity, is_symbol_unit, shortened, tidy};

/// How far from the training dates a bare number may be, and still be taken for a count of days.
const NEAR_DAYS: f64 = 20.0 * 365.0;

/// Reads cells as a model's training column was read, converting them where their kind has plainly
/// changed, and refusing them where their meaning may have.
///
/// An error is the rest of a sentence that starts with the cell.
#[derive(Debug, Clone)]
pub struct ValueReader {
    /// `None` for a model that has no record of its table, and so takes any value as it comes.
    input: Option<Arc<InputColumn>>,
    markers: Markers,
    style: Style,
    coerces: bool,
    ignores_unit: bool,
}

impl ValueReader {
    /// The reader for a column with this record of its training cells.
    pub fn new(input: Option<&Arc<InputColumn>>) -> Self {
        let (mut style, mut markers, mut coerces) = (Style::default(), Markers::default(), false);
        if let Some(InputColumn { kind, notation, summary }) = input.map(|input| &**input) {
            markers = Markers::new(&notation.missing, notation.decimal.and_then(Mark::of));
            (style.magnitudes, coerces) = (notation.magnitudes, notation.coerce);
            style.any_prefix = !notation.unit.is_empty();
            if let (FeatureKind::Date, Some([first, last])) = (kind, summary.range) {
                // Where the dates span more than a century, some are stand-ins such as 9999-12-31.
                let median = summary.tenth_means().nth(5).filter(|_| last - first > 36_525.0);
                style.first_year = century_around(median.unwrap_or(first.midpoint(last)));
            }
        }
        Self { input: input.cloned(), markers, style, coerces, ignores_unit: false }
    }

    /// Adds what the user says of the new cells: more markers, that strays are missing, and that
    /// the numbers stand whatever their unit.
    #[must_use]
    pub fn told(mut self, markers: &Markers, coerces: bool, ignores_unit: bool) -> Self {
        if !markers.texts().is_empty() {
            let mark = self.notation().and_then(|notation| Mark::of(notation.decimal?));
            self.markers = Markers::new(self.markers.texts().iter().chain(markers.texts()), mark);
        }
        self.style.any_prefix |= ignores_unit;
        Self { coerces: self.coerces || coerces, ignores_unit, ..self }
    }

    /// The markers of a missing value.
    pub fn markers(&self) -> &Markers {
        &self.markers
    }

    /// How text is parsed.
    pub fn style(&self) -> Style {
        self.style
    }

    /// How the training cells were written.
    pub fn notation(&self) -> Option<&Notation> {
        self.input.as_ref().map(|input| &input.notation)
    }

    /// The side on which training read cells of this kind.
    pub fn remembered(&self, kind: FeatureKind) -> Option<Side> {
        let notation = self.notation()?;
        match kind {
            FeatureKind::Date => notation.day_first.map(|day_first| Side::from(!day_first)),
            _ => notation.decimal.and_then(Mark::of).map(|mark| mark as Side),
        }
    }

    /// Reads a cell that stands alone, as the field of a request does. A missing one is NaN.
    #[inline]
    pub fn read(&self, cell: Cell<'_>) -> Result<f64, String> {
        let (kind, value) = match cell {
            Cell::Missing => return Ok(f64::NAN),
            Cell::Single(value) if self.markers.is_single(value) => return Ok(f64::NAN),
            Cell::Single(value) => (FeatureKind::Number, value.into()),
            Cell::Integer(value) => (FeatureKind::Number, value as f64),
            Cell::Value(kind, value) => (kind, value),
            Cell::Text(text) => return self.read_text(&tidy(text.into())),
            Cell::Nested => return Err("is a list or a record, not a single value".to_owned()),
        };
        let value = self.convert(kind, "", value)?;
        self.check_bare(value.abs()).map(|()| value)
    }

    fn read_text(&self, cell: &str) -> Result<f64, String> {
        let parsed = Parsed::read(cell, self.style);
        let side = parsed.as_ref().and_then(|parsed| {
            let usual = (parsed.kind == FeatureKind::Number && !cell.contains(',')).then_some(0);
            parsed.shown().or(self.remembered(parsed.kind)).or(usual)
        });
        let value = self.value(cell, parsed.as_ref(), side)?;
        match parsed {
            Some(parsed) if parsed.unit.is_empty() => self.check_bare(value.abs()).map(|()| value),
            _ => Ok(value),
        }
    }

    /// The value of tidy text, given what it [parses](Parsed::read) as and its column's side.
    pub fn value(
        &self,
        cell: &str,
        parsed: Option<&Parsed>,
        side: Option<Side>,
    ) -> Result<f64, String> {
        let kind = self.input.as_ref().map_or(FeatureKind::Number, |input| input.kind);
        if self.markers.is_missing_value(cell) {
            return Ok(f64::NAN);
        }
        let Some(parsed) = parsed else {
            let is_among =
                |words: [&str; 3]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
            return match kind {
                FeatureKind::Boolean if is_among(["yes", "y", "t"]) => Ok(1.0),
                FeatureKind::Boolean if is_among(["no", "n", "f"]) => Ok(0.0),
                _ if self.coerces => Ok(f64::NAN),
                _ => Err(format!("is not a {}; correct it, or list it in `missing`", name(kind))),
            };
        };
        let value = match (side, parsed.readings) {
            (_, [Some(first), Some(second)]) if first == second => first,
            (Some(side), _) => parsed.on(side)?,
            (None, _) => return Err(ambiguity(parsed.kind).to_owned()),
        };
        match self.convert(parsed.kind, &parsed.unit, value) {
            Err(_) if self.coerces => Ok(f64::NAN),
            converted => converted,
        }
    }

    /// Whether [`convert`](Self::convert) changes no value of this kind and unit but the markers.
    #[inline]
    pub fn takes_as_is(&self, kind: FeatureKind, unit: &str) -> bool {
        self.input.as_ref().is_none_or(|input| input.kind == kind) && self.takes_unit(unit)
    }

    #[inline]
    fn takes_unit(&self, unit: &str) -> bool {
        unit.is_empty()
            || self.ignores_unit
            || match self.notation().map(|notation| notation.unit.as_str()) {
                None => is_symbol_unit(unit),
                Some("") => is_symbol_unit(unit) && unit != "%",
                Some(known) => known.eq_ignore_ascii_case(unit),
            }
    }

    /// A value of this kind and unit as one of the model's column.
    #[inline]
    pub fn convert(&self, kind: FeatureKind, unit: &str, value: f64) -> Result<f64, String> {
        if value.is_nan() || self.markers.values(kind).any(|marker| marker == value) {
            return Ok(f64::NAN);
        }
        if self.takes_as_is(kind, unit) { Ok(value) } else { self.change(kind, unit, value) }
    }

    #[cold]
    fn change(&self, kind: FeatureKind, unit: &str, value: f64) -> Result<f64, String> {
        use FeatureKind::{Boolean, Date, Number, Time};
        let Some(input) = self.input.as_ref().filter(|_| self.takes_unit(unit)) else {
            let known = match self.notation().map_or("", |notation| &notation.unit) {
                "" => "bare numbers".to_owned(),
                known => format!("`{}`", shortened(known)),
            };
            return Err(format!(
                "is in `{}`, but training had {known}; convert it, or list the column in `numbers`",
                shortened(unit)
            ));
        };
        // A column that was empty in training has no kind to speak of.
        let Some([least, greatest]) = input.summary.range else { return Ok(value) };
        let is_near = |margin: f64| (least - margin..=greatest + margin).contains(&value);
        let converted = match (input.kind, kind) {
            _ if !unit.is_empty() => None,
            (Boolean, Number) => (value == 0.0 || value == 1.0).then_some(value),
            (Number, Boolean) => (least >= 0.0 && greatest <= 1.0).then_some(value),
            (Date, Number) => days_from_digits(value).or(is_near(NEAR_DAYS).then_some(value)),
            (Number, Date) if days_from_digits(least).and(days_from_digits(greatest)).is_some() => {
                digits_from_days(value)
            }
            // Spreadsheets save dates and times as their counts of days.
            (Number, Date) => {
                (least > NEAR_DAYS && greatest < 1e5 && is_near(NEAR_DAYS)).then_some(value)
            }
            (Time, Number) => (greatest <= 1.0 && (0.0..1.0).contains(&value)).then_some(value),
            _ => None,
        };
        converted.ok_or_else(|| {
            format!(
                "is a {}, but the model was fitted on {}s; convert it",
                name(kind),
                name(input.kind)
            )
        })
    }

    /// Whether the model was fitted on percentages, so that bare numbers need [checking](Self::check_bare).
    #[inline]
    pub fn expects_percentages(&self) -> bool {
        !self.ignores_unit && self.notation().is_some_and(|notation| notation.unit == "%")
    }

    /// Refuses bare numbers up to this size if they may be fractions, where training had percentages.
    #[inline]
    pub fn check_bare(&self, largest: f64) -> Result<(), String> {
        let Some(input) = self.input.as_ref().filter(|_| self.expects_percentages()) else {
            return Ok(());
        };
        let top = input.summary.tenth_means().fold(0.0, |top, mean| mean.abs().max(top));
        let limit = (top / 50.0).max(if top > 2.0 { 1.0 } else { 0.0 });
        match largest > 0.0 && largest <= limit {
            true => Err(
                "may be a fraction, but training had percentages; add `%`, or list the column in \
                 `numbers`"
                    .to_owned(),
            ),
            false => Ok(()),
        }
    }
}

fn name(kind: FeatureKind) -> &'static str {
    match kind {
        FeatureKind::Boolean => "boolean",
        FeatureKind::Date => "date",
        FeatureKind::Time => "time",
        _ => "number",
    }
}

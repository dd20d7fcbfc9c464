//! One column of one chunk.

use std::ops::Range;

use fitwright_cells::{Mark, Markers, could_group_thousands, parse_iso, parse_plain, parse_usual};
use fitwright_core::FeatureKind;

use super::digits::{Group, LANES};
use super::records::{Dialect, Span};

/// What the cells of a column of plain numbers show of their decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shown {
    NoMark,
    /// Each mark could as well group thousands.
    Doubtful,
    Decimal,
}

/// What the slots of some rows of a column were filled with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Piece {
    /// NaN throughout, or no rows.
    Missing,
    /// Plain numbers, and NaN for missing cells.
    Numbers(Shown),
    /// The days of ISO dates, and NaN for missing cells.
    Dates,
    /// The place of each cell in the text.
    Spans,
    /// One thing in some rows and another in others, so the column must be read again.
    Mixed,
}

impl Piece {
    /// What these rows and some others hold together.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Numbers(a), Self::Numbers(b)) => Self::Numbers(a.max(b)),
            (Self::Missing, values @ (Self::Numbers(_) | Self::Dates))
            | (values @ (Self::Numbers(_) | Self::Dates), Self::Missing) => values,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }
}

/// Reads cells in the few ways that need no look at the rest of their column.
pub(super) struct Parser<'a> {
    pub(super) text: &'a str,
    pub(super) dialect: Dialect,
    pub(super) mark: Mark,
    pub(super) markers: &'a Markers,
}

impl Parser<'_> {
    /// Fills each slot from the cell at `span(row)`. `as_text` says whether they must be text or must be numbers.
    #[inline(always)]
    pub(super) fn parse(
        &self,
        span: impl Fn(usize) -> Span,
        as_text: Option<bool>,
        slots: &mut [f64],
    ) -> Piece {
        if as_text != Some(true)
            && let Some(shown) = self.numbers(&span, slots)
        {
            let is_empty = slots.iter().all(|value| value.is_nan());
            self.markers.blank(FeatureKind::Number, slots);
            return if is_empty { Piece::Missing } else { Piece::Numbers(shown) };
        }
        if as_text.is_none() && self.dates(&span, slots).is_some() {
            self.markers.blank(FeatureKind::Date, slots);
            return Piece::Dates;
        }
        slots.iter_mut().enumerate().for_each(|(row, slot)| *slot = span(row).to_slot());
        Piece::Spans
    }

    #[inline(always)]
    fn numbers(&self, span: &impl Fn(usize) -> Span, slots: &mut [f64]) -> Option<Shown> {
        /// Cells are listed well before they are loaded as vectors, which would else wait for them.
        const LISTED: usize = 4 * LANES;
        let bytes = self.text.as_bytes();
        let (mut shown, mut last_marker) = (Shown::NoMark, "");
        let mut groups = [Group::default(); LISTED / LANES];
        for (top, slots) in (0..).step_by(LISTED).zip(slots.chunks_mut(LISTED)) {
            let rows = top..top + slots.len();
            if self.dialect.quotes {
                let unquoted = |row| self.dialect.unquoted(bytes, span(row));
                list_cells(&mut groups, bytes, rows, unquoted);
            } else {
                list_cells(&mut groups, bytes, rows, span);
            }
            // Lanes beyond the last row hold earlier cells, or none, and so show nothing new.
            for (top, (slots, group)) in
                (top..).step_by(LANES).zip(slots.chunks_mut(LANES).zip(&groups))
            {
                let (values, shows) = group.parse(bytes, self.mark.byte());
                shown = shown.max(shows);
                if let Some(slots) = slots.first_chunk_mut()
                    && !values.iter().fold(false, |any, value| any | value.is_nan())
                {
                    *slots = values;
                    continue;
                }
                for ((row, slot), value) in (top..).zip(slots).zip(values) {
                    *slot = value;
                    if value.is_nan() && span(row).of(self.text) != last_marker {
                        let raw = span(row).of(self.text);
                        *slot = self.number(raw, &mut shown).or_else(|| {
                            last_marker = raw;
                            let cell = self.dialect.content(raw);
                            self.markers.is_missing_value(&cell).then_some(f64::NAN)
                        })?;
                    }
                }
            }
        }
        Some(shown)
    }

    /// Any plain number, noting what it shows of the decimal mark.
    fn number(&self, raw: &str, shown: &mut Shown) -> Option<f64> {
        let mut parse = |cell: &[u8]| {
            let value = parse_plain(cell, self.mark)?;
            if *shown != Shown::Decimal && cell.contains(&self.mark.byte()) {
                *shown = if could_group_thousands(cell) { Shown::Doubtful } else { Shown::Decimal };
            }
            Some(value)
        };
        parse(raw.as_bytes()).or_else(|| parse(self.dialect.content(raw).as_bytes()))
    }

    #[inline(always)]
    fn dates(&self, span: &impl Fn(usize) -> Span, slots: &mut [f64]) -> Option<()> {
        let (bytes, markers) = (self.text.as_bytes(), self.markers);
        // Rows that are in order of time often repeat the date before them.
        let mut last = (None, f64::NAN);
        for (row, slot) in slots.iter_mut().enumerate() {
            let span = span(row);
            let raw = Some(&bytes[span.start..span.end]);
            if raw == last.0 {
                *slot = last.1;
                continue;
            }
            let bare = self.dialect.unquoted(bytes, span).of(self.text);
            *slot = match parse_usual(bare) {
                Some(days) => days,
                None => {
                    let cell = self.dialect.content(span.of(self.text));
                    parse_iso(&cell)
                        .or_else(|| markers.is_missing_value(&cell).then_some(f64::NAN))?
                }
            };
            last = (raw, *slot);
        }
        Some(())
    }
}

/// Puts the cells of these rows in the lanes of the groups.
#[inline(always)]
fn list_cells(groups: &mut [Group], text: &[u8], rows: Range<usize>, span: impl Fn(usize) -> Span) {
    for (group, top) in groups.iter_mut().zip(rows.clone().step_by(LANES)) {
        for lane in 0..LANES.min(rows.end - top) {
            group.set(lane, text, span(top + lane));
        }
    }
}

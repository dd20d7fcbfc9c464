//! One column of one chunk.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use super::records::{Dialect, Span};
use crate::cells::{Conventions, Mark, could_group_thousands, parse_iso, parse_plain};
use crate::{ColumnKind, Text};

/// What the cells of a column of plain numbers show of their decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shown {
    NoMark,
    /// Each mark could as well group thousands.
    Doubtful,
    Decimal,
}

/// Cells that are all plain numbers or all ISO dates, but for missing ones.
#[derive(Debug)]
pub(super) struct Numbers {
    pub(super) kind: ColumnKind,
    pub(super) values: Vec<f64>,
    pub(super) shown: Shown,
}

impl Numbers {
    pub(super) fn parse(
        text: &str,
        spans: impl ExactSizeIterator<Item = Span>,
        dialect: Dialect,
        mark: Mark,
        conventions: &Conventions,
    ) -> Option<Self> {
        let (mut values, mut shown) = (Vec::with_capacity(spans.len()), Shown::NoMark);
        let mut last_marker = "";
        let mut parse = |cell: &[u8]| {
            let value = parse_plain(cell, mark)?;
            if shown != Shown::Decimal && cell.contains(&mark.byte()) {
                shown = if could_group_thousands(cell) { Shown::Doubtful } else { Shown::Decimal };
            }
            Some(value)
        };
        for span in spans {
            values.push(match short_integer(text.as_bytes(), span) {
                Some(value) => value,
                None => match (parse(&text.as_bytes()[span.start..span.end]), span.of(text)) {
                    (Some(value), _) => value,
                    (None, raw) if raw == last_marker => f64::NAN,
                    (None, raw) => {
                        let cell = dialect.content(raw);
                        parse(cell.as_bytes()).or_else(|| {
                            last_marker = raw;
                            conventions.is_missing_value(&cell).then_some(f64::NAN)
                        })?
                    }
                },
            });
        }
        conventions.blank_markers(&mut values);
        Some(Self { kind: ColumnKind::Number, values, shown })
    }

    pub(super) fn parse_dates(
        text: &str,
        spans: impl ExactSizeIterator<Item = Span>,
        dialect: Dialect,
        conventions: &Conventions,
    ) -> Option<Self> {
        let (mut values, mut last) = (Vec::with_capacity(spans.len()), ("", f64::NAN));
        for raw in spans.map(|span| span.of(text)) {
            if raw != last.0 {
                let cell = dialect.content(raw);
                let missing = || conventions.is_missing_value(&cell).then_some(f64::NAN);
                let days = parse_iso(&cell).filter(|_| !conventions.is_given_marker(&cell));
                last = (raw, days.or_else(missing)?);
            }
            values.push(last.1);
        }
        Some(Self { kind: ColumnKind::Date, values, shown: Shown::NoMark })
    }

    /// The pieces as one, unless they are of two kinds.
    pub(super) fn join(pieces: Vec<Self>) -> Option<Self> {
        let kind = pieces.first().map_or(ColumnKind::Number, |piece| piece.kind);
        if pieces.iter().any(|piece| piece.kind != kind) {
            return None;
        }
        let shown = pieces.iter().map(|piece| piece.shown).max().unwrap_or(Shown::NoMark);
        let mut values = Vec::with_capacity(pieces.iter().map(|piece| piece.values.len()).sum());
        pieces.into_iter().for_each(|piece| values.extend(piece.values));
        Some(Self { kind, values, shown })
    }
}

/// An integer of up to eight characters with no leading zero, parsed without a branch on its length.
#[inline]
fn short_integer(text: &[u8], span: Span) -> Option<f64> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let word = u64::from_le_bytes(*text.get(span.start..)?.first_chunk()?);
    let is_negative = word as u8 == b'-';
    let n_digits = (span.end - span.start).wrapping_sub(usize::from(is_negative));
    if n_digits.wrapping_sub(1) >= 8 - usize::from(is_negative) {
        return None;
    }
    let digits = (word >> (8 * u32::from(is_negative))) ^ (u64::from(b'0') * ONES);
    let is_padded = (digits as u8 == 0) & (n_digits > 1);
    let digits = digits << (8 * (8 - n_digits));
    // A byte is a digit if neither it nor it plus 0x76 reaches 0x80.
    if ((digits | digits.wrapping_add(0x76 * ONES)) & (0x80 * ONES) != 0) | is_padded {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let value = f64::from((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32);
    Some(f64::from_bits(value.to_bits() | u64::from(is_negative) << 63))
}

/// Cells as positions in a list of their distinct spellings.
#[derive(Debug, Default)]
pub(super) struct Words<'t> {
    spellings: Vec<&'t str>,
    codes: Vec<u32>,
}

impl<'t> Words<'t> {
    pub(super) fn collect(text: &'t str, spans: impl ExactSizeIterator<Item = Span>) -> Self {
        let mut known = HashMap::with_capacity(spans.len());
        let mut spellings = Vec::new();
        let codes = spans.map(|span| code(&mut known, &mut spellings, span.of(text))).collect();
        Self { spellings, codes }
    }

    /// The contents of all these cells in order, where only an empty one is missing.
    pub(super) fn join(pieces: Vec<Self>, dialect: Dialect) -> Text {
        let (mut known, mut spellings) = (HashMap::default(), Vec::new());
        let mut codes = Vec::with_capacity(pieces.iter().map(|piece| piece.codes.len()).sum());
        for piece in pieces {
            let recode: Vec<u32> =
                piece.spellings.iter().map(|raw| code(&mut known, &mut spellings, raw)).collect();
            codes.extend(piece.codes.iter().map(|&code| recode[code as usize]));
        }
        let content =
            |raw| Some(dialect.content(raw)).filter(|cell: &Cow<'_, str>| !cell.is_empty());
        Text::sorted(spellings.into_iter().map(content).collect(), codes)
    }
}

#[inline]
fn code<'t>(known: &mut HashMap<&'t str, u32>, spellings: &mut Vec<&'t str>, raw: &'t str) -> u32 {
    *known.entry(raw).or_insert_with(|| {
        spellings.push(raw);
        spellings.len() as u32 - 1
    })
}

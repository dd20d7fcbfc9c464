//! Cutting text into records and cells.
//!
//! The `csv` crate copies each cell, and knows neither runs of spaces as a separator nor a quote
//! after padding. On the files that it does read, the tests hold this module to its answers.

use std::borrow::Cow;

use fitwright_cells::tidy;

use super::stops::find_stops;

/// How far a closing quote is looked for.
pub(super) const LONGEST_RECORD: usize = 4 << 20;

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    pub(super) quotes: bool,
}

impl Dialect {
    /// What a cell says, without its quotes and padding.
    pub(super) fn content(self, raw: &str) -> Cow<'_, str> {
        let inner = raw.trim_ascii().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        tidy(match inner.filter(|_| self.quotes) {
            Some(inner) if !inner.contains('"') => inner.into(),
            Some(inner) if !inner.split("\"\"").any(|part| part.contains('"')) => {
                inner.replace("\"\"", "\"").into()
            }
            _ => raw.into(),
        })
    }

    /// A cell without the quotes at its very ends, if it has them.
    #[inline(always)]
    pub(super) fn unquoted(self, text: &[u8], span: Span) -> Span {
        match self.quotes && matches!(text[span.start..span.end], [b'"', .., b'"']) {
            true => Span { start: span.start + 1, end: span.end - 1 },
            false => span,
        }
    }
}

/// Where a cell is in the text, with its quotes and padding.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Span {
    const LENGTH_BITS: u32 = 24;
    /// The most bytes in a cell whose place fits a slot.
    pub(super) const LONGEST: usize = (1 << Self::LENGTH_BITS) - 1;

    /// The start and the length, as the bits of a float that is only ever copied.
    #[inline]
    pub(super) fn to_slot(self) -> f64 {
        f64::from_bits((self.start as u64) << Self::LENGTH_BITS | (self.end - self.start) as u64)
    }

    #[inline]
    pub(super) fn from_slot(slot: f64) -> Self {
        let start = (slot.to_bits() >> Self::LENGTH_BITS) as usize;
        Self { start, end: start + (slot.to_bits() as usize & Self::LONGEST) }
    }

    #[inline]
    pub(super) fn of(self, text: &str) -> &str {
        &text[self.start..self.end]
    }

    /// Whether the cell is empty, but for padding and the separators that a second program added.
    #[inline]
    pub(super) fn is_blank(self, text: &str) -> bool {
        let bytes = &text.as_bytes()[self.start..self.end];
        bytes.iter().all(|&byte| is_filler(byte) || byte == b'"')
    }
}

/// Whether a byte is padding, a separator that a second program added, or DOS's end of file.
#[inline]
pub(super) fn is_filler(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | 0x1a)
}

/// The place of a quote that opens a cell and is not closed at the end of one.
#[derive(Debug)]
pub(super) struct Unclosed(pub(super) usize);

/// A cursor that moves a record at a time.
pub(super) struct Records<'t> {
    text: &'t [u8],
    dialect: Dialect,
    /// The start of the next record.
    pub(super) at: usize,
    /// The bytes that may end a cell or open one among the 64 from `base`, and are yet to be seen.
    stops: u64,
    base: usize,
}

impl<'t> Records<'t> {
    pub(super) fn new(text: &'t str, at: usize, dialect: Dialect) -> Self {
        let text = text.as_bytes();
        Self { text, dialect, at, stops: find_stops(text, at, dialect.separator), base: at }
    }

    /// Appends the cells of the next record. The caller stops at the end of the text.
    #[inline(always)]
    pub(super) fn read(&mut self, cells: &mut Vec<Span>) -> Result<(), Unclosed> {
        let (text, separator) = (self.text, self.dialect.separator);
        let (mut start, mut stops, mut base) = (self.at, self.stops, self.base);
        loop {
            while stops == 0 {
                base += 64;
                stops = find_stops(text, base, separator);
            }
            let end = base + stops.trailing_zeros() as usize;
            stops &= stops - 1;
            let byte = text.get(end).copied().unwrap_or(b'\n');
            if byte == b'"' {
                if !self.dialect.quotes || text[start..end].iter().any(|&byte| byte != b' ') {
                    continue;
                }
                if let Some(after) = self.close_soon(base, stops) {
                    (base, stops) = after;
                } else if let Some(after) = self.close(end)? {
                    (base, stops) = (after, find_stops(text, after, separator));
                }
                continue;
            }
            if separator != b' ' || start < end {
                cells.push(Span { start, end });
            }
            start = end + 1;
            if byte == b'\n' || byte == b'\r' {
                if byte == b'\r' && text.get(start) == Some(&b'\n') {
                    start += 1;
                    (base, stops) = match stops {
                        0 => (start, find_stops(text, start, separator)),
                        _ => (base, stops & (stops - 1)),
                    };
                }
                (self.at, self.stops, self.base) = (start.min(text.len()), stops, base);
                return Ok(());
            }
        }
    }

    /// The stops after the next quote, if that is near and plainly ends its cell, as most do.
    #[inline(always)]
    fn close_soon(&self, mut base: usize, mut stops: u64) -> Option<(usize, u64)> {
        let (text, separator, first) = (self.text, self.dialect.separator, base);
        loop {
            while stops == 0 {
                base += 64;
                stops = (base < first + 256).then(|| find_stops(text, base, separator))?;
            }
            let at = base + stops.trailing_zeros() as usize;
            stops &= stops - 1;
            if let &[b'"', next] = text.get(at..)?.first_chunk()? {
                return (next == separator || matches!(next, b'\n' | b'\r'))
                    .then_some((base, stops));
            }
        }
    }

    /// The place after the quote that closes the one at `open`, or `None` if that is only a
    /// character: in `"Big" Jim`, or anywhere in tab-separated text, which has no rule for quotes.
    fn close(&self, open: usize) -> Result<Option<usize>, Unclosed> {
        let (text, separator) = (self.text, self.dialect.separator);
        let limit = text.len().min(open + LONGEST_RECORD);
        let mut at = open + 1;
        while let Some(found) = text.get(at..limit).and_then(|rest| memchr::memchr(b'"', rest)) {
            at += found + 1;
            if text.get(at) == Some(&b'"') {
                at += 1;
                continue;
            }
            match text[at..].iter().find(|&&byte| byte != b' ' || byte == separator) {
                None | Some(b'\n' | b'\r' | b'\t') => return Ok(Some(at)),
                Some(&byte) if byte == separator => return Ok(Some(at)),
                _ if memchr::memchr2(b'\n', b'\r', &text[open..at]).is_none() => return Ok(None),
                _ => break,
            }
        }
        if separator == b'\t' { Ok(None) } else { Err(Unclosed(open)) }
    }
}

/// The start of the line after the one that holds `at`, or the end of the text.
pub(super) fn next_line(text: &str, at: usize) -> usize {
    let rest = text.as_bytes().get(at..).unwrap_or_default();
    let Some(end) = memchr::memchr2(b'\n', b'\r', rest) else { return text.len() };
    at + end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 }
}

/// The number of line ends, of any kind.
pub(super) fn count_lines(text: &str) -> usize {
    let bytes = text.as_bytes();
    let lone_returns =
        memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

/// A record with its cells read, for looking at the ends of a file.
#[derive(Debug)]
pub(super) struct Row<'t> {
    pub(super) start: usize,
    pub(super) end: usize,
    /// A blank cell is the empty string.
    pub(super) cells: Vec<Cow<'t, str>>,
    pub(super) follows_blank: bool,
}

impl Row<'_> {
    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(AsRef::as_ref).filter(|cell: &&str| !cell.is_empty())
    }
}

/// The records from `at` that are not blank. A line with an unclosed quote counts as one cell.
pub(super) fn rows(text: &str, mut at: usize, dialect: Dialect) -> impl Iterator<Item = Row<'_>> {
    let mut spans = Vec::new();
    std::iter::from_fn(move || {
        let mut follows_blank = false;
        while at < text.len() {
            let (start, mut records) = (at, Records::new(text, at, dialect));
            spans.clear();
            if records.read(&mut spans).is_err() {
                records.at = next_line(text, start);
                spans = vec![Span { start, end: records.at }];
            }
            at = records.at;
            if !spans.iter().all(|span| span.is_blank(text)) {
                let content = |span: &Span| match span.is_blank(text) {
                    true => "".into(),
                    false => dialect.content(span.of(text)),
                };
                return Some(Row {
                    start,
                    end: at,
                    cells: spans.iter().map(content).collect(),
                    follows_blank,
                });
            }
            follows_blank = true;
        }
        None
    })
}

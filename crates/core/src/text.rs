//! Values as text: aligned tables, rounded numbers, and the spellings of a missing value.

use std::borrow::Cow;
use std::fmt;

use unicode_width::UnicodeWidthStr;

/// The usual spellings of a missing value, wherever text is read as data.
pub const MISSING_TEXT: [&str; 12] =
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?"];

/// Rows of text under a header. It prints in aligned columns, numbers to the right.
///
/// ```
/// use fitwright_core::text::{TextTable, rounded};
///
/// let mut table = TextTable::new(["model", "rmse"]);
/// table.push(["lasso".to_owned(), rounded(2.961016123)]);
/// assert_eq!(table.to_string(), "model      rmse\nlasso  2.961016");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextTable {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl TextTable {
    /// A table with these column titles and no rows.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row. A short one is filled with empty cells.
    pub fn push(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        let mut row: Vec<String> = cells.into_iter().map(Into::into).collect();
        row.resize(self.header.len(), String::new());
        self.rows.push(row);
    }

    /// At most the first `most` rows, and then one that counts the others.
    #[must_use]
    pub fn truncated(mut self, most: usize) -> Self {
        if self.rows.len() > most.saturating_add(1) {
            let n_more = self.rows.split_off(most).len();
            self.push([format!("({n_more} more)")]);
        }
        self
    }

    /// The column titles.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The rows, each as long as the header.
    pub fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    /// Whether a column holds numbers, and so is set to the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        let mut filled =
            self.rows.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.is_empty());
        filled.any(|cell| cell.parse::<f64>().is_ok())
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<Vec<String>> = std::iter::once(&self.header)
            .chain(&self.rows)
            .map(|row| row.iter().map(|cell| printable(cell)).collect())
            .collect();
        let width = |column: usize| lines.iter().map(|line| line[column].width()).max();
        let layout: Vec<(usize, bool)> =
            (0..self.header.len()).map(|c| (width(c).unwrap_or(0), self.is_numeric(c))).collect();
        for (number, line) in lines.iter().enumerate() {
            let cells = line.iter().zip(&layout).map(|(cell, &(width, numeric))| {
                let padding = " ".repeat(width - cell.width());
                if numeric { padding + cell } else { format!("{cell}{padding}") }
            });
            let end = if number + 1 < lines.len() { "\n" } else { "" };
            write!(f, "{}{end}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// Text with its control characters spelt out, so that it cannot break a line or steer a terminal.
pub fn printable(text: &str) -> String {
    let spell = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spell).collect()
}

/// A number to seven significant digits, in scientific notation if it is very large or small. A
/// whole number has no decimals.
pub fn rounded(value: f64) -> String {
    with_digits(value, 7)
}

/// Like [`rounded`], to the four digits that are worth reading in a score.
///
/// ```
/// # use fitwright_core::text::brief;
/// assert_eq!([0.912345, 245.0, 12345.6].map(brief), ["0.9123", "245", "12346"]);
/// ```
pub fn brief(value: f64) -> String {
    with_digits(value, 4)
}

fn with_digits(value: f64, digits: usize) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if size < 1e9 && size.fract() == 0.0 => format!("{value:.0}"),
        size if (1e-4..1e9).contains(&size) => {
            let decimals = (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.*e}", digits - 1),
    }
}

/// ``(did you mean `name`?)`` after a space, if one of `known` is a likely slip for `given`.
pub fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    closest(given, known, str::to_lowercase)
        .map_or_else(String::new, |name| format!(" (did you mean `{name}`?)"))
}

/// The candidate that `name` is most likely a slip for, if any is close once it is `folded`.
pub fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    folded: impl Fn(&str) -> String,
) -> Option<&'a str> {
    const CLOSE: f64 = 0.8;
    let name = folded(name);
    let likeness = |candidate: &str| {
        let candidate = folded(candidate);
        // Jaro's measure misses a swap of two letters in a very short name.
        let one_slip = name.len() > 2 && strsim::osa_distance(&name, &candidate) == 1;
        strsim::jaro_winkler(&name, &candidate).max(if one_slip { CLOSE } else { 0.0 })
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (best.0 >= CLOSE).then_some(best.1)
}

/// Replaces the `NaN` that Python and XGBoost write, and JSON lacks, by `null`, and `Infinity` by
/// whatever is given for it.
#[doc(hidden)]
pub fn strict_json<'a>(bytes: &'a [u8], infinity: Option<&str>) -> Cow<'a, [u8]> {
    let (mut strict, mut copied, mut at, mut is_quoted) = (Vec::new(), 0, 0, false);
    while let Some(rest @ [first, ..]) = bytes.get(at..) {
        let (length, replacement) = match first {
            b'\\' => (2, None),
            b'N' if !is_quoted && rest.starts_with(b"NaN") => (3, Some("null")),
            b'I' if !is_quoted && rest.starts_with(b"Infinity") => (8, infinity),
            _ => (1, None),
        };
        is_quoted ^= *first == b'"';
        if let Some(replacement) = replacement {
            strict.extend([&bytes[copied..at], replacement.as_bytes()].into_iter().flatten());
            copied = at + length;
        }
        at += length;
    }
    if copied == 0 {
        return bytes.into();
    }
    strict.extend(&bytes[copied..]);
    strict.into()
}

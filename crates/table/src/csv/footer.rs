//! Finding where the rows end.

use fitwright_core::{Result, bail};

use super::chunk::Shape;
use super::records::{Dialect, Row, count_lines, is_filler, next_line, rows};
use crate::cells::is_value;

/// The most lines that are taken for a footer unasked.
const LONGEST: usize = 30;

/// The place in `text` where the data from `start` ends. `first_line` is the text's own.
pub(super) fn find_end(
    text: &str,
    start: usize,
    dialect: Dialect,
    width: usize,
    given: Option<usize>,
    first_line: usize,
) -> Result<usize> {
    let mut from_end = lines_from_end(text, start, dialect);
    if let Some(count) = given {
        return Ok(count
            .checked_sub(1)
            .map_or(text.len(), |k| from_end.nth(k).map_or(start, |row| row.start)));
    }
    let mut end = text.len();
    let mut lines = from_end.take(LONGEST).peekable();
    while let Some(row) = lines.next() {
        let Some(above) = lines.peek() else { break };
        let label = row.filled().next().unwrap_or_default();
        if width > 1 && is_total(label) && !text[start..row.start].contains(label) {
            let line = first_line + count_lines(&text[..row.start]);
            let below = lines_from_end(text, row.start, dialect).count();
            bail!(
                Format,
                "line {line} looks like a row of totals; set `footer` to {below} to leave it out, \
                 or to {} to keep it",
                below - 1
            );
        }
        if !is_remark(&row, width) {
            break;
        }
        if above.end < row.start || is_announced(label) {
            end = row.start;
        }
    }
    Ok(end)
}

/// The end of the last line from `start` that has a value. What follows is a spreadsheet's or an
/// editor's padding, not rows.
pub(super) fn end_of_values(text: &str, start: usize, shape: &Shape) -> usize {
    let is_padding = |byte: u8| match byte {
        b'\n' | b'\r' => true,
        // In a table of one column, `""` is how a missing cell differs from an empty line.
        b'"' => shape.width > 1,
        _ => is_filler(byte) || byte == shape.dialect.separator,
    };
    let last = text.as_bytes()[start..].iter().rposition(|&byte| !is_padding(byte));
    last.map_or(start, |last| next_line(text, start + last))
}

/// Each line after `start` that is not blank, the last first.
fn lines_from_end(text: &str, start: usize, dialect: Dialect) -> impl Iterator<Item = Row<'_>> {
    let starts = memchr::memrchr2_iter(b'\n', b'\r', &text.as_bytes()[start..])
        .map(move |at| start + at + 1);
    let starts = starts.chain([start]).filter(|&at| !text[at..].starts_with(['\n', '\r']));
    starts.filter_map(move |at| rows(&text[..next_line(text, at)], at, dialect).next())
}

/// Whether a line is too empty to be a row, and is not the end of a cell with several lines.
fn is_remark(row: &Row<'_>, width: usize) -> bool {
    let (filled, first) = (row.filled().count(), &row.cells[0]);
    let is_sentence = filled == 1 && width > 2 && first.split(' ').count() > 2;
    width > 1
        && (row.cells.len() < width && (2 * filled <= width || first.contains(' ')) || is_sentence)
        && !first.is_empty()
        && !is_value(first)
        && row.filled().map(|cell| cell.matches('"').count()).sum::<usize>() % 2 == 0
}

fn is_announced(label: &str) -> bool {
    let label = label.to_lowercase();
    ["#", "```", "source:", "sources:", "note:", "notes:", "©"].iter().any(|s| label.starts_with(s))
        || label.ends_with(" rows)")
}

fn is_total(label: &str) -> bool {
    let label = label.trim_end_matches(':');
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "合計", "合计"]
        .iter()
        .any(|word| label.eq_ignore_ascii_case(word))
}

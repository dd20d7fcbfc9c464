//! Telling titles, names and data apart.

use std::borrow::Cow;

use super::records::Row;
use crate::cells::{Conventions, is_moment, is_value};
use crate::names::unnamed;

/// What the first of some rows is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// Names, as something shows.
    Names,
    /// Words above words, which are taken for names since most files have them.
    Words,
    Data,
    Unsure,
}

pub(super) fn judge(rows: &[Row<'_>], conventions: &Conventions, expected: &[String]) -> Verdict {
    let Some((first, body)) = rows.split_first() else { return Verdict::Data };
    let expected: foldhash::HashSet<&str> = expected.iter().map(String::as_str).collect();
    if 2 * first.filled().filter(|cell| expected.contains(cell)).count() > expected.len() {
        return Verdict::Names;
    }
    let below = |column: usize| {
        let cells = body.iter().filter_map(move |row| row.cells.get(column)).map(AsRef::as_ref);
        cells.filter(|cell: &&str| !conventions.markers.is_missing_value(cell))
    };
    let (mut words_above_values, mut recurring, mut values) = (0, 0, Vec::new());
    for (column, cell) in first.cells.iter().enumerate() {
        if conventions.markers.is_missing_value(cell) {
            continue;
        }
        let (n, n_values) =
            below(column).take(20).fold((0, 0), |(n, v), c| (n + 1, v + usize::from(is_value(c))));
        if is_value(cell) {
            values.push((column, cell));
        } else if 2 * n_values >= n.max(1) {
            words_above_values += 1;
        } else if below(column).any(|other| other == cell) {
            recurring += 1;
        }
    }
    let numbers: Vec<f64> = values.iter().map_while(|(_, cell)| cell.parse().ok()).collect();
    let is_rising = numbers.len() == values.len() && numbers.is_sorted_by(|a, b| a < b);
    let under_values = || values.iter().flat_map(|&(column, _)| below(column));
    let is_year = |cell: &str| cell.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year));
    // A data frame without names is saved under 0, 1, 2 and so on.
    let is_count =
        values.len() > 2 && values.iter().zip(0..).all(|((_, cell), k)| cell.parse() == Ok(k));
    let is_number = |cell: &str| cell.parse::<f64>().is_ok();
    let is_dated = !values.is_empty()
        && values.iter().all(|(_, cell)| is_moment(cell))
        && under_values().next().is_some()
        && under_values().all(is_number);
    if is_dated {
        Verdict::Names
    } else if words_above_values > 0 {
        // Years or wavelengths are names beside a word; other numbers may be a row with a stray.
        let is_series =
            is_rising && (numbers.len() > 3 || numbers.iter().all(|n| n.fract() == 0.0));
        if is_series || words_above_values > values.len() {
            Verdict::Names
        } else {
            Verdict::Unsure
        }
    } else if recurring > 0 {
        // One short word may well be both a name and a value, as `spam` is.
        let is_terse = values.is_empty() && first.filled().all(|cell| cell.len() < 24);
        if is_terse && recurring < first.cells.len() { Verdict::Unsure } else { Verdict::Data }
    } else if values.is_empty() {
        Verdict::Words
    } else if is_rising && values.iter().all(|(_, cell)| is_year(cell)) {
        let is_alike =
            |cell: &str| cell.parse().is_ok_and(|year: u16| (1000..=2100).contains(&year));
        if under_values().all(is_alike) { Verdict::Data } else { Verdict::Names }
    } else if is_count {
        if under_values().all(|cell| cell.parse::<i64>().is_ok()) {
            Verdict::Unsure
        } else {
            Verdict::Names
        }
    } else {
        Verdict::Data
    }
}

/// How many rows stand above the header. Rows are only ever left out above a header, since a
/// short row above data may be the header itself.
pub(super) fn count_titles(
    rows: &[Row<'_>],
    width: usize,
    judge: impl Fn(&[Row<'_>]) -> Verdict,
) -> usize {
    let is_full = |row: &Row<'_>| 2 * row.filled().count() > width;
    let is_comment = |row: &Row<'_>| row.cells.len() != width && row.cells[0].starts_with('#');
    // Details of an export may be of any width, if an empty line sets them off.
    let set_off = rows.iter().position(|row| row.cells.len() == width && is_full(row));
    let set_off =
        set_off.filter(|&at| rows[at].follows_blank && judge(&rows[at..]) == Verdict::Names);
    let first_full = rows.iter().position(|row| is_full(row) && !is_comment(row));
    let titles = set_off.or(first_full).unwrap_or(0);
    if titles == 0 {
        return 0;
    }
    let is_slight = |row: &Row<'_>| {
        row.cells.len() == 1 || (width > 2 && row.filled().count() == 1) || is_comment(row)
    };
    match judge(&rows[titles..]) {
        Verdict::Names => titles,
        Verdict::Words if rows[..titles].iter().all(is_slight) => titles,
        _ => rows
            .iter()
            .take_while(|row| is_comment(row) && row.cells.len() == 1)
            .count()
            .min(titles),
    }
}

/// What the row under a header is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Second {
    Data,
    /// It has no value, and a word above one column of values: a stray, or that column's unit.
    Doubtful,
    Units,
    /// It has words above several columns of values.
    Names,
}

/// `rows` start with the header.
pub(super) fn judge_second(rows: &[Row<'_>], conventions: &Conventions) -> Second {
    let [header, second, body @ ..] = rows else { return Second::Data };
    if second.filled().any(is_value) || second.cells == header.cells {
        return Second::Data;
    }
    let is_present = |cell: &&str| !conventions.markers.is_missing_value(cell);
    let is_above_values = |&(column, word): &(usize, &str)| {
        let below = body
            .iter()
            .filter_map(|row| row.cells.get(column))
            .map(AsRef::as_ref)
            .filter(is_present);
        let (n, n_values) =
            below.clone().take(20).fold((0, 0), |(n, v), c| (n + 1, v + usize::from(is_value(c))));
        n >= 2 && 10 * n_values >= 9 * n && !below.clone().any(|cell| cell == word)
    };
    let words =
        second.cells.iter().map(AsRef::as_ref).enumerate().filter(|(_, cell)| is_present(cell));
    let words: Vec<&str> = words.filter(is_above_values).map(|(_, word)| word).collect();
    let is_bracketed = |word: &&str| word.starts_with(['(', '[']) && word.ends_with([')', ']']);
    let is_unit = |word: &&str| {
        is_bracketed(word)
            || (!word.starts_with(['<', '>', '~'])
                && (word.chars().count() <= 5 || word.contains(['/', '°', '%'])))
    };
    // The same word throughout, such as `ND`, is more likely a marker.
    let are_units = words.iter().all(is_unit)
        && (words.iter().any(is_bracketed) || words.iter().any(|word| *word != words[0]));
    match words.len() {
        0 => Second::Data,
        _ if are_units && names_every_column(header, second) => Second::Units,
        1 => Second::Doubtful,
        _ => Second::Names,
    }
}

/// Whether the top row of a header has a different name for each cell of the row below.
fn names_every_column(top: &Row<'_>, below: &Row<'_>) -> bool {
    let is_named = |(at, cell): (usize, &Cow<'_, str>)| {
        cell.is_empty() || top.cells.get(at).is_some_and(|name| !name.is_empty())
    };
    top.filled().collect::<foldhash::HashSet<_>>().len() == top.filled().count()
        && below.cells.iter().enumerate().all(is_named)
}

/// The cells of a header's top row if they name every column, and otherwise those of all its rows
/// joined. An empty cell above the last row continues the one on its left, as a merged cell does.
fn joined(header: &[Row<'_>]) -> Vec<String> {
    let [top, rest @ ..] = header else { return Vec::new() };
    if rest.iter().all(|row| names_every_column(top, row)) {
        return top.cells.iter().map(ToString::to_string).collect();
    }
    let mut parts = vec![Vec::new(); header.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
    for (level, row) in header.iter().enumerate() {
        let mut left = "";
        for (at, parts) in parts.iter_mut().enumerate() {
            let cell = row.cells.get(at).map_or("", AsRef::as_ref);
            left = if cell.is_empty() && level < rest.len() { left } else { cell };
            parts.extend(Some(left).filter(|part| !part.is_empty()));
        }
    }
    parts.iter().map(|parts| parts.join(" ")).collect()
}

/// A different name for each column, from the rows of the header.
pub(super) fn names(header: &[Row<'_>], separator: u8, notes: &mut Vec<String>) -> Vec<String> {
    let joined = joined(header);
    let mut cells: Vec<&str> = joined.iter().map(String::as_str).collect();
    // A spreadsheet that took the file for another kind of CSV has padded it with that separator.
    if let Some(last) = cells.last_mut() {
        *last = last.trim_end_matches(if separator == b',' { ';' } else { ',' });
    }
    let written: foldhash::HashSet<&str> = cells.iter().copied().collect();
    let mut taken = foldhash::HashSet::<String>::default();
    let mut name = |(position, &cell): (usize, &&str)| {
        let mut name = if cell.is_empty() { unnamed(position) } else { cell.to_owned() };
        while taken.contains(&name) || (name != cell && written.contains(name.as_str())) {
            name = format!("{name}_{}", position + 1);
        }
        if !cell.is_empty() && name != cell {
            notes.push(format!("two columns are called `{cell}`, so the later one is `{name}`"));
        }
        taken.insert(name.clone());
        name
    };
    cells.iter().enumerate().map(&mut name).collect()
}

//! Finding the separator, the names and the first row from the head of a file.

use std::cmp::Reverse;

use fitwright_cells::{Mark, shown_mark};
use fitwright_core::{Result, bail, ensure};

use super::header::{self, Second, Verdict};
use super::records::{Dialect, Row, count_lines, next_line, rows};
use crate::ReadOptions;
use crate::cells::{Conventions, could_be_list, is_value};
use crate::names::unnamed;

/// How many rows are looked at, and how many bytes if that comes first.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_BYTES: usize = 1 << 18;

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) dialect: Dialect,
    pub(super) names: Vec<String>,
    /// Where the first row of data may start.
    pub(super) start: usize,
    /// The decimal mark to try first. It affects only speed.
    pub(super) mark: Mark,
    /// The header's line, if a row that is just the same would be no data.
    pub(super) header: Option<String>,
    /// Whether the first row of data may be one of units.
    pub(super) may_have_units: bool,
    pub(super) notes: Vec<String>,
}

impl Layout {
    /// `expected` holds names that a header would have, if any are known.
    pub(super) fn find(
        text: &str,
        options: &ReadOptions,
        conventions: &Conventions,
        expected: &[String],
    ) -> Result<Self> {
        let mut at = 0;
        for _ in 0..options.skip.unwrap_or(0).min(text.len()) {
            at = next_line(text, at);
        }
        let first_line = text[at..next_line(text, at)].trim_end_matches(['\r', '\n']);
        ensure!(
            !first_line.trim_end_matches('\0').contains('\0'),
            Format,
            "this is not text, or is UTF-16 with no byte-order mark; set `encoding` if it is"
        );
        let mut separator = options.separator;
        if let [b's', b'e', b'p', b'=', declared] = first_line.trim_matches('"').as_bytes() {
            separator = separator.or(Some(char::from(*declared)));
            at = next_line(text, at);
        }
        let quotes = options.quotes.unwrap_or(true);
        let separator = match separator {
            None => find_separator(text, at, quotes),
            Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => given as u8,
            Some(given) => bail!(
                Setting("separator"),
                "`separator` must be ASCII and not a quote or line end, but is {given:?}"
            ),
        };
        let dialect = Dialect { separator, quotes };
        let sample = sample(text, at, dialect);
        ensure!(
            !sample.is_empty(),
            Format,
            "there is no table: the file is empty, or all of it is skipped"
        );

        let mut notes = Vec::new();
        let line = |row: &Row<'_>| count_lines(&text[..row.start]) + 1;
        let expected = options.names.as_deref().unwrap_or(expected);
        let judge = |rows: &[Row<'_>]| header::judge(rows, conventions, expected);
        let width = usual_width(&sample).0;
        let titles = match (options.skip, options.header_rows) {
            (Some(_), _) => 0,
            // The top row of a tall header may be as empty as a title.
            (None, Some(2..)) => {
                sample.iter().position(|row| row.cells.len() == width).unwrap_or(0)
            }
            (None, _) => header::count_titles(&sample, width, judge),
        };
        let table = &sample[titles..];
        if titles > 0 {
            notes.push(format!("left out the lines above line {}, as a title", line(&table[0])));
        }
        let (verdict, second) = (judge(table), header::judge_second(table, conventions));
        let header_rows = match (options.header_rows, options.header, verdict, second) {
            (Some(count), Some(has_header), ..) if has_header != (count > 0) => {
                bail!(
                    Setting("header_rows"),
                    "`header` is {has_header}, but `header_rows` is {count}"
                )
            }
            (Some(count), ..) => count,
            (_, Some(false), ..) | (_, None, Verdict::Data, _) => 0,
            (_, None, Verdict::Unsure, _) => {
                bail!(Format, "line {} may be names or data; set `header`", line(&table[0]))
            }
            (.., Second::Names) => bail!(
                Format,
                "line {} has words where the rows below have values; set `header_rows` to 2 if it \
                 holds units or more names, or to 1 if it is data",
                line(&table[1])
            ),
            (.., Second::Units) => {
                let line = line(&table[1]);
                notes.push(format!(
                    "left out line {line}, as units; set `header_rows` to 1 to keep it"
                ));
                2
            }
            _ => 1,
        };
        let Some(header) = table.get(..header_rows) else {
            bail!(
                Setting("header_rows"),
                "`header_rows` is {header_rows}, but the header cannot have over {} rows",
                table.len()
            );
        };
        let names = match &options.names {
            Some(names) => {
                let (given, found) = (names.len(), table[0].cells.len());
                let filled =
                    table[0].cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0) + 1;
                ensure!(
                    (filled..=found.max(width)).contains(&given),
                    Setting("names"),
                    "`names` has {given} names, but the file has {found} columns"
                );
                names.clone()
            }
            None if header_rows > 0 => header::names(header, separator, &mut notes),
            None => {
                notes.push("found no header, so the columns are `column_1` and so on".to_owned());
                (0..width.max(table[0].cells.len())).map(unnamed).collect()
            }
        };
        let start = header.last().map_or(table[0].start, |row| row.end);
        let mark = conventions.given_mark.unwrap_or_else(|| likely_mark(table, separator));
        // A lone word may be one of its column's own values, and numbers may be anything.
        let is_telling = |row: &&Row<'_>| {
            let is_above_values = || header::judge(table, conventions, &[]) == Verdict::Names;
            !row.filled().all(is_value) && (row.cells.len() > 1 || is_above_values())
        };
        let header = header.first().filter(is_telling);
        let header = header.map(|row| text[row.start..row.end].trim_ascii_end().to_owned());
        let may_have_units =
            header_rows == 1 && options.header_rows.is_none() && second == Second::Doubtful;
        Ok(Self { dialect, names, start, mark, header, may_have_units, notes })
    }
}

pub(super) fn sample(text: &str, at: usize, dialect: Dialect) -> Vec<Row<'_>> {
    let rows = rows(text, at, dialect).take(SAMPLE_ROWS).enumerate();
    rows.take_while(|(k, row)| *k < 8 || row.start < at + SAMPLE_BYTES)
        .map(|(_, row)| row)
        .collect()
}

/// The most common number of cells, the larger in a tie, and how many rows have it.
fn usual_width(rows: &[Row<'_>]) -> (usize, usize) {
    let count = |width| rows.iter().filter(|row| row.cells.len() == width).count();
    let counted = rows.iter().map(|row| (count(row.cells.len()), row.cells.len()));
    // Titles and notes are single cells, and in a short file they may outnumber the rows.
    let most = counted.max_by_key(|&(count, width)| (count > 1 && width > 1, count, width));
    most.map_or((0, 0), |(count, width)| (width, count))
}

/// How well one separator cuts the sample.
struct Trial<'t> {
    separator: u8,
    rows: Vec<Row<'t>>,
    width: usize,
    /// The rows that it cuts at all, and those that it cuts into the usual number of cells.
    parted: usize,
    even: usize,
}

impl<'t> Trial<'t> {
    fn new(text: &'t str, at: usize, dialect: Dialect) -> Self {
        let rows = sample(text, at, dialect);
        let (width, even) = usual_width(&rows);
        let parted = rows.iter().filter(|row| row.cells.len() > 1).count();
        Self {
            separator: dialect.separator,
            rows,
            width,
            parted,
            even: if width > 1 { even } else { 0 },
        }
    }

    fn score(&self) -> usize {
        self.parted + self.even
    }

    fn cuts_first_row(&self) -> bool {
        self.rows.first().is_some_and(|row| row.cells.len() > 1)
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flat_map(Row::filled)
    }

    fn values(&self) -> usize {
        self.cells().filter(|cell| is_value(cell)).count()
    }
}

/// The separator that cuts most rows, and cuts them most evenly.
fn find_separator(text: &str, at: usize, quotes: bool) -> u8 {
    let head = &text.as_bytes()[at..text.len().min(at + SAMPLE_BYTES)];
    let trial = |separator| {
        let trial =
            head.contains(&separator).then(|| Trial::new(text, at, Dialect { separator, quotes }));
        trial.filter(|trial| 3 * trial.parted >= trial.rows.len() || trial.cuts_first_row())
    };
    // The earlier wins a tie, since commas are also decimal marks and punctuation.
    let mut trials: Vec<Trial<'_>> = b"\t;,|".iter().copied().filter_map(trial).collect();
    trials.sort_by_key(|trial| Reverse(trial.score()));
    // Decimal commas can come out more even than the separator, but they break the numbers.
    let best = trials.first().map(|best| {
        let is_close =
            |other: &Trial<'_>| 4 * other.score() >= 3 * best.score() && other.cuts_first_row();
        trials[1..]
            .iter()
            .find(|other| is_close(other) && other.values() > 2 * best.values())
            .unwrap_or(best)
    });
    // Spaces also part words, so they must do better than any other and leave values between them.
    let spaces = trial(b' ').filter(|spaces| {
        let is_even = spaces.even == spaces.rows.len();
        match best {
            None if is_even && spaces.width > 2 => true,
            None => {
                2 * spaces.even > spaces.rows.len()
                    && spaces.cuts_first_row()
                    && spaces.values() > 0
            }
            Some(best) => {
                (is_even && spaces.even > best.even)
                    && spaces.values() > 2 * best.values()
                    && !spaces.cells().any(|cell| cell.ends_with(char::from(best.separator)))
            }
        }
    });
    spaces.as_ref().or(best).map_or(b',', |trial| trial.separator)
}

fn likely_mark(rows: &[Row<'_>], separator: u8) -> Mark {
    let is_number = |cell: &&str| separator != b',' || !could_be_list(cell);
    let cells = || rows.iter().flat_map(Row::filled).take(1000).filter(is_number);
    let count = |mark: Mark| {
        cells()
            .filter(|cell| cell.as_bytes().contains(&mark.byte()) && shown_mark(cell) == Some(mark))
            .count()
    };
    let commas = count(Mark::Comma);
    if commas > 0 && commas > count(Mark::Point) { Mark::Comma } else { Mark::Point }
}

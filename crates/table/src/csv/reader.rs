//! From a stream of text to tables. A whole file is read as one batch.

use std::io::Read;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use fitwright_core::{Error, ErrorKind, Levels, Result, Schema, bail, ensure};
use rayon::prelude::*;

use super::body::{Body, Wanted};
use super::chunk::{Chunk, Fault, Reach, Shape};
use super::decode::{Input, decode_all, remembered};
use super::footer::{end_of_values, find_end};
use super::kinds::settle;
use super::layout::{Layout, sample};
use super::records::{LONGEST_RECORD, count_lines, next_line};
use super::source::Source;
use crate::cells::{Conventions, Evidence, Survey, merge_spellings};
use crate::column::Values;
use crate::names::unnamed;
use crate::origin::{Origin, Provenance};
use crate::{Batches, Column, ReadOptions, Table, Text};

/// A batch of 8 MB, and a margin for the row that crosses its end.
const BUFFER_BYTES: usize = (8 << 20) + LONGEST_RECORD;

pub(crate) struct Reader {
    /// The text not yet read starts at `layout.start`.
    text: String,
    first_line: usize,
    layout: Layout,
    shape: Shape,
    footer: Option<usize>,
    /// What the file has shown so far of its decimal mark and date order.
    evidence: Evidence,
    guess: Option<(&'static Encoding, ReadOptions)>,
    wanted: Vec<Wanted>,
    is_for_model: bool,
    /// Over all batches so far, with a line number as the place.
    reach: Reach,
}

impl Reader {
    pub(crate) fn whole(bytes: Vec<u8>, options: &ReadOptions) -> Result<Table> {
        let (text, encoding) = decode_all(bytes, options.encoding.as_deref())?;
        Self::new(text, encoding, options, None)?.first_table(true)
    }

    /// The first batch, read as a whole file would be.
    pub(crate) fn start(source: impl Read + Send, options: &ReadOptions) -> Result<Table> {
        let (mut input, mut text) =
            (Input::new(source, options.encoding.as_deref(), None)?, String::new());
        input.fill(&mut text, BUFFER_BYTES, 1)?;
        Self::new(text, input.encoding(), options, None)?.first_table(input.is_finished)
    }

    fn first_table(mut self, is_last: bool) -> Result<Table> {
        let (mut columns, mut notes) = self.read(is_last)?;
        let is_padding = |field: usize, column: &Column| {
            column.name() == unnamed(field) && column.n_missing() == column.n_rows()
        };
        while columns.last().is_some_and(|last| is_padding(columns.len() - 1, last)) {
            columns.pop();
        }
        let merges = columns.par_iter_mut().with_min_len(32).map(merge_spellings);
        notes.extend(merges.collect::<Vec<_>>().concat());
        Ok(Table::new(columns)?.with_notes(notes))
    }

    pub(crate) fn batches<'a>(
        source: impl Read + Send + 'a,
        options: &ReadOptions,
        schema: &Schema,
    ) -> Result<Batches<'a>> {
        let (mut input, mut text) =
            (Input::new(source, options.encoding.as_deref(), remembered(schema))?, String::new());
        input.fill(&mut text, BUFFER_BYTES, 1)?;
        let mut reader = Self::new(text, input.encoding(), options, Some(schema))?;
        let (mut is_done, mut length) = (false, BUFFER_BYTES);
        let tables = std::iter::from_fn(move || {
            (!is_done).then(|| {
                input.fill(&mut reader.text, length, reader.first_line)?;
                is_done = input.is_finished;
                let (columns, notes) = reader.read(is_done)?;
                // Lines with no values wait until it is known whether any values follow.
                length = BUFFER_BYTES.max(2 * reader.text.len());
                Ok((Table::new(columns)?.with_notes(notes), is_done))
            })
        });
        Ok(Batches::new(tables, schema))
    }

    /// `text` is the start of the file, or all of it. `schema` is that of a model to predict with.
    fn new(
        text: String,
        encoding: &'static Encoding,
        options: &ReadOptions,
        schema: Option<&Schema>,
    ) -> Result<Self> {
        let mut conventions = Conventions::new(options)?;
        let expected = schema.and_then(Schema::names);
        let mut layout = Layout::find(&text, options, &conventions, expected.unwrap_or_default())?;
        let is_guess = options.encoding.is_none()
            && !encoding.name().starts_with("UTF")
            && schema.and_then(remembered) != Some(encoding);
        if is_guess {
            let note = format!(
                "read the text as {}; set `encoding` if letters look wrong",
                encoding.name()
            );
            layout.notes.push(note);
        }
        let guess = (is_guess && schema.is_none()).then(|| (encoding, options.clone()));
        conventions.separator = Some(layout.dialect.separator.into());
        conventions.encoding = (encoding != UTF_8).then_some(encoding);
        let conventions = Arc::new(conventions);
        let names: Vec<&str> = layout.names.iter().map(String::as_str).collect();
        let want = |(at, field): (usize, usize)| {
            let conventions = conventions.of_column(options, names[field])?;
            // Columns after the model's own are carried along as they are written.
            let is_text = schema.is_some_and(|schema| {
                expected.is_some_and(|expected| at >= expected.len())
                    || matches!(schema.levels(at), Some(Levels::Text(_)))
            });
            Ok(Wanted {
                field,
                as_text: is_text.then_some(true).or(conventions.as_text),
                conventions,
            })
        };
        let wanted: Vec<Wanted> = options
            .wanted(&names, schema)?
            .into_iter()
            .enumerate()
            .map(want)
            .collect::<Result<_>>()?;
        let evidence = evidence_beside(&wanted, &text, &layout, &conventions);
        // Predictions are matched to rows by position, and a lone column has no other way to show
        // a missing cell than an empty line.
        let (width, footer) = (names.len(), options.footer);
        let keeps_empty_rows = schema.is_some() || width == 1;
        let shape = Shape {
            dialect: layout.dialect,
            width,
            keeps_empty_rows,
            header: layout.header.take(),
        };
        let reach = Reach::NONE;
        Ok(Self {
            text,
            first_line: 1,
            layout,
            shape,
            footer,
            evidence,
            guess,
            wanted,
            is_for_model: schema.is_some(),
            reach,
        })
    }

    /// The columns in `self.text` and the notes on them. Unless it `is_last`, a margin at the end is
    /// kept for the next batch.
    fn read(&mut self, is_last: bool) -> Result<(Vec<Column>, Vec<String>)> {
        let mut text = std::mem::take(&mut self.text);
        let (start, shape, mark) = (self.layout.start, self.shape.clone(), self.layout.mark);
        let (first_line, mut notes) = (self.first_line, std::mem::take(&mut self.layout.notes));
        let margin = text.len().saturating_sub(LONGEST_RECORD);
        let limit = match is_last {
            true => self.trim_end(&mut text, &mut notes)?,
            false => end_of_values(&text, start, &shape).min(next_line(&text, margin)),
        };
        let Body { chunks, columns } =
            Body::parse(&text, mark, start..limit, &shape, &self.wanted)?
                .map_err(|fault| self.explain(&text, &fault))?;
        self.check_reach(&text, &chunks)?;
        match chunks.iter().map(|chunk| chunk.n_left_out).sum() {
            0_usize => {}
            1 => notes.push("left out a row that has no values".to_owned()),
            count => notes.push(format!("left out {count} rows that have no values")),
        }
        match chunks.iter().map(|chunk| chunk.n_headers).sum() {
            0_usize => {}
            1 => notes.push("left out a line that repeats the header".to_owned()),
            count => notes.push(format!("left out {count} lines that repeat the header")),
        }
        if !is_last {
            let end = chunks.last().map_or(start, |chunk| chunk.range.end);
            self.first_line += count_lines(&text[..end]);
            ensure!(
                end < text.len(),
                Format,
                "the row at line {} is too long to read in batches",
                self.first_line
            );
            (self.text, self.layout.start) = (text.split_off(end), 0);
        }
        let source =
            Source { text: Arc::new(text), first_line, shape, chunks, guess: self.guess.take() };
        let mut columns =
            settle(&source, columns, &self.wanted, &self.layout.names, mark, &mut self.evidence);
        let (source, may_have_units) =
            (Arc::new(source), std::mem::take(&mut self.layout.may_have_units));
        for (column, wanted) in columns.iter_mut().zip(&self.wanted) {
            column.origin = Origin::new(Provenance::Text(source.clone(), wanted.field));
            if let Values::Unclear(_, doubt) = &mut column.values
                && may_have_units
                && doubt.row == Some(0)
            {
                doubt.why += "; if the line holds units or more names, set `header_rows` to 2";
            }
            // A model may yet settle what a batch leaves unclear.
            if wanted.as_text.is_some() && !self.is_for_model {
                column.check()?;
            }
        }
        Ok((columns, notes))
    }

    /// Takes any footer off the last of the text, and gives the end of the last line with a value.
    fn trim_end(&self, text: &mut String, notes: &mut Vec<String>) -> Result<usize> {
        let (start, &Shape { dialect, width, .. }) = (self.layout.start, &self.shape);
        let line = |text: &str, at: usize| self.first_line + count_lines(&text[..at]);
        let footer = find_end(text, start, dialect, width, self.footer, self.first_line)?;
        if footer < text.len() && self.footer.is_none() {
            notes.push(format!(
                "left out the lines from line {} on, as a footer",
                line(text, footer)
            ));
        }
        text.truncate(footer);
        let end = end_of_values(text, start, &self.shape);
        if dialect.separator != b' ' && text.as_bytes()[end..].contains(&dialect.separator) {
            let line = line(text, end);
            notes.push(format!("left out the rows from line {line} on, which have no values"));
        }
        Ok(end)
    }

    fn explain(&self, text: &str, fault: &Fault) -> Error {
        let line = |at: usize| self.first_line + count_lines(&text[..at]);
        let message = match *fault {
            Fault::Unclosed(at) => format!(
                "line {} opens a quote that is not closed at the end of a cell; correct it, or set \
                 `quotes` to false if quotes are ordinary characters here",
                line(at)
            ),
            Fault::Long { at, cells } => self.wrong_width(line(at), cells),
            Fault::HugeCell(at) => format!("line {} has a cell of 16 MB or more", line(at)),
        };
        Error::new(ErrorKind::Format, message)
    }

    fn wrong_width(&self, line: usize, cells: usize) -> String {
        let (width, separator) =
            (self.layout.names.len(), char::from(self.layout.dialect.separator));
        format!(
            "line {line} has {cells} cell{}, but the table has {width} separated by {separator:?}; \
             correct it, or set `skip`, `footer` or `separator` if the table is not where it seems",
            if cells == 1 { "" } else { "s" }
        )
    }

    fn check_reach(&mut self, text: &str, chunks: &[Chunk]) -> Result<()> {
        let mut reach = chunks.iter().fold(Reach::NONE, |reach, chunk| reach.and(chunk.reach));
        reach.shortest.1 = self.first_line + count_lines(&text[..reach.shortest.1]);
        self.reach = self.reach.and(reach);
        let (cells, line) = self.reach.shortest;
        if cells < self.reach.filled {
            bail!(Format, "{}", self.wrong_width(line, cells));
        }
        Ok(())
    }
}

/// What the first rows of the columns that are not `wanted` show of the decimal mark and date order.
fn evidence_beside(
    wanted: &[Wanted],
    text: &str,
    layout: &Layout,
    conventions: &Conventions,
) -> Evidence {
    const MOST_COLUMNS: usize = 256;
    let mut is_wanted = vec![false; layout.names.len()];
    wanted.iter().for_each(|wanted| is_wanted[wanted.field] = true);
    let rows = std::cell::LazyCell::new(|| sample(text, layout.start, layout.dialect));
    let mut evidence = Evidence::default();
    for field in (0..is_wanted.len()).filter(|&field| !is_wanted[field]).take(MOST_COLUMNS) {
        let cells = Text::from_cells(rows.iter().map(|row| row.cells.get(field)));
        evidence.add(Survey::new(cells, conventions).evidence(conventions));
    }
    evidence
}

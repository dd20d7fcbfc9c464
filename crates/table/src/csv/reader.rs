//! From a stream of text to tables. A whole file is read as one batch.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use fitwright_core::{Error, ErrorKind, Levels, Result, Schema, bail, ensure};
use rayon::prelude::*;

use super::alike::merge_spellings;
use super::chunk::{Fault, Grid, Reach};
use super::decode::Input;
use super::footer::find_end;
use super::layout::Layout;
use super::piece::{Numbers, Shown, Words};
use super::records::{LONGEST_RECORD, count_lines, next_line};
use super::source::{Origin, Source, spellings, transpose};
use crate::cells::{Conventions, Mark, Survey};
use crate::column::Values;
use crate::names::{match_columns, unnamed};
use crate::{Batches, Column, ReadOptions, Table, Text};

const CHUNK_BYTES: usize = 1 << 17;
const BATCH_BYTES: usize = 8 << 20;

/// A column to read: its position in the file, and whether it must be text or must be numbers.
#[derive(Debug, Clone, Copy)]
struct Wanted {
    field: usize,
    as_text: Option<bool>,
}

enum Piece<'t> {
    Numbers(Numbers),
    Words(Words<'t>),
}

struct Chunk<'t> {
    range: Range<usize>,
    n_rows: usize,
    reach: Reach,
    pieces: Vec<Piece<'t>>,
}

/// A whole column, before the rest of the file has had its say on marks and dates.
enum Joined {
    Plain(Numbers),
    Surveyed(Survey),
    Text(Text),
}

pub(crate) struct Reader<'a> {
    input: Input<'a>,
    /// The text not yet read starts at `layout.start`.
    text: String,
    first_line: usize,
    layout: Layout,
    footer: Option<usize>,
    conventions: Conventions,
    wanted: Vec<Wanted>,
    /// Over all batches so far, with a line number as the place.
    reach: Reach,
}

impl<'a> Reader<'a> {
    pub(crate) fn whole(source: impl Read + Send + 'a, options: &ReadOptions) -> Result<Table> {
        let mut reader =
            Self::open(Input::new(source, options.encoding.as_deref())?, options, None)?;
        let table = reader.read()?;
        let is_padding = |(field, column): &(usize, &Column)| {
            column.name() == unnamed(*field)
                && (0..table.n_rows()).all(|row| column.is_missing(row))
        };
        let padding = table.columns().iter().enumerate().rev().take_while(is_padding);
        let mut notes = table.notes().to_vec();
        let mut merged = table.drop(padding.map(|(_, column)| column.name()))?;
        for (column, wanted) in table.columns().iter().zip(&reader.wanted) {
            let (Values::Text(text), None) = (&column.values, wanted.as_text) else { continue };
            let (text, about) = merge_spellings(text, column.name());
            if !about.is_empty() {
                merged = merged.with_column(column.respelled(text))?;
                notes.extend(about);
            }
        }
        Ok(merged.with_notes(notes))
    }

    pub(crate) fn batches(
        source: impl Read + Send + 'a,
        options: &ReadOptions,
        schema: &Schema,
    ) -> Result<Batches<'a>> {
        let input = Input::new(source, options.encoding.as_deref())?;
        let mut reader = Self::open(input, options, Some(schema))?;
        let mut is_done = false;
        Ok(Batches::new(std::iter::from_fn(move || {
            if is_done {
                return None;
            }
            let filled = reader.input.fill(
                &mut reader.text,
                BATCH_BYTES + LONGEST_RECORD,
                reader.first_line,
            );
            is_done = reader.input.is_finished;
            Some(filled.and_then(|()| reader.read()))
        })))
    }

    fn open(mut input: Input<'a>, options: &ReadOptions, schema: Option<&Schema>) -> Result<Self> {
        let mut conventions = Conventions::new(options)?;
        let mut text = String::new();
        input.fill(&mut text, schema.map_or(usize::MAX, |_| BATCH_BYTES + LONGEST_RECORD), 1)?;
        let expected = schema.and_then(Schema::names);
        let mut layout = Layout::find(&text, options, &conventions, expected.unwrap_or_default())?;
        let encoding = input.encoding().name();
        if options.encoding.is_none() && !encoding.starts_with("UTF") {
            layout
                .notes
                .push(format!("read the text as {encoding}; set `encoding` if letters look wrong"));
        }
        conventions.semicolons = layout.dialect.separator == b';';
        let names: Vec<&str> = layout.names.iter().map(String::as_str).collect();
        if schema.is_none() {
            options.check_forced(&names)?;
        }
        let fields = match expected {
            Some(expected) => match_columns(expected, &names)?,
            None => (0..names.len()).collect(),
        };
        let want = |(at, field): (usize, usize)| {
            let is_category = matches!(schema.and_then(|s| s.levels(at)), Some(Levels::Text(_)));
            Ok(Wanted {
                field,
                as_text: is_category.then_some(true).or(options.forced_text(names[field])?),
            })
        };
        let wanted = fields.into_iter().enumerate().map(want).collect::<Result<_>>()?;
        let footer = options.footer;
        Ok(Self {
            input,
            text,
            first_line: 1,
            layout,
            footer,
            conventions,
            wanted,
            reach: Reach::NONE,
        })
    }

    /// Reads the rows in `self.text`, but for a margin at the end if more is to come.
    fn read(&mut self) -> Result<Table> {
        let mut text = std::mem::take(&mut self.text);
        let (start, dialect, width) =
            (self.layout.start, self.layout.dialect, self.layout.names.len());
        let (first_line, mut notes) = (self.first_line, std::mem::take(&mut self.layout.notes));
        let mut limit = text.len().saturating_sub(LONGEST_RECORD);
        if self.input.is_finished {
            limit = find_end(&text, start, dialect, width, self.footer, first_line)?;
            if limit < text.len() && self.footer.is_none() {
                let line = first_line + count_lines(&text[..limit]);
                notes.push(format!("left out the lines from line {line} on, as a footer"));
            }
            text.truncate(limit);
        }
        let chunks = self.chunks(&text, start..limit)?;
        self.check_reach(&text, &chunks)?;
        let ranges: Vec<_> =
            chunks.iter().map(|chunk| (chunk.range.clone(), chunk.n_rows)).collect();
        let values = self.type_columns(&text, chunks, &ranges);
        if !self.input.is_finished {
            let end = ranges.last().map_or(start, |(range, _)| range.end);
            self.first_line += count_lines(&text[..end]);
            ensure!(
                end < text.len(),
                Format,
                "the row at line {} is too long to read in batches",
                self.first_line
            );
            (self.text, self.layout.start) = (text.split_off(end), 0);
        }
        let conventions = self.conventions.clone();
        let source =
            Arc::new(Source { text, first_line, dialect, width, chunks: ranges, conventions });
        let column = |(wanted, values): (&Wanted, Values)| {
            let mut column = Column::new(&self.layout.names[wanted.field], values);
            column.origin = Some(Origin::new(&source, wanted.field));
            if wanted.as_text.is_some() {
                column.check()?;
            }
            Ok(column)
        };
        let columns: Vec<Column> =
            self.wanted.iter().zip(values).map(column).collect::<Result<_>>()?;
        Ok(Table::new(columns)?.with_notes(notes))
    }

    /// Parses the rows that start in `rows`. Every chunk is parsed at once as if it began outside
    /// quotes, and again in turn if the one before shows that it did not.
    fn chunks<'t>(&self, text: &'t str, rows: Range<usize>) -> Result<Vec<Chunk<'t>>> {
        let (dialect, width, mark) =
            (self.layout.dialect, self.layout.names.len(), self.layout.mark);
        let (wanted, conventions) = (&self.wanted, &self.conventions);
        let parse = |range: Range<usize>| -> Result<Chunk<'t>, Fault> {
            let grid = Grid::cut(text, range.clone(), dialect, width)?;
            let piece = |&Wanted { field, as_text }: &Wanted| {
                let numbers =
                    || Numbers::parse(text, grid.column(field), dialect, mark, conventions);
                let dates = || Numbers::parse_dates(text, grid.column(field), dialect, conventions);
                let parsed = match as_text {
                    Some(true) => None,
                    Some(false) => numbers(),
                    None => numbers().or_else(dates),
                };
                match parsed {
                    Some(numbers) => Piece::Numbers(numbers),
                    None => Piece::Words(Words::collect(text, grid.column(field))),
                }
            };
            let pieces = wanted.iter().map(piece).collect();
            Ok(Chunk {
                range: range.start..grid.end,
                n_rows: grid.starts.len(),
                reach: grid.reach,
                pieces,
            })
        };
        let step = CHUNK_BYTES.max(512 * width);
        let from =
            |at: usize| (at < rows.end).then(|| at..next_line(text, at + step).min(rows.end));
        let guesses: Vec<_> =
            std::iter::successors(from(rows.start), |last| from(last.end)).collect();
        let parsed: Vec<_> = guesses.par_iter().cloned().map(parse).collect();
        let (mut chunks, mut at) = (Vec::with_capacity(parsed.len()), rows.start);
        for (guess, chunk) in guesses.into_iter().zip(parsed) {
            let chunk = if guess.start == at { chunk } else { parse(at..guess.end) };
            let chunk = chunk.map_err(|fault| self.explain(text, &fault))?;
            at = chunk.range.end;
            chunks.push(chunk);
        }
        Ok(chunks)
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

    fn check_reach(&mut self, text: &str, chunks: &[Chunk<'_>]) -> Result<()> {
        let mut reach = chunks.iter().fold(Reach::NONE, |reach, chunk| reach.and(chunk.reach));
        reach.shortest.1 = self.first_line + count_lines(&text[..reach.shortest.1]);
        self.reach = self.reach.and(reach);
        let (cells, line) = self.reach.shortest;
        if cells < self.reach.filled {
            bail!(Format, "{}", self.wrong_width(line, cells));
        }
        Ok(())
    }

    fn type_columns(
        &mut self,
        text: &str,
        chunks: Vec<Chunk<'_>>,
        ranges: &[(Range<usize>, usize)],
    ) -> Vec<Values> {
        let (dialect, width, mark) =
            (self.layout.dialect, self.layout.names.len(), self.layout.mark);
        let (wanted, conventions) = (&self.wanted, &mut self.conventions);
        let of_text = |text: Text, at: usize, conventions: &Conventions| match wanted[at].as_text {
            Some(true) => Joined::Text(Survey::text(&text, conventions)),
            _ => Joined::Surveyed(Survey::new(text, conventions)),
        };
        // Reads again, as text, the columns that are `None`.
        let complete = |joined: Vec<Option<Joined>>, conventions: &Conventions| -> Vec<Joined> {
            let again = joined.iter().zip(wanted).filter(|(joined, _)| joined.is_none());
            let fields: Vec<usize> = again.map(|(_, wanted)| wanted.field).collect();
            let mut texts = spellings(text, ranges, dialect, width, &fields).into_iter();
            let or_text = |(at, joined): (usize, Option<Joined>)| {
                joined.or_else(|| Some(of_text(texts.next()?, at, conventions)))
            };
            joined.into_iter().enumerate().filter_map(or_text).collect()
        };

        let pieces =
            transpose(chunks.into_iter().map(|chunk| chunk.pieces).collect(), wanted.len());
        let joined = pieces.into_par_iter().with_max_len(1).enumerate().map(|(at, pieces)| {
            let (mut numbers, mut words) = (Vec::new(), Vec::new());
            for piece in pieces {
                match piece {
                    Piece::Numbers(piece) => numbers.push(piece),
                    Piece::Words(piece) => words.push(piece),
                }
            }
            if words.is_empty() && wanted[at].as_text != Some(true) {
                return Numbers::join(numbers).map(Joined::Plain);
            }
            numbers.is_empty().then(|| of_text(Words::join(words, dialect), at, conventions))
        });
        let joined = complete(joined.collect(), conventions);

        for column in &joined {
            match column {
                Joined::Plain(numbers) => {
                    conventions.evidence.marks[mark as usize] |= numbers.shown == Shown::Decimal
                }
                Joined::Surveyed(survey) => conventions.evidence.add(survey.evidence()),
                Joined::Text(_) => {}
            }
        }
        let is_usual = conventions.mark(mark == Mark::Comma) == Some(mark);
        let stands = |column: &Joined| {
            is_usual || !matches!(column, Joined::Plain(n) if n.shown == Shown::Doubtful)
        };
        let joined = complete(
            joined.into_iter().map(|column| Some(column).filter(stands)).collect(),
            conventions,
        );

        let values = joined.into_par_iter().zip(wanted).map(|(column, wanted)| match column {
            Joined::Plain(numbers) => Values::numeric(numbers.kind, numbers.values),
            Joined::Surveyed(survey) if wanted.as_text.is_some() => survey.numbers(conventions),
            Joined::Surveyed(survey) => survey.infer(conventions),
            Joined::Text(text) => Values::Text(text),
        });
        values.collect()
    }
}

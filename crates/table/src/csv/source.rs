//! The text that columns were read from, kept to say on which line a row is and how a number was
//! spelled.

use std::borrow::Cow;
use std::sync::Arc;

use encoding_rs::Encoding;
use fitwright_core::Schema;
use rayon::prelude::*;

use super::chunk::{Chunk, Grid, Shape};
use super::decode::remembered;
use super::encode::spellings;
use super::records::{Span, count_lines};
use super::{Reader, Written};
use crate::cells::Conventions;
use crate::origin::Lines;
use crate::slots::Slots;
use crate::{Column, ReadOptions, Table, Text};

pub(crate) struct Source {
    pub(super) text: Arc<String>,
    pub(super) first_line: usize,
    pub(super) shape: Shape,
    pub(super) chunks: Vec<Chunk>,
    /// The encoding, if it was guessed, and the options to read the file again with.
    pub(super) guess: Option<(&'static Encoding, ReadOptions)>,
}

impl Source {
    pub(super) fn n_rows(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.n_rows).sum()
    }

    pub(super) fn written(&self, spans: Slots) -> Written {
        let conventions = Arc::<Conventions>::default();
        Written { text: self.text.clone(), dialect: self.shape.dialect, conventions, spans }
    }

    /// The line on which a row starts.
    pub(crate) fn line(&self, mut row: usize) -> usize {
        let mut start = self.text.len();
        for chunk in &self.chunks {
            if row < chunk.n_rows {
                let mut grid = Grid::default();
                self.cut(&mut grid, chunk);
                start = grid.start(row);
                break;
            }
            row -= chunk.n_rows;
        }
        self.first_line + count_lines(&self.text[..start])
    }

    /// The line of every row.
    pub(crate) fn lines(&self) -> Lines {
        // Only a chunk with more lines than rows needs cutting again.
        let within = |grid: &mut Grid, chunk: &Chunk| {
            let (text, mut starts) = (&self.text[chunk.range.clone()], vec![0]);
            let n_ends = count_lines(text);
            if n_ends + usize::from(!text.ends_with(['\n', '\r'])) != chunk.n_rows {
                self.cut(grid, chunk);
                let (mut at, mut line) = (chunk.range.start, 0);
                let start = |row| {
                    line += count_lines(&self.text[at..grid.start(row)]);
                    at = grid.start(row);
                    line
                };
                starts = (0..chunk.n_rows).map(start).collect();
            }
            (n_ends, starts)
        };
        let by_chunk: Vec<_> = self.chunks.par_iter().map_init(Grid::default, within).collect();
        let head = self.chunks.first().map_or(0, |chunk| chunk.range.start);
        let (mut lines, mut row, mut line) =
            (Lines::default(), 0, self.first_line + count_lines(&self.text[..head]));
        for (chunk, (n_ends, starts)) in self.chunks.iter().zip(by_chunk) {
            starts.into_iter().zip(row..).for_each(|(start, row)| lines.push(row, line + start));
            (row, line) = (row + chunk.n_rows, line + n_ends);
        }
        lines
    }

    /// The cells of these columns, cut from the text again.
    pub(super) fn cut_again(&self, fields: &[usize]) -> Vec<Written> {
        if fields.is_empty() {
            return Vec::new();
        }
        let cut = |grid: &mut Grid, chunk: &Chunk| -> Vec<Vec<f64>> {
            self.cut(grid, chunk);
            let slots =
                |field| (0..chunk.n_rows).map(grid.column(field)).map(Span::to_slot).collect();
            fields.iter().copied().map(slots).collect()
        };
        let by_chunk: Vec<_> = self.chunks.par_iter().map_init(Grid::default, cut).collect();
        let join = |at: usize| {
            let spans: Vec<f64> = by_chunk.iter().flat_map(|spans| &spans[at]).copied().collect();
            self.written(spans.into())
        };
        (0..fields.len()).into_par_iter().map(join).collect()
    }

    fn cut(&self, grid: &mut Grid, chunk: &Chunk) {
        let again = grid.cut(&self.text, chunk.range.clone(), &self.shape);
        debug_assert!(again.is_ok_and(|again| again.n_rows == chunk.n_rows));
    }
}

/// For each of these columns of numbers, its cells as they are written. A file is cut again only
/// once, however many of them it holds.
pub(crate) fn spellings_of(columns: &[Option<&Column>]) -> Vec<Option<Text>> {
    let mut by_source = foldhash::HashMap::<*const Source, (&Source, Vec<_>)>::default();
    for (at, column) in columns.iter().enumerate() {
        if let Some(origin) = column.map(|column| &column.origin)
            && let Some((source, field)) = origin.text()
        {
            let (_, fields) = by_source.entry(Arc::as_ptr(source)).or_insert((source, Vec::new()));
            fields.push((at, field, &origin.rows));
        }
    }
    let mut spelled = vec![None; columns.len()];
    for (source, wanted) in by_source.into_values() {
        let cut = source.cut_again(&Vec::from_iter(wanted.iter().map(|wanted| wanted.1)));
        for ((at, _, rows), all) in wanted.into_iter().zip(spellings(&Vec::from_iter(&cut))) {
            spelled[at] = Some(rows.as_ref().map_or(all.clone(), |rows| all.take(rows)));
        }
    }
    spelled
}

/// The table in the encoding of a model's training file, if its own was a guess at another. A few
/// rows are too little to guess from.
pub(crate) fn decoded_as_remembered<'t>(table: &'t Table, schema: &Schema) -> Cow<'t, Table> {
    let again = || {
        let mut sources = table.columns().iter().filter_map(|column| column.origin.text());
        let (source, (guess, options)) =
            sources.find_map(|(source, _)| Some((source, source.guess.as_ref()?)))?;
        let encoding = remembered(schema)
            .filter(|known| known != guess && known.output_encoding() == *known)?;
        let options = options.clone().encoding(encoding.name()).footer(0);
        let again = Reader::whole(guess.encode(&source.text).0.into_owned(), &options).ok();
        let again = again.filter(|again| again.n_rows() == source.n_rows())?;
        let by_field: foldhash::HashMap<usize, &Column> = again
            .columns()
            .iter()
            .filter_map(|column| Some((column.origin.text()?.1, column)))
            .collect();
        let column = |old: &Column| {
            let field = old.origin.text().filter(|(of, _)| Arc::ptr_eq(of, source));
            let Some(&new) = field.and_then(|(_, field)| by_field.get(&field)) else {
                return old.clone();
            };
            let mut new =
                old.origin.rows.as_ref().map_or_else(|| new.clone(), |rows| new.take(rows));
            new.conventions = old.conventions.clone();
            if old.name().is_ascii() { new.renamed(old.name()) } else { new }
        };
        Table::new(table.columns().iter().map(column)).ok()
    };
    again().map_or(Cow::Borrowed(table), Cow::Owned)
}

//! Parsing all the rows, many chunks at once, straight into the columns' memory.

use std::ops::Range;
use std::sync::Arc;

use fitwright_cells::Mark;
use fitwright_core::{Result, check_memory};
use fitwright_kernel::{vectorized, zeros};
use rayon::prelude::*;

use super::chunk::{Chunk, Fault, Grid, Shape};
use super::piece::{Parser, Piece};
use super::records::{Dialect, count_lines, next_line};
use crate::cells::Conventions;
use crate::slots::Slots;

/// Columns share blocks of at least 32 MB: enough for huge pages, yet freed before the whole table is.
const BLOCK_SLOTS: usize = 4 << 20;

const CHUNK_BYTES: usize = 1 << 16;

/// A column to read, by its position in the file.
#[derive(Debug, Clone)]
pub(super) struct Wanted {
    pub(super) field: usize,
    /// Whether it must be text or must be numbers, for the caller or for a model.
    pub(super) as_text: Option<bool>,
    pub(super) conventions: Arc<Conventions>,
}

pub(super) struct Body {
    pub(super) chunks: Vec<Chunk>,
    /// Each wanted column's slots, and what is in them.
    pub(super) columns: Vec<(Piece, Slots)>,
}

impl Body {
    /// Parses the rows that start in `rows`. Every chunk is parsed at once as if it began outside
    /// quotes, and again in turn if the one before shows that it did not.
    ///
    /// The outer error is that the columns do not fit in memory.
    pub(super) fn parse(
        text: &str,
        mark: Mark,
        rows: Range<usize>,
        shape: &Shape,
        wanted: &[Wanted],
    ) -> Result<Result<Self, Fault>> {
        let step = CHUNK_BYTES.max(256 * shape.width);
        let from =
            |at: usize| (at < rows.end).then(|| at..next_line(text, at + step).min(rows.end));
        let guesses: Vec<_> =
            std::iter::successors(from(rows.start), |last| from(last.end)).collect();
        // A chunk has room for a row on each of its lines.
        let room = |guess: &Range<usize>| {
            let lines = &text[guess.clone()];
            count_lines(lines) + usize::from(!lines.ends_with(['\n', '\r']))
        };
        let rooms: Vec<usize> = guesses.par_iter().map(room).collect();
        let height: usize = rooms.iter().sum();
        check_memory::<f64>("a table", &[height, wanted.len()])?;
        let per_block = BLOCK_SLOTS.div_ceil(height.max(1));
        let mut blocks =
            Vec::from_iter(wanted.chunks(per_block).map(|some| zeros(height * some.len())));

        let parse = |grid: &mut Grid, range: Range<usize>, slots: &mut [&mut [f64]]| {
            let chunk = grid.cut(text, range, shape)?;
            let quotes = shape.dialect.quotes && chunk.has_quotes;
            let dialect = Dialect { quotes, ..shape.dialect };
            let piece = |(wanted, slots): (&Wanted, &mut &mut [f64])| {
                let slots = &mut slots[..chunk.n_rows];
                let parser = Parser { text, dialect, mark, markers: &wanted.conventions.markers };
                vectorized(
                    #[inline(always)]
                    || parser.parse(grid.column(wanted.field), wanted.as_text, slots),
                )
            };
            let pieces: Vec<Piece> = wanted.iter().zip(slots).map(piece).collect();
            Ok((chunk, pieces))
        };
        let mut slots = share_out(&mut blocks, &rooms, height);
        let parsed: Vec<Result<_, Fault>> = (guesses.par_iter().zip(&mut slots))
            .map_init(Grid::default, |grid, (guess, slots)| parse(grid, guess.clone(), slots))
            .collect();

        let (mut chunks, mut at) = (Vec::with_capacity(parsed.len()), rows.start);
        let (mut grid, mut wholes) = (Grid::default(), vec![None::<Piece>; wanted.len()]);
        for ((guess, slots), parsed) in guesses.into_iter().zip(&mut slots).zip(parsed) {
            let parsed =
                if guess.start == at { parsed } else { parse(&mut grid, at..guess.end, slots) };
            let (chunk, pieces) = match parsed {
                Ok(parsed) => parsed,
                Err(fault) => return Ok(Err(fault)),
            };
            for (whole, piece) in wholes.iter_mut().zip(pieces).filter(|_| chunk.n_rows > 0) {
                *whole = Some(whole.map_or(piece, |whole| whole.and(piece)));
            }
            at = chunk.range.end;
            chunks.push(chunk);
        }

        let n_rows: usize = chunks.iter().map(|chunk| chunk.n_rows).sum();
        if n_rows < height {
            let columns = blocks.par_iter_mut().flat_map(|block| block.par_chunks_mut(height));
            columns.for_each(|column| close_gaps(column, &rooms, &chunks));
        }
        let blocks = Vec::from_iter(blocks.into_iter().map(Arc::new));
        let column = |(at, whole): (usize, Option<Piece>)| {
            let start = at % per_block * height;
            let slots = Slots::within(&blocks[at / per_block], start..start + n_rows);
            (whole.unwrap_or(Piece::Missing), slots)
        };
        Ok(Ok(Self { chunks, columns: wholes.into_iter().enumerate().map(column).collect() }))
    }
}

/// For each chunk, its room in each column.
fn share_out<'a>(
    blocks: &'a mut [Vec<f64>],
    rooms: &[usize],
    height: usize,
) -> Vec<Vec<&'a mut [f64]>> {
    let mut columns: Vec<&mut [f64]> =
        blocks.iter_mut().flat_map(|block| block.chunks_mut(height.max(1))).collect();
    let mut share =
        |room: usize| columns.iter_mut().filter_map(|rest| rest.split_off_mut(..room)).collect();
    rooms.iter().map(|&room| share(room)).collect()
}

/// Moves each chunk's rows up to the one before, where it had more lines than rows.
fn close_gaps(column: &mut [f64], rooms: &[usize], chunks: &[Chunk]) {
    let (mut from, mut to) = (0, 0);
    for (room, chunk) in rooms.iter().zip(chunks) {
        if from > to {
            column.copy_within(from..from + chunk.n_rows, to);
        }
        (from, to) = (from + room, to + chunk.n_rows);
    }
}

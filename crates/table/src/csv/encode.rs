//! Giving codes to the cells of text columns.

use std::borrow::Cow;

use fitwright_kernel::prefetch;
use foldhash::HashMap;
use rayon::prelude::*;

use super::Written;
use super::records::Span;
use crate::Text;

/// The columns that are read together, a strip of rows at a time, so that the text passes through
/// the cache once for all of them.
const GROUP: usize = 16;
const STRIP: usize = 1 << 6;

/// The fewest columns of this many rows that are worth handing to a thread.
pub(super) fn columns_per_task(n_rows: usize) -> usize {
    (1_usize << 12).div_ceil(n_rows.max(1))
}

/// The columns' cells as they are written, where only an empty one is missing.
pub(super) fn spellings(columns: &[&Written]) -> Vec<Text> {
    encode(columns, |cell| !cell.is_empty())
}

/// Codes for columns of one length. Each task lists the spellings in its own rows. Sorting the
/// lists joins them, so the result does not depend on the number of tasks.
pub(super) fn encode(columns: &[&Written], is_level: impl Fn(&str) -> bool + Sync) -> Vec<Text> {
    let n_rows = columns.first().map_or(0, |column| column.n_rows());
    let length = n_rows.div_ceil(2 * rayon::current_num_threads()).clamp(1 << 11, 1 << 15);
    let group = |columns: &[&Written]| -> Vec<Text> {
        let mut codes: Vec<Vec<u32>> = columns.iter().map(|_| vec![0; n_rows]).collect();
        let mut parts: Vec<_> = codes.iter_mut().map(|codes| codes.chunks_mut(length)).collect();
        let task = |_| parts.iter_mut().filter_map(Iterator::next).collect();
        let tasks: Vec<Vec<&mut [u32]>> = (0..n_rows.div_ceil(length)).map(task).collect();
        let list = |(task, codes)| list_spellings(columns, task * length, codes);
        let lists: Vec<_> = tasks.into_par_iter().enumerate().map(list).collect();
        let join = |(at, mut codes): (usize, Vec<u32>)| {
            let (mut all, dialect) = (Vec::<&str>::new(), columns[at].dialect);
            for (lists, codes) in lists.iter().zip(codes.chunks_mut(length)) {
                codes.iter_mut().for_each(|code| *code += all.len() as u32);
                all.extend(&lists[at]);
            }
            let level =
                |raw| Some(dialect.content(raw)).filter(|cell: &Cow<'_, str>| is_level(cell));
            Text::sorted(all.into_par_iter().with_min_len(1 << 11).map(level).collect(), codes)
        };
        let least = columns_per_task(n_rows);
        codes.into_par_iter().enumerate().with_min_len(least).map(join).collect()
    };
    columns.par_chunks(GROUP).flat_map_iter(group).collect()
}

/// Each column's different spellings in the rows from `first`, whose `codes` become positions in it.
fn list_spellings<'t>(
    columns: &[&'t Written],
    first: usize,
    mut codes: Vec<&mut [u32]>,
) -> Vec<Vec<&'t str>> {
    let mut lists: Vec<List<'_>> = columns.iter().map(|_| List::default()).collect();
    let n_rows = codes.first().map_or(0, |codes| codes.len());
    for top in (0..n_rows).step_by(STRIP) {
        for ((column, list), codes) in columns.iter().zip(&mut lists).zip(&mut codes) {
            let (text, spans) = (column.text.as_str(), &column.spans[first + top..]);
            for (row, code) in codes[top..].iter_mut().take(STRIP).enumerate() {
                if let Some(&ahead) = spans.get(row + STRIP) {
                    prefetch(text.as_ptr().wrapping_add(Span::from_slot(ahead).start));
                }
                *code = list.code(text, Span::from_slot(spans[row]));
            }
        }
    }
    lists.into_iter().map(|list| list.spellings).collect()
}

#[derive(Default)]
struct List<'t> {
    spellings: Vec<&'t str>,
    short: HashMap<(u128, u128), u32>,
    long: HashMap<&'t str, u32>,
}

impl<'t> List<'t> {
    #[inline(always)]
    fn code(&mut self, text: &'t str, span: Span) -> u32 {
        let add = || {
            self.spellings.push(span.of(text));
            self.spellings.len() as u32 - 1
        };
        match short_key(text.as_bytes(), span) {
            Some(key) => match self.short.get(&key) {
                Some(&code) => code,
                None => *self.short.entry(key).or_insert_with(add),
            },
            None => *self.long.entry(span.of(text)).or_insert_with(add),
        }
    }
}

/// A cell of under 32 bytes as a key that is hashed and compared with no branch on its length.
#[inline(always)]
fn short_key(text: &[u8], span: Span) -> Option<(u128, u128)> {
    const MASKS: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let halves = |bytes: &[u8]| {
        let (low, rest) = bytes.split_first_chunk()?;
        Some((u128::from_le_bytes(*low), u128::from_le_bytes(*rest.first_chunk()?)))
    };
    let length = Some(span.end - span.start).filter(|&length| length < 32)?;
    let (cell, mask) =
        (halves(&text[span.start..])?, halves(&MASKS.as_flattened()[32 - length..])?);
    Some((cell.0 & mask.0, cell.1 & mask.1 | (length as u128) << 120))
}

//! Giving codes to the cells of text columns.

use std::borrow::Cow;

use fitwright_kernel::{prefetch, vectorized};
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
        let list = |(task, codes)| {
            vectorized(
                #[inline(always)]
                || list_spellings(columns, task * length, codes),
            )
        };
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
#[inline(always)]
fn list_spellings<'t>(
    columns: &[&'t Written],
    first: usize,
    mut codes: Vec<&mut [u32]>,
) -> Vec<Vec<&'t str>> {
    let n_rows = codes.first().map_or(0, |codes| codes.len());
    let mut lists: Vec<List<'_>> = columns.iter().map(|_| List::new(n_rows)).collect();
    for top in (0..n_rows).step_by(STRIP) {
        for ((column, list), codes) in columns.iter().zip(&mut lists).zip(&mut codes) {
            let (text, spans) = (column.text.as_str(), &column.spans[first + top..]);
            for (row, code) in codes[top..].iter_mut().take(STRIP).enumerate() {
                if let Some(&ahead) = spans.get(row + STRIP) {
                    prefetch(text.as_ptr().wrapping_add(Span::from_slot(ahead).start));
                }
                prefetch(spans.as_ptr().wrapping_add(row + 2 * STRIP));
                *code = list.code(text, Span::from_slot(spans[row]));
            }
        }
    }
    lists.into_iter().map(|list| list.spellings).collect()
}

struct List<'t> {
    spellings: Vec<&'t str>,
    /// The last short key to fall on each place, and its code. Most cells of a category end here.
    latest: Vec<(Key, u32)>,
    short: HashMap<Key, u32>,
    long: HashMap<&'t str, u32>,
}

type Key = [u64; 4];

impl<'t> List<'t> {
    fn new(n_rows: usize) -> Self {
        let latest = vec![([u64::MAX; 4], 0); (n_rows / 8).next_power_of_two().min(1 << 9)];
        Self { spellings: Vec::new(), latest, short: HashMap::default(), long: HashMap::default() }
    }

    #[inline(always)]
    fn code(&mut self, text: &'t str, span: Span) -> u32 {
        let add = || {
            self.spellings.push(span.of(text));
            self.spellings.len() as u32 - 1
        };
        let Some(key @ [a, b, c, d]) = short_key(text.as_bytes(), span) else {
            return *self.long.entry(span.of(text)).or_insert_with(add);
        };
        let mixed = a ^ b.rotate_left(19) ^ c.rotate_left(37) ^ d.rotate_left(7);
        let place =
            (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 55) as usize & (self.latest.len() - 1);
        let ([e, f, g, h], code) = self.latest[place];
        if (a ^ e) | (b ^ f) | (c ^ g) | (d ^ h) == 0 {
            return code;
        }
        self.latest[place] = (key, *self.short.entry(key).or_insert_with(add));
        self.latest[place].1
    }
}

/// A cell of under 32 bytes as a key that is hashed and compared with no branch on its length.
#[inline(always)]
fn short_key(text: &[u8], span: Span) -> Option<Key> {
    const MASKS: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let length = Some(span.end - span.start).filter(|&length| length < 32)?;
    let cell: &[[u8; 8]; 4] = text[span.start..].as_chunks().0.first_chunk()?;
    let mask: &[[u8; 8]; 4] = MASKS.as_flattened()[32 - length..].as_chunks().0.first_chunk()?;
    let word = |at: usize| u64::from_le_bytes(cell[at]) & u64::from_le_bytes(mask[at]);
    Some([word(0), word(1), word(2), word(3) | (length as u64) << 56])
}

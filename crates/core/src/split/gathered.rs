//! Splitting rows whose features are not in this memory.

use std::ops::Range;

use super::Rows;
use super::copies::{self, Copies, CopySource};
use super::keyed::{KeyedRows, MOST_SHUFFLED};
use crate::partitioned::Workers;
use crate::{Features, Result, check_memory};

/// What one worker knows of its own rows. Each list is there on all workers or on none.
#[derive(Debug, Clone, Copy)]
pub struct LocalRows<'a> {
    /// All who hold rows.
    pub workers: Workers<'a>,
    /// The number of rows of all workers.
    pub n_all: usize,
    /// Where the own rows lie among those, in ascending order.
    pub ranges: &'a [Range<usize>],
    /// The targets, if they are classes.
    pub classes: Option<&'a [u32]>,
    /// The targets, if they are numbers.
    pub numbers: Option<&'a [f64]>,
    /// The groups, numbered alike on all workers.
    pub groups: Option<&'a [u32]>,
    /// The times.
    pub times: Option<&'a [f64]>,
    /// The [hashes](GatheredRows::hashes), if copies are to stay together.
    pub hashes: Option<&'a [u64]>,
}

/// The lists of [`LocalRows`], for rows of any worker.
pub(super) struct Lists {
    pub(super) classes: Option<Vec<u32>>,
    pub(super) numbers: Option<Vec<f64>>,
    groups: Option<Vec<u32>>,
    pub(super) times: Option<Vec<f64>>,
    pub(super) hashes: Option<Vec<u64>>,
}

impl LocalRows<'_> {
    /// Exchanges what is known of these ascending rows, or of all.
    pub(super) fn gather(&self, wanted: Option<&[usize]>) -> Result<Lists> {
        let codes = |own: Option<&[u32]>| self.list(own, wanted, u64::from, |code| code as u32);
        let floats = |own: Option<&[f64]>| self.list(own, wanted, f64::to_bits, f64::from_bits);
        Ok(Lists {
            classes: codes(self.classes)?,
            numbers: floats(self.numbers)?,
            groups: codes(self.groups)?,
            times: floats(self.times)?,
            hashes: self.list(self.hashes, wanted, |hash| hash, |hash| hash)?,
        })
    }

    fn list<V: Copy>(
        &self,
        own: Option<&[V]>,
        wanted: Option<&[usize]>,
        to_bits: fn(V) -> u64,
        from_bits: fn(u64) -> V,
    ) -> Result<Option<Vec<V>>> {
        let Some(mut own) = own else { return Ok(None) };
        let count = wanted.map_or(self.n_all, <[usize]>::len);
        check_memory::<u64>("a number for every row of every worker", &[count])?;
        let place = |row: usize| wanted.map_or(row, |all| all.partition_point(|&r| r < row));
        let mut all = vec![0; count];
        for rows in self.ranges {
            let values = own.split_off(..rows.len()).unwrap_or_default();
            for at in place(rows.start)..place(rows.end) {
                all[at] = to_bits(values[wanted.map_or(at, |all| all[at]) - rows.start]);
            }
        }
        self.workers.sum(&mut all)?;
        Ok(Some(all.into_iter().map(from_bits).collect()))
    }
}

/// What a splitter needs of [partitioned](crate::partitioned) rows. They split exactly as one
/// dataset of them all would.
#[derive(Debug, Default)]
pub struct GatheredRows {
    count: usize,
    classes: Option<Vec<u32>>,
    groups: Option<Vec<u32>>,
    times: Option<Vec<f64>>,
    copies: Option<Copies>,
    keyed: Option<KeyedRows>,
}

impl GatheredRows {
    /// So many rows, of which nothing else is known.
    pub fn counted(count: usize) -> Self {
        Self { count, ..Self::default() }
    }

    /// A hash of each row's features.
    pub fn hashes(features: &Features<'_>) -> Vec<u64> {
        copies::hashes(features, &Vec::from_iter(0..features.n_rows() as u32), 1)
    }

    /// The rows for any splitter, which takes about 40 bytes for each row of all workers. It
    /// exchanges. `take_rows` may be asked for the features of a few thousand ascending rows.
    pub fn all(
        local: &LocalRows<'_>,
        take_rows: impl FnOnce(&[usize]) -> Result<Features<'static>>,
    ) -> Result<Self> {
        let gathered = (!local.workers.is_alone()).then(|| local.gather(None)).transpose()?;
        let all = gathered.as_ref().map_or(*local, |lists| LocalRows {
            classes: lists.classes.as_deref(),
            numbers: lists.numbers.as_deref(),
            groups: lists.groups.as_deref(),
            times: lists.times.as_deref(),
            hashes: lists.hashes.as_deref(),
            ..*local
        });
        let among = |hashes| Copies::among(hashes, (all.classes, all.numbers), take_rows);
        Ok(Self {
            count: all.n_all,
            copies: all.hashes.filter(|_| all.groups.is_none()).map(among).transpose()?.flatten(),
            classes: all.classes.map(<[u32]>::to_vec),
            groups: all.groups.map(<[u32]>::to_vec),
            times: all.times.map(<[f64]>::to_vec),
            keyed: None,
        })
    }

    /// Like [`all`](Self::all), but only for [`Rows::default_folds`] and [`Rows::default_holdout`].
    /// Of many rows without groups just a sample is gathered, and folds list only the own rows.
    pub fn for_default_folds(
        local: &LocalRows<'_>,
        take_rows: impl FnOnce(&[usize]) -> Result<Features<'static>>,
    ) -> Result<Self> {
        if local.n_all <= MOST_SHUFFLED || local.groups.is_some() {
            return Self::all(local, take_rows);
        }
        let keyed = Some(KeyedRows::new(local, take_rows)?);
        // An empty list still tells that the rows have times.
        Ok(Self { keyed, times: local.times.map(|_| Vec::new()), ..Self::counted(local.n_all) })
    }

    /// The rows, for a [`Splitter`](super::Splitter).
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            groups: self.groups.as_deref(),
            times: self.times.as_deref(),
            copies: self.copies.as_ref().map(CopySource::Known),
            keyed: self.keyed.as_ref(),
            ..Rows::independent(self.count, self.classes.as_deref())
        }
    }
}

//! Which of all the rows this worker holds.

use fitwright_core::partitioned::Workers;

/// The place of one worker's rows among those of all. Rows without weight are not counted.
#[derive(Debug)]
pub(crate) struct OwnRows<'a> {
    pub(crate) workers: Workers<'a>,
    /// The rows of all workers.
    pub(crate) n_all: usize,
    pub(crate) n_own: usize,
    /// The number of each own row among all, in ascending order. `None` if it holds all.
    pub(crate) numbers: Option<Vec<u32>>,
}

impl OwnRows<'_> {
    pub(crate) fn all(n_rows: usize) -> OwnRows<'static> {
        OwnRows { workers: Workers::ALONE, n_all: n_rows, n_own: n_rows, numbers: None }
    }

    /// The number among all of an own row.
    #[inline]
    pub(crate) fn number(&self, own: usize) -> usize {
        self.numbers.as_ref().map_or(own, |numbers| numbers[own] as usize)
    }

    /// The position among the own rows of the row with this number, if it is one of them.
    #[inline]
    pub(crate) fn find(&self, number: usize) -> Option<usize> {
        match &self.numbers {
            Some(numbers) => numbers.binary_search(&(number as u32)).ok(),
            None => Some(number),
        }
    }

    /// How much of this work threads may share, if each item of it exchanges sums with the other
    /// workers. Those must all take the items in one order, so then it is none.
    pub(crate) fn shared_work(&self, work: usize) -> usize {
        if self.workers.is_alone() { work } else { 0 }
    }
}

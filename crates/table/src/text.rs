//! Text stored as codes.

use std::borrow::Cow;
use std::sync::Arc;

use fitwright_core::Levels;
use fitwright_kernel::prefetch;
use foldhash::HashMap;
use rayon::prelude::*;

/// The fewest names that are worth handing to a thread.
const TASK: usize = 1 << 12;

/// The cells of a text column, as positions in a list of distinct levels. A clone is cheap.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    levels: Arc<[String]>,
    codes: Arc<Vec<u32>>,
}

impl Text {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// The distinct values in ascending order. Each is held by some row.
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    /// For each row, a position in the [`levels`](Self::levels), or [`MISSING`](Self::MISSING).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The cell in this row, unless it is missing or there is no such row.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(*self.codes.get(row)? as usize).map(String::as_str)
    }

    /// The cells in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        (0..self.codes.len()).map(|row| self.get(row))
    }

    pub(crate) fn from_cells(cells: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        let mut known: HashMap<String, u32> = HashMap::default();
        let mut encode = |cell: &str| {
            known.get(cell).copied().unwrap_or_else(|| {
                known.insert(cell.to_owned(), known.len() as u32);
                known.len() as u32 - 1
            })
        };
        let codes =
            cells.into_iter().map(|cell| cell.map_or(Self::MISSING, |c| encode(c.as_ref())));
        let codes = codes.collect();
        Self::from_codes(known, codes)
    }

    /// Text from codes, which count from 0, and the name of each.
    pub(crate) fn from_codes(known: HashMap<String, u32>, codes: Vec<u32>) -> Self {
        let mut names = vec![None; known.len()];
        known.into_iter().for_each(|(name, code)| names[code as usize] = Some(name.into()));
        Self::sorted(names, codes)
    }

    /// Text from positions in `names`, which may repeat and come in any order. A name that is
    /// `None` stands for a missing cell.
    pub(crate) fn sorted(names: Vec<Option<Cow<'_, str>>>, mut codes: Vec<u32>) -> Self {
        let mut rank = vec![Self::MISSING; names.len()];
        let name = |code: u32| names[code as usize].as_deref().unwrap_or_default();
        let keyed = |(code, name): (usize, &Option<Cow<'_, str>>)| {
            name.as_ref().map_or(((0, 0), Self::MISSING), |name| (head(name), code as u32))
        };
        let mut order: Vec<_> =
            names.par_iter().enumerate().with_min_len(TASK).map(keyed).collect();
        order.retain(|&(_, code)| code != Self::MISSING);
        let compare = |a: &((u64, u64), u32), b: &((u64, u64), u32)| {
            a.0.cmp(&b.0).then_with(|| name(a.1).cmp(name(b.1)))
        };
        order.par_sort_unstable_by(compare);
        let mut firsts = Vec::new();
        for same in order.chunk_by(|a, b| compare(a, b).is_eq()) {
            same.iter().for_each(|&(_, code)| rank[code as usize] = firsts.len() as u32);
            firsts.push(name(same[0].1));
        }
        let copy = |at: usize| {
            // In order of name, the names are scattered through the file.
            firsts.get(at + 16).inspect(|ahead| prefetch(ahead.as_ptr()));
            firsts[at].to_owned()
        };
        let levels: Vec<String> =
            (0..firsts.len()).into_par_iter().with_min_len(TASK).map(copy).collect();
        for code in &mut codes {
            *code = rank.get(*code as usize).copied().unwrap_or(Self::MISSING);
        }
        Self { levels: levels.into(), codes: Arc::new(codes) }
    }

    /// The levels as a schema holds them, without a copy.
    pub(crate) fn to_levels(&self) -> Levels {
        Levels::Text(self.levels.clone())
    }

    /// Text from positions in `levels`, whose order is kept.
    pub(crate) fn ordered(levels: Vec<String>, codes: Vec<u32>) -> Self {
        Self { levels: levels.into(), codes: Arc::new(codes) }
    }

    /// The same cells with other names for the levels. `None` makes a level missing.
    pub(crate) fn renamed<'a>(&'a self, name: impl Fn(&'a str) -> Option<&'a str>) -> Self {
        self.respelled(|level| name(level).map(Cow::Borrowed))
    }

    /// [`renamed`](Self::renamed), with names that may be new.
    pub(crate) fn respelled<'a>(&'a self, name: impl Fn(&'a str) -> Option<Cow<'a, str>>) -> Self {
        if self.levels.iter().all(|level| name(level).as_deref() == Some(level)) {
            return self.clone();
        }
        Self::sorted(self.levels.iter().map(|level| name(level)).collect(), self.codes.to_vec())
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.codes, &other.codes)
    }

    /// The cells at `rows`, which the caller has checked, and only the levels that they hold.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let codes = Arc::new(rows.iter().map(|&row| self.codes[row]).collect());
        let taken = Self { levels: self.levels.clone(), codes };
        let counts = taken.counts();
        if !counts.contains(&0) {
            return taken;
        }
        let names = self.levels.iter().zip(counts).map(|(name, n)| (n > 0).then(|| name.into()));
        Self::sorted(names.collect(), Arc::unwrap_or_clone(taken.codes))
    }

    /// The number of rows that hold each level.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        for &code in self.codes.iter().filter(|&&code| code != Self::MISSING) {
            counts[code as usize] += 1;
        }
        counts
    }

    /// For each row the number given for its level, or NaN.
    pub(crate) fn spread(&self, by_level: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.codes.len()];
        self.spread_into(by_level, &mut values);
        values
    }

    pub(crate) fn spread_into(&self, by_level: &[f64], out: &mut [f64]) {
        for (out, &code) in out.iter_mut().zip(self.codes.iter()) {
            *out = by_level.get(code as usize).copied().unwrap_or(f64::NAN);
        }
    }

    /// The first row whose level is one of those picked by position.
    pub(crate) fn first_row(&self, picks: impl Fn(usize) -> bool) -> Option<usize> {
        self.codes.iter().position(|&code| code != Self::MISSING && picks(code as usize))
    }
}

/// The first bytes of a name as numbers of the same order, which sort without a look at the name.
fn head(name: &str) -> (u64, u64) {
    let mut bytes = [0; 16];
    let length = name.len().min(bytes.len());
    bytes[..length].copy_from_slice(&name.as_bytes()[..length]);
    let head = u128::from_be_bytes(bytes);
    ((head >> 64) as u64, head as u64)
}

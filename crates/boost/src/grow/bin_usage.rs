//! How the rows of all workers are spread over the bins of each column, which decides its layout.

use fitwright_core::Result;

use crate::bins::Codes;
use crate::own_rows::OwnRows;
use crate::threads;

/// The evenly spaced rows whose median bin is the candidate for the prevailing one.
const PROBES: usize = 15;

pub(super) struct BinUsage {
    /// The bin that at least three rows in four are in, if there is one.
    pub(super) zero: Option<u16>,
    /// One more than the highest code, in a column of bytes.
    pub(super) used: usize,
}

impl BinUsage {
    /// That of each column, or `None` if it is constant.
    pub(super) fn of_columns(columns: &[Codes], rows: &OwnRows<'_>) -> Result<Vec<Option<Self>>> {
        let bytes = columns.iter().filter_map(|codes| match codes {
            Codes::Bytes(codes) => Some(&codes[..]),
            Codes::Shorts(_) | Codes::Sparse { .. } => None,
        });
        let mut of_bytes = Self::of_bytes(&Vec::from_iter(bytes), rows)?.into_iter();
        let usage = |codes: &Codes| match codes {
            Codes::Bytes(_) => of_bytes.next().flatten(),
            Codes::Shorts(_) => Some(Self { zero: None, used: 0 }),
            Codes::Sparse { zero, rows, .. } => {
                (!rows.is_empty()).then_some(Self { zero: Some(*zero), used: 0 })
            }
        };
        Ok(columns.iter().map(usage).collect())
    }

    fn of_bytes(columns: &[&[u8]], rows: &OwnRows<'_>) -> Result<Vec<Option<Self>>> {
        let work = rows.n_own * columns.len() / 16;
        // The lowest code is inverted, so that a maximum finds both ends.
        let mut ends = threads::map(work, columns.iter().copied(), |codes| {
            let widen = |(low, high): (u8, u8), &code: &u8| (low.min(code), high.max(code));
            let (low, high) = codes.iter().fold((u8::MAX, 0), widen);
            [!low, high].map(u64::from)
        });
        rows.workers.max(ends.as_flattened_mut())?;

        let probed: [_; PROBES] = std::array::from_fn(|at| rows.find(at * rows.n_all / PROBES));
        let probe = |codes: &&[u8]| probed.map(|row| row.map_or(0, |row| u64::from(codes[row])));
        let mut probes: Vec<_> = columns.iter().map(probe).collect();
        rows.workers.sum(probes.as_flattened_mut())?;
        let candidate = |mut probes: [u64; PROBES]| {
            probes.sort_unstable();
            (probes[6] == probes[8]).then_some(probes[7] as u8)
        };
        let candidates: Vec<Option<u8>> = probes.into_iter().map(candidate).collect();
        let mut counts = threads::map(work, columns.iter().zip(&candidates), |(codes, bin)| {
            bin.map_or(0, |bin| count(codes, bin))
        });
        rows.workers.sum(&mut counts)?;

        let usage = |(([inverted_low, high], bin), count): (([u64; 2], Option<u8>), u64)| {
            let zero = bin.filter(|_| 4 * count >= 3 * rows.n_all as u64).map(u16::from);
            (255 - inverted_low < high).then_some(Self { zero, used: high as usize + 1 })
        };
        Ok(ends.into_iter().zip(candidates).zip(counts).map(usage).collect())
    }
}

fn count(codes: &[u8], bin: u8) -> u64 {
    // A count that fits a byte takes a whole vector of codes at a time.
    let in_part = |part: &[u8]| part.iter().map(|&code| u8::from(code == bin)).sum::<u8>();
    codes.chunks(192).map(|part| u64::from(in_part(part))).sum()
}

//! Putting positions in the order of their integer codes.

/// A code in the high half and a position in the low half, so that entries sort by code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

impl Entry {
    #[inline(always)]
    pub(super) fn new(code: u32, position: usize) -> Self {
        Self(u64::from(code) << 32 | position as u64)
    }

    #[inline(always)]
    pub(super) fn code(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub(super) fn position(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The first `length` items of a buffer that only ever grows, holding whatever was left there.
#[inline(always)]
pub(super) fn first_of<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
    &mut buffer[..length]
}

/// The buffers of a stable sort.
#[derive(Default)]
pub(super) struct Sorter {
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    counts: Vec<u32>,
}

impl Sorter {
    /// An entry for each of `codes`, none of which is above `top`, in ascending order.
    #[inline(always)]
    pub(super) fn sort(&mut self, codes: &[u32], top: u32) -> &mut [Entry] {
        let entries = first_of(&mut self.entries, codes.len());
        let is_narrow = top < 1 << (31 - POSITION_BITS);
        match codes.len() {
            ..=8 if is_narrow => sort_by_counting_smaller::<8>(codes, entries),
            ..=16 if is_narrow => sort_by_counting_smaller::<16>(codes, entries),
            ..=32 if is_narrow => sort_by_counting_smaller::<32>(codes, entries),
            ..=64 if is_narrow => sort_by_counting_smaller::<64>(codes, entries),
            _ => self.sort_by_digits(codes, top),
        }
        &mut self.entries[..codes.len()]
    }

    /// Radix sort from the lowest digit, with about as many counters as there are codes.
    fn sort_by_digits(&mut self, codes: &[u32], top: u32) {
        let (n, bits) = (codes.len(), (top | 1).ilog2() + 1);
        let passes = bits.div_ceil(((n | 1).ilog2() + 2).clamp(4, 11));
        let width = bits.div_ceil(passes);
        let mask = (1 << width) - 1;
        let counts = first_of(&mut self.counts, 1 << width);
        first_of(&mut self.spare, n);
        for shift in (0..passes).map(|pass| pass * width) {
            let digit = |code: u32| (code >> shift & mask) as usize;
            counts.fill(0);
            codes.iter().for_each(|&code| counts[digit(code)] += 1);
            let mut start = 0;
            counts.iter_mut().for_each(|count| (*count, start) = (start, start + *count));
            let (from, to) = (&self.entries[..n], &mut self.spare[..n]);
            let place = |entry: Entry| {
                let slot = &mut counts[digit(entry.code())];
                to[*slot as usize] = entry;
                *slot += 1;
            };
            if shift == 0 {
                codes.iter().enumerate().map(|(at, &code)| Entry::new(code, at)).for_each(place);
            } else {
                from.iter().copied().for_each(place);
            }
            std::mem::swap(&mut self.entries, &mut self.spare);
        }
    }
}

const POSITION_BITS: u32 = 6;

/// An item's place is the number of smaller ones, which a few vector comparisons count without a
/// branch.
#[inline(always)]
fn sort_by_counting_smaller<const N: usize>(codes: &[u32], entries: &mut [Entry]) {
    let mut all = [0; N];
    for ((distinct, &code), at) in all.iter_mut().zip(codes).zip(0..) {
        *distinct = (code << POSITION_BITS | at) as i32;
    }
    let mut n_smaller = [0_u32; N];
    for &other in &all[..codes.len()] {
        for (count, &own) in n_smaller.iter_mut().zip(&all) {
            *count += u32::from(other < own);
        }
    }
    for (at, (&code, &place)) in codes.iter().zip(&n_smaller).enumerate() {
        entries[place as usize] = Entry::new(code, at);
    }
}

#[cfg(test)]
mod tests {
    use fitwright_core::Random;

    use super::*;

    #[test]
    fn every_size_and_width_sorts_as_the_standard_library_does() {
        let (mut random, mut sorter) = (Random::new(0, 0), Sorter::default());
        for n in (0..70).chain([300, 5000]) {
            for top in [0, 5, 1000, (1 << 25) - 1, 1 << 25, u32::MAX] {
                let codes: Vec<u32> =
                    (0..n).map(|_| random.below(top as usize + 1) as u32).collect();
                let mut expected: Vec<_> = (0..n).map(|at| Entry::new(codes[at], at)).collect();
                expected.sort();
                assert_eq!(sorter.sort(&codes, top), expected);
            }
        }
    }
}

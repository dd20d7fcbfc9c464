//! Dividing rows eight at a time.

/// For each set of eight rows as a bit mask, the byte shuffle that moves them to the front.
static TO_FRONT: [[u16; 8]; 256] = {
    let (mut shuffles, mut entry) = ([[0; 8]; 256], 0_usize);
    while entry < 8 * 256 {
        let (mask, lane) = (entry / 8, entry % 8);
        if mask >> lane & 1 == 1 {
            let place = (mask & ((1 << lane) - 1)).count_ones() as usize;
            shuffles[mask][place] = 0x0100 + 0x0202 * lane as u16;
        }
        entry += 1;
    }
    shuffles
};

/// Divides rows eight at a time, and gives how many it divided and how many of those went left.
///
/// Each side is written eight rows wide. The excess lands on rows that were already read, or on
/// spare room, and is overwritten later or never looked at.
#[inline(always)]
pub(super) fn divide(
    rows: &mut [u16],
    spare: &mut [u16],
    goes_left: impl Fn(usize) -> bool,
) -> (usize, usize) {
    let Some(simd) = pulp::x86::V3::try_new() else { return (0, 0) };
    simd.vectorize(Eights { simd, rows, spare, goes_left })
}

struct Eights<'a, F> {
    simd: pulp::x86::V3,
    rows: &'a mut [u16],
    spare: &'a mut [u16],
    goes_left: F,
}

impl<F: Fn(usize) -> bool> pulp::NullaryFnOnce for Eights<'_, F> {
    type Output = (usize, usize);

    #[inline(always)]
    fn call(self) -> (usize, usize) {
        const BATCH: usize = 64;
        let Self { simd, rows, spare, goes_left } = self;
        let (mut done, mut n_left, mut masks) = (0, 0, [0_u8; BATCH]);
        while rows.len() - done >= 8 {
            // Looking up a batch before moving any of it lets the cache misses overlap.
            let eights = rows[done..].as_chunks::<8>().0;
            let masks = &mut masks[..eights.len().min(BATCH)];
            for (mask, eight) in masks.iter_mut().zip(eights) {
                let mut bits = 0;
                for &row in eight.iter().rev() {
                    bits = 2 * bits + u32::from(goes_left(row.into()));
                }
                *mask = bits as u8;
            }
            for &mask in &*masks {
                let mut eight = [0_u16; 8];
                eight.copy_from_slice(&rows[done..done + 8]);
                let (eight, n_right) = (pulp::cast(eight), done - n_left);
                for (side, mask) in [
                    (&mut spare[n_left..n_left + 8], mask),
                    (&mut rows[n_right..n_right + 8], !mask),
                ] {
                    let moved =
                        simd.ssse3._mm_shuffle_epi8(eight, pulp::cast(TO_FRONT[usize::from(mask)]));
                    side.copy_from_slice(&pulp::cast::<_, [u16; 8]>(moved));
                }
                (done, n_left) = (done + 8, n_left + mask.count_ones() as usize);
            }
        }
        (done, n_left)
    }
}

//! A few neighbouring lanes fold a few items.

use super::Fold;
use crate::arch::thread;
use crate::memory::strided;
use crate::tile::{Items, Kept, Shape, ShapeOf, Source};
use crate::warp::{self, join};
use bytemuck::Zeroable;

/// The most single items that a lane loads before it uses the first.
pub(super) const IN_FLIGHT: u32 = 16;

/// Gives the first `member` of each `team` the total of its `items`, the first of which has the index `origin`. A team is a power of
/// two, and the same in the whole warp. If the items are `VECTORS`, they must be whole, aligned ones.
#[inline(always)]
pub(super) fn fold_team<I: Source, F: Fold<Item = I::Item>, const VECTORS: bool>(
    fold: &F,
    items: I,
    origin: u64,
    (member, team): (u32, u32),
) -> Option<F::Total> {
    let (width, len) = (if VECTORS { ShapeOf::<I::Item>::WIDTH } else { 1 }, items.items() as u32);
    assert!(!VECTORS || len.is_multiple_of(width) && items.is_aligned(0, width));
    // Interleaved items are loaded together, but lose the order.
    let (first, end, step) = if F::COMMUTATIVE {
        (member * width, len, team * width)
    } else {
        let own = ((len / width + team - 1) >> team.trailing_zeros()) * width;
        (member * own, len.min((member + 1) * own), width)
    };
    let at_once = if VECTORS {
        ShapeOf::<I::Item>::VECTORS
    } else {
        (64 / size_of::<I::Item>().max(1) as u32).clamp(1, IN_FLIGHT)
    };
    let (combine, mut total) = (|left, right| fold.combine(left, right), fold.neutral());
    for start in strided(first, end, at_once * step) {
        thread::keep_rolled();
        let (left, mut loaded) = (end - start, Items::<I::Item, ShapeOf<I::Item>>::zeroed());
        let mut kept = [Kept::ALL; IN_FLIGHT as usize];
        // The second half is often not needed at all.
        let (has, half) = (|i: u32| i == 0 || i * step < left, at_once.div_ceil(2));
        // SAFETY: the items are below the length, and a vector is aligned if the first is.
        let mut load = |i: u32| unsafe {
            match loaded.stretch_mut(i, width) {
                _ if !has(i) => {}
                into if VECTORS => {
                    kept[i as usize] = items.read_vector(start.into(), i * step, into)
                }
                into => (into[0], kept[i as usize]) = items.read_kept(start.into(), i * step),
            }
        };
        (0..half).for_each(&mut load);
        if has(half) {
            (half..at_once).for_each(&mut load);
        }
        let folded = |i: u32| {
            fold.fold_vector(
                loaded.stretch(i, width),
                kept[i as usize],
                origin + u64::from(start + i * step),
            )
        };
        let further = |part, i: u32| if has(i) { combine(part, folded(i)) } else { part };
        let part = (1..half).fold(folded(0), further);
        total = join(
            total,
            Some(if has(half) { (half..at_once).fold(part, further) } else { part }),
            combine,
        );
    }

    for distance in (0..team.trailing_zeros()).map(|step| 1 << step) {
        let is_present = fold.neutral().is_some()
            || warp::ballot(total.is_some()) >> warp::lane() >> distance & 1 != 0;
        let theirs = warp::from_above(total.unwrap_or(Zeroable::zeroed()), distance);
        // An operator of the user's sees only neighbouring items of one segment.
        if fold.neutral().is_some() || is_present && member.is_multiple_of(2 * distance) {
            total = join(total, Some(theirs), combine);
        }
    }
    total
}

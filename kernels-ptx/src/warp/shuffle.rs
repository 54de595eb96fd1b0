//! Shuffles of any plain data.

use crate::arch::warp::{self, LANES, lane};
use crate::tile::{Items, Shape};
use bytemuck::Pod;

/// The value of lane `source`.
pub(crate) fn broadcast<T: Pod>(value: T, source: u32) -> T {
    map_words(value, |_, word| warp::shuffle(word, source))
}

/// The value `distance` lanes below, or the caller's own where there is none.
pub(crate) fn from_below<T: Pod>(value: T, distance: u32) -> T {
    map_words(value, |_, word| warp::shuffle_up(word, distance))
}

/// The value `distance` lanes above, or the caller's own where there is none.
pub(crate) fn from_above<T: Pod>(value: T, distance: u32) -> T {
    map_words(value, |_, word| warp::shuffle_down(word, distance))
}

/// For each place of a warp tile, the item at the place before. Place 0 gets lane 0's `carried`, which is
/// then replaced with the last item, ready for the next warp tile.
#[inline(always)]
pub(crate) fn predecessors<T: Pod, S: Shape>(items: &Items<T, S>, carried: &mut T) -> Items<T, S> {
    Items::from_fn(|v| {
        let vector = items.vector(v);
        // The lanes rotate, so lane 0 gets what comes before its next vector.
        let rotated = broadcast(vector.last(), (lane() + LANES - 1) % LANES);
        let before = if lane() == 0 { *carried } else { rotated };
        *carried = rotated;
        move |i| if i == 0 { before } else { vector[i as usize - 1] }
    })
}

/// Replaces each 32 bits of `value` with `f` of their index and those bits.
#[inline(always)]
pub(crate) fn map_words<T: Pod>(mut value: T, mut f: impl FnMut(u32, u32) -> u32) -> T {
    for start in (0..size_of::<T>().div_ceil(4)).map(|word| 4 * word) {
        let len = (size_of::<T>() - start).min(4);
        let bytes = &mut bytemuck::bytes_of_mut(&mut value)[start..][..len];
        let mut word = [0; 4];
        word[..len].copy_from_slice(bytes);
        bytes.copy_from_slice(&f(start as u32 / 4, u32::from_ne_bytes(word)).to_ne_bytes()[..len]);
    }
    value
}

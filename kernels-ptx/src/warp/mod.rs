//! Work that the 32 lanes of a warp do together. All of them must make each call.

mod batch;
mod copy;
mod frame;
mod runs;
mod scan;

pub use batch::{Batch, Mask, Shape, ShapeOf};
pub(crate) use copy::copy_out;
pub use frame::Frame;
pub(crate) use runs::Runs;
pub use scan::Ranks;
pub(crate) use scan::{inclusive_sum, join, reduce, segmented_scan};

use crate::arch::{thread, warp};
use bytemuck::Pod;
pub(crate) use warp::{ballot, sync};

pub(crate) const LANES: u32 = 32;

pub(crate) fn lane() -> u32 {
    thread::index() % LANES
}

/// The warp's index in its block.
pub(crate) fn index() -> u32 {
    thread::index() / LANES
}

/// Warps in a block.
pub(crate) fn count() -> u32 {
    thread::block_size() / LANES
}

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

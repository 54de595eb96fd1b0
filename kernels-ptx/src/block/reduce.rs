//! One value from the parts of a block's threads.

use crate::arch::thread;
use crate::memory::Shared;
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// The most warps that [`reduce`] takes.
pub(crate) const MOST_WARPS: u32 = 16;

/// The shared memory that [`reduce`] needs in a block of `warps`.
pub(crate) const fn reduce_bytes<T>(warps: u32) -> u32 {
    LANES * 4 + warps * size_of::<T>() as u32
}

/// Combines the threads' parts in thread order. Only the first `warps` have any, and those are at
/// most [`MOST_WARPS`]. Thread 0 gets the result.
///
/// # Safety
///
/// The block must have [`reduce_bytes`] of shared memory, which no thread still reads.
pub(crate) unsafe fn reduce<T: Pod>(
    part: Option<T>,
    warps: u32,
    neutral: Option<T>,
    combine: impl Fn(T, T) -> T,
) -> Option<T> {
    let present = Shared::<u32>::base();
    let parts = present.add(LANES).cast::<T>();

    let part = warp::reduce(part, LANES, neutral, &combine);
    if warps == 1 {
        return part;
    }
    if warp::lane() == 0 {
        // SAFETY: there is a flag and a part for each warp.
        unsafe {
            present.add(warp::index()).write(part.is_some().into());
            parts.add(warp::index()).write(part.unwrap_or(T::zeroed()));
        }
    }
    thread::barrier();
    if warp::index() != 0 {
        return None;
    }
    let source = warp::lane().min(warps - 1);
    // SAFETY: as above.
    let (is_present, part) = unsafe { (present.add(source).read() != 0, parts.add(source).read()) };
    warp::reduce(
        (is_present && warp::lane() == source).then_some(part),
        warps.min(MOST_WARPS),
        neutral,
        combine,
    )
}

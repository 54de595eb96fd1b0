//! Work that all the threads of a block do together.

mod look_back;
mod mailbox;

pub use look_back::{LookBack, State};
pub use mailbox::Mailbox;

use crate::arch::thread;
use crate::memory::Shared;
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// The shared memory that [`reduce`] needs in a block of `warps`.
pub(crate) const fn reduce_bytes<T>(warps: u32) -> u32 {
    LANES * 4 + warps * size_of::<T>() as u32
}

/// Combines the threads' parts in thread order. Thread 0 gets the result.
///
/// # Safety
///
/// The block must have [`reduce_bytes`] of shared memory, which no thread still reads.
pub(crate) unsafe fn reduce<T: Pod>(
    part: Option<T>,
    neutral: Option<T>,
    combine: impl Fn(T, T) -> T,
) -> Option<T> {
    let present = Shared::<u32>::base();
    let parts = present.add(LANES).cast::<T>();

    let part = warp::reduce(part, neutral, &combine);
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
    let source = warp::lane().min(warp::count() - 1);
    // SAFETY: as above.
    let (is_present, part) = unsafe { (present.add(source).read() != 0, parts.add(source).read()) };
    warp::reduce((is_present && warp::lane() == source).then_some(part), neutral, combine)
}

/// The shared memory that [`exclusive_sum`] needs.
pub(crate) const SUM_BYTES: u32 = LANES * 8;

/// The sum of `count` over all earlier warps of the grid. `count` is the same in a warp's lanes.
///
/// # Safety
///
/// The first [`SUM_BYTES`] of shared memory must be free, and `look_back` valid for this launch.
pub(crate) unsafe fn exclusive_sum(count: u32, look_back: &LookBack) -> u64 {
    let slots = Shared::<u64>::base();
    if warp::lane() == 0 {
        // SAFETY: there is a slot for each warp.
        unsafe { slots.add(warp::index()).write(count.into()) }
    }
    thread::barrier();
    if warp::index() == 0 {
        let slot = slots.add(warp::lane());
        // SAFETY: there is a slot for each lane, and the caller vouches for `look_back`.
        unsafe {
            let count = if warp::lane() < warp::count() { slot.read() as u32 } else { 0 };
            let through = warp::inclusive_sum(count);
            let earlier_blocks = look_back.exclusive_prefix(warp::broadcast(through, LANES - 1));
            slot.write(earlier_blocks + u64::from(through - count));
        }
    }
    thread::barrier();
    // SAFETY: there is a slot for each warp.
    unsafe { slots.add(warp::index()).read() }
}

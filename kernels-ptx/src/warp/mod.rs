//! Collectives of the 32 lanes of a warp. All of them must make each call. None uses shared memory.

mod expand;
mod frequent;
mod peers;
mod rank;
mod reduce;
mod scan;
mod search;
mod shuffle;
mod sort;

pub(crate) use expand::expand;
pub(crate) use frequent::combine_frequent;
pub(crate) use peers::peers;
pub use rank::Ranks;
pub(crate) use reduce::{all_reduce, join, reduce};
pub use scan::{Aggregate, Running};
pub(crate) use scan::{inclusive_sum, segmented_scan};
pub(crate) use search::partition_point;
pub(crate) use shuffle::{broadcast, from_above, from_below, map_words, predecessors};
pub(crate) use sort::sort;

pub(crate) use crate::arch::warp::{LANES, ballot, count, index, lane, sync};

use crate::arch::{math, thread};

/// Each lane that is `wanted`, in turn.
#[inline(always)]
pub(crate) fn each_lane(wanted: bool) -> impl Iterator<Item = u32> {
    let mut left = ballot(wanted);
    core::iter::from_fn(move || {
        let lane = (left != 0).then(|| left.trailing_zeros());
        left &= left.wrapping_sub(1);
        lane
    })
}

/// The shuffles of a reduction or scan of `T`.
///
/// Five unrolled copies of a large item's shuffles and operator take the driver seconds to compile. So for those the end
/// of the loop is made to depend on the launch, though every block has whole warps.
#[inline(always)]
fn distances<T>() -> impl Iterator<Item = u32> {
    let lanes =
        if size_of::<T>() > 64 { math::opaque(thread::block_size().min(LANES)) } else { LANES };
    (0..lanes.ilog2()).map(|step| 1 << step)
}

//! Collectives of the 32 lanes of a warp. All of them must make each call. None uses shared memory.

mod peers;
mod rank;
mod reduce;
mod scan;
mod search;
mod shuffle;

pub(crate) use peers::peers;
pub use rank::Ranks;
pub(crate) use reduce::{all_reduce, join, reduce};
pub use scan::{Aggregate, Running};
pub(crate) use scan::{inclusive_sum, segmented_scan};
pub(crate) use search::partition_point;
pub(crate) use shuffle::{broadcast, from_below, map_words, predecessors};

pub(crate) use crate::arch::warp::{LANES, ballot, count, index, lane, sync};

use crate::arch::{math, thread};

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

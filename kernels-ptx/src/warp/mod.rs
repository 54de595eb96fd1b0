//! Collectives of the 32 lanes of a warp. All of them must make each call. None uses shared memory.

mod rank;
mod reduce;
mod scan;
mod shuffle;

pub use rank::Ranks;
pub(crate) use reduce::{join, reduce};
pub use scan::{Aggregate, Running};
pub(crate) use scan::{inclusive_sum, segmented_scan};
pub(crate) use shuffle::{broadcast, from_below, map_words, predecessors};

pub(crate) use crate::arch::warp::{LANES, ballot, count, index, lane, sync};

/// The shuffles of a reduction or scan.
const DISTANCES: [u32; 5] = [1, 2, 4, 8, 16];

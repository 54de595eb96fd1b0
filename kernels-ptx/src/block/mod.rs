//! Collectives of a block. All its threads must make each call.
//!
//! One that needs shared memory says so with a type, which a kernel carves and hands to it. Loads, stores, head
//! flags and exchanges have no barrier: each warp does its own part of the tile, so a warp may also make such a
//! call on its own.

mod best;
mod contest;
mod exchange;
mod head_flags;
mod load;
mod merge;
mod permute;
mod prefix_sum;
mod radix_rank;
mod reduce;
mod scan;
mod scatter;
mod sort;
mod store;
mod striped;

pub use best::Best;
pub(crate) use best::Candidate;
pub(crate) use contest::{Contest, Entry};
pub use exchange::Exchange;
pub(crate) use head_flags::head_flags;
pub(crate) use load::{load, load_kept};
pub use merge::Merge;
pub(crate) use permute::Sorted;
pub use prefix_sum::PrefixSum;
pub use radix_rank::RadixRank;
pub(crate) use radix_rank::{Bucket, RADIX};
pub use reduce::Reduce;
pub(crate) use reduce::all_reduce;
pub use scan::Scan;
pub(crate) use scatter::Scatter;
pub use sort::Sort;
pub(crate) use store::{store, store_flagged};
pub(crate) use striped::{each_loaded, each_loaded_by};

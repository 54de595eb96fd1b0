//! Collectives of a block. All its threads must make each call.
//!
//! One that needs shared memory says so with a type, which a kernel carves and hands to it. Loads, stores, head
//! flags and exchanges have no barrier: each warp does its own part of the tile, so a warp may also make such a
//! call on its own.

mod exchange;
mod head_flags;
mod load;
mod reduce;
mod scan;
mod store;

pub use exchange::Exchange;
pub(crate) use head_flags::head_flags;
pub(crate) use load::load;
pub use reduce::Reduce;
pub use scan::Scan;
pub(crate) use store::store;

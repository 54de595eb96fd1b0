//! The only place with intrinsics or assembly: one side for PTX, one for the emulator.
//!
//! Every thread of the block must reach a barrier, and every lane of the warp a `warp` function. The
//! emulator reports a kernel that breaks this.
//!
//! A memory function is unsafe: its address must be aligned to `width`, or to the size of its value,
//! and name bytes that the launch may access in that way.

pub(crate) mod float;
#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "emulated.rs")]
mod side;

#[cfg(all(target_arch = "nvptx64", feature = "table-expression"))]
pub(crate) mod fragment;
#[cfg_attr(target_arch = "nvptx64", path = "hole_ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "hole_emulated.rs")]
pub(crate) mod hole;

pub(crate) use side::{atomic, global, math, shared, thread};

pub(crate) mod warp {
    use super::thread;

    pub(crate) use super::side::warp::*;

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
}

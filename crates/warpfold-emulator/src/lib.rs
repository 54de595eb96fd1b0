//! Runs a GPU kernel's threads on the CPU, each as a coroutine.
//!
//! Several blocks are resident at once. A seed decides how their warps interleave, so a race shows
//! and can be replayed. Shared memory starts as garbage, every access is checked against the
//! launch's buffers, and a deadlock or a divergent barrier ends the launch with a [`Fault`].
//!
//! This crate is an internal part of `warpfold` and makes no promise of stability.

mod block;
mod fault;
pub mod memory;
mod scheduler;
mod stacks;
pub mod thread;

pub use fault::Fault;

/// Threads in a warp.
const LANES: usize = 32;

/// Global memory that a launch may touch.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The address of the first byte.
    pub address: u64,
    /// The size in bytes.
    pub bytes: u64,
    /// Whether the kernel may write here.
    pub writable: bool,
}

/// The shape of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// Blocks in the grid. They start in index order.
    pub blocks: u32,
    /// Threads in a block: a multiple of 32, at most 1,024.
    pub threads: u32,
    /// Shared memory of each block.
    pub shared_bytes: u32,
    /// All the global memory the kernel may touch.
    pub regions: &'a [Region],
    /// Decides the interleaving. The same seed replays it.
    pub seed: u64,
}

impl Launch<'_> {
    /// Runs `kernel` once for every thread of the grid. A panic in it unwinds into the caller.
    ///
    /// # Safety
    ///
    /// Each region must be host memory that is valid for reads, and for writes if it is writable,
    /// until this returns.
    pub unsafe fn run(&self, kernel: &dyn Fn()) -> Result<(), Fault> {
        if !(1..=1024).contains(&self.threads) || !self.threads.is_multiple_of(LANES as u32) {
            return Err(Fault::BlockSize(self.threads));
        }
        scheduler::run(self, kernel)
    }
}

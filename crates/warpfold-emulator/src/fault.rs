//! What can go wrong in a launch.

use std::panic::Location;

/// Why the emulator stopped a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// An access that is misaligned, outside every buffer, or a write to an input.
    #[error("thread {thread} of block {block}: {problem} access of {bytes} bytes at {address:#x}")]
    Access {
        /// The block that made it.
        block: u32,
        /// The thread that made it.
        thread: u32,
        /// What was wrong with it.
        problem: &'static str,
        /// Its first byte.
        address: u64,
        /// Its size.
        bytes: usize,
    },
    /// Some threads wait at a barrier or warp operation that the others never reach.
    #[error("block {block}: only some threads reach the barrier or warp operation at {site}")]
    Divergence {
        /// The block they are in.
        block: u32,
        /// Where they wait.
        site: &'static Location<'static>,
    },
    /// Every resident thread waits for a store that none of them will make.
    #[error("deadlock: block {block} spins on a value that no resident thread writes")]
    Deadlock {
        /// One of the spinning blocks.
        block: u32,
    },
    /// The block size is not a whole number of warps up to 1,024 threads.
    #[error("a block of {0} threads; need a multiple of 32 up to 1024")]
    BlockSize(u32),
    /// The host refused memory for a coroutine's stack.
    #[error("no host memory for a thread's stack: {0}")]
    Stack(String),
}

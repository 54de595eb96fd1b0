//! What can go wrong in a launch.

use std::fmt;
use std::panic::Location;

/// Where an address points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The launch's regions.
    Global,
    /// The block's shared memory, whose first byte is at address 0.
    Shared,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum AccessKind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl AccessKind {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    /// Whether two such accesses to one byte race, unless something orders them.
    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        let is_plain = |kind| matches!(kind, Self::Read | Self::Write);
        (self.writes() || other.writes()) && (is_plain(self) || is_plain(other))
    }
}

/// One side of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// What it did.
    pub kind: AccessKind,
    /// The block that made it.
    pub block: u32,
    /// The thread that made it.
    pub thread: u16,
    /// Its place in the source.
    pub site: &'static Location<'static>,
    /// The logical time of its block.
    pub(crate) time: u32,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            AccessKind::Read => "a read",
            AccessKind::Write => "a write",
            AccessKind::AtomicRead => "an atomic read",
            AccessKind::AtomicWrite => "an atomic write",
        };
        write!(f, "{kind} by thread {} of block {} at {}", self.thread, self.block, self.site)
    }
}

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
    /// Two accesses to the same byte, at least one a write, that nothing orders.
    #[error(
        "race on {space:?} memory at {address:#x}: {first}, then {second}, with no {} between them",
        if first.block == second.block { "barrier or warp sync" } else { "release and acquire" }
    )]
    Race {
        /// Where it is.
        space: Space,
        /// The first byte of the second access.
        address: u64,
        /// The access that the emulator happened to run first.
        first: Access,
        /// The other one.
        second: Access,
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

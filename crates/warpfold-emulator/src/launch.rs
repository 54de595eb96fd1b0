//! What the host asks for.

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

/// Computes the bytes at an address of one of a kernel's inputs, and returns a word of its own about them; or nothing if that input
/// is in memory. It runs as a part of the thread that reads.
pub type Computed<'a> = dyn Fn(u32, u64, &mut [u8]) -> Option<u32> + 'a;

/// The shape of one launch.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// Blocks in the grid. They start in index order.
    pub blocks: u32,
    /// Threads in a block: a multiple of 32, at most 1,024.
    pub threads: u32,
    /// Shared memory of each block.
    pub shared_bytes: u32,
    /// All the global memory the kernel may touch.
    pub regions: &'a [Region],
    /// Its inputs that are not in memory.
    pub computed: &'a Computed<'a>,
    /// Decides the interleaving. The same seed replays it.
    pub seed: u64,
}

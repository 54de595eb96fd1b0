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

//! What a kernel is, and what the host needs to know to launch one.

use crate::arch::thread;
use crate::arch::warp::LANES;
use crate::memory::SharedCarver;

/// The driver fills up to this many bytes in about half the time that it takes for any more.
pub(crate) const QUICK_FILL_BYTES: u32 = 4 << 10;

/// The registers of a multiprocessor.
const REGISTER_FILE: u32 = 64 << 10;

/// A kernel. The value is its one parameter, so it must be `repr(C)`.
pub trait Kernel: Copy + 'static {
    /// How much of it a multiprocessor is to hold.
    const BOUNDS: Bounds;

    /// Whether every launch has blocks of the size in its bounds. The compiler can then fold that into addresses.
    const HAS_WHOLE_BLOCKS: bool = false;

    /// What expressions it can take.
    const HOLES: Holes = Holes::None;

    /// Its shared memory: that of the collectives that it calls.
    type Shared;

    /// Places the shared memory.
    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared;

    /// The work of one thread.
    fn run(&self, shared: Self::Shared);
}

/// What a kernel does with the [holes](crate::tile::Hole) that its inputs may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holes {
    /// It has none.
    None,
    /// It takes every row.
    Whole,
    /// It leaves out the rows that a filter drops.
    Filtered,
}

impl Holes {
    pub(crate) const fn filtered_if(filters: bool) -> Self {
        if filters { Self::Filtered } else { Self::Whole }
    }
}

/// Runs one thread of `kernel`.
///
/// # Safety
///
/// The thread must belong to a launch with the geometry of a [`Launch`] of that kernel.
#[inline(always)]
pub unsafe fn enter<K: Kernel>(kernel: &K) {
    assert!(!K::HAS_WHOLE_BLOCKS || thread::block_size() == K::BOUNDS.threads);
    kernel.run(kernel.carve(&mut SharedCarver::of_thread()));
}

/// As CUDA's `__launch_bounds__`: a multiprocessor must have the registers for this many blocks of this size. A
/// launch may cut the same threads into other blocks.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// Threads in a block.
    pub threads: u32,
    /// Blocks on a multiprocessor.
    pub blocks: u32,
}

impl Bounds {
    /// The most registers that a thread may use. They are handed out in eights.
    pub const fn registers(self) -> u32 {
        match REGISTER_FILE / (self.threads * self.blocks) / 8 * 8 {
            registers @ ..256 => registers,
            _ => 255,
        }
    }
}

/// The size of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// Blocks in the grid.
    pub blocks: u32,
    /// Threads in a block.
    pub threads: u32,
    /// Shared memory of a block.
    pub shared_bytes: u32,
}

/// A kernel with the geometry that its tuning chose.
pub struct Launch<K> {
    kernel: K,
    geometry: Geometry,
}

impl<K: Kernel> Launch<K> {
    pub(crate) fn new(kernel: K, blocks: u32, warps: u32) -> Self {
        let shared_bytes = SharedCarver::bytes(warps, |carver| kernel.carve(carver));
        Self { kernel, geometry: Geometry { blocks, threads: warps * LANES, shared_bytes } }
    }

    /// The parameter.
    pub fn kernel(&self) -> &K {
        &self.kernel
    }

    /// The size.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }
}

/// What tuning knows of a device.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Streaming multiprocessors.
    pub multiprocessors: u32,
    /// Resident threads on each.
    pub threads_per_multiprocessor: u32,
    /// The most shared memory a block can have.
    pub shared_bytes: u32,
    /// The most private state for tiles that owned temp storage gets: at most [`Temp::MOST_STATE_BYTES`](crate::memory::Temp::MOST_STATE_BYTES).
    pub state_bytes: u64,
}

impl Limits {
    /// How many blocks of `K` the device runs at once.
    pub(crate) fn resident_blocks<K: Kernel>(&self, warps: u32, shared_bytes: u32) -> u32 {
        self.resident(K::BOUNDS, warps, shared_bytes)
    }

    /// The same of a kernel with these `bounds`.
    pub(crate) fn resident(&self, bounds: Bounds, warps: u32, shared_bytes: u32) -> u32 {
        // The driver keeps this much of a multiprocessor's shared memory for each block.
        const RESERVED: u32 = 1 << 10;
        let threads = self.threads_per_multiprocessor.min(bounds.threads * bounds.blocks);
        let by_memory = (self.shared_bytes + RESERVED) / (shared_bytes + RESERVED);
        self.multiprocessors * (threads / (warps * LANES)).min(by_memory).max(1)
    }

    /// The grid for up to `blocks`. Those that find nothing to do still take time to start, so where the length `is_counted`
    /// on the device it is capped: at more blocks than run at once, which start in about a microsecond.
    pub(crate) fn capped(&self, blocks: u32, is_counted: bool) -> u32 {
        if is_counted { blocks.min(8 * self.multiprocessors) } else { blocks }
    }

    /// The grid of a kernel whose blocks stride over `parts`: a block for each, from one up to all that run at once.
    pub(crate) fn striding_blocks<K: Kernel>(
        &self,
        parts: u64,
        warps: u32,
        shared_bytes: u32,
    ) -> u32 {
        parts.clamp(1, self.resident_blocks::<K>(warps, shared_bytes).into()) as u32
    }
}

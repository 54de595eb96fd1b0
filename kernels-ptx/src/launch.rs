//! What the host needs to know to launch a kernel.

use crate::memory::{Global, Span};
use bytemuck::Pod;

/// The registers of a multiprocessor.
pub(crate) const REGISTER_FILE: u32 = 64 << 10;

/// The driver fills up to this many bytes in about half the time that it takes for any more.
pub const QUICK_FILL_BYTES: u32 = 4 << 10;

/// A kernel. The value is its one parameter, so it must be `repr(C)`.
pub trait Kernel: Copy {
    /// The most registers a thread may use, which decides how many blocks can be resident.
    const REGISTERS: u32;

    /// The work of one thread.
    ///
    /// # Safety
    ///
    /// The launch must have the geometry that the kernel's tuning gives, and every address in `self`
    /// must be valid as its field says.
    unsafe fn run(&self);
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

/// What tuning knows of a device.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Streaming multiprocessors.
    pub multiprocessors: u32,
    /// Resident threads on each.
    pub threads_per_multiprocessor: u32,
    /// The most shared memory a block can have.
    pub shared_bytes: u32,
}

impl Limits {
    /// How many blocks of `K` the device runs at once.
    pub(crate) fn resident_blocks<K: Kernel>(&self, threads: u32, shared_bytes: u32) -> u32 {
        // The driver keeps this much of a multiprocessor's shared memory for each block.
        const RESERVED: u32 = 1 << 10;
        let by_threads =
            self.threads_per_multiprocessor.min(REGISTER_FILE / K::REGISTERS) / threads;
        let by_memory = (self.shared_bytes + RESERVED) / (shared_bytes + RESERVED);
        self.multiprocessors * by_threads.min(by_memory).max(1)
    }
}

/// The start of owned temp storage, which starts as zeros like the rest. Only one kind of kernel uses each
/// part. The rest holds a select's states, or a mailbox too large for the header. That leaves zeros, which
/// are valid states.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// Whose turn it is among a select's states.
    pub turn: Global<u32>,
    /// A histogram's gate.
    pub gate: Global<u64>,
    /// The mailbox of any reduce whose totals have up to 16 bytes.
    pub mailbox: Span<u64>,
}

impl Header {
    const MAILBOX_BYTES: u64 = 16 << 10;
    /// Its size.
    pub const BYTES: u64 = 2 * Carver::ALIGN + Self::MAILBOX_BYTES;

    /// The header of the allocation at `address`.
    pub fn at(address: u64) -> Self {
        let mut carver = Carver::at(address);
        Self {
            turn: carver.take(1).start,
            gate: carver.take(1).start,
            mailbox: carver.take(Self::MAILBOX_BYTES / 8),
        }
    }
}

/// Cuts arrays from temp storage. One function per primitive uses it both to size and to carve.
#[derive(Debug)]
pub struct Carver {
    start: u64,
    used: u64,
}

impl Carver {
    /// Enough for any item and for whole cache lines.
    const ALIGN: u64 = 128;

    /// Carves the storage that begins at `address`, whatever its alignment.
    pub fn at(address: u64) -> Self {
        Self { start: address.next_multiple_of(Self::ALIGN), used: 0 }
    }

    /// The size of storage that `carve` fits in at any address.
    pub fn bytes<R>(carve: impl FnOnce(&mut Self) -> R) -> usize {
        let mut carver = Self::at(0);
        carve(&mut carver);
        (carver.used + Self::ALIGN - 1) as usize
    }

    /// The next `len` items.
    pub fn take<T: Pod>(&mut self, len: u64) -> Span<T> {
        let offset = self.used.next_multiple_of(Self::ALIGN);
        self.used = offset + len * size_of::<T>() as u64;
        Span { start: Global::at(self.start + offset), len }
    }
}

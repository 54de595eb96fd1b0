//! Where a block keeps its counts before it adds them to the output.

use crate::arch::thread;
use crate::memory::{Shared, SharedCarver, strided};

/// A way to keep a block's counts in a table. A barrier must separate clearing, counting and draining.
///
/// Counts reach the output through `add`, which takes one of a channel's slots and an amount that wraps.
pub trait Counters: Copy + 'static {
    /// The most warp tiles that each warp counts. A longer input takes more blocks.
    const ROUNDS: u32;
    /// Whether nothing reaches the output before draining.
    const WAITS: bool;

    /// Counters for a launch of this size.
    fn new(demand: &Demand) -> Self;

    /// The size of the table.
    fn words(&self) -> u32;

    /// How many consecutive blocks read the same samples, each to count its own slice of the slots.
    fn slices(&self) -> u32 {
        1
    }

    /// Counts a sample, if it has a slot.
    ///
    /// # Safety
    ///
    /// `slots` must be those of a channel that the counters were made for, and `slot` below their number.
    unsafe fn increment(
        table: &Table<Self>,
        slots: Slots,
        slot: Option<u32>,
        add: impl Fn(u32, u64),
    );

    /// Adds the counts of one channel, each in some thread of the block.
    fn drain(table: &Table<Self>, slots: Slots, add: impl Fn(u32, u64));
}

/// What the counters of a launch must hold, and what they may take.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// The slots of all channels.
    pub(super) slots: u32,
    pub(super) channels: u32,
    /// About how many samples each multiprocessor will count.
    pub(super) samples: u64,
    /// The shared memory that the binners leave.
    pub(super) bytes: u32,
}

/// The slots of one channel, among those of all.
#[derive(Clone, Copy)]
pub struct Slots {
    pub(super) channel: u32,
    pub(super) first: u32,
    pub(super) len: u32,
}

/// The shared memory of the counters `C`.
pub struct Table<C> {
    pub(super) counters: C,
    /// Which slice of the slots this block counts.
    pub(super) slice: u32,
    vectors: Shared<[u32; 4]>,
}

impl<C: Counters> Table<C> {
    pub(super) fn new(carver: &mut SharedCarver, counters: C) -> Self {
        Self { counters, slice: 0, vectors: carver.take(counters.words().div_ceil(4)) }
    }

    pub(super) fn clear(&self) {
        for vector in strided(thread::index(), self.vectors.len(), thread::block_size()) {
            self.vectors.set(vector, [0; 4]);
        }
    }

    pub(super) fn address(&self, word: u32) -> u32 {
        self.vectors.start().cast::<u32>().add(word).address
    }

    /// # Safety
    ///
    /// `word` must be below [`Counters::words`].
    #[track_caller]
    pub(super) unsafe fn read(&self, word: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.vectors.start().cast::<u32>().add(word).read() }
    }
}

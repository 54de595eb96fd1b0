//! Where a block keeps its counts before it adds them to the output.

use crate::arch::{atomic, thread};
use crate::launch::Limits;
use crate::memory::{Shared, SharedCarver, strided};
use crate::warp::{self, LANES};
use core::ops::Range;

/// A way to keep a block's counts in a `Table`. A barrier must separate clearing, counting and draining.
pub trait Counters: Copy + 'static {
    /// The most warp tiles that each warp counts between clearing and draining.
    const ROUNDS: u64;
    /// Whether nothing reaches the output before draining.
    const WAITS: bool;

    /// Counters for `slots` in a block that will count about `samples`.
    fn new(limits: &Limits, slots: u32, samples: u64) -> Self;

    /// The size of the table.
    fn words(&self) -> u32;

    /// Counts a sample that has a slot, or gives the slot to `no_room`.
    ///
    /// # Safety
    ///
    /// `slot` must be one that the counters were made for.
    unsafe fn increment(table: &Table<Self>, slot: Option<u32>, no_room: impl FnOnce(u32));

    /// Gives `add` each of `slots` that was counted, with its count, in some thread of the block.
    fn drain(table: &Table<Self>, slots: Range<u32>, add: impl Fn(u32, u32));
}

/// The shared memory of the counters `C`.
pub struct Table<C> {
    counters: C,
    vectors: Shared<[u32; 4]>,
}

impl<C: Counters> Table<C> {
    pub(super) fn new(carver: &mut SharedCarver, counters: C) -> Self {
        Self { counters, vectors: carver.take(counters.words().div_ceil(4)) }
    }

    pub(super) fn clear(&self) {
        for vector in strided(thread::index(), self.vectors.len(), thread::block_size()) {
            self.vectors.set(vector, [0; 4]);
        }
    }

    fn address(&self, word: u32) -> u32 {
        self.vectors.start().cast::<u32>().add(word).address
    }

    /// # Safety
    ///
    /// `word` must be below [`Counters::words`].
    #[track_caller]
    unsafe fn read(&self, word: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.vectors.start().cast::<u32>().add(word).read() }
    }
}

/// A counter for every slot, or several: with a copy for each lane no two lanes share a bank. A spare
/// slot at the end takes the samples that are not counted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Private {
    slots: u32,
    /// A power of two up to 32.
    copies: u32,
}

impl Private {
    /// Whether the device has room for this many slots.
    pub fn fits(limits: &Limits, slots: u32) -> bool {
        slots < limits.shared_bytes / 16 * 4
    }
}

impl Counters for Private {
    /// A block counts at most 2^16 samples in a round, so no counter can overflow.
    const ROUNDS: u64 = 1 << 15;
    const WAITS: bool = true;

    fn new(limits: &Limits, slots: u32, samples: u64) -> Self {
        // Copies pay off only when the block counts many samples for each that it clears and drains.
        let words = u64::from(slots * LANES);
        let worth_it = words * 4 <= (limits.shared_bytes / 2).into() && samples >= 8 * words;
        Self { slots, copies: if worth_it { LANES } else { 1 } }
    }

    fn words(&self) -> u32 {
        (self.slots + 1) * self.copies
    }

    unsafe fn increment(table: &Table<Self>, slot: Option<u32>, _: impl FnOnce(u32)) {
        let Self { slots, copies } = table.counters;
        let own_copy = table.address(warp::lane() & (copies - 1));
        // SAFETY: the slot has its counters, as has the spare one.
        unsafe { atomic::shared_increment(own_copy + slot.unwrap_or(slots) * (4 * copies)) }
    }

    fn drain(table: &Table<Self>, slots: Range<u32>, add: impl Fn(u32, u32)) {
        let (end, copies) = (slots.end.min(table.counters.slots), table.counters.copies);
        for slot in strided(slots.start + thread::index(), end, thread::block_size()) {
            // SAFETY: the slot has its counters. Each lane starts at another copy, and so another bank.
            let copy =
                |i: u32| unsafe { table.read(slot * copies + ((warp::lane() + i) & (copies - 1))) };
            let count = (0..copies).map(copy).sum();
            if count != 0 {
                add(slot, count);
            }
        }
    }
}

/// For more slots than fit: a hash table where the first slot to reach an entry keeps it. The rest go
/// straight to the output. Atomics there are fast unless many hit one address, and a slot that is hit
/// so often is also quick to claim an entry.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cached {
    /// There are `2^bits` entries: first all the tags, each one more than its slot, then all the counts.
    bits: u32,
}

impl Counters for Cached {
    /// The table starts afresh this often, to follow data whose frequent slots change.
    const ROUNDS: u64 = 32;
    const WAITS: bool = false;

    fn new(limits: &Limits, _: u32, samples: u64) -> Self {
        let fitting = (limits.shared_bytes / 8).ilog2();
        Self { bits: samples.max(1).ilog2().clamp(10, fitting) }
    }

    fn words(&self) -> u32 {
        2 << self.bits
    }

    unsafe fn increment(table: &Table<Self>, slot: Option<u32>, no_room: impl FnOnce(u32)) {
        let (Some(slot), bits) = (slot, table.counters.bits) else { return };
        // Each block hashes differently, so that two frequent slots collide in few of them.
        let multiplier = 0x9e37_79b9_u32.wrapping_mul(2 * thread::block_index() + 1);
        let (tag, entry) = (slot + 1, table.address(slot.wrapping_mul(multiplier) >> (32 - bits)));
        // SAFETY: the entry's index has `bits` bits.
        unsafe {
            let mut owner = atomic::shared_load(entry);
            if owner == 0 {
                owner = atomic::shared_claim(entry, tag);
            }
            if owner == 0 || owner == tag {
                atomic::shared_increment(entry + (4 << bits));
            } else {
                no_room(slot);
            }
        }
    }

    fn drain(table: &Table<Self>, slots: Range<u32>, add: impl Fn(u32, u32)) {
        let entries = 1 << table.counters.bits;
        for entry in strided(thread::index(), entries, thread::block_size()) {
            // SAFETY: each entry has a tag and a count.
            let (tag, count) = unsafe { (table.read(entry), table.read(entries + entry)) };
            if slots.contains(&tag.wrapping_sub(1)) {
                add(tag - 1, count);
            }
        }
    }
}

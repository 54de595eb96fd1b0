//! Where a block keeps its counts before it adds them to the output.

use crate::arch::{atomic, thread};
use crate::launch::Limits;
use crate::memory::{Shared, strided};
use crate::warp::{self, LANES};
use core::ops::Range;

/// A block's counts, in shared memory. A barrier must separate clearing, counting and draining.
pub trait Counters: Copy {
    /// The most batches that each warp counts between clearing and draining.
    const ROUNDS: u64;
    /// Whether nothing reaches the output before draining.
    const WAITS: bool;

    /// Counters for `slots` in a block that will count about `samples`.
    fn new(limits: &Limits, slots: u32, samples: u64) -> Self;

    /// Their size.
    fn shared_bytes(&self) -> u32;

    /// Counts a sample that has a slot, or gives the slot to `no_room`.
    ///
    /// # Safety
    ///
    /// The counters must have been cleared, and `slot` be one that they were made for.
    unsafe fn increment(&self, slot: Option<u32>, no_room: impl FnOnce(u32));

    /// Gives `add` each of `slots` that was counted, with its count, in some thread of the block.
    ///
    /// # Safety
    ///
    /// As for [`Self::increment`].
    unsafe fn drain(&self, slots: Range<u32>, add: impl Fn(u32, u32));

    /// Zeroes the counters.
    ///
    /// # Safety
    ///
    /// The launch must have [`Self::shared_bytes`].
    unsafe fn clear(&self) {
        for vector in strided(thread::index(), self.shared_bytes() / 16, thread::block_size()) {
            // SAFETY: the caller's promise.
            unsafe { Shared::base().add(vector).write([0_u32; 4]) }
        }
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

    fn counter(&self, slot: u32, copy: u32) -> Shared<u32> {
        Shared::base().add(copy & (self.copies - 1)).add(slot * self.copies)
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

    fn shared_bytes(&self) -> u32 {
        ((self.slots + 1) * self.copies * 4).next_multiple_of(16)
    }

    unsafe fn increment(&self, slot: Option<u32>, _: impl FnOnce(u32)) {
        // SAFETY: the slot has its counters, as has the spare one.
        unsafe {
            atomic::shared_increment(self.counter(slot.unwrap_or(self.slots), warp::lane()).address)
        }
    }

    unsafe fn drain(&self, slots: Range<u32>, add: impl Fn(u32, u32)) {
        for slot in strided(slots.start + thread::index(), slots.end, thread::block_size()) {
            // SAFETY: the slot has its counters. Each lane starts at another copy, and so another bank.
            let count = (0..self.copies)
                .map(|i| unsafe { self.counter(slot, warp::lane() + i).read() })
                .sum();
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

impl Cached {
    fn tag(&self, entry: u32) -> Shared<u32> {
        Shared::base().add(entry)
    }

    fn count(&self, entry: u32) -> Shared<u32> {
        self.tag(entry).add(1 << self.bits)
    }
}

impl Counters for Cached {
    /// The table starts afresh this often, to follow data whose frequent slots change.
    const ROUNDS: u64 = 32;
    const WAITS: bool = false;

    fn new(limits: &Limits, _: u32, samples: u64) -> Self {
        let fitting = (limits.shared_bytes / 8).ilog2();
        Self { bits: samples.max(1).ilog2().clamp(10, fitting) }
    }

    fn shared_bytes(&self) -> u32 {
        8 << self.bits
    }

    unsafe fn increment(&self, slot: Option<u32>, no_room: impl FnOnce(u32)) {
        let Some(slot) = slot else { return };
        // Each block hashes differently, so that two frequent slots collide in few of them.
        let multiplier = 0x9e37_79b9_u32.wrapping_mul(2 * thread::block_index() + 1);
        let (tag, entry) = (slot + 1, slot.wrapping_mul(multiplier) >> (32 - self.bits));
        // SAFETY: the entry has `bits` bits.
        unsafe {
            let mut owner = atomic::shared_load(self.tag(entry).address);
            if owner == 0 {
                owner = atomic::shared_claim(self.tag(entry).address, tag);
            }
            if owner == 0 || owner == tag {
                atomic::shared_increment(self.count(entry).address);
            } else {
                no_room(slot);
            }
        }
    }

    unsafe fn drain(&self, slots: Range<u32>, add: impl Fn(u32, u32)) {
        for entry in strided(thread::index(), 1 << self.bits, thread::block_size()) {
            // SAFETY: the entry has `bits` bits.
            let (tag, count) = unsafe { (self.tag(entry).read(), self.count(entry).read()) };
            if slots.contains(&tag.wrapping_sub(1)) {
                add(tag - 1, count);
            }
        }
    }
}

//! Counters for far more slots than fit, or than there are samples.
//!
//! Atomics on the output are fast unless many hit one address, so shared memory has only to catch the frequent slots.
//! It does that in two levels.
//!
//! - In the first, the first slot to reach an entry *claims* it until the table is drained. Counting there needs no
//!   answer from the atomic, so the hardware merges the lanes that have the same slot.
//! - A slot that turns frequent once the entries are taken goes on to the second, where it *evicts* whichever slot is
//!   there. So no order of samples sends a frequent slot to the output one sample at a time.

use super::MAX_BINS;
use super::counters::{Counters, Demand, Slots, Table};
use crate::arch::{atomic, thread};
use crate::memory::strided;

/// Each channel has `2^RECENT_BITS` entries in the second level.
const RECENT_BITS: u32 = 10;
const RECENT: u32 = 1 << RECENT_BITS;

/// Such an entry is one word, so that it changes hands in one atomic: a count, below the bits of its slot that its
/// index does not tell.
const COUNT_BITS: u32 = u32::BITS - (MAX_BINS.ilog2() - RECENT_BITS);
/// A count this high is evicted. Each thread adds at most one more, so it never carries into the slot.
const FULL: u32 = 1 << (COUNT_BITS - 1);

/// Two levels of cache before the output.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cached {
    /// The first level has `2^bits` entries: all their tags, each one more than its slot, then all their counts.
    bits: u32,
    channels: u32,
}

/// Each block hashes differently, so that two frequent slots collide in few of them.
fn hash(key: u32, bits: u32) -> u32 {
    key.wrapping_mul(0x9e37_79b9_u32.wrapping_mul(2 * thread::block_index() + 1)) >> (32 - bits)
}

/// The index in the second level from the low bits of a slot, and those from the index.
fn scramble(low: u32, high: u32) -> u32 {
    (low % RECENT) ^ hash(high, RECENT_BITS)
}

/// The slot and the count of the entry at `index` in the second level.
fn unpack(index: u32, entry: u32) -> (u32, u32) {
    let high = entry >> COUNT_BITS;
    (high * RECENT + scramble(index, high), entry % (1 << COUNT_BITS))
}

impl Table<Cached> {
    fn recent(&self, slots: Slots, index: u32) -> u32 {
        (2 << self.counters.bits) + slots.channel * RECENT + index
    }

    /// Counts a sample in the second level.
    ///
    /// # Safety
    ///
    /// As for [`Counters::increment`].
    #[inline(always)]
    unsafe fn count_recent(&self, slots: Slots, slot: u32, add: impl Fn(u32, u64)) {
        let (high, index) = (slot / RECENT, scramble(slot, slot / RECENT));
        let (address, empty) = (self.address(self.recent(slots, index)), high << COUNT_BITS);
        // SAFETY: the channel has this entry.
        let (is_hit, old) = unsafe {
            match atomic::shared_load(address).wrapping_sub(empty) {
                ..FULL => (true, atomic::shared_fetch_increment(address)),
                _ => (false, atomic::shared_swap(address, empty + 1)),
            }
        };
        let (owner, count) = unpack(index, old);
        if !is_hit && count != 0 {
            add(owner, count.into());
        } else if is_hit && owner != slot {
            // The entry changed hands after the load, so its new owner got this sample. Trying again would be a waiting
            // loop to ptxas, after which the lanes of a warp no longer run together.
            add(owner, 1_u64.wrapping_neg());
            add(slot, 1);
        }
    }
}

impl Counters for Cached {
    /// A new block starts with an empty table, which follows data whose frequent slots change.
    const ROUNDS: u32 = 32;
    const WAITS: bool = false;

    fn new(demand: &Demand) -> Self {
        let fitting = ((demand.bytes - 4 * RECENT * demand.channels) / 8).ilog2();
        Self { bits: demand.samples.max(1 << 10).ilog2().min(fitting), channels: demand.channels }
    }

    fn words(&self) -> u32 {
        (2 << self.bits) + self.channels * RECENT
    }

    #[inline(always)]
    unsafe fn increment(
        table: &Table<Self>,
        slots: Slots,
        slot: Option<u32>,
        add: impl Fn(u32, u64),
    ) {
        let (Some(slot), bits) = (slot, table.counters.bits) else { return };
        let tag = slots.first + slot + 1;
        let entry = table.address(hash(tag, bits));
        // SAFETY: the entry's index has `bits` bits, and the caller vouches for the slot.
        unsafe {
            let mut owner = atomic::shared_load(entry);
            if owner == 0 {
                owner = atomic::shared_claim(entry, tag);
            }
            if owner == 0 || owner == tag {
                atomic::shared_increment(entry + (4 << bits));
            } else {
                table.count_recent(slots, slot, add);
            }
        }
    }

    fn drain(table: &Table<Self>, slots: Slots, add: impl Fn(u32, u64)) {
        let entries = 1 << table.counters.bits;
        for index in strided(thread::index(), entries + RECENT, thread::block_size()) {
            // SAFETY: the first level has a tag and a count for each entry, and the second a word.
            let (slot, count) = unsafe {
                match index.checked_sub(entries) {
                    None => (
                        table.read(index).wrapping_sub(slots.first + 1),
                        table.read(entries + index),
                    ),
                    Some(index) => unpack(index, table.read(table.recent(slots, index))),
                }
            };
            if slot < slots.len && count != 0 {
                add(slot, count.into());
            }
        }
    }
}

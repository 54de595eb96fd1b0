//! A counter in shared memory for every slot, or for every slot of the block's slice.

use super::counters::{Counters, Demand, Slots, Table};
use crate::arch::{atomic, thread};
use crate::memory::strided;
use crate::warp::{self, LANES};

/// A counter for every slot, or several: with a copy for each lane no two lanes share a bank. A spare
/// slot at the end takes the samples that are not counted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Private<const SLICED: bool = false> {
    /// The slots of one slice.
    slots: u32,
    /// A power of two up to 32.
    copies: u32,
    slices: u32,
}

/// For a few times more slots than fit. Several blocks read the same samples, which all but the first find in L2, and
/// each counts those of its own slice.
pub type Sliced = Private<true>;

impl Demand {
    /// How many slices it takes for a counter in each slot.
    pub(super) fn slices(&self) -> u32 {
        self.slots.div_ceil(self.bytes / 16 * 4 - 1).max(1)
    }
}

impl<const SLICED: bool> Table<Private<SLICED>> {
    fn first_slot(&self) -> u32 {
        if SLICED { self.slice * self.counters.slots } else { 0 }
    }
}

impl<const SLICED: bool> Counters for Private<SLICED> {
    /// A block counts at most 2^16 samples in a round, so no counter can overflow.
    const ROUNDS: u32 = 1 << 15;
    const WAITS: bool = true;

    fn new(demand: &Demand) -> Self {
        let slices = if SLICED { demand.slices() } else { 1 };
        let slots = demand.slots.div_ceil(slices);
        // Copies pay off only when the block counts many samples for each that it clears and drains.
        let worth_it = |&copies: &u32| {
            let words = u64::from(slots) * u64::from(copies);
            words * 4 <= (demand.bytes / 2).into() && demand.samples >= 8 * words
        };
        Self { slots, copies: Some(LANES).filter(worth_it).unwrap_or(1), slices }
    }

    fn words(&self) -> u32 {
        (self.slots + 1) * self.copies
    }

    fn slices(&self) -> u32 {
        if SLICED { self.slices } else { 1 }
    }

    #[inline(always)]
    unsafe fn increment(
        table: &Table<Self>,
        slots: Slots,
        slot: Option<u32>,
        _: impl Fn(u32, u64),
    ) {
        let Self { slots: spare, copies, .. } = table.counters;
        let slot = slot
            .map_or(spare, |slot| slot.wrapping_add(slots.first.wrapping_sub(table.first_slot())));
        let slot = if SLICED { slot.min(spare) } else { slot };
        let own_copy = table.address(warp::lane() & (copies - 1));
        // SAFETY: the slot has its counters, as has the spare one.
        unsafe { atomic::shared_increment(own_copy + slot * (4 * copies)) }
    }

    fn drain(table: &Table<Self>, slots: Slots, add: impl Fn(u32, u64)) {
        let (first, copies) = (table.first_slot(), table.counters.copies);
        let (start, end) =
            (slots.first.max(first), (slots.first + slots.len).min(first + table.counters.slots));
        for slot in strided(start + thread::index(), end, thread::block_size()) {
            // SAFETY: the slot has its counters. Each lane starts at another copy, and so another bank.
            let copy = |i: u32| unsafe {
                table.read((slot - first) * copies + ((warp::lane() + i) & (copies - 1)))
            };
            let count: u32 = if copies == 1 { copy(0) } else { (0..copies).map(copy).sum() };
            if count != 0 {
                add(slot - slots.first, count.into());
            }
        }
    }
}

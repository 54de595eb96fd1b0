//! A scan over all the warps of a grid: of a count, and of a carry where there is one.

use super::carry::Carry;
use super::look_back::LookBack;
use super::states::Turn;
use crate::arch::thread;
use crate::memory::Shared;
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// A block's part in the scan.
pub(crate) struct Scan<'a, C> {
    look_back: &'a LookBack<C>,
    turn: Turn,
    is_last: bool,
    serves_all: bool,
}

/// What all earlier warps of the grid add up to.
#[derive(Clone, Copy)]
pub struct Before<C> {
    /// Meaningless in a block that counts nothing, unless it is the last or the scan serves all.
    pub(crate) count: u64,
    /// Meaningful only in a warp whose own carry is closed, other than the first.
    pub(crate) carry: C,
}

impl<'a, C: Pod> Scan<'a, C> {
    const CARRIES: bool = size_of::<C>() != 0;

    /// The scan uses this many bytes at the start of shared memory: a multiple of 16.
    pub(crate) fn shared_bytes(warps: u32) -> u32 {
        let carries = LANES * 4 + (warps * size_of::<C>() as u32).next_multiple_of(16);
        16 + LANES * 8 + if Self::CARRIES { carries } else { 0 }
    }

    /// The turn, then a count, a flag and a carry for each warp.
    fn slots() -> (Shared<u32>, Shared<u64>, Shared<u32>, Shared<C>) {
        let counts = Shared::<u32>::base().add(4).cast();
        let closed = counts.add(LANES).cast();
        (Shared::base(), counts, closed, closed.add(LANES).cast())
    }

    /// Starts the loads that the scan will need. Call it before the block loads its input. Unless it
    /// `serves_all`, a block that counts nothing does not wait for earlier ones.
    ///
    /// # Safety
    ///
    /// `look_back` must be valid for this launch, `is_last` hold for one block, and no later block take part.
    pub(crate) unsafe fn begin(
        look_back: &'a LookBack<C>,
        is_last: bool,
        serves_all: bool,
    ) -> Self {
        // SAFETY: the caller's promise.
        Self { look_back, turn: unsafe { look_back.states.begin(is_last) }, is_last, serves_all }
    }

    /// Takes each warp's count and carry from its lane 0. The grid's first carry must be closed.
    ///
    /// # Safety
    ///
    /// The launch must have [`Self::shared_bytes`].
    pub(crate) unsafe fn finish(
        self,
        count: u32,
        carry: Carry<C>,
        combine: impl Fn(C, C) -> C,
    ) -> Before<C> {
        let (turn, counts, closed, carries) = Self::slots();
        // SAFETY: there are slots for each warp, and `begin` vouches for the states.
        unsafe {
            if thread::index() == 0 {
                turn.write(self.turn.0);
            }
            if warp::lane() == 0 {
                counts.add(warp::index()).write(count.into());
                if Self::CARRIES {
                    closed.add(warp::index()).write(carry.is_closed.into());
                    carries.add(warp::index()).write(carry.value);
                }
            }
            thread::barrier();
            let turn = Turn(turn.read());
            if warp::index() == 0 {
                self.scan_counts(turn);
            }
            if Self::CARRIES && warp::index() == warp::count() - 1 {
                self.scan_carries(turn, combine);
            }
            if self.is_last {
                self.look_back.states.sweep(turn);
            }
            thread::barrier();
            Before {
                count: counts.add(warp::index()).read(),
                carry: carries.add(warp::index()).read(),
            }
        }
    }

    /// Replaces each warp's count with the sum of those before it.
    ///
    /// # Safety
    ///
    /// The slots must be filled.
    unsafe fn scan_counts(&self, turn: Turn) {
        let slot = Self::slots().1.add(warp::lane());
        // SAFETY: there is a slot for each lane, and `begin` vouches for the states.
        unsafe {
            let count = if warp::lane() < warp::count() { slot.read() as u32 } else { 0 };
            let through = warp::inclusive_sum(count);
            let total = warp::broadcast(through, LANES - 1);
            let earlier_blocks = self.look_back.exclusive_prefix(
                turn,
                self.is_last,
                total,
                self.serves_all || total != 0,
            );
            slot.write(earlier_blocks + u64::from(through - count));
        }
    }

    /// Replaces each warp's carry with the one that comes into it.
    ///
    /// # Safety
    ///
    /// The slots must be filled.
    unsafe fn scan_carries(&self, turn: Turn, combine: impl Fn(C, C) -> C) {
        let (_, _, closed, carries) = Self::slots();
        let (lane, last) = (warp::lane(), warp::count() - 1);
        let in_block = u32::MAX >> (LANES - 1 - last);
        // SAFETY: there are slots for each warp, and `begin` vouches for the states.
        unsafe {
            let closed = warp::ballot(closed.add(lane.min(last)).read() != 0) & in_block;
            let through = warp::segmented_scan(
                carries.add(lane.min(last)).read(),
                closed | !in_block,
                &combine,
            );
            let own = Carry { value: warp::broadcast(through, last), is_closed: closed != 0 };
            let incoming = self.look_back.states.exchange_carry(turn, self.is_last, own, &combine);

            let is_closed = (closed << (LANES - 1 - lane)) != 0;
            let outgoing =
                incoming.filter(|_| !is_closed).map_or(through, |left| combine(left, through));
            warp::sync();
            if lane <= last {
                // The last warp's carry has gone to the next block, so its lane serves the first warp.
                let (warp, value) = if lane == last {
                    (0, incoming.unwrap_or(through))
                } else {
                    (lane + 1, outgoing)
                };
                carries.add(warp).write(value);
            }
        }
    }
}

//! Decoupled look-back: a prefix sum over the blocks of a grid, in one pass.
//!
//! Each block publishes its own total in its state, then adds up its predecessors' totals backwards
//! until it meets one that has published a prefix, and publishes its own prefix in turn. A block that has
//! no use for a prefix may stop after its total.
//!
//! # Memory ordering
//!
//! A count shares one aligned 64-bit word with its stamp and its kind, and that word is stored and loaded
//! atomically at device scope. A reader therefore never pairs a kind with another store's value, and
//! either published value gives the right sum. No word vouches for any other memory, so relaxed accesses
//! are enough.
//!
//! Working in place adds one duty: a block's writes must come after every earlier block's reads. A
//! block has read its input before the barrier that precedes this call. `in_place` puts a fence before
//! each store of a state and after the loads, which makes the stores releases and the loads acquires.
//! Every earlier block's state was either loaded here or acquired, before it published, by the block
//! whose prefix was. So all their reads happen before this call returns, and the barrier that follows
//! extends that to the rest of the block.
//!
//! # Forward progress
//!
//! A block waits only for the totals of blocks with lower indices, and publishes its own total without
//! waiting for anything. So every wait ends provided that those blocks have started and that resident
//! blocks all make progress. NVIDIA's GPUs start the blocks of a grid in index order and never evict
//! one for a later one. That is observed rather than documented; CUB's scans rely on it too.

use super::states::{CLOSED, States, Turn, VALUE};
use crate::arch::{atomic, thread};
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// The look-back of one launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LookBack<C> {
    /// One for each block.
    pub states: States<C>,
    /// Whether blocks overwrite what earlier blocks read.
    pub in_place: bool,
}

impl<C: Pod> LookBack<C> {
    /// The sum of `total` over all earlier blocks. One whole warp of each block calls it, once. If the
    /// sum is not `wanted`, the block may only publish its total and return 0.
    ///
    /// # Safety
    ///
    /// As for [`States::begin`].
    pub(super) unsafe fn exclusive_prefix(
        &self,
        turn: Turn,
        is_last: bool,
        total: u32,
        wanted: bool,
    ) -> u64 {
        let block = thread::block_index();
        let publish = |value: u64| {
            if !is_last {
                self.fence();
                // SAFETY: the caller's promise.
                unsafe { self.states.store_count(turn.stamp() | value) }
            }
        };

        let mut prefix = 0;
        if block > 0 {
            publish(total.into());
            // One prefix in every window keeps the walks of later blocks short.
            if !(wanted || is_last || block.is_multiple_of(LANES)) {
                return 0;
            }
            // SAFETY: the caller's promise.
            prefix = unsafe { self.sum_before(turn, block) };
            self.fence();
            warp::sync();
        }
        publish(CLOSED | (prefix + u64::from(total)));
        if is_last {
            // SAFETY: the caller's promise.
            unsafe { self.states.end_turn(turn) };
        }
        prefix
    }

    /// # Safety
    ///
    /// There must be `block` states.
    unsafe fn sum_before(&self, turn: Turn, block: u32) -> u64 {
        let mut unread = block;
        let mut sum = 0;
        loop {
            let state = match unread.checked_sub(warp::lane() + 1) {
                // SAFETY: the state of an earlier block.
                Some(earlier) => unsafe { atomic::load(self.states.word(earlier, 0)) },
                None => CLOSED | turn.stamp(),
            };
            let prefixes = warp::ballot(state >= CLOSED);
            // The lanes up to the nearest prefix, or all of them.
            let needed = prefixes ^ prefixes.wrapping_sub(1);
            if warp::ballot(state & turn.stamp() == 0) & needed != 0 {
                thread::pause();
                continue;
            }
            if needed >> warp::lane() & 1 == 1 {
                sum += state & VALUE;
            }
            if prefixes != 0 {
                return warp::broadcast(warp::inclusive_sum(sum), LANES - 1);
            }
            unread -= LANES;
        }
    }

    fn fence(&self) {
        if self.in_place {
            atomic::fence();
        }
    }
}

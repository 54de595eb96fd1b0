//! Decoupled look-back: a prefix sum over the blocks of a grid, in one pass.
//!
//! Each block has a state, zero at first. It publishes its own total there, then adds up its
//! predecessors' totals backwards until it meets one that has published a prefix, and publishes its
//! own prefix in turn.
//!
//! # Memory ordering
//!
//! A state holds its kind and its value in one aligned 64-bit word, which is stored and loaded
//! atomically at device scope. A reader therefore never pairs a kind with another store's value, and
//! either published value gives the right sum. Nothing else passes between blocks, so relaxed accesses
//! are enough. The zeros are written earlier on the same stream.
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

use crate::arch::{atomic, thread};
use crate::memory::Global;
use crate::warp::{self, LANES};

const TOTAL: u64 = 1 << 62;
const PREFIX: u64 = 1 << 63;
const VALUE: u64 = TOTAL - 1;

/// A state has an L2 sector to itself. Stores to a sector that other blocks poll are slow to be seen.
pub type State = [u64; 4];

/// The states of one launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LookBack {
    /// One zeroed state for each block. A grid of one block does not touch it.
    pub states: Global<State>,
    /// Whether blocks overwrite what earlier blocks read.
    pub in_place: bool,
}

impl LookBack {
    /// The sum of `total` over all earlier blocks. One whole warp of each block calls it, once.
    ///
    /// # Safety
    ///
    /// `states` must be as its documentation says.
    pub(super) unsafe fn exclusive_prefix(&self, total: u32) -> u64 {
        let block = thread::block_index();
        let publish = |state: u64| {
            if warp::lane() == 0 && block + 1 < thread::grid_size() {
                self.fence();
                // SAFETY: the block's own state.
                unsafe { atomic::store(self.states.add(block.into()).address, state) }
            }
        };

        let mut prefix = 0;
        if block > 0 {
            publish(TOTAL | u64::from(total));
            // SAFETY: the caller's promise.
            prefix = unsafe { self.sum_before(block) };
            self.fence();
            warp::sync();
        }
        publish(PREFIX | (prefix + u64::from(total)));
        prefix
    }

    /// # Safety
    ///
    /// There must be `block` states.
    unsafe fn sum_before(&self, block: u32) -> u64 {
        let mut unread = block;
        let mut sum = 0;
        loop {
            let state = match unread.checked_sub(warp::lane() + 1) {
                // SAFETY: the state of an earlier block.
                Some(earlier) => unsafe { atomic::load(self.states.add(earlier.into()).address) },
                None => PREFIX,
            };
            let prefixes = warp::ballot(state >= PREFIX);
            // The lanes up to the nearest prefix, or all of them.
            let needed = prefixes ^ prefixes.wrapping_sub(1);
            if warp::ballot(state == 0) & needed != 0 {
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

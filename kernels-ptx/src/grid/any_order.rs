//! Decoupled look-back for a count, whose sum does not depend on the order.
//!
//! Each tile publishes its own count, then adds up its predecessors' backwards, 32 at a time, until it meets an
//! inclusive prefix, and publishes its own in turn. A tile that has no use for a prefix may stop after its count.
//!
//! # In place
//!
//! Where tiles overwrite what earlier ones read, a block's writes must come after all those reads. A block has read
//! its input before the barrier that precedes this call. `in_place` puts a fence before each store of a state and
//! after the loads, which makes the stores releases and the loads acquires. Every earlier tile's state was either
//! loaded here or acquired, before it published, by the tile whose prefix was. So all their reads happen before this
//! call returns, and the barrier that follows extends that to the rest of the block.

use super::states::{INCLUSIVE, LookBack, PAYLOAD, SECTOR_WORDS};
use crate::arch::{atomic, thread};
use crate::warp::{self, LANES};
use bytemuck::Pod;

impl<T: Pod> LookBack<T, true> {
    /// The sum of `count` over all earlier tiles. One whole warp of each block calls it, once. If the sum is not
    /// `wanted`, it may return 0 instead.
    pub(crate) fn count_before(&self, count: u32, wanted: bool, in_place: bool) -> u64 {
        let fence = || {
            if in_place {
                atomic::fence();
            }
        };
        let publish = |bits: u64| {
            if warp::lane() < SECTOR_WORDS && !self.is_last {
                fence();
                // SAFETY: a state begins with a sector for the count.
                unsafe { self.store(warp::lane(), bits) }
            }
        };

        let mut prefix = 0;
        if self.index > 0 {
            publish(count.into());
            // One prefix in every window keeps the walks of later tiles short.
            if !(wanted || self.is_last || self.index.is_multiple_of(LANES)) {
                return 0;
            }
            prefix = self.sum_before();
            fence();
            warp::sync();
        }
        publish(INCLUSIVE | (prefix + u64::from(count)));
        prefix
    }

    fn sum_before(&self) -> u64 {
        let (mut unread, mut sum) = (self.index, 0);
        loop {
            let word = match unread.checked_sub(warp::lane() + 1) {
                // SAFETY: the first word of an earlier tile's state.
                Some(earlier) => unsafe { self.load(earlier, 0) },
                None => INCLUSIVE | self.stamp(),
            };
            // A stale word that is marked inclusive cuts `needed` short, but is then found not to be current.
            let prefixes = warp::ballot(word >= INCLUSIVE);
            // The lanes up to the nearest prefix, or all of them.
            let needed = prefixes ^ prefixes.wrapping_sub(1);
            if warp::ballot(!self.is_current(word)) & needed != 0 {
                thread::pause();
                continue;
            }
            if needed >> warp::lane() & 1 == 1 {
                sum += word & PAYLOAD;
            }
            if prefixes != 0 {
                return warp::broadcast(warp::inclusive_sum(sum), LANES - 1);
            }
            unread -= LANES;
        }
    }
}

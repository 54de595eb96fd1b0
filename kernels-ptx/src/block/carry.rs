//! A second look-back, for a value that is combined from tile to tile until one *closes* the run.
//!
//! The order of combining never depends on timing, so float results repeat. Tiles form fixed groups of
//! 32. The carry into a tile is the carry into its group, combined with one warp scan over the group's
//! earlier tiles. Any tile can work that out from the tiles' own values, so publishing the carry into a
//! group, as its first tile does, only saves others the walk.
//!
//! Each word of a value has its own stamp and [`CLOSED`] mark. A reader takes a value once its words all
//! have the stamp and agree on the mark. A tile waits only for earlier ones, so progress follows from the
//! argument for the count by induction.

use super::states::{CLOSED, States, Turn};
use crate::arch::{atomic, thread};
use crate::warp::{self, LANES, map_words};
use bytemuck::Pod;

/// What a stretch of the input hands on to the next.
#[derive(Clone, Copy)]
pub(crate) struct Carry<C> {
    pub(crate) value: C,
    /// Whether the value is whole, or has yet to be combined with the one that came in.
    pub(crate) is_closed: bool,
}

impl<C: Pod> States<C> {
    /// Publishes this tile's carry and returns the one that comes into it, unless there is none or the tile
    /// has no use for it. One whole warp of each tile calls it, once.
    ///
    /// # Safety
    ///
    /// As for [`Self::begin`]. The first tile's carry must be closed.
    pub(super) unsafe fn exchange_carry(
        &self,
        turn: Turn,
        is_last: bool,
        own: Carry<C>,
        combine: impl Fn(C, C) -> C,
    ) -> Option<C> {
        let tile = thread::block_index();
        if !is_last {
            // SAFETY: the tile's own state.
            unsafe { self.store_carry(turn, tile, own) };
        }
        let begins_group = tile.is_multiple_of(LANES);
        if tile == 0 || !(own.is_closed || begins_group) {
            return None;
        }

        // Lane `n` keeps the total of the group that is `n` back. The last lane waits for a closed one.
        let (mut totals, mut depth, mut end) = (own.value, 0, tile);
        loop {
            // SAFETY: the states of earlier tiles.
            let group = unsafe { self.group_total(turn, end, &combine) };
            if warp::lane() == depth {
                totals = group.value;
            }
            if group.is_closed {
                break;
            } else if depth < LANES - 1 {
                (depth, end) = (depth + 1, (end - 1) / LANES * LANES);
            } else {
                thread::pause();
            }
        }
        let mut value = warp::broadcast(totals, depth);
        for group in (0..depth).rev() {
            value = combine(value, warp::broadcast(totals, group));
        }
        if depth > 0 && begins_group {
            // Another lane saw the carry that this replaces. The two stores must land in that order.
            warp::sync();
            // SAFETY: the state of the tile before.
            unsafe { self.store_carry(turn, tile - 1, Carry { value, is_closed: true }) };
        }
        Some(value)
    }

    /// The total of a group's tiles up to the one before `end`, from the last that is closed.
    ///
    /// # Safety
    ///
    /// There must be `end` states, and at least one.
    unsafe fn group_total(&self, turn: Turn, end: u32, combine: impl Fn(C, C) -> C) -> Carry<C> {
        let last = (end - 1) % LANES;
        let tile = end - 1 - last.saturating_sub(warp::lane());
        let in_group = u32::MAX >> (LANES - 1 - last);
        loop {
            let (mut all, mut any) = (u64::MAX, 0);
            let value = map_words(C::zeroed(), |index, _| {
                // SAFETY: the caller's promise.
                let word = unsafe { atomic::load(self.word(tile, 1 + index)) };
                (all, any) = (all & word, any | word);
                word as u32
            });
            let is_ready = all & turn.stamp() != 0 && (all ^ any) & CLOSED == 0;
            let closed = warp::ballot(all & CLOSED != 0) & in_group;
            let needed = in_group & (u32::MAX << (closed | 1).ilog2());
            if warp::ballot(is_ready) & needed == needed {
                let through = warp::segmented_scan(value, closed | !needed, &combine);
                return Carry { value: warp::broadcast(through, last), is_closed: closed != 0 };
            }
            thread::pause();
        }
    }

    /// # Safety
    ///
    /// `tile` must have a state.
    unsafe fn store_carry(&self, turn: Turn, tile: u32, carry: Carry<C>) {
        let marks = turn.stamp() | if carry.is_closed { CLOSED } else { 0 };
        if warp::lane() == 0 {
            map_words(carry.value, |index, word| {
                // SAFETY: the caller's promise.
                unsafe { atomic::store(self.word(tile, 1 + index), marks | u64::from(word)) };
                word
            });
        }
    }
}

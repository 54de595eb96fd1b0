//! Decoupled look-back for any associative operator, in an order that never depends on timing, so that float
//! results repeat.
//!
//! Tiles form fixed *groups* of 32. The prefix of a tile is defined as that of its group, combined with one warp scan
//! over the group's earlier tiles. The prefix of a group is the aggregates of the earlier groups, combined from the
//! left.
//!
//! Each tile publishes its aggregate, except the last of a group, its *relay*. That one publishes the group's
//! aggregate, and later replaces it with the group's inclusive prefix. A look-back starts from the nearest such
//! prefix, and gets the same bits whichever that is. It reads the states of tiles and of groups at once, so it takes
//! two trips through L2 however many tiles are in flight.
//!
//! A tile need not look past a head. Relays and the last tile do so anyway, because the epoch may only advance once
//! every tile has been heard from.

use super::states::{INCLUSIVE, LookBack, TileStates};
use crate::arch::thread;
use crate::ops::{Plus, Reducer};
use crate::warp::{self, Aggregate, LANES, map_words};
use bytemuck::{Pod, cast};

/// Marks the words of an aggregate that has a head.
const HEAD: u64 = 1 << 32;

/// How many groups back a tile reads at first. The nearest prefix is seldom further.
const NEAR_GROUPS: u32 = 8;

/// What one lane has read of one state.
#[derive(Clone, Copy)]
struct Seen<V> {
    value: V,
    is_ready: bool,
    has_head: bool,
    is_inclusive: bool,
}

impl<V: Pod> Seen<V> {
    fn nothing() -> Self {
        Self { value: V::zeroed(), is_ready: false, has_head: false, is_inclusive: false }
    }
}

impl<T: Pod, const COUNTS: bool> LookBack<T, COUNTS> {
    /// The exclusive prefix of the tile that has `own` as its aggregate; none for the first. One whole warp of each
    /// block calls it, once. If the prefix is not `wanted`, it may return none instead.
    pub(crate) fn prefix<R: Reducer<T>>(
        &self,
        own: Aggregate<T>,
        wanted: bool,
        op: &R,
    ) -> Option<T> {
        if R::__ADDITION.is_some_and(|addition| addition.is_f32) {
            // The chain of groups has any length, so in `f32` its rounding errors would have no bound.
            let own =
                Aggregate { value: f64::from(cast::<T, f32>(own.value)), has_head: own.has_head };
            return self.look_back(own, wanted, &Plus).map(|prefix| cast(prefix as f32));
        }
        self.look_back(own, wanted, op)
    }

    fn look_back<V: Pod>(
        &self,
        own: Aggregate<V>,
        wanted: bool,
        op: &impl Reducer<V>,
    ) -> Option<V> {
        let (lane, group, place) = (warp::lane(), self.index / LANES, self.index % LANES);
        let is_relay = place == LANES - 1;
        let hears_all = is_relay || self.is_last;
        if !is_relay {
            self.publish(own, false);
        }
        if self.index == 0 || !(wanted || hears_all) {
            return None;
        }

        // Lane `n` reads the relay of the group that is `n + 1` back. The first try overlaps the wait for tiles.
        let read_group = || self.read((group - lane) * LANES - 1);
        let mut groups = if lane < group.min(NEAR_GROUPS) { read_group() } else { Seen::nothing() };

        let near = (place > 0).then(|| self.earlier_in_group(hears_all, op));
        let group_aggregate = near.filter(|_| is_relay).map(|near| near.then(own, op));
        if let Some(aggregate) = group_aggregate {
            self.publish(aggregate, group == 0);
        }
        if group == 0 || !hears_all && near.is_some_and(|near| near.has_head) {
            return near.map(|near| near.value);
        }

        let furthest = loop {
            let stops = warp::ballot(
                groups.is_ready && (groups.is_inclusive || groups.has_head && !hears_all),
            );
            let needed = stops ^ stops.wrapping_sub(1);
            if stops != 0 && warp::ballot(groups.is_ready) & needed == needed {
                break stops.trailing_zeros();
            }
            thread::pause();
            if lane < group && (stops == 0 || !groups.is_ready && needed >> lane & 1 == 1) {
                groups = read_group();
            }
        };
        let heads = warp::ballot(groups.has_head);
        let mut prefix = warp::broadcast(groups.value, furthest);
        for back in (0..furthest).rev() {
            let value = warp::broadcast(groups.value, back);
            prefix = Aggregate { value, has_head: heads >> back & 1 == 1 }.after(prefix, op);
        }

        if let Some(aggregate) = group_aggregate {
            self.publish(Aggregate { value: aggregate.after(prefix, op), has_head: false }, true);
        }
        Some(near.map_or(prefix, |near| near.after(prefix, op)))
    }

    /// The aggregate of the tiles before this one in its group, of which there must be one.
    fn earlier_in_group<V: Pod>(&self, hears_all: bool, op: &impl Reducer<V>) -> Aggregate<V> {
        let (lane, place) = (warp::lane(), self.index % LANES);
        let mut tiles = Seen::nothing();
        loop {
            if lane < place && !tiles.is_ready {
                tiles = self.read(self.index - place + lane);
            }
            let heads = warp::ballot(tiles.is_ready && tiles.has_head);
            let first = if hears_all { 0 } else { (heads | 1).ilog2() };
            let needed = (1 << place) - (1 << first);
            if warp::ballot(tiles.is_ready) & needed == needed {
                let through = warp::segmented_scan(tiles.value, heads | !needed, op);
                return Aggregate {
                    value: warp::broadcast(through.value, place - 1),
                    has_head: heads != 0,
                };
            }
            thread::pause();
        }
    }

    /// A relay's words may be caught halfway through their replacement, so they count only if they agree.
    fn read<V: Pod>(&self, tile: u32) -> Seen<V> {
        assert!(
            size_of::<V>() <= 4 * TileStates::<T, COUNTS>::VALUE_WORDS as usize
                && tile < self.index
        );
        let (mut all, mut any) = (u64::MAX, 0);
        let value = map_words(V::zeroed(), |index, _| {
            // SAFETY: both were just checked.
            let word = unsafe { self.load(tile, TileStates::<T, COUNTS>::COUNT_WORDS + index) };
            (all, any) = (all & word, any | word);
            word as u32
        });
        let is_ready = all >> 32 == any >> 32 && self.is_current(all);
        Seen { value, is_ready, has_head: all & HEAD != 0, is_inclusive: all & INCLUSIVE != 0 }
    }

    /// Each lane stores one word, padding included, so that whole sectors are written at once.
    fn publish<V: Pod>(&self, aggregate: Aggregate<V>, is_inclusive: bool) {
        let marks =
            if aggregate.has_head { HEAD } else { 0 } | if is_inclusive { INCLUSIVE } else { 0 };
        let words = TileStates::<T, COUNTS>::VALUE_WORDS;
        for index in (0..words.div_ceil(LANES)).map(|round| round * LANES + warp::lane()) {
            let mut own = 0;
            map_words(aggregate.value, |at, word| {
                own = if at == index { word } else { own };
                word
            });
            if index < words {
                // SAFETY: the value's words follow the count's.
                unsafe {
                    self.store(TileStates::<T, COUNTS>::COUNT_WORDS + index, marks | u64::from(own))
                }
            }
        }
    }
}

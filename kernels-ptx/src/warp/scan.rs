//! Scans across the lanes, and over a whole warp tile.
//!
//! A scan is *segmented*: it starts afresh at each item that is flagged as a *head*. An operator is only ever
//! called within a segment, so a caller keeps it away from gaps by flagging those. Where the flags are known to
//! be clear, all that depends on them is optimised away.

use super::{LANES, ballot, broadcast, distances, from_below, lane};
use crate::ops::Reducer;
use crate::tile::{Flags, Items, Shape};
use bytemuck::Pod;

/// What a stretch of the input adds up to.
#[derive(Clone, Copy)]
pub struct Aggregate<T> {
    /// The total of its items, from the last head on.
    pub(crate) value: T,
    /// Whether it has a head, so that nothing before it matters to what follows.
    pub(crate) has_head: bool,
}

impl<T: Pod> Aggregate<T> {
    /// The inclusive prefix of this stretch, given that of all before it.
    pub(crate) fn after(self, prefix: T, op: &impl Reducer<T>) -> T {
        if self.has_head { self.value } else { op.combine(prefix, self.value) }
    }

    /// The aggregate of this stretch and the next.
    pub(crate) fn then(self, next: Self, op: &impl Reducer<T>) -> Self {
        Self { value: next.after(self.value, op), has_head: self.has_head | next.has_head }
    }
}

/// The sum of this lane's value and those below it.
pub(crate) fn inclusive_sum<N: Pod + core::ops::AddAssign>(mut value: N) -> N {
    for distance in distances::<N>() {
        let below = from_below(value, distance);
        if lane() >= distance {
            value += below;
        }
    }
    value
}

/// The aggregate of the lanes up to this one. `heads` has a bit for each lane that has a head.
#[inline(always)]
pub(crate) fn segmented_scan<T: Pod>(
    mut value: T,
    heads: u32,
    op: &impl Reducer<T>,
) -> Aggregate<T> {
    let up_to_here = heads << (LANES - 1 - lane());
    let reach = up_to_here.leading_zeros().min(lane());
    for distance in distances::<T>() {
        let below = from_below(value, distance);
        if distance <= reach {
            value = op.combine(below, value);
        }
    }
    Aggregate { value, has_head: up_to_here != 0 }
}

/// A scan over a warp's consecutive warp tiles, as if nothing came before them.
#[derive(Clone, Copy)]
pub struct Running<T> {
    /// That of the warp tiles so far, in every lane.
    pub(crate) aggregate: Aggregate<T>,
    /// Whether its value means anything yet.
    has_value: bool,
}

impl<T: Pod> Running<T> {
    /// Starting from a `neutral` value, where there is one, saves keeping track of the start.
    pub(crate) fn new(neutral: Option<T>) -> Self {
        let aggregate = Aggregate { value: neutral.unwrap_or(T::zeroed()), has_head: false };
        Self { aggregate, has_value: neutral.is_some() }
    }

    /// Replaces the next warp tile with its inclusive scan. Its `heads` may be absent altogether. Returns the flags of
    /// the items that are *open*: no head comes before them, so they still lack the prefix of the whole scan.
    #[inline(always)]
    pub(crate) fn scan<S: Shape>(
        &mut self,
        items: &mut Items<T, S>,
        heads: Option<Flags>,
        op: &impl Reducer<T>,
    ) -> Flags {
        Flags::from_vectors::<S>(|v| {
            let (mut vector, own_heads) =
                (items.vector(v), heads.map_or(0, |heads| heads.vector(v)));
            for i in 1..S::WIDTH as usize {
                if own_heads & (1 << i) == 0 {
                    vector[i] = op.combine(vector[i - 1], vector[i]);
                }
            }

            let (earlier, lanes) =
                (self.aggregate, if heads.is_some() { ballot(own_heads != 0) } else { 0 });
            let through = segmented_scan(vector.last(), lanes, op);
            let through =
                if self.has_value { through.after(earlier.value, op) } else { through.value };
            let below = from_below(through, 1);
            let prefix = if lane() == 0 { earlier.value } else { below };

            // The items before this lane's first head continue what came before.
            let leading = (own_heads & own_heads.wrapping_neg()).wrapping_sub(1);
            for i in 0..S::WIDTH as usize {
                if i + 1 == S::WIDTH as usize {
                    vector[i] = through;
                } else if leading & (1 << i) != 0 && (self.has_value || lane() > 0) {
                    vector[i] = op.combine(prefix, vector[i]);
                }
            }
            items.set_vector(v, &vector);

            let aggregate = Aggregate {
                value: broadcast(through, LANES - 1),
                has_head: earlier.has_head || lanes != 0,
            };
            *self = Self { aggregate, has_value: true };
            if earlier.has_head || lanes & ((1 << lane()) - 1) != 0 { 0 } else { leading }
        })
    }
}

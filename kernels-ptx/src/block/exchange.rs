//! Items change places through shared memory, and leave it in whole cache lines whatever their type.

use crate::arch::{global, math, shared};
use crate::memory::{Global, Shared, SharedCarver, SpanMut, strided, widest_access};
use crate::tile::{Flags, Items, Shape};
use crate::warp::{self, LANES, Ranks, lane};
use bytemuck::Pod;
use core::hint::select_unpredictable;

/// One warp's slots for items. A warp sync or a barrier must come between writing and reading them.
#[derive(Clone, Copy)]
pub struct Exchange<T>(Shared<T>);

impl<T: Pod> Exchange<T> {
    pub(crate) fn new(carver: &mut SharedCarver, slots: u32) -> Self {
        Self(carver.take_for_each_warp(slots))
    }

    /// The slots of the warp tile that begins at the place `offset`.
    pub(crate) fn step<S: Shape>(self, offset: u32) -> Self {
        Self(self.0.part(offset, S::ITEMS))
    }

    pub(crate) fn slots(self) -> Shared<T> {
        self.0
    }

    /// Writes each item to the slot of its place.
    #[inline(always)]
    pub(crate) fn put<S: Shape>(self, items: &Items<T, S>) {
        assert!(S::ITEMS <= self.0.len());
        for v in 0..S::VECTORS {
            let (slot, bytes) =
                (self.0.start().add(S::vector_start(v)), bytemuck::cast_slice(items.packed(v)));
            // SAFETY: there is a slot for each place, and vectors tile an array that starts at 16 bytes.
            unsafe { shared::write(slot.address, bytes, widest_access(bytes.len())) };
        }
    }

    /// Reads back what this lane has [`Self::put`], which needs no sync.
    #[inline(always)]
    pub(crate) fn get<S: Shape>(self) -> Items<T, S> {
        assert!(S::ITEMS <= self.0.len());
        let mut items = Items::zeroed();
        for v in 0..S::VECTORS {
            let (slot, bytes) = (
                self.0.start().add(S::vector_start(v)),
                bytemuck::cast_slice_mut(items.packed_mut(v)),
            );
            // SAFETY: as in `put`.
            unsafe { shared::read(slot.address, bytes, widest_access(bytes.len())) };
        }
        items
    }

    /// The item at one place, for every lane.
    #[inline(always)]
    pub(crate) fn item_at<S: Shape>(self, items: &Items<T, S>, place: u32) -> T {
        self.put(items);
        warp::sync();
        let item = self.0.nearest(place);
        warp::sync();
        item
    }

    /// Writes each flagged item to the slot of its rank.
    #[inline(always)]
    pub(crate) fn compact<S: Shape>(self, items: &Items<T, S>, flags: Flags, ranks: &Ranks<S>) {
        self.partition(items, flags, ranks, None);
    }

    /// [`Self::compact`], but given how many places came `earlier` than the warp tile, it also writes the other
    /// places from the last slot backwards.
    #[inline(always)]
    pub(crate) fn partition<S: Shape>(
        self,
        items: &Items<T, S>,
        flags: Flags,
        ranks: &Ranks<S>,
        earlier: Option<u32>,
    ) {
        let (slots, offset) = (self.0, earlier.unwrap_or(ranks.start()));
        assert!((ranks.start() <= offset) & (offset + S::ITEMS <= slots.len()));
        for v in 0..S::VECTORS {
            let (vector, rank) = (items.vector(v), ranks.of_vector(v));
            let mut front = slots.start().add(rank);
            let mut back =
                slots.start().add(slots.len() - 1 - (offset + S::vector_start(v) - rank));
            for i in 0..S::WIDTH {
                let is_flagged = flags.get(v, i);
                if is_flagged || earlier.is_some() {
                    // SAFETY: neither end has moved by more than `offset` and this item's place.
                    unsafe { if is_flagged { front } else { back }.write(vector[i as usize]) }
                }
                if is_flagged {
                    front = front.next();
                } else {
                    back = back.add(u32::MAX);
                }
            }
        }
    }

    /// Writes the items with the `first` flags, then those with the `second` alone, and then all other places.
    /// Each part keeps its order. It returns the lengths of the first two.
    #[inline(always)]
    pub(crate) fn partition_three_ways<S: Shape>(
        self,
        items: &Items<T, S>,
        [first, second]: [Flags; 2],
    ) -> [u32; 2] {
        assert!(S::ITEMS <= self.0.len());
        let second = second & !first;
        let firsts = Ranks::<S>::new(first, 0);
        let seconds = Ranks::<S>::new(second, firsts.end());
        for v in 0..S::VECTORS {
            let (vector, ranks) = (items.vector(v), [firsts.of_vector(v), seconds.of_vector(v)]);
            let third = seconds.end() + S::vector_start(v) - ranks[0] - (ranks[1] - firsts.end());
            let [mut a, mut b, mut c] =
                [ranks[0], ranks[1], third].map(|rank| self.0.start().add(rank));
            for i in 0..S::WIDTH {
                let (is_first, is_second) = (first.get(v, i), second.get(v, i));
                // SAFETY: the three parts have a slot for each place between them.
                unsafe {
                    if is_first {
                        a
                    } else if is_second {
                        b
                    } else {
                        c
                    }
                    .write(vector[i as usize])
                }
                if is_first {
                    a = a.next();
                } else if is_second {
                    b = b.next();
                } else {
                    c = c.next();
                }
            }
        }
        [firsts.end(), seconds.end() - firsts.end()]
    }

    /// Fills the `outputs` with the slots of a warp tile, one after the other. They must have just as many items together.
    #[inline(always)]
    pub(crate) fn copy_out_three_ways<S: Shape>(self, outputs: [SpanMut<T>; 3]) {
        let (second, lane) = (outputs[0].len() as u32, math::opaque(lane()));
        let third = second + outputs[1].len() as u32;
        assert!(
            outputs[0].len() + outputs[1].len() + outputs[2].len() == S::ITEMS.into()
                && S::ITEMS <= self.0.len()
        );
        let origin = |part: usize, first: u32| {
            global::anchor(
                outputs[part].start().add(u64::from(lane).wrapping_sub(first.into())).address,
            )
        };
        let (origins, [second, third]) = (
            [origin(0, 0), origin(1, second), origin(2, third)],
            [second, third].map(|first| first.saturating_sub(lane)),
        );
        for row in (0..S::ITEMS / LANES).map(|row| row * LANES) {
            let origin = select_unpredictable(
                row < second,
                origins[0],
                select_unpredictable(row < third, origins[1], origins[2]),
            );
            // SAFETY: the slot exists, and has a place in the output whose origin this is.
            unsafe {
                let item = self.0.start().add(lane + row).read();
                global::stream(
                    Global::<T>::at(origin).add(row.into()).address,
                    bytemuck::bytes_of(&item),
                    widest_access(align_of::<T>()),
                );
            }
        }
    }

    /// Fills `output` with the items from slot `first` on, as far as there are slots.
    pub(crate) fn copy_out(self, first: u32, output: SpanMut<T>) {
        let (from, into) = (self.0.start().add(first).cast::<u8>(), output.start().cast::<u8>());
        let len = (output.len() as u32).min(self.0.len().saturating_sub(first));
        let (bytes, in_words) = (len * size_of::<T>() as u32, align_of::<T>() >= 4);

        // Up to three bytes at each end are not part of an aligned word of the output.
        let head = if in_words { 0 } else { ((into.address as u32).wrapping_neg() % 4).min(bytes) };
        let words = (bytes - head) / 4;
        if !in_words {
            let byte = if lane() < head { lane() } else { lane() + 4 * words };
            if byte < bytes {
                // SAFETY: the byte is within both ranges.
                unsafe { into.add(byte.into()).write(from.add(byte).read()) }
            }
        }

        // Each word of the output straddles two of shared memory, by `skew` bytes.
        let skew = if in_words { 0 } else { from.add(head).address % 4 };
        let from = from.add(head.wrapping_sub(skew)).cast::<u32>();
        let next = from.add((skew != 0).into());
        let into = into.add(head.into()).cast::<u32>();
        // SAFETY: the word that is written is in the output. Each that is read has a byte of the slots, which are
        // padded to whole words.
        let copy = |word: u32| unsafe {
            let low = u64::from(from.add(word).read());
            let high = if in_words { 0 } else { u64::from(next.add(word).read()) };
            global::stream(
                into.add(word.into()).address,
                &(((high << 32 | low) >> (8 * skew)) as u32).to_ne_bytes(),
                4,
            );
        };
        let to_line = (into.address as u32 / 4).wrapping_neg() % LANES;
        if lane() < to_line.min(words) {
            copy(lane());
        }
        strided(to_line + lane(), words, LANES).for_each(copy);
    }
}

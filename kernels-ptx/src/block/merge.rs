//! Merges of sorted runs in shared memory.
//!
//! Each thread makes a few consecutive results. It finds by a search how many earlier ones come from the first run, which
//! is its *split*, and merges on from there. If a comparator is no order, a thread may not end where the next begins. Items
//! are then lost and doubled, though all stays in bounds, and the merge says that it has *crossed*.

use super::each_loaded;
use crate::arch::{atomic, thread};
use crate::memory::{Shared, SharedCarver};
use crate::ops::Comparator;
use crate::tile::partition_point;
use bytemuck::Pod;
use core::ops::Range;

const MOST_OWN: usize = 15;

/// The shared memory of merges of `T`. With `SOURCES` they keep track of the place that each item came from.
#[derive(Clone, Copy)]
pub struct Merge<T, const SOURCES: bool> {
    items: Shared<T>,
    sources: Shared<u16>,
    splits: Shared<u16>,
    crossings: Shared<u32>,
}

/// One thread's items, and their sources.
type Own<T> = ([T; MOST_OWN], [u16; MOST_OWN]);

impl<T: Pod, const SOURCES: bool> Merge<T, SOURCES> {
    /// The results of each thread. An odd number keeps the threads in different banks.
    pub(crate) const OWN: u32 = match size_of::<T>() + if SOURCES { 4 } else { 0 } {
        ..=4 => MOST_OWN as u32,
        bytes => ((96 / bytes.next_multiple_of(4)).saturating_sub(1) | 1) as u32,
    };

    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        let threads = carver.warps() * crate::warp::LANES;
        Self {
            items: carver.take(threads * Self::OWN),
            sources: carver.take(if SOURCES { threads * Self::OWN } else { 0 }),
            splits: carver.take(threads),
            crossings: carver.take(1),
        }
    }

    /// Fills the first `len` places. A barrier must have come since the last use.
    #[inline(always)]
    pub(crate) fn load(self, len: u32, item: impl Fn(u32) -> T) -> Self {
        self.crossings.set(thread::index(), 0);
        match size_of::<T>() {
            ..=8 => each_loaded::<8, _>(len, item, |place, item| self.items.set(place, item)),
            9..=32 => each_loaded::<3, _>(len, item, |place, item| self.items.set(place, item)),
            _ => each_loaded::<1, _>(len, item, |place, item| self.items.set(place, item)),
        }
        thread::barrier();
        Self { items: self.items.part(0, len), ..self }
    }

    pub(crate) fn item(self, place: u32) -> T {
        self.items.nearest(place)
    }

    /// Where the item at `place` was loaded.
    pub(crate) fn source(self, place: u32) -> u32 {
        self.sources.nearest(place).into()
    }

    pub(crate) fn has_crossed(self) -> bool {
        self.crossings.nearest(0) != 0
    }

    fn first_own() -> u32 {
        thread::index() * Self::OWN
    }

    #[inline(always)]
    fn store(self, (items, sources): &Own<T>) {
        for i in 0..Self::OWN {
            // SAFETY: each thread has its places, also past the items. With a test, ptxas would put off choosing each item
            // until here, and keep all that the choice needs.
            unsafe {
                self.items.start().add(Self::first_own() + i).write(items[i as usize]);
                if SOURCES {
                    self.sources.start().add(Self::first_own() + i).write(sources[i as usize]);
                }
            }
        }
        thread::barrier();
    }

    /// Merges the places before `middle` with the rest. Ties go to the first.
    #[inline(always)]
    pub(crate) fn merge(self, middle: u32, order: &impl Comparator<T>) {
        self.merge_runs(0..self.items.len(), middle, false, order);
    }

    /// A stable sort of all places.
    #[inline(always)]
    pub(crate) fn sort(self, order: &impl Comparator<T>) {
        let (first, len) = (Self::first_own(), self.items.len());
        let (mut items, mut sources): Own<T> = ([T::zeroed(); MOST_OWN], [0; MOST_OWN]);
        for i in 0..Self::OWN as usize {
            if first + (i as u32) < len {
                (items[i], sources[i]) = (self.item(first + i as u32), (first + i as u32) as u16);
            }
        }
        // Only neighbours change places, which keeps the order of ties.
        for round in 0..Self::OWN as usize {
            for i in (0..Self::OWN as usize / 2).map(|pair| 2 * pair + 1 + round % 2) {
                if first + (i as u32) < len && order.less(items[i], items[i - 1]) {
                    (items[i], items[i - 1], sources[i], sources[i - 1]) =
                        (items[i - 1], items[i], sources[i - 1], sources[i]);
                }
            }
        }
        self.store(&(items, sources));

        let mut threads = 1;
        while threads * Self::OWN < len {
            let (start, run) =
                ((thread::index() & !(2 * threads - 1)) * Self::OWN, threads * Self::OWN);
            self.merge_runs(
                start.min(len)..(start + 2 * run).min(len),
                (start + run).min(len),
                true,
                order,
            );
            threads *= 2;
        }
    }

    /// Merges the two runs in this thread's `pair`, the second of which begins at `middle`.
    #[inline(always)]
    fn merge_runs(
        self,
        pair: Range<u32>,
        middle: u32,
        has_sources: bool,
        order: &impl Comparator<T>,
    ) {
        let first = Self::first_own().min(pair.end);
        // Results before `first` that come from the second run end at `middle + first - left`.
        let (least, most) =
            ((first + middle).saturating_sub(pair.end).max(pair.start), first.min(middle));
        let goes_first =
            |left: u32| !order.less(self.item(middle + first - left - 1), self.item(left));
        let mut left = least + partition_point(most - least, |ahead| goes_first(least + ahead));
        let mut right = middle + first - left;
        self.splits.set(thread::index(), left as u16);

        let (mut own, mut heads): (Own<T>, _) =
            (([T::zeroed(); MOST_OWN], [0; MOST_OWN]), [self.item(left), self.item(right)]);
        for i in 0..Self::OWN as usize {
            let takes_right =
                (left >= middle) | (right < pair.end) & order.less(heads[1], heads[0]);
            let taken = if takes_right { right } else { left };
            own.0[i] = if takes_right { heads[1] } else { heads[0] };
            own.1[i] =
                if SOURCES && has_sources { self.sources.nearest(taken) } else { taken as u16 };
            let next = self.item(taken + 1);
            (left, right, heads) = if takes_right {
                (left, right + 1, [heads[0], next])
            } else {
                (left + 1, right, [next, heads[1]])
            };
        }
        thread::barrier();
        if first + Self::OWN < pair.end
            && u32::from(self.splits.nearest(thread::index() + 1)) != left
        {
            // SAFETY: the word exists.
            unsafe { atomic::shared_increment(self.crossings.start().address) }
        }
        self.store(&own);
    }
}

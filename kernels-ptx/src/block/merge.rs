//! Merges of sorted runs in shared memory.
//!
//! Each thread makes a few consecutive results. It finds by a search how many earlier ones come from the first run, which
//! is its *split*, and merges on from there. If a comparator is no order, a thread may not end where the next begins. Items
//! are then lost and doubled, though all stays in bounds, and the merge says that it has *crossed*.
//!
//! A warp loads and writes the share of the tile that its own threads make, so between two tiles it waits for no other.

use crate::arch::{atomic, math, thread};
use crate::memory::{Shared, SharedCarver, SharedPointer, Span, SpanMut};
use crate::ops::Comparator;
use crate::tile::Source;
use crate::warp::{self, LANES};
use bytemuck::Pod;
use core::ops::Range;

const MOST_OWN: usize = 17;

/// The shared memory of merges of `T`. With `SOURCES` they keep track of the place that each item came from.
#[derive(Clone, Copy)]
pub struct Merge<T, const SOURCES: bool> {
    /// Each thread has its places, also past the tile's end, and a few more follow for a merge that runs on. All hold
    /// some item of the tile, so a comparator sees nothing else.
    items: Shared<T>,
    sources: Shared<u16>,
    splits: Shared<u16>,
    crossings: Shared<u32>,
    /// The items of the tile.
    len: u32,
}

/// A thread's part of a tile that is on its way.
pub(crate) struct Fetched<T> {
    items: [T; MOST_OWN],
    len: u32,
}

impl<T: Pod> Fetched<T> {
    pub(crate) fn nothing() -> Self {
        Self { items: [T::zeroed(); MOST_OWN], len: 0 }
    }
}

/// One thread's items, and their sources.
type Own<T> = ([T; MOST_OWN], [u16; MOST_OWN]);

impl<T: Pod, const SOURCES: bool> Merge<T, SOURCES> {
    /// The results of each thread. An odd number keeps the threads in different banks.
    pub(crate) const OWN: u32 = match size_of::<T>() + if SOURCES { 4 } else { 0 } {
        ..=4 => MOST_OWN as u32,
        bytes => ((96 / bytes.next_multiple_of(4)).saturating_sub(1) | 1) as u32,
    };
    const SHARE: u32 = LANES * Self::OWN;

    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        let places = carver.warps() * Self::SHARE;
        Self {
            crossings: carver.take(1),
            items: carver.take(places + Self::OWN + 1),
            sources: carver.take(if SOURCES { places } else { 0 }),
            splits: carver.take(carver.warps() * LANES),
            len: 0,
        }
    }

    /// The warp's places that have an item.
    pub(crate) fn share(self) -> Range<u32> {
        let first = warp::index() * Self::SHARE;
        first..self.len.min(first + Self::SHARE).max(first)
    }

    /// Has the warp start to load its share of a tile of two inputs in a row, which are not both empty.
    #[inline(always)]
    pub(crate) fn fetch([left, right]: [Span<T>; 2]) -> Fetched<T> {
        let (first, middle) = (warp::index() * Self::SHARE, left.len() as u32);
        let (len, mut items) = (middle + right.len() as u32, [T::zeroed(); MOST_OWN]);
        let rows = || (0..Self::OWN).map(|row| (row as usize, row * LANES));
        let (own, start, end) =
            if first < middle { (left, first, middle) } else { (right, first - middle, len) };
        if warp::ballot(first + Self::SHARE <= end) != 0 {
            rows().for_each(|(row, offset)| {
                // SAFETY: the whole share is in that input.
                items[row] = unsafe { own.read((start + warp::lane()).into(), offset) }
            });
        } else {
            let first = Self::first_in_row();
            rows().for_each(|(row, offset)| items[row] = left.near_in_both(right, first + offset));
        }
        Fetched { items, len }
    }

    /// Makes that the tile.
    #[inline(always)]
    pub(crate) fn stage(self, Fetched { items, len }: &Fetched<T>) -> Self {
        let (first, places) = (Self::first_in_row(), warp::count() * Self::SHARE);
        assert!(*len != 0 && *len <= places);
        warp::sync();
        // SAFETY: the warp has these places.
        (0..Self::OWN).for_each(|row| unsafe {
            self.items.start().add(first + row * LANES).write(items[row as usize])
        });
        self.items.set(places + thread::index(), items[0]);
        thread::barrier();
        Self { len: *len, ..self }
    }

    /// Has the warp write its share of the items.
    #[inline(always)]
    pub(crate) fn write(self, output: SpanMut<T>) {
        let first = Self::first_in_row();
        let left = math::opaque((output.len() as u32).min(self.len).saturating_sub(first));
        for offset in (0..Self::OWN).map(|row| row * LANES) {
            // SAFETY: the warp has this place.
            let item = unsafe { self.items.start().add(first + offset).read() };
            if offset < left {
                // SAFETY: so has the output.
                unsafe { output.start().offset(first.into(), offset).write(item) }
            }
        }
    }

    /// Where the item at `place`, which is in the warp's share, was loaded.
    pub(crate) fn source(self, place: u32) -> u32 {
        self.sources.nearest(place).into()
    }

    /// This and the next are hidden from the optimiser, which would keep each item's address from one tile for the next.
    fn first_own() -> u32 {
        math::opaque(thread::index()) * Self::OWN
    }

    /// The lane's place in the first row of the share.
    fn first_in_row() -> u32 {
        math::opaque(warp::index() * Self::SHARE + warp::lane())
    }

    #[inline(always)]
    fn store(self, (items, sources): &Own<T>) {
        let first = Self::first_own();
        for i in 0..Self::OWN {
            // SAFETY: the thread has these places. With a test, ptxas would put off choosing each item until here, and keep
            // all that the choice needs.
            unsafe {
                self.items.start().add(first + i).write(items[i as usize]);
                if SOURCES {
                    self.sources.start().add(first + i).write(sources[i as usize]);
                }
            }
        }
    }

    /// Merges the places before `middle` with the rest, and returns whether this thread has crossed. Ties go to the first.
    #[inline(always)]
    pub(crate) fn merge(self, middle: u32, order: &impl Comparator<T>) -> bool {
        let has_crossed = self.merge_runs((0..self.len, middle), false, order);
        warp::sync();
        has_crossed
    }

    /// A stable sort of all places. It returns whether any thread has crossed.
    #[inline(always)]
    pub(crate) fn sort(self, order: &impl Comparator<T>) -> bool {
        let (first, len) = (Self::first_own(), self.len);
        let (mut items, mut sources): Own<T> = ([T::zeroed(); MOST_OWN], [0; MOST_OWN]);
        for i in 0..Self::OWN {
            (items[i as usize], sources[i as usize]) =
                (self.items.nearest(first + i), (first + i) as u16);
        }
        self.crossings.set(thread::index(), 0);
        // Only neighbours change places, which keeps the order of ties.
        for round in 0..Self::OWN as usize {
            for i in (0..Self::OWN as usize / 2).map(|pair| 2 * pair + 1 + round % 2) {
                if (first + (i as u32) < len) & order.less(items[i], items[i - 1]) {
                    (items[i], items[i - 1], sources[i], sources[i - 1]) =
                        (items[i - 1], items[i], sources[i - 1], sources[i]);
                }
            }
        }
        self.store(&(items, sources));

        let (mut threads, mut has_crossed) = (1, false);
        while threads * Self::OWN < len {
            let (start, run) =
                ((thread::index() & !(2 * threads - 1)) * Self::OWN, threads * Self::OWN);
            let runs = (start.min(len)..(start + 2 * run).min(len), (start + run).min(len));
            thread::barrier();
            has_crossed |= self.merge_runs(runs, true, order);
            threads *= 2;
        }
        if has_crossed {
            // SAFETY: the word exists.
            unsafe { atomic::shared_increment(self.crossings.start().address) }
        }
        thread::barrier();
        self.crossings.nearest(0) != 0
    }

    /// Merges the two runs in this thread's `pair`, the second of which begins at `middle`.
    #[inline(always)]
    fn merge_runs(
        self,
        (pair, middle): (Range<u32>, u32),
        has_sources: bool,
        order: &impl Comparator<T>,
    ) -> bool {
        let first = Self::first_own().min(pair.end);
        // Results before `first` that come from the second run end at `sum - left`.
        let (sum, at) = (middle + first, |place: u32| self.items.start().add(place));
        let (mut left, mut most) =
            (sum.saturating_sub(pair.end).max(pair.start), first.min(middle));
        while left < most {
            thread::keep_rolled();
            let probe = (left + most) / 2;
            // SAFETY: one place is in each run.
            let [own, other] = [probe, sum - probe - 1].map(|place| unsafe { at(place).read() });
            (left, most) = if order.less(other, own) { (left, probe) } else { (probe + 1, most) };
        }
        self.splits.set(thread::index(), left as u16);

        // From here on places are addresses, which leaves the fewest instructions between one load and the next.
        let place_of =
            |item: SharedPointer<T>| (item.address - at(0).address) / size_of::<T>().max(1) as u32;
        let [middle, end] = [middle, pair.end].map(|place| at(place).address);
        let (mut left, mut right, mut own): (_, _, Own<T>) =
            (at(left), at(sum - left), ([T::zeroed(); MOST_OWN], [0; MOST_OWN]));
        // SAFETY: each run's place starts within the tile or at its end, and moves on at most once for each result.
        let mut heads = unsafe { [left.read(), right.read()] };
        for i in 0..Self::OWN as usize {
            let takes_right =
                (left.address >= middle) | (right.address < end) & order.less(heads[1], heads[0]);
            let taken = if takes_right { right } else { left };
            own.0[i] = if takes_right { heads[1] } else { heads[0] };
            own.1[i] = if SOURCES && has_sources {
                self.sources.nearest(place_of(taken))
            } else {
                place_of(taken) as u16
            };
            // SAFETY: as above.
            let (after, next) = (taken.add(1), unsafe { taken.add(1).read() });
            (left, right, heads) = if takes_right {
                (left, after, [heads[0], next])
            } else {
                (after, right, [next, heads[1]])
            };
        }
        thread::barrier();
        self.store(&own);
        first + Self::OWN < pair.end
            && u32::from(self.splits.nearest(thread::index() + 1)) != place_of(left)
    }
}

//! Merges of sorted runs in shared memory.
//!
//! Each thread makes a few consecutive results. It finds by a search how many earlier ones come from the first run, which
//! is its *split*, and merges on from there. If a comparator is no order, a thread may not end where the next begins. Items
//! are then lost and doubled, though all stays in bounds, and the merge says that it has *crossed*.
//!
//! A warp loads and writes the share of the tile that its own threads make.

use crate::arch::{atomic, math, thread};
use crate::memory::{Joined, Shared, SharedCarver, SharedPointer, SpanMut};
use crate::ops::Comparator;
use crate::warp::{self, LANES};
use bytemuck::Pod;
use core::ops::Range;

const MOST_OWN: usize = 25;

/// The shared memory of merges of `WAYS` runs of `T`, which are two or four. One of four can also sort. A barrier must come
/// between two tiles. With `SOURCES` they keep track of the place that each item came from.
#[derive(Clone, Copy)]
pub struct Merge<T, const SOURCES: bool, const WAYS: usize> {
    /// Each thread has its places, also past the tile's end, and a few more follow for a merge that runs on. All hold
    /// some item of the tile, so a comparator sees nothing else.
    items: Shared<T>,
    /// Those of the items, and room for the next round's.
    sources: [Shared<u16>; 2],
    splits: Shared<u16>,
    crossings: Shared<u32>,
    /// The items of the tile.
    len: u32,
}

impl<T: Pod, const SOURCES: bool, const WAYS: usize> Merge<T, SOURCES, WAYS> {
    /// The results of each thread. An odd number keeps the threads in different banks.
    const OWN: u32 = match (size_of::<T>() + if SOURCES { 4 } else { 0 }).next_multiple_of(4) {
        // Instructions bound such a merge, and this shares out those of the search. A sort's first step would grow as the square.
        ..=4 if WAYS == 2 => MOST_OWN as u32,
        ..=8 if WAYS > 2 || SOURCES => 17,
        bytes => ((120 / bytes).saturating_sub(1) | 1) as u32,
    };
    const SHARE: u32 = LANES * Self::OWN;

    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        let places = carver.warps() * Self::SHARE + Self::OWN + 1;
        Self {
            crossings: carver.take(1),
            items: carver.take(places),
            sources: [WAYS > 2, true]
                .map(|is_used| carver.take(if SOURCES && is_used { places } else { 0 })),
            splits: carver.take(carver.warps() * LANES),
            len: 0,
        }
    }

    /// The most items of a tile of so many `warps`. It is a multiple of 32.
    pub(crate) fn capacity(warps: u32) -> u32 {
        // The second of two pairs of runs begins with a thread of its own.
        warps * Self::SHARE - if WAYS > 2 && Self::OWN > 1 { LANES } else { 0 }
    }

    /// The warp's places that have an item.
    pub(crate) fn share(self) -> Range<u32> {
        let first = warp::index() * Self::SHARE;
        first..self.len.min(first + Self::SHARE).max(first)
    }

    /// Makes the `inputs` the tile. They are not all empty. It calls `meanwhile` when they are on their way.
    #[inline(always)]
    pub(crate) fn load<const N: usize>(
        self,
        inputs: &Joined<T, N>,
        meanwhile: impl FnOnce(),
    ) -> Self {
        let (share, first, len) = (warp::index() * Self::SHARE, Self::first_in_row(), inputs.len());
        assert!(len != 0 && len <= Self::capacity(warp::count()));
        let (mut items, rows) =
            ([T::zeroed(); MOST_OWN], || (0..Self::OWN).map(|row| (row as usize, row * LANES)));
        if warp::ballot(inputs.is_unbroken(share..share + Self::SHARE)) != 0 {
            // SAFETY: the places are in the share.
            rows().for_each(|(row, offset)| items[row] = unsafe { inputs.read(first, offset) });
        } else {
            rows().for_each(|(row, offset)| items[row] = inputs.near(first + offset));
        }
        meanwhile();
        // SAFETY: the warp has these places.
        rows().for_each(|(row, offset)| unsafe {
            self.items.start().add(first + offset).write(items[row])
        });
        self.items.set(warp::count() * Self::SHARE + thread::index(), items[0]);
        thread::barrier();
        Self { len, ..self }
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
        self.sources[0].nearest(place).into()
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
    fn store(self, items: &[T; MOST_OWN]) {
        let first = Self::first_own();
        // SAFETY: the thread has these places. With a test, ptxas would put off choosing each item until here, and keep all
        // that the choice needs.
        (0..Self::OWN)
            .for_each(|i| unsafe { self.items.start().add(first + i).write(items[i as usize]) });
    }

    /// Gives this thread's results their sources, for the next round.
    #[inline(always)]
    fn source_writer(self) -> impl Fn(usize, u16) {
        let first = self.sources[1].start().add(Self::first_own());
        move |i, source| {
            if SOURCES && i < Self::OWN as usize {
                // SAFETY: the thread has this place.
                unsafe { first.add(i as u32).write(source) }
            }
        }
    }

    fn end_round(&mut self) {
        self.sources = [self.sources[1], self.sources[0]];
    }

    /// Merges the runs that have these `ends`, and returns whether this thread has crossed. Ties go to the earlier.
    #[inline(always)]
    pub(crate) fn merge(&mut self, ends: [u32; WAYS], order: &impl Comparator<T>) -> bool {
        const { assert!(WAYS == 2 || WAYS == 4) };
        assert!(ends.is_sorted() && ends[WAYS - 1] == self.len);
        let (first, is_double) = (Self::first_own(), WAYS == 4 && ends[1] < self.len);
        let (mut halves, mut has_crossed) = ([0..ends[0], ends[0]..ends[1]], false);
        if is_double {
            let second = ends[1].next_multiple_of(Self::OWN);
            let (runs, before) = match first.checked_sub(second) {
                None => (halves, first),
                Some(before) => ([ends[1]..ends[WAYS - 2], ends[WAYS - 2]..self.len], before),
            };
            has_crossed = self.merge_runs(runs, before, false, order);
            halves = [0..ends[1], second..second + self.len - ends[1]];
            thread::barrier();
        }
        has_crossed |= self.merge_runs(halves, first, is_double, order);
        warp::sync();
        has_crossed
    }

    /// A stable sort of all places. It returns whether any thread has crossed.
    #[inline(always)]
    pub(crate) fn sort(&mut self, order: &impl Comparator<T>) -> bool {
        const { assert!(WAYS > 2) };
        let (first, len) = (Self::first_own(), self.len);
        let (mut items, mut sources) = ([T::zeroed(); MOST_OWN], [0; MOST_OWN]);
        for i in 0..Self::OWN {
            (items[i as usize], sources[i as usize]) =
                (self.items.nearest(first + i), (first + i) as u16);
        }
        self.crossings.set(thread::index(), 0);
        // Only neighbours change places, which keeps the order of ties.
        // Unrolled, any but the shortest take too much of the instruction cache.
        let (is_rolled, rounds) = (SOURCES || size_of::<T>() > 4, Self::OWN.div_ceil(2));
        for _ in 0..if is_rolled { math::opaque(rounds) } else { rounds } {
            if is_rolled {
                thread::keep_rolled();
            }
            for odd in 0..2 {
                for i in (0..Self::OWN as usize / 2).map(|pair| 2 * pair + 1 + odd) {
                    if (first + (i as u32) < len) & order.less(items[i], items[i - 1]) {
                        (items[i], items[i - 1], sources[i], sources[i - 1]) =
                            (items[i - 1], items[i], sources[i - 1], sources[i]);
                    }
                }
            }
        }
        self.store(&items);
        let write_source = self.source_writer();
        (0..MOST_OWN).for_each(|i| write_source(i, sources[i]));
        self.end_round();

        let (mut threads, mut has_crossed) = (1, false);
        while threads * Self::OWN < len {
            let (start, run) =
                ((thread::index() & !(2 * threads - 1)) * Self::OWN, threads * Self::OWN);
            let [start, middle, end] = [0, run, 2 * run].map(|place| (start + place).min(len));
            thread::barrier();
            has_crossed |=
                self.merge_runs([start..middle, middle..end], first - start, true, order);
            threads *= 2;
        }
        if has_crossed {
            // SAFETY: the word exists.
            unsafe { atomic::shared_increment(self.crossings.start().address) }
        }
        thread::barrier();
        self.crossings.nearest(0) != 0
    }

    /// Makes this thread's results of two runs, of which so many come `before` them.
    #[inline(always)]
    fn merge_runs(
        &mut self,
        [first, second]: [Range<u32>; 2],
        before: u32,
        has_sources: bool,
        order: &impl Comparator<T>,
    ) -> bool {
        let all = first.end - first.start + second.end - second.start;
        let before = before.min(all);
        // Earlier results that come from the first run end at one of so many `choices` of place, from `least` on.
        let (least, at) = (before.saturating_sub(second.end - second.start), |place: u32| {
            self.items.start().add(place)
        });
        let mut choices = before.min(first.end - first.start) - least + 1;

        // From here on places are addresses, which leaves the fewest instructions between one load and the next.
        let (mut left, mut right) = (at(first.start + least), at(second.start + before - least));
        while choices > 1 {
            thread::keep_rolled();
            let half = choices / 2;
            let (further, nearer) = (left.add(half), right.add(half.wrapping_neg()));
            // SAFETY: one place is in each run.
            let [own, other] = unsafe { [further.add(u32::MAX).read(), nearer.read()] };
            (left, right) = if order.less(other, own) { (left, right) } else { (further, nearer) };
            choices -= half;
        }
        let place_of =
            |item: SharedPointer<T>| (item.address - at(0).address) / size_of::<T>().max(1) as u32;
        self.splits.set(thread::index(), place_of(left) as u16);

        let [middle, end] = [first.end, second.end].map(|place| at(place).address);
        let (mut own, mut source, write_source) =
            ([T::zeroed(); MOST_OWN], 0, self.source_writer());
        // SAFETY: each run's place starts within the tile or at its end, and moves on at most once for each result.
        let mut heads = unsafe { [left.read(), right.read()] };
        #[expect(clippy::needless_range_loop, reason = "a range is sure to be unrolled")]
        for i in 0..Self::OWN as usize {
            let takes_right =
                (left.address >= middle) | (right.address < end) & order.less(heads[1], heads[0]);
            let taken = if takes_right { right } else { left };
            own[i] = if takes_right { heads[1] } else { heads[0] };
            // SAFETY: as above.
            let (after, next) = (taken.add(1), unsafe { taken.add(1).read() });
            // A store would hold up the next load until its source has come, so it lags by one step.
            if i != 0 {
                write_source(i - 1, source);
            }
            source = match SOURCES && has_sources {
                // SAFETY: the sources have as many places as the items.
                true => unsafe { self.sources[0].start().add(place_of(taken)).read() },
                false => place_of(taken) as u16,
            };
            (left, right, heads) = if takes_right {
                (left, after, [heads[0], next])
            } else {
                (after, right, [next, heads[1]])
            };
        }
        write_source(Self::OWN as usize - 1, source);
        thread::barrier();
        self.store(&own);
        let has_crossed = before + Self::OWN < all
            && u32::from(self.splits.nearest(thread::index() + 1)) != place_of(left);
        self.end_round();
        has_crossed
    }
}

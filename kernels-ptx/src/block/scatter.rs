//! The way out for a tile that is in the order of one digit: each digit's run goes to its own part of the output.

use super::{Bucket, RADIX};
use crate::arch::{math, thread};
use crate::memory::{Global, Shared, SharedCarver, SpanMut, strided};
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// A thread's loads that are in flight together.
const BATCH: u32 = 4;

/// The lanes that write one run together.
const TEAM: u32 = LANES / 2;

/// The shared memory of the scatter of two columns, such as keys and values.
#[derive(Clone, Copy)]
pub(crate) struct Scatter {
    /// For each digit, the address that place 0 of the tile would have if it were in that digit's run.
    origins: [Shared<u64>; 2],
    /// For each digit, the start and the length of its bucket.
    buckets: Shared<[u16; 2]>,
    /// A bit for each digit whose bucket would keep its team busy for much longer than the others.
    are_large: Shared<u32>,
}

impl Scatter {
    pub(crate) const BYTES: u32 = RADIX * 20 + RADIX / 8;

    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self {
            origins: [carver.take(RADIX), carver.take(RADIX)],
            buckets: carver.take(RADIX),
            are_large: carver.take(RADIX / LANES),
        }
    }

    /// Has thread `d` note the `bucket` of digit `d` in a tile of `len`, less any padding.
    #[inline(always)]
    pub(crate) fn note(self, Bucket { start, len: padded }: Bucket, len: u32) {
        let own = padded.min(len - start);
        self.buckets.set(thread::index(), [start as u16, own as u16]);
        let are_large = warp::ballot(own > len / (thread::block_size() / TEAM));
        if warp::lane() == 0 {
            self.are_large.set(warp::index(), are_large);
        }
    }

    /// The bucket that this thread has noted.
    #[inline(always)]
    pub(crate) fn bucket(self) -> Bucket {
        let [start, len] = self.buckets.nearest(math::opaque(thread::index())).map(u32::from);
        Bucket { start, len }
    }

    /// Has thread `d` send the bucket of digit `d` to `index` in an `output` of items of `width` bytes.
    #[inline(always)]
    pub(crate) fn aim(self, column: usize, (output, width): (SpanMut<u8>, u32), index: u64) {
        let bucket = self.bucket();
        let bytes = u64::from(bucket.len * width);
        let run = output.part(index * u64::from(width), bytes);
        assert!(run.len() == bytes && run.address() & u64::from(width - 1) == 0);
        self.origins[column]
            .set(thread::index(), run.address().wrapping_sub((bucket.start * width).into()));
    }

    /// Whether [`Self::write_runs`] is quicker than [`Self::write`] for a tile of `len`, after a barrier.
    #[inline(always)]
    pub(crate) fn has_even_runs(self, len: u32) -> bool {
        warp::ballot((len < 3 * TEAM * RADIX / 2) | (self.are_large.nearest(warp::lane()) != 0))
            == 0
    }

    /// Writes `staged` run by run, in whole sectors but for the two ends of each.
    ///
    /// # Safety
    ///
    /// Each digit must have been aimed, for items of this size, before a barrier. The buckets must lie within `staged`.
    #[inline(always)]
    pub(crate) unsafe fn write_runs<T: Pod>(self, column: usize, staged: Shared<T>) {
        let (member, in_sector) = (thread::index() % TEAM, (32 / size_of::<T>() as u32).min(TEAM));
        for digit in strided(thread::index() / TEAM, RADIX, thread::block_size() / TEAM) {
            thread::keep_rolled();
            let [start, len] = self.buckets.nearest(digit).map(i32::from);
            let run = Global::<T>::at(self.origins[column].nearest(digit)).add(start as u64);
            let before_run = run.address as u32 / size_of::<T>() as u32 % in_sector;
            for first in strided(member as i32 - before_run as i32, len, (BATCH * TEAM) as i32) {
                thread::keep_rolled();
                let (from, into) =
                    (staged.start().add((start + first) as u32), run.add(first as u64));
                let items =
                    || (0..BATCH).filter(|i| (first as u32).wrapping_add(i * TEAM) < len as u32);
                let mut batch = [T::zeroed(); BATCH as usize];
                // SAFETY: the places are in the bucket, and its run was checked against the output.
                unsafe {
                    items().for_each(|i| batch[i as usize] = from.add(i * TEAM).read());
                    items().for_each(|i| into.add((i * TEAM).into()).write(batch[i as usize]));
                }
            }
        }
    }

    /// Writes each item of `staged` into the run of the digit that `digit_of` gives for its place and for it.
    ///
    /// # Safety
    ///
    /// Each digit must have been aimed, for items of this size, before a barrier. Each place must be in its digit's bucket.
    #[inline(always)]
    pub(crate) unsafe fn write<T: Pod>(
        self,
        column: usize,
        staged: Shared<T>,
        mut digit_of: impl FnMut(u32, T) -> u32,
    ) {
        let (mut first, threads, origins) =
            (thread::index(), thread::block_size(), self.origins[column]);
        // SAFETY: the loops keep to the staged places, and the caller's promise keeps each to a run that was checked.
        let mut load = |first: u32, ahead: u32| unsafe {
            let item = staged.start().add(first + ahead).read();
            let run =
                Global::<T>::at(origins.start().add(digit_of(first + ahead, item) % RADIX).read());
            (run.add(first.into()).add(ahead.into()), item)
        };
        while first + (BATCH - 1) * threads < staged.len() {
            thread::keep_rolled();
            let batch: [_; BATCH as usize] =
                core::array::from_fn(|i| load(first, i as u32 * threads));
            // SAFETY: as above.
            batch.into_iter().for_each(|(address, item)| unsafe { address.write(item) });
            first += BATCH * threads;
        }
        for place in strided(first, staged.len(), threads) {
            thread::keep_rolled();
            let (address, item) = load(place, 0);
            // SAFETY: as above.
            unsafe { address.write(item) }
        }
    }
}

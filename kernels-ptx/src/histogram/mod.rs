//! Histograms: a [`Binner`] finds each sample's bin exactly, and [`Counters`] add them up.
//!
//! The input is rows of pixels with `CHANNELS` samples each; a plain array is one row of one-sample
//! pixels. The kernel adds to the output. Unless it is to accumulate, that is zeroed first: by an extra
//! block where that is quicker, else by the host.

mod cached;
mod counters;
mod edges;
mod float;
mod integer;
mod private;
mod rows;
mod tuning;
mod weighted;

pub use cached::Cached;
pub use counters::Counters;
pub use edges::Search;
pub use float::{Estimate, FloatBins, Lattice};
pub use integer::{ByValue, IntegerBins, Narrow, Wide};
pub use private::{Private, Sliced};
pub use rows::Rows;
pub use tuning::{Counting, Outputs, Work};
pub use weighted::{MOST_WEIGHTS, Weighted, Weights};

use crate::arch::{atomic, thread};
use crate::grid::Gate;
use crate::launch::{Bounds, Holes, Kernel};
use crate::memory::{Global, Shared, SharedCarver, SpanMut, strided};
use crate::tile::{Counted, Kept, Source};
use crate::warp;
use bytemuck::Pod;
use counters::{Slots, Table};
use rows::Pixels;

/// The most bins a channel may have.
pub const MAX_BINS: usize = 1 << 28;

/// Sorts samples into *slots*, which are what a block counts. A slot is usually just a bin.
///
/// # Safety
///
/// [`Self::slot`] and [`Self::each_slot`] must stay below [`Self::slots`], and [`Self::bin`] below [`Self::bins`].
pub unsafe trait Binner: Copy + 'static {
    /// What is read.
    type Sample: Pod;

    /// The most threads that leave it enough registers for one channel. Whole fours of warps give every scheduler
    /// the same number.
    const THREADS: u32 = 1024;
    /// The same for several channels.
    const PIXEL_THREADS: u32 = 640;
    /// The most times that binning every sample is quicker than an atomic on the output for each.
    const MOST_SLICES: u32 = 32 / size_of::<Self::Sample>() as u32;
    /// Whether it takes up [`Self::with_index`].
    const HAS_INDEX: bool = false;

    /// How many slots there are.
    fn slots(&self) -> u32;

    /// The slot of a sample that is counted.
    ///
    /// Binners compute a slot for every sample and drop it afterwards: with no branch between them, the
    /// samples of a vector overlap in the pipeline.
    fn slot(&self, sample: Self::Sample) -> Option<u32>;

    /// How many bins it can reach.
    fn bins(&self) -> u32 {
        self.slots()
    }

    /// The bin that a slot's count is added to.
    fn bin(&self, slot: u32) -> Option<u32> {
        Some(slot)
    }

    /// The same binner, with an *index* in shared memory if one of at most this size speeds it up.
    fn with_index(self, _most_words: u32) -> Self {
        self
    }

    /// The size of its index.
    fn index_words(&self) -> u32 {
        0
    }

    /// Has the block write the index. A barrier must follow.
    fn build_index(&self, _: Shared<u32>) {}

    /// Gives `count` the slot of each of a vector's `len` samples, in order.
    #[inline(always)]
    fn each_slot(
        &self,
        _index: Shared<u32>,
        len: usize,
        sample: impl Fn(usize) -> Self::Sample,
        mut count: impl FnMut(Option<u32>),
    ) {
        (0..len).for_each(|i| count(self.slot(sample(i))));
    }
}

/// One sample of each pixel, and where it is counted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Channel<B> {
    /// The words of the whole output, which may have bins that no sample can reach.
    output: SpanMut<u32>,
    /// The counter of the binner's bin 0 in that; the others follow. Null if the channel is not counted.
    counts: Global<u32>,
    /// The slots of earlier channels.
    first_slot: u32,
    binner: B,
}

/// The histogram kernel, which bins the samples of `I` with `B` and counts them in `C`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Histogram<I, B, C, const CHANNELS: usize> {
    input: Counted<I>,
    pixels: Pixels<I, CHANNELS>,
    /// Whether the outputs' counters have 64 bits rather than 32.
    is_wide: bool,
    /// It has the slots of all the channels.
    counters: C,
    channels: [Channel<B>; CHANNELS],
    /// If there is one, the blocks wait there for an extra one before them, which zeroes the outputs.
    gate: Gate,
}

impl<I: Source<Item = B::Sample>, B: Binner, C: Counters, const CHANNELS: usize> Kernel
    for Histogram<I, B, C, CHANNELS>
{
    const BOUNDS: Bounds = Self::LAUNCH_BOUNDS;
    const HOLES: Holes = Holes::filtered_if(CHANNELS == 1);
    /// The counters, and each binner's index.
    type Shared = (Table<C>, [Shared<u32>; CHANNELS]);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        let table = Table::new(carver, self.counters);
        (
            table,
            core::array::from_fn(|channel| {
                carver.take(self.channels[channel].binner.index_words())
            }),
        )
    }

    fn run(&self, (mut table, indices): Self::Shared) {
        let (zeroes, slices) = (C::WAITS && self.gate.exists(), self.counters.slices().max(1));
        let Some(block) = thread::block_index().checked_sub(zeroes.into()) else {
            return self.gate.open_after(|| self.zero_outputs());
        };
        let (reader, readers) =
            (block / slices, (thread::grid_size() - u32::from(zeroes)) / slices);
        table.slice = block % slices;

        // The first warp tiles are on their way while the block clears its table.
        let samples =
            Pixels::<I, CHANNELS>::IN_WARP_TILE * u64::from(warp::count() * CHANNELS as u32);
        self.input.source.part(u64::from(reader) * samples, samples).prefetch();

        let input = self.input.resolve();
        let pixels = self.pixels.within(&input);
        let (first, warp_tiles) = (reader * warp::count(), pixels.warp_tiles);
        if first >= warp_tiles {
            return if zeroes {
                self.gate.pass()
            };
        }
        self.each_counted(|slots, channel| {
            channel.binner.build_index(indices[slots.channel as usize])
        });
        table.clear();
        thread::barrier();

        let own = strided(first + warp::index(), warp_tiles, readers * warp::count());
        // SAFETY: the pixels are within the input.
        unsafe {
            pixels.each(input, own, |pixels, kept| self.count(&table, &indices, (pixels, kept)))
        };
        if zeroes {
            self.gate.pass();
        }
        thread::barrier();
        self.each_counted(|slots, channel| {
            // SAFETY: it is given only these slots.
            C::drain(&table, slots, |slot, count| unsafe { self.add(channel, slot, count) });
        });
    }
}

impl<I: Source<Item = B::Sample>, B: Binner, C: Counters, const CHANNELS: usize>
    Histogram<I, B, C, CHANNELS>
{
    fn zero_outputs(&self) {
        for Channel { output, .. } in &self.channels {
            for word in strided(thread::index(), output.len() as u32, thread::block_size()) {
                output.set(word.into(), 0);
            }
        }
    }

    #[inline(always)]
    fn count(
        &self,
        table: &Table<C>,
        indices: &[Shared<u32>; CHANNELS],
        (pixels, kept): (&[[B::Sample; CHANNELS]], Kept),
    ) {
        self.each_counted(|slots, channel| {
            let at = slots.channel as usize;
            let mut are_kept = (0..).map(|i| kept.has(i));
            let count = |slot: Option<u32>| {
                let slot = if are_kept.next() == Some(true) { slot } else { None };
                // SAFETY: the binner keeps to the channel's slots, which the counters were made for, and so do they.
                unsafe {
                    C::increment(table, slots, slot, |slot, count| self.add(channel, slot, count))
                }
            };
            channel.binner.each_slot(indices[at], pixels.len(), |i| pixels[i][at], count);
        });
    }

    /// Adds a count to the output.
    ///
    /// # Safety
    ///
    /// `slot` must be one of `channel`'s, which must be counted.
    unsafe fn add(&self, channel: &Channel<B>, slot: u32, count: u64) {
        let Some(bin) = channel.binner.bin(slot) else { return };
        // SAFETY: `launch` checked that the output has a counter of this width for each of the binner's bins.
        unsafe {
            if self.is_wide {
                atomic::add_u64(channel.counts.cast::<u64>().add(bin.into()).address, count);
            } else {
                atomic::add_u32(channel.counts.add(bin.into()).address, count as u32);
            }
        }
    }

    #[inline(always)]
    fn each_counted(&self, f: impl Fn(Slots, &Channel<B>)) {
        for (index, channel) in self.channels.iter().enumerate() {
            if CHANNELS == 1 || channel.counts.address != 0 {
                let first = if index == 0 { 0 } else { channel.first_slot };
                f(Slots { channel: index as u32, first, len: channel.binner.slots() }, channel);
            }
        }
    }
}

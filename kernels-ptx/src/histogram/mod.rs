//! Histograms: a [`Binner`] finds each sample's bin exactly, and [`Counters`] add them up.
//!
//! The input is rows of pixels with `CHANNELS` samples each; a plain array is one row of one-sample
//! pixels. The kernel adds to the output. Unless it is to accumulate, that is zeroed first: by an extra
//! block where that is quicker, else by the host.

mod counters;
mod edges;
mod float;
mod integer;
mod tuning;

pub use counters::{Cached, Counters, Private};
pub use edges::Search;
pub use float::{Estimate, FloatBins, Lattice};
pub use integer::{ByValue, IntegerBins, Narrow, Wide};
pub use tuning::Outputs;

use crate::arch::{atomic, thread};
use crate::grid::Gate;
use crate::launch::{Bounds, Kernel};
use crate::memory::{Global, SharedCarver, SpanMut, strided};
use crate::tile::{Aligned, Counted, Grouped, Source};
use crate::warp;
use bytemuck::Pod;
use counters::Table;

/// The most bins a channel may have.
pub const MAX_BINS: usize = 1 << 28;

/// Sorts samples into *slots*, which are what a block counts. A slot is usually just a bin.
///
/// # Safety
///
/// [`Self::slot`] must stay below [`Self::slots`], and [`Self::bin`] below [`Self::bins`].
pub unsafe trait Binner: Copy + 'static {
    /// What is read.
    type Sample: Pod;

    /// The most threads that leave it enough registers for one channel. Whole fours of warps give every scheduler
    /// the same number.
    const THREADS: u32 = 1024;
    /// The same for several channels.
    const PIXEL_THREADS: u32 = 640;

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

/// Where the pixels are in the input.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    /// How many rows there are; at least 1.
    pub count: u64,
    /// Pixels in a row.
    pub width: u64,
    /// Samples from the start of one row to the next.
    pub stride: u64,
}

/// The histogram kernel, which bins the samples of `I` with `B` and counts them in `C`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Histogram<I, B, C, const CHANNELS: usize> {
    input: Counted<I>,
    rows: Rows,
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
    type Shared = Table<C>;

    fn carve(&self, carver: &mut SharedCarver) -> Table<C> {
        Table::new(carver, self.counters)
    }

    fn run(&self, table: Table<C>) {
        let zeroes = C::WAITS && self.gate.exists();
        let Some(block) = thread::block_index().checked_sub(zeroes.into()) else {
            return self.gate.open_after(|| self.zero_outputs());
        };

        // The first warp tiles are on their way while the block clears its table.
        let samples = Aligned::<Grouped<I, CHANNELS>>::WARP_TILE_ITEMS
            * u64::from(warp::count() * CHANNELS as u32);
        self.input.source.part(u64::from(block) * samples, samples).prefetch();

        let input = self.input.resolve();
        let warp_tiles = self.rows.count * self.warp_tiles_in_row();
        let warps = u64::from((thread::grid_size() - u32::from(zeroes)) * warp::count());
        let period = warps * C::ROUNDS;

        for start in strided((block * warp::count()).into(), warp_tiles, period) {
            table.clear();
            thread::barrier();
            for index in
                strided(start + u64::from(warp::index()), warp_tiles.min(start + period), warps)
            {
                self.count_warp_tile(&table, input, index);
            }
            if zeroes && start < period {
                self.gate.pass();
            }
            thread::barrier();
            self.each_counted(|_, channel| {
                let slots = channel.first_slot..channel.first_slot + channel.binner.slots();
                // SAFETY: it is given only these slots.
                C::drain(&table, slots, |slot, count| unsafe { self.add(channel, slot, count) });
            });
            thread::barrier();
        }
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

    fn warp_tiles_in_row(&self) -> u64 {
        self.rows.width.div_ceil(Aligned::<Grouped<I, CHANNELS>>::WARP_TILE_ITEMS)
    }

    fn count_warp_tile(&self, table: &Table<C>, input: I, index: u64) {
        let row = if self.rows.count == 1 { 0 } else { index / self.warp_tiles_in_row().max(1) };
        let index = index - row * self.warp_tiles_in_row();
        let samples = input.part(row * self.rows.stride, self.rows.width * CHANNELS as u64);
        let pixels = Aligned::new(Grouped::<I, CHANNELS>::new(samples));

        if let Some(loaded) = pixels.load(index) {
            for v in 0..Aligned::<Grouped<I, CHANNELS>>::VECTORS {
                loaded.with_vector(v, |pixels, _| self.count(table, pixels));
            }
        }
        if index == 0
            && let Some(pixel) = pixels.ragged_item()
        {
            self.count(table, &[pixel]);
        }
    }

    #[inline(always)]
    fn count(&self, table: &Table<C>, pixels: &[[B::Sample; CHANNELS]]) {
        self.each_counted(|index, channel| {
            let first_slot = if index == 0 { 0 } else { channel.first_slot };
            for pixel in pixels {
                let slot = channel.binner.slot(pixel[index]).map(|slot| first_slot + slot);
                // SAFETY: the binner keeps to the channel's slots, which the counters were made for.
                unsafe { C::increment(table, slot, |slot| self.add(channel, slot, 1)) }
            }
        });
    }

    /// Adds a count to the output.
    ///
    /// # Safety
    ///
    /// `slot` must be one of `channel`'s, which must be counted.
    unsafe fn add(&self, channel: &Channel<B>, slot: u32, count: u32) {
        let Some(bin) = channel.binner.bin(slot - channel.first_slot) else { return };
        // SAFETY: `launch` checked that the output has a counter of this width for each of the binner's bins.
        unsafe {
            if self.is_wide {
                atomic::add_u64(channel.counts.cast::<u64>().add(bin.into()).address, count.into());
            } else {
                atomic::add_u32(channel.counts.add(bin.into()).address, count);
            }
        }
    }

    #[inline(always)]
    fn each_counted(&self, f: impl Fn(usize, &Channel<B>)) {
        for (index, channel) in self.channels.iter().enumerate() {
            if CHANNELS == 1 || channel.counts.address != 0 {
                f(index, channel);
            }
        }
    }
}

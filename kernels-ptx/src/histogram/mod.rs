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

pub use crate::block::Gate;
pub use counters::{Cached, Counters, Private};
pub use edges::Search;
pub use float::{Estimate, FloatBins, Lattice};
pub use integer::{ByValue, IntegerBins, Narrow, Wide};

use crate::arch::{atomic, thread};
use crate::launch::Kernel;
use crate::memory::{Global, Source, Span, strided};
use crate::warp::{self, Runs};
use bytemuck::Pod;

/// The most bins a channel may have.
pub const MAX_BINS: usize = 1 << 28;

/// Sorts samples into *slots*, which are what a block counts. A slot is usually just a bin.
pub trait Binner: Copy {
    /// What is read.
    type Sample: Pod;

    /// The register limit for one channel. With 64 a block can have 32 warps.
    const REGISTERS: u32 = 64;
    /// The limit for several.
    const PIXEL_REGISTERS: u32 = 96;

    /// How many slots there are.
    fn slots(&self) -> u32;

    /// The slot of a sample that is counted. It is below [`Self::slots`].
    ///
    /// Binners compute a slot for every sample and drop it afterwards: with no branch between them, the
    /// samples of a run overlap in the pipeline.
    fn slot(&self, sample: Self::Sample) -> Option<u32>;

    /// The bin that a slot's count is added to.
    fn bin(&self, slot: u32) -> Option<u32> {
        Some(slot)
    }
}

/// One sample of each pixel, and where it is counted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Channel<B> {
    /// The words of the whole output, which may have bins that no sample can reach.
    output: Span<u32>,
    /// The counter of the binner's bin 0; the others follow. Null if the channel is not counted.
    counts: Global<u8>,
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

/// The histogram kernel.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Histogram<B: Binner, C, const CHANNELS: usize> {
    input: Source<B::Sample>,
    rows: Rows,
    /// Whether the output's counters have 64 bits rather than 32.
    wide: bool,
    counters: C,
    channels: [Channel<B>; CHANNELS],
    /// Null, or where the blocks wait for an extra one before them, which zeroes the outputs.
    gate: Gate,
}

impl<B: Binner, C: Counters, const CHANNELS: usize> Kernel for Histogram<B, C, CHANNELS> {
    const REGISTERS: u32 = if CHANNELS == 1 { B::REGISTERS } else { B::PIXEL_REGISTERS };

    unsafe fn run(&self) {
        let zeroes = C::WAITS && self.gate.0.address != 0;
        let Some(block) = thread::block_index().checked_sub(zeroes.into()) else {
            // SAFETY: the caller vouches for the gate, and every other block has a first round.
            return unsafe { self.gate.open_after(|| self.zero_outputs()) };
        };

        let input = self.input.resolve();
        let batches = self.rows.count * self.batches_in_row();
        let warps = u64::from((thread::grid_size() - u32::from(zeroes)) * warp::count());
        let period = warps * C::ROUNDS;

        for start in strided((block * warp::count()).into(), batches, period) {
            // SAFETY: the launch has the counters' shared memory, and the barriers separate the phases.
            unsafe {
                self.counters.clear();
                thread::barrier();
                for batch in
                    strided(start + u64::from(warp::index()), batches.min(start + period), warps)
                {
                    self.count_batch(input, batch);
                }
                if zeroes && start < period {
                    self.gate.pass();
                }
                thread::barrier();
                self.each_counted(|_, channel| {
                    let slots = channel.first_slot..channel.first_slot + channel.binner.slots();
                    self.counters.drain(slots, |slot, count| self.add(channel, slot, count));
                });
                thread::barrier();
            }
        }
    }
}

impl<B: Binner, C: Counters, const CHANNELS: usize> Histogram<B, C, CHANNELS> {
    fn zero_outputs(&self) {
        for Channel { output, .. } in &self.channels {
            for word in strided(thread::index(), output.len as u32, thread::block_size()) {
                output.set(word.into(), 0);
            }
        }
    }

    fn batches_in_row(&self) -> u64 {
        self.rows.width.div_ceil(Runs::<[B::Sample; CHANNELS]>::BATCH_ITEMS)
    }

    /// # Safety
    ///
    /// The counters must have been cleared.
    unsafe fn count_batch(&self, input: Span<B::Sample>, batch: u64) {
        let row = if self.rows.count == 1 { 0 } else { batch / self.batches_in_row().max(1) };
        let batch = batch - row * self.batches_in_row();
        let samples = input.part(row * self.rows.stride, self.rows.width * CHANNELS as u64);
        let runs = Runs::<[B::Sample; CHANNELS]>::new(samples.cast());

        if let Some(loaded) = runs.load(batch) {
            for row in 0..Runs::<[B::Sample; CHANNELS]>::ROWS {
                if let Some((pixels, _)) = loaded.run(row) {
                    // SAFETY: the caller's promise.
                    unsafe { self.count(&pixels) }
                }
            }
        }
        if batch == 0
            && let Some(pixel) = runs.ragged_item()
        {
            // SAFETY: the caller's promise.
            unsafe { self.count(&[pixel]) }
        }
    }

    /// # Safety
    ///
    /// The counters must have been cleared.
    #[inline(always)]
    unsafe fn count(&self, pixels: &[[B::Sample; CHANNELS]]) {
        self.each_counted(|index, channel| {
            let first_slot = if index == 0 { 0 } else { channel.first_slot };
            for pixel in pixels {
                let slot = channel.binner.slot(pixel[index]).map(|slot| first_slot + slot);
                // SAFETY: the slot is one of the channel's, which the counters were sized for.
                unsafe { self.counters.increment(slot, |slot| self.add(channel, slot, 1)) }
            }
        });
    }

    #[inline(always)]
    fn each_counted(&self, f: impl Fn(usize, &Channel<B>)) {
        for (index, channel) in self.channels.iter().enumerate() {
            if CHANNELS == 1 || channel.counts.address != 0 {
                f(index, channel);
            }
        }
    }

    /// Adds to the output.
    ///
    /// # Safety
    ///
    /// `slot` must belong to `channel`.
    unsafe fn add(&self, channel: &Channel<B>, slot: u32, count: u32) {
        let Some(bin) = channel.binner.bin(slot - channel.first_slot) else { return };
        // SAFETY: the output has a counter of this width for each of the binner's bins.
        unsafe {
            if self.wide {
                atomic::add_u64(channel.counts.address + 8 * u64::from(bin), count.into());
            } else {
                atomic::add_u32(channel.counts.address + 4 * u64::from(bin), count);
            }
        }
    }
}

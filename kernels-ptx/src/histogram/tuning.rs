//! The grid of a histogram. It needs no temp storage: blocks add straight to the output.

use super::counters::Demand;
use super::{Binner, Channel, Counters, Histogram, Pixels, Rows};
use crate::grid::Gate;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Global, SharedCarver, SpanMut, Temp};
use crate::tile::{Counted, Source};
use crate::warp::LANES;

/// A small input gets small blocks, to spread it over more multiprocessors.
const FEWEST_WARPS: u32 = 8;
/// But a large table gets a warp for this much of it.
const WARP_WORDS: u32 = 512;

/// One block zeroes this many in less time than a fill takes.
const MOST_ZEROED_WORDS: u64 = 16 << 10;

/// Up to this many slots, a counter for each is cheap whatever the input.
const FEW_SLOTS: u32 = MOST_ZEROED_WORDS as u32;
/// An atomic on the output costs about as much as clearing and draining this many counters.
const SLOTS_FOR_A_SAMPLE: u64 = 4;

/// The [`Counters`] that suit a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Counting {
    Private,
    Sliced,
    Cached,
}

impl Counting {
    /// Whether a launch of `B` over at most `bins`, in `channels`, may take these.
    pub fn may_serve<B: Binner>(self, limits: &Limits, bins: u32, channels: usize) -> bool {
        let bytes = limits.shared_bytes - if B::HAS_INDEX { 4 * index_words(limits) } else { 0 };
        let fits =
            Demand { slots: bins, channels: channels as u32, samples: 0, bytes }.slices() == 1;
        match self {
            Self::Private => true,
            Self::Sliced => !fits && B::MOST_SLICES > 1,
            Self::Cached => !fits || bins > FEW_SLOTS,
        }
    }
}

/// The most that the indices of all channels take together.
fn index_words(limits: &Limits) -> u32 {
    1 << (limits.shared_bytes / 4 * 5 / 8).ilog2()
}

/// What a histogram is to count. Each channel that is counted has a binner, and the index of that binner's bin 0 in its
/// output.
#[derive(Clone, Copy)]
pub struct Work<I, B, const CHANNELS: usize> {
    input: Counted<I>,
    pixels: Pixels<I, CHANNELS>,
    binners: [Option<(B, u32)>; CHANNELS],
    demand: Demand,
}

impl<I: Source<Item = B::Sample>, B: Binner, const CHANNELS: usize> Work<I, B, CHANNELS> {
    /// Shares out the shared memory between the binners and the counters.
    pub fn new(
        limits: &Limits,
        (input, rows): (Counted<I>, Rows),
        binners: [Option<(B, u32)>; CHANNELS],
    ) -> Self {
        let samples = rows.count * rows.width * CHANNELS as u64 / u64::from(limits.multiprocessors);
        let room =
            u64::from(index_words(limits)).min(samples.max(1 << 10)) as u32 / CHANNELS as u32;
        let binners = binners
            .map(|channel| channel.map(|(binner, first_bin)| (binner.with_index(room), first_bin)));

        let counted = || binners.iter().flatten().map(|(binner, _)| binner);
        let index =
            counted().map(|binner| binner.index_words().next_multiple_of(4)).max().unwrap_or(0);
        let demand = Demand {
            slots: counted().map(B::slots).sum(),
            channels: CHANNELS as u32,
            samples,
            bytes: limits.shared_bytes - 4 * index * CHANNELS as u32,
        };
        Self { input, pixels: Pixels::new(rows), binners, demand }
    }

    /// The quickest counters for it.
    pub fn counting(&self, limits: &Limits) -> Counting {
        let (Demand { slots, samples, .. }, slices) = (self.demand, self.demand.slices());
        let is_sparse = samples * SLOTS_FOR_A_SAMPLE < (slots / slices).into();
        match slices {
            _ if slots > FEW_SLOTS && is_sparse => Counting::Cached,
            1 => Counting::Private,
            _ if slices <= B::MOST_SLICES.min(limits.multiprocessors) => Counting::Sliced,
            _ => Counting::Cached,
        }
    }
}

/// The counters of one channel.
#[derive(Clone, Copy, Debug)]
pub enum Outputs {
    /// Of 32 bits.
    Narrow(SpanMut<u32>),
    /// Of 64 bits.
    Wide(SpanMut<u64>),
}

impl Outputs {
    /// All their bits.
    pub fn words(self) -> SpanMut<u32> {
        match self {
            Self::Narrow(counters) => counters,
            Self::Wide(counters) => counters.cast(),
        }
    }
}

impl<I: Source<Item = B::Sample>, B: Binner, C: Counters, const CHANNELS: usize>
    Histogram<I, B, C, CHANNELS>
{
    /// As many threads as leave each the registers that it needs.
    pub(super) const LAUNCH_BOUNDS: Bounds = Bounds {
        threads: match (CHANNELS, size_of::<B::Sample>()) {
            (1, 8) if !C::WAITS => 768,
            (1, _) => B::THREADS,
            (4, 2) => 512,
            _ => B::PIXEL_THREADS,
        },
        blocks: 1,
    };

    /// The launch that adds to `outputs`, if there is anything to count. `C` must be what the work asks for.
    ///
    /// Where the outputs are `to_zero`, the launch does that if it is quicker than a fill, and then clears the flag.
    pub fn launch(
        limits: &Limits,
        temp: &Temp,
        Work { input, pixels, binners, demand }: Work<I, B, CHANNELS>,
        (outputs, to_zero): ([Outputs; CHANNELS], &mut bool),
    ) -> Option<Launch<Self>> {
        let &any_binner = binners.iter().flatten().next()?;
        let (mut slots, is_wide) = (0, matches!(outputs[0], Outputs::Wide(_)));
        let channels = core::array::from_fn(|index| {
            let (output, first_slot) = (outputs[index].words(), slots);
            let Some((binner, first_bin)) = binners[index] else {
                return Channel { output, counts: Global::at(0), first_slot, binner: any_binner.0 };
            };
            let words = |bins: u32| u64::from(bins) << u32::from(is_wide);
            assert!(
                words(first_bin + binner.bins()) <= output.len()
                    && output.address().is_multiple_of(4 * words(1))
            );
            slots += binner.slots();
            Channel { output, counts: output.start().add(words(first_bin)), first_slot, binner }
        });

        let counters = C::new(&demand);
        let mut kernel = Self { input, pixels, is_wide, counters, channels, gate: Gate::NONE };

        let warp_tiles = Some(pixels.warp_tiles).filter(|&count| count != 0)?;
        let slices = counters.slices();
        let warps = warp_tiles
            .div_ceil(limits.multiprocessors / slices)
            .max(counters.words() / WARP_WORDS)
            .clamp(FEWEST_WARPS, Self::BOUNDS.threads / LANES);
        let shared_bytes = SharedCarver::bytes(warps, |carver| kernel.carve(carver));
        let wave = limits.resident_blocks::<Self>(warps, shared_bytes) / slices;
        let waves = warp_tiles.div_ceil(wave * warps).div_ceil(C::ROUNDS);
        let blocks = warp_tiles.div_ceil(warps).min(waves * wave) * slices;

        let words: u64 = outputs.iter().map(|output| output.words().len()).sum();
        if *to_zero && C::WAITS && words <= MOST_ZEROED_WORDS {
            kernel.gate = Gate::new(temp);
            *to_zero = !kernel.gate.exists();
        }
        Some(Launch::new(kernel, blocks + u32::from(kernel.gate.exists()), warps))
    }
}

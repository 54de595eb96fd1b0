//! The grid of a histogram. It needs no temp storage: blocks add straight to the output.

use super::{Binner, Channel, Counters, Histogram, Rows};
use crate::grid::Gate;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Global, SharedCarver, SpanMut, Temp};
use crate::tile::{Counted, Source};
use crate::warp::LANES;

/// A small input gets small blocks, to spread it over more multiprocessors.
const FEWEST_WARPS: u64 = 8;

/// One block zeroes this many in less time than a fill takes.
const MOST_ZEROED_WORDS: u64 = 16 << 10;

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

    /// The launch that adds to `outputs`, if there is anything to count. Each channel that is counted has a binner,
    /// and the index of that binner's bin 0 in its output.
    ///
    /// Where the outputs are `to_zero`, the launch does that if it is quicker than a fill, and then clears the flag.
    pub fn launch(
        limits: &Limits,
        temp: &Temp,
        (input, rows): (Counted<I>, Rows),
        binners: [Option<(B, u32)>; CHANNELS],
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

        let multiprocessors = u64::from(limits.multiprocessors);
        let counters =
            C::new(limits, slots, rows.count * rows.width * CHANNELS as u64 / multiprocessors);
        let mut kernel = Self { input, rows, is_wide, counters, channels, gate: Gate::NONE };

        let warp_tiles =
            Some(rows.count * kernel.warp_tiles_in_row()).filter(|&count| count != 0)?;
        let most_warps = (Self::BOUNDS.threads / LANES).into();
        let warps = warp_tiles.div_ceil(multiprocessors).clamp(FEWEST_WARPS, most_warps) as u32;
        let shared_bytes = SharedCarver::bytes(warps, |carver| kernel.carve(carver));
        let blocks = warp_tiles
            .div_ceil(warps.into())
            .min(limits.resident_blocks::<Self>(warps, shared_bytes).into());

        let words: u64 = outputs.iter().map(|output| output.words().len()).sum();
        if *to_zero && C::WAITS && words <= MOST_ZEROED_WORDS {
            kernel.gate = Gate::new(temp);
            *to_zero = !kernel.gate.exists();
        }
        Some(Launch::new(kernel, blocks as u32 + u32::from(kernel.gate.exists()), warps))
    }
}

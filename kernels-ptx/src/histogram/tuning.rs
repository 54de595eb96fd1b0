//! The grid of a histogram. It needs no temp storage: blocks add straight to the output.

use super::{Binner, Channel, Counters, Gate, Histogram, Rows};
use crate::launch::{Geometry, Kernel, Limits, REGISTER_FILE};
use crate::memory::{Global, Source, Span};
use crate::warp::LANES;

/// A small input gets small blocks, to spread it over more multiprocessors.
const FEWEST_WARPS: u64 = 8;

/// One block zeroes this many in less time than a fill takes.
const MOST_ZEROED_WORDS: u64 = 16 << 10;

impl<B: Binner, C: Counters, const CHANNELS: usize> Histogram<B, C, CHANNELS> {
    /// As many as have registers, in fours so that every scheduler gets the same number.
    const MOST_WARPS: u64 = (REGISTER_FILE / Self::REGISTERS / LANES / 4 * 4) as u64;

    /// A launch that adds to counters of 64 bits if `wide`, else 32. Each channel has a binner and the
    /// address of that binner's bin 0, or is not counted. Returns none if there is nothing to count.
    pub fn new(
        limits: &Limits,
        input: Source<B::Sample>,
        rows: Rows,
        channels: [Option<(B, u64)>; CHANNELS],
        wide: bool,
    ) -> Option<(Self, Geometry)> {
        let &(any_binner, _) = channels.iter().flatten().next()?;
        let mut slots = 0;
        let channels = channels.map(|channel| {
            let (binner, counts) = channel.unwrap_or((any_binner, 0));
            let first_slot = slots;
            slots += channel.map_or(0, |_| binner.slots());
            Channel { output: Span::EMPTY, counts: Global::at(counts), first_slot, binner }
        });

        let multiprocessors = u64::from(limits.multiprocessors);
        let samples = rows.count * rows.width * CHANNELS as u64;
        let counters = C::new(limits, slots, samples / multiprocessors);
        let kernel = Self { input, rows, wide, counters, channels, gate: Gate(Global::NULL) };

        let batches = rows.count * kernel.batches_in_row();
        let warps = batches.div_ceil(multiprocessors).clamp(FEWEST_WARPS, Self::MOST_WARPS);
        let (threads, shared_bytes) = (warps as u32 * LANES, counters.shared_bytes());
        let blocks = batches
            .div_ceil(warps)
            .min(limits.resident_blocks::<Self>(threads, shared_bytes).into());
        (blocks != 0).then_some((kernel, Geometry { blocks: blocks as u32, threads, shared_bytes }))
    }

    /// Has the launch zero `outputs`, one for each counted channel, if that is quicker than a fill.
    /// Returns whether it will.
    pub fn try_zeroing(
        &mut self,
        geometry: &mut Geometry,
        gate: Gate,
        outputs: &[Span<u32>],
    ) -> bool {
        let words: u64 = outputs.iter().map(|output| output.len).sum();
        let zeroes = C::WAITS && (1..=MOST_ZEROED_WORDS).contains(&words);
        if zeroes {
            self.channels
                .iter_mut()
                .zip(outputs)
                .for_each(|(channel, &output)| channel.output = output);
            self.gate = gate;
            geometry.blocks += 1;
        }
        zeroes
    }
}

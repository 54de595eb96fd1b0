//! A histogram that adds up weights, several at a time.
//!
//! Weights are expressions that give 64 bits, of an integer or an `f64`. A block adds them up in shared memory, in as many copies
//! as pay, and then adds those to the output. With more bins than fit, it adds straight to the output.

use super::Binner;
use crate::arch::{math, thread};
use crate::block;
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{Shared, SharedCarver, Span, SpanMut, strided};
use crate::tile::{Flags, Hole, Items, Length, Shape, Source, WarpTile};
use crate::warp::{self, LANES};

/// The most weights of one launch.
pub const MOST_WEIGHTS: usize = 8;

const WARPS: u32 = 16;

/// A block has no more copies than leave each this many samples for a bin.
const SAMPLES_OF_SUM: u64 = 4;

/// The weights of a vector are two loads.
struct Own;

impl Shape for Own {
    const ITEM_BYTES: usize = 4;
    const VECTOR_LIMIT: usize = 2;
}

/// The samples that a lane has at once.
const OWN: usize = (Own::VECTORS * Own::WIDTH) as usize;

const NO_BIN: u32 = u32::MAX;

/// The weights of a launch, and where their sums go.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Weights {
    /// The made-up address of each, which is that of one of the first 16 places. They are inputs 1 and on.
    pub addresses: [u8; MOST_WEIGHTS],
    /// At least 1.
    pub count: u32,
    /// Whether they are the bits of an `f64`.
    pub is_float: bool,
    /// For each weight in turn, a sum for each of so many `bins`.
    pub sums: SpanMut<u64>,
    /// At least as many as the binner reaches.
    pub bins: u32,
}

impl Weights {
    /// The made-up span of one `weight`, which has as many rows as the samples: `len`.
    #[inline(always)]
    fn rows(&self, weight: u32, len: u64) -> Span<u64> {
        // The optimiser would work out the addresses of all eight ahead of the loops, and keep them.
        let address = (u64::from_le_bytes(self.addresses) >> (8 * math::opaque(weight))) as u8;
        // SAFETY: a weight is never in memory, and has these rows.
        unsafe { Span::new(address.into(), len) }
    }
}

/// Evaluates `$body` with `$input` as the hole of weight `$index`, at this `$span`.
macro_rules! with_weight {
    ($index:expr, $span:expr, $input:ident => $body:expr) => {
        with_weight!(@arms $index, $span, $input, $body, 0 1 2 3 4 5 6 7)
    };
    (@arms $index:expr, $span:expr, $input:ident, $body:expr, $($n:literal)*) => {
        match $index {
            $($n => {
                let $input = Hole::<u64, { $n + 1 }>($span);
                $body
            })*
            _ => unreachable!(),
        }
    };
}

/// The kernel that bins samples with `B`, and adds their weights to the output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Weighted<B: Binner> {
    samples: Hole<B::Sample>,
    len: Length,
    weights: Weights,
    /// A power of two, or 0 if not even one fits.
    copies: u32,
    /// The bin of the output that is the binner's 0.
    first_bin: u32,
    binner: B,
}

impl<B: Binner> Kernel for Weighted<B> {
    const BOUNDS: Bounds = Bounds { threads: WARPS * LANES, blocks: 2 };
    const HOLES: Holes = Holes::Filtered;
    type Shared = Shared<u64>;

    fn carve(&self, carver: &mut SharedCarver) -> Shared<u64> {
        carver.take(self.sums() * self.copies)
    }

    fn run(&self, table: Shared<u64>) {
        strided(thread::index(), table.len(), thread::block_size())
            .for_each(|word| table.set(word, 0));
        thread::barrier();

        let (samples, warps) =
            (self.samples.part(0, self.len.resolve()), u64::from(thread::grid_size() * WARPS));
        for index in
            strided((thread::block_index() * WARPS + warp::index()).into(), u64::MAX, warps)
        {
            thread::keep_rolled();
            let Some(tile) = WarpTile::<Own>::of(&samples, index) else { break };
            // There are enough warps to hide the loads. A prefetch of the next tile, or of the next weight, costs a fifth more time.
            let (items, kept) = block::load_kept(&samples, &tile);
            let bins = items.map(|sample| {
                self.binner.slot(sample).and_then(|slot| self.binner.bin(slot)).unwrap_or(NO_BIN)
            });
            let counted = tile.trim(kept);
            for weight in 0..self.weights.count {
                thread::keep_rolled();
                let values = with_weight!(weight, self.weights.rows(weight, samples.items()), input => block::load(&input, &tile));
                self.add(table, weight, (&bins, counted), &values);
            }
        }
        thread::barrier();
        self.drain(table);
    }
}

impl<B: Binner> Weighted<B> {
    fn sums(&self) -> u32 {
        self.binner.bins() * self.weights.count
    }

    fn plus(&self, left: u64, right: u64) -> u64 {
        match self.weights.is_float {
            true => (f64::from_bits(left) + f64::from_bits(right)).to_bits(),
            false => left.wrapping_add(right),
        }
    }

    #[inline(always)]
    fn add(
        &self,
        table: Shared<u64>,
        weight: u32,
        (bins, counted): (&Items<u32, Own>, Flags),
        values: &Items<u64, Own>,
    ) {
        let own_copy = weight * self.binner.bins() * self.copies
            + (thread::index() & self.copies.wrapping_sub(1));
        let mut queue: [_; OWN] = core::array::from_fn(|place| {
            let (v, i) = (place as u32 / Own::WIDTH, place as u32 % Own::WIDTH);
            (
                if counted.get(v, i) { bins.vector(v)[i as usize] } else { NO_BIN },
                values.vector(v)[i as usize],
            )
        });
        let add = |(bin, value): (u32, u64), is_float| {
            table.add(
                if bin == NO_BIN { u32::MAX } else { own_copy + bin * self.copies },
                value,
                is_float,
            )
        };
        match (self.copies >= LANES, self.weights.is_float) {
            (true, true) => (0..OWN).for_each(|i| add(queue[i], true)),
            (true, false) => (0..OWN).for_each(|i| add(queue[i], false)),
            // Lanes that share a copy would take turns at a frequent bin. The queue moves up so that one copy of that serves it all.
            (false, is_float) => {
                for _ in 0..math::opaque(OWN as u32) {
                    thread::keep_rolled();
                    let own = (Some(queue[0].0).filter(|&bin| bin != NO_BIN), queue[0].1);
                    match warp::combine_frequent(own, 0, |left, right| self.plus(left, right)) {
                        Some((bin, value)) if self.copies == 0 => {
                            self.add_to_output(weight, bin, value)
                        }
                        own => own.into_iter().for_each(|own| add(own, is_float)),
                    }
                    (1..OWN).for_each(|i| queue[i - 1] = queue[i]);
                }
            }
        }
    }

    /// Each thread takes up to 32 copies of one sum.
    fn drain(&self, table: Shared<u64>) {
        let (own, bins) = (self.copies.min(LANES), self.binner.bins());
        for first in strided(thread::index() * own, table.len(), thread::block_size() * own) {
            // Each lane starts at another copy, and so another bank.
            let copies = (0..own).map(|i| table.nearest(first + ((warp::lane() + i) & (own - 1))));
            let (sum, total) = (
                first >> self.copies.trailing_zeros(),
                copies.fold(0, |total, part| self.plus(total, part)),
            );
            if total != 0 {
                self.add_to_output(sum / bins, sum % bins, total);
            }
        }
    }

    #[inline(always)]
    fn add_to_output(&self, weight: u32, bin: u32, value: u64) {
        let Weights { sums, bins, is_float, .. } = self.weights;
        let index = u64::from(weight) * u64::from(bins) + u64::from(self.first_bin + bin);
        match is_float {
            true => sums.cast().add_at_once(index, f64::from_bits(value)),
            false => sums.add_at_once(index, value),
        };
    }

    /// The launch that adds to the sums. The samples and each weight have `len` items.
    pub fn launch(
        limits: &Limits,
        (samples, len): (Hole<B::Sample>, Length),
        (binner, first_bin): (B, u32),
        weights: Weights,
    ) -> Launch<Self> {
        let mut kernel = Self { samples, len, weights, copies: 0, first_bin, binner };
        let (sums, parts) =
            (u64::from(kernel.sums().max(1)), len.most().div_ceil((WARPS * Own::ITEMS).into()));
        // Two blocks share a multiprocessor, unless one copy takes more than half of its memory.
        let fitting = |bytes: u32| u64::from(bytes) / 8 / sums;
        let fit = Some(fitting(limits.shared_bytes / 2 - (1 << 10)))
            .filter(|&copies| copies > 0)
            .unwrap_or(fitting(limits.shared_bytes));
        let samples = len.most() / parts.clamp(1, (2 * limits.multiprocessors).into());
        let paying = (samples / SAMPLES_OF_SUM).div_ceil(binner.bins().max(1).into());
        kernel.copies = fit
            .min(paying)
            .min(Self::BOUNDS.threads.into())
            .checked_ilog2()
            .map_or(0, |doublings| 1 << doublings);
        let shared_bytes = SharedCarver::bytes(WARPS, |carver| kernel.carve(carver));
        Launch::new(kernel, limits.striding_blocks::<Self>(parts, WARPS, shared_bytes), WARPS)
    }
}

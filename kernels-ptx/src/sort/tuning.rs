//! The sizes of a sort's tiles, its temp storage and its launch.

use super::pass::BATCH_ROWS;
use super::plan::{FEWEST_SAVED_PASSES, Plan, Step};
use super::{Finding, RadixSort};
use crate::arch::thread;
use crate::block::{self, RADIX};
use crate::grid::{DigitStates, Phases};
use crate::launch::{Launch, Limits};
use crate::memory::{Buffers, Payload, Pieces, Span, SpanMut, Temp};
use crate::number::{Number, WordOf};
use crate::ops::{KeyOrder, SortOrder};
use crate::tile::{Aligned, Length};
use crate::warp::LANES;

pub(super) const THREADS: u32 = block::Sorted::THREADS;
const WARPS: u32 = THREADS / LANES;

/// The shared memory of a pass or a finish, beside what it takes for each item.
const FIXED_BYTES: u32 = WARPS * RADIX * 4 + (1 << 10);

/// A pass has this much more.
const PASS_BYTES: u32 = block::Scatter::BYTES + 8 * RADIX;

/// The finish prefetches all tiles of a task but the first. With more, one slow task could hold up the rest.
const MOST_BOUNDS_OF_TASK: u32 = 64;

/// What the device needs in order to cut up a length that only it knows.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Sizes {
    /// The most rows of a warp in a pass.
    pub(super) rows: u32,
    /// The blocks that run at once.
    resident: u32,
    multiprocessors: u32,
    /// The most items in a tile of the finish.
    pub(super) capacity: u32,
    /// Of each counter of a digit, a power of two up to 32. With one for each lane no two lanes share a bank.
    pub(super) copies: u32,
    /// The tile that a block prefetches in a pass, counted from its own. Much further, or with values, the output would
    /// push the lines out of L2 before they are used.
    pub(super) prefetch_ahead: u32,
}

/// The tiles of a pass.
pub(super) struct Tiling {
    pub(super) tiles: u32,
    /// The places of each warp.
    share: u32,
}

impl Sizes {
    fn new<K: Number>(limits: &Limits, len: u64, pieces: Pieces) -> Self {
        // Two blocks to a multiprocessor, so that one loads while the other ranks, unless the tiles would be tiny.
        let blocks = if limits.shared_bytes < 128 << 10 { 1 } else { 2 };
        let (bytes, digits) = ((limits.shared_bytes + 1024) / blocks - 1024, size_of::<K>() as u32);
        let (room, resident) = (bytes - FIXED_BYTES, blocks * limits.multiprocessors);
        let (most_rows, item_bytes) = match pieces.count {
            0 => (RadixSort::<K, false>::ROWS, digits),
            _ => (RadixSort::<K, true>::ROWS, digits.max(pieces.width) + 1),
        };
        let finished_rows = room / block::Sort::<WordOf<K>>::item_bytes(pieces.width) / THREADS;
        // Copies pay off only when a block counts many keys for each that it clears and drains. With fewer than one for
        // each pair of lanes, as many meet in a bank as with a single one.
        let fitting = (bytes * 3 / 4 / (4 * digits * RADIX)).min(LANES);
        let copies = (len / u64::from(resident * 16 * RADIX)).clamp(1, fitting.into()) as u32;
        Self {
            rows: ((room - PASS_BYTES) / (item_bytes * THREADS) / BATCH_ROWS * BATCH_ROWS)
                .min(most_rows),
            resident,
            multiprocessors: limits.multiprocessors,
            capacity: finished_rows.min(block::Sort::<WordOf<K>>::ROWS) * THREADS,
            copies: if copies < LANES / 2 { 1 } else { 1 << copies.ilog2() },
            prefetch_ahead: resident.div_ceil(6),
        }
    }

    /// Whether one tile of the finish takes all of `len`.
    pub(super) fn is_short(&self, len: u64) -> bool {
        len <= self.capacity.into()
    }

    /// Up to this length one pass would do for even keys, and for that the histogram is exact.
    pub(super) fn is_sampled(&self, len: u64) -> bool {
        len >= (self.multiprocessors * 2 * self.most_in_group()).into()
    }

    /// A short input is spread over the multiprocessors. A longer one takes whole waves of tiles.
    pub(super) fn tiling(&self, len: u64) -> Tiling {
        let rows = len.div_ceil(THREADS.into()) as u32;
        let tiles = match rows.div_ceil(self.rows) {
            tiles if tiles <= self.multiprocessors => self.multiprocessors,
            tiles => tiles.next_multiple_of(self.resident),
        };
        let rows_of_tile = rows.div_ceil(tiles).next_multiple_of(BATCH_ROWS).max(BATCH_ROWS);
        Tiling { tiles: rows.div_ceil(rows_of_tile), share: rows_of_tile * LANES }
    }

    /// An upper bound on the tiles of any length up to `len`.
    fn most_tiles(&self, len: u64) -> u64 {
        let tiles = |rows: u32| len.div_ceil((rows * THREADS).into());
        tiles(BATCH_ROWS).min(tiles(self.rows) + u64::from(self.resident))
    }

    /// Bounds are at most this far apart, before each moves on to the next group.
    fn most_spacing(&self) -> u32 {
        self.capacity - self.most_in_group()
    }

    /// The spacing of the bounds in `len`, and the index of the last.
    fn bounds(&self, len: u64, blocks: u32) -> (u32, u32) {
        let Ok(len) = u32::try_from(len) else {
            // This spares a division of 64 bits.
            let shift = self.most_spacing().ilog2();
            return (1 << shift, ((len - 1) >> shift) as u32 + 1);
        };
        // Each block gets the same number.
        let of_block = len.div_ceil(blocks);
        let spacing = of_block.div_ceil(of_block.div_ceil(self.most_spacing()));
        (spacing, len.div_ceil(spacing))
    }

    pub(super) fn most_in_group(&self) -> u32 {
        self.capacity / 4 * 3
    }
}

impl<K: Number, const PAIRS: bool> RadixSort<K, PAIRS> {
    /// Gives the step of `plan` its tasks.
    #[inline(always)]
    pub(super) fn share_out(&self, mut plan: Plan) -> Plan {
        let (sizes, len, blocks) = (&self.sizes, plan.len, thread::grid_size());
        if plan.is_at(Step::Pass) {
            // Each later pass has the tiles of the one before.
            if plan.digit() == plan.first_digit() {
                Tiling { tiles: plan.tasks, share: plan.stride } = sizes.tiling(len);
            }
        } else if plan.is_at(Step::Count) {
            // Each task ends with an atomic for each counter, and those queue up.
            let warp_tiles = len.div_ceil(Aligned::<Span<K>>::WARP_TILE_ITEMS).min(1 << 20) as u32;
            let (wanted, samples) =
                ((warp_tiles / 4).min(64).max(warp_tiles / WARPS), self.samples(len));
            plan.tasks = wanted.min(blocks.saturating_sub(samples)).max(1) + samples;
        } else if plan.is_at(Step::Bounds) {
            (plan.tasks, (plan.stride, plan.bounds)) = (blocks, sizes.bounds(len, blocks));
        } else if plan.is_at(Step::Finish) && plan.passes == 0 {
            (plan.tasks, plan.stride) = (1, 1);
        } else if plan.is_at(Step::Finish) {
            plan.tasks = plan.bounds.div_ceil(MOST_BOUNDS_OF_TASK).next_multiple_of(blocks);
            plan.stride = plan.bounds.div_ceil(plan.tasks);
        } else {
            plan.tasks = blocks;
        }
        plan
    }
}

/// One sort.
#[derive(Clone, Copy, Debug)]
pub struct Request<K: Number> {
    /// The keys. They may be the output too.
    pub keys: Span<K>,
    /// Where they go, if they are wanted.
    pub output: Option<SpanMut<K>>,
    /// The values. Unless the sort [is short](Self::is_short), each is at most one piece.
    pub payload: Payload,
    /// How many of each count.
    pub len: Length,
    /// The order.
    pub order: SortOrder,
    /// The first bit that is compared, and the one after the last.
    pub bits: (u32, u32),
}

impl<K: Number> Request<K> {
    /// Whether one block sorts `len` keys with values of these `pieces`.
    pub fn is_short(limits: &Limits, len: u64, pieces: Pieces) -> bool {
        Sizes::new::<K>(limits, len, pieces).is_short(len)
    }

    /// Takes the temp storage of the sort, and gives its launch. What it takes never shrinks as the length grows.
    pub fn launch<const PAIRS: bool>(
        &self,
        limits: &Limits,
        temp: &mut Temp,
    ) -> Launch<RadixSort<K, PAIRS>> {
        let (digits, Payload { input, output, pieces }) = (size_of::<K>() as u32, self.payload);
        let (len, mut no_temp) = (self.len.most(), Temp::borrowed(SpanMut::EMPTY));
        let sizes = Sizes::new::<K>(limits, len, pieces);
        let (temp, blocks) = match sizes.is_short(len) {
            true => (&mut no_temp, 1),
            // While there is a multiprocessor for each tile, a second block on one would only draw them unevenly.
            false if len <= (limits.multiprocessors * sizes.rows * THREADS).into() => {
                (temp, limits.multiprocessors.min(len.div_ceil(1024) as u32))
            }
            false => (temp, sizes.resident),
        };
        assert!(sizes.is_short(len) || pieces.count == PAIRS.into());

        // The scratch that must be zero comes first, to keep its fill short.
        let (phases, findings) =
            (Phases::new(temp), temp.zeroed((digits + Finding::OversizedGroup as u32 + 1).into()));
        let counts = temp.zeroed((digits * RADIX).into());
        let bounds = (len >> sizes.most_spacing().ilog2()) + 2 * u64::from(blocks) + 2;
        let kernel = RadixSort {
            keys: Buffers {
                input: self.keys,
                output: self.output.unwrap_or_else(|| temp.scratch(len)),
                spare: temp.scratch(len),
            },
            values: Buffers { input, output, spare: temp.scratch(len * u64::from(pieces.bytes())) },
            pieces,
            len: self.len,
            order: KeyOrder::over(self.bits.0..self.bits.1, self.order),
            first_bit: self.bits.0,
            wants_keys: self.output.is_some(),
            sizes,
            phases,
            counts,
            findings,
            bounds: temp.scratch(if digits > FEWEST_SAVED_PASSES { bounds } else { 0 }),
            states: DigitStates::new(temp, sizes.most_tiles(len)),
        };
        Launch::new(kernel, blocks, WARPS)
    }
}

//! The sizes of a sort's tiles, its temp storage and its launches.

use super::passes::BATCH_ROWS;
use super::plan::FEWEST_SAVED_PASSES;
use super::{Count, Finish, Job, Passes};
use crate::block::{self, RADIX};
use crate::grid::{Arrivals, DigitStates, Phases};
use crate::launch::{Launch, Limits};
use crate::memory::{Buffers, Payload, Pieces, Span, SpanMut, Temp};
use crate::number::{Number, WordOf};
use crate::ops::{Direction, KeyOrder, SortOrder};
use crate::tile::{Aligned, Length};
use crate::warp::LANES;

pub(super) const THREADS: u32 = 512;
const WARPS: u32 = THREADS / LANES;

/// The shared memory of a pass or a finish, beside what it takes for each item.
const FIXED_BYTES: u32 = WARPS * RADIX * 4 + (3 << 10);

/// The most items that a block sorts in shared memory. More would make the bins of that sort too full.
const MOST_CAPACITY: u32 = 20 * THREADS;

/// What the device needs in order to cut up a length that only it knows.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Sizes {
    /// The most rows of a warp in a pass.
    pub(super) rows: u32,
    /// The blocks of a pass that run at once.
    resident: u32,
    multiprocessors: u32,
    /// The most items in a tile of the finish.
    pub(super) capacity: u32,
}

/// The tiles of a pass.
pub(super) struct Tiling {
    pub(super) tiles: u32,
    /// The places of each warp.
    pub(super) share: u32,
}

impl Sizes {
    fn new<K: Number>(limits: &Limits, pieces: Pieces) -> Self {
        // Two blocks to a multiprocessor, so that one loads while the other ranks, unless the tiles would be tiny.
        let blocks = if limits.shared_bytes < 128 << 10 { 1 } else { 2 };
        let room = (limits.shared_bytes + 1024) / blocks - 1024 - FIXED_BYTES;
        let (most_rows, item_bytes) = match pieces.count {
            0 => (Passes::<K, false>::ROWS, Job::<K>::DIGITS),
            _ => (Passes::<K, true>::ROWS, Job::<K>::DIGITS.max(pieces.width) + 1),
        };
        let capacity =
            room / block::Sort::<WordOf<K>>::item_bytes(pieces.width) / THREADS * THREADS;
        Self {
            rows: (room / (item_bytes * THREADS) / BATCH_ROWS * BATCH_ROWS).min(most_rows),
            resident: blocks * limits.multiprocessors,
            multiprocessors: limits.multiprocessors,
            capacity: capacity.min(MOST_CAPACITY),
        }
    }

    /// Whether one tile of the finish takes all of `len`.
    fn is_short(&self, len: u64) -> bool {
        len <= self.capacity.into()
    }

    /// A short input is spread over the multiprocessors. A longer one takes whole waves of tiles.
    pub(super) fn tiling(&self, len: u64) -> Tiling {
        let (rows, most) = (len.div_ceil(THREADS.into()), u64::from(self.rows));
        let tiles = match rows.div_ceil(most) as u32 {
            tiles if tiles <= self.multiprocessors => self.multiprocessors,
            tiles => tiles.next_multiple_of(self.resident),
        };
        let rows_of_tile =
            (rows.div_ceil(tiles.into()) as u32).next_multiple_of(BATCH_ROWS).max(BATCH_ROWS);
        Tiling { tiles: rows.div_ceil(rows_of_tile.into()) as u32, share: rows_of_tile * LANES }
    }

    /// An upper bound on the tiles of any length up to `len`.
    fn most_tiles(&self, len: u64) -> u64 {
        let tiles = |rows: u32| len.div_ceil((rows * THREADS).into());
        tiles(BATCH_ROWS).min(tiles(self.rows) + u64::from(self.resident))
    }

    /// Tiles of the finish begin this far apart, or at the next group after that.
    pub(super) fn spacing(&self) -> u32 {
        self.capacity - self.most_in_group()
    }

    pub(super) fn most_in_group(&self) -> u32 {
        self.capacity / 5 * 3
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

/// The launches of a sort, in order.
pub struct Launches<K: Number, const PAIRS: bool> {
    /// None for a short input.
    pub count: Option<Launch<Count<K>>>,
    /// None for a short input, and just the first for keys that are too short to leave groups.
    pub passes: [Option<Launch<Passes<K, PAIRS>>>; 2],
    /// The last.
    pub finish: Launch<Finish<K>>,
}

impl<K: Number> Request<K> {
    const MAY_GROUP: bool = Job::<K>::DIGITS > FEWEST_SAVED_PASSES;

    /// Whether one launch sorts `len` keys with values of these `pieces`.
    pub fn is_short(limits: &Limits, len: u64, pieces: Pieces) -> bool {
        Sizes::new::<K>(limits, pieces).is_short(len)
    }

    /// The job, and the kernel that counts for it. The scratch that must be zero comes first, to keep its fill short.
    fn count(
        &self,
        limits: &Limits,
        temp: &mut Temp,
        sizes: Sizes,
        moved: u64,
    ) -> (Count<K>, [Phases; 2]) {
        let (digits, len, Payload { input, output, pieces }) =
            (Job::<K>::DIGITS, self.len.most(), self.payload);
        let (findings, arrivals, phases) = (
            temp.zeroed((digits + 2).into()),
            Arrivals::new(temp),
            [(); 2].map(|()| Phases::new(temp)),
        );
        let (overflows, starts) = (temp.zeroed(1), temp.zeroed((digits * RADIX).into()));
        let job = Job {
            keys: Buffers {
                input: self.keys,
                output: self.output.unwrap_or_else(|| temp.scratch(moved)),
                spare: temp.scratch(moved),
            },
            values: Buffers {
                input,
                output,
                spare: temp.scratch(moved * u64::from(pieces.bytes())),
            },
            pieces,
            len: self.len,
            order: KeyOrder::over(self.bits.0..self.bits.1, self.order),
            first_bit: self.bits.0,
            wants_keys: self.output.is_some(),
            sizes,
            starts,
            plan: temp.scratch(1),
            overflows,
            bounds: temp.scratch(if Self::MAY_GROUP {
                moved.div_ceil(sizes.spacing().into()) + 1
            } else {
                0
            }),
            states: DigitStates::new(temp, sizes.most_tiles(moved)),
        };
        // Copies pay off only when a block counts many keys for each that it clears and drains.
        let fitting = (limits.shared_bytes * 3 / 4 / (4 * digits * RADIX)).min(LANES);
        let worthwhile = len / u64::from(limits.multiprocessors * 4 * RADIX);
        let copies = 1 << worthwhile.clamp(1, fitting.into()).ilog2();
        // Up to there, one pass would do for even keys, and for that the histogram is exact.
        let sampled_from = if Self::MAY_GROUP {
            u64::from(limits.multiprocessors * 2 * sizes.most_in_group())
        } else {
            u64::MAX
        };
        (Count { job, findings, arrivals, copies, sampled_from }, phases)
    }

    fn count_launch(&self, limits: &Limits, kernel: Count<K>) -> Launch<Count<K>> {
        let warp_tiles = self.len.most().div_ceil(Aligned::<Span<K>>::WARP_TILE_ITEMS);
        let warps = warp_tiles.div_ceil(limits.multiprocessors.into()).clamp(8, 32);
        Launch::new(
            kernel,
            warp_tiles.div_ceil(warps).clamp(1, limits.multiprocessors.into()) as u32,
            warps as u32,
        )
    }

    /// Takes the temp storage of the sort. What it takes never shrinks as the length grows.
    pub fn launches<const PAIRS: bool>(
        &self,
        limits: &Limits,
        temp: &mut Temp,
    ) -> Launches<K, PAIRS> {
        let (len, pieces) = (self.len.most(), self.payload.pieces);
        let sizes = Sizes::new::<K>(limits, pieces);
        if sizes.is_short(len) {
            let job = self.count(limits, &mut Temp::borrowed(SpanMut::EMPTY), sizes, 0).0.job;
            let finish = Launch::new(Finish { job, capacity: len as u32 }, 1, WARPS);
            return Launches { count: None, passes: [None, None], finish };
        }

        assert!(pieces.count == PAIRS.into());
        let (count, phases) = self.count(limits, temp, sizes, len);
        let (job, blocks) = (count.job, sizes.most_tiles(len).min(sizes.resident.into()) as u32);
        let passes = |is_retry: bool| {
            Launch::new(
                Passes { job, phases: phases[usize::from(is_retry)], is_retry },
                blocks,
                WARPS,
            )
        };
        let tiles = len.div_ceil(sizes.spacing().into()).min(sizes.resident.into()) as u32;
        Launches {
            count: Some(self.count_launch(limits, count)),
            passes: [Some(passes(false)), Self::MAY_GROUP.then(|| passes(true))],
            finish: Launch::new(Finish { job, capacity: sizes.capacity }, tiles, WARPS),
        }
    }

    /// A launch that only counts keys of one digit, and where it leaves the starts of their values in ascending order.
    pub fn tally(
        limits: &Limits,
        temp: &mut Temp,
        keys: Span<K>,
        len: Length,
    ) -> (Launch<Count<K>>, Span<u64>) {
        let (payload, order) = (Payload::NONE, Direction::Ascending.into());
        let request = Self { keys, output: None, payload, len, order, bits: (0, 8) };
        let count = request
            .count(
                limits,
                temp,
                Sizes { capacity: 0, ..Sizes::new::<K>(limits, payload.pieces) },
                0,
            )
            .0;
        (request.count_launch(limits, count), count.job.starts.span())
    }
}

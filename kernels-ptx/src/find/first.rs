//! The index of the first item that passes a predicate.
//!
//! The warps move through the input together, and each stops once the answer so far lies behind it.

use crate::arch::{atomic, thread};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, SpanMut, strided};
use crate::ops::Predicate;
use crate::tile::{Aligned, Counted, Source};
use crate::warp::{self, LANES};

const WARPS: u32 = 8;

/// The kernel that finds the first item of `I` that passes `P`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct First<I, P> {
    input: Counted<I>,
    /// It starts as all ones.
    index: SpanMut<u64>,
    predicate: P,
}

impl<I: Source, P: Predicate<I::Item>> Kernel for First<I, P> {
    const BOUNDS: Bounds =
        Bounds { threads: WARPS * LANES, blocks: if size_of::<I::Item>() <= 16 { 4 } else { 1 } };
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        assert!(self.index.len() != 0);
        let (input, lane) = (Aligned::new(self.input.resolve()), u64::from(warp::lane()));
        let (own, warps) =
            (thread::block_index() * WARPS + warp::index(), thread::grid_size() * WARPS);
        if own == 0 {
            for (end, start) in [(input.head, 0), (input.tail, input.tail_start())] {
                self.report(if end.get(lane).is_some_and(|item| self.predicate.test(item)) {
                    start + lane
                } else {
                    u64::MAX
                });
            }
        }
        for tile in strided(own.into(), input.warp_tiles(), warps.into()) {
            let Some(loaded) = input.load(tile) else { break };
            // SAFETY: the word exists.
            let (so_far, mut found) = (unsafe { atomic::load(self.index.address()) }, u64::MAX);
            for v in (0..Aligned::<I>::VECTORS).rev() {
                loaded.with_vector(v, |items, first| {
                    let passing = (0..items.len()).fold(0_u32, |bits, i| {
                        bits | u32::from(self.predicate.test(items[i])) << i
                    });
                    found = if passing == 0 {
                        found
                    } else {
                        first + u64::from(passing.trailing_zeros())
                    };
                });
            }
            if warp::ballot(
                found.min(so_far) < (tile + 1) * Aligned::<I>::WARP_TILE_ITEMS || found != u64::MAX,
            ) != 0
            {
                return self.report(if found < so_far { found } else { u64::MAX });
            }
        }
    }
}

impl<I: Source, P: Predicate<I::Item>> First<I, P> {
    /// Lowers the answer to the least index that a lane has `found`.
    fn report(&self, found: u64) {
        let least = warp::reduce(Some(found), LANES, Some(u64::MAX), u64::min);
        if let Some(index) = least.filter(|&index| index != u64::MAX) {
            // SAFETY: `run` checked that the word exists.
            unsafe { atomic::min_u64(self.index.address(), index) }
        }
    }

    /// The launch that lowers `index`, which must be all ones by then.
    pub fn launch(
        limits: &Limits,
        input: Counted<I>,
        predicate: P,
        index: SpanMut<u64>,
    ) -> Launch<Self> {
        let parts = input.source.items().div_ceil(Aligned::<I>::WARP_TILE_ITEMS * u64::from(WARPS));
        Launch::new(
            Self { input, index, predicate },
            limits.striding_blocks::<Self>(parts, WARPS, 0),
            WARPS,
        )
    }
}

//! Ranges lie anywhere, so where each is on the path follows from the lengths of all before it.

use super::Segments;
use crate::arch::thread;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, SpanMut, Temp, strided};
use crate::warp::{self, LANES};

const WARPS: u32 = 8;

/// The kernel that counts the items of each batch of ranges. An exclusive sum then makes those counts the batches' starts.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Measure {
    segments: Segments,
    starts: SpanMut<u64>,
}

impl Kernel for Measure {
    const BOUNDS: Bounds = Bounds { threads: WARPS * LANES, blocks: 4 };
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        let segments = self.segments.resolve();
        let (own, warps) =
            (thread::block_index() * WARPS + warp::index(), thread::grid_size() * WARPS);
        for batch in strided(own.into(), self.starts.len(), warps.into()) {
            let segment = batch * u64::from(LANES) + u64::from(warp::lane());
            let (_, len) = segments.extent(segment);
            if let Some(items) = warp::reduce(Some(len), LANES, Some(0), u64::wrapping_add) {
                self.starts.set(batch, items);
            }
        }
    }
}

impl Measure {
    /// Room for the starts of so many `ranges`.
    pub fn take(temp: &mut Temp, ranges: u64) -> SpanMut<u64> {
        temp.scratch(Self::starts(ranges))
    }

    /// How many that is.
    pub fn starts(ranges: u64) -> u64 {
        ranges.div_ceil(LANES.into()) + 1
    }

    /// If the `segments` need it, gives them room for their starts, and returns that and the launch that counts into it.
    pub fn launch(
        limits: &Limits,
        temp: &mut Temp,
        segments: &mut Segments,
    ) -> Option<(SpanMut<u64>, Launch<Self>)> {
        let starts = segments.are_measured().then(|| Self::take(temp, segments.most))?;
        segments.starts = starts.span();
        let blocks = limits.striding_blocks::<Self>(starts.len().div_ceil(WARPS.into()), WARPS, 0);
        Some((starts, Launch::new(Self { segments: *segments, starts }, blocks, WARPS)))
    }
}

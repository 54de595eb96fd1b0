//! Top-k for a large k: the first of each segment once an argsort has ordered them all.

use super::Winners;
use crate::arch::thread;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{IndexSpan, SharedCarver, Span, strided};
use crate::number::Number;
use crate::segments::Segments;
use crate::warp::LANES;

const THREADS: u32 = 256;

/// The kernel that writes the first k keys `K` of each segment, and their indices.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Take<K> {
    keys: Span<K>,
    segments: Segments,
    order: IndexSpan,
    winners: Winners<K>,
}

impl<K: Number> Kernel for Take<K> {
    const BOUNDS: Bounds = Bounds { threads: THREADS, blocks: 6 };
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        let (segments, k) = (self.segments.resolve(), self.winners.k.max(1));
        let own = thread::block_index() * THREADS + thread::index();
        for place in strided(own.into(), segments.len * k, (thread::grid_size() * THREADS).into()) {
            let ((first, len), rank) = (segments.extent(place / k), place % k);
            let index = if rank < len { self.order.nearest(first + rank) } else { u64::MAX };
            self.winners.set(place, self.keys.part(first, len), index);
        }
    }
}

impl<K: Number> Take<K> {
    pub(super) fn launch(
        limits: &Limits,
        (keys, segments): (Span<K>, Segments),
        order: IndexSpan,
        winners: Winners<K>,
    ) -> Launch<Self> {
        let blocks = limits.striding_blocks::<Self>(
            winners.values.len().div_ceil(THREADS.into()),
            THREADS / LANES,
            0,
        );
        Launch::new(Self { keys, segments, order, winners }, blocks, THREADS / LANES)
    }
}

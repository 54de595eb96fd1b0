//! An exclusive scan of the warps' aggregates, into which a look-back can put the prefix of the whole tile.

use crate::arch::thread;
use crate::memory::{Shared, SharedCarver};
use crate::ops::Reducer;
use crate::warp::{self, Aggregate, LANES};
use bytemuck::Pod;

/// The shared memory of a block-wide scan. A barrier must come before it is used again.
#[derive(Clone, Copy)]
pub struct Scan<T> {
    values: Shared<T>,
    heads: Shared<u32>,
    is_segmented: bool,
}

impl<T: Pod> Scan<T> {
    /// Unless it `is_segmented`, no aggregate has a head, and the operator must take any operands.
    pub(crate) fn new(carver: &mut SharedCarver, is_segmented: bool) -> Self {
        // A constant length spares each access its check, but for large items it would take too much room.
        let values = if size_of::<T>() <= 16 { carver.take(LANES) } else { carver.take_by_warp() };
        Self { values, heads: carver.take(LANES), is_segmented }
    }

    /// What comes before this warp, given lane 0's `aggregate` of each. Warp 0 calls `tile_prefix` with that of
    /// the tile. Where that gives nothing, what warp 0 gets is meaningless.
    pub(crate) fn exclusive_prefix(
        self,
        aggregate: Aggregate<T>,
        op: &impl Reducer<T>,
        tile_prefix: impl FnOnce(Aggregate<T>) -> Option<T>,
    ) -> T {
        self.put(aggregate);
        thread::barrier();
        if warp::index() == 0 {
            self.scan(op, tile_prefix);
        }
        thread::barrier();
        self.get()
    }

    /// The first of the three steps of [`Self::exclusive_prefix`], for a kernel that runs two scans between the
    /// same barriers.
    pub(crate) fn put(self, aggregate: Aggregate<T>) {
        if warp::lane() == 0 {
            self.values.set(warp::index(), aggregate.value);
            if self.is_segmented {
                self.heads.set(warp::index(), aggregate.has_head.into());
            }
        }
    }

    /// The second step, which any one warp takes.
    pub(crate) fn scan(
        self,
        op: &impl Reducer<T>,
        tile_prefix: impl FnOnce(Aggregate<T>) -> Option<T>,
    ) {
        let (lane, last) = (warp::lane(), warp::count() - 1);
        let in_block = u32::MAX >> (LANES - 1 - last);
        // A lane with no warp repeats the last one, and is a segment of its own.
        let value = self.values.nearest(lane.min(last));
        let heads = if self.is_segmented {
            warp::ballot(self.heads.nearest(lane.min(last)) != 0)
        } else {
            0
        };
        let through =
            warp::segmented_scan(value, if self.is_segmented { heads | !in_block } else { 0 }, op);

        let value = warp::broadcast(through.value, last);
        let prefix = tile_prefix(Aggregate { value, has_head: heads != 0 });
        // Each lane is about to overwrite the slot that its neighbour read.
        warp::sync();
        if lane < last {
            self.values
                .set(lane + 1, prefix.map_or(through.value, |prefix| through.after(prefix, op)));
        } else if lane == last {
            self.values.set(0, prefix.unwrap_or(T::zeroed()));
        }
    }

    /// The third step.
    pub(crate) fn get(self) -> T {
        self.values.nearest(warp::index())
    }
}

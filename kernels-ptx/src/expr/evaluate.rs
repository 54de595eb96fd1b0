//! The kernel of `evaluate`.

use crate::arch::thread;
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, strided};
use crate::tile::{Aligned, Counted, Hole, Shape, ShapeOf, Source};
use crate::warp::{self, LANES};
use bytemuck::Pod;

const THREADS: u32 = 256;

/// Reads each row exactly once, and drops it: the code in its hole does the storing too. `T` has the size of the widest column or
/// output, so that each of those takes at most one access for a vector.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Evaluate<T>(Counted<Hole<T>>);

impl<T: Pod> Kernel for Evaluate<T> {
    const BOUNDS: Bounds = Bounds { threads: THREADS, blocks: 8 };
    const HOLES: Holes = Holes::Whole;
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        let rows = Aligned::new(self.0.resolve());
        let own =
            u64::from(thread::block_index()) * u64::from(THREADS) + u64::from(thread::index());
        for index in
            strided(own, rows.vectors(), u64::from(thread::grid_size()) * u64::from(THREADS))
        {
            thread::keep_rolled();
            rows.vector(index);
        }
        if thread::block_index() == 0 && warp::index() == 0 {
            rows.ragged_item();
        }
    }
}

impl<T: Pod> Evaluate<T> {
    /// The launch that visits these `rows`.
    pub fn launch(limits: &Limits, rows: Counted<Hole<T>>) -> Launch<Self> {
        let blocks = rows.source.items().div_ceil((THREADS * ShapeOf::<T>::WIDTH).into()).max(1);
        Launch::new(Self(rows), limits.capped(blocks as u32, rows.has_count()), THREADS / LANES)
    }
}

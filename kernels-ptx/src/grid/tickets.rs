//! Lets a small grid work through any number of tiles.
//!
//! The grid of an input whose length is on the device is [capped](Limits::capped).
//! If the tiles turn out to be more than its blocks, each block draws them
//! from a counter. Every earlier tile then belongs to a block that is running, as a look-back needs.

use super::{Tile, TileStates, Tiling};
use crate::arch::{atomic, math, thread};
use crate::launch::Limits;
use crate::memory::Shared;
use crate::tile::Shape;
use bytemuck::Pod;

impl Tiling {
    /// The tiling of a launch over up to `tiles`, and its blocks.
    pub(crate) fn grid(self, limits: &Limits, tiles: u32, is_counted: bool) -> (Self, u32) {
        let blocks = limits.capped(tiles, is_counted);
        (Self { is_capped: blocks < tiles, ..self }, blocks)
    }
}

impl<T: Pod, const COUNTS: bool> TileStates<T, COUNTS> {
    /// Has the block `work` on each of its tiles of the `inputs`, which come with their length. `work` must have a barrier.
    /// There is one between any two calls as well.
    ///
    /// # Safety
    ///
    /// The call must be all that its kernel does.
    #[inline(always)]
    pub(crate) unsafe fn each_tile<S: Shape, I>(
        &self,
        tiling: Tiling,
        drawn: Shared<u32>,
        inputs: impl Fn() -> (I, u64),
        work: impl Fn(I, Tile),
    ) {
        loop {
            let ((inputs, len), blocks) = (inputs(), thread::grid_size());
            // A branch, which most launches take past the rest of the test.
            let draws = || tiling.is_capped && tiling.has_tile::<S>(math::opaque(blocks), len);
            let mut index = thread::block_index();
            if draws() {
                if thread::index() == 0 {
                    let counter = self.ticket_counter().address;
                    // SAFETY: the counter exists.
                    let ticket = unsafe { atomic::fetch_increment_u32(counter) };
                    // Each block ends on one ticket that is past the tiles.
                    let is_last = |index| {
                        tiling.has_tile::<S>(index, len) && tiling.tile::<S>(index, len).is_last
                    };
                    if ticket.checked_sub(blocks).is_some_and(is_last) {
                        // SAFETY: as above.
                        unsafe { atomic::store_u32(counter, 0) }
                    }
                    drawn.set(0, ticket);
                }
                thread::barrier();
                index = drawn.nearest(0);
            }
            if !tiling.has_tile::<S>(index, len) {
                return;
            }
            work(inputs, tiling.tile::<S>(index, len));
            if !draws() {
                return;
            }
            // SAFETY: the caller's promise.
            unsafe { thread::next_round() }
        }
    }
}

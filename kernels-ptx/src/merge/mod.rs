//! Merge, and the merge sort and the segmented sort that are made of it.
//!
//! The output is cut into tiles. A search finds where each begins in the inputs, and a block merges it in shared memory.
//! Values follow their keys by index, so one kernel moves those of any type.
//!
//! Each tile has a block of its own, which measured faster than a grid that stays and strides over them.

mod segmented;
mod sort;
mod splits;
mod tiles;
mod tuning;

pub use segmented::{ChunkMerge, ChunkSort, SegmentedRequest};
pub use sort::MergeSort;

use crate::arch::math;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Pieces, SharedCarver, Span, SpanMut, Temp};
use crate::ops::Comparator;
use crate::tile::Length;
use bytemuck::Pod;
use core::ops::Range;
use tiles::{Items, Merger, Outputs, Runs, Shared};
use tuning::{Grid, Tuning};

/// One of the two inputs of a merge.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Side<K> {
    /// The keys.
    pub keys: Span<K>,
    /// Their values, if there are any.
    pub values: Span<u8>,
    /// How many of them count.
    pub len: Length,
}

impl<K: Pod> Runs<K> for [Items<K>; 2] {
    fn len(&self) -> u64 {
        self[0].keys.len() + self[1].keys.len()
    }

    fn group(&self, _: u32) -> Range<u64> {
        0..self.len()
    }

    #[inline(always)]
    fn run(&self, _: &Range<u64>, way: u32) -> (Items<K>, u64) {
        let [left, right] = *self;
        let run = Items {
            keys: left.keys.or(way == 0, right.keys),
            values: left.values.or(way == 0, right.values),
        };
        (run, u64::from(way) * left.keys.len())
    }
}

/// The kernel that merges keys `K` in the order `C`, with or without values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Merge<K, C, const PAIRS: bool> {
    sides: [Side<K>; 2],
    is_counted: bool,
    /// Whether this launch only searches for the splits.
    is_search: bool,
    tiles_of_block: u32,
    merger: Merger<K, C, PAIRS, 2>,
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Kernel for Merge<K, C, PAIRS> {
    const BOUNDS: Bounds = tuning::bounds::<K, PAIRS, 2>();
    type Shared = Shared<K, PAIRS, 2>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Shared::new(carver)
    }

    fn run(&self, shared: Self::Shared) {
        let Self { sides, is_counted, is_search, tiles_of_block, merger } = self;
        let work = |index: u32, next| {
            let mut lens = sides.map(|side| side.len.most());
            // A branch spares most launches a twentieth of their instructions.
            if math::opaque(u32::from(*is_counted)) != 0 {
                lens = sides.map(|side| side.len.resolve());
            }
            let runs = [0, 1].map(|side| Items {
                keys: sides[side].keys.part(0, lens[side]),
                values: sides[side].values,
            });
            let [tile, next] = [index, next].map(|index| index * tiles_of_block);
            if merger.first_of(tile) >= runs.len() {
                return false;
            } else if *is_search {
                merger.split_tiles(&runs, tile);
            } else {
                merger.merge_tile(shared, &runs, tile);
            }
            merger.first_of(next) < runs.len()
        };
        // SAFETY: the kernel does nothing else, and the length is the same for all threads.
        unsafe { shared.stride.each(work) }
    }
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Merge<K, C, PAIRS> {
    /// The temp storage of any run with at most `max_items` results.
    pub fn temp_bytes(limits: &Limits, max_items: u64) -> usize {
        Temp::bytes(|temp| Self::tuning(limits, max_items).splits(temp, max_items, 2))
    }

    fn tuning(limits: &Limits, len: u64) -> Tuning {
        // Smaller tiles reach more multiprocessors, and start sooner.
        Tuning::new::<K, PAIRS, 2>(limits, len, |_, long| long.min(4))
    }

    /// The launches that merge `sides` into outputs that have room for both.
    pub fn launches(
        limits: &Limits,
        temp: &mut Temp,
        sides: [Side<K>; 2],
        (keys, values, pieces): (SpanMut<K>, SpanMut<u8>, Pieces),
        order: C,
    ) -> impl Iterator<Item = Launch<Self>> + use<K, C, PAIRS> {
        let pieces = pieces
            .widened(sides[0].values.address() | sides[1].values.address() | values.address());
        let (len, is_counted) = (
            sides[0].len.most() + sides[1].len.most(),
            sides.iter().any(|side| side.len.is_counted()),
        );
        let tuning = Self::tuning(limits, len);
        let (splits, outputs) = (tuning.splits(temp, len, 2), Outputs { keys, values });
        let merger = Merger { tuning, splits, outputs, pieces, order };
        let launch = |is_search, Grid { blocks, warps, tiles }| {
            Launch::new(
                Self { sides, is_counted, is_search, tiles_of_block: tiles, merger },
                blocks,
                warps,
            )
        };
        let search = tuning.search_grid(limits, len, is_counted).map(|grid| launch(true, grid));
        search.into_iter().chain([launch(false, tuning.tile_grid(limits, len, is_counted))])
    }
}

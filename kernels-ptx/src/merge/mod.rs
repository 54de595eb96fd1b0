//! Merge, and the merge sort that is made of it.
//!
//! The output is cut into tiles. A block takes a few consecutive ones, finds the *split* of each, which is how many earlier
//! results come from the first input, and then merges them one by one in shared memory. Values follow their keys by index,
//! so one kernel moves those of any type.

mod sort;
mod tiles;

pub use sort::MergeSort;

use crate::arch::thread;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Pieces, SharedCarver, Span, SpanMut};
use crate::ops::Comparator;
use crate::tile::Length;
use bytemuck::Pod;
use tiles::{Columns, Items, Merger, Outputs, Pair, Shared};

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

/// The kernel that merges keys `K` in the order `C`, with or without values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Merge<K, C, const PAIRS: bool> {
    sides: [Side<K>; 2],
    keys: SpanMut<K>,
    values: SpanMut<u8>,
    merger: Merger<K, C, PAIRS>,
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Kernel for Merge<K, C, PAIRS> {
    const BOUNDS: Bounds = Merger::<K, C, PAIRS>::BOUNDS;
    type Shared = Shared<K, PAIRS>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Shared::new(carver)
    }

    fn run(&self, shared: Self::Shared) {
        let inputs = [0, 1]
            .map(|side| Items { keys: self.sides[side].keys, values: self.sides[side].values });
        let columns = Columns { inputs, outputs: Outputs { keys: self.keys, values: self.values } };
        let pair = Pair {
            starts: [0; 2],
            lens: [0, 1].map(|side| self.sides[side].len.resolve()),
            output: 0,
        };
        let (tasks, task) = (self.merger.tasks(pair.lens[0] + pair.lens[1]), thread::block_index());
        if task < tasks.count {
            self.merger.merge_tiles(shared, (tasks, task), columns, |_| pair);
        }
    }
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Merge<K, C, PAIRS> {
    /// The launch that merges `sides` into outputs that have room for both.
    pub fn launch(
        limits: &Limits,
        sides: [Side<K>; 2],
        (keys, values, pieces): (SpanMut<K>, SpanMut<u8>, Pieces),
        order: C,
    ) -> Launch<Self> {
        let pieces = pieces
            .widened(sides[0].values.address() | sides[1].values.address() | values.address());
        let len = sides[0].len.most() + sides[1].len.most();
        let (merger, warps) = Merger::new(limits, len, pieces, order, |needed, most| {
            // Smaller tiles reach more multiprocessors, and start sooner. Larger ones have fewer splits to find.
            match needed.div_ceil(limits.multiprocessors.into()) {
                _ if needed <= most => needed,
                each @ ..=64 => each.clamp(4, 8),
                ..=1024 => 12,
                _ => most,
            }
        });
        Launch::new(Self { sides, keys, values, merger }, merger.most_tasks(len), warps)
    }
}

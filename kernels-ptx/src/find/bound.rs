//! Where each of many needles belongs among sorted keys.
//!
//! Every search takes the same steps, of falling powers of two. Each block copies the keys that the first steps can ask
//! about to shared memory, as a tree in breadth-first order, where the lanes seldom meet in a bank.

use crate::arch::thread;
use crate::block::each_loaded;
use crate::grid::{self, Workers};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Shared, SharedCarver, Span, SpanMut};
use crate::ops::Comparator;
use crate::tile::{Counted, Source};
use crate::warp::LANES;
use bytemuck::Pod;

/// With two blocks to a multiprocessor, more would leave too little of the L1 cache for the steps that follow.
const TREE_BYTES: u32 = 32 << 10;
const CACHED_BYTES: u64 = 32 << 20;
const MOST_AT_ONCE: usize = 4;

/// The kernel that counts the keys `K` that come before each needle in the order `C`; with `UPPER`, those equal to it too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bound<K, C, const UPPER: bool> {
    keys: Counted<Span<K>>,
    needles: Counted<Span<K>>,
    indices: SpanMut<u8>,
    /// Whether an index has eight bytes rather than four.
    is_wide: bool,
    /// The most levels of the tree.
    levels: u32,
    order: C,
}

impl<K: Pod, C: Comparator<K>, const UPPER: bool> Kernel for Bound<K, C, UPPER> {
    const BOUNDS: Bounds =
        Bounds { threads: if size_of::<K>() <= 32 { 512 } else { 128 }, blocks: 2 };
    /// The root is node 1, and the children of node `n` are `2n` and `2n + 1`.
    type Shared = Shared<K>;

    fn carve(&self, carver: &mut SharedCarver) -> Shared<K> {
        carver.take(1 << self.levels)
    }

    fn run(&self, tree: Shared<K>) {
        let (keys, needles) = (self.keys.resolve(), self.needles.resolve());
        // The search takes the keys for one less than a power of two. The extra ones repeat the last.
        let steps = u64::BITS - keys.len().leading_zeros();
        let levels = self.levels.min(steps);
        let key_of = |node: u32| {
            let level = node.ilog2();
            keys.nearest((u64::from(2 * (node - (1 << level)) + 1) << (steps - 1 - level)) - 1)
        };
        each_loaded::<2, _>(
            (1 << levels) - 1,
            |at| key_of(at + 1),
            |at, key| tree.set(at + 1, key),
        );
        thread::barrier();

        grid::each_part(needles.len(), Self::AT_ONCE as u32, Workers::grid(), |first, len| {
            let (needles, place) = (needles.part(first, len.into()), |i: usize| {
                thread::index() + i as u32 * thread::block_size()
            });
            let (mut own, mut nodes) = ([K::zeroed(); MOST_AT_ONCE], [1; MOST_AT_ONCE]);
            (0..Self::AT_ONCE).for_each(|i| own[i] = needles.near(place(i)));
            for _ in 0..levels {
                (0..Self::AT_ONCE).for_each(|i| {
                    nodes[i] =
                        2 * nodes[i] + u32::from(self.is_before(tree.nearest(nodes[i]), own[i]))
                });
            }
            let mut passed =
                nodes.map(|node| u64::from(node.wrapping_sub(1 << levels)) << (steps - levels));
            for step in (0..steps - levels).rev().map(|step| 1 << step) {
                (0..Self::AT_ONCE).for_each(|i| {
                    passed[i] += if self.is_before(keys.nearest(passed[i] + step - 1), own[i]) {
                        step
                    } else {
                        0
                    }
                });
            }
            for (i, &passed) in passed[..Self::AT_ONCE].iter().enumerate() {
                let at = if place(i) < len { first + u64::from(place(i)) } else { u64::MAX };
                let index = passed.min(keys.len());
                if self.is_wide {
                    self.indices.realigned().set(at, index)
                } else {
                    self.indices.realigned().set(at, index as u32)
                }
            }
        });
    }
}

impl<K: Pod, C: Comparator<K>, const UPPER: bool> Bound<K, C, UPPER> {
    /// A thread's searches go in step, so that their loads overlap.
    const AT_ONCE: usize = if size_of::<K>() <= 8 { MOST_AT_ONCE } else { 1 };

    #[inline(always)]
    fn is_before(&self, key: K, needle: K) -> bool {
        if UPPER { !self.order.less(needle, key) } else { self.order.less(key, needle) }
    }

    /// The launch that writes an index of four or eight bytes for each needle.
    pub fn launch<I: Pod>(
        limits: &Limits,
        (keys, needles): (Counted<Span<K>>, Counted<Span<K>>),
        indices: SpanMut<I>,
        order: C,
    ) -> Launch<Self> {
        // Among keys that L2 cannot hold, more searches at once would only push out each other's lines.
        let is_large = keys.source.len() * size_of::<K>() as u64 > CACHED_BYTES;
        let tree_bytes = if is_large { limits.shared_bytes / 8 * 5 } else { TREE_BYTES };
        let all_warps = needles.source.len().div_ceil(Self::AT_ONCE as u64 * u64::from(LANES));
        let warps = all_warps
            .div_ceil(limits.multiprocessors.into())
            .clamp(2, (Self::BOUNDS.threads / LANES).into()) as u32;
        let blocks =
            limits.striding_blocks::<Self>(all_warps.div_ceil(warps.into()), warps, tree_bytes);
        // A node pays for its load once a few needles pass it.
        let nodes = (needles.source.len() / u64::from(blocks))
            .clamp(1, (tree_bytes / size_of::<K>() as u32).into());
        let (indices, is_wide) = (indices.cast(), size_of::<I>() == 8);
        Launch::new(
            Self { keys, needles, indices, is_wide, levels: nodes.ilog2(), order },
            blocks,
            warps,
        )
    }
}

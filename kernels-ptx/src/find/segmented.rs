//! Where each needle belongs among the sorted keys of its own segment.

use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{IndexSpanMut, SharedCarver, Span};
use crate::ops::Comparator;
use crate::segments::{Segments, Window, Windows};
use crate::tile::{Source, partition_point};
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// The kernel that counts the keys `K` of its segment that come before each needle in the order `C`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SegmentedBound<K, C> {
    keys: Span<K>,
    segments: Segments,
    needles: Span<K>,
    needle_segments: Segments,
    windows: Windows,
    indices: IndexSpanMut,
    /// Whether the keys that equal a needle count too.
    is_upper: bool,
    order: C,
}

impl<K: Pod, C: Comparator<K>> Kernel for SegmentedBound<K, C> {
    const BOUNDS: Bounds = Bounds {
        threads: Windows::WARPS * LANES,
        blocks: if size_of::<K>() <= 16 { 6 } else { 2 },
    };
    type Shared = Window;

    fn carve(&self, carver: &mut SharedCarver) -> Window {
        Window::new(carver)
    }

    fn run(&self, window: Window) {
        self.needle_segments.excuse_overlaps();
        window.each_batch(&self.needle_segments, (self.windows, Window::of_warp()), |needles| {
            let segments = self.segments.resolve();
            let (first, len) = segments.paired_extent(needles.segment, &self.needle_segments);
            warp::expand::<1, _, _>(
                (
                    if needles.segment < segments.len { needles.len } else { 0 },
                    [needles.first, first, len],
                ),
                |[needles, ..], ahead| self.needles.nearest(needles + ahead),
                |[needles, first, len], ahead, needle| {
                    let is_before = |key| {
                        if self.is_upper {
                            !self.order.less(needle, key)
                        } else {
                            self.order.less(key, needle)
                        }
                    };
                    self.indices.set(
                        needles + ahead,
                        partition_point(len, |place| is_before(self.keys.nearest(first + place))),
                    );
                },
            );
        });
    }
}

impl<K: Pod, C: Comparator<K>> SegmentedBound<K, C> {
    /// The launch that writes an index for each needle that is in a segment.
    pub fn launch(
        limits: &Limits,
        [(keys, segments), (needles, needle_segments)]: [(Span<K>, Segments); 2],
        indices: IndexSpanMut,
        (is_upper, order): (bool, C),
    ) -> Launch<Self> {
        let windows = Windows::of_warps::<Self>(limits, needles.len(), segments.most());
        windows.launch(Self {
            keys,
            segments,
            needles,
            needle_segments,
            windows,
            indices,
            is_upper,
            order,
        })
    }
}

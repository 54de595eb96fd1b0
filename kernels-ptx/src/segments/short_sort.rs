//! The kernel that sorts all short segments. The segmented sort has it list the long ones too, and top-k keeps only the first few.

use super::teams::{self, Columns, Job, Teams};
use super::{Portion, Segments, Window, Windows};
use crate::arch::{atomic, global};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Payload, SharedCarver, Span, SpanMut, Temp};
use crate::number::{Number, WordOf};
use crate::ops::SortOrder;
use crate::tile::Source;
use crate::warp::{self, LANES};
use bytemuck::{Pod, Zeroable};

/// One of the equal parts into which a long segment is cut.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chunk {
    /// The segment's first item, and its length.
    pub(crate) first: u64,
    pub(crate) len: u64,
    /// Which it is, and of how many.
    pub(crate) index: u32,
    pub(crate) count: u32,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Chunk {}
// SAFETY: integers with no padding.
unsafe impl Pod for Chunk {}

/// The chunks of all long segments, in any order. Only segments that overlap can have more than it holds.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chunks {
    count: SpanMut<u64>,
    list: SpanMut<Chunk>,
    chunk_items: u32,
    /// Whether the segments come from the device, and so might overlap.
    may_overlap: bool,
}

impl Chunks {
    /// Segments of more items are long.
    pub(crate) const LONGEST_SHORT: u64 = teams::LONGEST as u64;

    /// No list, for segments that are all short.
    pub(crate) const NONE: Self =
        Self { count: SpanMut::EMPTY, list: SpanMut::EMPTY, chunk_items: 1, may_overlap: false };

    /// An empty list for an input of so many `items`.
    pub(crate) fn new(temp: &mut Temp, items: u64, chunk_items: u32, may_overlap: bool) -> Self {
        assert!(u64::from(chunk_items) >= 2 * Self::LONGEST_SHORT);
        Self {
            count: temp.zeroed(1),
            list: temp.scratch(items / Self::LONGEST_SHORT),
            chunk_items,
            may_overlap,
        }
    }

    /// One that it [has](Self::has).
    pub(crate) fn get(&self, index: u32) -> Chunk {
        if self.may_overlap {
            global::excuse_races();
        }
        self.list.span().nearest(index.into())
    }

    pub(crate) fn has(&self, index: u32) -> bool {
        u64::from(index) < self.count.span().nearest(0).min(self.list.len())
    }

    /// Has the warp list the chunks that begin in each lane's `portion`, if that `is_long`.
    #[inline(always)]
    fn add(&self, Portion { first, len, earlier, whole, .. }: Portion, is_long: bool) {
        if self.count.len() == 0 || warp::ballot(is_long) == 0 {
            return;
        }
        let [from, to, count] = [earlier, earlier + len, whole]
            .map(|items| items.div_ceil(self.chunk_items.max(1).into()) as u32);
        let own = if is_long { u64::from(to - from) } else { 0 };
        let through = warp::inclusive_sum(own);
        let listed = if warp::lane() == LANES - 1 {
            // SAFETY: the word exists.
            unsafe { atomic::fetch_add(self.count.address(), through) }
        } else {
            0
        };
        let start = warp::broadcast(listed, LANES - 1) + through - own;
        for ahead in 0..own {
            self.list.set(
                start + ahead,
                Chunk { first: first - earlier, len: whole, index: from + ahead as u32, count },
            );
        }
    }
}

/// Where the sorted items of a segment go.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Target<K> {
    /// Longer segments are left alone.
    longest: u32,
    /// If it is not 0, each segment has so many places in a row for its first items; else it has its own.
    k: u32,
    /// What fills the rest of those, beside an index of all ones.
    filler: K,
    chunks: Chunks,
}

impl<K: Pod> Target<K> {
    /// All go to the segment's own places, and long segments to the `chunks`.
    pub(crate) fn in_own_places(chunks: Chunks) -> Self {
        Self { longest: teams::LONGEST, k: 0, filler: K::zeroed(), chunks }
    }

    /// The first `k` of each segment of up to `longest` items go to a row of their own.
    pub(crate) fn first(k: u32, longest: u32, filler: K) -> Self {
        assert!(k != 0 && longest <= teams::LONGEST);
        Self { longest, k, filler, chunks: Chunks::NONE }
    }
}

/// The kernel that sorts the short segments of keys `K`, with values of any size or none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShortSort<K: Number> {
    segments: Segments,
    windows: Windows,
    columns: Columns<K>,
    target: Target<K>,
}

impl<K: Number> Kernel for ShortSort<K> {
    const BOUNDS: Bounds =
        Bounds { threads: Windows::WARPS * LANES, blocks: if size_of::<K>() <= 4 { 5 } else { 3 } };
    type Shared = (Window, Teams<WordOf<K>>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        (Window::new(carver), Teams::new(carver))
    }

    fn run(&self, (window, teams): Self::Shared) {
        self.segments.excuse_overlaps();
        let Target { longest, k, chunks, .. } = &self.target;
        window.each_batch(
            &self.segments,
            (self.windows, Window::of_warp()),
            #[inline(always)]
            |portion| {
                let Portion { segment, first, whole, is_last, .. } = portion;
                let is_short = whole <= (*longest).into();
                chunks.add(portion, !is_short);
                let len = if is_short { portion.len as u32 } else { 0 };
                let (target, wanted) =
                    if *k == 0 { (first, len) } else { (segment * u64::from(*k), len.min(*k)) };
                if *k != 0 {
                    self.fill(
                        target + u64::from(wanted),
                        if is_short && is_last { k - wanted } else { 0 },
                    );
                }
                teams.sort(&self.columns, Job { target, wanted, len, first });
            },
        );
    }
}

impl<K: Number> ShortSort<K> {
    /// Has the warp fill `len` places from `first` on for each lane.
    #[inline(always)]
    fn fill(&self, first: u64, len: u32) {
        let Columns { output, payload, .. } = &self.columns;
        let (indices, words) =
            (payload.output.realigned::<u32>(), u64::from(payload.pieces.width / 4));
        warp::expand::<1, _, _>(
            (len.into(), first),
            |_, _| (),
            |first, ahead, ()| {
                output.set(first + ahead, self.target.filler);
                indices.set((first + ahead) * words, u32::MAX);
                indices.set((first + ahead + 1) * words - 1, u32::MAX);
            },
        );
    }

    /// The launch that sorts each short one of the `segments` of `keys`. A payload with no input stands for the places in a segment.
    pub(crate) fn launch(
        limits: &Limits,
        segments: Segments,
        ((keys, output), payload): ((Span<K>, SpanMut<K>), Payload),
        order: SortOrder,
        target: Target<K>,
    ) -> Launch<Self> {
        let windows = Windows::of_warps::<Self>(
            limits,
            keys.len() + u64::from(target.k) * segments.most,
            segments.most,
        );
        let windows = Windows {
            own_steps: windows.own_steps + target.k,
            fewest_cut: Chunks::LONGEST_SHORT + 1,
            ..windows
        };
        windows.launch(Self {
            segments,
            windows,
            columns: Columns { keys, output, payload, order: order.into() },
            target,
        })
    }
}

//! A reduce of each segment.
//!
//! Each warp folds the portions in its window, and writes the result of each segment that lies there whole. Of a long segment
//! that is cut between windows, it leaves the total of its portion in temp storage, and a second launch *joins* those. Warps
//! that waited for each other instead would start and end together, and leave memory idle in between.

use super::Fold;
use super::folds::map_reduce;
use super::portions::{FEWEST_OF_WARP, fold_portions};
use crate::arch::thread;
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{IndexSpanMut, SharedCarver, SpanMut, Temp};
use crate::segments::{Portion, Segments, Window, Windows};
use crate::tile::{Aligned, Counted, Kept, Source};
use crate::warp::{self, LANES};
use bytemuck::Zeroable;

/// It bounds the temp storage, and what one warp of the join may have to fold.
const MOST_WINDOWS: u64 = 1 << 15;

/// The kernel that folds each segment of `I` with `F`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SegmentedReduce<I, F: Fold> {
    input: Counted<I>,
    segments: Segments,
    windows: Windows,
    outputs: Outputs<F>,
    cuts: Cuts<F::Total>,
    is_join: bool,
    fold: F,
}

/// Where the results of the segments go.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outputs<F: Fold> {
    /// The first for each, unless that is an index.
    pub results: SpanMut<F::Result>,
    /// The first, if it is.
    pub indices: IndexSpanMut,
    /// Any second.
    pub seconds: SpanMut<F::Second>,
}

impl<F: Fold> Outputs<F> {
    /// Writes the result of a `segment` whose `items` have this `total`.
    #[inline(always)]
    pub(super) fn finish(
        &self,
        fold: &F,
        segment: u64,
        items: impl Source<Item = F::Item>,
        total: Option<F::Total>,
    ) {
        let (result, second) = fold.finish(total.filter(|_| items.items() != 0), &items);
        self.seconds.set(segment, second);
        if F::GIVES_INDEX {
            self.indices.set(segment, bytemuck::cast(result));
        } else {
            self.results.set(segment, result);
        }
    }
}

/// What each window leaves for the join. They are empty if no segment can be cut.
#[derive(Clone, Copy)]
#[repr(C)]
struct Cuts<T> {
    /// The total of its portion that goes on in the next window.
    open: SpanMut<T>,
    /// That of its portion that began in an earlier window and ends here.
    closing: SpanMut<T>,
    /// How many earlier windows have a portion of that segment, or 0 if there is none.
    earlier: SpanMut<u32>,
    /// The index of that segment, its first item and its length.
    segments: SpanMut<[u64; 3]>,
}

impl<T: bytemuck::Pod> Cuts<T> {
    fn new(temp: &mut Temp, windows: u32) -> Self {
        let len = windows.into();
        Self {
            open: temp.scratch(len),
            closing: temp.scratch(len),
            earlier: temp.scratch(len),
            segments: temp.scratch(len),
        }
    }
}

impl<I: Source<Item = F::Item>, F: Fold> Kernel for SegmentedReduce<I, F> {
    const BOUNDS: Bounds = Bounds {
        threads: Windows::WARPS * LANES,
        blocks: match (size_of::<F::Item>(), size_of::<F::Total>()) {
            (4, 4) if F::HAS_NEUTRAL => 6,
            (..=4, ..=8) | (8, 8) if F::HAS_NEUTRAL => 5,
            (..=16, ..=16) => 4,
            _ => 2,
        },
    };
    const HOLES: Holes = Holes::filtered_if(F::FILTERS);
    type Shared = Window;

    fn carve(&self, carver: &mut SharedCarver) -> Window {
        Window::new(carver)
    }

    fn run(&self, window: Window) {
        if self.is_join {
            self.join(thread::block_index() * thread::block_size() + thread::index());
        } else {
            self.fold_window(window, Window::of_warp());
        }
    }
}

impl<I: Source<Item = F::Item>, F: Fold> SegmentedReduce<I, F> {
    #[inline(always)]
    fn fold_window(&self, window: Window, index: u32) {
        let (input, cuts) = (self.input.source, &self.cuts);
        if warp::lane() == 0 {
            // Whatever the offsets hold, an operator is given only totals of real items.
            let first = || {
                self.input
                    .resolve()
                    .get_kept(0)
                    .map(|(item, kept)| self.fold.fold_vector(&[item], kept, 0))
            };
            cuts.open.put(index, self.fold.neutral().or_else(first).unwrap_or(Zeroable::zeroed()));
            cuts.earlier.put(index, 0);
        }
        window.each_batch(
            &self.segments,
            (self.windows, index),
            #[inline(always)]
            |portion| {
                let Portion { segment, first, len, earlier, is_last, .. } = portion;
                let total = fold_portions(&self.fold, input, (first, len), earlier);
                if is_last && earlier == 0 {
                    self.outputs.finish(&self.fold, segment, input.part(first, len), total);
                } else if let Some(total) = total.filter(|_| len != 0) {
                    if is_last {
                        cuts.closing.put(index, total);
                        cuts.earlier.put(index, window.spanning(earlier));
                        cuts.segments.put(index, [segment, first - earlier, earlier + len]);
                    } else {
                        cuts.open.put(index, total);
                    }
                }
            },
        );
    }

    /// Has each lane finish the segment that was cut and ends in its `window`, if there is one.
    #[inline(always)]
    fn join(&self, window: u32) {
        let (cuts, index) = (&self.cuts, u64::from(window));
        let len = cuts.earlier.span().get(index).map_or(0, |earlier| u64::from(earlier).min(index));
        if let Some(earlier) =
            fold_portions(&Totals(self.fold), cuts.open.span(), (index - len, len), 0)
                .filter(|_| len != 0)
        {
            let [segment, first, len] = cuts.segments.span().nearest(index);
            let total = self.fold.combine(earlier, cuts.closing.span().nearest(index));
            self.outputs.finish(
                &self.fold,
                segment,
                self.input.source.part(first, len),
                Some(total),
            );
        }
    }

    /// Long segments go faster in short windows, where the warps that run at once stay close in memory. Each window begins with a
    /// search, which many segments would make too slow for that.
    fn windows(limits: &Limits, items: u64, segments: u64, are_long: bool) -> Windows {
        let (even, len) = (
            Windows::of_warps::<Self>(limits, items, segments),
            16 * Aligned::<I>::WARP_TILE_ITEMS,
        );
        let short = (items / len).min(MOST_WINDOWS) as u32;
        if are_long && short > even.count {
            Windows { count: short, fewest_cut: len + len / 2, ..even }
        } else {
            even
        }
    }

    /// Takes what any run with at most so many items and segments would.
    pub fn reserve(limits: &Limits, temp: &mut Temp, max_items: u64, max_segments: u64) {
        Cuts::<F::Total>::new(temp, Self::windows(limits, max_items, max_segments, true).count);
    }

    /// The launches that fold each of the `segments` of `input`.
    pub fn launches(
        limits: &Limits,
        temp: &mut Temp,
        (input, segments): (Counted<I>, Segments),
        fold: F,
        outputs: Outputs<F>,
    ) -> impl Iterator<Item = Launch<Self>> + use<I, F> {
        let windows = Self::windows(
            limits,
            input.source.items(),
            segments.most(),
            segments.typical() >= FEWEST_OF_WARP.into(),
        );
        let cut = if windows.may_cut(&segments) { windows.count } else { 0 };
        let kernel = Self {
            input,
            segments,
            windows,
            outputs,
            cuts: Cuts::new(temp, cut),
            is_join: false,
            fold,
        };
        let join = (cut != 0)
            .then(|| Launch::new(Self { is_join: true, ..kernel }, cut.div_ceil(LANES), 1));
        [windows.launch(kernel)].into_iter().chain(join)
    }
}

/// Folds the totals of another fold.
#[derive(Clone, Copy)]
struct Totals<F>(F);

impl<F: Fold> Fold for Totals<F> {
    type Item = F::Total;
    type Total = F::Total;
    type Result = ();
    type Second = ();
    const COMMUTATIVE: bool = F::COMMUTATIVE;
    const ADDS_F32: bool = F::ADDS_F32;

    #[inline(always)]
    fn fold_vector(&self, totals: &[F::Total], _: Kept, _: u64) -> F::Total {
        map_reduce(totals, |_, total| total, |left, right| self.combine(left, right))
    }

    fn neutral(&self) -> Option<F::Total> {
        self.0.neutral()
    }

    #[inline(always)]
    fn combine(&self, left: F::Total, right: F::Total) -> F::Total {
        self.0.combine(left, right)
    }

    fn finish(&self, _: Option<F::Total>, _: &impl Source<Item = F::Total>) -> ((), ()) {
        ((), ())
    }
}

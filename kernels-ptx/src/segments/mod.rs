//! An input that is many lists, and how work on it is shared out evenly whatever their lengths.
//!
//! The segments are laid end to end on a *path*. Each takes a few steps for itself and then one for each item, so a stretch of
//! the path stands for about the same work whether it has one segment or thousands. A warp takes such a stretch, its *window*,
//! and goes through the segments there in *batches* of one for each lane. What a segment has within a window is its *piece*.
//!
//! A window is found by a search over where the batches begin. That follows from the width of rows, and stands in offsets. For
//! ranges, [`Measure`] and a scan work it out first.
//!
//! # Bad data
//!
//! A bound that is past the input is clamped, a segment that ends before it begins is empty, and either is reported. Offsets that
//! fall put the path out of order. The search still gives later windows later batches, so every batch is seen by some warp, and
//! a segment still ends in one window only, so no two warps write its result.

mod measure;
mod tuning;
mod window;

pub use crate::grid::{Argument, Fault, Faults};
pub use measure::Measure;
pub use tuning::Windows;
pub(crate) use window::Piece;
pub use window::Window;

use crate::arch::math;
use crate::memory::{IndexSpan, Span};
use crate::tile::{Counted, Source};
use crate::warp::{self, LANES};
use core::ops::Range;

/// The steps that a segment takes for itself: its bounds and its result take as long as so many items.
const OWN_STEPS: u64 = 16;

/// A shorter segment is never cut: it is one piece, of the window where it ends.
const FEWEST_CUT: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
enum Form {
    Rows,
    Offsets,
    Ranges,
}

/// Where the segments of an input are.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Segments {
    form: Form,
    /// How many there are, unless one of the `counts` on the device says fewer.
    most: u64,
    /// That of the segments, and those of the arrays of begins and of ends.
    counts: [Span<u64>; 3],
    is_counted: bool,
    width: u64,
    stride: u64,
    begins: IndexSpan,
    ends: IndexSpan,
    /// For ranges, how many items come before each batch, and before the end.
    starts: Span<u64>,
    faults: Faults,
}

impl Segments {
    /// So many rows of `width` items that begin `stride` apart. Both are at least 1.
    pub fn rows(most: u64, [width, stride]: [u64; 2], faults: Faults) -> Self {
        let (begins, ends, counts) = (IndexSpan::EMPTY, IndexSpan::EMPTY, [Span::EMPTY; 3]);
        Self {
            form: Form::Rows,
            most,
            counts,
            is_counted: false,
            width,
            stride,
            begins,
            ends,
            starts: Span::EMPTY,
            faults,
        }
    }

    /// Those from each of the `offsets` to the next, with any `count` of the offsets.
    pub fn offsets((offsets, count): (IndexSpan, Span<u64>), faults: Faults) -> Self {
        let (most, counts) = (offsets.len().saturating_sub(1), [Span::EMPTY, count, Span::EMPTY]);
        Self {
            form: Form::Offsets,
            most,
            counts,
            begins: offsets,
            ends: offsets,
            ..Self::rows(0, [1; 2], faults)
        }
    }

    /// Those from each begin to its end. Either array may have a count. They must be [measured](Measure) before use.
    pub fn ranges(
        [(begins, first), (ends, second)]: [(IndexSpan, Span<u64>); 2],
        faults: Faults,
    ) -> Self {
        let (most, counts) = (begins.len().min(ends.len()), [Span::EMPTY, first, second]);
        Self { form: Form::Ranges, most, counts, begins, ends, ..Self::rows(0, [1; 2], faults) }
    }

    /// Only so many of them as `count` says, if it has an item. It must be called last, to have any count take effect.
    pub fn counted(self, count: Span<u64>) -> Self {
        let counts = [count, self.counts[1], self.counts[2]];
        Self { counts, is_counted: counts.iter().any(|count| count.len() != 0), ..self }
    }

    /// How many a launch has to allow for.
    pub fn most(&self) -> u64 {
        self.most
    }

    /// Starts to bring the bounds of a `segment` into L2, if it has any.
    #[inline(always)]
    fn prefetch(&self, segment: u64) {
        self.begins.prefetch(segment);
        if self.form == Form::Ranges {
            self.ends.prefetch(segment);
        }
    }

    /// The segments that count of an `input`, which is the one that they were made for.
    #[inline(always)]
    pub(crate) fn resolve(&self, input: &Counted<impl Source>) -> Resolved<'_> {
        let mut resolved = Resolved { segments: self, len: self.most, items: input.source.items() };
        // A branch spares most launches the tests of each count.
        if math::opaque(u32::from(self.is_counted | input.has_count())) != 0 {
            resolved.items = input.resolve().items();
            if self.form == Form::Rows {
                let rows = resolved
                    .items
                    .checked_sub(self.width)
                    .map_or(0, |rest| rest / self.stride.max(1) + 1);
                resolved.len = self.most.min(rows);
            }
            for (i, count) in self.counts.iter().enumerate() {
                let closing = u64::from(i == 1 && self.form == Form::Offsets);
                resolved.len = resolved
                    .len
                    .min(count.get(0).map_or(u64::MAX, |count| count.saturating_sub(closing)));
            }
        }
        resolved
    }
}

/// [`Segments`] whose number is known, and the length of their input.
#[derive(Clone, Copy)]
pub(crate) struct Resolved<'a> {
    segments: &'a Segments,
    len: u64,
    items: u64,
}

impl Resolved<'_> {
    fn batches(&self) -> u64 {
        self.len.div_ceil(LANES.into())
    }

    /// How many items the path has before a `batch`, or before its end.
    #[inline(always)]
    fn items_before(&self, batch: u64) -> u64 {
        let (Segments { form, width, begins, starts, .. }, first) =
            (self.segments, self.len.min(batch * u64::from(LANES)));
        match form {
            Form::Rows => first * width,
            // Items before the first offset are on the path too, and belong to no segment.
            Form::Offsets => begins.nearest(first).min(self.items),
            Form::Ranges => starts.nearest(batch),
        }
    }

    /// The length of the path.
    #[inline(always)]
    pub(crate) fn steps(&self) -> u64 {
        if self.len == 0 { 0 } else { self.items_before(self.batches()) + OWN_STEPS * self.len }
    }

    /// Where the bounds of a `segment` stand, or those of the last that counts.
    fn positions(&self, segment: u64) -> [u64; 2] {
        let own = segment.min(self.len - 1);
        [own, own + u64::from(self.segments.form == Form::Offsets)]
    }

    /// Those bounds, as they were given.
    #[inline(always)]
    fn bounds(&self, segment: u64) -> Range<u64> {
        let Segments { form, width, stride, begins, ends, .. } = self.segments;
        if *form == Form::Rows {
            return segment * stride..segment * stride + width;
        }
        let [begin, end] = begins.nearest_with(*ends, self.positions(segment));
        begin..end
    }

    fn allows(&self, bounds: &Range<u64>) -> bool {
        (bounds.start <= bounds.end) & (bounds.end <= self.items)
    }

    fn clamped(&self, bounds: Range<u64>) -> Range<u64> {
        bounds.start.min(self.items)..bounds.end.min(self.items)
    }

    /// Has the warp report the first bad bound in a `batch` of offsets or ranges.
    #[inline(always)]
    fn report(&self, batch: u64) {
        let (Segments { form, begins, ends, faults, .. }, segment) =
            (*self.segments, batch * u64::from(LANES) + u64::from(warp::lane()));
        let (bounds, positions) = (self.bounds(segment), self.positions(segment));
        let arguments = if form == Form::Ranges {
            [Argument::Begins, Argument::Ends]
        } else {
            [Argument::Offsets; 2]
        };
        if warp::ballot(!self.allows(&bounds)).trailing_zeros() == warp::lane() {
            faults.report(match bounds.start <= self.items {
                true => Fault::new(
                    arguments[1],
                    positions[1],
                    (bounds.end, ends.is_signed()),
                    [bounds.start, self.items],
                ),
                false => Fault::new(
                    arguments[0],
                    positions[0],
                    (bounds.start, begins.is_signed()),
                    [0, self.items],
                ),
            });
        }
    }
}

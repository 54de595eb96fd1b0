//! The bounds of segments, as the device finds them.

use super::{Fault, Form, Segments};
use crate::arch::math;
use crate::memory::IndexSpan;
use crate::tile::Source;
use crate::warp::{self, LANES};
use core::ops::Range;

/// [`Segments`] whose number is known, and the length of their input.
#[derive(Clone, Copy)]
pub(crate) struct Resolved<'a> {
    pub(super) segments: &'a Segments,
    pub(crate) len: u64,
    pub(super) items: u64,
}

/// Bounds that may still be on their way from memory.
pub(super) type Requested = [[u32; 2]; 2];

impl Segments {
    /// Those that count.
    #[inline(always)]
    pub(crate) fn resolve(&self) -> Resolved<'_> {
        let mut resolved = Resolved { segments: self, len: self.most, items: self.items.most() };
        // A branch spares most launches the tests of each count.
        if math::opaque(u32::from(self.is_counted)) != 0 {
            resolved.items = self.items.resolve();
            if self.form == Form::Rows {
                resolved.len =
                    self.most.min(Self::rows_in(resolved.items, [self.fewest_of_row, self.stride]));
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

impl Resolved<'_> {
    pub(super) fn batches(&self) -> u64 {
        self.len.div_ceil(LANES.into())
    }

    /// How many items the path has before a `batch`, or before its end. There must be a segment.
    #[inline(always)]
    pub(super) fn items_before(&self, batch: u64) -> u64 {
        let (Segments { form, width, begins, starts, .. }, first) =
            (self.segments, self.len.min(batch * u64::from(LANES)));
        match form {
            Form::Rows => (first * width).min(self.items),
            // Items before the first offset are on the path too, and belong to no segment.
            Form::Offsets => begins.nearest(first).min(self.items),
            Form::Ranges | Form::Lengths => starts.nearest(batch),
        }
    }

    /// The items on the path that belong to segments.
    #[inline(always)]
    pub(crate) fn on_path(&self) -> Range<u64> {
        if self.len == 0 { 0..0 } else { self.items_before(0)..self.items_before(self.batches()) }
    }

    /// Starts to load the bounds of a `segment`, or those of the last that counts.
    #[inline(always)]
    pub(super) fn request(&self, segment: u64) -> Requested {
        let Segments { form, begins, ends, .. } = self.segments;
        if *form == Form::Rows || self.len == 0 {
            return [[0; 2]; 2];
        }
        // SAFETY: no more segments count than both spans have items.
        unsafe { IndexSpan::words([*begins, *ends], segment.min(self.len - 1)) }
    }

    /// Those bounds, as they were given.
    #[inline(always)]
    pub(super) fn receive(&self, segment: u64, [begin, end]: Requested) -> Range<u64> {
        let Segments { form, width, stride, ends, .. } = self.segments;
        if *form == Form::Rows {
            return segment * stride..self.items.min(segment * stride + width);
        }
        (if *form == Form::Lengths { 0 } else { ends.value(begin) })..ends.value(end)
    }

    #[inline(always)]
    pub(super) fn bounds(&self, segment: u64) -> Range<u64> {
        self.receive(segment, self.request(segment))
    }

    /// Whether any lane's `bounds` are not allowed.
    #[inline(always)]
    pub(super) fn has_bad(&self, bounds: &Range<u64>) -> bool {
        self.segments.form != Form::Rows && warp::ballot(!self.allows(bounds)) != 0
    }

    fn allows(&self, bounds: &Range<u64>) -> bool {
        (bounds.start <= bounds.end) & (bounds.end <= self.items)
    }

    pub(super) fn clamped(&self, bounds: Range<u64>) -> Range<u64> {
        bounds.start.min(self.items)..bounds.end.min(self.items)
    }

    /// The first item of a `row` and its length, if these are rows. One that does not count is empty.
    #[inline(always)]
    pub(crate) fn row(&self, row: u64) -> (u64, u64) {
        let Segments { width, stride, .. } = self.segments;
        if row < self.len { (row * stride, self.items.min(*width)) } else { (0, 0) }
    }

    /// The first item of a `segment` and its length, whatever its bounds hold. One that does not count is empty.
    #[inline(always)]
    pub(crate) fn extent(&self, segment: u64) -> (u64, u64) {
        let bounds = if segment < self.len { self.clamped(self.bounds(segment)) } else { 0..0 };
        (bounds.start, bounds.end.saturating_sub(bounds.start))
    }

    /// The same for each lane's `segment` of a batch, of which the warp reports any bad bound.
    #[inline(always)]
    pub(crate) fn checked_extent(&self, segment: u64) -> (u64, u64) {
        self.checked(segment, self.request(segment))
    }

    /// The same for a `segment` that is paired with one of `others`, and so counts only if that does.
    #[inline(always)]
    pub(crate) fn paired_extent(&self, segment: u64, others: &Segments) -> (u64, u64) {
        Self { len: self.len.min(others.resolve().len), ..*self }.checked_extent(segment)
    }

    /// The same of bounds that were `requested` before.
    #[inline(always)]
    pub(super) fn checked(&self, segment: u64, requested: Requested) -> (u64, u64) {
        let mut bounds = if segment < self.len { self.receive(segment, requested) } else { 0..0 };
        if self.has_bad(&bounds) {
            self.report(segment, &bounds);
            bounds = self.clamped(bounds);
        }
        (bounds.start, bounds.end.saturating_sub(bounds.start))
    }

    /// Has the first lane whose `segment` has bad `bounds` report them.
    #[inline(always)]
    pub(super) fn report(&self, segment: u64, bounds: &Range<u64>) {
        let (Segments { form, arguments, ends, faults, .. }, own) =
            (self.segments, segment.min(self.len - 1));
        if warp::ballot(!self.allows(bounds)).trailing_zeros() == warp::lane() {
            let (argument, position, value, least) = match bounds.start <= self.items {
                true => (
                    arguments[1],
                    own + u64::from(*form == Form::Offsets),
                    bounds.end,
                    bounds.start,
                ),
                false => (arguments[0], own, bounds.start, 0),
            };
            faults.report(Fault::new(
                argument,
                position,
                (value, ends.is_signed()),
                [least, self.items],
            ));
        }
    }
}

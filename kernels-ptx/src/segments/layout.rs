//! Where the segments of an input are, as the host knows it.

use super::{Argument, Faults};
use crate::arch::global;
use crate::memory::{IndexSpan, Span};
use crate::tile::Length;

/// An array of offsets, begins, ends or lengths, and any count of its items.
pub type Bounds = (IndexSpan, Span<u64>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Form {
    Rows,
    Offsets,
    Ranges,
    /// Ranges that all begin at 0.
    Lengths,
}

/// Where the segments of an input are.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Segments {
    pub(super) form: Form,
    /// How many there are, unless one of the `counts` on the device says fewer.
    pub(super) most: u64,
    /// That of the segments, and those of the arrays of begins and of ends.
    pub(super) counts: [Span<u64>; 3],
    /// The length of the input.
    pub(super) items: Length,
    /// Whether any of those has a count.
    pub(super) is_counted: bool,
    pub(super) width: u64,
    pub(super) stride: u64,
    /// A row counts if the input has so many of its items.
    pub(super) fewest_of_row: u64,
    /// They have one type, and at least `most` items each.
    pub(super) begins: IndexSpan,
    pub(super) ends: IndexSpan,
    /// What an error calls those two.
    pub(super) arguments: [Argument; 2],
    /// Once they are measured, how many items come before each batch, and before the end.
    pub(super) starts: Span<u64>,
    pub(super) faults: Faults,
}

impl Segments {
    /// How many rows that begin `stride` apart have at least `width` of so many `items`.
    pub fn rows_in(items: u64, [width, stride]: [u64; 2]) -> u64 {
        items.checked_sub(width).map_or(0, |rest| rest / stride.max(1) + 1)
    }

    /// The whole rows of `width` among the `items`, which begin `stride` apart. Both are at least 1.
    pub fn rows(items: Length, [width, stride]: [u64; 2], faults: Faults) -> Self {
        Self {
            form: Form::Rows,
            most: Self::rows_in(items.most(), [width, stride]),
            counts: [Span::EMPTY; 3],
            items,
            is_counted: items.is_counted(),
            width,
            stride,
            fewest_of_row: width,
            begins: IndexSpan::EMPTY,
            ends: IndexSpan::EMPTY,
            arguments: [Argument::Begins, Argument::Ends],
            starts: Span::EMPTY,
            faults,
        }
    }

    /// One segment of all the `items` that count.
    pub fn whole(items: Length, faults: Faults) -> Self {
        Self { most: 1, fewest_of_row: 0, ..Self::rows(items, [items.most().max(1); 2], faults) }
    }

    /// Those from each of the `offsets` to the next.
    pub fn offsets(items: Length, offsets: Bounds, faults: Faults) -> Self {
        let ranges = Self::ranges(items, [offsets, (offsets.0.rest(), Span::EMPTY)], faults);
        Self { form: Form::Offsets, ..ranges.called(Argument::Offsets) }
    }

    /// Those from each begin to its end. They must be [measured](super::Measure) before use.
    pub fn ranges(
        items: Length,
        [(begins, first), (ends, second)]: [Bounds; 2],
        faults: Faults,
    ) -> Self {
        assert!(begins.is_like(ends));
        let (most, counts) = (begins.len().min(ends.len()), [Span::EMPTY, first, second]);
        Self { form: Form::Ranges, most, counts, begins, ends, ..Self::rows(items, [1; 2], faults) }
            .counted(Span::EMPTY)
    }

    /// Those that have no items to read, only `lengths`. Each may be as long as keeps their sum from overflowing. They must be
    /// measured too.
    pub fn lengths(lengths: Bounds, faults: Faults) -> Self {
        let longest = Length::exactly(i64::MAX as u64 / lengths.0.len().max(1));
        Self {
            form: Form::Lengths,
            ..Self::ranges(longest, [lengths; 2], faults).called(Argument::Lengths)
        }
    }

    /// Only so many of them as `count` says, if it has an item.
    pub fn counted(self, count: Span<u64>) -> Self {
        let counts = [count, self.counts[1], self.counts[2]];
        Self {
            counts,
            is_counted: self.items.is_counted() || counts.iter().any(|count| count.len() != 0),
            ..self
        }
    }

    /// Has an error name this `argument`, whichever bound is bad.
    pub fn called(self, argument: Argument) -> Self {
        Self { arguments: [argument; 2], ..self }
    }

    /// How many a launch has to allow for.
    pub fn most(&self) -> u64 {
        self.most
    }

    /// The length of their input's buffer.
    pub(crate) fn most_items(&self) -> u64 {
        self.items.most()
    }

    /// The most items that one can have.
    pub fn longest(&self) -> u64 {
        self.width().unwrap_or(u64::MAX).min(self.most_items())
    }

    /// That of rows.
    pub(crate) fn width(&self) -> Option<u64> {
        (self.form == Form::Rows).then_some(self.width)
    }

    /// The same with their stride.
    pub(crate) fn width_and_stride(&self) -> Option<[u64; 2]> {
        self.width().map(|width| [width, self.stride])
    }

    /// The host's guess at the length of one.
    pub(crate) fn typical(&self) -> u64 {
        self.width().unwrap_or(self.most_items() / self.most.max(1))
    }

    /// Whether a count on the device may cut them or their input short.
    pub(crate) fn is_counted(&self) -> bool {
        self.is_counted
    }

    /// Whether they are rows that are sure to take in the whole input.
    pub(super) fn are_dense(&self) -> bool {
        self.form == Form::Rows && !self.is_counted && self.most * self.width == self.most_items()
    }

    pub(super) fn are_measured(&self) -> bool {
        matches!(self.form, Form::Ranges | Form::Lengths)
    }

    /// Tells the emulator that what is written to each segment's own places may collide, if they can overlap.
    pub(crate) fn excuse_overlaps(&self) {
        // Offsets overlap only if they are bad, and a launch that reports bad data is excused anyway.
        if self.form == Form::Ranges {
            global::excuse_races();
        }
    }
}

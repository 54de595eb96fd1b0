//! The length of parallel arrays.

use super::{Counted, Source};
use crate::memory::Span;

/// A length that up to two counts on the device may cut short.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Length {
    most: u64,
    counts: [Span<u64>; 2],
}

impl Length {
    /// Exactly `len`.
    pub const fn exactly(len: u64) -> Self {
        Self { most: len, counts: [Span::EMPTY; 2] }
    }

    /// That of `input`.
    pub fn of(input: &Counted<impl Source>) -> Self {
        Self { most: input.source.items(), counts: [input.count, Span::EMPTY] }
    }

    /// The same, but cut short by the count of a second input too.
    pub fn and(self, other: &Counted<impl Source>) -> Self {
        Self { counts: [self.counts[0], other.count], ..self }
    }

    /// What a launch has to allow for.
    pub fn most(&self) -> u64 {
        self.most
    }

    /// Whether a count on the device may cut it short.
    pub(crate) fn is_counted(&self) -> bool {
        self.counts.iter().any(|count| count.len() != 0)
    }

    pub(crate) fn resolve(&self) -> u64 {
        self.counts
            .iter()
            .fold(self.most, |len, count| count.get(0).map_or(len, |count| count.min(len)))
    }
}

//! The values that go along with keys.

use crate::memory::Span;
use crate::number::{Bits, Number, Word};

/// Pieces of an array, or where there is no array the indices of those.
#[derive(Clone, Copy)]
pub(crate) struct PiecesOrIndices<P> {
    pieces: Span<P>,
    first: u64,
}

impl<P: Number> PiecesOrIndices<P> {
    /// The `len` from `first` on.
    pub(crate) fn new(bytes: Span<u8>, first: u64, len: u64) -> Self {
        Self { pieces: bytes.realigned().part(first, len), first }
    }

    #[inline(always)]
    pub(crate) fn nearest(&self, place: u32) -> P {
        match self.pieces.len() {
            0 => P::from_word(Word::truncate(self.first + u64::from(place))),
            _ => self.pieces.near(place),
        }
    }
}

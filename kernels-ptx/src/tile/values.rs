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

    /// The piece at `place`, or the last one.
    #[inline(always)]
    pub(crate) fn nearest(&self, place: u32) -> P {
        self.batch::<1>(|_| place)[0]
    }

    /// The same of several places, behind one branch. ptxas takes a register that each arm of a short one sets for one that
    /// is never set, and so keeps it free throughout a kernel that loops.
    #[inline(always)]
    pub(crate) fn batch<const N: usize>(&self, place: impl Fn(u32) -> u32) -> [P; N] {
        match self.pieces.len() {
            0 => core::array::from_fn(|i| {
                P::from_word(Word::truncate(self.first + u64::from(place(i as u32))))
            }),
            _ => core::array::from_fn(|i| self.pieces.near(place(i as u32))),
        }
    }
}

//! Radix sort, with digits of eight bits. It is stable, and does only the work that its keys need.
//!
//! 1. [`Count`] makes a histogram of every digit, and from those a [`Plan`](plan::Plan).
//! 2. [`Passes`] sorts by the planned digits, from the lowest. A digit that does not vary is left out. Often a few of
//!    the highest already cut the keys into *groups* that fit in shared memory, and then the others are left out too.
//! 3. That rests on an estimate. If a group turns out too large, a second launch of [`Passes`] sorts by all digits.
//! 4. [`Finish`] sorts the groups, or else copies the result to the output if it is not there yet.
//!
//! A short input takes only the last step. Integers of one or two bytes, without values, are counted and then written
//! out again by [`Expand`]. Larger values and users' keys are sorted through indices, with [`Extract`] and [`Gather`].

mod count;
mod expand;
mod extract;
mod finish;
mod gather;
mod passes;
mod plan;
mod tuning;

pub use count::Count;
pub use expand::Expand;
pub use extract::Extract;
pub use finish::Finish;
pub use gather::{Gather, Indices};
pub use passes::Passes;
pub use tuning::{Launches, Request};

use crate::grid::DigitStates;
use crate::memory::{Buffers, Pieces, Span, SpanMut};
use crate::number::{Number, WordOf};
use crate::ops::KeyOrder;
use crate::tile::Length;
use plan::Plan;
use tuning::Sizes;

/// What the kernels of one sort share.
#[derive(Clone, Copy)]
#[repr(C)]
struct Job<K: Number> {
    keys: Buffers<K>,
    /// With no input, the values are the indices of the keys.
    values: Buffers<u8>,
    pieces: Pieces,
    len: Length,
    order: KeyOrder<K>,
    /// The lowest bit of digit 0.
    first_bit: u32,
    wants_keys: bool,
    sizes: Sizes,
    /// For each digit, where the keys with each of its values begin once sorted by it.
    starts: SpanMut<u64>,
    plan: SpanMut<Plan>,
    /// Not zero if a group was too large.
    overflows: SpanMut<u32>,
    /// Where each tile of [`Finish`] begins, and the last ends.
    bounds: SpanMut<u64>,
    states: DigitStates,
}

impl<K: Number> Job<K> {
    const DIGITS: u32 = size_of::<K>() as u32;

    /// The length, unless it is so short that [`Finish`] does everything.
    fn long_len(&self) -> Option<u64> {
        Some(self.len.resolve()).filter(|&len| len > self.sizes.capacity.into())
    }

    /// The ordered bits from the lowest of `digit` up.
    #[inline(always)]
    fn digits_from(&self, bits: WordOf<K>, digit: u32) -> u64 {
        bits.into() >> ((self.first_bit + 8 * digit) % 64)
    }

    fn starts_of(&self, digit: u32) -> Span<u64> {
        self.starts.span().part((digit * crate::block::RADIX).into(), crate::block::RADIX.into())
    }
}

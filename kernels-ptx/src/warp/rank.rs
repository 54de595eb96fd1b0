//! The position of each flagged item among the flagged ones.

use super::{LANES, broadcast, inclusive_sum};
use crate::tile::{Flags, MOST_VECTORS, Shape};
use core::marker::PhantomData;

/// The ranks of a warp tile's flagged items, which follow `start` earlier ones.
pub struct Ranks<S> {
    start: u32,
    /// The rank at which each of this lane's vectors begins: at most `start` plus the vector's place.
    vectors: [u32; MOST_VECTORS],
    end: u32,
    shape: PhantomData<S>,
}

impl<S: Shape> Ranks<S> {
    pub(crate) fn new(flags: Flags, start: u32) -> Self {
        // Several vectors' counts share a word, so that one scan serves them all.
        let bits = if S::WIDTH * LANES < 256 { 8 } else { 16 };
        let per_word = u32::BITS / bits;
        let field = |word: u32, v: u32| (word >> (v % per_word * bits)) & ((1 << bits) - 1);

        let mut ranks = Self { start, vectors: [0; MOST_VECTORS], end: start, shape: PhantomData };
        for word in 0..S::VECTORS.div_ceil(per_word) {
            let vectors = word * per_word..S::VECTORS.min((word + 1) * per_word);
            let count = |v: u32| flags.vector(v).count_ones() << (v % per_word * bits);
            let counts: u32 = vectors.clone().map(count).sum();
            let through = inclusive_sum(counts);
            let totals = broadcast(through, LANES - 1);
            for v in vectors {
                ranks.vectors[v as usize] = ranks.end + field(through - counts, v);
                ranks.end += field(totals, v);
            }
        }
        ranks
    }

    pub(crate) fn start(&self) -> u32 {
        self.start
    }

    /// The rank of the first flagged item from this lane's vector `v` on.
    pub(crate) fn of_vector(&self, v: u32) -> u32 {
        self.vectors[v as usize]
    }

    /// The rank after the last flagged item.
    pub(crate) fn end(&self) -> u32 {
        self.end
    }
}

//! The lists that blocks leave of a segment that is cut between them.
//!
//! With a k in each, many portions would make the join long. So a first *attempt* lists only a little more than each portion's share
//! of the k, which is enough unless the winners crowd together. A list comes with a bound, and all that it left out is worse than that.
//! If the winners reach past any list's bound, the segment is in *doubt*, and a second attempt lists up to k within their bound.

use crate::arch::{math, thread};
use crate::block::{Best, Candidate};
use crate::memory::{SpanMut, Temp, strided};
use crate::number::Word;

/// The candidates that a join takes in one round.
pub(super) const JOINED_AT_ONCE: u32 = 8192;

/// A segment with portions in several blocks, from this one on.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) segment: u64,
    pub(super) first: u64,
    pub(super) len: u64,
    pub(super) portions: u32,
}

/// Each block has two lists: for a segment that began earlier, and for one that begins there and goes on.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Lists<W> {
    /// A place that a list does not fill has all ones in both.
    pub(super) bits: SpanMut<W>,
    pub(super) indices: SpanMut<u64>,
    bounds: SpanMut<[u64; 2]>,
    /// For each block, the cut that begins there, which has no portions if there is none; and its bound if it is in doubt.
    cuts: SpanMut<[u64; 4]>,
    doubts: SpanMut<[u64; 3]>,
    k: u32,
    /// Whether this attempt may list fewer than k, and whether it is the second.
    pub(super) is_sparing: bool,
    pub(super) is_second: bool,
}

impl<W: Word> Lists<W> {
    /// Those of so many `blocks`.
    pub(super) fn new(temp: &mut Temp, blocks: u32, k: u32, is_sparing: bool) -> Self {
        let (blocks, places) = (u64::from(blocks), u64::from(2 * blocks * Self::stride(k)));
        let (bits, indices, bounds) =
            (temp.scratch(places), temp.scratch(places), temp.scratch(2 * blocks));
        Self {
            bits,
            indices,
            bounds,
            cuts: temp.scratch(blocks),
            doubts: temp.scratch(blocks),
            k,
            is_sparing,
            is_second: false,
        }
    }

    /// Those of the second attempt.
    pub(super) fn again(self) -> Self {
        Self { is_sparing: false, is_second: true, ..self }
    }

    fn stride(k: u32) -> u32 {
        k.max((4 * k).min(256))
    }

    /// How many of the best each of so many `portions` lists, and the places of its list. Spare ones often save it a pruning.
    #[inline(always)]
    pub(super) fn quota(&self, portions: u32) -> (u32, u32) {
        let share = math::rough_quotient(self.k as f32, portions as f32) as u32 + 1;
        // That is at least four standard deviations more.
        let quota = if self.is_sparing {
            self.k.min(share + (4 << (share.ilog2() / 2)) * 3 / 2 + 6)
        } else {
            self.k
        };
        let even = math::rough_quotient(JOINED_AT_ONCE as f32, portions as f32) as u32;
        (quota, even.min(Self::stride(self.k)).min(3 * quota / 2 + 32).max(quota))
    }

    /// Where the list of one `portion` begins, of the cut that begins in `block`.
    pub(super) fn start(&self, block: u32, portion: u32) -> u32 {
        Self::index(block, portion) * Self::stride(self.k)
    }

    fn index(block: u32, portion: u32) -> u32 {
        2 * block.wrapping_add(portion) + u32::from(portion == 0)
    }

    pub(super) fn bound(&self, block: u32, portion: u32) -> [u64; 2] {
        self.bounds.span().near(Self::index(block, portion))
    }

    pub(super) fn cut(&self, block: u32) -> Cut {
        let [segment, first, len, portions] = self.cuts.span().near(block);
        // Bad offsets can make any number.
        Cut { segment, first, len, portions: (portions as u32).min(self.cuts.len() as u32 - block) }
    }

    /// Has the block begin the first attempt with no cut.
    #[inline(always)]
    pub(super) fn clear(&self) {
        if thread::index() == 0 && !self.is_second {
            self.cuts.put(thread::block_index(), [0; 4]);
        }
    }

    /// Has thread 0 say whether the cut that begins in `block` is in doubt, with which `bound`.
    pub(super) fn judge(&self, block: u32, bound: Option<Candidate<W>>) {
        if thread::index() == 0 && self.is_sparing {
            self.doubts
                .put(block, bound.map_or([0; 3], |bound| [1, bound.bits.into(), bound.index]));
        }
    }

    /// The bound that this attempt starts from for the cut that begins in `block`, unless it has nothing to do there.
    #[inline(always)]
    pub(super) fn first_bound(&self, block: u32) -> Option<Candidate<W>> {
        if !self.is_second {
            return Some(Candidate::worst());
        }
        let [is_in_doubt, bits, index] = self.doubts.span().near(block);
        (is_in_doubt != 0).then_some(Candidate { bits: W::truncate(bits), index })
    }

    /// Has the block list the `best` of one `portion` of a `cut`, and their `bound`.
    #[inline(always)]
    pub(super) fn keep(&self, best: Best<W>, bound: Candidate<W>, (cut, portion): (Cut, u32)) {
        let (block, found) = (thread::block_index().wrapping_sub(portion), best.claimed());
        for slot in strided(thread::index(), self.quota(cut.portions).1, thread::block_size()) {
            let Candidate { bits, index } =
                if slot < found { best.get(slot) } else { Candidate::worst() };
            self.bits.put(self.start(block, portion) + slot, bits);
            self.indices.put(self.start(block, portion) + slot, index);
        }
        if thread::index() == 0 {
            self.bounds.put(Self::index(block, portion), [bound.bits.into(), bound.index]);
            if portion == 0 {
                self.cuts.put(block, [cut.segment, cut.first, cut.len, cut.portions.into()]);
            }
        }
    }
}

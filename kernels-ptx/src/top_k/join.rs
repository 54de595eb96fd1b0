//! The lists that blocks leave of a segment that is cut between them, and how one block joins those.
//!
//! A list has only a few times its portion's share of the k, which keeps the join short and is nearly always enough. It comes with
//! a bound, and all that it left out is worse than that. If the winners reach past a list's bound, the list is in *doubt*, and the
//! join reads that portion itself. At most a third of the portions can be, and in sorted input the first settles the others.

use super::{Kept, Shared, TopK};
use crate::arch::{math, thread};
use crate::block::{self, Candidate};
use crate::memory::{Pieces, SpanMut, Temp, strided};
use crate::number::{Number, Word, WordOf};
use core::array::from_fn;

/// The candidates that a thread loads at once.
const AT_ONCE: usize = 8;

/// The bits and the index of a list's bound, and which list that is.
pub(super) type Doubt = [u64; 3];

/// How many candidates each of so many `portions` lists.
pub(super) fn quota(k: u32, portions: u32) -> u32 {
    k.min(3 * k / portions.max(1) + 16)
}

/// Each window has two lists: for a segment that began earlier, and for one that begins there and goes on.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Lists<W> {
    /// Each list has room for k. A place that it does not fill has an index of all ones.
    bits: SpanMut<W>,
    indices: SpanMut<u64>,
    k: u32,
    /// For each list, its bound, and the place of its portion in the segment and its length.
    bounds: SpanMut<[u64; 4]>,
    /// For each window, the segment of its second list: its index, first item, length and portions. It has no portions if there is none.
    segments: SpanMut<[u64; 4]>,
}

impl<W: Word> Lists<W> {
    pub(super) fn new(temp: &mut Temp, windows: u32, k: u32) -> Self {
        let lists = 2 * u64::from(windows);
        let places = lists * u64::from(k);
        Self {
            bits: temp.scratch(places),
            indices: temp.scratch(places),
            k,
            bounds: temp.scratch(lists),
            segments: temp.scratch(windows.into()),
        }
    }

    /// Has the block begin with no lists. Bad offsets may leave a segment without some, and those are never in doubt.
    #[inline(always)]
    pub(super) fn clear(&self, window: u32) {
        if thread::index() == 0 {
            self.segments.put(window, [0; 4]);
            self.bounds.put(2 * window, [u64::MAX, u64::MAX, 0, 0]);
        }
    }

    /// Has the block list so many candidates as it has `found` in one of a segment's `portions`.
    #[inline(always)]
    pub(super) fn keep(
        &self,
        best: block::Best<W>,
        (found, bound): (u32, Candidate<W>),
        [segment, first, len, earlier, whole]: Kept,
        portions: u32,
    ) {
        let list = 2 * thread::block_index() + u32::from(earlier == 0);
        for slot in strided(thread::index(), quota(self.k, portions), thread::block_size()) {
            let Candidate { bits, index } =
                if slot < found { best.get(slot) } else { Candidate::worst() };
            self.bits.put(list * self.k + slot, bits);
            self.indices.put(list * self.k + slot, index);
        }
        if thread::index() == 0 {
            self.bounds.put(list, [bound.bits.into(), bound.index, earlier, len]);
            if earlier == 0 {
                self.segments.put(thread::block_index(), [segment, first, whole, portions.into()]);
            }
        }
    }
}

impl<K: Number> TopK<K> {
    /// Has the block finish the segment that begins in its window and is cut, if there is one.
    #[inline(always)]
    pub(super) fn join(&self, Shared { best, doubts, .. }: Shared<WordOf<K>>) {
        let (lists, window) = (&self.lists, thread::block_index());
        let [.., portions] = lists.segments.span().near(window);
        let segment = || {
            let [segment, first, whole, _] = lists.segments.span().near(window);
            (segment, self.keys.part(first, whole))
        };
        if portions == 0 {
            return;
        }
        let (quota, portions) =
            (quota(lists.k, portions as u32), (portions as u32).min(self.windows.count - window));
        let list = |portion: u32| 2 * (window + portion) + u32::from(portion == 0);

        let mut contest = best.begin(lists.k);
        let (all, threads, of_quota) =
            (portions * quota, thread::block_size(), Pieces::new(1, quota));
        for start in strided(0, all, AT_ONCE as u32 * threads) {
            thread::keep_rolled();
            contest.enter(
                start + AT_ONCE as u32 * threads >= all,
                #[inline(always)]
                || {
                    let at = |i: usize| start + i as u32 * threads + math::opaque(thread::index());
                    let places: [u32; AT_ONCE] = from_fn(|i| {
                        let (portion, slot) = of_quota.locate(at(i).min(all - 1));
                        list(portion) * lists.k + slot
                    });
                    let bits: [_; AT_ONCE] = from_fn(|i| lists.bits.span().near(places[i]));
                    let indices: [_; AT_ONCE] = from_fn(|i| lists.indices.span().near(places[i]));
                    let present = (0..AT_ONCE).fold(0, |mask, i| {
                        mask | u32::from((at(i) < all) & (indices[i] != u64::MAX)) << i
                    });
                    (bits, present, (0, move |i| indices[i]))
                },
            );
        }

        // The lists in doubt are read in the order of their bounds, which all differ.
        let (mut settled, as_candidate) =
            (None, |[bits, index, _]: Doubt| Candidate::<WordOf<K>> {
                bits: Word::truncate(bits),
                index,
            });
        loop {
            thread::keep_rolled();
            let nothing = [u64::MAX; 3];
            let key = |[bits, index, list]: Doubt| (bits, index, list);
            let least = |a: Doubt, b: Doubt| if key(b) < key(a) { b } else { a };
            let own = strided(thread::index(), portions, threads)
                .map(|portion| {
                    let [bits, index, ..] = lists.bounds.span().near(list(portion));
                    [bits, index, list(portion).into()]
                })
                .filter(|&doubt| settled.is_none_or(|settled| key(settled) < key(doubt)))
                .fold(nothing, least);
            let doubt = block::all_reduce(doubts, own, nothing, least);
            if !as_candidate(doubt).beats(contest.bound) {
                break;
            }
            let input = || {
                let [.., earlier, len] = lists.bounds.span().near(doubt[2] as u32);
                (segment().1.part(earlier, len), earlier)
            };
            self.stream(&mut contest, input, Some(as_candidate(doubt)));
            settled = Some(doubt);
        }
        let (segment, keys) = segment();
        self.finish(best, contest.found(), segment, keys);
    }
}

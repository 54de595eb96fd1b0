//! One block finds the winners of a cut segment among its lists.

use super::lists::{Cut, Lists};
use super::{BOUNDS, MOST_OWN, Winners};
use crate::arch::{math, thread};
use crate::block::{self, Best, Candidate, Contest, Entry};
use crate::launch::{Bounds, Kernel};
use crate::memory::{Pieces, Shared, SharedCarver, Span, strided};
use crate::number::{Number, Word, WordOf};
use core::array::from_fn;

/// The kernel that joins lists of keys `K`. It has a block for each of the search's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Join<K: Number> {
    pub(super) keys: Span<K>,
    pub(super) lists: Lists<WordOf<K>>,
    /// It has only one for every so many, where no cut can begin between those.
    pub(super) spacing: u32,
    pub(super) capacity: u32,
    pub(super) winners: Winners<K>,
}

impl<K: Number> Kernel for Join<K> {
    /// Few blocks have any work, so they may as well have registers.
    const BOUNDS: Bounds = Bounds { blocks: 1, ..BOUNDS };
    type Shared = (Shared<u32>, Best<WordOf<K>>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        (carver.take_by_warp(), Best::new(carver, self.capacity))
    }

    fn run(&self, (votes, best): Self::Shared) {
        let (lists, block, threads) =
            (&self.lists, thread::block_index() * self.spacing, thread::block_size());
        let (portions, Some(bound)) = (lists.cut(block).portions, lists.first_bound(block)) else {
            return;
        };
        if portions == 0 {
            return lists.judge(block, None);
        }
        let (k, places) = (self.winners.k as u32, Pieces::new(1, lists.quota(portions).1));
        let (mut contest, all, at_once) =
            (Contest::new(best, k, bound), portions * places.count, MOST_OWN as u32 * threads);
        for start in strided(0, all, at_once) {
            thread::keep_rolled();
            // To judge the lists, the bound must be close.
            let room = if lists.is_sparing { k } else { self.winners.room() };
            contest.enter(
                (start + at_once >= all).then_some(room),
                #[inline(always)]
                || {
                    let own = start + math::opaque(thread::index());
                    let place = |i: usize| {
                        let (portion, slot) =
                            places.locate((own + i as u32 * threads).min(all - 1));
                        lists.start(block, portion) + slot
                    };
                    // All loads are in flight at once.
                    let bits: [_; MOST_OWN] = from_fn(|i| lists.bits.span().near(place(i)));
                    let indices: [_; MOST_OWN] = from_fn(|i| lists.indices.span().near(place(i)));
                    let is_present =
                        |i: usize| (own + (i as u32 * threads) < all) & (indices[i] != u64::MAX);
                    Entry {
                        bits: from_fn::<_, MOST_OWN, _>(|i| {
                            if is_present(i) { bits[i] } else { !WordOf::<K>::ZERO }
                        }),
                        present: (0..MOST_OWN)
                            .fold(0, |mask, i| mask | u32::from(is_present(i)) << i),
                        index: move |i| indices[i],
                        lowest: 0,
                    }
                },
            );
        }

        if lists.is_sparing {
            let is_short = |[bits, index]: [u64; 2]| {
                Candidate { bits: Word::truncate(bits), index }.beats(contest.bound)
            };
            let own = strided(thread::index(), portions, threads)
                .any(|portion| is_short(lists.bound(block, portion)));
            let is_in_doubt = block::all_reduce(votes, own.into(), 0, u32::max) != 0;
            lists.judge(block, is_in_doubt.then_some(contest.bound));
        }
        let Cut { segment, first, len, .. } = lists.cut(block);
        self.winners.write(best, segment, self.keys.part(first, len));
    }
}

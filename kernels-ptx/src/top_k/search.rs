//! A block finds the best keys of each of its portions.

use super::lists::{Cut, Lists};
use super::{BOUNDS, MOST_OWN, Winners};
use crate::arch::{math, thread};
use crate::block::{self, Best, Candidate, Contest, Entry};
use crate::launch::{Bounds, Kernel};
use crate::memory::{Shared, SharedCarver, Span};
use crate::number::{Number, Word, WordOf};
use crate::ops::KeyOrder;
use crate::segments::{Portion, Segments, Window, Windows};
use crate::tile::{Shape, ShapeOf, Source, WarpTile};
use crate::warp::{self, LANES};

/// Narrow keys take as many registers as their ordered bits.
pub(super) type KeyShape<K> = ShapeOf<K, u32>;

/// One portion: its segment with that one's first item and length, how many items come earlier and are its own, and in two halves,
/// which portion it is and of how many.
type Job = [u64; 6];

/// The kernel that searches segments of keys `K`. `ROWS` are cut into equal portions, and have a block for each. For other segments, a
/// block has a window of their path.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Search<K: Number, const ROWS: bool> {
    pub(super) keys: Span<K>,
    pub(super) segments: Segments,
    pub(super) windows: Windows,
    /// Of rows: the portions of each, and their length.
    pub(super) portions: u32,
    pub(super) portion_len: u64,
    /// Shorter segments are left to another kernel.
    pub(super) shortest: u64,
    pub(super) lists: Lists<WordOf<K>>,
    pub(super) capacity: u32,
    pub(super) order: KeyOrder<K>,
    pub(super) winners: Winners<K>,
}

impl<K: Number, const ROWS: bool> Kernel for Search<K, ROWS> {
    const BOUNDS: Bounds = BOUNDS;
    /// The jobs of a batch wait in shared memory, where they take no registers.
    type Shared = (Window, Shared<Job>, Best<WordOf<K>>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Self::shared(carver, self.capacity)
    }

    fn run(&self, (window, jobs, best): Self::Shared) {
        self.lists.clear();
        if ROWS {
            let (rows, block) = (self.segments.resolve(), thread::block_index());
            let (row, portion) = if self.portions == 1 {
                (block, 0)
            } else {
                (block / self.portions, block % self.portions)
            };
            let ((first, whole), earlier) =
                (rows.row(row.into()), u64::from(portion) * self.portion_len);
            if u64::from(row) < rows.len {
                let job = [
                    row.into(),
                    first,
                    whole,
                    earlier,
                    whole.saturating_sub(earlier).min(self.portion_len),
                    u64::from(self.portions) << 32 | u64::from(portion),
                ];
                self.search(best, || job);
            }
            return;
        }
        // All warps of the block take the same way.
        window.each_batch(
            &self.segments,
            (self.windows, thread::block_index()),
            #[inline(always)]
            |Portion { segment, first, len, earlier, whole, is_last, .. }| {
                let is_own = whole >= self.shortest && (len != 0 || is_last);
                thread::barrier();
                if is_own && warp::index() == 0 {
                    let [before, after] = if len == whole {
                        [0; 2]
                    } else {
                        [earlier, whole - earlier - len]
                            .map(|items| u64::from(window.spanning(items)))
                    };
                    jobs.set(
                        warp::lane(),
                        [
                            segment,
                            first - earlier,
                            whole,
                            earlier,
                            len,
                            (before + 1 + after) << 32 | before,
                        ],
                    );
                }
                thread::barrier();
                for owner in warp::each_lane(is_own) {
                    self.search(best, || jobs.nearest(owner));
                }
            },
        );
    }
}

impl<K: Number, const ROWS: bool> Search<K, ROWS> {
    pub(super) fn shared(carver: &mut SharedCarver, capacity: u32) -> <Self as Kernel>::Shared {
        (
            Window::new(carver),
            carver.take(if ROWS { 0 } else { LANES }),
            Best::new(carver, capacity),
        )
    }

    #[inline(always)]
    fn search(&self, best: Best<WordOf<K>>, job: impl Fn() -> Job) {
        let (portion, portions) = (job()[5] as u32, (job()[5] >> 32) as u32);
        let bound = if portions == 1 {
            (!self.lists.is_second).then(Candidate::worst)
        } else {
            self.lists.first_bound(thread::block_index().saturating_sub(portion))
        };
        let Some(bound) = bound else { return };
        let (wanted, room) = if portions == 1 {
            (self.winners.k as u32, self.winners.room())
        } else {
            self.lists.quota(portions)
        };
        let mut contest = Contest::new(best, wanted, bound);
        let input = || {
            let [_, first, _, earlier, len, _] = job();
            (self.keys.part(first + earlier, len), earlier)
        };

        let (keys, places) = (input().0, KeyShape::<K>::ITEMS * warp::count());
        let tiles = ((keys.len() + u64::from(WarpTile::<KeyShape<K>>::lead(&keys) + places - 1))
            >> places.trailing_zeros())
        .max(1) as u32;
        // The last tile comes second. Then no input that is in order, either way, keeps on beating the bound.
        let tile_at =
            |turn: u32| u64::from(if turn == 1 { tiles - 1 } else { turn.saturating_sub(1) });
        for turn in 0..tiles {
            thread::keep_rolled();
            if turn + 1 < tiles {
                let own = u64::from(thread::index() * (KeyShape::<K>::ITEMS / LANES));
                input().0.prefetch_item(tile_at(turn + 1) * u64::from(places) + own);
            }
            contest.enter(
                (turn + 1 == tiles).then_some(room),
                #[inline(always)]
                || {
                    self.load(
                        input(),
                        tile_at(turn) * u64::from(warp::count()) + u64::from(warp::index()),
                    )
                },
            );
        }

        let [segment, first, len, ..] = job();
        if portions == 1 {
            self.winners.write(best, segment, self.keys.part(first, len));
        } else {
            self.lists.keep(best, contest.bound, (Cut { segment, first, len, portions }, portion));
        }
    }

    /// What this lane enters of one `warp_tile` of `keys`, the first of which has the index `origin`.
    #[inline(always)]
    fn load(
        &self,
        (keys, origin): (Span<K>, u64),
        warp_tile: u64,
    ) -> Entry<WordOf<K>, MOST_OWN, impl Fn(usize) -> u64 + use<K, ROWS>> {
        let (width, mut bits, mut present) =
            (KeyShape::<K>::WIDTH, [!WordOf::<K>::ZERO; MOST_OWN], 0);
        let (start, lead) =
            (warp_tile * u64::from(KeyShape::<K>::ITEMS), WarpTile::<KeyShape<K>>::lead(&keys));
        if let Some(own) = WarpTile::<KeyShape<K>>::of(&keys, warp_tile) {
            let (items, gaps) = (block::load(&keys, &own), own.gaps());
            for v in 0..KeyShape::<K>::VECTORS {
                let vector = items.vector(v);
                (0..width).for_each(|i| {
                    bits[(v * width + i) as usize] = self.order.ordered_bits(vector[i as usize])
                });
                present |= (!gaps.vector(v) & ((1 << width) - 1)) << (v * width);
            }
            if !own.is_whole() {
                bits = core::array::from_fn(|i| {
                    if present >> i & 1 != 0 { bits[i] } else { !WordOf::<K>::ZERO }
                });
            }
        }
        // Hoisted out of the loop, the indices would take two registers each.
        let first = (origin + start + u64::from(math::opaque(KeyShape::<K>::vector_start(0))))
            .wrapping_sub(lead.into());
        let index = move |i: usize| {
            first.wrapping_add((i as u32 / width * width * LANES + i as u32 % width).into())
        };
        Entry { bits, present, index, lowest: origin + start.saturating_sub(lead.into()) }
    }
}

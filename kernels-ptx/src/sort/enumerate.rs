//! The sort of a few thousand items: each finds its rank by a comparison with every other.
//!
//! That is far more work than a radix sort, but all multiprocessors share it, and none waits for another. A block ranks one
//! *row* of items, one for each lane, and its warps take turns at the rows that they compare it with.

use super::Request;
use crate::arch::{atomic, thread};
use crate::block::each_loaded;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Pieces, Shared, SharedCarver, Span, SpanMut, by_width, strided};
use crate::number::{Number, Word};
use crate::ops::KeyOrder;
use crate::tile::{Length, PiecesOrIndices, Source};
use crate::warp::{self, LANES};

/// A multiprocessor compares this many bytes of keys in less time than the steps of a radix sort wait for each other.
const MOST_BYTES_COMPARED: u64 = 5 << 20;

/// The kernel that sorts a short input of keys `K` into another buffer, with values of any size or none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Enumerate<K: Number> {
    keys: Span<K>,
    sorted_keys: SpanMut<K>,
    /// If there are none, the values are the indices of the keys.
    values: Span<u8>,
    sorted_values: SpanMut<u8>,
    pieces: Pieces,
    len: Length,
    order: KeyOrder<K>,
}

impl<K: Number> Kernel for Enumerate<K> {
    const BOUNDS: Bounds = Bounds { threads: 512, blocks: 2 };
    const HAS_WHOLE_BLOCKS: bool = true;
    /// The ranks of the block's row, and the ordered bits of all keys.
    type Shared = (Shared<u32>, Shared<u8>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        let places = (self.len.most() as u32).next_multiple_of(LANES);
        (carver.take(LANES), carver.take(places * Self::WORD_BYTES))
    }

    fn run(&self, (ranks, all): Self::Shared) {
        let (len, first) = (self.len.resolve() as u32, thread::block_index() * LANES);
        if first >= len {
            return;
        }
        let (own, bytes) = ((len - first).min(LANES), self.pieces.bytes());
        self.values.part((first * bytes).into(), (own * bytes).into()).prefetch();
        let key = self.keys.part(0, len.into()).near(first + warp::lane());
        ranks.set(thread::index(), 0);
        let before = match Self::WORD_BYTES {
            4 => self.count_before::<u32>(all.cast(), len),
            _ => self.count_before::<u64>(all.cast(), len),
        };
        // SAFETY: each lane has a rank.
        unsafe { atomic::shared_add(ranks.start().add(warp::lane()).address, before) };
        thread::barrier();

        if thread::index() < own {
            self.sorted_keys.put(ranks.nearest(warp::lane()), key);
        }
        let Pieces { width, count, .. } = self.pieces;
        by_width!(width, Piece => {
            let values = PiecesOrIndices::<Piece>::new(self.values, (first * count).into(), (own * count).into());
            for place in strided(thread::index(), own * count, thread::block_size()) {
                let (item, piece) = self.pieces.locate(place);
                self.sorted_values.realigned().put(ranks.nearest(item) * count + piece, values.nearest(place));
            }
        });
    }
}

impl<K: Number> Enumerate<K> {
    /// Narrower keys would only take more instructions to compare.
    const WORD_BYTES: u32 = if size_of::<K>() == 8 { 8 } else { 4 };

    /// How many items of this warp's rows go before the lane's own.
    #[inline(always)]
    fn count_before<W: Word>(&self, all: Shared<W>, len: u32) -> u32 {
        let (own_row, rows, greatest) = (thread::block_index(), len.div_ceil(LANES), !W::ZERO);
        each_loaded::<8, _>(
            rows * LANES,
            |place| self.keys.part(0, len.into()).near(place),
            |place, key| {
                let bits = W::truncate(self.order.ordered_bits(key).into());
                all.set(place, if place < len { bits } else { greatest });
            },
        );
        thread::barrier();

        let (own, mut before) = (all.nearest(own_row * LANES + warp::lane()), 0);
        for row in strided(warp::index(), rows, warp::count()) {
            // In an earlier row, equal keys go before it too.
            let bound = if row < own_row { own.plus(W::ONE) } else { own };
            before += if row < own_row && own == greatest { LANES } else { 0 };
            let others = all.part(row * LANES, LANES).cast::<[W; 4]>();
            for four in 0..LANES / 4 {
                before += others
                    .nearest(four)
                    .into_iter()
                    .map(|other| u32::from(other < bound))
                    .sum::<u32>();
            }
        }
        let ties = strided(warp::index(), warp::lane(), warp::count());
        before + ties.map(|lane| u32::from(all.nearest(own_row * LANES + lane) == own)).sum::<u32>()
    }

    /// The launch, if this is the quickest way to meet the request.
    pub fn launch(limits: &Limits, request: &Request<K>) -> Option<Launch<Self>> {
        let Request { keys, output, payload, len, order, bits } = *request;
        let (sorted_keys, bytes) =
            (output.unwrap_or(SpanMut::EMPTY), len.most() * u64::from(Self::WORD_BYTES));
        let is_in_place = keys.address() == sorted_keys.address()
            || payload.input.len() != 0 && payload.input.address() == payload.output.address();
        let suits = !is_in_place
            && bytes < (limits.shared_bytes / 2).into()
            && bytes * len.most() <= MOST_BYTES_COMPARED * u64::from(limits.multiprocessors);
        let kernel = Self {
            keys,
            sorted_keys,
            values: payload.input,
            sorted_values: payload.output,
            pieces: payload.pieces,
            len,
            order: KeyOrder::over(bits.0..bits.1, order),
        };
        let blocks = (len.most() as u32).div_ceil(LANES).max(1);
        suits.then(|| Launch::new(kernel, blocks, Self::BOUNDS.threads / LANES))
    }
}

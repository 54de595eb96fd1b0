//! Integers of one or two bytes need only be counted. This writes each value as often as it was.
//!
//! The output is cut into *chunks*. One that lies within the run of a single value is filled on its own, and what is left
//! of each run is at most two *stretches* that are shorter than a chunk. So no skew leaves a warp with much to do.

use crate::arch::{atomic, thread};
use crate::block::{self, RADIX, each_loaded};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{self, SharedCarver, Span, SpanMut, strided};
use crate::number::{Number, Word};
use crate::ops::KeyOrder;
use crate::tile::{Aligned, Length, Source, partition_point};
use crate::warp::{self, LANES};
use core::ops::Range;

/// The kernel that writes sorted integers `K`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Expand<K: Number> {
    /// Bytes that are so few that a single block counts them itself.
    uncounted: Span<K>,
    /// Else for each value from the least: of bytes its count, and of other keys where it begins.
    tallies: Span<u64>,
    len: Length,
    output: SpanMut<K>,
    order: KeyOrder<K>,
}

/// The shared memory of [`Expand`], which only bytes use.
#[derive(Clone, Copy)]
pub struct Shared {
    counts: memory::Shared<u32>,
    /// Where each value of the order ends.
    ends: memory::Shared<u64>,
    short_ends: memory::Shared<u16>,
    sum: block::PrefixSum<u64>,
}

impl<K: Number> Kernel for Expand<K> {
    const BOUNDS: Bounds = Bounds { threads: 1024, blocks: 1 };
    type Shared = Shared;

    fn carve(&self, carver: &mut SharedCarver) -> Shared {
        Shared {
            counts: carver.take(RADIX),
            ends: carver.take(RADIX),
            short_ends: carver.take(RADIX),
            sum: block::PrefixSum::new(carver),
        }
    }

    fn run(&self, shared: Shared) {
        let (len, last) = (self.len.resolve(), Self::VALUES - 1);
        if size_of::<K>() > 1 {
            return self.write(len, |n| match self.order.is_descending() {
                true => len - self.tallies.near(last - n),
                false if n < last => self.tallies.near(n + 1),
                false => len,
            });
        }
        if self.tallies.len() == 0 {
            return self.sort(shared, len as u32);
        }
        let count =
            self.tallies.near(thread::index() ^ if self.order.is_descending() { last } else { 0 });
        shared.ends.set(thread::index(), shared.sum.exclusive(count) + count);
        thread::barrier();
        self.write(len, |n| shared.ends.nearest(n));
    }
}

impl<K: Number> Expand<K> {
    /// How many values there are.
    pub const VALUES: u32 = 1 << (KeyOrder::<K>::BITS % 32);
    /// The most bytes that it counts itself.
    pub const MOST_UNCOUNTED: u64 = 16 << 10;
    const IN_VECTOR: u32 = 16 / size_of::<K>() as u32;
    const IN_CHUNK: u64 = 4096 / size_of::<K>() as u64;

    /// The `n`th value of the order.
    fn key(&self, n: u32) -> K {
        self.order.plain_key(Word::truncate(n.into()))
    }

    /// Has one block sort a few bytes. Their runs are so short that each looks up its own value.
    fn sort(&self, Shared { counts, short_ends: ends, sum, .. }: Shared, len: u32) {
        let keys = Aligned::new(self.uncounted.part(0, len.into()));
        let (loaded, ragged) = (
            keys.load(warp::index().into()),
            keys.ragged_item().map(|(key, _)| key).filter(|_| warp::index() == 0),
        );
        counts.set(thread::index(), 0);
        thread::barrier();
        let count = |key: K| {
            let value = Into::<u64>::into(self.order.ordered_bits(key)) as u32 % RADIX;
            // SAFETY: each value has a counter.
            unsafe { atomic::shared_increment(counts.start().add(value).address) }
        };
        ragged.map(count);
        if let Some(loaded) = loaded {
            for v in 0..Aligned::<Span<K>>::VECTORS {
                loaded.with_vector(v, |keys, _| keys.iter().copied().for_each(count));
            }
        }
        thread::barrier();
        let count = counts.nearest(thread::index()).into();
        ends.set(thread::index(), (sum.exclusive(count) + count) as u16);
        thread::barrier();
        let value = |index: u32| {
            let step = |n: u32, step: u32| {
                if u32::from(ends.nearest(n + step - 1)) <= index { n + step } else { n }
            };
            [128, 64, 32, 16, 8, 4, 2, 1].into_iter().fold(0, step)
        };
        each_loaded::<4, _>(len, value, |index, n| self.output.put(index, self.key(n)));
    }

    /// Stretch `index`, and the value that it is of. The `n`th value of the order has its `end` there.
    #[inline(always)]
    fn stretch(index: u64, end: impl Fn(u32) -> u64) -> (Range<u64>, u32) {
        if let Some(chunk) = index.checked_sub(2 * u64::from(Self::VALUES)) {
            let (first, after) = (chunk * Self::IN_CHUNK, (chunk + 1) * Self::IN_CHUNK);
            let n = partition_point(Self::VALUES - 1, |n| end(n) <= first);
            return (first..if end(n) >= after { after } else { first }, n);
        }
        let n = index as u32 % Self::VALUES;
        let (start, end) = (n.checked_sub(1).map_or(0, &end), end(n));
        let first_chunk = start.next_multiple_of(Self::IN_CHUNK).min(end);
        let is_head = index < Self::VALUES.into();
        (
            if is_head {
                start..first_chunk
            } else {
                (end - end % Self::IN_CHUNK).max(first_chunk)..end
            },
            n,
        )
    }

    fn stretches(len: u64) -> u64 {
        2 * u64::from(Self::VALUES) + len / Self::IN_CHUNK
    }

    /// Each lane finds a stretch, and then the warp fills one after the other.
    #[inline(always)]
    fn write(&self, len: u64, end: impl Fn(u32) -> u64) {
        let (warps, stretches) =
            (u64::from(thread::grid_size() * warp::count()), Self::stretches(len));
        let own = thread::block_index() * warp::count() + warp::index();
        for first in strided(own.into(), stretches, warps * u64::from(LANES)) {
            let index = first + warps * u64::from(warp::lane());
            let (range, n) = if index < stretches { Self::stretch(index, &end) } else { (0..0, 0) };
            let mut waiting = warp::ballot(!range.is_empty());
            while waiting != 0 {
                let own = [range.start, (range.end - range.start) << 32 | u64::from(n)];
                let [start, rest] = warp::broadcast(own, waiting.trailing_zeros());
                Self::fill(self.output.part(start, rest >> 32), self.key(rest as u32));
                waiting &= waiting - 1;
            }
        }
    }

    /// Has a warp fill a short `output` with one `key`.
    #[inline(always)]
    fn fill(output: SpanMut<K>, key: K) {
        let (len, lane) = (output.len() as u32, warp::lane());
        let head = output.span().items_to_alignment(Self::IN_VECTOR).min(len);
        let vectors = (len - head) / Self::IN_VECTOR;
        output.put(if lane < head { lane } else { lane + vectors * Self::IN_VECTOR }, key);
        if vectors != 0 {
            let body = output.part(head.into(), len.into()).realigned::<u128>();
            let repeated = core::array::from_fn(|i| bytemuck::bytes_of(&key)[i % size_of::<K>()]);
            strided(lane, vectors, LANES)
                .for_each(|vector| body.put(vector, u128::from_ne_bytes(repeated)));
        }
    }

    /// The launch that writes what the `tallies` say; or with none, that sorts a short `input` of bytes.
    pub fn launch(
        limits: &Limits,
        (input, len): (Span<K>, Length),
        tallies: Span<u64>,
        order: KeyOrder<K>,
        output: SpanMut<K>,
    ) -> Launch<Self> {
        let (blocks, warps) = match tallies.len() {
            0 => (1, len.most().div_ceil(4 * u64::from(LANES)).clamp(8, 32) as u32),
            _ => (limits.striding_blocks::<Self>(Self::stretches(len.most()).div_ceil(8), 8, 0), 8),
        };
        Launch::new(Self { uncounted: input, tallies, len, output, order }, blocks, warps)
    }
}

//! Integers of one or two bytes need only be counted. This writes each value as often as it was.

use crate::arch::{atomic, thread};
use crate::block::{self, RADIX};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{self, SharedCarver, Span, SpanMut, strided};
use crate::number::Number;
use crate::ops::KeyOrder;
use crate::tile::{Aligned, Length, Source, partition_point};
use crate::warp::{self, LANES};

/// The kernel that writes sorted integers `K`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Expand<K: Number> {
    /// Bytes that are so few that a single block counts them itself.
    uncounted: Span<K>,
    /// Else where each value begins in ascending order.
    starts: Span<u64>,
    len: Length,
    output: SpanMut<K>,
    order: KeyOrder<K>,
}

/// The shared memory of [`Expand`], which only bytes use.
#[derive(Clone, Copy)]
pub struct Shared {
    counts: memory::Shared<u32>,
    starts: memory::Shared<u64>,
    sum: block::PrefixSum<u32>,
}

impl<K: Number> Kernel for Expand<K> {
    const BOUNDS: Bounds = Bounds { threads: 1024, blocks: 1 };
    type Shared = Shared;

    fn carve(&self, carver: &mut SharedCarver) -> Shared {
        Shared {
            counts: carver.take(RADIX),
            starts: carver.take(RADIX),
            sum: block::PrefixSum::new(carver),
        }
    }

    fn run(&self, shared: Shared) {
        let len = self.len.resolve();
        if size_of::<K>() > 1 {
            return self.write(len, |value| self.starts.near(value));
        }
        let start = if self.starts.len() == 0 {
            self.count(shared, len).into()
        } else {
            self.starts.near(thread::index())
        };
        shared.starts.set(thread::index(), start);
        thread::barrier();
        self.write(len, |value| shared.starts.nearest(value));
    }
}

impl<K: Number> Expand<K> {
    /// How many values there are.
    pub const VALUES: u32 = 1 << (KeyOrder::<K>::BITS % 32);
    /// The most bytes that it counts itself.
    pub const MOST_UNCOUNTED: u64 = 32 << 10;
    const IN_VECTOR: u64 = 16 / size_of::<K>() as u64;

    /// Gives thread `v` the start of value `v`.
    fn count(&self, Shared { counts, sum, .. }: Shared, len: u64) -> u32 {
        let keys = Aligned::new(self.uncounted.part(0, len));
        let (loaded, ragged) =
            (keys.load(warp::index().into()), keys.ragged_item().filter(|_| warp::index() == 0));
        counts.set(thread::index(), 0);
        thread::barrier();
        let last = if self.order.is_descending() { RADIX - 1 } else { 0 };
        let count = |key: K| {
            let value = (Into::<u64>::into(self.order.ordered_bits(key)) as u32 ^ last) % RADIX;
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
        sum.exclusive(counts.nearest(thread::index()))
    }

    /// Each warp writes one stretch of the output, and each lane keeps track of the value that it has reached.
    #[inline(always)]
    fn write(&self, len: u64, start: impl Fn(u32) -> u64) {
        let (output, last) = (self.output.part(0, len), Self::VALUES - 1);
        // Where the `n`th value of the order ends.
        let end = |n: u32| match self.order.is_descending() {
            _ if n >= last => u64::MAX,
            true => len - start(last - n),
            false => start(n + 1),
        };
        let (mut value, mut value_end) = (0, end(0));
        let mut key_at = |index: u64| {
            if value_end <= index {
                // Usually it is one of the next few.
                let reach = if end(value + 4) > index { 4 } else { last - value };
                value +=
                    1 + partition_point(reach - 1, |ahead: u32| end(value + 1 + ahead) <= index);
                value_end = end(value);
            }
            (self.order.integer(value), value_end)
        };

        let head = u64::from(output.span().items_to_alignment(Self::IN_VECTOR as u32)).min(len);
        let (vectors, lane) = ((len - head) / Self::IN_VECTOR, u64::from(warp::lane()));
        let (own, warps) = (
            thread::block_index() * warp::count() + warp::index(),
            thread::grid_size() * warp::count(),
        );
        let share = vectors.div_ceil((warps * LANES).into()) * u64::from(LANES);
        if own == 0 && lane < head {
            output.set(lane, key_at(lane).0);
        }
        let first = u64::from(own) * share;
        for vector in strided(first + lane, vectors.min(first + share), LANES.into()) {
            let (index, mut bytes) = (head + vector * Self::IN_VECTOR, 0_u128);
            // Each value fills the vector from its own place up.
            let mut place = 0;
            while place < Self::IN_VECTOR {
                let (key, end) = key_at(index + place);
                let repeated = u128::from_ne_bytes(core::array::from_fn(|i| {
                    bytemuck::bytes_of(&key)[i % size_of::<K>()]
                }));
                let above = u128::MAX << (place as u32 * KeyOrder::<K>::BITS % 128);
                (bytes, place) = (bytes & !above | repeated & above, end - index);
            }
            output.part(head, len).realigned().set(vector, bytes);
        }
        let tail = head + vectors * Self::IN_VECTOR + lane;
        if own + 1 == warps && tail < len {
            output.set(tail, key_at(tail).0);
        }
    }

    /// The launch that writes what `starts` say; or with none, that sorts a short `input` of bytes.
    pub fn launch(
        limits: &Limits,
        (input, len): (Span<K>, Length),
        starts: Span<u64>,
        order: KeyOrder<K>,
        output: SpanMut<K>,
    ) -> Launch<Self> {
        let warps = len.most().div_ceil(Self::IN_VECTOR * u64::from(LANES));
        let (blocks, warps) = match starts.len() {
            0 => (1, warps.clamp(8, 32) as u32),
            _ => (limits.striding_blocks::<Self>(warps.div_ceil(8), 8, 0), 8),
        };
        Launch::new(Self { uncounted: input, starts, len, output, order }, blocks, warps)
    }
}

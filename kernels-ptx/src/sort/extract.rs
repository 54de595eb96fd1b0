//! Writes the keys of a user's items as unsigned integers, which the built-in kernels can sort.

use super::Indices;
use crate::arch::thread;
use crate::grid::{self, Workers};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, Span, SpanMut};
use crate::ops::{KeyOf, RadixKey, SortOrder};
use crate::tile::{Length, Source};
use crate::warp::LANES;
use bytemuck::Pod;

const THREADS: u32 = 256;

/// The kernel that writes up to 64 ordered bits of the key that `F` gives each `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extract<T, F> {
    items: Span<T>,
    /// The order in which it takes them.
    indices: Indices,
    len: Length,
    /// Of `u32` if the key fits, else of `u64`.
    output: SpanMut<u8>,
    mask: u64,
    shift: u32,
    order: SortOrder,
    function: F,
}

impl<T: Pod, F: KeyOf<T>> Kernel for Extract<T, F> {
    const BOUNDS: Bounds =
        Bounds { threads: THREADS, blocks: if size_of::<T>() <= 64 { 6 } else { 1 } };
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        grid::each_part(self.len.resolve(), 1, Workers::grid(), |first, len| {
            if thread::index() < len {
                let place = first + u64::from(thread::index());
                let key = self.function.key(self.items.nearest(self.indices.get(place)));
                let bits = (ordered_bits(key, self.order) >> (self.shift % 128)) as u64 & self.mask;
                if Self::KEY_BITS <= 32 {
                    self.output.realigned().set(place, bits as u32);
                } else {
                    self.output.realigned().set(place, bits);
                }
            }
        });
    }
}

fn ordered_bits<K: RadixKey>(key: K, order: SortOrder) -> u128 {
    key.__ordered_bits(order)
}

const fn bits_of<K: RadixKey>() -> u32 {
    assert!(
        K::__BITS <= 128,
        "a key may have at most 128 bits; `DeviceMergeSort` sorts by any comparison"
    );
    K::__BITS
}

impl<T: Pod, F: KeyOf<T>> Extract<T, F> {
    /// The bits of a key.
    pub const KEY_BITS: u32 = bits_of::<F::Key>();

    /// The launch that writes the `bits` of each key, which are at most 64.
    pub fn launch(
        limits: &Limits,
        (items, indices, len): (Span<T>, Indices, Length),
        (function, order, bits): (F, SortOrder, core::ops::Range<u32>),
        output: SpanMut<u8>,
    ) -> Launch<Self> {
        let (mask, shift) = (!u64::MAX.unbounded_shl(bits.end - bits.start), bits.start);
        let blocks =
            limits.striding_blocks::<Self>(len.most().div_ceil(THREADS.into()), THREADS / LANES, 0);
        let kernel = Self { items, indices, len, output, mask, shift, order, function };
        Launch::new(kernel, blocks, THREADS / LANES)
    }
}

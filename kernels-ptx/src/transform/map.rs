//! A user's function of up to four inputs.

use super::{each_warp_tile, striding};
use crate::block;
use crate::grid::TileSize;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, Span, SpanMut};
use crate::ops::{Predicate, Transform};
use crate::tile::{Items, Length, Shape, WarpTile};
use crate::warp::LANES;
use bytemuck::{Pod, Zeroable};

/// The item types of a map's inputs: a tuple of one to four. The function takes the same tuple, or else the one item. This
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of one to four plain item types",
    note = "the items of a map with one input are written as in `Map((f32,), Square);`"
)]
pub trait Zip: sealed::Parts {
    /// What the function takes.
    type Item;

    #[doc(hidden)]
    fn __join(a: Self::__A, b: Self::__B, c: Self::__C, d: Self::__D) -> Self::Item;
}

pub(super) mod sealed {
    use bytemuck::Pod;

    /// Those that a map lacks are `()`.
    pub trait Parts: Copy + 'static {
        type __A: Pod;
        type __B: Pod;
        type __C: Pod;
        type __D: Pod;
    }
}
use sealed::Parts;

macro_rules! zip {
    ($(<$($ty:ident),*> $items:ty: $joined:ty = |$a:tt: $A:ty, $b:tt: $B:ty, $c:tt: $C:ty, $d:tt: $D:ty| $join:expr;)*) => {$(
        impl<$($ty: Pod),*> Zip for $items {
            type Item = $joined;

            fn __join($a: $A, $b: $B, $c: $C, $d: $D) -> $joined {
                $join
            }
        }

        impl<$($ty: Pod),*> Parts for $items {
            type __A = $A;
            type __B = $B;
            type __C = $C;
            type __D = $D;
        }
    )*};
}

zip! {
    <A> (A,): A = |a: A, _: (), _: (), _: ()| a;
    <A, B> (A, B): Self = |a: A, b: B, _: (), _: ()| (a, b);
    <A, B, C> (A, B, C): Self = |a: A, b: B, c: C, _: ()| (a, b, c);
    <A, B, C, D> (A, B, C, D): Self = |a: A, b: B, c: C, d: D| (a, b, c, d);
}

/// A predicate as the transform that gives 1 or 0.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Flagging<P>(pub P);

// SAFETY: a transparent wrapper of plain data.
unsafe impl<P: Pod> Zeroable for Flagging<P> {}
// SAFETY: a transparent wrapper of plain data.
unsafe impl<P: Pod> Pod for Flagging<P> {}

impl<T, P: Predicate<T>> Transform<T> for Flagging<P> {
    type Output = u8;

    fn apply(&self, item: T) -> u8 {
        self.0.test(item).into()
    }
}

/// The kernel that writes what `X` makes of each item of the inputs `Z`. A warp overwrites only items that it has read, so it
/// works in place.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Map<Z: Zip, X: Transform<Z::Item>> {
    inputs: [Span<u8>; 4],
    lengths: [Length; 2],
    output: SpanMut<X::Output>,
    transform: X,
}

const fn greatest(sizes: &[usize]) -> usize {
    match sizes {
        [first, rest @ ..] if *first > greatest(rest) => *first,
        [_, rest @ ..] => greatest(rest),
        [] => 0,
    }
}

impl<Z: Zip, X: Transform<Z::Item>> Shape for Map<Z, X> {
    const ITEM_BYTES: usize = greatest(&[
        size_of::<Z::__A>(),
        size_of::<Z::__B>(),
        size_of::<Z::__C>(),
        size_of::<Z::__D>(),
        size_of::<X::Output>(),
    ]);
    const VECTOR_LIMIT: usize =
        if size_of::<Z::__C>() == 0 && Self::ITEM_BYTES > 1 { 2 } else { 1 };
}

impl<Z: Zip, X: Transform<Z::Item>> Kernel for Map<Z, X> {
    /// The output's exchange takes at most 32 KiB.
    const BOUNDS: Bounds = match Self::ITEM_BYTES {
        ..=16 => Bounds { threads: 8 * LANES, blocks: 4 },
        17..=128 => Bounds { threads: 8 * LANES, blocks: 1 },
        _ => Bounds { threads: 2 * LANES, blocks: 1 },
    };
    type Shared = block::Exchange<X::Output>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        block::Exchange::new(carver, Self::ITEMS)
    }

    fn run(&self, exchange: Self::Shared) {
        let len = self.lengths[0].resolve().min(self.lengths[1].resolve());
        each_warp_tile::<Self>(&self.input::<Z::__A>(0).part(0, len), |tile| {
            let (a, b) = (self.load(0, &tile), self.load(1, &tile));
            let (c, d) = (self.load(2, &tile), self.load(3, &tile));
            let results = Items::from_fn(|v| {
                let (a, b, c, d) = (a.vector(v), b.vector(v), c.vector(v), d.vector(v));
                move |i| {
                    let i = i as usize;
                    self.transform.apply(Z::__join(a[i], b[i], c[i], d[i]))
                }
            });
            block::store(exchange, self.output, &tile, &results);
        });
    }
}

impl<Z: Zip, X: Transform<Z::Item>> Map<Z, X> {
    fn input<T: Pod>(&self, index: usize) -> Span<T> {
        self.inputs[index].realigned()
    }

    #[inline(always)]
    fn load<T: Pod>(&self, index: usize, tile: &WarpTile<Self>) -> Items<T, Self> {
        if size_of::<T>() == 0 { Items::zeroed() } else { block::load(&self.input(index), tile) }
    }

    /// The launch that maps the bytes of these `inputs` to `output`. Each has at least as many items as the lesser of the `lengths`.
    pub fn launch(
        limits: &Limits,
        (inputs, lengths): ([Span<u8>; 4], [Length; 2]),
        output: SpanMut<X::Output>,
        transform: X,
    ) -> Launch<Self> {
        let kernel = Self { inputs, lengths, output, transform };
        let warp_tiles = TileSize::warp_tiles::<Self>(&kernel.input::<Z::__A>(0));
        let parts = warp_tiles.div_ceil((Self::BOUNDS.threads / LANES).into());
        striding(limits, kernel, parts, lengths.iter().any(Length::is_counted))
    }
}

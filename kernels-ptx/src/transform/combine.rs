//! A scatter that combines all that goes to one place.

use super::{Indices, striding};
use crate::arch::thread;
use crate::grid::{self, Workers};
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, SpanMut};
use crate::number::Number;
use crate::ops::{Recoded, Reducer};
use crate::tile::{Counted, Hole, Length, Source};
use crate::warp;

const THREADS: u32 = 256;

/// The items that a thread has in flight.
const OWN: u32 = 4;

/// The kernel that combines item `i` of the values into `output[indices[i]]` with a built-in operator `R`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Combine<I, T, R> {
    indices: Indices<I>,
    values: Hole<T, 1>,
    len: Length,
    output: SpanMut<T>,
    op: R,
}

impl<I: Number + Into<u64> + Eq, T: Number, R: Reducer<T>> Kernel for Combine<I, T, R> {
    const BOUNDS: Bounds = Bounds { threads: THREADS, blocks: 5 };
    const HOLES: Holes = Holes::Filtered;
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        let (op, places) = (Recoded(self.op), self.output.len());
        let (reach, Some(neutral)) = (self.indices.reach(places), Recoded::<R>::neutral()) else {
            unreachable!("the operators that are built in have one")
        };
        grid::each_part(self.len.resolve(), OWN, Workers::grid(), |first, len| {
            let (indices, values) = (
                self.indices.items.source.part(first, len.into()),
                self.values.part(first, len.into()),
            );
            let place = |i: usize| i as u32 * THREADS + thread::index();
            let own: [_; OWN as usize] =
                core::array::from_fn(|i| (indices.near_kept(place(i)), values.near_kept(place(i))));
            let mut bad = None;
            for i in 0..own.len() {
                let ((index, kept), (value, also_kept)) = own[i];
                let index =
                    Some(index).filter(|_| place(i) < len && kept.has(0) && also_kept.has(0));
                if let Some(index) = index.filter(|&index| index.into() >= reach) {
                    bad = Some((first + u64::from(place(i)), index));
                }
                let own = (index.filter(|&index| index.into() < reach), op.encode(value));
                if let Some((index, total)) =
                    warp::combine_frequent(own, neutral, |left, right| op.combine(left, right))
                {
                    self.combine(index.into(), op.decode(total));
                }
            }
            self.indices.report(bad, places);
        });
    }
}

impl<I: Number + Into<u64> + Eq, T: Number, R: Reducer<T>> Combine<I, T, R> {
    #[inline(always)]
    fn combine(&self, index: u64, value: T) {
        if !(R::__ADDITION.is_some() && self.output.add_at_once(index, value)) {
            self.output.update(index, |old| self.op.combine(old, value));
        }
    }

    /// The launch that combines these `values`, which are as many as the indices.
    pub fn launch(
        limits: &Limits,
        (values, indices): (Counted<Hole<T, 1>>, Indices<I>),
        (output, op): (SpanMut<T>, R),
    ) -> Launch<Self> {
        let len = Length::of(&indices.items).and(&values);
        let kernel = Self { indices, values: values.source, len, output, op };
        striding(limits, kernel, len.most().div_ceil((OWN * THREADS).into()), len.is_counted())
    }
}

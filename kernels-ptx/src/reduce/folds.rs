//! What a reduce computes.

use crate::arch::math;
use crate::number::{Number, SumOf, Word, WordOf};
use crate::ops::{Addition, Order, PlusOf, Predicate, Reducer, Transform};
use crate::tile::{Kept, Shape, ShapeOf, Source};
use bytemuck::Pod;
use core::marker::PhantomData;

/// The index that `arg_min` and `arg_max` write when the input is empty or all NaN.
pub const NO_INDEX: u64 = u64::MAX;

/// One kind of reduction. It needs no identity: a missing total is `None`.
pub trait Fold: Copy + 'static {
    /// What is read.
    type Item: Pod;
    /// What stands for a stretch of items.
    type Total: Pod;
    /// What is written.
    type Result: Pod;
    /// A second thing that is written, or `()`.
    type Second: Pod;
    /// Whether totals may be combined in any order.
    const COMMUTATIVE: bool = true;
    /// Whether it adds `f32` totals, whose rounding errors would grow with the input.
    const ADDS_F32: bool = false;
    /// Whether [`Self::neutral`] gives one. Without, a kernel needs more registers.
    const HAS_NEUTRAL: bool = true;
    /// Whether its result is a `u64` that is at most the input's length, or all ones.
    const GIVES_INDEX: bool = false;
    /// Whether it leaves out the items that are not kept. That takes a total which stands for none.
    const FILTERS: bool = true;

    /// The total of 1 to 16 consecutive items, the first of which has index `first`.
    fn fold_vector(&self, items: &[Self::Item], kept: Kept, first: u64) -> Self::Total;

    /// A total that changes no other, if one is known.
    fn neutral(&self) -> Option<Self::Total> {
        None
    }

    /// The total of two stretches.
    fn combine(&self, left: Self::Total, right: Self::Total) -> Self::Total;

    /// Turns the total of all of `input` into what is written.
    fn finish(
        &self,
        total: Option<Self::Total>,
        input: &impl Source<Item = Self::Item>,
    ) -> (Self::Result, Self::Second);
}

/// Maps each item of a vector, given its place, and combines them from the left.
#[inline(always)]
pub(super) fn map_reduce<T: Copy, A>(
    items: &[T],
    map: impl Fn(usize, T) -> A,
    combine: impl Fn(A, A) -> A,
) -> A {
    (1..items.len()).fold(map(0, items[0]), |total, i| combine(total, map(i, items[i])))
}

/// The sum of items `T` as an `S`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sum<T, S>(pub PhantomData<(T, S)>);

impl<T: Number, S: SumOf<T>> Fold for Sum<T, S> {
    type Item = T;
    type Total = S;
    type Result = S;
    type Second = ();
    const ADDS_F32: bool =
        matches!(<PlusOf<T> as Reducer<S>>::__ADDITION, Some(Addition { is_f32: true, .. }));

    /// An item that is dropped reads as zero.
    #[inline(always)]
    fn fold_vector(&self, items: &[T], _: Kept, _: u64) -> S {
        S::__sum(items)
    }

    fn neutral(&self) -> Option<S> {
        Some(S::zeroed())
    }

    fn combine(&self, left: S, right: S) -> S {
        left.__add(right)
    }

    fn finish(&self, total: Option<S>, _: &impl Source<Item = T>) -> (S, ()) {
        (total.unwrap_or(S::zeroed()), ())
    }
}

/// The value that comes first in an order: the minimum or the maximum.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct First<T: Number> {
    /// Rising for the minimum.
    pub order: Order<T>,
    /// The result for an empty input.
    pub identity: T,
}

impl<T: Number> Fold for First<T> {
    type Item = T;
    type Total = WordOf<T>;
    type Result = T;
    type Second = ();

    #[inline(always)]
    fn fold_vector(&self, items: &[T], kept: Kept, _: u64) -> WordOf<T> {
        let (none, last) = (!WordOf::<T>::ZERO, self.order.last);
        let bits = map_reduce(
            items,
            |i, item| if kept.has(i) { self.order.ordered_bits(item) } else { none },
            Ord::min,
        );
        // One NaN has the bits that stand for no item, so after a filter all take those of another.
        if kept.is_filtered() && kept.has_any() {
            bits.min(last.max(last.plus(Word::ONE)))
        } else {
            bits
        }
    }

    fn neutral(&self) -> Option<WordOf<T>> {
        Some(!WordOf::<T>::ZERO)
    }

    fn combine(&self, left: WordOf<T>, right: WordOf<T>) -> WordOf<T> {
        left.min(right)
    }

    fn finish(&self, bits: Option<WordOf<T>>, input: &impl Source<Item = T>) -> (T, ()) {
        let is_filtered = || input.get_kept(0).is_some_and(|(_, kept)| kept.is_filtered());
        let bits = bits.filter(|&bits| bits != !WordOf::<T>::ZERO || !is_filtered());
        (bits.map_or(self.identity, |bits| self.order.value(bits)), ())
    }
}

/// Two of [`First`] in one pass.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FirstAndLast<T: Number>(pub First<T>, pub First<T>);

impl<T: Number> Fold for FirstAndLast<T> {
    type Item = T;
    type Total = [WordOf<T>; 2];
    type Result = T;
    type Second = T;

    #[inline(always)]
    fn fold_vector(&self, items: &[T], kept: Kept, first: u64) -> Self::Total {
        [self.0.fold_vector(items, kept, first), self.1.fold_vector(items, kept, first)]
    }

    fn neutral(&self) -> Option<Self::Total> {
        Some([!WordOf::<T>::ZERO; 2])
    }

    fn combine(&self, left: Self::Total, right: Self::Total) -> Self::Total {
        [left[0].min(right[0]), left[1].min(right[1])]
    }

    fn finish(&self, ends: Option<Self::Total>, input: &impl Source<Item = T>) -> (T, T) {
        (self.0.finish(ends.map(|r| r[0]), input).0, self.1.finish(ends.map(|r| r[1]), input).0)
    }
}

/// The lowest index of the value that comes first in an order, and that value.
///
/// A total names only the vector that holds the winner. Its place there is looked up once, at the end.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct FirstIndex<T: Number>(pub First<T>);

impl<T: Number> Fold for FirstIndex<T> {
    type Item = T;
    /// The ordered bits, and the index where their vector begins.
    type Total = [u64; 2];
    type Result = u64;
    type Second = T;
    const GIVES_INDEX: bool = true;

    #[inline(always)]
    fn fold_vector(&self, items: &[T], kept: Kept, first: u64) -> [u64; 2] {
        [
            self.0.order.merge_zeros(self.0.fold_vector(items, kept, first)).into(),
            if kept.has_any() { first } else { NO_INDEX },
        ]
    }

    fn neutral(&self) -> Option<[u64; 2]> {
        Some([(!WordOf::<T>::ZERO).into(), NO_INDEX])
    }

    fn combine(&self, left: [u64; 2], right: [u64; 2]) -> [u64; 2] {
        let (left_bits, right_bits) =
            (WordOf::<T>::truncate(left[0]), WordOf::<T>::truncate(right[0]));
        let right_wins =
            (right_bits < left_bits) | (right_bits == left_bits) & (right[1] < left[1]);
        if right_wins { [right_bits.into(), right[1]] } else { [left_bits.into(), left[1]] }
    }

    fn finish(&self, total: Option<[u64; 2]>, input: &impl Source<Item = T>) -> (u64, T) {
        let order = &self.0.order;
        let bits = total.map(|[bits, _]| WordOf::<T>::truncate(bits));
        let mut found = (NO_INDEX, self.0.finish(bits, input).0);
        if let Some([_, first]) =
            total.filter(|&[_, first]| bits <= Some(order.last) && first != NO_INDEX)
        {
            // Past the end the last item repeats, but then its own index comes later in this loop, and wins.
            let (width, mut winner) = (ShapeOf::<T>::WIDTH, (0, found.1));
            let vector = input.part(first, width.into());
            for i in (0..width).rev() {
                let (item, kept) = vector.near_kept(i);
                winner =
                    if kept.has(0) && order.are_equal(item, found.1) { (i, item) } else { winner };
            }
            found = (first + u64::from(winner.0), winner.1);
        }
        found
    }
}

/// How many items pass a predicate.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Count<T, P>(pub P, pub PhantomData<T>);

impl<T: Pod, P: Predicate<T>> Fold for Count<T, P> {
    type Item = T;
    type Total = u64;
    type Result = u64;
    type Second = ();
    const GIVES_INDEX: bool = true;

    #[inline(always)]
    fn fold_vector(&self, items: &[T], kept: Kept, _: u64) -> u64 {
        let test = |i, item| (P::__TAKES_ANY_BITS || kept.has(i)) && self.0.test(item);
        map_reduce(items, |i, item| u32::from(test(i, item) & kept.has(i)), |a, b| a + b).into()
    }

    fn neutral(&self) -> Option<u64> {
        Some(0)
    }

    fn combine(&self, left: u64, right: u64) -> u64 {
        left + right
    }

    fn finish(&self, total: Option<u64>, _: &impl Source<Item = T>) -> (u64, ()) {
        (total.unwrap_or(0), ())
    }
}

/// A transform, an operator and an initial value of the caller's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Custom<T, X: Transform<T>, R> {
    /// Combined once, on the left of everything.
    pub initial: X::Output,
    /// Whether the input is a later part of a whole, so that `initial` stands only for an empty one.
    pub is_partial: bool,
    /// Applied to each item.
    pub transform: X,
    /// The operator.
    pub reducer: R,
}

impl<T: Pod, X: Transform<T>, R: Reducer<X::Output>> Fold for Custom<T, X, R> {
    type Item = T;
    type Total = X::Output;
    type Result = X::Output;
    type Second = ();
    const COMMUTATIVE: bool = R::COMMUTATIVE;
    const ADDS_F32: bool = matches!(R::__ADDITION, Some(Addition { is_f32: true, .. }));
    const HAS_NEUTRAL: bool = false;
    const FILTERS: bool = R::__ADDITION.is_some() || R::__RECODING.is_some();

    #[inline(always)]
    fn fold_vector(&self, items: &[T], kept: Kept, _: u64) -> X::Output {
        let combine = |left, right| self.combine(left, right);
        // ptxas would remove the tests of a filter that is not there, but LLVM unpacks small items worse around them: bytes
        // take a quarter more instructions. So a filter has a branch of its own, and its own copy of the items.
        if !(Self::FILTERS && kept.is_filtered()) {
            return map_reduce(items, |_, item| self.transform.apply(item), combine);
        }
        let words: [u32; 4];
        let items = if size_of::<T>() <= 2 && size_of_val(items) == size_of::<[u32; 4]>() {
            words = bytemuck::pod_read_unaligned::<[u32; 4]>(bytemuck::cast_slice(items))
                .map(math::opaque);
            bytemuck::cast_slice(&words)
        } else {
            items
        };
        // An extreme may see its initial value any number of times.
        let none = R::__ADDITION.map_or(self.initial, |addition| addition.zero);
        map_reduce(
            items,
            |i, item| if kept.has(i) { self.transform.apply(item) } else { none },
            combine,
        )
    }

    fn combine(&self, left: X::Output, right: X::Output) -> X::Output {
        self.reducer.combine(left, right)
    }

    fn finish(&self, total: Option<X::Output>, _: &impl Source<Item = T>) -> (X::Output, ()) {
        let whole = |total| if self.is_partial { total } else { self.combine(self.initial, total) };
        (total.map_or(self.initial, whole), ())
    }
}

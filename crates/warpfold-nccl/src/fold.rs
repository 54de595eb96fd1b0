//! The ranks' partial results, combined on the host. Each rank does so alike, with the operator's own code.

use bytemuck::{Pod, cast};
use std::marker::PhantomData;
use warpfold::{Number, Reducer, SumOf};
use warpfold_kernels::ops::PlusOf;

/// Combines the `partials` in order.
pub(crate) fn fold<T: Pod, R: Reducer<T>>(
    reducer: R,
    partials: impl IntoIterator<Item = T>,
) -> Option<T> {
    let partials = partials.into_iter();
    if R::__ADDITION.is_some_and(|addition| addition.is_f32) {
        // A chain of a thousand additions in `f32` would miss the accuracy that is promised.
        let widened = partials.map(|partial| f64::from(cast::<_, f32>(partial)));
        return widened.reduce(|left, right| left + right).map(|sum| cast(sum as f32));
    }
    partials.reduce(|left, right| reducer.combine(left, right))
}

/// The addition of sums of `T`.
pub(crate) fn plus<T: Number, S: SumOf<T>>() -> impl Reducer<S> {
    PlusOf::<T>(PhantomData)
}

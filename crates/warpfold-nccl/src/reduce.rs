//! Reductions. Each rank reduces its shard, and all combine the partials in rank order.

use crate::fold::{fold, plus};
use crate::message::{Maybe, Pair, name, opaque};
use crate::{Group, Result};
use bytemuck::Pod;
use warpfold::{
    Backend, Compiled, Extreme, Input, Number, Predicate, Queue, Reducer, SumOf, Transform, kind,
};
use warpfold_kernels::ops::Unchanged;
use warpfold_kernels::reduce::Custom;

impl<B: Backend> Group<B> {
    /// [`Queue::sum`] of all shards.
    pub fn sum<T: Number, S: SumOf<T>>(&mut self, input: &impl Input<B, T>) -> Result<S> {
        let partials = self.begin(name!("sum"<T, S>))?.collect(|queue| queue.sum(input))?;
        Ok(fold(plus::<T, S>(), partials).expect("a group has a rank"))
    }

    /// [`Queue::min`] of all shards.
    pub fn min<T: Number>(&mut self, input: &impl Input<B, T>) -> Result<Option<T>> {
        Ok(fold(Extreme::min(), self.partials(name!("min"<T>), |queue| queue.min(input))?))
    }

    /// [`Queue::max`] of all shards.
    pub fn max<T: Number>(&mut self, input: &impl Input<B, T>) -> Result<Option<T>> {
        Ok(fold(Extreme::max(), self.partials(name!("max"<T>), |queue| queue.max(input))?))
    }

    /// [`Queue::min_max`] of all shards.
    pub fn min_max<T: Number>(&mut self, input: &impl Input<B, T>) -> Result<Option<(T, T)>> {
        self.ends(name!("min_max"<T>), |queue| queue.min_max(input))
    }

    /// [`Queue::finite_min_max`] of all shards.
    pub fn finite_min_max<T: Number>(
        &mut self,
        input: &impl Input<B, T>,
    ) -> Result<Option<(T, T)>> {
        self.ends(name!("finite_min_max"<T>), |queue| queue.finite_min_max(input))
    }

    /// [`Queue::arg_min`] of all shards. The index counts across them.
    pub fn arg_min<T: Number>(&mut self, input: &impl Input<B, T>) -> Result<Option<(usize, T)>> {
        self.first_best(name!("arg_min"<T>), input, |queue| queue.arg_min(input), T::lt)
    }

    /// [`Queue::arg_max`] of all shards. The index counts across them.
    pub fn arg_max<T: Number>(&mut self, input: &impl Input<B, T>) -> Result<Option<(usize, T)>> {
        self.first_best(name!("arg_max"<T>), input, |queue| queue.arg_max(input), T::gt)
    }

    /// [`Queue::count_if`] of all shards.
    pub fn count_if<T: Pod, P>(&mut self, input: &impl Input<B, T>, predicate: P) -> Result<usize>
    where
        P: Predicate<T> + Compiled<kind::CountIf, T>,
    {
        let mut call = self.begin(name!("count_if"<T> "{}", opaque(&predicate)))?;
        Ok(call.collect(|queue| queue.count_if(input, predicate))?.iter().sum())
    }

    /// [`Queue::reduce`] of all shards, in order. The `initial` value is combined once. The ranks' partials are combined on the host.
    pub fn reduce<T: Pod, R>(
        &mut self,
        input: &impl Input<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<T>
    where
        R: Reducer<T> + Compiled<kind::Reduce, T>,
    {
        let name = name!("reduce"<T> "{}, {}", opaque(&reducer), opaque(&initial));
        let own = Custom { initial, is_partial: true, transform: Unchanged, reducer };
        self.custom(name, input, (reducer, initial), |queue| queue.__reduce(input, own))
    }

    /// [`Queue::transform_reduce`] of all shards, as for [`reduce`](Self::reduce).
    pub fn transform_reduce<T: Pod, X, R>(
        &mut self,
        input: &impl Input<B, T>,
        transform: X,
        reducer: R,
        initial: X::Output,
    ) -> Result<X::Output>
    where
        X: Transform<T> + Compiled<kind::TransformReduce, T, R>,
        R: Reducer<X::Output>,
    {
        let name = name!("transform_reduce"<T> "{}, {}, {}", opaque(&transform), opaque(&reducer), opaque(&initial));
        let own = Custom { initial, is_partial: true, transform, reducer };
        self.custom(name, input, (reducer, initial), |queue| queue.__transform_reduce(input, own))
    }

    /// What `reduce` gives on those ranks where it gives anything.
    fn partials<T: Pod>(
        &mut self,
        name: String,
        reduce: impl FnOnce(&Queue<B>) -> warpfold::Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let partials = self.begin(name)?.collect(|queue| reduce(queue).map(Maybe::new))?;
        Ok(partials.into_iter().filter_map(Maybe::get).collect())
    }

    fn ends<T: Number>(
        &mut self,
        name: String,
        reduce: impl FnOnce(&Queue<B>) -> warpfold::Result<Option<(T, T)>>,
    ) -> Result<Option<(T, T)>> {
        let ends = self.partials(name, |queue| Ok(reduce(queue)?.map(<[T; 2]>::from)))?;
        let end = |side: usize, extreme| fold(extreme, ends.iter().map(|ends| ends[side]));
        Ok(end(0, Extreme::min()).zip(end(1, Extreme::max())))
    }

    fn first_best<T: Number>(
        &mut self,
        name: String,
        input: &impl Input<B, T>,
        reduce: impl FnOnce(&Queue<B>) -> warpfold::Result<Option<(usize, T)>>,
        is_better: fn(&T, &T) -> bool,
    ) -> Result<Option<(usize, T)>> {
        let partials = self.begin(name)?.collect(|queue| {
            let best = reduce(queue)?.map(|(index, value)| Pair(index, value));
            Ok(Pair(queue.__len(input)?, Maybe::new(best)))
        })?;
        let (mut best, mut offset) = (None, 0);
        for Pair(len, own) in partials {
            if let Some(Pair(index, value)) = own.get()
                && best.is_none_or(|(_, best)| is_better(&value, &best))
            {
                best = Some((offset + index, value));
            }
            offset += len;
        }
        Ok(best)
    }

    fn custom<T: Pod, A: Pod>(
        &mut self,
        name: String,
        input: &impl Input<B, T>,
        (reducer, initial): (impl Reducer<A>, A),
        reduce: impl FnOnce(&Queue<B>) -> warpfold::Result<A>,
    ) -> Result<A> {
        // A shard that its filter empties gives a value that changes nothing: only the built-in operators take a filter.
        let partials = self.partials(name, |queue| {
            let partial = reduce(queue)?;
            Ok((queue.__len(input)? != 0).then_some(partial))
        })?;
        Ok(fold(reducer, [initial].into_iter().chain(partials)).unwrap_or(initial))
    }
}

//! Scans. Each rank finds the total of its shard, and then scans it from the total of the shards before.

use crate::call::Call;
use crate::fold::{fold, plus};
use crate::message::{Maybe, name, opaque};
use crate::{Group, Result};
use bytemuck::Pod;
use warpfold::{
    Backend, Buffer, Compiled, DeviceScan, Input, Number, Queue, Reducer, SumOf, TempStorage, kind,
};

/// What a plan that needs `temp_bytes` writes for an `input`.
fn output_of<B: Backend, T: Pod, S: Pod>(
    queue: &Queue<B>,
    input: &impl Input<B, T>,
    temp_bytes: usize,
    run: impl FnOnce(&mut TempStorage<B>, &mut Buffer<B, S>) -> warpfold::Result<()>,
) -> warpfold::Result<Buffer<B, S>> {
    let mut output = queue.alloc_unzeroed(input.capacity())?;
    run(&mut queue.temp_storage(temp_bytes)?, &mut output)?;
    queue.synchronize()?;
    Ok(output.truncated(queue.__kept(input)?))
}

impl<B: Backend> Call<'_, B> {
    /// The sums of the shards before this one.
    fn earlier_sums<T: Number, S: SumOf<T>>(&mut self, input: &impl Input<B, T>) -> Result<Vec<S>> {
        Ok(self.collect(|queue| queue.sum(input))?[..self.rank].into())
    }

    /// The totals of those that are not empty. They come from a scan, so that an operator needs no other line in `kernels!`.
    fn earlier_totals<T: Pod, R>(&mut self, input: &impl Input<B, T>, reducer: R) -> Result<Vec<T>>
    where
        R: Reducer<T> + Compiled<kind::Scan, T>,
    {
        let totals = self.collect(|queue| {
            let scanned = queue.inclusive_scan(input, reducer)?;
            let last = scanned.view().slice(scanned.len().saturating_sub(1)..)?;
            Ok(Maybe::new(queue.download(&last)?.pop()))
        })?;
        Ok(totals.into_iter().take(self.rank).filter_map(Maybe::get).collect())
    }
}

impl<B: Backend> Group<B> {
    /// This shard's part of [`Queue::inclusive_sum`] of all shards.
    pub fn inclusive_sum<T: Number, S: SumOf<T>>(
        &mut self,
        input: &impl Input<B, T>,
    ) -> Result<Buffer<B, S>> {
        let mut call = self.begin(name!("inclusive_sum"<T, S>))?;
        let prefix = fold(plus::<T, S>(), call.earlier_sums(input)?);
        call.agree(|queue| {
            let Some(prefix) = prefix else { return queue.inclusive_sum(input) };
            let plan = DeviceScan::inclusive_sum(queue, input.capacity())?.for_input(input)?;
            output_of(queue, input, plan.temp_storage_bytes(), |temp, output| {
                plan.run_with_initial(temp, input, output, prefix)
            })
        })
    }

    /// This shard's part of [`Queue::exclusive_sum`] of all shards.
    pub fn exclusive_sum<T: Number, S: SumOf<T>>(
        &mut self,
        input: &impl Input<B, T>,
    ) -> Result<Buffer<B, S>> {
        let mut call = self.begin(name!("exclusive_sum"<T, S>))?;
        let prefix = fold(plus::<T, S>(), call.earlier_sums(input)?).unwrap_or(S::zeroed());
        call.agree(|queue| {
            let plan = DeviceScan::exclusive_sum(queue, input.capacity())?.for_input(input)?;
            output_of(queue, input, plan.temp_storage_bytes(), |temp, output| {
                plan.run_with_initial(temp, input, output, prefix)
            })
        })
    }

    /// This shard's part of [`Queue::inclusive_scan`] of all shards. The shards' totals are combined on the host.
    pub fn inclusive_scan<T: Pod, R>(
        &mut self,
        input: &impl Input<B, T>,
        reducer: R,
    ) -> Result<Buffer<B, T>>
    where
        R: Reducer<T> + Compiled<kind::Scan, T>,
    {
        let mut call = self.begin(name!("inclusive_scan"<T> "{}", opaque(&reducer)))?;
        let prefix = fold(reducer, call.earlier_totals(input, reducer)?);
        call.agree(|queue| {
            let Some(prefix) = prefix else { return queue.inclusive_scan(input, reducer) };
            let plan = DeviceScan::inclusive_scan(queue, input.capacity())?.for_input(input)?;
            output_of(queue, input, plan.temp_storage_bytes(), |temp, output| {
                plan.run_with_initial(temp, input, output, reducer, prefix)
            })
        })
    }

    /// This shard's part of [`Queue::exclusive_scan`] of all shards. The `initial` value comes before the first item of all.
    pub fn exclusive_scan<T: Pod, R>(
        &mut self,
        input: &impl Input<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<Buffer<B, T>>
    where
        R: Reducer<T> + Compiled<kind::Scan, T>,
    {
        let mut call =
            self.begin(name!("exclusive_scan"<T> "{}, {}", opaque(&reducer), opaque(&initial)))?;
        let prefix =
            fold(reducer, [initial].into_iter().chain(call.earlier_totals(input, reducer)?));
        call.agree(|queue| queue.exclusive_scan(input, reducer, prefix.unwrap_or(initial)))
    }
}

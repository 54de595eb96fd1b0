//! Histograms. Integers add alike in any order, and sums of float weights need not repeat, so NCCL's own reduction adds the bins.

use crate::message::name;
use crate::transport::Number;
use crate::{Group, Result};
use std::array;
use warpfold::expr::Value;
use warpfold::histogram::{BinRange, Layout, Level, Sample, Total};
use warpfold::{Backend, Expr, Input, Queue};
use warpfold_kernels::number::Bits;

impl<B: Backend> Group<B> {
    /// [`Queue::histogram_even`] of all shards.
    pub fn histogram_even<T: Sample>(
        &mut self,
        samples: &impl Input<B, T>,
        bins: usize,
        range: impl BinRange<T>,
    ) -> Result<Vec<u64>> {
        let mut call = self.begin(name!("histogram_even"<T> "{bins}, {range:?}"))?;
        call.add_many(Number::Integer, |queue| queue.histogram_even(samples, bins, range))
    }

    /// [`Queue::histogram_range`] of all shards.
    pub fn histogram_range<T: Sample>(
        &mut self,
        samples: &impl Input<B, T>,
        edges: &[impl Level<T>],
    ) -> Result<Vec<u64>> {
        let mut call = self.begin(name!("histogram_range"<T> "{edges:?}"))?;
        call.add_many(Number::Integer, |queue| queue.histogram_range(samples, edges))
    }

    /// [`Queue::multi_histogram_even`] of all shards. Each has whole pixels, in a `layout` of its own.
    pub fn multi_histogram_even<T: Sample, const CHANNELS: usize, const ACTIVE: usize>(
        &mut self,
        samples: &impl Input<B, T>,
        layout: Layout,
        bins: [usize; ACTIVE],
        ranges: [impl BinRange<T>; ACTIVE],
    ) -> Result<[Vec<u64>; ACTIVE]> {
        self.channels(
            name!("multi_histogram_even"<[T; CHANNELS]> "{bins:?}, {ranges:?}"),
            |queue| {
                queue.multi_histogram_even::<T, CHANNELS, ACTIVE>(samples, layout, bins, ranges)
            },
        )
    }

    /// [`Queue::multi_histogram_range`] of all shards. Each has whole pixels, in a `layout` of its own.
    pub fn multi_histogram_range<T: Sample, const CHANNELS: usize, const ACTIVE: usize>(
        &mut self,
        samples: &impl Input<B, T>,
        layout: Layout,
        edges: [&[impl Level<T>]; ACTIVE],
    ) -> Result<[Vec<u64>; ACTIVE]> {
        self.channels(name!("multi_histogram_range"<[T; CHANNELS]> "{edges:?}"), |queue| {
            queue.multi_histogram_range::<T, CHANNELS, ACTIVE>(samples, layout, edges)
        })
    }

    /// [`Queue::weighted_histogram`] of all shards. The last bits of float sums may differ between runs, but not between ranks.
    pub fn weighted_histogram<T: Sample, W: Value>(
        &mut self,
        samples: &impl Input<B, T>,
        weights: &[Expr<'_, B, W>],
        bins: usize,
        range: impl BinRange<T>,
    ) -> Result<Vec<Vec<Total<W>>>> {
        let mut call = self.begin(name!(
            "weighted_histogram" < T,
            W > "{bins}, {range:?}, {} weights",
            weights.len()
        ))?;
        let number = if Total::<W>::FLOAT { Number::Float } else { Number::Integer };
        let sums = call.add_many(number, |queue| {
            Ok(queue.weighted_histogram(samples, weights, bins, range)?.concat())
        })?;
        Ok(sums.chunks(bins).map(Vec::from).collect())
    }

    fn channels<const ACTIVE: usize>(
        &mut self,
        name: String,
        count: impl FnOnce(&Queue<B>) -> warpfold::Result<[Vec<u64>; ACTIVE]>,
    ) -> Result<[Vec<u64>; ACTIVE]> {
        let mut bins = [0; ACTIVE];
        let sums = self.begin(name)?.add_many(Number::Integer, |queue| {
            let counts = count(queue)?;
            bins = counts.each_ref().map(Vec::len);
            Ok(counts.concat())
        })?;
        let mut sums = sums.into_iter();
        Ok(array::from_fn(|channel| sums.by_ref().take(bins[channel]).collect()))
    }
}

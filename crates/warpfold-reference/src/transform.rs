//! Scatters, and histograms with weights.

use crate::{EvenBins, Sum, Value};
use rayon::prelude::*;

/// For each of so many `places`, the values whose index names it, in order.
pub fn arrivals<T: Copy>(places: usize, indices: &[usize], values: &[T]) -> Vec<Vec<T>> {
    let mut arrivals = vec![Vec::new(); places];
    indices.iter().zip(values).for_each(|(&index, &value)| arrivals[index].push(value));
    arrivals
}

/// For each bin, the sum of the weights of its samples. `zero` has their type.
pub fn weighted_histogram<T: Value, W: Value>(
    samples: &[T],
    (weights, zero): (&[W], W),
    even: EvenBins,
) -> Vec<Sum> {
    let bins: Vec<_> =
        samples.par_iter().map(|sample| even.bin(sample.exact()).unwrap_or(even.bins)).collect();
    arrivals(even.bins + 1, &bins, weights)[..even.bins]
        .par_iter()
        .map(|weights| crate::sum(weights, zero))
        .collect()
}

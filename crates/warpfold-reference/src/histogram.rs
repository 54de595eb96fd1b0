//! Histograms, by the definition, in big integers.

use crate::{Exact, Value};
use num_bigint::BigInt;
use rayon::prelude::*;

/// Bins of equal width over a valid range.
#[derive(Clone, Copy, Debug)]
pub struct EvenBins {
    /// The lower bound.
    pub lo: Exact,
    /// The upper bound.
    pub hi: Exact,
    /// Whether the range is `lo..=hi`.
    pub closed: bool,
    /// How many bins there are.
    pub bins: usize,
}

impl EvenBins {
    fn contains(&self, x: Exact) -> bool {
        self.lo <= x && (x < self.hi || self.closed && x == self.hi)
    }

    fn width(&self) -> BigInt {
        self.hi.to_big() - self.lo.to_big()
            + u8::from(self.closed && matches!(self.hi, Exact::Int(_)))
    }

    /// `floor((x - lo) * bins / (hi - lo))`, if `x` is in range.
    pub fn bin(&self, x: Exact) -> Option<usize> {
        self.contains(x).then(|| {
            let bin = ((x.to_big() - self.lo.to_big()) * self.bins)
                .checked_div(&self.width())
                .unwrap_or_default();
            usize::try_from(bin).expect("a sample in range has a bin").min(self.bins - 1)
        })
    }

    /// The least integer or `f64` that is not below the exact start of bin `index`.
    pub fn edge(&self, index: usize) -> Exact {
        // The edge is `lo + width * index / bins`; this is `bins` times that.
        let scaled = self.lo.to_big() * self.bins + self.width() * index;
        let reaches = |x: Exact| x.to_big() * self.bins >= scaled;
        let whole = &scaled / self.bins;
        if let Exact::Int(_) = self.lo {
            let near = i128::try_from(whole).expect("an edge lies between the bounds");
            return Exact::Int(near + i128::from(!reaches(Exact::Int(near))));
        }
        // Cut to 53 bits, the quotient is a float within a step of the edge.
        let dropped = whole.bits().saturating_sub(53).max(1) as i32;
        let mantissa = i64::try_from(whole >> dropped).expect("53 bits fit") as f64;
        let halves = [dropped / 2 - 537, dropped - dropped / 2 - 538];
        let near = mantissa * 2_f64.powi(halves[0]) * 2_f64.powi(halves[1]);
        let mut candidates = [near.next_down(), near, near.next_up()]
            .into_iter()
            .filter(|x| x.is_finite())
            .map(Exact::Float);
        candidates.find(|&x| reaches(x)).expect("the edge is within a step")
    }
}

fn count<T: Value>(
    samples: &[T],
    bins: usize,
    bin: impl Fn(T) -> Option<usize> + Sync,
) -> Vec<u64> {
    let share = samples.len().div_ceil(rayon::current_num_threads()).max(bins);
    let count_share = |share: &[T]| {
        let mut counts = vec![0; bins];
        share.iter().filter_map(|&sample| bin(sample)).for_each(|bin| counts[bin] += 1);
        counts
    };
    let add =
        |left: Vec<u64>, right: Vec<u64>| left.iter().zip(right).map(|(a, b)| a + b).collect();
    samples.par_chunks(share).map(count_share).reduce_with(add).unwrap_or_else(|| vec![0; bins])
}

/// The counts of even bins.
pub fn histogram_even<T: Value>(samples: &[T], even: EvenBins) -> Vec<u64> {
    if samples.len() < 16 * even.bins || even.lo == even.hi {
        return count(samples, even.bins, |sample| even.bin(sample.exact()));
    }
    // With many samples it is quicker to find each edge exactly, and to compare with those. A guess says
    // where to look first; the comparisons alone decide.
    let starts: Vec<Exact> = (0..even.bins).into_par_iter().map(|index| even.edge(index)).collect();
    let (lo, scale) = (even.lo.to_f64(), even.bins as f64 / (even.hi.to_f64() - even.lo.to_f64()));
    count(samples, even.bins, |sample| {
        let x = Some(sample.exact()).filter(|&x| even.contains(x))?;
        let guess = ((x.to_f64() - lo) * scale) as usize;
        let is_right =
            matches!(starts.get(guess..), Some([start, end, ..]) if *start <= x && x < *end);
        Some(if is_right { guess } else { starts.partition_point(|&start| start <= x) - 1 })
    })
}

/// The counts of the bins `edges[i]..edges[i + 1]`.
pub fn histogram_range<T: Value>(samples: &[T], edges: &[Exact]) -> Vec<u64> {
    let bins = edges.len() - 1;
    count(samples, bins, |sample| {
        edges
            .partition_point(|&edge| edge <= sample.exact())
            .checked_sub(1)
            .filter(|&bin| bin < bins)
    })
}

/// Sample `index` of each pixel, from `height` rows of `width` pixels that are `stride` samples apart.
pub fn channel<T: Value>(
    samples: &[T],
    (index, channels): (usize, usize),
    width: usize,
    height: usize,
    stride: usize,
) -> Vec<T> {
    let row = |y: usize| (0..width).map(move |x| samples[y * stride + x * channels + index]);
    (0..height).into_par_iter().flat_map_iter(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Exact::{Float, Int};

    #[test]
    fn bins_follow_the_definition() {
        let tenths = EvenBins { lo: Float(0.0), hi: Float(1.0), closed: false, bins: 10 };
        assert_eq!([0.7, 0.75, 1.0].map(|x: f32| tenths.bin(x.exact())), [Some(6), Some(7), None]);
        let halves = EvenBins { lo: Int(0), hi: Int(u64::MAX.into()), closed: true, bins: 2 };
        assert_eq!(histogram_even(&[0, (1 << 63) - 1, 1 << 63, u64::MAX], halves), [2, 2]);
    }

    #[test]
    fn each_edge_is_the_first_value_of_its_bin() {
        let floats =
            [(-f64::MAX, f64::MAX), (0.1, 0.7), (-3e-320, 5e-321), (-1e-300, 1e300), (-7.0, 0.0)];
        let ranges =
            floats.map(|(lo, hi)| (Float(lo), Float(hi))).into_iter().chain([(Int(-50), Int(51))]);
        for (lo, hi) in ranges {
            let even = EvenBins { lo, hi, closed: false, bins: 14 };
            for index in 0..even.bins {
                let below = match even.edge(index) {
                    Int(edge) => Int(edge - 1),
                    Float(edge) => Float(edge.next_down()),
                };
                assert_eq!(
                    (even.bin(below), even.bin(even.edge(index))),
                    (index.checked_sub(1), Some(index)),
                    "{even:?}"
                );
            }
        }
    }
}

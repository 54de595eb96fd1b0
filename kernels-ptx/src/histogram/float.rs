//! Even bins of floats, exactly.
//!
//! [`Lattice`] is branch-free and serves ranges whose bounds have few significant bits. [`Estimate`]
//! serves every range, and settles samples close to an edge with more precision, or with integers.

use super::Binner;
use crate::arch::math::fma_floor;
use crate::math::mul_add;
use crate::number::Float;

/// Between 2^52 and 2^53 the doubles are the integers. Adding this leaves a small integer in the low bits.
const INTEGERS: f64 = (3_u64 << 51) as f64;

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A finite `value` as `mantissa * 2^exponent`.
fn decompose(value: f64) -> (i64, i32) {
    let (biased, fraction) =
        ((value.to_bits() >> 52 & 0x7ff) as i32, value.to_bits() as i64 & ((1 << 52) - 1));
    let magnitude = if biased == 0 { fraction } else { fraction | 1 << 52 };
    (if value.is_sign_negative() { -magnitude } else { magnitude }, biased.max(1) - 1075)
}

/// Even bins over a finite range.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FloatBins<T: Float> {
    /// The lower bound.
    pub lo: T::Native,
    /// The upper bound; equal to `lo` only if that value is counted.
    pub hi: T::Native,
    /// The greatest value that is counted: `hi` or the value just below it.
    pub last: T::Native,
    /// How many bins there are.
    pub bins: u32,
}

impl<T: Float> FloatBins<T> {
    /// Bins a sample with `bin`, which is told whether it is in range and may give `bins` for `hi` itself.
    #[inline(always)]
    fn slot(&self, sample: T, bin: impl Fn(f64, bool) -> u32) -> Option<u32> {
        let sample = sample.widen();
        let in_range = (self.lo <= sample) & (sample <= self.last);
        in_range.then_some(bin(sample.into(), in_range).min(self.bins - 1))
    }

    /// The fast binner, if both bounds times `bins` are below 2^50 in units of their lowest set bit.
    pub fn lattice(self) -> Option<Lattice<T>> {
        let (lo, hi, bins) = (self.lo.into(), self.hi.into(), f64::from(self.bins));
        if lo == hi {
            return Some(Lattice { scale: 0.0, origin: INTEGERS, reciprocal: 0.0, range: self });
        }
        let lowest_bit =
            |(mantissa, exponent): (i64, i32)| exponent + mantissa.trailing_zeros() as i32;
        let unit = [lo, hi]
            .into_iter()
            .filter(|&bound| bound != 0.0)
            .map(decompose)
            .map(lowest_bit)
            .min()?;
        let per_unit = (unit.abs() < 990).then(|| power_of_two(-unit))?;
        let (lo, hi) = (lo * per_unit, hi * per_unit);
        (lo.abs().max(hi.abs()) * bins < power_of_two(50)).then(|| Lattice {
            scale: bins * per_unit,
            origin: INTEGERS - lo * bins,
            reciprocal: (1.0 / (hi - lo)).next_up(),
            range: self,
        })
    }

    /// The binner for any range.
    pub fn estimate(self) -> Estimate<T> {
        let (lo, hi, bins): (f64, f64, _) = (self.lo.into(), self.hi.into(), f64::from(self.bins));
        let shrink = power_of_two(-(decompose(lo.abs().max(hi.abs())).1 + 52).clamp(-1000, 1000));
        let scale = if lo == hi { 0.0 } else { bins / (hi * shrink - lo * shrink) };
        Estimate {
            shrink,
            origin: -lo * shrink,
            scale,
            tolerance: bins * power_of_two(-49),
            residual: Residual::new([lo, hi], shrink, bins),
            range: self,
        }
    }
}

/// `a + b` as the nearest double and the exact rest.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// An integer that grows with `|x|`, except that zero has the greatest.
fn magnitude(x: f64) -> u64 {
    (x.to_bits() << 1).wrapping_sub(1)
}

/// A sample's distance from a nearby edge, in pairs of doubles, to within `width * 2^-99`.
///
/// `bins` times the true distance is a multiple of the lowest bit of `x`, `lo` or `hi`. If each of those is
/// zero or at least `bins * width * 2^-44`, a distance that is not zero is at least `width * 2^-97`, so its
/// sign is certain.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Residual {
    /// The width of a bin.
    step: [f64; 2],
    /// A sample can be decided if its [`magnitude`] is above this.
    undecided: u64,
    slack: f64,
}

impl Residual {
    fn new(bounds: [f64; 2], shrink: f64, bins: f64) -> Self {
        let (width, rest) = two_sum(bounds[1] * shrink, -bounds[0] * shrink);
        let (step, undecided) =
            (width / bins, magnitude((bins * width * power_of_two(-44) / shrink).next_up()));
        let decides = bounds.into_iter().all(|bound| magnitude(bound) > undecided);
        Self {
            step: [step, (mul_add(-step, bins, width) + rest) / bins],
            undecided: if decides { undecided } else { u64::MAX },
            slack: width * power_of_two(-98),
        }
    }

    /// Whether [`Self::reaches`] is certain for `x`, once shrunk.
    fn decides(&self, x: f64) -> bool {
        magnitude(x) > self.undecided
    }

    /// Whether a `shrunk` sample is at or past `edge`. `origin` is `-lo`.
    fn reaches(&self, shrunk: f64, origin: f64, edge: f64) -> bool {
        let (offset, rest) = two_sum(shrunk, origin);
        mul_add(-edge, self.step[0], offset) + mul_add(-edge, self.step[1], rest) > -self.slack
    }
}

/// In units where both bounds are integers, the bin is `floor((x * bins - lo * bins) / width)`, and
/// taking the floor of `x * bins` first does not change it. One fused multiply-add that rounds down
/// gives that floor exactly. A second divides: the numerator is below 2^51, so a reciprocal that is too
/// large by under 1.5 parts in 2^52 cannot lift the quotient to the next integer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lattice<T: Float> {
    scale: f64,
    origin: f64,
    reciprocal: f64,
    range: FloatBins<T>,
}

// SAFETY: `FloatBins::slot` clamps the bin.
unsafe impl<T: Float> Binner for Lattice<T> {
    type Sample = T;

    fn slots(&self) -> u32 {
        self.range.bins
    }

    fn slot(&self, sample: T) -> Option<u32> {
        self.range.slot(sample, |x, _| {
            let numerator = fma_floor(x, self.scale, self.origin) - INTEGERS;
            fma_floor(numerator, self.reciprocal, INTEGERS).to_bits() as u32
        })
    }
}

/// Computes the position in doubles, scaled by a power of two so that nothing overflows or underflows.
/// Four roundings leave it within `bins * 2^-50`, which decides the bin unless an edge is that close.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Estimate<T: Float> {
    shrink: f64,
    origin: f64,
    scale: f64,
    tolerance: f64,
    residual: Residual,
    range: FloatBins<T>,
}

// SAFETY: `FloatBins::slot` clamps the bin.
unsafe impl<T: Float> Binner for Estimate<T> {
    type Sample = T;
    const PIXEL_THREADS: u32 = 512;

    fn slots(&self) -> u32 {
        self.range.bins
    }

    fn slot(&self, sample: T) -> Option<u32> {
        let FloatBins { lo, hi, bins, .. } = self.range;
        self.range.slot(sample, |x, in_range| {
            let position = mul_add(x, self.shrink, self.origin) * self.scale;
            let nearest = position + INTEGERS;
            let (edge, distance) = (nearest.to_bits() as u32, position - (nearest - INTEGERS));
            let certain = (distance.abs() > self.tolerance) | (edge == 0) | !in_range;
            let reached = if certain {
                distance >= 0.0
            } else if size_of::<T>() == 8 && self.residual.decides(x) {
                // Only doubles are fine enough to lie this close to most edges.
                self.residual.reaches(x * self.shrink, self.origin, nearest - INTEGERS)
            } else {
                reaches(x, lo.into(), hi.into(), bins, edge)
            };
            edge.wrapping_sub(u32::from(!reached))
        })
    }
}

/// Whether `x * bins - lo * (bins - edge) - hi * edge >= 0`, exactly.
///
/// The terms are added from the smallest exponent up. Shifting the running sum down to the next
/// exponent rounds it toward minus infinity, which keeps the sign of the whole.
#[inline(never)]
fn reaches(x: f64, lo: f64, hi: f64, bins: u32, edge: u32) -> bool {
    let term = |value, factor: u32| {
        let (mantissa, exponent) = decompose(value);
        (exponent, i128::from(mantissa) * i128::from(factor))
    };
    let ordered = |a: (i32, i128), b: (i32, i128)| if a.0 <= b.0 { (a, b) } else { (b, a) };
    let (first, second) = ordered(term(-lo, bins - edge), term(-hi, edge));
    let (first, third) = ordered(first, term(x, bins));
    let (second, third) = ordered(second, third);
    let add = |sum: (i32, i128), next: (i32, i128)| {
        (next.0, (sum.1 >> (next.0 - sum.0).min(127)) + next.1)
    };
    add(add(first, second), third).1 >= 0
}

//! Even bins of integers, exactly, by multiplying with a fixed-point reciprocal.
//!
//! For a sample `offset` above the first one in range, the bin is `(offset * bins + phase) / width`,
//! rounded down. With both fractions rounded up to `n` binary places, the sum is too large by less than
//! `(offset + 1) / 2^n`. The true quotient is at least `1 / width` short of the next integer, so the
//! bin is right whenever `(offset + 1) * width <= 2^n`.

use super::Binner;
use crate::number::{Bits, Number, Word, WordOf};

/// Even bins, seen from the samples that a type can hold. `T` is the unsigned type of that size.
#[derive(Clone, Copy, Debug)]
pub struct IntegerBins<T: Number> {
    samples: Window<T>,
    bins: u128,
    width: u128,
    phase: u128,
    /// The bin of the first sample in range. A binner numbers its bins from there.
    pub first_bin: u32,
}

/// The samples in range, and how many bins they reach.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Window<T: Number> {
    first: WordOf<T>,
    /// The offset of the last.
    span: WordOf<T>,
    bins: u32,
}

impl<T: Number + Into<u64>> Window<T> {
    /// Bins a sample by its offset. What `bin` gives for one out of range is dropped.
    #[inline(always)]
    fn slot(&self, sample: T, bin: impl FnOnce(u64) -> u32) -> Option<u32> {
        let offset = T::from_word(sample.to_word().minus(self.first)).into();
        (WordOf::<T>::truncate(offset) <= self.span).then_some(bin(offset))
    }
}

impl<T: Number + Into<u64>> IntegerBins<T> {
    /// The largest magnitude of a bound. It keeps the products here within 128 bits.
    pub const MAX_BOUND: i128 = 1 << 94;

    /// `bins` over `lo..hi`, for samples of a type that holds `least..=greatest`. Returns none if it
    /// holds no sample in range.
    pub fn new(lo: i128, hi: i128, bins: u32, least: i128, greatest: i128) -> Option<Self> {
        let (first, last) = (lo.max(least), (hi - 1).min(greatest));
        let span = u128::try_from(last - first).ok()?;
        let (bins, width) = (u128::from(bins), hi.abs_diff(lo));
        let skipped = first.abs_diff(lo) * bins;
        let (first_bin, phase) = ((skipped / width) as u32, skipped % width);

        let sample = WordOf::<T>::truncate;
        let reached = ((span * bins + phase) / width) as u32 + 1;
        let samples =
            Window { first: sample(first as u64), span: sample(span as u64), bins: reached };
        Some(Self { samples, bins, width, phase, first_bin })
    }

    /// The fast binner, for ranges up to 2^32 wide, and wider ones over narrow samples.
    pub fn narrow(&self) -> Option<Narrow<T>> {
        let values = u128::from(self.samples.span.into()) + 1;
        (values.checked_mul(self.width)? <= 1 << 64).then(|| Narrow(self.fixed_point()))
    }

    /// The binner for any range.
    pub fn wide(&self) -> Wide<T> {
        Wide(self.fixed_point())
    }

    fn fixed_point<const DIGITS: usize>(&self) -> FixedPoint<T, DIGITS> {
        FixedPoint {
            step: fraction(self.bins % self.width, self.width),
            phase: fraction(self.phase, self.width),
            whole_step: (self.bins / self.width) as u32,
            samples: self.samples,
        }
    }
}

/// `numerator / denominator`, which is below 1, rounded up to 32-bit digits, the lowest first.
fn fraction<const DIGITS: usize>(mut numerator: u128, denominator: u128) -> [u32; DIGITS] {
    let mut digits = [0; DIGITS];
    for digit in digits.iter_mut().rev() {
        *digit = ((numerator << 32) / denominator) as u32;
        numerator = (numerator << 32) % denominator;
    }
    let mut carry = numerator != 0;
    for digit in &mut digits {
        (*digit, carry) = digit.overflowing_add(carry.into());
    }
    digits
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
struct FixedPoint<T: Number, const DIGITS: usize> {
    step: [u32; DIGITS],
    phase: [u32; DIGITS],
    whole_step: u32,
    samples: Window<T>,
}

/// Adds `factor * digits` to `sum`, and returns what carries out of the top.
#[inline(always)]
fn multiply_add(sum: &mut [u32], factor: u32, digits: &[u32]) -> u32 {
    let mut carry = 0;
    for i in 0..sum.len() {
        let product =
            u64::from(factor) * u64::from(digits[i]) + u64::from(sum[i]) + u64::from(carry);
        (sum[i], carry) = (product as u32, (product >> 32) as u32);
    }
    carry
}

/// 64 binary places, for offsets below 2^32.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Narrow<T: Number>(FixedPoint<T, 2>);

// SAFETY: the bin is exact, and the window counts the bins up to that of its last sample.
unsafe impl<T: Number + Into<u64>> Binner for Narrow<T> {
    type Sample = T;

    fn slots(&self) -> u32 {
        self.0.samples.bins
    }

    fn slot(&self, sample: T) -> Option<u32> {
        let FixedPoint { step, mut phase, whole_step, samples } = self.0;
        samples.slot(sample, |offset| {
            (offset as u32).wrapping_mul(whole_step).wrapping_add(multiply_add(
                &mut phase,
                offset as u32,
                &step,
            ))
        })
    }
}

/// 160 binary places: enough for any 64-bit offset in the widest range.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Wide<T: Number>(FixedPoint<T, 5>);

// SAFETY: the bin is exact, and the window counts the bins up to that of its last sample.
unsafe impl<T: Number + Into<u64>> Binner for Wide<T> {
    type Sample = T;
    const THREADS: u32 = if size_of::<T>() == 8 { 768 } else { 1024 };

    fn slots(&self) -> u32 {
        self.0.samples.bins
    }

    fn slot(&self, sample: T) -> Option<u32> {
        let FixedPoint { step, mut phase, whole_step, samples } = self.0;
        samples.slot(sample, |offset| {
            let (low, high) = (offset as u32, (offset >> 32) as u32);
            // The bin is below 2^28, so nothing of the whole part lies above its first digit.
            let from_low =
                low.wrapping_mul(whole_step).wrapping_add(multiply_add(&mut phase, low, &step));
            let from_high =
                high.wrapping_mul(step[4]).wrapping_add(multiply_add(&mut phase[1..], high, &step));
            from_low.wrapping_add(from_high)
        })
    }
}

/// Counts each of a byte's 256 values, and bins them only when the block is done.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct ByValue<B>(pub B);

// SAFETY: a byte is below 256, and the other binner vouches for the bins.
unsafe impl<B: Binner<Sample = u8>> Binner for ByValue<B> {
    type Sample = u8;

    fn slots(&self) -> u32 {
        256
    }

    fn slot(&self, sample: u8) -> Option<u32> {
        Some(sample.into())
    }

    fn bins(&self) -> u32 {
        self.0.slots()
    }

    fn bin(&self, slot: u32) -> Option<u32> {
        self.0.slot(slot as u8)
    }
}

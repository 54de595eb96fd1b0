//! What compiled Rust expects its platform to have. `core` calls the first few, and `warpfold-build` puts calls to the
//! remainders in place of LLVM's `%`.

/// Exports functions that a kernel file may replace with its own.
macro_rules! supply {
    ($($function:item)*) => {$(
        #[cfg(target_arch = "nvptx64")]
        #[unsafe(no_mangle)]
        #[linkage = "weak_odr"]
        $function
    )*};
}

// The bodies rest on the contracts of the C functions with these names.
supply! {
    unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
        // SAFETY: both have `len` bytes.
        let difference = |at| unsafe { i32::from(*left.add(at)) - i32::from(*right.add(at)) };
        (0..len).map(difference).find(|&difference| difference != 0).unwrap_or(0)
    }

    unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
        // SAFETY: the same contract.
        unsafe { memcmp(left, right, len) }
    }

    unsafe extern "C" fn strlen(text: *const u8) -> usize {
        // SAFETY: the text ends with a zero.
        (0..).take_while(|&at| unsafe { *text.add(at) } != 0).count()
    }
}

pub(crate) trait Remainder {
    /// `self % y`, exactly, by long division of the mantissas.
    fn remainder(self, y: Self) -> Self;
}

macro_rules! remainder {
    ($name:ident, $float:ty, $bits:ty) => {
        #[cfg(target_arch = "nvptx64")]
        #[unsafe(no_mangle)]
        #[inline(never)]
        extern "C" fn $name(x: $float, y: $float) -> $float {
            x.remainder(y)
        }

        impl Remainder for $float {
            #[inline(always)]
            fn remainder(self, y: Self) -> Self {
                let x = self;
                const FRACTION: u32 = <$float>::MANTISSA_DIGITS - 1;
                if !x.is_finite() || y.is_nan() || y == 0.0 {
                    return <$float>::NAN;
                }
                if x.abs() < y.abs() {
                    return x;
                }
                // A mantissa, and an exponent that is 0 for the smallest numbers.
                let split = |value: $float| {
                    let exponent = (value.abs().to_bits() >> FRACTION).max(1) - 1;
                    (u64::from(value.abs().to_bits() - (exponent << FRACTION)), exponent as u32)
                };
                let ((dividend, high), (divisor, low)) = (split(x), split(y));
                // It is not zero, but the optimiser would keep a panic.
                let divisor = divisor.max(1);
                let (mut rest, mut places) = (dividend % divisor, high - low);
                while places != 0 {
                    let shift = places.min(divisor.leading_zeros());
                    (rest, places) = ((rest << shift) % divisor, places - shift);
                }
                // Both products are exact, as the remainder is a whole number of the divisor's last places.
                let unit = <$float>::from_bits((<$bits>::from(low) + 1) << FRACTION);
                (rest as $float * <$float>::EPSILON * unit).copysign(x)
            }
        }
    };
}

remainder!(warpfold_remainder_f32, f32, u32);
remainder!(warpfold_remainder_f64, f64, u64);

#[cfg(test)]
mod tests {
    macro_rules! agrees {
        ($float:ident, $random:ident) => {
            let ends = [
                0.0,
                1.0,
                3.0,
                0.1,
                $float::from_bits(1),
                $float::MIN_POSITIVE,
                $float::MAX,
                $float::INFINITY,
                $float::NAN,
            ];
            let mut random = fastrand::Rng::with_seed(1);
            let values =
                ends.into_iter().chain((0..300).map(|_| $float::from_bits(random.$random(..))));
            let values: Vec<_> = values.flat_map(|value| [value, -value]).collect();
            for (x, y) in values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y))) {
                let (ours, exact) = (super::Remainder::remainder(x, y), x % y);
                assert!(
                    ours.to_bits() == exact.to_bits() || ours.is_nan() && exact.is_nan(),
                    "{x:e} % {y:e} = {ours:e}"
                );
            }
        };
    }

    #[test]
    fn remainders_are_those_of_the_host() {
        agrees!(f32, u32);
        agrees!(f64, u64);
    }
}

//! Ordinary Rust, as a predicate that tells whether an operation gives what the host got for it.

use bytemuck::{Pod, Zeroable};
use core::cmp::Ordering;
use warpfold::{Predicate, math};

/// One operation on the low bits of two operands.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Case {
    pub operation: u128,
    pub operands: [u128; 2],
    pub expected: u128,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Differs;

impl Predicate<Case> for Differs {
    fn test(&self, case: Case) -> bool {
        let mut left = case.operation as u32;
        let result = evaluate(case.operands, |_| {
            left = left.wrapping_sub(1);
            left == u32::MAX
        });
        result != Some(case.expected)
    }
}

#[cfg(feature = "select")]
warpfold::kernels! { SelectIndices(Case, Differs); }

/// A result as bits. Rust does not say which NaN an operation gives.
trait Outcome {
    fn bits(self) -> u128;
}

macro_rules! outcomes {
    ($($ty:ty),* => |$value:ident| $bits:expr) => {$(
        impl Outcome for $ty {
            #[allow(clippy::unnecessary_cast)]
            fn bits(self) -> u128 {
                let $value = self;
                $bits
            }
        }
    )*};
}
outcomes!(bool, char, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, u128, i128, Ordering => |x| x as u128);
outcomes!(f32, f64 => |x| if x.is_nan() { u128::MAX } else { x.to_bits().into() });

impl<T: Outcome> Outcome for Option<T> {
    fn bits(self) -> u128 {
        self.map_or(0x5555 << 100, T::bits)
    }
}

impl<T: Outcome, U: Outcome> Outcome for (T, U) {
    fn bits(self) -> u128 {
        self.0.bits() ^ self.1.bits().rotate_left(67)
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    Empty,
    Circle(f32),
    Box { width: u16, height: u64 },
    Label(Option<char>),
}

impl Shape {
    fn from_bits(bits: u128) -> Self {
        match bits % 4 {
            0 => Self::Empty,
            1 => Self::Circle(f32::from_bits((bits >> 2) as u32)),
            2 => Self::Box { width: (bits >> 2) as u16, height: (bits >> 9) as u64 },
            _ => Self::Label(char::from_u32(bits as u32 >> 11)),
        }
    }

    fn size(&self) -> u64 {
        match *self {
            Self::Empty | Self::Label(None) => 0,
            Self::Circle(radius) => (radius * radius) as u64,
            Self::Box { width, height } => height.saturating_mul(width.into()),
            Self::Label(Some(letter)) => letter.len_utf8() as u64,
        }
    }
}

fn fibonacci(n: u8) -> u32 {
    if n < 2 { n.into() } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

/// The result of the first operation whose name `is_wanted`.
#[allow(clippy::unnecessary_cast)]
pub fn evaluate(
    [x, y]: [u128; 2],
    mut is_wanted: impl FnMut(&'static str) -> bool,
) -> Option<u128> {
    macro_rules! offer {
        ($ty:ty: $($operation:expr),* $(,)?) => {$(
            if is_wanted(concat!(stringify!($ty), ": ", stringify!($operation))) {
                return Some($operation.bits());
            }
        )*};
    }
    macro_rules! numbers {
        ($ty:ty, $a:ident, $b:ident) => {
            offer!($ty: $a as u8, $a as i8, $a as u16, $a as i16, $a as u32, $a as i32, $a as u64, $a as i64,
                $a as f32, $a as f64, $a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b,
                $a.partial_cmp(&$b));
        };
    }
    macro_rules! integers {
        ($($ty:ty),*) => {$(
            let (a, b, places) = (x as $ty, y as $ty, y as u32 % <$ty>::BITS);
            numbers!($ty, a, b);
            offer!($ty: a as u128, a as i128, a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_neg(),
                a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.checked_div(b), a.checked_rem(b),
                a.checked_div_euclid(b), a.checked_rem_euclid(b), a / 7, a % 10, a & b, a | b, a ^ b, !a,
                a << places, a >> places, a.checked_shl(y as u32), a.wrapping_shr(y as u32), a.unbounded_shr(y as u32),
                a.rotate_left(y as u32), a.rotate_right(y as u32), a.count_ones(), a.leading_zeros(),
                a.trailing_zeros(), a.swap_bytes(), a.reverse_bits(), a.min(b), a.max(b), a.abs_diff(b),
                a.midpoint(b), a.checked_pow(places), a.checked_ilog2(), a.checked_ilog10(), a.max(0).isqrt(),
                i16::try_from(a).ok());
        )*};
    }
    macro_rules! floats {
        ($($ty:ident),*) => {$(
            let (a, b) = ($ty::from_bits(x as _), $ty::from_bits(y as _));
            numbers!($ty, a, b);
            // Rust leaves open which zero is the lesser, and whether a signalling NaN is skipped.
            let (c, d) = (a + 0.0, b + 0.0);
            offer!($ty: a + b, a - b, a * b, a / b, a % b, a % 3.0, a % 0.5, -a, a * b + a, a / 3.0, a.abs(), a.recip(),
                a.signum(), a.copysign(b), c.min(d), c.max(d), a.clamp(-1.0, 2.0), a.midpoint(b), a.total_cmp(&b),
                a.is_nan(), a.is_finite(), a.is_subnormal(), a.is_sign_negative(), a.next_up(), a.to_degrees(),
                math::sqrt(a), math::mul_add(a, b, a), math::floor(a), math::ceil(a), math::trunc(a), math::round(a),
                math::round_ties_even(a), math::exp(a), math::ln(a));
        )*};
    }
    integers!(u8, i8, u16, i16, u32, i32, u64, i64, u128, i128);
    floats!(f32, f64);
    macro_rules! signed {
        ($($ty:ty),*) => {$(
            let (a, b) = (x as $ty, y as $ty);
            offer!($ty: a.wrapping_neg(), a.wrapping_abs(), a.unsigned_abs(), a.saturating_abs(), a.signum(),
                a.wrapping_neg() < b, a.wrapping_abs() >> 3, f32::from(a.wrapping_sub(b) as i16));
        )*};
    }
    signed!(i8, i16, i32, i64, i128);

    let (left, right, at) = (x.to_le_bytes(), y.to_le_bytes(), y as usize % 17);
    let changed = |change: &dyn Fn(&mut [u8])| {
        let mut bytes = left;
        change(&mut bytes);
        u128::from_le_bytes(bytes)
    };
    offer!([u8]: left == right, left.cmp(&right), left[..at] == right[..at], left[at..].cmp(&right[..at]),
        left.starts_with(&right[..at]), left.contains(&right[0]), left.get(at).copied(),
        changed(&|bytes| bytes[..at].fill(7)), changed(&|bytes| bytes[..at].copy_from_slice(&right[16 - at..])),
        changed(&|bytes| bytes.copy_within(..at, 16 - at)), changed(&|bytes| bytes.copy_within(at.., 0)),
        changed(&|bytes| bytes.rotate_left(at)), changed(&|bytes| bytes[at..].reverse()),
        changed(&|bytes| bytes[..at].sort_unstable()), [2, 3, 5, 7, 11, 13].binary_search(&at).ok(),
        core::str::from_utf8(&left[..at]).ok().map(|text| text.chars().count()),
        core::ffi::CStr::from_bytes_until_nul(&left).ok().map(|text| text.count_bytes()),
        left.iter().zip(right).map(|(&a, b)| u32::from(a) * u32::from(b)).sum::<u32>(),
        left.iter().rev().position(|&byte| byte > 200), left.windows(2).filter(|pair| pair[0] < pair[1]).count(),
        left.chunks(at + 1).filter_map(|chunk| chunk.iter().max()).min().copied(),
        (0..at).step_by(3).fold(0.0, |sum, index| sum * 0.3 + f32::from(left[index])));

    let (a, b) = (Shape::from_bits(x), Shape::from_bits(y));
    let measures: [fn(&Shape) -> u64; 2] = [Shape::size, |shape| u64::from(*shape == Shape::Empty)];
    offer!(Shape: a == b, a.partial_cmp(&b), a.size(), measures[at % 2](&b), fibonacci(at as u8 / 2),
        char::from_u32(x as u32 >> 11).map(char::is_alphabetic));
    None
}

//! Every operation of an expression, for every type that has it.
//!
//! A device build makes a *fragment* of each: a kernel that takes its operands from the names `OPERAND0` to `OPERAND3`, and
//! leaves its `RESULT`. It is never launched. Its body is what the host pastes.

use super::functions::{load, partition_point_near, philox, report};
use super::value::sealed::InRegister;
use super::{Size, Type};
use crate::grid::Argument;
use crate::math;
use crate::memory::{Divider, Global};
#[cfg(feature = "half")]
use crate::number::Float;
use crate::runtime::Remainder;
#[cfg(feature = "half")]
use half::{bf16, f16};

/// What an operation does. [`OPERATIONS`] has the definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Op {
    Add, Sub, Mul, Div, Rem, Neg, Abs, Min, Max,
    And, Or, Xor, Not, Shl, Shr,
    Less, AtMost, Equal, Choose,
    Floor, Ceil, Trunc, Round, RoundTiesEven, Sqrt, Exp, Ln,
    ToU8, ToU16, ToU32, ToU64, ToI8, ToI16, ToI32, ToI64, ToF16, ToBf16, ToF32, ToF64,
    AddBytes, SubBytes, Load, LoadIf, Store, Search, Quotient, MulHigh, Random, ReportDivisor, ReportIndex,
}

/// One operation on one type.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// What it does.
    pub op: Op,
    /// The type that it does it to.
    pub ty: Type,
    /// The size of its result.
    pub result: Size,
    /// That of its fragment.
    pub name: &'static str,
    /// Applies it to operands that are zero-extended. One that takes an address must run in a launch that may use it.
    pub apply: unsafe fn([u64; 4]) -> u64,
}

const TOP_BITS: u32 = 0x8080_8080;

macro_rules! operations {
    ($($(#[$condition:meta])? for T in [$($ty:ident),*] $operations:tt)*) => {
        /// All of them, in groups.
        pub static OPERATIONS: &[&[&[Operation]]] =
            &[$($(#[$condition])? &[$(operations!(@type $ty $operations)),*]),*];
    };
    (@type $ty:ident {$($op:ident($($operand:ident: $of:ty),*) -> $result:ty = $body:expr;)*}) => {{
        #[allow(dead_code)]
        type T = $ty;
        &[$({
            // The same text serves types for which a step changes nothing.
            #[allow(clippy::unnecessary_cast, clippy::useless_conversion, clippy::eq_op)]
            #[inline(always)]
            unsafe fn apply([$($operand,)* ..]: [u64; 4]) -> u64 {
                $(let $operand = <$of>::__from_register($operand);)*
                <$result>::__to_register($body)
            }
            #[cfg(all(target_arch = "nvptx64", feature = "table-expression"))]
            {
                #[derive(Clone, Copy)]
                #[repr(C)]
                struct Fragment(u8);

                impl crate::launch::Kernel for Fragment {
                    const BOUNDS: crate::launch::Bounds = crate::launch::Bounds { threads: 32, blocks: 1 };
                    type Shared = ();

                    fn carve(&self, _: &mut crate::memory::SharedCarver) {}

                    fn run(&self, (): ()) {
                        let operands = crate::arch::fragment::operands(&[$(<$of>::__TYPE.size() as u8),*]);
                        // SAFETY: it is never launched.
                        crate::arch::fragment::result(<$result>::__TYPE.size() as u8, unsafe { apply(operands) });
                    }
                }
                crate::entry!(concat!("operation ", stringify!($op), " ", stringify!($ty)), Fragment, 0);
            }
            Operation {
                op: Op::$op,
                ty: <$ty>::__TYPE,
                result: <$result>::__TYPE.size(),
                name: concat!("operation ", stringify!($op), " ", stringify!($ty)),
                apply,
            }
        }),*]
    }};
}

operations! {
    for T in [u8, u16, u32, u64, i8, i16, i32, i64] {
        Add(a: T, b: T) -> T = a.wrapping_add(b);
        Sub(a: T, b: T) -> T = a.wrapping_sub(b);
        Mul(a: T, b: T) -> T = a.wrapping_mul(b);
        Div(a: T, b: T) -> T = if b == 0 { 0 } else { a.wrapping_div(b) };
        Rem(a: T, b: T) -> T = if b == 0 { 0 } else { a.wrapping_rem(b) };
        Neg(a: T) -> T = a.wrapping_neg();
        Abs(a: T) -> T = a.abs_diff(0) as T;
        Min(a: T, b: T) -> T = a.min(b);
        Max(a: T, b: T) -> T = a.max(b);
        Shl(a: T, places: u32) -> T = a.wrapping_shl(places);
        Shr(a: T, places: u32) -> T = a.wrapping_shr(places);
    }
    for T in [bool, u8, u16, u32, u64, i8, i16, i32, i64] {
        And(a: T, b: T) -> T = a & b;
        Or(a: T, b: T) -> T = a | b;
        Xor(a: T, b: T) -> T = a ^ b;
        Not(a: T) -> T = !a;
    }
    for T in [f32, f64] {
        Add(a: T, b: T) -> T = a + b;
        Sub(a: T, b: T) -> T = a - b;
        Mul(a: T, b: T) -> T = a * b;
        Div(a: T, b: T) -> T = a / b;
        Rem(a: T, b: T) -> T = a.remainder(b);
        Neg(a: T) -> T = -a;
        Abs(a: T) -> T = a.abs();
        Min(a: T, b: T) -> T = if (b < a) | a.is_nan() | (a == b) & b.is_sign_negative() { b } else { a };
        Max(a: T, b: T) -> T = if (b > a) | a.is_nan() | (a == b) & a.is_sign_negative() { b } else { a };
        Floor(a: T) -> T = math::floor(a);
        Ceil(a: T) -> T = math::ceil(a);
        Trunc(a: T) -> T = math::trunc(a);
        Round(a: T) -> T = math::round(a);
        RoundTiesEven(a: T) -> T = math::round_ties_even(a);
        Sqrt(a: T) -> T = math::sqrt(a);
        Exp(a: T) -> T = math::exp(a);
        Ln(a: T) -> T = math::ln(a);
    }
    for T in [u8, u16, u32, u64, i8, i16, i32, i64, f32, f64] {
        Less(a: T, b: T) -> bool = a < b;
        AtMost(a: T, b: T) -> bool = a <= b;
        Equal(a: T, b: T) -> bool = a == b;
        ToU8(a: T) -> u8 = a as u8;
        ToU16(a: T) -> u16 = a as u16;
        ToU32(a: T) -> u32 = a as u32;
        ToU64(a: T) -> u64 = a as u64;
        ToI8(a: T) -> i8 = a as i8;
        ToI16(a: T) -> i16 = a as i16;
        ToI32(a: T) -> i32 = a as i32;
        ToI64(a: T) -> i64 = a as i64;
        ToF32(a: T) -> f32 = a as f32;
        ToF64(a: T) -> f64 = a as f64;
    }
    for T in [bool] {
        ToU8(a: T) -> u8 = a.into();
    }
    #[cfg(feature = "half")]
    for T in [f16, bf16] {
        ToF32(a: T) -> f32 = a.widen();
    }
    #[cfg(feature = "half")]
    for T in [f32] {
        ToF16(a: T) -> f16 = crate::arch::math::narrow_f16(a);
        ToBf16(a: T) -> bf16 = bf16::from_f32(a);
    }
    for T in [bool, u8, u16, u32, u64] {
        Choose(condition: bool, a: T, b: T) -> T = if condition { a } else { b };
    }
    for T in [u8, u16, u32, u64] {
        // SAFETY: the host passes the address of an array that has this item.
        Load(address: u64, index: u64) -> T = unsafe { load(address, index) };
        // SAFETY: the same, where it is wanted.
        LoadIf(is_wanted: bool, address: u64, index: u64, other: T) -> T = if is_wanted { unsafe { load(address, index) } } else { other };
        // SAFETY: the same, of an output.
        Store(address: u64, index: u64, value: T) -> bool = unsafe { Global::at(address).add(index).write(value); true };
    }
    for T in [u32] {
        // Four bytes at once. With their top bits set aside, no carry or borrow crosses into the next.
        AddBytes(a: T, b: T) -> T = ((a & !TOP_BITS) + (b & !TOP_BITS)) ^ (a ^ b) & TOP_BITS;
        SubBytes(a: T, b: T) -> T = ((a | TOP_BITS) - (b & !TOP_BITS)) ^ (a ^ !b) & TOP_BITS;
    }
    for T in [u32, u64] {
        // How many of the offsets are at most `row`.
        Search(address: u64, len: u64, row: u64, hint: u64) -> u64 =
            // SAFETY: the host passes the address of so many.
            partition_point_near(len, hint, |place| u64::from(unsafe { load::<T>(address, place) }) <= row);
    }
    for T in [u64] {
        Quotient(a: T, divisor: T, reciprocal: T) -> T = Divider { divisor, reciprocal }.divide(a).0;
        MulHigh(a: T, b: T) -> T = a.carrying_mul(b, 0).1;
        Random(seed: T, counter: T) -> T = philox(seed, counter);
        // SAFETY: the host passes its record.
        ReportDivisor(record: T, row: T) -> bool = unsafe { report((record, Argument::Divisor), (row, (0, false)), [1, T::MAX]); true };
    }
    for T in [u64, i64] {
        ReportIndex(record: u64, row: u64, index: T, len: u64) -> bool =
            // SAFETY: the host passes its record.
            unsafe { report((record, Argument::Indices), (row, (index as u64, T::MIN != 0)), [0, len]); true };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only the GPU runs them.
    #[test]
    fn bytes_wrap_on_their_own() {
        for (op, plain) in
            [(Op::AddBytes, u8::wrapping_add as fn(u8, u8) -> u8), (Op::SubBytes, u8::wrapping_sub)]
        {
            let packed = OPERATIONS
                .iter()
                .copied()
                .flatten()
                .copied()
                .flatten()
                .find(|operation| operation.op == op)
                .unwrap();
            for [a, b] in (0..=u16::MAX).map(u16::to_le_bytes) {
                let word = |bytes| u32::from_le_bytes(bytes).into();
                // SAFETY: it touches no memory.
                let got =
                    unsafe { (packed.apply)([word([a, b, !a, a]), word([b, a, b, !b]), 0, 0]) };
                assert_eq!(got, word([plain(a, b), plain(b, a), plain(!a, b), plain(a, !b)]));
            }
        }
    }
}

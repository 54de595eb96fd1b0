//! Rust's operators on expressions.

use super::node::{Id, Kind, Nodes};
use super::{Bitwise, Expr, Integer, IntoExpr, constant, type_of};
use crate::{Backend, Number};
use std::ops;
use warpfold_kernels::expr::{Op, Type};

/// Applies an operation. An integer's division is checked.
fn arithmetic(nodes: &mut Nodes, (op, ty): (Op, Type), [a, b]: [Id; 2]) -> Id {
    let result = nodes.apply(op, ty, &[a, b]);
    if !matches!(op, Op::Div | Op::Rem)
        || matches!(ty, Type::F16 | Type::Bf16 | Type::F32 | Type::F64)
    {
        return result;
    }
    let is_bad = nodes.is_zero(b);
    nodes.add(Kind::Check(Op::ReportDivisor, Type::U64), ty.size(), &[result, is_bad])
}

/// Implements an operator for an expression and a reference to one, given the type of its `$right` side.
macro_rules! binary {
    ($($Trait:ident $method:ident = $op:ident for $Bound:ident by $right:ty;)*) => {$(
        binary!(@for $Trait $method $op $Bound $right, Expr<'a, B, T>);
        binary!(@for $Trait $method $op $Bound $right, &Expr<'a, B, T>);
    )*};
    (@for $Trait:ident $method:ident $op:ident $Bound:ident $right:ty, $left:ty) => {
        impl<'a, B: Backend, T: $Bound, R: IntoExpr<'a, B, $right>> ops::$Trait<R> for $left {
            type Output = Expr<'a, B, T>;

            fn $method(self, other: R) -> Expr<'a, B, T> {
                let own: Expr<'a, B, T> = self.into_expr();
                own.with(other, |nodes, operands| arithmetic(nodes, (Op::$op, type_of::<T>()), operands))
            }
        }
    };
}

binary! {
    Add add = Add for Number by T;
    Sub sub = Sub for Number by T;
    Mul mul = Mul for Number by T;
    Div div = Div for Number by T;
    Rem rem = Rem for Number by T;
    BitAnd bitand = And for Bitwise by T;
    BitOr bitor = Or for Bitwise by T;
    BitXor bitxor = Xor for Bitwise by T;
    Shl shl = Shl for Integer by u32;
    Shr shr = Shr for Integer by u32;
}

macro_rules! unary {
    ($($Trait:ident $method:ident for $Bound:ident;)*) => {$(
        impl<'a, B: Backend, T: $Bound> ops::$Trait for Expr<'a, B, T> {
            type Output = Self;

            fn $method(self) -> Self {
                self.unary(Op::$Trait)
            }
        }

        impl<'a, B: Backend, T: $Bound> ops::$Trait for &Expr<'a, B, T> {
            type Output = Expr<'a, B, T>;

            fn $method(self) -> Expr<'a, B, T> {
                self.clone().unary(Op::$Trait)
            }
        }
    )*};
}

unary! {
    Neg neg for Number;
    Not not for Bitwise;
}

/// Implements operators with a plain value on the left. Coherence wants that for each type.
macro_rules! plain_on_the_left {
    ($operators:tt for $($ty:ty),*) => {$(plain_on_the_left!(@type $ty, $operators);)*};
    (@type $ty:ty, [$($Trait:ident $method:ident $($right:ty)?),*]) => {$(
        plain_on_the_left!(@for $Trait $method $ty, Expr<'a, B, plain_on_the_left!(@first $($right,)? $ty)>);
        plain_on_the_left!(@for $Trait $method $ty, &Expr<'a, B, plain_on_the_left!(@first $($right,)? $ty)>);
    )*};
    (@first $first:ty $(, $other:ty)?) => { $first };
    (@for $Trait:ident $method:ident $ty:ty, $right:ty) => {
        #[doc(hidden)]
        impl<'a, B: Backend> ops::$Trait<$right> for $ty {
            type Output = Expr<'a, B, $ty>;

            fn $method(self, other: $right) -> Expr<'a, B, $ty> {
                ops::$Trait::$method(constant::<B, $ty>(self), other)
            }
        }
    };
}

plain_on_the_left!([Add add, Sub sub, Mul mul, Div div, Rem rem] for u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
#[cfg(feature = "half")]
plain_on_the_left!([Add add, Sub sub, Mul mul, Div div, Rem rem] for half::f16, half::bf16);
plain_on_the_left!([BitAnd bitand, BitOr bitor, BitXor bitxor] for bool, u8, u16, u32, u64, i8, i16, i32, i64);
plain_on_the_left!([Shl shl u32, Shr shr u32] for u8, u16, u32, u64, i8, i16, i32, i64);

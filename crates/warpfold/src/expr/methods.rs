//! The operations that are methods. Each borrows its expression, which can so be used again.

use super::graph::Graph;
use super::node::{Id, Kind, Nodes};
use super::{Expr, IntoExpr, Value, type_of};
use crate::{Backend, Number, Result};
use std::ops::{Bound, RangeBounds};
use warpfold_kernels::expr::{Op, Type};

/// The built-in integers. This trait is sealed.
pub trait Integer: Number + Bitwise<Item = Self> {}

/// The integers and `bool`, which have `&`, `|`, `^` and `!`. This trait is sealed.
pub trait Bitwise: Value {}

/// The built-in floats. This trait is sealed.
pub trait FloatingPoint: Number {}

macro_rules! mark {
    ($marker:ident: $($ty:ty),*) => {$(impl $marker for $ty {})*};
}
mark!(Integer: u8, u16, u32, u64, i8, i16, i32, i64);
mark!(Bitwise: bool, u8, u16, u32, u64, i8, i16, i32, i64);
mark!(FloatingPoint: f32, f64);
#[cfg(feature = "half")]
mark!(FloatingPoint: half::f16, half::bf16);

impl<'a, B: Backend, T: Value> Expr<'a, B, T> {
    /// The expression of what `build` adds to this one.
    pub(super) fn then<U: Value>(
        self,
        build: impl FnOnce(&mut Graph<'a, B>) -> Result<Id>,
    ) -> Expr<'a, B, U> {
        Expr::new(self.graph.then(type_of::<U>(), build))
    }

    /// The same, given the roots of this and an `other`.
    pub(super) fn with<O: Value, U: Value>(
        self,
        other: impl IntoExpr<'a, B, O>,
        build: impl FnOnce(&mut Nodes, [Id; 2]) -> Id,
    ) -> Expr<'a, B, U> {
        self.then(|graph| {
            let roots = [graph.root, graph.join(&other.into_expr().graph)?];
            Ok(build(&mut graph.nodes, roots))
        })
    }

    pub(super) fn unary(self, op: Op) -> Self {
        self.then(|graph| Ok(graph.nodes.apply(op, type_of::<T>(), &[graph.root])))
    }

    pub(super) fn binary<O: Value, U: Value>(
        self,
        op: Op,
        other: impl IntoExpr<'a, B, O>,
    ) -> Expr<'a, B, U> {
        self.with(other, |nodes, operands| nodes.apply(op, type_of::<T>(), &operands))
    }

    /// `self as U`. A `bool` gives 0 or 1, and a 16-bit float converts by way of `f32`.
    pub fn cast<U: Number>(&self) -> Expr<'a, B, U> {
        self.clone().then(|graph| Ok(graph.nodes.cast(graph.root, type_of::<T>(), type_of::<U>())))
    }

    /// Drops the rows where the `condition` is false, from the whole of any expression that this becomes a part of.
    ///
    /// A dropped row takes no part: it is not a zero. Indices in results are still the numbers of the original rows. An evaluation, a
    /// scan and a sort close up their output, and write the count to a [`CountedMut`](crate::CountedMut). A call that cannot drop
    /// rows returns an error: partitions, gather, whatever has keys, scans and sorts of segments, and a reducer of your own.
    ///
    /// ```
    /// # use warpfold::{*, expr::col};
    /// # let queue = Queue::new(Emulator::new())?;
    /// let x = queue.upload(&[5, 9, 2, 7])?;
    /// let small = col(&x).filter(col(&x).lt(8));
    /// assert_eq!(queue.arg_max(&small)?, Some((3, 7)));
    /// assert_eq!(queue.download(&queue.inclusive_sum::<_, i32>(&small)?)?, [5, 7, 14]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn filter(&self, condition: impl IntoExpr<'a, B, bool>) -> Self {
        self.clone().with(condition, |nodes, operands| {
            nodes.add(Kind::Filter, type_of::<T>().size(), &operands)
        })
    }
}

impl<'a, B: Backend> Expr<'a, B, bool> {
    /// `if self { a } else { b }`. Bad data in the branch that is not taken is no error.
    pub fn if_else<T: Value>(
        &self,
        a: impl IntoExpr<'a, B, T>,
        b: impl IntoExpr<'a, B, T>,
    ) -> Expr<'a, B, T> {
        self.clone().then(|graph| {
            let (condition, branches) = (
                graph.root,
                [graph.join(&a.into_expr().graph)?, graph.join(&b.into_expr().graph)?],
            );
            Ok(graph.nodes.choose(condition, branches))
        })
    }
}

/// Declares methods that apply one operation to their expression alone.
macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Self {
            self.clone().unary(Op::$op)
        }
    )*};
}

/// Declares comparisons, each with the order of its operation's operands.
macro_rules! comparisons {
    ($($name:ident $symbol:literal = $op:ident $order:tt;)*) => {$(
        #[doc = concat!("`self ", $symbol, " other`, which is false for NaN.")]
        pub fn $name(&self, other: impl IntoExpr<'a, B, T>) -> Expr<'a, B, bool> {
            self.clone().with(other, |nodes, roots| nodes.apply(Op::$op, type_of::<T>(), &$order.map(|i| roots[i])))
        }
    )*};
}

impl<'a, B: Backend, T: Number> Expr<'a, B, T> {
    comparisons! {
        lt "<" = Less [0, 1];
        le "<=" = AtMost [0, 1];
        gt ">" = Less [1, 0];
        ge ">=" = AtMost [1, 0];
        eq "==" = Equal [0, 1];
    }

    /// `self != other`, which is true for NaN.
    pub fn ne(&self, other: impl IntoExpr<'a, B, T>) -> Expr<'a, B, bool> {
        !self.eq(other)
    }

    /// `range.contains(&self)`. Which of its ends are included is a part of the shape.
    pub fn inside(&self, range: impl RangeBounds<T>) -> Expr<'a, B, bool> {
        // Without an end, the row still takes its length and its filters from here.
        let anywhere = || {
            self.clone().then(|Graph { nodes, root, .. }| {
                let (always, own) = (nodes.literal(Type::Bool.size(), 1), nodes.is_zero(*root));
                Ok(nodes.apply(Op::Or, Type::Bool, &[own, always]))
            })
        };
        let from = match range.start_bound() {
            Bound::Included(&start) => Some(self.ge(start)),
            Bound::Excluded(&start) => Some(self.gt(start)),
            Bound::Unbounded => None,
        };
        let to = match range.end_bound() {
            Bound::Included(&end) => Some(self.le(end)),
            Bound::Excluded(&end) => Some(self.lt(end)),
            Bound::Unbounded => None,
        };
        from.into_iter().chain(to).reduce(|from, to| from & to).unwrap_or_else(anywhere)
    }

    /// The lesser, as [`Extreme`](crate::Extreme) has it: NaN loses to any other value, and -0.0 is below +0.0.
    pub fn min(&self, other: impl IntoExpr<'a, B, T>) -> Self {
        self.clone().binary(Op::Min, other)
    }

    /// The greater, in the same way.
    pub fn max(&self, other: impl IntoExpr<'a, B, T>) -> Self {
        self.clone().binary(Op::Max, other)
    }

    /// `if self < low { low } else if self > high { high } else { self }`, so a NaN stays.
    pub fn clamp(&self, low: impl IntoExpr<'a, B, T>, high: impl IntoExpr<'a, B, T>) -> Self {
        let (low, high) = (low.into_expr(), high.into_expr());
        self.lt(&low).if_else(&low, self.gt(&high).if_else(&high, self))
    }

    unary! {
        /// The magnitude. That of the least signed integer wraps to itself.
        abs = Abs;
    }

    /// The same bits as another type, which must have the same size to compile.
    pub fn bit_cast<U: Number>(&self) -> Expr<'a, B, U> {
        const { assert!(size_of::<T>() == size_of::<U>(), "a bit cast needs two types of one size") };
        self.clone().then(|graph| Ok(graph.root))
    }
}

impl<'a, B: Backend, T: FloatingPoint> Expr<'a, B, T> {
    unary! {
        /// The greatest whole number that is not above it.
        floor = Floor;
        /// The least whole number that is not below it.
        ceil = Ceil;
        /// It without its fraction.
        trunc = Trunc;
        /// The nearest whole number. A tie goes away from zero.
        round = Round;
        /// The nearest whole number. A tie goes to the even one.
        round_ties_even = RoundTiesEven;
        /// The square root, correctly rounded.
        sqrt = Sqrt;
        /// `e^self`, within 1 unit in the last place of `std`'s.
        exp = Exp;
        /// The natural logarithm, within 1 unit in the last place of `std`'s.
        ln = Ln;
    }

    /// Whether it is NaN.
    pub fn is_nan(&self) -> Expr<'a, B, bool> {
        self.ne(self)
    }

    /// Whether it is neither NaN nor infinite.
    pub fn is_finite(&self) -> Expr<'a, B, bool> {
        self.abs().lt(<T as warpfold_kernels::number::Bits>::HIGHEST)
    }
}

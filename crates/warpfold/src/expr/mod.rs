//! Expressions over columns, which are built at run time and fused into the primitives. They need no build step.
//!
//! ```
//! use warpfold::expr::col;
//! # let queue = warpfold::Queue::new(warpfold::Emulator::new())?;
//! let (date, quantity) = (queue.upload(&[3, 5, 9, 6])?, queue.upload(&[10.0, 30.0, 10.0, 20.0])?);
//! let (price, discount) = (queue.upload(&[8.0, 9.0, 7.0, 4.0])?, queue.upload(&[0.5, 0.5, 0.25, 0.25])?);
//!
//! let wanted = col(&date).inside(3..7) & col(&quantity).lt(24.0);
//! let revenue: f64 = queue.sum(&(col(&price) * col(&discount)).filter(wanted))?; // one kernel
//! assert_eq!(revenue, 5.0);
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! An [`Expr`] is an [`Input`], and one of `bool` is an input of `u8` flags. Reductions, selects, partitions, scans, histograms, run-length
//! encoding, differences, gather and scatter compute it as they read. Radix sorts of numbers and top-k write it to temp storage first. Any
//! other argument must be in memory, where
//! [`Queue::evaluate`](crate::Queue::evaluate) puts it.
//!
//! # Shapes and plans
//!
//! The *shape* of an expression is its operations and types. The driver compiles a kernel for each shape when it is first planned,
//! which takes far longer than a run. Buffers and constants are only parameters of that kernel. So a plan that was given an
//! expression with its `for_input` runs any other of that shape, and loads nothing more:
//!
//! ```
//! # use warpfold::{*, expr::col};
//! # let queue = Queue::new(Emulator::new())?;
//! let x = queue.upload(&[5, -9, 2])?;
//! let above = |threshold| col(&x).abs().gt(threshold);
//! let count = DeviceReduce::sum::<u8, u64>(&queue, 3)?.for_input(&above(0))?;
//! let (mut temp, mut total) = (queue.temp_storage(count.temp_storage_bytes())?, queue.alloc(1)?);
//!
//! count.run(&mut temp, &above(4), &mut total)?;
//! assert_eq!(queue.download(&total)?, [2]);
//! # Ok::<(), Error>(())
//! ```
//!
//! A column that is named twice is read once, and a part that is cloned or borrowed twice is computed once. What the plan's
//! expression shares in this way, a run's must share too.
//!
//! # Results
//!
//! Each step is the Rust operation on its own type. Integers wrap, casts are `as`, and nothing is fused into a multiply-add. Every
//! device and the emulator give the same bits, but for which NaN. The 16-bit floats compute in `f32` and round after each step.
//!
//! A division of integers by zero and a [`lookup`] out of bounds give 0 and [`Error::BadData`], unless they
//! are in a branch that is not taken or a row that a filter drops. A flagged select drops a row in that sense only if its flags are an
//! expression too, such as a [`col`].
//!
//! # Limits
//!
//! An expression may have 32 buffers, 128 constants and 512 nodes. An operation or an input is one node, or up to 32 for those
//! that look something up. Outputs of one evaluation count together, and so does an input that can fault with one that filters it.
//! A one-call form may add four nodes to count a filter's rows. All the expressions of a call may have 320 parameters: one for a constant,
//! and up to four for a buffer. The time to compile grows with the nodes.
//!
//! A context keeps the 256 kernels that were planned last, and those of all live plans. A shape has one, or up to six for a histogram.
//! To drop an older one, a new plan waits for the whole context, which spoils a graph capture on any of its streams. So a program
//! with more shapes than that must not make plans on one thread while another captures.

mod bind;
mod emulate;
mod evaluate;
mod fuse;
mod graph;
mod inputs;
mod methods;
mod node;
mod operators;
mod program;
mod segments;
mod several;
mod splice;
mod staged;
mod writer;

pub(crate) use bind::one_count;
pub use evaluate::Evaluate;
pub(crate) use graph::Graph;
pub use inputs::{bitmap, col, constant, field, index, lookup, random, scalar, strided};
pub use methods::{Bitwise, FloatingPoint, Integer};
pub use segments::{per_segment, segment_number, segment_position};
pub use several::{Expressions, Outputs};
pub use warpfold_kernels::expr::Value;

use crate::fusion::Computed;
use crate::memory::Loan;
use crate::{Backend, Error, Input, Result};
use std::fmt;
use std::marker::PhantomData;
use warpfold_kernels::expr::Type;

const MOST_NODES: usize = 512;
const MOST_BUFFERS: usize = 32;
const MOST_CONSTANTS: usize = 128;
/// That leaves 1.5 KiB of a launch's parameters to the kernel.
const MOST_SLOTS: usize = 320;

/// A value of type `T` for each row, computed from buffers that it borrows for `'a`. See the [module](self).
///
/// It has Rust's operators, with an expression, a reference to one or a number on either side. Comparisons are methods. Both sides
/// have one type, as in Rust:
///
/// ```compile_fail,E0277
/// # use warpfold::{*, expr::col};
/// # let queue = Queue::new(Emulator::new()).unwrap();
/// let (count, price) = (queue.upload(&[1_i32]).unwrap(), queue.upload(&[2.5_f32]).unwrap());
/// let total = col(&count) * col(&price); // needs `col(&count).cast::<f32>()`
/// ```
///
/// Building one cannot fail. If its columns differ in length, or it passes a limit, the call that takes it returns the error.
#[must_use = "an expression does nothing until a primitive takes it"]
pub struct Expr<'a, B, T> {
    graph: Graph<'a, B>,
    value: PhantomData<T>,
}

const fn type_of<T: Value>() -> Type {
    T::__TYPE
}

impl<'a, B: Backend, T: Value> Expr<'a, B, T> {
    fn new(graph: Graph<'a, B>) -> Self {
        assert_eq!(graph.ty, type_of::<T>());
        Self { graph, value: PhantomData }
    }

    fn computed(&self) -> Computed<'_, B> {
        Computed { expression: &self.graph, count: None }
    }
}

impl<B: Backend, T: Value> Input<B, T::Item> for Expr<'_, B, T> {
    fn capacity(&self) -> usize {
        self.graph.len.unwrap_or(0)
    }

    fn __lend<'a>(&'a self, _: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        Err(Error::not_in_memory(argument))
    }

    fn __computed(&self) -> Option<Computed<'_, B>> {
        Some(self.computed())
    }
}

impl<B, T> Clone for Expr<'_, B, T> {
    fn clone(&self) -> Self {
        Self { graph: self.graph.clone(), value: PhantomData }
    }
}

impl<B, T> fmt::Debug for Expr<'_, B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Graph { ty, len, nodes, error, .. } = &self.graph;
        f.debug_struct("Expr")
            .field("type", ty)
            .field("len", len)
            .field("nodes", &nodes.0.len())
            .field("error", error)
            .finish()
    }
}

/// An operand of type `T`: an [`Expr`], a reference to one, or a constant.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operand of type `{T}`",
    note = "both sides of an operation have one type, as in Rust: use `cast`, and `col` to read a buffer"
)]
pub trait IntoExpr<'a, B, T> {
    /// The same as an expression.
    fn into_expr(self) -> Expr<'a, B, T>;
}

impl<'a, B, T> IntoExpr<'a, B, T> for Expr<'a, B, T> {
    fn into_expr(self) -> Self {
        self
    }
}

impl<'a, B, T> IntoExpr<'a, B, T> for &Expr<'a, B, T> {
    fn into_expr(self) -> Expr<'a, B, T> {
        self.clone()
    }
}

impl<'a, B: Backend, T: Value> IntoExpr<'a, B, T> for T {
    fn into_expr(self) -> Expr<'a, B, T> {
        constant(self)
    }
}

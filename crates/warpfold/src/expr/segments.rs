//! Inputs that depend on a row's segment.

use super::graph::Graph;
use super::node::{Id, Kind, Parameter};
use super::{Expr, lookup, type_of};
use crate::segmented::Form;
use crate::{Backend, Error, Index, Input, Number, Result, Segments};
use warpfold_kernels::expr::{Op, Size, Type};
use warpfold_kernels::memory::Divider;

impl<'a, B: Backend> Graph<'a, B> {
    /// The number of the row's segment and its position in that. Both are all ones outside all segments.
    fn locate<I: Index>(&mut self, segments: Segments<'a, B, I>) -> Result<[Id; 2]> {
        let row = self.nodes.row();
        let (number, start, mut is_inside) = match segments.form {
            Form::Rows { width, stride } => {
                segments.capacity(("input", 0))?;
                let Divider { divisor, reciprocal } = Divider::new(stride as u64);
                let [stride, reciprocal, width] = [divisor, reciprocal, width as u64]
                    .map(|bits| self.constant(Size::Eight, bits));
                let nodes = &mut self.nodes;
                let number = nodes.apply(Op::Quotient, Type::U64, &[row, stride, reciprocal]);
                let start = nodes.apply(Op::Mul, Type::U64, &[number, stride]);
                let position = nodes.apply(Op::Sub, Type::U64, &[row, start]);
                (number, start, nodes.apply(Op::Less, Type::U64, &[position, width]))
            }
            Form::Offsets(offsets) => {
                let ((buffer, [address, len]), nodes) = (self.table(offsets), &mut self.nodes);
                // The first row of a vector begins its search where even segments would have it, and the others where the last ended.
                let (ty, density) =
                    (type_of::<I>().size().unsigned(), nodes.parameter(Parameter::Density(buffer)));
                let guess = nodes.apply(Op::MulHigh, Type::U64, &[row, density]);
                let next = nodes.add(
                    Kind::Chain(Op::Search, ty),
                    Size::Eight,
                    &[address, len, row, guess],
                );
                let (one, zero) = (nodes.literal(Size::Eight, 1), nodes.literal(ty.size(), 0));
                let number = nodes.apply(Op::Sub, Type::U64, &[next, one]);
                let ends =
                    [number, next].map(|offset| nodes.apply(Op::Less, Type::U64, &[offset, len]));
                let start = nodes.apply(Op::LoadIf, ty, &[ends[0], address, number, zero]);
                (number, nodes.cast(start, ty, Type::U64), nodes.apply(Op::And, Type::Bool, &ends))
            }
            Form::Ranges(_) => {
                return Err(Error::unsupported(
                    "an expression cannot tell a row's segment from ranges, which have no order; use rows or offsets",
                ));
            }
        };
        if let Some(count) = segments.count {
            Error::check_len("count", count.capacity() as u64, 1)?;
            let count = self.first_of(count, Size::Eight);
            let counts = self.nodes.apply(Op::Less, Type::U64, &[number, count]);
            is_inside = self.nodes.apply(Op::And, Type::Bool, &[is_inside, counts]);
        }
        let nodes = &mut self.nodes;
        let (position, none) =
            (nodes.apply(Op::Sub, Type::U64, &[row, start]), nodes.literal(Size::Eight, u64::MAX));
        Ok([number, position].map(|value| nodes.choose(is_inside, [value, none])))
    }
}

/// The number of each row's segment, or `u64::MAX` for a row outside all of them.
///
/// The segments are rows or offsets. Offsets take a search, and are not checked here: if they are out of order, each row gets some segment.
///
/// ```
/// # use warpfold::{*, expr::{index, segment_number, segment_position}};
/// # let queue = Queue::new(Emulator::new())?;
/// let offsets = queue.upload(&[0, 2, 2, 5])?;
/// let segments = Segments::offsets(&offsets);
/// let (_, numbers, positions) = queue.evaluate((&index(5), &segment_number(segments), &segment_position(segments)))?;
/// assert_eq!((queue.download(&numbers)?, queue.download(&positions)?), (vec![0, 0, 2, 2, 2], vec![0, 1, 0, 1, 2]));
/// # Ok::<(), Error>(())
/// ```
pub fn segment_number<'a, B: Backend>(segments: Segments<'a, B, impl Index>) -> Expr<'a, B, u64> {
    Expr::new(Graph::new(Type::U64, None, |graph| Ok(graph.locate(segments)?[0])))
}

/// How many rows of its segment come before each row; otherwise as [`segment_number`].
pub fn segment_position<'a, B: Backend>(segments: Segments<'a, B, impl Index>) -> Expr<'a, B, u64> {
    Expr::new(Graph::new(Type::U64, None, |graph| Ok(graph.locate(segments)?[1])))
}

/// One of the `values` for each segment, in all its rows; and 0 outside all of them. It is a [`lookup`] by [`segment_number`].
///
/// ```
/// # use warpfold::{*, expr::{col, per_segment}};
/// # let queue = Queue::new(Emulator::new())?;
/// let (x, rows) = (queue.upload(&[1.0, 3.0, 2.0, 2.0])?, Segments::rows(2));
/// let sums = queue.segmented_sum::<_, f64>(&x, rows)?;
/// let shares = queue.evaluate(&(col(&x) / per_segment(&sums, rows)))?;
/// assert_eq!(queue.download(&shares)?, [0.25, 0.75, 0.5, 0.5]);
/// # Ok::<(), Error>(())
/// ```
pub fn per_segment<'a, B: Backend, T: Number>(
    values: &'a impl Input<B, T>,
    segments: Segments<'a, B, impl Index>,
) -> Expr<'a, B, T> {
    let number = segment_number(segments);
    number.ne(u64::MAX).if_else(lookup(values, &number), T::zeroed())
}

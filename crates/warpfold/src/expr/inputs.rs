//! What expressions are made from.

use super::graph::{Borrowed, Graph, Role};
use super::node::{Id, Kind, Parameter};
use super::{Expr, Integer, IntoExpr, Value, type_of};
use crate::{Backend, Error, Input, Number, Result};
use bytemuck::Pod;
use warpfold_kernels::expr::{Op, Size, Type};

fn leaf<'a, B: Backend, T: Value>(
    len: Option<usize>,
    build: impl FnOnce(&mut Graph<'a, B>) -> Result<Id>,
) -> Expr<'a, B, T> {
    Expr::new(Graph::new(type_of::<T>(), len, build))
}

fn column<'a, B: Backend, T: Number>(buffer: Borrowed<'a, B>, len: usize) -> Expr<'a, B, T> {
    leaf(Some(len), |graph| {
        let kind = Kind::Column(graph.buffer(buffer));
        Ok(graph.nodes.add(kind, type_of::<T>().size(), &[]))
    })
}

/// The items of an input, one for each row. A [`Counted`](crate::Counted) cuts the whole expression short, which can have one count.
pub fn col<'a, B: Backend, T: Number>(input: &'a impl Input<B, T>) -> Expr<'a, B, T> {
    let Some(computed) = input.__computed() else {
        return column(Borrowed::new(input, Role::Rows), input.capacity());
    };
    let graph = Graph::of(computed);
    let from = graph.ty;
    Expr::new(
        graph.then(type_of::<T>(), |graph| Ok(graph.nodes.cast(graph.root, from, type_of::<T>()))),
    )
}

/// The column of the `len` items that an evaluation in place overwrites.
pub(super) fn overwritten<'a, B: Backend, T: Number>(len: usize) -> Expr<'a, B, T> {
    column(Borrowed::overwritten(type_of::<T>().size(), len), len)
}

/// The same value in every row. An operand that is a plain number becomes one by itself.
pub fn constant<'a, B: Backend, T: Value>(value: T) -> Expr<'a, B, T> {
    leaf(None, |graph| Ok(graph.constant(type_of::<T>().size(), value.__to_register())))
}

/// The number of each of `len` rows, from 0. A filter does not change it.
pub fn index<'a, B: Backend>(len: usize) -> Expr<'a, B, u64> {
    leaf(Some(len), |graph| Ok(graph.nodes.row()))
}

impl<'a, B: Backend> Graph<'a, B> {
    /// Loads item `index` of a `buffer`, as if its items had this `size`. The index must be in bounds in every row.
    fn load(&mut self, buffer: Borrowed<'a, B>, size: Size, index: Id) -> Id {
        let address = Parameter::Address(self.buffer(buffer));
        let address = self.nodes.parameter(address);
        self.nodes.apply(Op::Load, size.unsigned(), &[address, index])
    }

    /// Loads the first item of an `input`, which must have one.
    pub(super) fn first_of<T: Pod>(
        &mut self,
        input: &'a (impl Input<B, T> + ?Sized),
        size: Size,
    ) -> Id {
        let first = self.nodes.literal(Size::Eight, 0);
        self.load(Borrowed::new(input, Role::Whole), size, first)
    }

    /// `row * factor + first`.
    fn scaled_row(&mut self, factor: usize, first: usize) -> Id {
        let [factor, first] = [factor, first].map(|value| self.constant(Size::Eight, value as u64));
        let row = self.nodes.row();
        let scaled = self.nodes.apply(Op::Mul, Type::U64, &[row, factor]);
        self.nodes.apply(Op::Add, Type::U64, &[scaled, first])
    }

    /// The address of a table, and how many of its items count.
    pub(super) fn table<T: Pod>(
        &mut self,
        table: &'a (impl Input<B, T> + ?Sized),
    ) -> (u16, [Id; 2]) {
        let buffer = self.buffer(Borrowed::new(table, Role::Table));
        let nodes = &mut self.nodes;
        let [address, len, count] = [Parameter::Address, Parameter::Len, Parameter::Count]
            .map(|parameter| nodes.parameter(parameter(buffer)));
        let (is_whole, first) = (nodes.is_zero(count), nodes.literal(Size::Eight, 0));
        let is_counted = nodes.not(is_whole);
        let counted = nodes.apply(Op::LoadIf, Type::U64, &[is_counted, count, first, len]);
        (buffer, [address, nodes.apply(Op::Min, Type::U64, &[len, counted])])
    }
}

/// The one item of an input, in every row. So one primitive's result can be the next one's threshold, with no wait in between.
///
/// ```
/// # use warpfold::{*, expr::{col, scalar}};
/// # let queue = Queue::new(Emulator::new())?;
/// let (x, greatest) = (queue.upload(&[2.0, 8.0])?, queue.upload(&[8.0])?);
/// assert_eq!(queue.download(&queue.evaluate(&(col(&x) / scalar(&greatest)))?)?, [0.25, 1.0]);
/// # Ok::<(), Error>(())
/// ```
pub fn scalar<'a, B: Backend, T: Number>(input: &'a impl Input<B, T>) -> Expr<'a, B, T> {
    leaf(None, |graph| {
        Error::check_len("scalar", input.capacity() as u64, 1)?;
        Ok(graph.first_of(input, type_of::<T>().size()))
    })
}

/// Items 0, `stride`, `2 * stride` and so on of an input. For a column of a matrix, begin a [view](crate::View::slice) there.
pub fn strided<'a, B: Backend, T: Number>(
    input: &'a impl Input<B, T>,
    stride: usize,
) -> Expr<'a, B, T> {
    leaf(Some(input.capacity().div_ceil(stride.max(1))), |graph| {
        if stride == 0 {
            return Err(Error::invalid("stride", 0, "at least 1"));
        }
        let index = graph.scaled_row(stride, 0);
        Ok(graph.load(Borrowed::new(input, Role::Whole), type_of::<T>().size(), index))
    })
}

/// One field of each struct of an input. `pick` names it, and is called once, on the host, with a struct of zeros.
///
/// ```
/// # use warpfold::{*, expr::field};
/// # let queue = Queue::new(Emulator::new())?;
/// let points = queue.upload(&[[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]])?;
/// assert_eq!(queue.max(&field(&points, |point| &point[1]))?, Some(5.0));
/// # Ok::<(), Error>(())
/// ```
pub fn field<'a, B: Backend, S: Pod, T: Number>(
    input: &'a impl Input<B, S>,
    pick: impl FnOnce(&S) -> &T,
) -> Expr<'a, B, T> {
    let (item, size) = (bytemuck::zeroed_box::<S>(), size_of::<T>());
    let offset =
        std::ptr::from_ref(pick(&item)).addr().wrapping_sub(std::ptr::from_ref(&*item).addr());
    leaf(Some(input.capacity()), |graph| {
        if offset.saturating_add(size) > size_of::<S>() || align_of::<S>() < size {
            return Err(Error::unsupported(
                "`field` must pick a number within the struct that it is given, which must not be packed",
            ));
        }
        let index = graph.scaled_row(size_of::<S>() / size, offset / size);
        Ok(graph.load(Borrowed::new(input, Role::Rows), type_of::<T>().size(), index))
    })
}

/// `len` bits of an input, from bit `offset` on. The least bit of a byte comes first, as in Arrow's validity bitmaps.
///
/// ```
/// # use warpfold::{*, expr::{bitmap, col}};
/// # let queue = Queue::new(Emulator::new())?;
/// let (x, valid) = (queue.upload(&[1, 20, 300])?, queue.upload(&[0b1010])?);
/// assert_eq!(queue.sum::<_, i32>(&col(&x).filter(bitmap(&valid, 1, 3)))?, 301);
/// # Ok::<(), Error>(())
/// ```
pub fn bitmap<'a, B: Backend>(
    bytes: &'a impl Input<B, u8>,
    offset: usize,
    len: usize,
) -> Expr<'a, B, bool> {
    leaf(Some(len), |graph| {
        if offset.checked_add(len).is_none_or(|end| end.div_ceil(8) > bytes.capacity()) {
            let needed = format!("long enough for {len} bits from bit {offset} on");
            return Err(Error::invalid(
                "bitmap",
                format_args!("{} bytes long", bytes.capacity()),
                needed,
            ));
        }
        let (offset, row) = (graph.constant(Size::Eight, offset as u64), graph.nodes.row());
        let (bit, three) = (
            graph.nodes.apply(Op::Add, Type::U64, &[row, offset]),
            graph.nodes.literal(Size::Four, 3),
        );
        let index = graph.nodes.apply(Op::Shr, Type::U64, &[bit, three]);
        let (byte, nodes) =
            (graph.load(Borrowed::new(bytes, Role::Whole), Size::One, index), &mut graph.nodes);
        // The shift of a byte looks at only three bits of its distance.
        let (place, one) = (nodes.cast(bit, Type::U64, Type::U32), nodes.literal(Size::One, 1));
        let shifted = nodes.apply(Op::Shr, Type::U8, &[byte, place]);
        let own = nodes.apply(Op::And, Type::U8, &[shifted, one]);
        Ok(nodes.apply(Op::Equal, Type::U8, &[own, one]))
    })
}

/// The item of a `table` at each row's `index`. One that is out of bounds gives 0 and [`Error::BadData`].
///
/// ```
/// # use warpfold::{*, expr::{col, lookup}};
/// # let queue = Queue::new(Emulator::new())?;
/// let (rates, codes) = (queue.upload(&[1.0, 0.5])?, queue.upload(&[1_u8, 1, 0])?);
/// assert_eq!(queue.sum::<_, f64>(&lookup(&rates, col(&codes)))?, 2.0);
/// # Ok::<(), Error>(())
/// ```
pub fn lookup<'a, B: Backend, T: Number, I: Integer>(
    table: &'a impl Input<B, T>,
    index: impl IntoExpr<'a, B, I>,
) -> Expr<'a, B, T> {
    let size = type_of::<T>().size();
    index.into_expr().then(|graph| {
        let ((_, [address, len]), nodes) = (graph.table(table), &mut graph.nodes);
        let wide = type_of::<I::Wide>();
        let (index, zero) = (nodes.cast(graph.root, type_of::<I>(), wide), nodes.literal(size, 0));
        let is_good = nodes.apply(Op::Less, Type::U64, &[index, len]);
        let (item, is_bad) = (
            nodes.apply(Op::LoadIf, size.unsigned(), &[is_good, address, index, zero]),
            nodes.not(is_good),
        );
        Ok(nodes.add(Kind::Check(Op::ReportIndex, wide), size, &[item, is_bad, index, len]))
    })
}

/// A random number for each `counter` and `seed`: an integer of any value, or a float from 0 to below 1. It is from Philox4x32-10, so
/// the same two give the same number on every device.
///
/// With the seed on the device, a graph can advance it and draw anew in each replay.
///
/// ```
/// # use warpfold::{*, expr::{index, random, scalar}};
/// # let queue = Queue::new(Emulator::new())?;
/// let mut seed = queue.upload(&[2024])?;
/// let heads: u64 = queue.sum(&random::<_, f32>(scalar(&seed), index(1000)).lt(0.5))?;
/// assert!((450..550).contains(&heads));
/// queue.evaluate_in_place(&mut seed, |seed| seed + 1)?;
/// # Ok::<(), Error>(())
/// ```
pub fn random<'a, B: Backend, T: Number>(
    seed: impl IntoExpr<'a, B, u64>,
    counter: impl IntoExpr<'a, B, u64>,
) -> Expr<'a, B, T> {
    seed.into_expr().with(counter, |nodes, operands| {
        let (bits, ty) = (nodes.apply(Op::Random, Type::U64, &operands), type_of::<T>());
        // A float takes as many of the upper bits as it holds exactly.
        let digits = match ty {
            Type::F16 => 11,
            Type::Bf16 => 8,
            Type::F32 => f32::MANTISSA_DIGITS,
            Type::F64 => f64::MANTISSA_DIGITS,
            _ => return nodes.cast(bits, Type::U64, ty),
        };
        let (unit, spare) =
            (1.0 / (1_u64 << digits) as f64, nodes.literal(Size::Four, (64 - digits).into()));
        let (native, unit) = if ty == Type::F64 {
            (ty, unit.to_bits())
        } else {
            (Type::F32, (unit as f32).to_bits().into())
        };
        let (whole, unit) =
            (nodes.apply(Op::Shr, Type::U64, &[bits, spare]), nodes.literal(native.size(), unit));
        let whole = nodes.cast(whole, Type::U64, native);
        let fraction = nodes.apply(Op::Mul, native, &[whole, unit]);
        nodes.cast(fraction, native, ty)
    })
}

//! Writing expressions to memory.

use super::bind::Context;
use super::graph::Graph;
use super::inputs::overwritten;
use super::several::{Expressions, Lent, MOST_OUTPUTS, Outputs};
use super::writer::{Targets, Writer};
use super::{Expr, constant, index, type_of};
use crate::fusion::{Computed, Counting, Expression, Rows};
use crate::memory::Loan;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, DeviceTransform, Error, Number, Output, Queue, Result, Temp, ViewMut,
};
use arrayvec::ArrayVec;
use std::alloc::Layout;
use std::sync::Arc;
use warpfold_kernels::expr::Size;
use warpfold_kernels::memory::{Span, SpanMut};

/// One writer for all outputs or, with a filter, one for each.
pub(crate) struct Writers<B> {
    all: Vec<Writer<B>>,
    is_filtered: bool,
}

plan! {
    /// The plan of [`DeviceTransform::evaluate`]. `T` is the type of its items, or a tuple of those.
    Evaluate<T> where [] has Arc<Writers<B>>
}

impl<B: Backend> Plan<B, Arc<Writers<B>>> {
    fn writing(queue: &Queue<B>, max_items: usize, inputs: &[Computed<'_, B>]) -> Result<Self> {
        // The limit on items comes before any work that depends on it.
        Plan::new::<u8>(queue, max_items, |_, _| 0, |_| Ok(()))?;
        let graphs: ArrayVec<_, MOST_OUTPUTS> =
            inputs.iter().map(|input| input.expression.graph()).collect();
        let is_filtered = graphs.iter().copied().any(Graph::is_filtered);
        let all = match is_filtered {
            true => (0..graphs.len())
                .map(|which| Writer::of_kept((queue, max_items), (&graphs, which), false))
                .collect::<Result<_>>()?,
            false => vec![Writer::of_all(queue, &graphs)?],
        };
        let bytes = all.iter().map(|writer| writer.temp_bytes).max().unwrap_or(0);
        let plan = Self::new::<u8>(
            queue,
            max_items,
            |_, _| bytes,
            |_| Ok(Arc::new(Writers { all, is_filtered })),
        )?;
        // The one-call forms run it with no public plan around it.
        Ok(Self { name: "Evaluate", ..plan })
    }

    /// Writes the `inputs` to the outputs that `lend` gives. The one-call form passes a `count` of its own. In place, the inputs may
    /// read the items of the one output, which have the size that it `overwrites`.
    fn write<'a>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        (inputs, overwrites): (&[Computed<'a, B>], Option<Size>),
        lend: impl FnOnce(&'a B) -> Result<Lent<'a>>,
        count: Option<&'a mut ViewMut<'_, B, u64>>,
    ) -> Result<()> {
        let (Writers { all, is_filtered }, mut call) = (&*self.kernels, self.begin(temp)?);
        if *is_filtered && overwrites.is_some() {
            return Err(Error::unsupported(
                "an evaluation in place cannot have a filter; use `if_else`, or another output",
            ));
        }
        let count = count.map_or(Ok(SpanMut::EMPTY), |count| call.scalar("count", count))?;
        call.fused.closes_up = is_filtered.then_some(count);
        let mut outputs = ArrayVec::<_, MOST_OUTPUTS>::new();
        for (loan, item) in lend(&self.queue.backend)? {
            let len = loan.len as u64;
            outputs.push((call.writable_bytes("output", loan, item)?, len));
        }
        let (addresses, len) = (
            ArrayVec::<_, MOST_OUTPUTS>::from_iter(outputs.iter().map(|output| output.0.address())),
            outputs[0].1,
        );
        let overwrites =
            overwrites.map(|size| (size, Rows { address: addresses[0], len, count: Span::EMPTY }));

        for (writer, &(items, _)) in all.iter().zip(&outputs) {
            call.fused.fusion = Some(&writer.spliced);
            call.fused.slots.clear();
            let context = Context {
                len: Some(len),
                outputs: &addresses,
                overwrites,
                ..writer.spliced.context("expression")
            };
            let rows = writer.program().bind(&mut call, inputs, context)?;
            outputs.iter().try_for_each(|output| {
                Error::check_len("output", output.1, if *is_filtered { len } else { rows.len })
            })?;
            self.check_len("expression", rows.len)?;
            let targets = Targets {
                items,
                count: call.fused.closes_up.unwrap_or(SpanMut::EMPTY),
                numbers: SpanMut::EMPTY,
            };
            // SAFETY: all are from this call. Without a filter each output has an item for each row, and with one a select keeps to it.
            unsafe { writer.enqueue(&mut call, rows, targets)? };
        }
        Ok(())
    }
}

/// Enqueues the evaluation of an `input` to the bytes of its items.
pub(super) fn write_bytes<B: Backend>(
    queue: &Queue<B>,
    input: Computed<'_, B>,
    output: &mut ViewMut<'_, B, u8>,
) -> Result<()> {
    let size = (input.expression.graph().ty.size() as usize).max(1);
    let (len, item) =
        (output.len() / size, Layout::from_size_align(size, size).expect("it is a power of two"));
    let plan = Plan::writing(queue, len, &[input])?;
    queue.with_temp(plan.temp_bytes, |temp| {
        let loan = Loan { len, ..output.__lend_mut(&queue.backend, "output")? };
        plan.write(temp, (&[input], None), |_| Ok([(loan, item)].into_iter().collect()), None)
    })
}

impl<B: Backend> DeviceTransform<B> {
    /// Plans to write an [expression](crate::expr) of this shape to memory, or a tuple of them in one pass. A `bool` becomes a `u8`.
    ///
    /// ```
    /// # use warpfold::{*, expr::col};
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (x, y) = (queue.upload(&[1.0_f32, 2.0])?, queue.upload(&[10.0, 20.0])?);
    /// let axpy = |a: f32| a * col(&x) + col(&y);
    /// let plan = DeviceTransform::evaluate(&queue, 2, &axpy(0.0))?;
    /// let (mut temp, mut output) = (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(2)?);
    ///
    /// plan.run(&mut temp, &axpy(3.0), &mut output)?;
    /// assert_eq!(queue.download(&output)?, [13.0, 26.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn evaluate<E: Expressions<B>>(
        queue: &Queue<B>,
        max_items: usize,
        expressions: E,
    ) -> Result<Evaluate<B, E::Items>> {
        Plan::writing(queue, max_items, &expressions.__computed()).map(Evaluate::new)
    }
}

impl<B: Backend, T> Evaluate<B, T> {
    /// Enqueues the evaluation. Each output is as long as the expressions, and one that has no length takes on that of the output.
    ///
    /// A filter in any of them drops the row from all, which then takes a pass for each. The outputs are closed up as those of a
    /// select are, and may have any one length. Make one of them a [`CountedMut`](crate::CountedMut) to get the count.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        expressions: impl Expressions<B, Items = T>,
        outputs: impl Outputs<B, T>,
    ) -> Result<()> {
        self.plan().write(
            temp,
            (&expressions.__computed(), None),
            |backend| outputs.__lend(backend),
            None,
        )
    }
}

impl<B: Backend, T: Number> Evaluate<B, T> {
    /// Overwrites `items` with the expression that `f` makes of their column. Plan it with that of any column in their place.
    pub fn run_in_place<'a>(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        f: impl FnOnce(Expr<'a, B, T>) -> Expr<'a, B, T>,
    ) -> Result<()> {
        self.overwrite(temp, items, &f(overwritten(items.capacity())))
    }

    fn overwrite(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        expression: &Expr<'_, B, T>,
    ) -> Result<()> {
        let size = Some(type_of::<T>().size());
        self.plan().write(
            temp,
            (&[expression.computed()], size),
            |backend| Outputs::__lend(items, backend),
            None,
        )
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTransform::evaluate`] in one call.
    ///
    /// ```
    /// # use warpfold::{*, expr::{col, index}};
    /// # let queue = Queue::new(Emulator::new())?;
    /// let x = queue.upload(&[5, 9, 2, 7])?;
    /// let (rows, doubled) = queue.evaluate((&index(4), &(col(&x) * 2).filter(col(&x).gt(5))))?;
    /// assert_eq!((queue.download(&rows)?, queue.download(&doubled)?), (vec![1, 3], vec![18, 14]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn evaluate<E: Expressions<B>>(&self, expressions: E) -> Result<E::Buffers> {
        let inputs = expressions.__computed();
        let graphs =
            inputs.iter().map(|input| input.expression.graph().checked().map(|graph| graph.len));
        let capacity = graphs
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .next()
            .ok_or_else(|| super::bind::no_length("expression"))?;
        self.waiting_call()?;
        self.reporting(|queue| {
            let plan = Plan::writing(queue, capacity, &inputs)?;
            let mut buffers = E::__unwritten(queue, capacity)?;
            let mut len = queue.scalar_of(plan.temp_bytes, |temp, count| {
                let outputs = E::__outputs(&mut buffers);
                plan.write(temp, (&inputs, None), |backend| outputs.__lend(backend), Some(count))
            })?;
            if !plan.kernels.is_filtered {
                let lens = inputs.iter().map(|input| {
                    input.expression.len(queue, ("expression", None), Counting::Beside(capacity))
                });
                len = lens.collect::<Result<Vec<_>>>()?.into_iter().fold(capacity as u64, u64::min);
            }
            E::__fitted(queue, buffers, len)
        })
    }

    /// [`Evaluate::run_in_place`] in one call. Safe code cannot lend a buffer to an expression and as its output, so `f` gets its column.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let mut x = queue.upload(&[-1.0, 2.0])?;
    /// queue.evaluate_in_place(&mut x, |x| x.max(0.0))?;
    /// assert_eq!(queue.download(&x)?, [0.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn evaluate_in_place<'a, T: Number>(
        &self,
        items: &mut impl Output<B, T>,
        f: impl FnOnce(Expr<'a, B, T>) -> Expr<'a, B, T>,
    ) -> Result<()> {
        let expression = f(overwritten(self.capacity(items)?));
        self.reporting(|queue| {
            let plan = DeviceTransform::evaluate(queue, items.capacity(), &expression)?;
            queue.finish(plan.temp_storage_bytes(), |temp| plan.overwrite(temp, items, &expression))
        })
    }

    /// Sets all `items` to one `value`. The plan for that is the evaluation of a [`constant`].
    pub fn fill<T: Number>(&self, items: &mut impl Output<B, T>, value: T) -> Result<()> {
        self.evaluate_in_place(items, |_| constant(value))
    }

    /// The numbers from 0 to `len - 1`, each cast to `T`. The plan for that is the evaluation of an [`index`].
    pub fn iota<T: Number>(&self, len: usize) -> Result<Buffer<B, T>> {
        self.evaluate(&index(len).cast::<T>())
    }
}

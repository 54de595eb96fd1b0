//! Sums.

use super::DeviceReduce;
use crate::device::{Entered, Function, code};
use crate::fusion::{Computed, Kernels, Others, Route, Splice, spliced};
use crate::memory::Loan;
use crate::plan::{Plan, plan};
use crate::{Backend, Error, Input, Number, Output, Queue, Result, SumOf, Temp};
use std::marker::PhantomData;
use warpfold_kernels::memory::SpanMut;
use warpfold_kernels::reduce as kernel;
use warpfold_kernels::table::reduce as table;

plan! {
    /// The plan of [`DeviceReduce::sum`].
    Sum<T, S = T> where [T: Number, S: SumOf<T>] has Summing<T, S>
}

/// The kernel of a sum.
#[derive(Clone, Copy)]
pub(crate) enum Summing<T: Number, S: SumOf<T>> {
    Own(Function<table::Sum<T, S>>),
    /// For narrow integers that are computed from wide columns, as when a condition is counted. A lane's vector of those would span
    /// 64 bytes or more of each column, and the warp's loads would not coalesce.
    Widened(Function<table::Sum<u64, u64>>),
}

impl<T: Number, S: SumOf<T>> Kernels for Summing<T, S> {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        match self {
            Self::Own(function) => function.each(splice),
            Self::Widened(function) => function.each(splice),
        }
    }
}

/// The input of [`Summing::Widened`], as its kernel sees it.
struct Wide<'a, B, T>(&'a dyn Input<B, T>);

impl<B: Backend, T> Input<B, u64> for Wide<'_, B, T> {
    fn capacity(&self) -> usize {
        self.0.capacity()
    }

    fn __lend<'a>(&'a self, _: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        Err(Error::in_memory(argument))
    }

    fn __computed(&self) -> Option<Computed<'_, B>> {
        self.0.__computed()
    }
}

impl<B: Backend> DeviceReduce<B> {
    /// Plans to sum items of type `T` into an `S`: `T` itself or its 64-bit kin. Integers wrap, and an
    /// empty input gives 0.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let sum = DeviceReduce::sum::<i32, i64>(&queue, 4)?;
    /// let (mut temp, mut total) = (queue.temp_storage(sum.temp_storage_bytes())?, queue.alloc(1)?);
    ///
    /// sum.run(&mut temp, &queue.upload(&[1 << 30; 4])?, &mut total)?;
    /// assert_eq!(queue.download(&total)?, [1 << 32]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sum<T: Number, S: SumOf<T>>(queue: &Queue<B>, max_items: usize) -> Result<Sum<B, T, S>> {
        let load = |device: &Entered<'_>| {
            device.function(code!(B, table::sum::<T, S>())).map(Summing::Own)
        };
        Plan::new::<T>(queue, max_items, table::Sum::<T, S>::temp_bytes, load).map(Sum::new)
    }
}

impl<B: Backend, T: Number, S: SumOf<T>> Sum<B, T, S> {
    /// The same plan, for runs whose input is an [expression](crate::expr) of the same shape as this one. An input in memory
    /// leaves it as it is.
    pub fn for_input(self, input: &impl Input<B, T>) -> Result<Self> {
        let (operands, plan) = ([("input", input.__computed())], self.plan());
        let is_narrow = const { size_of::<T>() < 4 && size_of::<S>() == 8 };
        let fused = if is_narrow
            && operands[0].1.is_some_and(|input| input.expression.has_wide_column())
        {
            let wide = Plan {
                kernels: Summing::Widened(Function::template(code!(B, table::sum::<u64, u64>()))),
                temp_bytes: table::Sum::<u64, u64>::temp_bytes(
                    plan.queue.device.limits(),
                    plan.max_items as u64,
                ),
                ..plan.clone()
            };
            wide.taking(&operands, |kernels| Route::Spliced(kernels, Others::FirstWidened))?
        } else {
            plan.taking(&operands, spliced)?
        };
        Ok(fused.map_or(self, Self::new))
    }

    /// Enqueues the sum.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, S>,
    ) -> Result<()> {
        let (plan, wide) = (self.plan(), Wide(input));
        // SAFETY: the output is from that call, and has 64 bits where the items are widened.
        unsafe {
            match plan.kernels {
                Summing::Own(function) => plan.run_reduce_by(
                    function,
                    temp,
                    input,
                    kernel::Sum(PhantomData),
                    move |call| Ok((call.scalar("output", output)?, SpanMut::EMPTY)),
                ),
                Summing::Widened(function) => plan.run_reduce_by(
                    function,
                    temp,
                    &wide,
                    kernel::Sum(PhantomData),
                    move |call| {
                        Ok((
                            SpanMut::new(call.scalar("output", output)?.address(), 1),
                            SpanMut::EMPTY,
                        ))
                    },
                ),
            }
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceReduce::sum`] in one call.
    pub fn sum<T: Number, S: SumOf<T>>(&self, input: &impl Input<B, T>) -> Result<S> {
        self.reporting(|queue| {
            let plan = DeviceReduce::sum(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.scalar_of(plan.temp_storage_bytes(), |temp, output| plan.run(temp, input, output))
        })
    }
}

//! Sums.

use super::DeviceReduce;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Input, Number, Output, Queue, Result, SumOf, Temp};
use std::marker::PhantomData;
use warpfold_kernels::reduce as kernel;
use warpfold_kernels::table::reduce as table;

plan! {
    /// The plan of [`DeviceReduce::sum`].
    Sum<T, S = T> where [T: Number, S: SumOf<T>] has Function<table::Sum<T, S>>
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
        Plan::reduce(queue, max_items, code!(B, table::sum::<T, S>())).map(Sum::new)
    }
}

impl<B: Backend, T: Number, S: SumOf<T>> Sum<B, T, S> {
    for_input!(input: T);

    /// Enqueues the sum.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, S>,
    ) -> Result<()> {
        self.plan().run_to_scalar(temp, input, output, kernel::Sum(PhantomData))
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

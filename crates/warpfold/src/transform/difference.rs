//! Each item less the one before it.

use super::DeviceTransform;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Input, Number, Output, Queue, Result, Temp};
use warpfold_kernels::table::transform as table;
use warpfold_kernels::transform::Difference;

plan! {
    /// The plan of [`DeviceTransform::adjacent_difference`].
    AdjacentDifference<T> where [T: Number] has Function<Difference<T>>
}

impl<B: Backend> DeviceTransform<B> {
    /// Plans to write each item less the one before it, and the first as it is. Integers wrap, so an inclusive sum undoes it.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// assert_eq!(queue.download(&queue.adjacent_difference(&queue.upload(&[3, 5, 4])?)?)?, [3, 2, -1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn adjacent_difference<T: Number>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<AdjacentDifference<B, T>> {
        Plan::of::<T>(queue, max_items, |_, _| 0, code!(B, table::difference::<T>()))
            .map(AdjacentDifference::new)
    }
}

impl<B: Backend, T: Number> AdjacentDifference<B, T> {
    for_input!(input: T);

    /// Enqueues the differences. `output` is as long as `input`.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
    ) -> Result<()> {
        let mut call = self.plan().begin(temp)?;
        let input = self.plan().input(&mut call, "input", input)?;
        let output = call.output_of(input.source.len(), "output", output)?;
        let launch = Difference::launch(call.resources().0, input.hole(), output);
        // SAFETY: both are from this call.
        unsafe { call.launch(self.plan().kernels, &launch) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTransform::adjacent_difference`] in one call.
    pub fn adjacent_difference<T: Number>(&self, input: &impl Input<B, T>) -> Result<Buffer<B, T>> {
        self.reporting(|queue| {
            let plan = DeviceTransform::adjacent_difference(queue, queue.capacity(input)?)?
                .for_input(input)?;
            queue.result_of((plan.max_items(), queue.len(("input", input))?), 0, |temp, output| {
                plan.run(temp, input, output)
            })
        })
    }
}

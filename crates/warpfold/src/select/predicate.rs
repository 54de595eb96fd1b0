//! Select by a predicate on the items themselves.

use super::DeviceSelect;
use super::launch::Run;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Compiled, Input, Is, Output, Predicate, Queue, Result, Temp, kind};
use bytemuck::Pod;
use warpfold_kernels::kinds;
use warpfold_kernels::select::{Keys, Passes};

plan! {
    /// The plan of [`DeviceSelect::if`].
    SelectIf<T, P = Is<T>> where [T: Pod, P: Predicate<T>] has Function<kinds::SelectIf<T, P>>
}

impl<B: Backend> DeviceSelect<B> {
    /// Plans to keep the items that pass a predicate: an [`Is`], or one of your own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let select = DeviceSelect::r#if::<i32, _>(&queue, 8)?;
    /// let mut temp = queue.temp_storage(select.temp_storage_bytes())?;
    /// let input = queue.upload(&[0, 2, 3, 9, 5, 2, 81, 8])?;
    /// let (mut output, mut count) = (queue.alloc(8)?, queue.alloc(1)?);
    ///
    /// select.run(&mut temp, &input, &mut output, &mut count, Is::less_than(7))?;
    /// assert_eq!(queue.download(&Counted::new(&output, &count))?, [0, 2, 3, 5, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn r#if<T: Pod, P>(queue: &Queue<B>, max_items: usize) -> Result<SelectIf<B, T, P>>
    where
        P: Predicate<T> + Compiled<kind::SelectIf, T>,
    {
        Plan::select(queue, max_items, code!(B, kind::SelectIf::__images::<T, P>().0))
            .map(SelectIf::new)
    }
}

impl<B: Backend, T: Pod, P: Predicate<T>> SelectIf<B, T, P> {
    for_input!(input: T);

    /// Enqueues the select. `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
        num_selected: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        let mut run =
            Run::new(self.plan(), temp, ("input", input), ("num_selected", num_selected))?;
        let output = run.call.output("output", output)?;
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(Passes(predicate), Keys::<T>(output)) }
    }

    /// Enqueues a select that moves the kept items to the front of `items`. What follows them is left as
    /// it was.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        num_selected: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        let (run, output) = Run::in_place(self.plan(), temp, items, num_selected)?;
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(Passes(predicate), Keys::<T>(output)) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSelect::if`] in one call. The kept items stay on the device.
    pub fn select_if<T: Pod, P>(
        &self,
        input: &impl Input<B, T>,
        predicate: P,
    ) -> Result<Buffer<B, T>>
    where
        P: Predicate<T> + Compiled<kind::SelectIf, T>,
    {
        self.reporting(|queue| {
            let plan = DeviceSelect::r#if(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.selection(plan.max_items(), plan.temp_storage_bytes(), |temp, output, count| {
                plan.run(temp, input, output, count, predicate)
            })
        })
    }
}

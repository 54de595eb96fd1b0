//! Select the indices of the items that pass a predicate.

use super::DeviceSelect;
use super::launch::Run;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::index::check_fits;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Compiled, Index, Input, Is, Output, Predicate, Queue, Result, Temp, kind,
};
use bytemuck::Pod;
use warpfold_kernels::kinds;
use warpfold_kernels::memory::IndexSpanMut;
use warpfold_kernels::select::{Passes, Positions};

/// One kernel writes indices of every type.
type Kernel<T, P> = Function<kinds::SelectIndices<T, P>>;

plan! {
    /// The plan of [`DeviceSelect::indices`].
    SelectIndices<T, P = Is<T>> where [T: Pod, P: Predicate<T>] has Kernel<T, P>
}

plan! {
    /// The plan of [`DeviceSelect::indices_as`].
    SelectIndicesAs<T, I, P = Is<T>> where [T: Pod, P: Predicate<T>] has Kernel<T, P>
}

impl<B: Backend> DeviceSelect<B> {
    /// Plans to list the indices of the items that pass a predicate, like NumPy's `flatnonzero`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let found = queue.select_indices(&queue.upload(&[0_u8, 3, 0, 1])?, Is::not_equal_to(0))?;
    /// assert_eq!(queue.download(&found)?, [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn indices<T: Pod, P>(queue: &Queue<B>, max_items: usize) -> Result<SelectIndices<B, T, P>>
    where
        P: Predicate<T> + Compiled<kind::SelectIndices, T>,
    {
        Plan::select(queue, max_items, code!(B, kind::SelectIndices::__images::<T, P>().0))
            .map(SelectIndices::new)
    }

    /// The same with indices of any [`Index`] type, which must hold them all.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let found: Buffer<_, i32> = queue.select_indices_as(&queue.upload(&[0_u8, 3, 0, 1])?, Is::not_equal_to(0))?;
    /// assert_eq!(queue.download(&found)?, [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn indices_as<T: Pod, I: Index, P>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<SelectIndicesAs<B, T, I, P>>
    where
        P: Predicate<T> + Compiled<kind::SelectIndices, T>,
    {
        check_fits::<I>(max_items)?;
        Plan::select(queue, max_items, code!(B, kind::SelectIndices::__images::<T, P>().0))
            .map(SelectIndicesAs::new)
    }
}

fn run<B: Backend, T: Pod, I: Index, P: Predicate<T>>(
    plan: &Plan<B, Kernel<T, P>>,
    temp: &mut impl Temp<B>,
    input: &impl Input<B, T>,
    indices: &mut impl Output<B, I>,
    num_selected: &mut impl Output<B, u64>,
    predicate: P,
) -> Result<()> {
    let mut run = Run::new(plan, temp, ("input", input), ("num_selected", num_selected))?;
    let indices = IndexSpanMut::new(run.call.output("indices", indices)?);
    // SAFETY: the outputs are from this run.
    unsafe { run.launch(Passes(predicate), Positions(indices)) }
}

impl<B: Backend, T: Pod, P: Predicate<T>> SelectIndices<B, T, P> {
    for_input!(input: T);

    /// Enqueues the select. `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        indices: &mut impl Output<B, u64>,
        num_selected: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        run(self.plan(), temp, input, indices, num_selected, predicate)
    }
}

impl<B: Backend, T: Pod, I: Index, P: Predicate<T>> SelectIndicesAs<B, T, I, P> {
    for_input!(input: T);

    /// Enqueues the select. `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        indices: &mut impl Output<B, I>,
        num_selected: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        run(self.plan(), temp, input, indices, num_selected, predicate)
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSelect::indices`] in one call.
    pub fn select_indices<T: Pod, P>(
        &self,
        input: &impl Input<B, T>,
        predicate: P,
    ) -> Result<Buffer<B, u64>>
    where
        P: Predicate<T> + Compiled<kind::SelectIndices, T>,
    {
        self.select_indices_as(input, predicate)
    }

    /// [`DeviceSelect::indices_as`] in one call.
    pub fn select_indices_as<T: Pod, I: Index, P>(
        &self,
        input: &impl Input<B, T>,
        predicate: P,
    ) -> Result<Buffer<B, I>>
    where
        P: Predicate<T> + Compiled<kind::SelectIndices, T>,
    {
        self.reporting(|queue| {
            let plan = DeviceSelect::indices_as(queue, queue.capacity(input)?)?.for_input(input)?;
            let bytes = plan.temp_storage_bytes();
            // Indices can be eight times the size of the input, so a first pass only counts them.
            let count = queue.scalar_of(bytes, |temp, count| {
                plan.run(temp, input, &mut queue.unwritten(0)?, count, predicate)
            })?;
            queue.selection(count as usize, bytes, |temp, output, count| {
                plan.run(temp, input, output, count, predicate)
            })
        })
    }
}

//! Items to the places that their indices name.

use super::{Combiner, DeviceTransform, Indexed};
use crate::device::code;
use crate::fusion::{for_input, spliced};
use crate::plan::{Plan, plan};
use crate::{Backend, Error, Index, Input, Number, Output, Queue, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::memory::{self, SpanMut};
use warpfold_kernels::table::transform as table;
use warpfold_kernels::tile::Counted;
use warpfold_kernels::transform::{self as kernel, Combine};

/// The most places for which a plan elects winners. It keeps the size of their storage far from overflow.
const MOST_PLACES: usize = 1 << 40;

plan! {
    /// The plan of [`DeviceTransform::scatter`] and [`DeviceTransform::scatter_unique`].
    Scatter<T, I = u32> where [T: Pod, I: Index] has Indexed<kernel::Scatter<I::__Unsigned>>
}

plan! {
    /// The plan of [`DeviceTransform::scatter_reduce`].
    ScatterReduce<T, I, R> where [T: Number, I: Index, R: Combiner<T>] has Indexed<Combine<I::__Unsigned, T, R>>
}

impl<B: Backend> DeviceTransform<B> {
    /// Plans to write `values[i]` to `output[indices[i]]`, where the output has at most `max_places` items. Its other places are left alone.
    ///
    /// Of values with the same index, any one lands, whole. An item is any `Pod` type. Unless it is one word of up to 8 bytes, that
    /// takes 8 bytes of temp storage for each place, and a pass over the indices before.
    ///
    /// ```
    /// # use warpfold::{*, expr::index};
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (order, mut inverse) = (queue.upload(&[2, 0, 1])?, queue.alloc(3)?);
    /// queue.scatter(&index(3), &order, &mut inverse)?;
    /// assert_eq!(queue.download(&inverse)?, [1, 2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn scatter<T: Pod, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
        max_places: usize,
    ) -> Result<Scatter<B, T, I>> {
        if max_places > MOST_PLACES {
            return Err(Error::invalid("max_places", max_places, format!("at most {MOST_PLACES}")));
        }
        let is_word = size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8;
        let bytes = if is_word {
            0
        } else {
            memory::Temp::bytes(|temp| temp.scratch::<u64>(max_places as u64))
        };
        Self::scattering(queue, max_items, (max_places, bytes))
    }

    /// The same for indices that are all different, which needs neither. If two are the same, that item may be a mix of both.
    pub fn scatter_unique<T: Pod, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<Scatter<B, T, I>> {
        Self::scattering(queue, max_items, (usize::MAX, 0))
    }

    fn scattering<T: Pod, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
        sizes: (usize, usize),
    ) -> Result<Scatter<B, T, I>> {
        Plan::indexed::<T>(
            queue,
            (max_items, 1),
            sizes,
            code!(B, table::scatter::<I::__Unsigned>()),
        )
        .map(Scatter::new)
    }

    /// Plans to combine `values[i]` into `output[indices[i]]`, with [`Plus`](crate::Plus) or an [`Extreme`](crate::Extreme). The order
    /// varies, so a sum of floats may differ in its last bits from run to run.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let mut totals = queue.alloc(3)?;
    /// queue.scatter_reduce(&queue.upload(&[5, 6, 7, 8])?, &queue.upload(&[2, 0, 2, 2])?, &mut totals, Plus)?;
    /// assert_eq!(queue.download(&totals)?, [6, 0, 20]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn scatter_reduce<T: Number, I: Index, R: Combiner<T>>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<ScatterReduce<B, T, I, R>> {
        Plan::indexed::<T>(
            queue,
            (max_items, 1),
            (0, 0),
            code!(B, table::combine::<I::__Unsigned, T, R>()),
        )
        .map(ScatterReduce::new)
    }
}

impl<B: Backend, T: Pod, I: Index> Scatter<B, T, I> {
    for_input!(values: T, indices: I; [indices, values] spliced);

    /// Enqueues the scatter. There are as many `values` as `indices`.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        values: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
    ) -> Result<()> {
        let (plan, mut call) = (self.plan(), self.plan().begin(temp)?.with_second(values));
        let (indices, len) = plan.indices(&mut call, indices)?;
        let (values, output) = (
            call.parallel(1, ("values", values), ("indices", len))?,
            call.output("output", output)?,
        );
        if output.len() > plan.kernels.size as u64 {
            return Err(Error::TooManyItems {
                argument: "output",
                len: output.len() as usize,
                max_items: plan.kernels.size,
            });
        }
        let (limits, temp) = call.resources();
        let winners =
            if plan.temp_bytes == 0 { SpanMut::EMPTY } else { temp.scratch(output.len()) };
        let values =
            (Counted { source: values.source.cast(), count: values.count }, size_of::<T>() as u64);
        let launches = kernel::Scatter::launches(limits, values, indices, (output.cast(), winners));
        // SAFETY: all are from this call.
        unsafe { call.launch_all(plan.kernels.function, launches) }
    }
}

impl<B: Backend, T: Number, I: Index, R: Combiner<T>> ScatterReduce<B, T, I, R> {
    for_input!(values: T, indices: I; [indices, values] spliced);

    /// Enqueues the scatter. There are as many `values` as `indices`, and what `output` holds takes part.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        values: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
        reducer: R,
    ) -> Result<()> {
        let (plan, mut call) = (self.plan(), self.plan().begin(temp)?.with_second(values));
        let (indices, len) = plan.indices(&mut call, indices)?;
        let (values, output) = (
            call.parallel(1, ("values", values), ("indices", len))?,
            call.output("output", output)?,
        );
        let launch =
            Combine::launch(call.resources().0, (values.hole(), indices), (output, reducer));
        // SAFETY: all are from this call.
        unsafe { call.launch(plan.kernels.function, &launch) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTransform::scatter`] in one call.
    pub fn scatter<T: Pod, I: Index>(
        &self,
        values: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
    ) -> Result<()> {
        self.reporting(|queue| {
            let plan =
                DeviceTransform::scatter(queue, queue.capacity(indices)?, output.capacity())?
                    .for_inputs(values, indices)?;
            queue.finish(plan.temp_storage_bytes(), |temp| plan.run(temp, values, indices, output))
        })
    }

    /// [`DeviceTransform::scatter_unique`] in one call.
    pub fn scatter_unique<T: Pod, I: Index>(
        &self,
        values: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
    ) -> Result<()> {
        self.reporting(|queue| {
            let plan = DeviceTransform::scatter_unique(queue, queue.capacity(indices)?)?
                .for_inputs(values, indices)?;
            queue.finish(0, |temp| plan.run(temp, values, indices, output))
        })
    }

    /// [`DeviceTransform::scatter_reduce`] in one call.
    pub fn scatter_reduce<T: Number, I: Index, R: Combiner<T>>(
        &self,
        values: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
        reducer: R,
    ) -> Result<()> {
        self.reporting(|queue| {
            let plan = DeviceTransform::scatter_reduce(queue, queue.capacity(indices)?)?
                .for_inputs(values, indices)?;
            queue.finish(0, |temp| plan.run(temp, values, indices, output, reducer))
        })
    }
}

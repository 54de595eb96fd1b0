//! Reductions of segments that take a function.

use super::fold::{Folder, codes};
use super::{DeviceSegmentedReduce, Segments};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Compiled, Index, Input, Is, Output, Predicate, Queue, Reducer, Result, Temp,
    Transform, kind,
};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::ops::Unchanged;
use warpfold_kernels::reduce::{Count, Custom};

plan! {
    /// The plan of [`DeviceSegmentedReduce::reduce`].
    SegmentedReduce<T, R> where [T: Pod, R: Reducer<T>] has Folder<Custom<T, Unchanged, R>>
}

plan! {
    /// The plan of [`DeviceSegmentedReduce::transform_reduce`].
    SegmentedTransformReduce<T, X, R> where [T: Pod, X: Transform<T>, R: Reducer<X::Output>] has Folder<Custom<T, X, R>>
}

plan! {
    /// The plan of [`DeviceSegmentedReduce::count_if`].
    SegmentedCountIf<T, I = u32, P = Is<T>> where [T: Pod, I: Index, P: Predicate<T>] has Folder<Count<T, P>>
}

impl<B: Backend> DeviceSegmentedReduce<B> {
    /// Plans to [`reduce`](crate::DeviceReduce::reduce) each segment. Each begins with the initial value.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let least = queue.segmented_reduce(&queue.upload(&[8, 6, 3, 7])?, Segments::rows(2), Extreme::min(), 5)?;
    /// assert_eq!(queue.download(&least)?, [5, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reduce<T: Pod, R>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedReduce<B, T, R>>
    where
        R: Reducer<T> + Compiled<kind::SegmentedReduce, T>,
    {
        let codes = codes!(kind::SegmentedReduce::__images::<T, R>());
        Plan::segmented(queue, (max_items, max_segments), codes).map(SegmentedReduce::new)
    }

    /// Plans to [`transform_reduce`](crate::DeviceReduce::transform_reduce) each segment.
    ///
    /// ```
    /// # use warpfold::*;
    /// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    /// #[repr(C)]
    /// struct Square;
    ///
    /// impl Transform<f32> for Square {
    ///     type Output = f32;
    ///     fn apply(&self, item: f32) -> f32 {
    ///         item * item
    ///     }
    /// }
    ///
    /// warpfold::kernels! { SegmentedTransformReduce(f32, Square, Plus); }
    ///
    /// # let queue = Queue::new(Emulator::new())?;
    /// let vectors = queue.upload(&[3.0, 4.0, 5.0, 12.0])?;
    /// let squared_norms = queue.segmented_transform_reduce(&vectors, Segments::rows(2), Square, Plus, 0.0)?;
    /// assert_eq!(queue.download(&squared_norms)?, [25.0, 169.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn transform_reduce<T: Pod, X, R>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedTransformReduce<B, T, X, R>>
    where
        X: Transform<T> + Compiled<kind::SegmentedTransformReduce, T, R>,
        R: Reducer<X::Output>,
    {
        let codes = codes!(kind::SegmentedTransformReduce::__images::<T, X, R>());
        Plan::segmented(queue, (max_items, max_segments), codes).map(SegmentedTransformReduce::new)
    }

    /// Plans to count the items of each segment that pass a predicate.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let rows = queue.upload(&[0, 7, 0, 1, 2, 3])?;
    /// let counts: Buffer<_, u32> = queue.segmented_count_if(&rows, Segments::rows(3), Is::not_equal_to(0))?;
    /// assert_eq!(queue.download(&counts)?, [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn count_if<T: Pod, I: Index, P>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedCountIf<B, T, I, P>>
    where
        P: Predicate<T> + Compiled<kind::SegmentedCountIf, T>,
    {
        let codes = codes!(kind::SegmentedCountIf::__images::<T, P>());
        Plan::segmented(queue, (max_items, max_segments), codes).map(SegmentedCountIf::new)
    }
}

impl<B: Backend, T: Pod, R: Reducer<T>> SegmentedReduce<B, T, R> {
    for_input!(input: T);

    /// Enqueues the reduction.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        output: &mut impl Output<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<()> {
        self.plan().run_to_one(
            temp,
            (input, segments),
            output,
            Custom { initial, is_partial: false, transform: Unchanged, reducer },
        )
    }
}

impl<B: Backend, T: Pod, X: Transform<T>, R: Reducer<X::Output>>
    SegmentedTransformReduce<B, T, X, R>
{
    for_input!(input: T);

    /// Enqueues the reduction.
    #[expect(clippy::too_many_arguments)]
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        output: &mut impl Output<B, X::Output>,
        transform: X,
        reducer: R,
        initial: X::Output,
    ) -> Result<()> {
        self.plan().run_to_one(
            temp,
            (input, segments),
            output,
            Custom { initial, is_partial: false, transform, reducer },
        )
    }
}

impl<B: Backend, T: Pod, I: Index, P: Predicate<T>> SegmentedCountIf<B, T, I, P> {
    for_input!(input: T);

    /// Enqueues the count. An `I` must hold the width of rows, or else the length of the input.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        output: &mut impl Output<B, I>,
        predicate: P,
    ) -> Result<()> {
        self.plan().run_to_indices(
            temp,
            (input, segments),
            (("output", output), None),
            Count(predicate, PhantomData),
        )
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSegmentedReduce::reduce`] in one call.
    pub fn segmented_reduce<T: Pod, R>(
        &self,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        reducer: R,
        initial: T,
    ) -> Result<Buffer<B, T>>
    where
        R: Reducer<T> + Compiled<kind::SegmentedReduce, T>,
    {
        self.of_segments((input, segments), |queue, (max_items, max_segments), lengths| {
            let plan =
                DeviceSegmentedReduce::reduce(queue, max_items, max_segments)?.for_input(input)?;
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, input, segments, output, reducer, initial)
            })
        })
    }

    /// [`DeviceSegmentedReduce::transform_reduce`] in one call.
    pub fn segmented_transform_reduce<T: Pod, X, R>(
        &self,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        transform: X,
        reducer: R,
        initial: X::Output,
    ) -> Result<Buffer<B, X::Output>>
    where
        X: Transform<T> + Compiled<kind::SegmentedTransformReduce, T, R>,
        R: Reducer<X::Output>,
    {
        self.of_segments((input, segments), |queue, (max_items, max_segments), lengths| {
            let plan = DeviceSegmentedReduce::transform_reduce(queue, max_items, max_segments)?
                .for_input(input)?;
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, input, segments, output, transform, reducer, initial)
            })
        })
    }

    /// [`DeviceSegmentedReduce::count_if`] in one call.
    pub fn segmented_count_if<T: Pod, I: Index, P>(
        &self,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        predicate: P,
    ) -> Result<Buffer<B, I>>
    where
        P: Predicate<T> + Compiled<kind::SegmentedCountIf, T>,
    {
        self.of_segments((input, segments), |queue, (max_items, max_segments), lengths| {
            let plan = DeviceSegmentedReduce::count_if(queue, max_items, max_segments)?
                .for_input(input)?;
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, input, segments, output, predicate)
            })
        })
    }
}

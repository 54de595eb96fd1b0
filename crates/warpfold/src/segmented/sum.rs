//! Sums of segments.

use super::fold::{Folder, codes};
use super::{DeviceSegmentedReduce, Segments};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Index, Input, Number, Output, Queue, Result, SumOf, Temp};
use std::marker::PhantomData;
use warpfold_kernels::reduce::Sum;
use warpfold_kernels::table::segmented as table;

plan! {
    /// The plan of [`DeviceSegmentedReduce::sum`].
    SegmentedSum<T, S = T> where [T: Number, S: SumOf<T>] has Folder<Sum<T, S>>
}

impl<B: Backend> DeviceSegmentedReduce<B> {
    /// Plans the [`sum`](crate::DeviceReduce::sum) of each segment.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceSegmentedReduce::sum::<i32, i64>(&queue, 1000, 100)?;
    /// let (mut temp, mut sums) = (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(5)?);
    ///
    /// let (items, offsets) = (queue.upload(&[3, 4, 5])?, queue.upload(&[0, 0, 2, 2, 3, 3])?);
    /// plan.run(&mut temp, &items, Segments::offsets(&offsets), &mut sums)?;
    /// assert_eq!(queue.download(&sums)?, [0, 7, 0, 5, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sum<T: Number, S: SumOf<T>>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedSum<B, T, S>> {
        Plan::segmented(queue, (max_items, max_segments), codes!(table::sum::<T, S>()))
            .map(SegmentedSum::new)
    }
}

impl<B: Backend, T: Number, S: SumOf<T>> SegmentedSum<B, T, S> {
    for_input!(input: T);

    /// Enqueues the sums.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        output: &mut impl Output<B, S>,
    ) -> Result<()> {
        self.plan().run_to_one(temp, (input, segments), output, Sum(PhantomData))
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSegmentedReduce::sum`] in one call.
    pub fn segmented_sum<T: Number, S: SumOf<T>>(
        &self,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
    ) -> Result<Buffer<B, S>> {
        self.of_segments((input, segments), |queue, (max_items, max_segments), lengths| {
            let plan =
                DeviceSegmentedReduce::sum(queue, max_items, max_segments)?.for_input(input)?;
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, input, segments, output)
            })
        })
    }
}

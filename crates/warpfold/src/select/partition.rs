//! A select that keeps the rejected items too.

use super::launch::Run;
use super::moving::{self, Moving};
use crate::device::{Function, code};
use crate::fusion::{for_input, spliced};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Compiled, Input, Is, Output, Predicate, Queue, Result, Temp, kind};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::kinds;
use warpfold_kernels::select::{Keys, Passes, Values};

type Kernel<T, F, P> = Moving<F, T, Passes<P>, Values<T, true>>;

/// Makes the plans that put the selected items first, in order, and the others after them in reverse order; and the plan
/// that [makes three parts](Self::three_way).
///
/// The output is as long as the input. Of a [`Counted`](crate::Counted) input, only the counted items are
/// partitioned, into the front of the output.
#[derive(Debug)]
pub struct DevicePartition<B>(PhantomData<B>);

plan! {
    /// The plan of [`DevicePartition::if`].
    PartitionIf<T, P = Is<T>> where [T: Pod, P: Predicate<T>] has Function<kinds::PartitionIf<T, P>>
}

plan! {
    /// The plan of [`DevicePartition::flagged`].
    PartitionFlagged<T> where [T: Pod] has Kernel<T, u8, Is<u8>>
}

plan! {
    /// The plan of [`DevicePartition::flagged_if`].
    PartitionFlaggedIf<T, F, P = Is<F>> where [T: Pod, F: Pod, P: Predicate<F>] has Kernel<T, F, P>
}

impl<B: Backend> DevicePartition<B> {
    /// Plans to partition by a predicate.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (parts, selected) = queue.partition_if(&queue.upload(&[1, 9, 2, 8])?, Is::less_than(5))?;
    /// assert_eq!((queue.download(&parts)?, selected), (vec![1, 2, 8, 9], 2));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn r#if<T: Pod, P>(queue: &Queue<B>, max_items: usize) -> Result<PartitionIf<B, T, P>>
    where
        P: Predicate<T> + Compiled<kind::PartitionIf, T>,
    {
        Plan::select(queue, max_items, code!(B, kind::PartitionIf::__images::<T, P>().0))
            .map(PartitionIf::new)
    }

    /// Plans to partition by flags, which are bytes that select when not zero. An item is any `Pod` type of
    /// up to 512 bytes.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let input = queue.upload(&[1, 2, 3, 4, 5, 6, 7, 8])?;
    /// let (parts, selected) = queue.partition_flagged(&input, &queue.upload(&[1, 0, 0, 1, 0, 1, 1, 0])?)?;
    /// assert_eq!((queue.download(&parts)?, selected), (vec![1, 4, 6, 7, 8, 5, 3, 2], 4));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn flagged<T: Pod>(queue: &Queue<B>, max_items: usize) -> Result<PartitionFlagged<B, T>> {
        Self::flagged_if::<T, u8, Is<u8>>(queue, max_items)
            .map(|general| PartitionFlagged::new(general.plan().clone()))
    }

    /// Plans to partition by whether each item's flag passes a predicate. The types are as for
    /// [`DeviceSelect::flagged_if`](crate::DeviceSelect::flagged_if).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (ids, scores) = (queue.upload(&[10, 11, 12, 13])?, queue.upload(&[0.9, 0.1, 0.7, 0.2])?);
    /// let (parts, selected) = queue.partition_flagged_if(&ids, &scores, Is::greater_than(0.5))?;
    /// assert_eq!((queue.download(&parts)?, selected), (vec![10, 12, 13, 11], 2));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn flagged_if<T: Pod, F: Pod, P>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<PartitionFlaggedIf<B, T, F, P>>
    where
        P: Predicate<F> + Compiled<kind::PartitionFlaggedIf, T, F>,
    {
        let code = const {
            // SAFETY: the promise of `Compiled`.
            unsafe {
                moving::code::<B, F, T, Passes<P>, Values<T, true>>(
                    P::__IMAGES[0],
                    P::__MOVES_RECORDS,
                )
            }
        };
        moving::plan::<B, F, T, Passes<P>, Values<T, true>>(queue, max_items, code)
            .map(PartitionFlaggedIf::new)
    }
}

impl<B: Backend, T: Pod, P: Predicate<T>> PartitionIf<B, T, P> {
    for_input!(input: T);

    /// Enqueues the partition. `output` is as long as `input`, and `num_selected` is one item.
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
        let output = run.whole_output(output)?;
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(Passes(predicate), Keys::<T, true>(output)) }
    }
}

impl<B: Backend, T: Pod> PartitionFlagged<B, T> {
    for_input!(input: T, flags: u8; [flags, input] spliced);

    /// Enqueues the partition. `flags` and `output` are as long as `input`, and `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        flags: &impl Input<B, u8>,
        output: &mut impl Output<B, T>,
        num_selected: &mut impl Output<B, u64>,
    ) -> Result<()> {
        self.plan().run_partition(temp, (input, flags), (output, num_selected), Is::not_equal_to(0))
    }
}

impl<B: Backend, T: Pod, F: Pod, P: Predicate<F>> PartitionFlaggedIf<B, T, F, P> {
    for_input!(input: T, flags: F; [flags, input] spliced);

    /// Enqueues the partition. `flags` and `output` are as long as `input`, and `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        flags: &impl Input<B, F>,
        output: &mut impl Output<B, T>,
        num_selected: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        self.plan().run_partition(temp, (input, flags), (output, num_selected), predicate)
    }
}

impl<B: Backend, T: Pod, F: Pod, P: Predicate<F>> Plan<B, Kernel<T, F, P>> {
    fn run_partition(
        &self,
        temp: &mut impl Temp<B>,
        (input, flags): (&impl Input<B, T>, &impl Input<B, F>),
        (output, count): (&mut impl Output<B, T>, &mut impl Output<B, u64>),
        predicate: P,
    ) -> Result<()> {
        let mut run = Run::new(self, temp, ("flags", flags), ("num_selected", count))?
            .with_values(("input", input))?;
        let output = run.whole_output(output)?;
        // SAFETY: the outputs are from this run.
        unsafe { moving::launch(run, Passes(predicate), Values::<T, true>(output)) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DevicePartition::if`] in one call: all the items, and how many were selected.
    pub fn partition_if<T: Pod, P>(
        &self,
        input: &impl Input<B, T>,
        predicate: P,
    ) -> Result<(Buffer<B, T>, usize)>
    where
        P: Predicate<T> + Compiled<kind::PartitionIf, T>,
    {
        self.reporting(|queue| {
            let plan = DevicePartition::r#if(queue, queue.capacity(input)?)?.for_input(input)?;
            let (output, count) = queue.output_and_count(
                plan.max_items(),
                plan.temp_storage_bytes(),
                |temp, output, count| plan.run(temp, input, output, count, predicate),
            )?;
            Ok((queue.fitted(output, queue.len(("input", input))?)?, count as usize))
        })
    }

    /// [`DevicePartition::flagged`] in one call: all the items, and how many were selected.
    pub fn partition_flagged<T: Pod>(
        &self,
        input: &impl Input<B, T>,
        flags: &impl Input<B, u8>,
    ) -> Result<(Buffer<B, T>, usize)> {
        self.partition_flagged_if(input, flags, Is::not_equal_to(0))
    }

    /// [`DevicePartition::flagged_if`] in one call: all the items, and how many were selected.
    pub fn partition_flagged_if<T: Pod, F: Pod, P>(
        &self,
        input: &impl Input<B, T>,
        flags: &impl Input<B, F>,
        predicate: P,
    ) -> Result<(Buffer<B, T>, usize)>
    where
        P: Predicate<F> + Compiled<kind::PartitionFlaggedIf, T, F>,
    {
        self.reporting(|queue| {
            let plan = DevicePartition::flagged_if(queue, queue.capacity(flags)?)?
                .for_inputs(input, flags)?;
            let (output, count) = queue.output_and_count(
                plan.max_items(),
                plan.temp_storage_bytes(),
                |temp, output, count| plan.run(temp, input, flags, output, count, predicate),
            )?;
            Ok((
                queue.fitted(output, queue.common_len(("flags", flags), ("input", input))?)?,
                count as usize,
            ))
        })
    }
}

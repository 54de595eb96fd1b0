//! A partition by two predicates.

use super::DevicePartition;
use super::launch::Run;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Compiled, Input, Is, Output, Predicate, Queue, Result, Temp, kind};
use bytemuck::Pod;
use warpfold_kernels::kinds;
use warpfold_kernels::select::{Passes, ThreeWays};

plan! {
    /// The plan of [`DevicePartition::three_way`].
    PartitionThreeWay<T, P = Is<T>, Q = P> where [T: Pod, P: Predicate<T>, Q: Predicate<T>] has Function<kinds::PartitionThreeWay<T, P, Q>>
}

impl<B: Backend> DevicePartition<B> {
    /// Plans to make three parts, each in input order and in an output of its own: the items that pass the first predicate, the
    /// others that pass the second, and the rest.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let input = queue.upload(&[5, 1, 9, 3, 7, 2])?;
    /// let [low, middle, high] = queue.partition_three_way(&input, Is::less_than(3), Is::less_than(6))?;
    /// assert_eq!([queue.download(&low)?, queue.download(&middle)?, queue.download(&high)?], [[1, 2], [5, 3], [9, 7]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn three_way<T: Pod, P, Q>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<PartitionThreeWay<B, T, P, Q>>
    where
        P: Predicate<T> + Compiled<kind::PartitionThreeWay, T, Q>,
        Q: Predicate<T>,
    {
        Plan::select(queue, max_items, code!(B, kind::PartitionThreeWay::__images::<T, P, Q>().0))
            .map(PartitionThreeWay::new)
    }
}

impl<B: Backend, T: Pod, P: Predicate<T>, Q: Predicate<T>> PartitionThreeWay<B, T, P, Q> {
    for_input!(input: T);

    /// Enqueues the partition. `counts` is three items, and gets the full length of each part, also where its output is too short.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        outputs: [&mut impl Output<B, T>; 3],
        counts: &mut impl Output<B, u64>,
        first: P,
        second: Q,
    ) -> Result<()> {
        let (mut run, [a, b, c]) =
            (Run::counting(self.plan(), temp, ("input", input), (("counts", counts), 3))?, outputs);
        let outputs = [
            run.call.output("outputs[0]", a)?,
            run.call.output("outputs[1]", b)?,
            run.call.output("outputs[2]", c)?,
        ];
        let sink = ThreeWays { outputs, counts: run.count.part(1, 2), second };
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(Passes(first), sink) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DevicePartition::three_way`] in one call.
    pub fn partition_three_way<T: Pod, P, Q>(
        &self,
        input: &impl Input<B, T>,
        first: P,
        second: Q,
    ) -> Result<[Buffer<B, T>; 3]>
    where
        P: Predicate<T> + Compiled<kind::PartitionThreeWay, T, Q>,
        Q: Predicate<T>,
    {
        self.reporting(|queue| {
            let plan =
                DevicePartition::three_way(queue, queue.capacity(input)?)?.for_input(input)?;
            let part = || queue.unwritten(plan.max_items());
            let mut parts = [part()?, part()?, part()?];
            let counts: [u64; 3] = queue.scalar_of(plan.temp_storage_bytes(), |temp, counts| {
                plan.run(
                    temp,
                    input,
                    parts.each_mut(),
                    &mut counts.view_mut().cast::<u64>()?,
                    first,
                    second,
                )
            })?;
            let [a, b, c] = parts;
            Ok([
                queue.fitted(a, counts[0])?,
                queue.fitted(b, counts[1])?,
                queue.fitted(c, counts[2])?,
            ])
        })
    }
}

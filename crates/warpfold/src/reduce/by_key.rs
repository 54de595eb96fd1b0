//! One reduction for each run of equal keys.

use super::DeviceReduce;
use crate::device::{Function, code};
use crate::plan::{Plan, plan};
use crate::select::launch::Run;
use crate::{Backend, Buffer, Compiled, Input, Key, Output, Queue, Reducer, Result, Temp, kind};
use bytemuck::Pod;
use warpfold_kernels::kinds;
use warpfold_kernels::select::{FirstOfRun, Totals, WithKeys};

plan! {
    /// The plan of [`DeviceReduce::reduce_by_key`].
    ReduceByKey<K, V, R> where [K: Key, V: Pod, R: Reducer<V>] has Function<kinds::ReduceByKey<K, V, R>>
}

impl<B: Backend> DeviceReduce<B> {
    /// Plans to combine, in order, the values of each run of keys that compare `==`. The operator is
    /// [`Plus`](crate::Plus), an [`Extreme`](crate::Extreme) or one of your own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let keys = queue.upload(&[0, 2, 2, 9, 5, 5, 5, 8])?;
    /// let values = queue.upload(&[0, 7, 1, 6, 2, 5, 3, 4])?;
    /// let (keys, least) = queue.reduce_by_key(&keys, &values, Extreme::min())?;
    /// assert_eq!(queue.download(&keys)?, [0, 2, 9, 5, 8]);
    /// assert_eq!(queue.download(&least)?, [0, 1, 6, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reduce_by_key<K: Key, V: Pod, R>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<ReduceByKey<B, K, V, R>>
    where
        R: Reducer<V> + Compiled<kind::ReduceByKey, K, V>,
    {
        Plan::select(queue, max_items, code!(B, kind::ReduceByKey::__images::<K, V, R>().0))
            .map(ReduceByKey::new)
    }
}

impl<B: Backend, K: Key, V: Pod, R: Reducer<V>> ReduceByKey<B, K, V, R> {
    /// Enqueues the reduction, which writes the first key and the total of each run. `values` is as long as
    /// `keys`, and `num_runs` is one item. An output that is too short is filled.
    #[expect(clippy::too_many_arguments, reason = "these are CUB's, in its order")]
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output_keys: &mut impl Output<B, K>,
        totals: &mut impl Output<B, V>,
        num_runs: &mut impl Output<B, u64>,
        reducer: R,
    ) -> Result<()> {
        let mut run = Run::new(self.plan(), temp, ("keys", keys), ("num_runs", num_runs))?
            .with_values(("values", values))?;
        let (output_keys, output) =
            (run.call.output("output_keys", output_keys)?, run.call.output("totals", totals)?);
        let sink = WithKeys(output_keys, Totals { output, reducer });
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(FirstOfRun::of::<K>(), sink) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceReduce::reduce_by_key`] in one call: the first key and the total of each run.
    pub fn reduce_by_key<K: Key, V: Pod, R>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        reducer: R,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)>
    where
        R: Reducer<V> + Compiled<kind::ReduceByKey, K, V>,
    {
        let plan = DeviceReduce::reduce_by_key(self, self.capacity(keys)?)?;
        self.selection_by_key(
            plan.max_items(),
            plan.temp_storage_bytes(),
            |temp, output, totals, count| {
                plan.run(temp, keys, values, output, totals, count, reducer)
            },
        )
    }
}

//! One reduction for each run of equal keys.

use super::DeviceReduce;
use crate::device::{Function, code};
use crate::fusion::{for_input, spliced};
use crate::plan::{Plan, plan};
use crate::select::launch::Run;
use crate::{
    Backend, Buffer, Compiled, Input, Key, Number, Output, Queue, Reducer, Result, SumOf, Temp,
    Transform, kind,
};
use bytemuck::{Pod, Zeroable};
use warpfold_kernels::kinds;
use warpfold_kernels::select::{FirstOfRun, Select, Totals, WithKeys};
use warpfold_kernels::tile::Hole;

plan! {
    /// The plan of [`DeviceReduce::reduce_by_key`].
    ReduceByKey<K, V, R> where [K: Key, V: Pod, R: Reducer<V>] has Function<kinds::ReduceByKey<K, V, R>>
}

plan! {
    /// The plan of [`DeviceReduce::sum_by_key`].
    SumByKey<K, V, S = V> where [K: Key, V: Number, S: SumOf<V>] has Function<kinds::SumByKey<K, V, S>>
}

impl<B: Backend> DeviceReduce<B> {
    /// Plans to sum the values of each run of keys that compare `==`, into their own type or
    /// [`Number::Wide`], as [`sum`](Self::sum) does.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, values) = (queue.upload(&[7, 7, 3])?, queue.upload(&[200_u8, 100, 9])?);
    /// let (keys, sums) = queue.sum_by_key::<_, _, u64>(&keys, &values)?;
    /// assert_eq!((queue.download(&keys)?, queue.download(&sums)?), (vec![7, 3], vec![300, 9]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sum_by_key<K, V: Number, S: SumOf<V>>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<SumByKey<B, K, V, S>>
    where
        K: Key + Compiled<kind::SumByKey, V, S>,
    {
        Plan::select(queue, max_items, code!(B, kind::SumByKey::__images::<K, V, S>().0))
            .map(SumByKey::new)
    }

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
    for_input!(keys: K, values: V; [keys, values] spliced);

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
        self.plan().run_by_key(temp, (keys, values), (output_keys, totals, num_runs), reducer)
    }
}

impl<B: Backend, K: Key, V: Number, S: SumOf<V>> SumByKey<B, K, V, S> {
    for_input!(keys: K, values: V; [keys, values] spliced);

    /// Enqueues the sums, as [`ReduceByKey::run`] does.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output_keys: &mut impl Output<B, K>,
        totals: &mut impl Output<B, S>,
        num_runs: &mut impl Output<B, u64>,
    ) -> Result<()> {
        self.plan().run_by_key(
            temp,
            (keys, values),
            (output_keys, totals, num_runs),
            Zeroable::zeroed(),
        )
    }
}

type Kernel<K, V, T, R, X> = Select<Hole<K>, Hole<V, 1>, FirstOfRun, WithKeys<K, Totals<T, R, X>>>;

impl<B: Backend, K: Key, V: Pod, T: Pod, R: Reducer<T>, X: Transform<V, Output = T>>
    Plan<B, Function<Kernel<K, V, T, R, X>>>
{
    /// No built-in transform has state.
    fn run_by_key(
        &self,
        temp: &mut impl Temp<B>,
        (keys, values): (&impl Input<B, K>, &impl Input<B, V>),
        (output_keys, totals, num_runs): (
            &mut impl Output<B, K>,
            &mut impl Output<B, T>,
            &mut impl Output<B, u64>,
        ),
        reducer: R,
    ) -> Result<()> {
        let mut run = Run::new(self, temp, ("keys", keys), ("num_runs", num_runs))?
            .with_values(("values", values))?;
        let (output_keys, output) =
            (run.call.output("output_keys", output_keys)?, run.call.output("totals", totals)?);
        let sink = WithKeys(output_keys, Totals { output, transform: X::zeroed(), reducer });
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(FirstOfRun::of::<K>(), sink) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceReduce::sum_by_key`] in one call: the first key and the sum of each run.
    pub fn sum_by_key<K, V: Number, S: SumOf<V>>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
    ) -> Result<(Buffer<B, K>, Buffer<B, S>)>
    where
        K: Key + Compiled<kind::SumByKey, V, S>,
    {
        self.reporting(|queue| {
            let plan =
                DeviceReduce::sum_by_key(queue, queue.capacity(keys)?)?.for_inputs(keys, values)?;
            queue.selection_by_key(
                plan.max_items(),
                plan.temp_storage_bytes(),
                |temp, output, totals, count| plan.run(temp, keys, values, output, totals, count),
            )
        })
    }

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
        self.reporting(|queue| {
            let plan = DeviceReduce::reduce_by_key(queue, queue.capacity(keys)?)?
                .for_inputs(keys, values)?;
            queue.selection_by_key(
                plan.max_items(),
                plan.temp_storage_bytes(),
                |temp, output, totals, count| {
                    plan.run(temp, keys, values, output, totals, count, reducer)
                },
            )
        })
    }
}

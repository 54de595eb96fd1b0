//! Running sums within each run of equal keys.

use super::DeviceScan;
use super::launch::Run;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Compiled, Input, Key, Number, Output, Queue, Result, SumOf, Temp, kind,
};

use warpfold_kernels::kinds;
use warpfold_kernels::scan::Form;

plan! {
    /// The plan of [`DeviceScan::inclusive_sum_by_key`].
    InclusiveSumByKey<K, V, S = V> where [K: Key, V: Number, S: SumOf<V>] has Function<kinds::ScanSumByKey<K, V, S>>
}

plan! {
    /// The plan of [`DeviceScan::exclusive_sum_by_key`].
    ExclusiveSumByKey<K, V, S = V> where [K: Key, V: Number, S: SumOf<V>] has Function<kinds::ScanSumByKey<K, V, S>>
}

impl<B: Backend> DeviceScan<B> {
    /// Plans an [`inclusive_sum`](Self::inclusive_sum) of values that starts afresh
    /// with each run of keys that compare `==`. Every NaN key is a run of its own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceScan::inclusive_sum_by_key::<u8, i32, i32>(&queue, 5)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    ///
    /// plan.run(&mut temp, &keys, &values, &mut output)?;
    /// assert_eq!(queue.download(&output)?, [3, 4, 4, 5, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_sum_by_key<K, V: Number, S: SumOf<V>>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<InclusiveSumByKey<B, K, V, S>>
    where
        K: Key + Compiled<kind::ScanSumByKey, V, S>,
    {
        Plan::scan::<K>(queue, max_items, code!(B, kind::ScanSumByKey::__images::<K, V, S>().0))
            .map(InclusiveSumByKey::new)
    }

    /// Plans an [`exclusive_sum`](Self::exclusive_sum) of values that starts afresh
    /// with each run of keys that compare `==`. Every NaN key is a run of its own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceScan::exclusive_sum_by_key::<u8, i32, i32>(&queue, 5)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    ///
    /// plan.run(&mut temp, &keys, &values, &mut output)?;
    /// assert_eq!(queue.download(&output)?, [0, 3, 0, 4, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_sum_by_key<K, V: Number, S: SumOf<V>>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<ExclusiveSumByKey<B, K, V, S>>
    where
        K: Key + Compiled<kind::ScanSumByKey, V, S>,
    {
        Plan::scan::<K>(queue, max_items, code!(B, kind::ScanSumByKey::__images::<K, V, S>().0))
            .map(ExclusiveSumByKey::new)
    }
}

impl<B: Backend, K: Key, V: Number, S: SumOf<V>> InclusiveSumByKey<B, K, V, S> {
    for_input!(in memory keys: K, values: V);

    /// Enqueues the scan. `values` and `output` are as long as `keys`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_sum_by_key::<u8, i32, i32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    /// plan.run(&mut temp, &keys, &values, &mut output)?;
    /// assert_eq!(queue.download(&output)?, [3, 4, 4, 5, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output: &mut impl Output<B, S>,
    ) -> Result<()> {
        let form = Form::inclusive(None);
        Run::new(self.plan(), temp, ("values", values), ("output", output), form)?
            .by_key(keys)?
            .launch_sum()
    }
}

impl<B: Backend, K: Key, V: SumOf<V>> InclusiveSumByKey<B, K, V, V> {
    /// Enqueues a scan that replaces `values` with the results.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_sum_by_key::<u8, i32, i32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, mut values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// plan.run_in_place(&mut temp, &keys, &mut values)?;
    /// assert_eq!(queue.download(&values)?, [3, 4, 4, 5, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &mut impl Output<B, V>,
    ) -> Result<()> {
        let form = Form::inclusive(None);
        Run::in_place(self.plan(), temp, ("values", values), form)?.by_key(keys)?.launch_sum()
    }
}

impl<B: Backend, K: Key, V: Number, S: SumOf<V>> ExclusiveSumByKey<B, K, V, S> {
    for_input!(in memory keys: K, values: V);

    /// Enqueues the scan. `values` and `output` are as long as `keys`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_sum_by_key::<u8, i32, i32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    /// plan.run(&mut temp, &keys, &values, &mut output)?;
    /// assert_eq!(queue.download(&output)?, [0, 3, 0, 4, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output: &mut impl Output<B, S>,
    ) -> Result<()> {
        let form = Form::exclusive(S::zeroed());
        Run::new(self.plan(), temp, ("values", values), ("output", output), form)?
            .by_key(keys)?
            .launch_sum()
    }
}

impl<B: Backend, K: Key, V: SumOf<V>> ExclusiveSumByKey<B, K, V, V> {
    /// Enqueues a scan that replaces `values` with the results.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_sum_by_key::<u8, i32, i32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, mut values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// plan.run_in_place(&mut temp, &keys, &mut values)?;
    /// assert_eq!(queue.download(&values)?, [0, 3, 0, 4, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &mut impl Output<B, V>,
    ) -> Result<()> {
        let form = Form::exclusive(V::zeroed());
        Run::in_place(self.plan(), temp, ("values", values), form)?.by_key(keys)?.launch_sum()
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceScan::inclusive_sum_by_key`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let output = queue.inclusive_sum_by_key::<_, _, i64>(&keys, &values)?;
    /// assert_eq!(queue.download(&output)?, [3, 4, 4, 5, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_sum_by_key<K, V: Number, S: SumOf<V>>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
    ) -> Result<Buffer<B, S>>
    where
        K: Key + Compiled<kind::ScanSumByKey, V, S>,
    {
        self.reporting(|queue| {
            let plan = DeviceScan::inclusive_sum_by_key(queue, queue.capacity(values)?)?
                .for_inputs(keys, values)?;
            let lengths = (plan.max_items(), queue.common_len(("keys", keys), ("values", values))?);
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, keys, values, output)
            })
        })
    }

    /// [`DeviceScan::exclusive_sum_by_key`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let output = queue.exclusive_sum_by_key::<_, _, i64>(&keys, &values)?;
    /// assert_eq!(queue.download(&output)?, [0, 3, 0, 4, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_sum_by_key<K, V: Number, S: SumOf<V>>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
    ) -> Result<Buffer<B, S>>
    where
        K: Key + Compiled<kind::ScanSumByKey, V, S>,
    {
        self.reporting(|queue| {
            let plan = DeviceScan::exclusive_sum_by_key(queue, queue.capacity(values)?)?
                .for_inputs(keys, values)?;
            let lengths = (plan.max_items(), queue.common_len(("keys", keys), ("values", values))?);
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, keys, values, output)
            })
        })
    }
}

//! Scans with any operator within each run of equal keys.

use super::DeviceScan;
use super::launch::Run;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Compiled, Input, Key, Output, Queue, Reducer, Result, Temp, kind};
use bytemuck::Pod;
use warpfold_kernels::kinds;
use warpfold_kernels::scan::Form;

plan! {
    /// The plan of [`DeviceScan::inclusive_scan_by_key`].
    InclusiveScanByKey<K, V, R> where [K: Key, V: Pod, R: Reducer<V>] has Function<kinds::ScanByKey<K, V, R>>
}

plan! {
    /// The plan of [`DeviceScan::exclusive_scan_by_key`].
    ExclusiveScanByKey<K, V, R> where [K: Key, V: Pod, R: Reducer<V>] has Function<kinds::ScanByKey<K, V, R>>
}

impl<B: Backend> DeviceScan<B> {
    /// Plans an [`inclusive_scan`](Self::inclusive_scan) of values that starts afresh
    /// with each run of keys that compare `==`. Every NaN key is a run of its own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceScan::inclusive_scan_by_key(&queue, 5)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    ///
    /// plan.run(&mut temp, &keys, &values, &mut output, Extreme::min())?;
    /// assert_eq!(queue.download(&output)?, [3, 1, 4, 1, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_scan_by_key<K: Key, V: Pod, R>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<InclusiveScanByKey<B, K, V, R>>
    where
        R: Reducer<V> + Compiled<kind::ScanByKey, K, V>,
    {
        Plan::scan::<K>(queue, max_items, code!(B, kind::ScanByKey::__images::<K, V, R>().0))
            .map(InclusiveScanByKey::new)
    }

    /// Plans an [`exclusive_scan`](Self::exclusive_scan) of values that starts afresh, from the initial value,
    /// with each run of keys that compare `==`. Every NaN key is a run of its own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceScan::exclusive_scan_by_key(&queue, 5)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    ///
    /// plan.run(&mut temp, &keys, &values, &mut output, Extreme::min(), 9)?;
    /// assert_eq!(queue.download(&output)?, [9, 3, 9, 4, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_scan_by_key<K: Key, V: Pod, R>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<ExclusiveScanByKey<B, K, V, R>>
    where
        R: Reducer<V> + Compiled<kind::ScanByKey, K, V>,
    {
        Plan::scan::<K>(queue, max_items, code!(B, kind::ScanByKey::__images::<K, V, R>().0))
            .map(ExclusiveScanByKey::new)
    }
}

impl<B: Backend, K: Key, V: Pod, R: Reducer<V>> InclusiveScanByKey<B, K, V, R> {
    for_input!(in memory keys: K, values: V);

    /// Enqueues the scan. `values` and `output` are as long as `keys`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_scan_by_key(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    /// plan.run(&mut temp, &keys, &values, &mut output, Extreme::min())?;
    /// assert_eq!(queue.download(&output)?, [3, 1, 4, 1, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output: &mut impl Output<B, V>,
        reducer: R,
    ) -> Result<()> {
        let form = Form::inclusive(None);
        Run::new(self.plan(), temp, ("values", values), ("output", output), form)?
            .by_key(keys)?
            .launch(reducer)
    }

    /// Enqueues a scan that replaces `values` with the results.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_scan_by_key(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, mut values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// plan.run_in_place(&mut temp, &keys, &mut values, Extreme::min())?;
    /// assert_eq!(queue.download(&values)?, [3, 1, 4, 1, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &mut impl Output<B, V>,
        reducer: R,
    ) -> Result<()> {
        let form = Form::inclusive(None);
        Run::in_place(self.plan(), temp, ("values", values), form)?.by_key(keys)?.launch(reducer)
    }
}

impl<B: Backend, K: Key, V: Pod, R: Reducer<V>> ExclusiveScanByKey<B, K, V, R> {
    for_input!(in memory keys: K, values: V);

    /// Enqueues the scan. `values` and `output` are as long as `keys`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_scan_by_key(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let mut output = queue.alloc(5)?;
    /// plan.run(&mut temp, &keys, &values, &mut output, Extreme::min(), 9)?;
    /// assert_eq!(queue.download(&output)?, [9, 3, 9, 4, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output: &mut impl Output<B, V>,
        reducer: R,
        initial: V,
    ) -> Result<()> {
        let form = Form::exclusive(initial);
        Run::new(self.plan(), temp, ("values", values), ("output", output), form)?
            .by_key(keys)?
            .launch(reducer)
    }

    /// Enqueues a scan that replaces `values` with the results.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_scan_by_key(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (keys, mut values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// plan.run_in_place(&mut temp, &keys, &mut values, Extreme::min(), 9)?;
    /// assert_eq!(queue.download(&values)?, [9, 3, 9, 4, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &mut impl Output<B, V>,
        reducer: R,
        initial: V,
    ) -> Result<()> {
        let form = Form::exclusive(initial);
        Run::in_place(self.plan(), temp, ("values", values), form)?.by_key(keys)?.launch(reducer)
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceScan::inclusive_scan_by_key`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let output = queue.inclusive_scan_by_key(&keys, &values, Extreme::min())?;
    /// assert_eq!(queue.download(&output)?, [3, 1, 4, 1, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_scan_by_key<K: Key, V: Pod, R>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        reducer: R,
    ) -> Result<Buffer<B, V>>
    where
        R: Reducer<V> + Compiled<kind::ScanByKey, K, V>,
    {
        self.reporting(|queue| {
            let plan = DeviceScan::inclusive_scan_by_key(queue, queue.capacity(values)?)?
                .for_inputs(keys, values)?;
            let lengths = (plan.max_items(), queue.common_len(("keys", keys), ("values", values))?);
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, keys, values, output, reducer)
            })
        })
    }

    /// [`DeviceScan::exclusive_scan_by_key`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, values) = (queue.upload(&[7_u8, 7, 2, 2, 7])?, queue.upload(&[3, 1, 4, 1, 5])?);
    /// let output = queue.exclusive_scan_by_key(&keys, &values, Extreme::min(), 9)?;
    /// assert_eq!(queue.download(&output)?, [9, 3, 9, 4, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_scan_by_key<K: Key, V: Pod, R>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        reducer: R,
        initial: V,
    ) -> Result<Buffer<B, V>>
    where
        R: Reducer<V> + Compiled<kind::ScanByKey, K, V>,
    {
        self.reporting(|queue| {
            let plan = DeviceScan::exclusive_scan_by_key(queue, queue.capacity(values)?)?
                .for_inputs(keys, values)?;
            let lengths = (plan.max_items(), queue.common_len(("keys", keys), ("values", values))?);
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, keys, values, output, reducer, initial)
            })
        })
    }
}

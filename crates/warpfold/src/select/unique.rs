//! Select the first of each run of equal keys.

use super::DeviceSelect;
use super::launch::Run;
use super::moving::{self, Moving};
use crate::device::{Function, code};
use crate::fusion::{for_input, spliced};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Compiled, Input, Key, Output, Queue, Result, Temp, kind};
use bytemuck::Pod;
use warpfold_kernels::kinds;
use warpfold_kernels::select::{FirstOfRun, Keys, Values, WithKeys};

plan! {
    /// The plan of [`DeviceSelect::unique`].
    SelectUnique<K> where [K: Key] has Function<kinds::SelectUnique<K>>
}

plan! {
    /// The plan of [`DeviceSelect::unique_by_key`].
    SelectUniqueByKey<K, V> where [K: Key, V: Pod] has Moving<K, V, FirstOfRun, WithKeys<K, Values<V>>>
}

impl<B: Backend> DeviceSelect<B> {
    /// Plans to keep the first of each run of items that compare `==`. Every NaN is a run of its own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let firsts = queue.select_unique(&queue.upload(&[0, 2, 2, 9, 5, 5, 5, 8])?)?;
    /// assert_eq!(queue.download(&firsts)?, [0, 2, 9, 5, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn unique<K>(queue: &Queue<B>, max_items: usize) -> Result<SelectUnique<B, K>>
    where
        K: Key + Compiled<kind::SelectUnique, K>,
    {
        Plan::select(queue, max_items, code!(B, kind::SelectUnique::__images::<K>().0))
            .map(SelectUnique::new)
    }

    /// Plans to keep the first key of each run, and its value. A value is any `Pod` type of up to 512 bytes.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, values) = queue.select_unique_by_key(&queue.upload(&[7, 7, 3])?, &queue.upload(&[1, 2, 3])?)?;
    /// assert_eq!((queue.download(&keys)?, queue.download(&values)?), (vec![7, 3], vec![1, 3]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn unique_by_key<K, V: Pod>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<SelectUniqueByKey<B, K, V>>
    where
        K: Key + Compiled<kind::SelectUniqueByKey, K, V>,
    {
        let code = const {
            // SAFETY: the promise of `Compiled`.
            unsafe {
                moving::code::<B, K, V, _, WithKeys<K, Values<V>>>(
                    K::__IMAGES[0],
                    K::__MOVES_RECORDS,
                )
            }
        };
        moving::plan(queue, max_items, code).map(SelectUniqueByKey::new)
    }
}

impl<B: Backend, K: Key> SelectUnique<B, K> {
    for_input!(input: K);

    /// Enqueues the select. `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, K>,
        output: &mut impl Output<B, K>,
        num_selected: &mut impl Output<B, u64>,
    ) -> Result<()> {
        let mut run =
            Run::new(self.plan(), temp, ("input", input), ("num_selected", num_selected))?;
        let output = run.call.output("output", output)?;
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(FirstOfRun::of::<K>(), Keys::<K>(output)) }
    }

    /// Enqueues a select that moves the kept items to the front of `items`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, K>,
        num_selected: &mut impl Output<B, u64>,
    ) -> Result<()> {
        let (run, output) = Run::in_place(self.plan(), temp, items, num_selected)?;
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(FirstOfRun::of::<K>(), Keys::<K>(output)) }
    }
}

impl<B: Backend, K: Key, V: Pod> SelectUniqueByKey<B, K, V> {
    for_input!(keys: K, values: V; [keys, values] spliced);

    /// Enqueues the select. `values` is as long as `keys`, and `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output_keys: &mut impl Output<B, K>,
        output_values: &mut impl Output<B, V>,
        num_selected: &mut impl Output<B, u64>,
    ) -> Result<()> {
        let run = Run::new(self.plan(), temp, ("keys", keys), ("num_selected", num_selected))?;
        let mut run = run.with_values(("values", values))?;
        let sink = WithKeys(
            run.call.output("output_keys", output_keys)?,
            Values::<V>(run.call.output("output_values", output_values)?),
        );
        // SAFETY: the outputs are from this run.
        unsafe { moving::launch(run, FirstOfRun::of::<K>(), sink) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSelect::unique`] in one call.
    pub fn select_unique<K>(&self, input: &impl Input<B, K>) -> Result<Buffer<B, K>>
    where
        K: Key + Compiled<kind::SelectUnique, K>,
    {
        self.reporting(|queue| {
            let plan = DeviceSelect::unique(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.selection(plan.max_items(), plan.temp_storage_bytes(), |temp, output, count| {
                plan.run(temp, input, output, count)
            })
        })
    }

    /// [`DeviceSelect::unique_by_key`] in one call.
    pub fn select_unique_by_key<K, V: Pod>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)>
    where
        K: Key + Compiled<kind::SelectUniqueByKey, K, V>,
    {
        self.reporting(|queue| {
            let plan = DeviceSelect::unique_by_key(queue, queue.capacity(keys)?)?
                .for_inputs(keys, values)?;
            queue.selection_by_key(
                plan.max_items(),
                plan.temp_storage_bytes(),
                |temp, output, firsts, count| plan.run(temp, keys, values, output, firsts, count),
            )
        })
    }
}

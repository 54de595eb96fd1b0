//! Sorts by a user's comparator.

use crate::device::{Code, Function, code};
use crate::pairs::{Pairs, pieces_of};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Comparator, Compiled, Input, Output, Queue, Result, Temp, kind};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::memory::Pieces;
use warpfold_kernels::merge::MergeSort;

/// Makes the plans that sort by a comparator. Temp storage is one copy of the keys and values, and under 1% and
/// 1 KiB more.
#[derive(Debug)]
pub struct DeviceMergeSort<B>(PhantomData<B>);

plan! {
    /// The plan of [`DeviceMergeSort::sort_keys`].
    MergeSortKeys<K, C> where [K: Pod, C: Comparator<K>] has Function<MergeSort<K, C, false>>
}

plan! {
    /// The plan of [`DeviceMergeSort::sort_pairs`].
    MergeSortPairs<K, V, C> where [K: Pod, V: Pod, C: Comparator<K>] has Function<MergeSort<K, C, true>>
}

impl<B: Backend, K: Pod, C: Comparator<K>, const PAIRS: bool>
    Plan<B, Function<MergeSort<K, C, PAIRS>>>
{
    fn merge_sort<V>(
        queue: &Queue<B>,
        max_items: usize,
        code: Code<MergeSort<K, C, PAIRS>>,
    ) -> Result<Self> {
        Self::of::<(K, V)>(
            queue,
            max_items,
            |limits, len| MergeSort::<K, C, PAIRS>::temp_bytes(limits, len, Pieces::of::<V>()),
            code,
        )
    }

    fn run_merge_sort(
        &self,
        Pairs { mut call, keys, output, payload, len }: Pairs<'_, B, K>,
        comparator: C,
    ) -> Result<()> {
        let (limits, temp) = call.resources();
        let mut launches =
            MergeSort::launches(limits, temp, ((keys.source, output), len), payload, comparator);
        // SAFETY: the spans are from this call.
        launches.try_for_each(|launch| unsafe { call.launch(self.kernels, &launch) })
    }
}

impl<B: Backend> DeviceMergeSort<B> {
    /// Plans to sort items by a comparator of your own.
    ///
    /// ```
    /// # use warpfold::*;
    /// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    /// #[repr(C)]
    /// struct ByRemainder(u32);
    ///
    /// impl Comparator<u32> for ByRemainder {
    ///     fn less(&self, left: u32, right: u32) -> bool {
    ///         left % self.0 < right % self.0
    ///     }
    /// }
    /// kernels! { MergeSort(u32, ByRemainder); }
    ///
    /// # let queue = Queue::new(Emulator::new())?;
    /// let sorted = queue.sort_by(&queue.upload(&[21, 11, 32, 41, 12])?, ByRemainder(10))?;
    /// assert_eq!(queue.download(&sorted)?, [21, 11, 41, 32, 12]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sort_keys<K: Pod, C>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<MergeSortKeys<B, K, C>>
    where
        C: Comparator<K> + Compiled<kind::MergeSort, K>,
    {
        Plan::merge_sort::<()>(queue, max_items, code!(B, kind::MergeSort::__images::<K, C>().0))
            .map(MergeSortKeys::new)
    }

    /// The same, where each key has a value of any `Pod` type of up to 512 bytes.
    pub fn sort_pairs<K: Pod, V: Pod, C>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<MergeSortPairs<B, K, V, C>>
    where
        C: Comparator<K> + Compiled<kind::MergeSort, K>,
    {
        pieces_of::<V>()?;
        Plan::merge_sort::<V>(queue, max_items, code!(B, kind::MergeSort::__images::<K, C>().1))
            .map(MergeSortPairs::new)
    }
}

impl<B: Backend, K: Pod, C: Comparator<K>> MergeSortKeys<B, K, C> {
    /// Enqueues the sort. `output` is as long as `keys`.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        output: &mut impl Output<B, K>,
        comparator: C,
    ) -> Result<()> {
        self.plan().run_merge_sort(
            Pairs::new(self.plan(), temp, ("keys", keys), ("output", output))?,
            comparator,
        )
    }

    /// Enqueues a sort that replaces `keys`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &mut impl Output<B, K>,
        comparator: C,
    ) -> Result<()> {
        self.plan().run_merge_sort(Pairs::in_place(self.plan(), temp, ("keys", keys))?, comparator)
    }
}

impl<B: Backend, K: Pod, V: Pod, C: Comparator<K>> MergeSortPairs<B, K, V, C> {
    /// Enqueues the sort. All four buffers are equally long.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output_keys: &mut impl Output<B, K>,
        output_values: &mut impl Output<B, V>,
        comparator: C,
    ) -> Result<()> {
        let pairs = Pairs::new(self.plan(), temp, ("keys", keys), ("output_keys", output_keys))?;
        self.plan().run_merge_sort(pairs.with_values(values, output_values)?, comparator)
    }

    /// Enqueues a sort that replaces `keys` and `values`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &mut impl Output<B, K>,
        values: &mut impl Output<B, V>,
        comparator: C,
    ) -> Result<()> {
        self.plan().run_merge_sort(
            Pairs::in_place(self.plan(), temp, ("keys", keys))?.with_values_in_place(values)?,
            comparator,
        )
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceMergeSort::sort_keys`] in one call.
    pub fn sort_by<K: Pod, C>(&self, keys: &impl Input<B, K>, comparator: C) -> Result<Buffer<B, K>>
    where
        C: Comparator<K> + Compiled<kind::MergeSort, K>,
    {
        let (len, plan) =
            (self.len(("keys", keys))?, DeviceMergeSort::sort_keys(self, keys.capacity())?);
        self.result_of((plan.max_items(), len), plan.temp_storage_bytes(), |temp, output| {
            plan.run(temp, keys, output, comparator)
        })
    }

    /// [`DeviceMergeSort::sort_pairs`] in one call.
    pub fn sort_pairs_by<K: Pod, V: Pod, C>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        comparator: C,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)>
    where
        C: Comparator<K> + Compiled<kind::MergeSort, K>,
    {
        let (len, plan) = (
            self.common_len(("keys", keys), ("values", values))?,
            DeviceMergeSort::sort_pairs(self, keys.capacity())?,
        );
        self.results_of(
            (plan.max_items(), len),
            plan.temp_storage_bytes(),
            |temp, output_keys, output_values| {
                plan.run(temp, keys, values, output_keys, output_values, comparator)
            },
        )
    }
}

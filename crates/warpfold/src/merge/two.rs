//! Merges of two sorted inputs.

use crate::call::{Call, Named};
use crate::device::{Function, code};
use crate::pairs::pieces_of;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Comparator, Compiled, Error, Input, KeyOrder, Number, Output, Queue, Result,
    SortOrder, Temp, kind,
};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::memory::{Pieces, Span, SpanMut};
use warpfold_kernels::merge::{Merge, Side};
use warpfold_kernels::tile::Length;

/// Makes the plans that merge two sorted inputs. A plan's `max_items` is for both together. Temp storage is under
/// 1% of the keys, and 256 bytes.
#[derive(Debug)]
pub struct DeviceMerge<B>(PhantomData<B>);

plan! {
    /// The plan of [`DeviceMerge::merge_keys`] and [`DeviceMerge::merge_keys_by`].
    MergeKeys<K, C = KeyOrder<K>> where [K: Pod, C: Comparator<K>] has Function<Merge<K, C, false>>
}

plan! {
    /// The plan of [`DeviceMerge::merge_pairs`] and [`DeviceMerge::merge_pairs_by`].
    MergePairs<K, V, C = KeyOrder<K>> where [K: Pod, V: Pod, C: Comparator<K>] has Function<Merge<K, C, true>>
}

impl<B: Backend> DeviceMerge<B> {
    /// Plans to merge numbers that are sorted in one [`Direction`](crate::Direction).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let merged = queue.merge(&queue.upload(&[9, 5, 5])?, &queue.upload(&[7, 1])?, Direction::Descending)?;
    /// assert_eq!(queue.download(&merged)?, [9, 7, 5, 5, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn merge_keys<K: Number>(queue: &Queue<B>, max_items: usize) -> Result<MergeKeys<B, K>> {
        Self::merge_keys_by(queue, max_items)
    }

    /// The same, where each key has a value of any `Pod` type of up to 512 bytes.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (first, second) = (queue.upload(&[1, 5])?, queue.upload(&[5, 7])?);
    /// let (small, capital) = (queue.upload(b"ab")?, queue.upload(b"XY")?);
    /// let (_, letters) = queue.merge_pairs((&first, &small), (&second, &capital), Direction::Ascending)?;
    /// assert_eq!(queue.download(&letters)?, b"abXY");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn merge_pairs<K: Number, V: Pod>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<MergePairs<B, K, V>> {
        Self::merge_pairs_by(queue, max_items)
    }

    /// [`merge_keys`](Self::merge_keys) of items that are sorted by a comparator of your own.
    pub fn merge_keys_by<K: Pod, C>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<MergeKeys<B, K, C>>
    where
        C: Comparator<K> + Compiled<kind::Merge, K>,
    {
        Plan::of::<K>(
            queue,
            max_items,
            Merge::<K, C, false>::temp_bytes,
            code!(B, kind::Merge::__images::<K, C>().0),
        )
        .map(MergeKeys::new)
    }

    /// [`merge_pairs`](Self::merge_pairs) of items that are sorted by a comparator of your own.
    pub fn merge_pairs_by<K: Pod, V: Pod, C>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<MergePairs<B, K, V, C>>
    where
        C: Comparator<K> + Compiled<kind::Merge, K>,
    {
        pieces_of::<V>()?;
        Plan::of::<(K, V)>(
            queue,
            max_items,
            Merge::<K, C, true>::temp_bytes,
            code!(B, kind::Merge::__images::<K, C>().1),
        )
        .map(MergePairs::new)
    }
}

fn side<'a, B: Backend, K: Pod>(
    call: &mut Call<'a, B>,
    keys: Named<&'a impl Input<B, K>>,
) -> Result<Side<K>> {
    let keys = call.input(keys.0, keys.1)?;
    Ok(Side { keys: keys.source, values: Span::EMPTY, len: Length::of(&keys) })
}

fn side_with_values<'a, B: Backend, K: Pod, V: Pod>(
    call: &mut Call<'a, B>,
    keys: Named<&'a impl Input<B, K>>,
    (argument, values): Named<&'a impl Input<B, V>>,
) -> Result<Side<K>> {
    let (side, values) = (side(call, keys)?, call.input(argument, values)?);
    Error::check_parallel((argument, values.source.len()), (keys.0, side.keys.len()))?;
    Ok(Side { values: values.source.cast(), len: side.len.and(&values), ..side })
}

impl<B: Backend, K: Pod, C: Comparator<K>, const PAIRS: bool>
    Plan<B, Function<Merge<K, C, PAIRS>>>
{
    /// # Safety
    ///
    /// The spans must come from `call`, and any for values must be as long as `output` must.
    unsafe fn run_merge<'a>(
        &self,
        mut call: Call<'a, B>,
        sides: [Side<K>; 2],
        (argument, output): Named<&'a mut impl Output<B, K>>,
        (values, pieces): (SpanMut<u8>, Pieces),
        order: C,
    ) -> Result<()> {
        let len = sides[0].keys.len() + sides[1].keys.len();
        self.check_len("first + second", len)?;
        let output = call.output_of(len, argument, output)?;
        let (limits, temp) = call.resources();
        let mut launches = Merge::launches(limits, temp, sides, (output, values, pieces), order);
        // SAFETY: the caller's promise.
        launches.try_for_each(|launch| unsafe { call.launch(self.kernels, &launch) })
    }
}

impl<B: Backend, K: Pod, C: Comparator<K>> MergeKeys<B, K, C> {
    /// Enqueues the merge. `output` is as long as both inputs together. `order` is a direction or your comparator.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        first: &impl Input<B, K>,
        second: &impl Input<B, K>,
        output: &mut impl Output<B, K>,
        order: impl Into<C>,
    ) -> Result<()> {
        let mut call = self.plan().begin(temp)?;
        let sides = [side(&mut call, ("first", first))?, side(&mut call, ("second", second))?];
        // SAFETY: the spans are from this call.
        unsafe {
            self.plan().run_merge(
                call,
                sides,
                ("output", output),
                (SpanMut::EMPTY, Pieces::of::<()>()),
                order.into(),
            )
        }
    }
}

impl<B: Backend, K: Pod, V: Pod, C: Comparator<K>> MergePairs<B, K, V, C> {
    /// Enqueues the merge of two inputs, each its keys and as many values. Each output is as long as both together. `order` is
    /// a direction or your comparator.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        first: (&impl Input<B, K>, &impl Input<B, V>),
        second: (&impl Input<B, K>, &impl Input<B, V>),
        output_keys: &mut impl Output<B, K>,
        output_values: &mut impl Output<B, V>,
        order: impl Into<C>,
    ) -> Result<()> {
        let mut call = self.plan().begin(temp)?;
        let sides = [
            side_with_values(&mut call, ("first.0", first.0), ("first.1", first.1))?,
            side_with_values(&mut call, ("second.0", second.0), ("second.1", second.1))?,
        ];
        let values = call.output_of(
            sides[0].keys.len() + sides[1].keys.len(),
            "output_values",
            output_values,
        )?;
        // SAFETY: the spans are from this call.
        unsafe {
            self.plan().run_merge(
                call,
                sides,
                ("output_keys", output_keys),
                (values.cast(), Pieces::of::<V>()),
                order.into(),
            )
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceMerge::merge_keys`] in one call.
    pub fn merge<K: Number>(
        &self,
        first: &impl Input<B, K>,
        second: &impl Input<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<Buffer<B, K>> {
        self.merge_by(first, second, KeyOrder::from(order.into()))
    }

    /// [`DeviceMerge::merge_pairs`] in one call.
    pub fn merge_pairs<K: Number, V: Pod>(
        &self,
        first: (&impl Input<B, K>, &impl Input<B, V>),
        second: (&impl Input<B, K>, &impl Input<B, V>),
        order: impl Into<SortOrder>,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)> {
        self.merge_pairs_by(first, second, KeyOrder::from(order.into()))
    }

    /// [`DeviceMerge::merge_keys_by`] in one call.
    pub fn merge_by<K: Pod, C>(
        &self,
        first: &impl Input<B, K>,
        second: &impl Input<B, K>,
        comparator: C,
    ) -> Result<Buffer<B, K>>
    where
        C: Comparator<K> + Compiled<kind::Merge, K>,
    {
        let len = self.len(("first", first))? + self.len(("second", second))?;
        let plan = DeviceMerge::merge_keys_by::<K, C>(self, first.capacity() + second.capacity())?;
        self.result_of((plan.max_items(), len), plan.temp_storage_bytes(), |temp, output| {
            plan.run(temp, first, second, output, comparator)
        })
    }

    /// [`DeviceMerge::merge_pairs_by`] in one call.
    pub fn merge_pairs_by<K: Pod, V: Pod, C>(
        &self,
        first: (&impl Input<B, K>, &impl Input<B, V>),
        second: (&impl Input<B, K>, &impl Input<B, V>),
        comparator: C,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)>
    where
        C: Comparator<K> + Compiled<kind::Merge, K>,
    {
        let len = self.common_len(("first.0", first.0), ("first.1", first.1))?
            + self.common_len(("second.0", second.0), ("second.1", second.1))?;
        let plan =
            DeviceMerge::merge_pairs_by::<K, V, C>(self, first.0.capacity() + second.0.capacity())?;
        self.results_of((plan.max_items(), len), plan.temp_storage_bytes(), |temp, keys, values| {
            plan.run(temp, first, second, keys, values, comparator)
        })
    }
}

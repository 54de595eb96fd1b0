//! Runs of equal keys, to lengths and back: the plans, and their one-call forms on [`Queue`].
//!
//! Runs are as for [`unique`](crate::DeviceSelect::unique): neighbours that compare `==`, so every NaN is a run of its own. An output
//! that is too short is filled, nothing is written past it, and the count is still the full number.

use crate::copy::Copier;
use crate::device::{Function, code};
use crate::fusion::for_input;
use crate::index::check_fits;
use crate::plan::{Plan, plan};
use crate::segmented::check_segments;
use crate::select::launch::Run;
use crate::{
    Backend, Buffer, Compiled, Error, Index, Input, Key, Number, Output, Queue, Result, Temp, kind,
};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::copy::Placing;
use warpfold_kernels::find::Groups;
use warpfold_kernels::kinds;
use warpfold_kernels::memory::{IndexSpan, IndexSpanMut};
use warpfold_kernels::segments::Segments;
use warpfold_kernels::select::{FirstOfRun, Lengths, LongRuns, RunEdges, WithKeys};
use warpfold_kernels::table::runs as table;

/// Makes the plans that work on runs of equal keys.
#[derive(Debug)]
pub struct DeviceRunLength<B>(PhantomData<B>);

plan! {
    /// The plan of [`DeviceRunLength::encode`].
    Encode<K, I = u32> where [K: Key, I: Index] has Function<kinds::RunLengthEncode<K>>
}

plan! {
    /// The plan of [`DeviceRunLength::non_trivial_runs`].
    NonTrivialRuns<K, I = u32> where [K: Key, I: Index] has Function<kinds::NonTrivialRuns<K>>
}

plan! {
    /// The plan of [`DeviceRunLength::decode`].
    Decode<T> where [T: Pod] has Copier
}

plan! {
    /// The plan of [`DeviceRunLength::group_offsets`].
    GroupOffsets<K, I = u32> where [K: Number, I: Index] has Function<Groups<K>>
}

impl<B: Backend> DeviceRunLength<B> {
    /// Plans to give the first key and the length of each run.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, lengths) = queue.run_length_encode::<_, u32>(&queue.upload(&[7, 7, 7, 2, 7, 7])?)?;
    /// assert_eq!((queue.download(&keys)?, queue.download(&lengths)?), (vec![7, 2, 7], vec![3, 1, 2]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn encode<K, I: Index>(queue: &Queue<B>, max_items: usize) -> Result<Encode<B, K, I>>
    where
        K: Key + Compiled<kind::RunLength, K>,
    {
        check_fits::<I>(max_items)?;
        Plan::select(queue, max_items, code!(B, kind::RunLength::__images::<K>().0))
            .map(Encode::new)
    }

    /// Plans to give the index and the length of each run of two or more.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (offsets, lengths) = queue.non_trivial_runs::<_, u32>(&queue.upload(&[7, 7, 7, 2, 7, 7])?)?;
    /// assert_eq!((queue.download(&offsets)?, queue.download(&lengths)?), (vec![0, 4], vec![3, 2]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn non_trivial_runs<K, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<NonTrivialRuns<B, K, I>>
    where
        K: Key + Compiled<kind::RunLength, K>,
    {
        check_fits::<I>(max_items)?;
        Plan::select(queue, max_items, code!(B, kind::RunLength::__images::<K>().1))
            .map(NonTrivialRuns::new)
    }

    /// Plans to repeat each of at most `max_items` values, up to 2^36, as often as its length says. A value is any `Pod` type of up to 512 bytes.
    ///
    /// A length that is negative, or above 2^63 over the number of lengths, gives [`Error::BadData`].
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let items = queue.run_length_decode(&queue.upload(&[7, 8, 9])?, &queue.upload(&[2, 0, 3])?)?;
    /// assert_eq!(queue.download(&items)?, [7, 7, 9, 9, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn decode<T: Pod>(queue: &Queue<B>, max_items: usize) -> Result<Decode<B, T>> {
        check_segments(("max_items", max_items))?;
        Plan::copying::<T>(queue, (max_items, max_items)).map(Decode::new)
    }

    /// Plans the [offsets](crate::Segments::offsets) of the groups 0, 1, 2 and so on among integers in ascending order. A group that no
    /// key names is empty, and a key that names no group is outside them all. Of keys that are not sorted, each offset is some number
    /// up to their length.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let offsets = queue.group_offsets::<_, u32>(&queue.upload(&[0, 0, 2, 2, 2])?, 4)?;
    /// assert_eq!(queue.download(&offsets)?, [0, 2, 2, 5, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn group_offsets<K: Number + Ord, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<GroupOffsets<B, K, I>> {
        check_fits::<I>(max_items)?;
        Plan::of::<K>(queue, max_items, |_, _| 0, code!(B, table::groups::<K>()))
            .map(GroupOffsets::new)
    }
}

impl<B: Backend, K: Key, I: Index> Encode<B, K, I> {
    for_input!(input: K);

    /// Enqueues the encoding. `num_runs` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, K>,
        keys: &mut impl Output<B, K>,
        lengths: &mut impl Output<B, I>,
        num_runs: &mut impl Output<B, u64>,
    ) -> Result<()> {
        let mut run = Run::new(self.plan(), temp, ("input", input), ("num_runs", num_runs))?;
        let (keys, lengths) =
            (run.call.output("keys", keys)?, run.call.output("lengths", lengths)?);
        // SAFETY: the outputs are from this run.
        unsafe {
            run.launch(FirstOfRun::of::<K>(), WithKeys(keys, Lengths(IndexSpanMut::new(lengths))))
        }
    }
}

impl<B: Backend, K: Key, I: Index> NonTrivialRuns<B, K, I> {
    for_input!(input: K);

    /// Enqueues the search. `num_runs` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, K>,
        offsets: &mut impl Output<B, I>,
        lengths: &mut impl Output<B, I>,
        num_runs: &mut impl Output<B, u64>,
    ) -> Result<()> {
        let mut run = Run::new(self.plan(), temp, ("input", input), ("num_runs", num_runs))?;
        let [offsets, lengths] =
            [run.call.output("offsets", offsets)?, run.call.output("lengths", lengths)?]
                .map(IndexSpanMut::new);
        // SAFETY: the outputs are from this run.
        unsafe { run.launch(RunEdges(FirstOfRun::of::<K>()), LongRuns { offsets, lengths }) }
    }
}

impl<B: Backend, T: Pod> Decode<B, T> {
    /// Enqueues the decoding. `lengths` is as long as `values`, and `num_items` is one item.
    pub fn run<I: Index>(
        &self,
        temp: &mut impl Temp<B>,
        values: &impl Input<B, T>,
        lengths: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
        num_items: &mut impl Output<B, u64>,
    ) -> Result<()> {
        let ((_, path), mut call) = (self.plan().kernels, self.plan().begin(temp)?);
        let (values, lengths) =
            (self.plan().input(&mut call, "values", values)?, call.input("lengths", lengths)?);
        Error::check_parallel(("lengths", lengths.source.len()), ("values", values.source.len()))?;
        let runs = Segments::lengths(
            (IndexSpan::new(lengths.source), lengths.count),
            path.faults(&mut call),
        )
        .counted(values.count);
        let (output, placing) = (
            call.output("output", output)?,
            Placing::Packed(IndexSpanMut::EMPTY, call.scalar("num_items", num_items)?),
        );
        // SAFETY: all are from this call.
        unsafe { self.plan().copy(&mut call, (values.source, runs), true, output, placing) }
    }
}

impl<B: Backend, K: Number, I: Index> GroupOffsets<B, K, I> {
    /// Enqueues the searches. `offsets` has one item more than there are groups.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        offsets: &mut impl Output<B, I>,
    ) -> Result<()> {
        let mut call = self.plan().begin(temp)?;
        let (keys, offsets) =
            (self.plan().input(&mut call, "keys", keys)?, call.output("offsets", offsets)?);
        let launch = Groups::launch(call.resources().0, keys, IndexSpanMut::new(offsets));
        // SAFETY: the spans are from this call.
        unsafe { call.launch(self.plan().kernels, &launch) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceRunLength::encode`] in one call: the keys and the lengths.
    pub fn run_length_encode<K, I: Index>(
        &self,
        input: &impl Input<B, K>,
    ) -> Result<(Buffer<B, K>, Buffer<B, I>)>
    where
        K: Key + Compiled<kind::RunLength, K>,
    {
        self.reporting(|queue| {
            let plan = DeviceRunLength::encode(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.selection_by_key(
                plan.max_items(),
                plan.temp_storage_bytes(),
                |temp, keys, lengths, count| plan.run(temp, input, keys, lengths, count),
            )
        })
    }

    /// [`DeviceRunLength::non_trivial_runs`] in one call: the offsets and the lengths.
    pub fn non_trivial_runs<K, I: Index>(
        &self,
        input: &impl Input<B, K>,
    ) -> Result<(Buffer<B, I>, Buffer<B, I>)>
    where
        K: Key + Compiled<kind::RunLength, K>,
    {
        self.reporting(|queue| {
            let plan = DeviceRunLength::non_trivial_runs(queue, queue.capacity(input)?)?
                .for_input(input)?;
            queue.selection_by_key(
                plan.max_items() / 2,
                plan.temp_storage_bytes(),
                |temp, offsets, lengths, count| plan.run(temp, input, offsets, lengths, count),
            )
        })
    }

    /// [`DeviceRunLength::decode`] in one call.
    pub fn run_length_decode<T: Pod, I: Index>(
        &self,
        values: &impl Input<B, T>,
        lengths: &impl Input<B, I>,
    ) -> Result<Buffer<B, T>> {
        let max_items = self.capacity(values)?;
        self.reporting(|queue| {
            let plan = DeviceRunLength::decode(queue, max_items)?;
            queue.expansion(plan.temp_storage_bytes(), |temp, output, count| {
                plan.run(temp, values, lengths, output, count)
            })
        })
    }

    /// [`DeviceRunLength::group_offsets`] in one call, for so many `groups`.
    pub fn group_offsets<K: Number + Ord, I: Index>(
        &self,
        keys: &impl Input<B, K>,
        groups: usize,
    ) -> Result<Buffer<B, I>> {
        let plan = DeviceRunLength::group_offsets(self, self.capacity(keys)?)?;
        self.result_of((groups.saturating_add(1), u64::MAX), 0, |temp, offsets| {
            plan.run(temp, keys, offsets)
        })
    }
}

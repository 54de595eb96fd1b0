//! Sorts of each segment.

use super::{Path, Segments, check_places};
use crate::call::Call;
use crate::device::{Entered, Function, code};
use crate::fusion::{Along, for_input, written_out};
use crate::pairs::{Pairs, pieces_of};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Index, Input, Number, Output, Queue, Result, SortOrder, Temp};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::memory::{Payload, Pieces};
use warpfold_kernels::merge::{ChunkMerge, ChunkSort, SegmentedRequest};
use warpfold_kernels::segments::{self as kernel, ShortSort};
use warpfold_kernels::table::segmented_sort as table;

/// Makes the plans that sort each segment, stably and in the order of [`DeviceRadixSort`](crate::DeviceRadixSort).
///
/// The temp storage holds a key and a value for each item, for an argsort two keys and an index, and a twentieth of a byte more. The
/// one-call forms copy the items outside all segments, and give them an index of all ones.
#[derive(Debug)]
pub struct DeviceSegmentedSort<B>(PhantomData<B>);

/// The kernels that sort segments of keys `K`.
#[derive(Clone, Copy)]
pub(crate) struct Sorter<K: Number, const PAIRS: bool> {
    short: Function<ShortSort<K>>,
    chunks: Function<ChunkSort<K>>,
    merge: Function<ChunkMerge<K, PAIRS>>,
}

impl<K: Number, const PAIRS: bool> Sorter<K, PAIRS> {
    pub(crate) fn load<B: Backend>(device: &Entered<'_>) -> Result<Self> {
        Ok(Self {
            short: device.function(code!(B, table::short::<K>()))?,
            chunks: device.function(code!(B, table::chunk_sort::<K>()))?,
            merge: device.function(code!(B, table::chunk_merge::<K, PAIRS>()))?,
        })
    }

    /// Enqueues a sort of segments that are laid out.
    ///
    /// # Safety
    ///
    /// They and the spans must come from `call`.
    pub(crate) unsafe fn sort<B: Backend>(
        &self,
        call: &mut Call<'_, B>,
        request: SegmentedRequest<K>,
        segments: kernel::Segments,
    ) -> Result<()> {
        let (limits, temp) = call.resources();
        let (short, chunks, merges) = request.launches(limits, temp, segments);
        // SAFETY: the caller's promise, and the scratch is the call's too.
        unsafe {
            call.launch(self.short, &short)?;
            call.launch_all(self.chunks, chunks)?;
            call.launch_all(self.merge, merges)
        }
    }
}

impl<B: Backend, K: Number, const PAIRS: bool> Plan<B, (Sorter<K, PAIRS>, Path)> {
    fn segmented_sort<V>(
        queue: &Queue<B>,
        limits: (usize, usize),
        pieces: Pieces,
        wants_keys: bool,
    ) -> Result<Self> {
        let reserve = |_: &_, temp: &mut _, items| {
            SegmentedRequest::<K>::reserve(temp, items, pieces, wants_keys)
        };
        Self::over_segments::<(K, V)>(queue, limits, reserve, Sorter::load::<B>)
    }

    /// Enqueues the sort, unless `check` refuses the segments.
    fn run_sort<'a>(
        &self,
        (Pairs { mut call, keys, output, payload, len }, segments): (
            Pairs<'a, B, K>,
            Segments<'a, B, impl Index>,
        ),
        order: impl Into<SortOrder>,
        check: fn(&kernel::Segments) -> Result<()>,
    ) -> Result<()> {
        let ((sorter, path), output) = (self.kernels, (output.len() != 0).then_some(output));
        let mut segments = path.admit(&mut call, ("keys", len), segments)?;
        check(&segments)?;
        // SAFETY: all are from this call.
        unsafe {
            call.write_out()?;
            path.lay_out(&mut call, &mut segments)?;
            sorter.sort(
                &mut call,
                SegmentedRequest { keys: keys.source, output, payload, order: order.into() },
                segments,
            )
        }
    }
}

plan! {
    /// The plan of [`DeviceSegmentedSort::sort_keys`].
    SegmentedSortKeys<K> where [K: Number] has (Sorter<K, false>, Path)
}

plan! {
    /// The plan of [`DeviceSegmentedSort::sort_pairs`].
    SegmentedSortPairs<K, V> where [K: Number, V: Pod] has (Sorter<K, true>, Path)
}

plan! {
    /// The plan of [`DeviceSegmentedSort::argsort`].
    SegmentedArgsort<K, I = u32> where [K: Number, I: Index] has (Sorter<K, true>, Path)
}

impl<B: Backend> DeviceSegmentedSort<B> {
    /// Plans to sort numbers.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (neighbours, offsets) = (queue.upload(&[9, 2, 5, 8, 1])?, queue.upload(&[0, 3, 3, 5])?);
    /// let sorted = queue.segmented_sort_keys(&neighbours, Segments::offsets(&offsets), Direction::Ascending)?;
    /// assert_eq!(queue.download(&sorted)?, [2, 5, 9, 1, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sort_keys<K: Number>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedSortKeys<B, K>> {
        Plan::segmented_sort::<()>(queue, (max_items, max_segments), Payload::NONE.pieces, true)
            .map(SegmentedSortKeys::new)
    }

    /// Plans to sort numbers, each with a value of any `Pod` type of up to 512 bytes.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (scores, ids) = (queue.upload(&[0.2, 0.9, 0.5, 0.1])?, queue.upload(&[10, 11, 12, 13])?);
    /// let (_scores, ids) = queue.segmented_sort_pairs(&scores, &ids, Segments::rows(2), Direction::Descending)?;
    /// assert_eq!(queue.download(&ids)?, [11, 10, 12, 13]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sort_pairs<K: Number, V: Pod>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedSortPairs<B, K, V>> {
        Plan::segmented_sort::<V>(queue, (max_items, max_segments), pieces_of::<V>()?, true)
            .map(SegmentedSortPairs::new)
    }

    /// Plans to list the places in each segment in the sorted order of their numbers.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let rows = queue.upload(&[3.0, f32::NAN, 1.0, 4.0, 4.0, 9.0])?;
    /// let order = queue.segmented_argsort::<_, u32>(&rows, Segments::rows(3), Direction::Descending)?;
    /// assert_eq!(queue.download(&order)?, [0, 2, 1, 2, 0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn argsort<K: Number, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedArgsort<B, K, I>> {
        Plan::segmented_sort::<I>(queue, (max_items, max_segments), Pieces::of::<I>(), false)
            .map(SegmentedArgsort::new)
    }
}

impl<B: Backend, K: Number> SegmentedSortKeys<B, K> {
    for_input!(keys: K => |_| written_out(Along::Segments));

    /// Enqueues the sort.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        segments: Segments<'_, B, impl Index>,
        output: &mut impl Output<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let pairs = Pairs::new(self.plan(), temp, ("keys", keys), ("output", output))?;
        self.plan().run_sort((pairs, segments), order, |_| Ok(()))
    }

    /// Enqueues a sort that replaces `keys`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &mut impl Output<B, K>,
        segments: Segments<'_, B, impl Index>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        self.plan().run_sort(
            (Pairs::in_place(self.plan(), temp, ("keys", keys))?, segments),
            order,
            |_| Ok(()),
        )
    }
}

impl<B: Backend, K: Number, V: Pod> SegmentedSortPairs<B, K, V> {
    for_input!(keys: K => |_| written_out(Along::Segments));

    /// Enqueues the sort. All four buffers are equally long.
    #[expect(clippy::too_many_arguments)]
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        segments: Segments<'_, B, impl Index>,
        output_keys: &mut impl Output<B, K>,
        output_values: &mut impl Output<B, V>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let pairs = Pairs::new(self.plan(), temp, ("keys", keys), ("output_keys", output_keys))?;
        self.plan()
            .run_sort((pairs.with_values(values, output_values)?, segments), order, |_| Ok(()))
    }

    /// Enqueues a sort that replaces `keys` and `values`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &mut impl Output<B, K>,
        values: &mut impl Output<B, V>,
        segments: Segments<'_, B, impl Index>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let pairs =
            Pairs::in_place(self.plan(), temp, ("keys", keys))?.with_values_in_place(values)?;
        self.plan().run_sort((pairs, segments), order, |_| Ok(()))
    }
}

impl<B: Backend, K: Number, I: Index> SegmentedArgsort<B, K, I> {
    for_input!(keys: K => |_| written_out(Along::Segments));

    /// Enqueues the sort. An `I` must hold the width of rows, or else the length of the keys.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        segments: Segments<'_, B, impl Index>,
        indices: &mut impl Output<B, I>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let pairs = Pairs::reading(self.plan(), temp, ("keys", keys))?.with_indices(indices)?;
        self.plan().run_sort((pairs, segments), order, check_places::<I>)
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSegmentedSort::sort_keys`] in one call.
    pub fn segmented_sort_keys<K: Number>(
        &self,
        keys: &impl Input<B, K>,
        segments: Segments<'_, B, impl Index>,
        order: impl Into<SortOrder>,
    ) -> Result<Buffer<B, K>> {
        self.over_segments(("keys", keys), segments, |queue, (max_items, max_segments), len| {
            let plan =
                DeviceSegmentedSort::sort_keys(queue, max_items, max_segments)?.for_input(keys)?;
            queue.result_of((max_items, len), plan.temp_storage_bytes(), |temp, output| {
                if segments.may_leave_gaps(len) {
                    queue.precopy(output, ("keys", keys))?;
                }
                plan.run(temp, keys, segments, output, order)
            })
        })
    }

    /// [`DeviceSegmentedSort::sort_pairs`] in one call.
    pub fn segmented_sort_pairs<K: Number, V: Pod>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        segments: Segments<'_, B, impl Index>,
        order: impl Into<SortOrder>,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)> {
        self.over_segments(("keys", keys), segments, |queue, (max_items, max_segments), len| {
            let (len, plan) = (
                len.min(queue.len(("values", values))?),
                DeviceSegmentedSort::sort_pairs(queue, max_items, max_segments)?.for_input(keys)?,
            );
            queue.results_of(
                (max_items, len),
                plan.temp_storage_bytes(),
                |temp, output_keys, output_values| {
                    if segments.may_leave_gaps(len) {
                        queue.precopy(output_keys, ("keys", keys))?;
                        queue.precopy(output_values, ("values", values))?;
                    }
                    plan.run(temp, keys, values, segments, output_keys, output_values, order)
                },
            )
        })
    }

    /// [`DeviceSegmentedSort::argsort`] in one call.
    pub fn segmented_argsort<K: Number, I: Index>(
        &self,
        keys: &impl Input<B, K>,
        segments: Segments<'_, B, impl Index>,
        order: impl Into<SortOrder>,
    ) -> Result<Buffer<B, I>> {
        self.over_segments(("keys", keys), segments, |queue, (max_items, max_segments), len| {
            let plan =
                DeviceSegmentedSort::argsort(queue, max_items, max_segments)?.for_input(keys)?;
            queue.result_of((max_items, len), plan.temp_storage_bytes(), |temp, indices| {
                if segments.may_leave_gaps(len) {
                    queue.prefill(indices, u8::MAX)?;
                }
                plan.run(temp, keys, segments, indices, order)
            })
        })
    }
}

//! The first k of each segment.

use super::{DeviceTopK, Route, Searcher, Wanted, take_sorted};
use crate::device::{Entered, Function, code};
use crate::fusion::{Along, for_input, written_out};
use crate::plan::{Plan, plan};
use crate::segmented::{Path, Sorter, check_places};
use crate::{
    Backend, Buffer, Index, Input, Number, Output, Queue, Result, Segments, SortOrder, Temp,
};
use warpfold_kernels::memory::{self, Pieces};
use warpfold_kernels::merge::SegmentedRequest;
use warpfold_kernels::segments::ShortSort;
use warpfold_kernels::table::{segmented_sort, top_k as table};
use warpfold_kernels::tile::Length;
use warpfold_kernels::top_k as kernel;

type Kernels<K> =
    Route<K, (Function<ShortSort<K>>, Searcher<K, true>, Searcher<K, false>), Sorter<K, true>>;

plan! {
    /// The plan of [`DeviceTopK::segmented_top_k`].
    SegmentedTopK<K, I = u32> where [K: Number, I: Index] has ((Kernels<K>, Wanted), Path)
}

impl<B: Backend> DeviceTopK<B> {
    /// Plans to find the first `k` keys of each segment, and their indices there. Each segment has k places in the outputs.
    /// Ranges that overlap give unspecified values, even if a small k seems to work.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (keys, offsets) = (queue.upload(&[2, 9, 5, 1, 7])?, queue.upload(&[0, 2, 5])?);
    /// let (_values, indices) = queue.segmented_top_k::<_, i32>(&keys, Segments::offsets(&offsets), 3, Direction::Descending)?;
    /// assert_eq!(queue.download(&indices)?, [1, 0, -1, 2, 0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn segmented_top_k<K: Number, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
        k: usize,
    ) -> Result<SegmentedTopK<B, K, I>> {
        let wanted = Wanted::new(k, max_segments)?;
        let reserve = |limits: &_, temp: &mut memory::Temp, items| {
            if wanted.is_few() {
                return kernel::reserve::<K>(limits, temp, (items, max_segments as u64), wanted.k);
            }
            temp.scratch::<I>(items);
            SegmentedRequest::<K>::reserve(temp, items, Pieces::of::<I>(), false);
        };
        let load = |device: &Entered<'_>| match wanted.is_few() {
            true => {
                let short = device.function(code!(B, segmented_sort::short::<K>()))?;
                Ok((
                    Route::Search((
                        short,
                        Searcher::load::<B>(device)?,
                        Searcher::load::<B>(device)?,
                    )),
                    wanted,
                ))
            }
            false => Ok((
                Route::Sort(
                    Sorter::load::<B>(device)?,
                    device.function(code!(B, table::take::<K>()))?,
                ),
                wanted,
            )),
        };
        Plan::over_segments::<(K, I)>(queue, (max_items, max_segments), reserve, load)
            .map(SegmentedTopK::new)
    }
}

impl<B: Backend, K: Number, I: Index> SegmentedTopK<B, K, I> {
    for_input!(keys: K => |_| written_out(Along::Segments));

    /// The same plan, but it may write each segment's keys in any order, before any places that are left over. They are the same ones.
    #[must_use]
    pub fn unsorted(self) -> Self {
        let mut plan = self.plan().clone();
        plan.kernels.0.1.is_sorted = false;
        Self::new(plan)
    }

    /// Enqueues the search. An `I` must hold the width of rows, or else the length of the keys.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        segments: Segments<'_, B, impl Index>,
        values: &mut impl Output<B, K>,
        indices: &mut impl Output<B, I>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let (((route, wanted), path), order, mut call) =
            (self.plan().kernels, order.into(), self.plan().begin(temp)?);
        let keys = self.plan().input(&mut call, "keys", keys)?;
        let (segments, keys) =
            (path.admit(&mut call, ("keys", Length::of(&keys)), segments)?, keys.source);
        check_places::<I>(&segments)?;
        let Some(mut request) =
            wanted.request(&mut call, (keys, segments), (values, indices), order)?
        else {
            return Ok(());
        };
        // SAFETY: all spans are from this call.
        unsafe {
            call.write_out()?;
            path.lay_out(&mut call, &mut request.input.1)?;
            match route {
                Route::Search((short, of_rows, of_others)) => {
                    let first = request.short_launch(call.resources().0);
                    call.launch_all(short, first)?;
                    if request.has_rows() {
                        of_rows.search(&mut call, &request, true)
                    } else {
                        of_others.search(&mut call, &request, true)
                    }
                }
                Route::Sort(sorter, take) => {
                    take_sorted(&mut call, &request, take, |call, payload| {
                        sorter.sort(
                            call,
                            SegmentedRequest { keys, output: None, payload, order },
                            request.input.1,
                        )
                    })
                }
            }
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTopK::segmented_top_k`] in one call: the values and the indices, each segment's in order.
    pub fn segmented_top_k<K: Number, I: Index>(
        &self,
        keys: &impl Input<B, K>,
        segments: Segments<'_, B, impl Index>,
        k: usize,
        order: impl Into<SortOrder>,
    ) -> Result<(Buffer<B, K>, Buffer<B, I>)> {
        self.over_segments(("keys", keys), segments, |queue, (max_items, max_segments), len| {
            let plan =
                DeviceTopK::segmented_top_k(queue, max_items, max_segments, k)?.for_input(keys)?;
            let lengths = (max_segments * k, segments.len(queue, len)? * k as u64);
            queue.results_of(lengths, plan.temp_storage_bytes(), |temp, values, indices| {
                plan.run(temp, keys, segments, values, indices, order)
            })
        })
    }
}

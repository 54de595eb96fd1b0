//! The first k of a whole input.

use super::{DeviceTopK, Route, Searcher, Wanted, take_sorted};
use crate::device::{Entered, code};
use crate::fusion::{Along, for_input, written_out};
use crate::index::check_fits;
use crate::plan::{Plan, plan};
use crate::sort::Sorter;
use crate::{Backend, Buffer, Index, Input, Number, Output, Queue, Result, SortOrder, Temp};
use warpfold_kernels::memory::{self, Payload, Pieces, SpanMut};
use warpfold_kernels::segments::{Faults, Segments};
use warpfold_kernels::sort::Request;
use warpfold_kernels::table::top_k as table;
use warpfold_kernels::tile::Length;
use warpfold_kernels::top_k as kernel;

plan! {
    /// The plan of [`DeviceTopK::top_k`].
    TopK<K, I = u32> where [K: Number, I: Index] has (Route<K, Searcher<K, true>, Sorter<K, true>>, Wanted)
}

impl<B: Backend> DeviceTopK<B> {
    /// Plans to find the first `k` keys in an order, and their indices.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (values, indices) = queue.top_k::<_, u32>(&queue.upload(&[6, 8, 6, 8, 6, 1])?, 3, Direction::Descending)?;
    /// assert_eq!((queue.download(&values)?, queue.download(&indices)?), (vec![8, 8, 6], vec![1, 3, 0]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn top_k<K: Number, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
        k: usize,
    ) -> Result<TopK<B, K, I>> {
        check_fits::<I>(max_items)?;
        let wanted = Wanted::new(k, 1)?;
        let size = |limits: &_, items| {
            memory::Temp::bytes(|temp| {
                if wanted.is_few() {
                    return kernel::reserve::<K>(limits, temp, (items, 1), wanted.k);
                }
                temp.scratch::<I>(items);
                Sorter::<K, true>::reserve(limits, temp, items, Pieces::of::<I>(), false);
            })
        };
        let load = |device: &Entered<'_>| match wanted.is_few() {
            true => Ok((Route::Search(Searcher::load::<B>(device)?), wanted)),
            false => Ok((
                Route::Sort(
                    Sorter::load::<B>(device)?,
                    device.function(code!(B, table::take::<K>()))?,
                ),
                wanted,
            )),
        };
        Plan::new::<(K, I)>(queue, max_items, size, load).map(TopK::new)
    }
}

impl<B: Backend, K: Number, I: Index> TopK<B, K, I> {
    for_input!(keys: K => |plan| written_out(Along::Indices { bytes: size_of::<I>() as u64, places: Some(plan.kernels.1.k) }));

    /// The same plan, but it may write the k in any order, which saves a few microseconds. They are the same ones.
    #[must_use]
    pub fn unsorted(self) -> Self {
        let mut plan = self.plan().clone();
        plan.kernels.1.is_sorted = false;
        Self::new(plan)
    }

    /// Enqueues the search. `values` and `indices` have k items.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &mut impl Output<B, K>,
        indices: &mut impl Output<B, I>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let ((route, wanted), order, mut call) =
            (self.plan().kernels, order.into(), self.plan().begin(temp)?);
        let keys = self.plan().input(&mut call, "keys", keys)?;
        // One whole segment has no bounds that could be bad.
        let (len, keys, faults) = (Length::of(&keys), keys.source, Faults(SpanMut::EMPTY));
        let Some(request) = wanted.request(
            &mut call,
            (keys, Segments::whole(len, faults)),
            (values, indices),
            order,
        )?
        else {
            // A `CountedMut` still gets its count.
            return call.write_out();
        };
        // SAFETY: all spans are from this call.
        unsafe {
            call.written_out(
                Payload { output: request.indices.cast(), ..Payload::NONE },
                |call, payload| {
                    let request = kernel::Request {
                        indices: SpanMut::<I>::new(payload.output.address(), wanted.k),
                        ..request
                    };
                    match route {
                        Route::Search(searcher) => searcher.search(call, &request, false),
                        Route::Sort(sorter, take) => {
                            take_sorted(call, &request, take, |call, payload| {
                                sorter.sort(
                                    call,
                                    Request {
                                        keys,
                                        output: None,
                                        payload,
                                        len,
                                        order,
                                        bits: (0, 8 * size_of::<K>() as u32),
                                    },
                                )
                            })
                        }
                    }
                },
            )
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTopK::top_k`] in one call: the values and the indices, in order. With fewer than `k` keys, it returns them all.
    pub fn top_k<K: Number, I: Index>(
        &self,
        keys: &impl Input<B, K>,
        k: usize,
        order: impl Into<SortOrder>,
    ) -> Result<(Buffer<B, K>, Buffer<B, I>)> {
        self.reporting(|queue| {
            let k = queue.kept(("keys", keys))?.min(k as u64);
            let plan = DeviceTopK::top_k(queue, keys.capacity(), k as usize)?.for_input(keys)?;
            queue.results_of((k as usize, k), plan.temp_storage_bytes(), |temp, values, indices| {
                plan.run(temp, keys, values, indices, order)
            })
        })
    }
}

//! Sorts whose keys are numbers.

use super::launch::{Mover, Sorter};
use super::tally::Tally;
use super::{DeviceRadixSort, with_bits};
use crate::device::Entered;
use crate::fusion::{Along, for_input, written_out};
use crate::index::check_fits;
use crate::pairs::{Pairs, pieces_of};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Index, Input, Number, Output, Queue, Result, SortOrder, Temp};
use bytemuck::Pod;
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::{self, Payload, Pieces};
use warpfold_kernels::sort::{Indices, Request};

/// What a plan has loaded, and the bits that it compares.
#[derive(Clone, Copy)]
pub(crate) struct Kernels<K: Number, const PAIRS: bool, More = ()> {
    sorter: Sorter<K, PAIRS>,
    more: More,
    bits: (u32, u32),
}

plan! {
    /// The plan of [`DeviceRadixSort::sort_keys`].
    SortKeys<K> where [K: Number] has Kernels<K, false, Option<Tally<K>>>
}

plan! {
    /// The plan of [`DeviceRadixSort::sort_pairs`].
    SortPairs<K, V> where [K: Number, V: Pod] has Kernels<K, true, Option<Mover>>
}

plan! {
    /// The plan of [`DeviceRadixSort::argsort`].
    Argsort<K, I = u32> where [K: Number, I: Index] has Kernels<K, true>
}

const fn all_bits<K>() -> (u32, u32) {
    (0, 8 * size_of::<K>() as u32)
}

/// Whether values `V` go along with `len` keys `K`, rather than follow their indices afterwards.
fn go_along<K: Number, V>(limits: &Limits, len: u64) -> bool {
    Pieces::of::<V>().is_single() || Request::<K>::is_short(limits, len, Pieces::of::<V>())
}

impl<B: Backend> DeviceRadixSort<B> {
    /// Plans to sort numbers.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceRadixSort::sort_keys::<i32>(&queue, 5)?.with_bits(0..2)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut keys = queue.upload(&[2, -1, 0, -4, 1])?;
    ///
    /// plan.run_in_place(&mut temp, &mut keys, Direction::Ascending)?;
    /// assert_eq!(queue.download(&keys)?, [0, -4, 1, 2, -1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sort_keys<K: Number>(queue: &Queue<B>, max_items: usize) -> Result<SortKeys<B, K>> {
        let size = |limits: &_, len| {
            memory::Temp::bytes(|temp| {
                temp.briefly(|temp| Tally::<K>::reserve(limits, temp, len));
                Sorter::<K, false>::reserve(limits, temp, len, Payload::NONE.pieces, true);
            })
        };
        let load = |device: &Entered<'_>| {
            let sorter = Sorter::load::<B>(device)?;
            Ok(Kernels {
                sorter,
                more: Tally::load::<B>(device, max_items)?,
                bits: all_bits::<K>(),
            })
        };
        Plan::new::<K>(queue, max_items, size, load).map(SortKeys::new)
    }

    /// Plans to sort numbers, each with a value of any `Pod` type of up to 512 bytes.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (depths, boxes) = (queue.upload(&[0.5, 2.0, 0.5])?, queue.upload(&[[0, 1], [2, 3], [4, 5]])?);
    /// let (depths, boxes) = queue.sort_pairs(&depths, &boxes, Direction::Descending)?;
    /// assert_eq!(queue.download(&depths)?, [2.0, 0.5, 0.5]);
    /// assert_eq!(queue.download(&boxes)?, [[2, 3], [0, 1], [4, 5]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sort_pairs<K: Number, V: Pod>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<SortPairs<B, K, V>> {
        pieces_of::<V>()?;
        let size = |limits: &_, len| {
            memory::Temp::bytes(|temp| {
                if go_along::<K, V>(limits, len) {
                    return Sorter::<K, true>::reserve(limits, temp, len, Pieces::of::<V>(), true);
                }
                let index = Indices::new(temp, len).pieces();
                Mover::reserve(temp, len, Pieces::of::<V>());
                Sorter::<K, true>::reserve(limits, temp, len, index, true);
            })
        };
        let load = |device: &Entered<'_>| {
            let go_along = go_along::<K, V>(device.limits(), max_items as u64);
            let sorter = Sorter::load::<B>(device)?;
            Ok(Kernels {
                sorter,
                more: (!go_along).then(|| Mover::load::<B>(device)).transpose()?,
                bits: all_bits::<K>(),
            })
        };
        Plan::new::<(K, V)>(queue, max_items, size, load).map(SortPairs::new)
    }

    /// Plans to list the indices of numbers in their sorted order.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let keys = queue.upload(&[2.0, f32::NAN, -1.0, 2.0])?;
    /// let order = queue.argsort::<_, i64>(&keys, Direction::Descending)?;
    /// assert_eq!(queue.download(&order)?, [0, 3, 2, 1]);
    /// let order = queue.argsort::<_, u32>(&keys, Direction::Descending.nan_first())?;
    /// assert_eq!(queue.download(&order)?, [1, 0, 3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn argsort<K: Number, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<Argsort<B, K, I>> {
        check_fits::<I>(max_items)?;
        let size = |limits: &_, len| {
            memory::Temp::bytes(|temp| {
                Sorter::<K, true>::reserve(limits, temp, len, Pieces::of::<I>(), false)
            })
        };
        let load = |device: &Entered<'_>| {
            Ok(Kernels { sorter: Sorter::load::<B>(device)?, more: (), bits: all_bits::<K>() })
        };
        Plan::new::<(K, I)>(queue, max_items, size, load).map(Argsort::new)
    }
}

impl<K: Number, const PAIRS: bool, More> Kernels<K, PAIRS, More> {
    fn request<B>(&self, pairs: &Pairs<'_, B, K>, order: impl Into<SortOrder>) -> Request<K> {
        let Pairs { keys, output, payload, len, .. } = *pairs;
        Request {
            keys: keys.source,
            output: Some(output),
            payload,
            len,
            order: order.into(),
            bits: self.bits,
        }
    }
}

impl<B: Backend, K: Number> SortKeys<B, K> {
    for_input!(keys: K => |_| written_out(Along::Nothing));

    with_bits!(all_bits::<K>().1);

    /// Enqueues the sort. `output` is as long as `keys`.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        output: &mut impl Output<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        self.enqueue(
            Pairs::new(self.plan(), temp, ("keys", keys), ("output", output))?,
            order.into(),
        )
    }

    /// Enqueues a sort that replaces `keys`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &mut impl Output<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        self.enqueue(Pairs::in_place(self.plan(), temp, ("keys", keys))?, order.into())
    }

    fn enqueue(&self, mut pairs: Pairs<'_, B, K>, order: SortOrder) -> Result<()> {
        let kernels = &self.plan().kernels;
        let request = kernels.request(&pairs, order);
        pairs.call.write_out()?;
        // SAFETY: the spans are from this call.
        unsafe {
            match kernels
                .more
                .filter(|_| kernels.bits == all_bits::<K>() && Tally::<K>::suits(pairs.len.most()))
            {
                Some(tally) => tally.sort(&mut pairs.call, (pairs.keys, pairs.output), order),
                None => kernels.sorter.sort(&mut pairs.call, request),
            }
        }
    }
}

impl<B: Backend, K: Number, V: Pod> SortPairs<B, K, V> {
    for_input!(keys: K => |_| written_out(Along::Values(size_of::<V>() as u64)));

    with_bits!(all_bits::<K>().1);

    /// Enqueues the sort. All four buffers are equally long.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        output_keys: &mut impl Output<B, K>,
        output_values: &mut impl Output<B, V>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let pairs = Pairs::new(self.plan(), temp, ("keys", keys), ("output_keys", output_keys))?;
        self.enqueue(pairs.with_values(values, output_values)?, order.into())
    }

    /// Enqueues a sort that replaces `keys` and `values`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        keys: &mut impl Output<B, K>,
        values: &mut impl Output<B, V>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        self.enqueue(
            Pairs::in_place(self.plan(), temp, ("keys", keys))?.with_values_in_place(values)?,
            order.into(),
        )
    }

    fn enqueue(&self, pairs: Pairs<'_, B, K>, order: SortOrder) -> Result<()> {
        let kernels = &self.plan().kernels;
        let (request, mut call) = (kernels.request(&pairs, order), pairs.call);
        // SAFETY: the spans are from this call, and so is the scratch.
        unsafe {
            call.written_out(request.payload, |call, payload| {
                let (request, (limits, temp)) = (Request { payload, ..request }, call.resources());
                let Some(mover) =
                    kernels.more.filter(|_| !go_along::<K, V>(limits, request.len.most()))
                else {
                    return kernels.sorter.sort(call, request);
                };
                let indices = Indices::new(temp, request.len.most());
                kernels.sorter.sort(
                    call,
                    Request { payload: indices.payload(Indices::UNCHANGED), ..request },
                )?;
                mover.gather(call, request.payload, indices, request.len)
            })
        }
    }
}

impl<B: Backend, K: Number, I: Index> Argsort<B, K, I> {
    for_input!(keys: K => |_| written_out(Along::Indices { bytes: size_of::<I>() as u64, places: None }));

    with_bits!(all_bits::<K>().1);

    /// Enqueues the sort. `indices` is as long as `keys`.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        keys: &impl Input<B, K>,
        indices: &mut impl Output<B, I>,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let (kernels, mut pairs) = (
            &self.plan().kernels,
            Pairs::reading(self.plan(), temp, ("keys", keys))?.with_indices(indices)?,
        );
        let request = Request { output: None, ..kernels.request(&pairs, order) };
        // SAFETY: the spans are from this call.
        unsafe {
            pairs.call.written_out(request.payload, |call, payload| {
                kernels.sorter.sort(call, Request { payload, ..request })
            })
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceRadixSort::sort_keys`] in one call.
    pub fn sort_keys<K: Number>(
        &self,
        keys: &impl Input<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<Buffer<B, K>> {
        self.reporting(|queue| {
            let (len, plan) = (
                queue.kept(("keys", keys))?,
                DeviceRadixSort::sort_keys(queue, keys.capacity())?.for_input(keys)?,
            );
            queue.result_of((plan.max_items(), len), plan.temp_storage_bytes(), |temp, output| {
                plan.run(temp, keys, output, order)
            })
        })
    }

    /// [`DeviceRadixSort::sort_pairs`] in one call.
    pub fn sort_pairs<K: Number, V: Pod>(
        &self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        order: impl Into<SortOrder>,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)> {
        self.reporting(|queue| {
            let (len, plan) = (
                queue.kept(("keys", keys))?.min(queue.len(("values", values))?),
                DeviceRadixSort::sort_pairs(queue, keys.capacity())?.for_input(keys)?,
            );
            queue.results_of(
                (plan.max_items(), len),
                plan.temp_storage_bytes(),
                |temp, output_keys, output_values| {
                    plan.run(temp, keys, values, output_keys, output_values, order)
                },
            )
        })
    }

    /// [`DeviceRadixSort::argsort`] in one call.
    pub fn argsort<K: Number, I: Index>(
        &self,
        keys: &impl Input<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<Buffer<B, I>> {
        self.reporting(|queue| {
            let (len, plan) = (
                queue.kept(("keys", keys))?,
                DeviceRadixSort::argsort(queue, keys.capacity())?.for_input(keys)?,
            );
            queue.result_of((plan.max_items(), len), plan.temp_storage_bytes(), |temp, indices| {
                plan.run(temp, keys, indices, order)
            })
        })
    }
}

//! Sorts of a user's items by a key that their function gives. The keys are written out as integers, whose indices are
//! sorted: for more than 64 bits, by the low half and then by the high one.

use super::launch::{Mover, Sorter};
use super::{DeviceRadixSort, with_bits};
use crate::call::Call;
use crate::device::{Function, code};
use crate::index::check_fits;
use crate::pairs::Pairs;
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Compiled, Direction, Index, Input, KeyOf, Number, Output, Queue, Result,
    SortOrder, Temp, kind,
};
use bytemuck::Pod;
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::{self, Payload, Pieces, Span};
use warpfold_kernels::sort::{Extract, Indices, Request};

#[derive(Clone, Copy)]
enum Words {
    Narrow(Sorter<u32, true>),
    Wide(Sorter<u64, true>),
}

/// What a plan has loaded, and the bits that it compares.
#[derive(Clone, Copy)]
pub(crate) struct Kernels<T, F> {
    extract: Function<Extract<T, F>>,
    words: Words,
    mover: Mover,
    bits: (u32, u32),
}

plan! {
    /// The plan of [`DeviceRadixSort::sort_by_key`].
    SortByKey<T, F> where [T: Pod, F: KeyOf<T>] has Kernels<T, F>
}

plan! {
    /// The plan of [`DeviceRadixSort::argsort_by_key`].
    ArgsortByKey<T, I, F> where [T: Pod, I: Index, F: KeyOf<T>] has Kernels<T, F>
}

impl<T: Pod, F: KeyOf<T>> Kernels<T, F> {
    const KEY_BITS: u32 = Extract::<T, F>::KEY_BITS;

    fn plan<B: Backend>(
        queue: &Queue<B>,
        max_items: usize,
        size: fn(&Limits, u64) -> usize,
    ) -> Result<Plan<B, Self>>
    where
        F: Compiled<kind::SortByKey, T>,
    {
        Plan::new::<(T, u128)>(queue, max_items, size, |device| {
            let words = match Self::KEY_BITS {
                ..=32 => Words::Narrow(Sorter::load::<B>(device)?),
                _ => Words::Wide(Sorter::load::<B>(device)?),
            };
            Ok(Self {
                extract: device.function(code!(B, kind::SortByKey::__images::<T, F>().0))?,
                words,
                mover: Mover::load::<B>(device)?,
                bits: (0, Self::KEY_BITS),
            })
        })
    }

    /// Takes from `temp` what an argsort of `len` items would, into indices of these `pieces`.
    fn reserve(limits: &Limits, temp: &mut memory::Temp, len: u64, pieces: Pieces) {
        fn of<W: Number>(limits: &Limits, temp: &mut memory::Temp, len: u64, pieces: Pieces) {
            temp.scratch::<W>(len);
            Sorter::<W, true>::reserve(limits, temp, len, pieces, true);
        }
        if Self::KEY_BITS <= 32 {
            of::<u32>(limits, temp, len, pieces)
        } else {
            of::<u64>(limits, temp, len, pieces)
        }
    }

    /// Enqueues what fills `indices` with the sorted order of the `items`.
    ///
    /// # Safety
    ///
    /// The indices must come from their call.
    unsafe fn argsort<B: Backend>(
        &self,
        items: &mut Pairs<'_, B, T>,
        indices: Indices,
        key: (F, SortOrder),
    ) -> Result<()> {
        let (call, input) = (&mut items.call, (items.keys.source, indices, items.len));
        // SAFETY: the caller's promise.
        unsafe {
            match self.words {
                Words::Narrow(sorter) => self.by_words(sorter, call, input, key),
                Words::Wide(sorter) => self.by_words(sorter, call, input, key),
            }
        }
    }

    /// # Safety
    ///
    /// The spans must come from `call`.
    unsafe fn by_words<B: Backend, W: Number>(
        &self,
        sorter: Sorter<W, true>,
        call: &mut Call<'_, B>,
        (items, indices, len): (Span<T>, Indices, warpfold_kernels::tile::Length),
        (function, order): (F, SortOrder),
    ) -> Result<()> {
        let ((start, end), mut so_far) = (self.bits, Indices::UNCHANGED);
        let words = call.resources().1.scratch::<W>(len.most());
        for low in (start..end.max(start + 1)).step_by(64) {
            let bits = low..end.min(low + 64);
            let extract = Extract::launch(
                call.resources().0,
                (items, so_far, len),
                (function, order, bits.clone()),
                words.cast(),
            );
            let request = Request {
                keys: words.span(),
                output: Some(words),
                payload: indices.payload(so_far),
                len,
                order: Direction::Ascending.into(),
                bits: (0, bits.end - low),
            };
            // SAFETY: the caller's promise, and the scratch is the call's too.
            unsafe {
                call.launch(self.extract, &extract).and_then(|()| sorter.sort(call, request))?
            };
            so_far = indices;
        }
        Ok(())
    }
}

impl<B: Backend> DeviceRadixSort<B> {
    /// Plans to sort items by the key that a function of your own gives each.
    ///
    /// ```
    /// # use warpfold::*;
    /// use std::cmp::Reverse;
    ///
    /// /// `ORDER BY day, price DESC`
    /// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    /// #[repr(C)]
    /// struct DearestByDay;
    ///
    /// impl KeyOf<[i32; 2]> for DearestByDay {
    ///     type Key = (i32, Reverse<i32>);
    ///
    ///     fn key(&self, [day, price]: [i32; 2]) -> Self::Key {
    ///         (day, Reverse(price))
    ///     }
    /// }
    /// kernels! { SortByKey([i32; 2], DearestByDay); }
    ///
    /// # let queue = Queue::new(Emulator::new())?;
    /// let sales = queue.upload(&[[2, 10], [1, 5], [2, 30]])?;
    /// let sorted = queue.sort_by_key(&sales, DearestByDay, Direction::Ascending)?;
    /// assert_eq!(queue.download(&sorted)?, [[1, 5], [2, 30], [2, 10]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sort_by_key<T: Pod, F>(queue: &Queue<B>, max_items: usize) -> Result<SortByKey<B, T, F>>
    where
        F: KeyOf<T> + Compiled<kind::SortByKey, T>,
    {
        let size = |limits: &_, len| {
            memory::Temp::bytes(|temp| {
                let index = Indices::new(temp, len).pieces();
                Kernels::<T, F>::reserve(limits, temp, len, index);
                Mover::reserve(temp, len, Pieces::of::<T>());
            })
        };
        Kernels::plan(queue, max_items, size).map(SortByKey::new)
    }

    /// Plans to list the indices of items in the order that [`sort_by_key`](Self::sort_by_key) gives them.
    pub fn argsort_by_key<T: Pod, I: Index, F>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<ArgsortByKey<B, T, I, F>>
    where
        F: KeyOf<T> + Compiled<kind::SortByKey, T>,
    {
        check_fits::<I>(max_items)?;
        let size = |limits: &_, len| {
            memory::Temp::bytes(|temp| {
                Kernels::<T, F>::reserve(limits, temp, len, Pieces::of::<I>())
            })
        };
        Kernels::plan(queue, max_items, size).map(ArgsortByKey::new)
    }
}

impl<B: Backend, T: Pod, F: KeyOf<T>> SortByKey<B, T, F> {
    with_bits!(Kernels::<T, F>::KEY_BITS);

    /// Enqueues the sort. `output` is as long as `items`.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        items: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
        key_of: F,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        self.enqueue(
            Pairs::new(self.plan(), temp, ("items", items), ("output", output))?,
            (key_of, order.into()),
        )
    }

    /// Enqueues a sort that replaces `items`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        key_of: F,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        self.enqueue(Pairs::in_place(self.plan(), temp, ("items", items))?, (key_of, order.into()))
    }

    fn enqueue(&self, mut items: Pairs<'_, B, T>, key: (F, SortOrder)) -> Result<()> {
        let (kernels, indices) =
            (&self.plan().kernels, Indices::new(items.call.resources().1, items.len.most()));
        let payload = Payload {
            input: items.keys.source.cast(),
            output: items.output.cast(),
            pieces: Pieces::of::<T>(),
        };
        // SAFETY: the spans are from this call, and so is the scratch.
        unsafe {
            kernels.argsort(&mut items, indices, key)?;
            kernels.mover.gather(&mut items.call, payload, indices, items.len)
        }
    }
}

impl<B: Backend, T: Pod, I: Index, F: KeyOf<T>> ArgsortByKey<B, T, I, F> {
    with_bits!(Kernels::<T, F>::KEY_BITS);

    /// Enqueues the sort. `indices` is as long as `items`.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        items: &impl Input<B, T>,
        indices: &mut impl Output<B, I>,
        key_of: F,
        order: impl Into<SortOrder>,
    ) -> Result<()> {
        let mut items =
            Pairs::reading(self.plan(), temp, ("items", items))?.with_indices(indices)?;
        let indices = Indices::of(items.payload);
        // SAFETY: the indices are from this call.
        unsafe { self.plan().kernels.argsort(&mut items, indices, (key_of, order.into())) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceRadixSort::sort_by_key`] in one call.
    pub fn sort_by_key<T: Pod, F>(
        &self,
        items: &impl Input<B, T>,
        key_of: F,
        order: impl Into<SortOrder>,
    ) -> Result<Buffer<B, T>>
    where
        F: KeyOf<T> + Compiled<kind::SortByKey, T>,
    {
        let (len, plan) =
            (self.len(("items", items))?, DeviceRadixSort::sort_by_key(self, items.capacity())?);
        self.result_of((plan.max_items(), len), plan.temp_storage_bytes(), |temp, output| {
            plan.run(temp, items, output, key_of, order)
        })
    }

    /// [`DeviceRadixSort::argsort_by_key`] in one call.
    pub fn argsort_by_key<T: Pod, I: Index, F>(
        &self,
        items: &impl Input<B, T>,
        key_of: F,
        order: impl Into<SortOrder>,
    ) -> Result<Buffer<B, I>>
    where
        F: KeyOf<T> + Compiled<kind::SortByKey, T>,
    {
        let (len, plan) =
            (self.len(("items", items))?, DeviceRadixSort::argsort_by_key(self, items.capacity())?);
        self.result_of((plan.max_items(), len), plan.temp_storage_bytes(), |temp, indices| {
            plan.run(temp, items, indices, key_of, order)
        })
    }
}

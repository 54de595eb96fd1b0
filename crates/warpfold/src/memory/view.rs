//! Borrowed parts of device memory.

use super::{Allocation, Input, Loan, Output, describe};
#[cfg(feature = "cudarc-019")]
use crate::backend::Tracked;
use crate::device::Backend;
use crate::{Error, Result};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::panic::{RefUnwindSafe, UnwindSafe};

/// Device items borrowed for reading: a sub-range of a buffer, or a typed part of a byte arena.
///
/// It comes from [`Buffer::view`](crate::Buffer::view), from `View::from` a buffer of cust's or a slice of cudarc's, or from a raw
/// address.
#[must_use]
pub struct View<'a, B, T> {
    address: u64,
    len: usize,
    owner: Owner<'a>,
    marker: PhantomData<&'a fn() -> (B, T)>,
}

/// What must learn of the work on a view.
#[derive(Clone, Copy)]
enum Owner<'a> {
    Unknown,
    Own(&'a Allocation),
    #[cfg(feature = "cudarc-019")]
    Cudarc(Tracked<'a>),
}

// All that a view can change in an owner is a list of guests or an event, which a panic leaves whole.
impl UnwindSafe for Owner<'_> {}
impl RefUnwindSafe for Owner<'_> {}

impl<B, T> Clone for View<'_, B, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, T> Copy for View<'_, B, T> {}

impl<'a, B: Backend, T: Pod> View<'a, B, T> {
    /// A view of `len` items at a device address.
    ///
    /// A call still refuses an address that is misaligned or not in its queue's context.
    ///
    /// # Safety
    ///
    /// The items must stay allocated, and must not be written except in the stream order of the queue
    /// that reads them, for `'a` and until all work that was queued on the view is done.
    pub unsafe fn from_raw(address: u64, len: usize) -> Self {
        Self { address, len, owner: Owner::Unknown, marker: PhantomData }
    }

    /// # Safety
    ///
    /// `allocation` must hold `len` items, which nothing writes for `'a`.
    pub(super) unsafe fn of(allocation: &'a Allocation, len: usize) -> Self {
        Self {
            address: allocation.address,
            len,
            owner: Owner::Own(allocation),
            marker: PhantomData,
        }
    }

    /// # Safety
    ///
    /// These must be the address and the length of the `slice`.
    #[cfg(feature = "cudarc-019")]
    pub(crate) unsafe fn tracked(address: u64, len: usize, slice: Tracked<'a>) -> Self {
        Self { address, len, owner: Owner::Cudarc(slice), marker: PhantomData }
    }

    /// # Safety
    ///
    /// Nothing else may use the items for `'a`.
    pub(crate) unsafe fn writable(self) -> ViewMut<'a, B, T> {
        ViewMut(self)
    }

    /// The device address of the first item.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The items in `range`, which must lie within the view.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            return Err(Error::invalid(
                "range",
                start..end,
                format!("within the view's 0..{}", self.len),
            ));
        }
        let address = self.address.wrapping_add((start * size_of::<T>() as u128) as u64);
        Ok(Self { address, len: (end - start) as usize, ..self })
    }

    /// The same bytes as items of type `U`. They must be aligned for it, and a whole number of it.
    pub fn cast<U: Pod>(self) -> Result<View<'a, B, U>> {
        let (bytes, size) = (self.len.saturating_mul(size_of::<T>()), size_of::<U>());
        if !self.address.is_multiple_of(align_of::<U>() as u64) {
            return Err(Error::Misaligned {
                argument: "view",
                address: self.address,
                align: align_of::<U>(),
            });
        }
        if bytes.checked_rem(size) != Some(0) {
            return Err(Error::invalid(
                "view",
                format_args!("{bytes} bytes long"),
                format!("whole items of {size} bytes"),
            ));
        }
        Ok(View {
            address: self.address,
            len: bytes / size,
            owner: self.owner,
            marker: PhantomData,
        })
    }

    /// Lends the items to a call, which `writes` them or only reads.
    #[cfg_attr(not(feature = "cudarc-019"), expect(unused_variables))]
    pub(crate) fn lend(
        self,
        backend: &'a B,
        argument: &'static str,
        writes: bool,
    ) -> Result<Loan<'a>> {
        let loan = Loan::new(self.address, self.len);
        match self.owner {
            Owner::Unknown => Ok(loan),
            Owner::Own(allocation) => Ok(Loan { owner: Some(allocation), ..loan }),
            #[cfg(feature = "cudarc-019")]
            Owner::Cudarc(slice) => slice.order(loan, backend, argument, writes),
        }
    }
}

impl<'a, B: fmt::Debug, T: fmt::Debug> fmt::Debug for View<'a, B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe::<T>(f, "View", self.len)
    }
}

impl<'a, B: fmt::Debug, T: fmt::Debug> fmt::Debug for ViewMut<'a, B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe::<T>(f, "ViewMut", self.0.len)
    }
}

/// Device items borrowed for writing.
///
/// It comes from [`Buffer::view_mut`](crate::Buffer::view_mut), from `ViewMut::from` a buffer of cust's or a slice of
/// cudarc's, or from a raw address.
#[must_use]
pub struct ViewMut<'a, B, T>(View<'a, B, T>);

impl<'a, B: Backend, T: Pod> ViewMut<'a, B, T> {
    /// A writable view of `len` items at a device address.
    ///
    /// A call still refuses an address that is misaligned or not in its queue's context, and a view that
    /// overlaps another argument.
    ///
    /// # Safety
    ///
    /// The items must stay allocated, and must not be read or written except in the stream order of the
    /// queue that writes them, for `'a` and until all work that was queued on the view is done.
    pub unsafe fn from_raw(address: u64, len: usize) -> Self {
        // SAFETY: the caller promises more than this needs.
        Self(unsafe { View::from_raw(address, len) })
    }

    /// The device address of the first item.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Borrows the items for reading.
    pub fn view(&self) -> View<'_, B, T> {
        self.0
    }

    /// Borrows the items again, for a method that consumes its view.
    pub fn view_mut(&mut self) -> ViewMut<'_, B, T> {
        ViewMut(self.0)
    }

    /// The items in `range`, which must lie within the view.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }

    /// The items before `middle`, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.slice(..middle)?), Self(self.0.slice(middle..)?)))
    }

    /// The same bytes as items of type `U`. They must be aligned for it, and a whole number of it.
    pub fn cast<U: Pod>(self) -> Result<ViewMut<'a, B, U>> {
        self.0.cast().map(ViewMut)
    }
}

impl<'a, B: Backend> ViewMut<'a, B, u8> {
    /// Cuts `len` aligned items off the front of a byte arena, which keeps what follows them.
    ///
    /// ```
    /// # use warpfold::{Emulator, Queue};
    /// # let queue = Queue::new(Emulator::new())?;
    /// let mut memory = queue.alloc::<u8>(100)?;
    /// let mut arena = memory.view_mut();
    /// let (flags, values) = (arena.take::<u8>(5)?, arena.take::<f64>(5)?);
    /// assert_eq!((flags.len(), values.len(), arena.len()), (5, 5, 52));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn take<T: Pod>(&mut self, len: usize) -> Result<ViewMut<'a, B, T>> {
        let padding = self.address().wrapping_neg() as usize % align_of::<T>();
        let end = padding as u128 + len as u128 * size_of::<T>() as u128;
        if end > self.len() as u128 {
            let needed =
                format!("few enough for the arena's {} bytes, but they take {end}", self.len());
            return Err(Error::invalid("len", len, needed));
        }
        let taken = self.0.slice(padding..end as usize)?.cast()?;
        self.0 = self.0.slice(end as usize..)?;
        Ok(ViewMut(taken))
    }
}

impl<B: Backend, T: Pod> Input<B, T> for View<'_, B, T> {
    fn capacity(&self) -> usize {
        self.len
    }

    fn __lend<'a>(&'a self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        self.lend(backend, argument, false)
    }
}

impl<B: Backend, T: Pod> Input<B, T> for ViewMut<'_, B, T> {
    fn capacity(&self) -> usize {
        self.len()
    }

    fn __lend<'a>(&'a self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        self.0.lend(backend, argument, false)
    }
}

impl<B: Backend, T: Pod> Output<B, T> for ViewMut<'_, B, T> {
    fn __lend_mut<'a>(&'a mut self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        self.0.lend(backend, argument, true)
    }
}
